//! Applies one pass to a program in rounds, and undoes the patches that the full test rejects.
//!
//! A round screens the pass's patches a window at a time, until some pass alone. It then merges as many of those as
//! pass together, and the result is the new current program.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::failures::{FailedAt, Failures};
use super::window::take_window;
use super::{Confirmation, Test};
use crate::domain::Change;
use crate::domain::{Program, ProgramId};
use crate::language::Patch;

/// At most this many rounds go by between two full tests.
const MOST_UNCONFIRMED_ROUNDS: usize = 16;

/// A source of this many bytes is tested in full once it has halved. For a shorter one, that would
/// cost more than the rounds that a late failure undoes.
const WORTH_EARLY_TEST: usize = 1000;

/// How often a merge drops a patch that does not fit with those before it, and goes on with the rest.
const MERGE_ATTEMPTS: usize = 3;

pub(super) struct Reducer<'a> {
    test: &'a dyn Test,
    /// A source of at most this many bytes is left as it is.
    enough: usize,
    /// The smallest program so far. It has passed the screen, but perhaps not yet the full test.
    current: Program,
    /// The patches that have failed, at their offsets in the current program.
    failures: Failures,
    /// The rounds since the last full test.
    unconfirmed: Vec<Round>,
    /// How many rounds may go by before the next one. Where a patch has failed it, its like will
    /// follow, so this falls to one, and then doubles with each test that passes.
    rounds_between_tests: usize,
    /// Whether each candidate so far passed the screen.
    screened: HashMap<ProgramId, bool>,
    /// Every program that has been the current one, so that two patches can't undo each other for ever.
    visited: HashSet<ProgramId>,
}

/// Why a pass has ended.
pub(super) enum PassEnd {
    /// None of its patches is left to try, or the program is small enough.
    Done,
    /// The full test has sent the program back to before this pass began.
    EarlierWorkUndone,
}

/// Patches that passed the screen together, with the state that they were made for.
struct Round {
    base: Program,
    failures: Failures,
    patches: Vec<Patch>,
}

/// One patch among those of several rounds, by its indices.
#[derive(Clone, Copy)]
struct Step {
    round: usize,
    patch: usize,
}

impl<'a> Reducer<'a> {
    pub fn new(start: Program, test: &'a dyn Test, enough: usize) -> Self {
        Self {
            test,
            enough,
            visited: HashSet::from([start.id().clone()]),
            current: start,
            failures: Failures::default(),
            unconfirmed: Vec::new(),
            rounds_between_tests: MOST_UNCONFIRMED_ROUNDS,
            screened: HashMap::new(),
        }
    }

    /// Applies a pass, round after round.
    pub fn run_pass(&mut self, pass: &dyn Fn(&Program) -> Vec<Patch>) -> Result<PassEnd> {
        let size_at_first = self.size();

        while self.size() > self.enough {
            let mut patches = pass(&self.current);
            patches.retain(|patch| !self.failures.contains(patch));
            patches.sort_by_key(|patch| Reverse(patch.saving()));

            let kept = self.run_round(patches)?;
            if kept == 0 {
                break;
            }

            let is_rolled_back = self.is_full_test_due() && !self.confirm_or_roll_back()?;
            if is_rolled_back && self.size() > size_at_first {
                return Ok(PassEnd::EarlierWorkUndone);
            }
        }
        Ok(PassEnd::Done)
    }

    /// Runs the full test on what has been merged since the last one, and returns whether it passed.
    /// If it did not, the current program goes back to just before the patch that is to blame.
    pub fn confirm_or_roll_back(&mut self) -> Result<bool> {
        let mut rounds = std::mem::take(&mut self.unconfirmed);
        if rounds.is_empty() {
            return Ok(true);
        }

        let screened_out = match self.test.confirm(&self.current)? {
            Confirmation::Passed => {
                self.rounds_between_tests =
                    MOST_UNCONFIRMED_ROUNDS.min(2 * self.rounds_between_tests);
                return Ok(true);
            }
            Confirmation::Failed => {
                self.rounds_between_tests = 1;
                None
            }
            Confirmation::FailedAndScreenLearnt => self.screen_again(&rounds)?,
        };
        let blamed = match screened_out {
            Some(step) => step,
            None => self.bisect(&rounds)?,
        };
        let rejected = program_after(&rounds, blamed);
        self.screened.insert(rejected.id().clone(), false);

        let round = &mut rounds[blamed.round];
        let patch = &round.patches[blamed.patch];
        round.failures.insert(patch, FailedAt::FullTest);
        self.move_to(round, blamed.patch);

        // Halving has confirmed the patches before that one, but the screen has not.
        if screened_out.is_some() {
            round.patches.truncate(blamed.patch);
            rounds.truncate(blamed.round + 1);
            rounds.retain(|round| !round.patches.is_empty());
            self.unconfirmed = rounds;
        }
        Ok(false)
    }

    pub fn current(&self) -> &Program {
        &self.current
    }

    pub fn into_current(self) -> Program {
        self.current
    }

    pub fn has_failures(&self, kind: FailedAt) -> bool {
        self.failures.has_any(kind)
    }

    /// Lets the patches that failed in this way be tried again.
    pub fn forget_failures(&mut self, kind: FailedAt) {
        self.failures.forget(kind);
    }

    fn size(&self) -> usize {
        self.current.source().len()
    }

    fn is_full_test_due(&self) -> bool {
        let Some(first) = self.unconfirmed.first() else {
            return false;
        };
        let size_before = first.base.source().len();
        let has_halved = size_before >= WORTH_EARLY_TEST && size_before > 2 * self.size();
        has_halved || self.unconfirmed.len() >= self.rounds_between_tests
    }

    /// Tries `patches` a window at a time until some pass, and merges those. Returns how many were kept.
    fn run_round(&mut self, mut patches: Vec<Patch>) -> Result<usize> {
        let Some(largest) = patches.first() else {
            return Ok(0);
        };
        // A pass has no name of its own, so the log calls it by what its largest patch does.
        let pass = largest.what;
        let width = self.test.width(&self.current).max(1);

        let mut tried = 0;
        let mut kept = 0;
        while kept == 0 && !patches.is_empty() {
            let window = take_window(&mut patches, width);
            tried += window.len();

            let passed = self.try_each_alone(window)?;
            if !passed.is_empty() {
                kept = self.merge(passed)?;
            }
        }

        tracing::debug!(pass, tried, kept, bytes = self.size(), "a round ended");
        Ok(kept)
    }

    /// Returns the patches of `window` that pass the screen alone, less any that overlaps a larger one of them.
    fn try_each_alone(&mut self, window: Vec<Patch>) -> Result<Vec<Patch>> {
        let candidates: Vec<Program> = window
            .iter()
            .map(|patch| patched(&self.current, std::slice::from_ref(patch)))
            .collect();
        let results = self.screen(&candidates)?;

        let mut passed: Vec<Patch> = Vec::new();
        for (patch, passes) in window.into_iter().zip(results) {
            if !passes {
                self.failures.insert(&patch, FailedAt::Screen);
            } else if !passed.iter().any(|larger| larger.overlaps(&patch)) {
                passed.push(patch);
            }
        }
        Ok(passed)
    }

    /// Applies as many of `patches`, each of which passes alone, as pass together. Returns how many that is.
    fn merge(&mut self, patches: Vec<Patch>) -> Result<usize> {
        let patches = self.keep_compatible(patches)?;
        let kept = patches.len();

        let round = Round {
            base: self.current.clone(),
            failures: std::mem::take(&mut self.failures),
            patches,
        };
        self.move_to(&round, kept);
        self.unconfirmed.push(round);
        Ok(kept)
    }

    /// Drops patches until the rest pass the screen together. The first always stays, since it passes alone.
    fn keep_compatible(&mut self, mut patches: Vec<Patch>) -> Result<Vec<Patch>> {
        // This many patches at the front are known to pass together.
        let mut known_good = 1;
        for _ in 0..MERGE_ATTEMPTS {
            let whole = patched(&self.current, &patches);
            if self.screen(&[whole])? == [true] {
                return Ok(patches);
            }

            known_good = self.longest_passing_prefix(&patches, known_good)?;
            let misfit = patches.remove(known_good);
            self.failures.insert(&misfit, FailedAt::Screen);
            if known_good == patches.len() {
                break;
            }
        }
        patches.truncate(known_good);
        Ok(patches)
    }

    /// Returns the length of the longest prefix of `patches` that passes the screen.
    /// That of length `known_good` is known to pass, and the whole is known not to.
    fn longest_passing_prefix(&mut self, patches: &[Patch], known_good: usize) -> Result<usize> {
        let shortest = known_good + 1;
        let prefixes: Vec<Program> = (shortest..patches.len())
            .map(|length| patched(&self.current, &patches[..length]))
            .collect();

        let results = self.screen(&prefixes)?;
        let last_passing = results.iter().rposition(|&passes| passes);
        Ok(last_passing.map_or(known_good, |index| shortest + index))
    }

    /// Says whether each candidate passes the screen. None is screened twice, and one that was visited always fails.
    fn screen(&mut self, candidates: &[Program]) -> Result<Vec<bool>> {
        let mut batch = Vec::new();
        let mut in_batch = HashSet::new();
        for candidate in candidates {
            let id = candidate.id();
            let is_known = self.screened.contains_key(id) || self.visited.contains(id);
            if !is_known && in_batch.insert(id) {
                batch.push(candidate);
            }
        }

        let results = self.test.screen(&batch)?;
        for (candidate, passes) in batch.into_iter().zip(results) {
            self.screened.insert(candidate.id().clone(), passes);
        }

        let passes = |candidate: &Program| {
            let id = candidate.id();
            self.screened.get(id) == Some(&true) && !self.visited.contains(id)
        };
        Ok(candidates.iter().map(passes).collect())
    }

    /// Makes the program after the first `count` patches of `round` the current one.
    fn move_to(&mut self, round: &Round, count: usize) {
        let patches = &round.patches[..count];
        self.current = if patches.is_empty() {
            round.base.clone()
        } else {
            patched(&round.base, patches)
        };
        self.visited.insert(self.current.id().clone());

        let (_, new_offset) = Patch::merged(patches).apply_and_map(round.base.source());
        self.failures = round.failures.moved(new_offset);
    }

    /// The first step of `rounds` that the screen no longer passes, now that it has learnt.
    fn screen_again(&mut self, rounds: &[Round]) -> Result<Option<Step>> {
        self.screened.retain(|_, passed| !*passed);

        // All that follows a bad patch fails too, and may be slow to, so its round is found first.
        let mut steps = steps_of(rounds);
        let mut ends = steps.clone();
        ends.retain(|step| step.patch + 1 == rounds[step.round].patches.len());
        let Some(end) = self.first_screened_out(rounds, &ends)? else {
            return Ok(None);
        };

        steps.retain(|step| step.round == end.round && step.patch < end.patch);
        Ok(self.first_screened_out(rounds, &steps)?.or(Some(end)))
    }

    fn first_screened_out(&self, rounds: &[Round], steps: &[Step]) -> Result<Option<Step>> {
        let programs = Vec::from_iter(steps.iter().map(|&step| program_after(rounds, step)));
        let results = self.test.screen(&Vec::from_iter(&programs))?;

        let first_failing = results.iter().position(|&passes| !passes);
        Ok(first_failing.map(|place| steps[place]))
    }

    /// Finds, by halving, a step before which the full test passes and after which it fails.
    /// It is known to pass before all of `rounds`, and to fail after them.
    fn bisect(&self, rounds: &[Round]) -> Result<Step> {
        let steps = steps_of(rounds);

        let mut first_unknown = 0;
        let mut first_bad = steps.len() - 1;
        while first_unknown < first_bad {
            let middle = first_unknown.midpoint(first_bad);
            if self.test.confirm(&program_after(rounds, steps[middle]))? == Confirmation::Passed {
                first_unknown = middle + 1;
            } else {
                first_bad = middle;
            }
        }
        Ok(steps[first_bad])
    }
}

fn steps_of(rounds: &[Round]) -> Vec<Step> {
    let mut steps = Vec::new();
    for (round, Round { patches, .. }) in rounds.iter().enumerate() {
        steps.extend((0..patches.len()).map(|patch| Step { round, patch }));
    }
    steps
}

/// The program with every patch of `rounds` up to and including `step`.
fn program_after(rounds: &[Round], step: Step) -> Program {
    let round = &rounds[step.round];
    patched(&round.base, &round.patches[..=step.patch])
}

/// The child of `base` with `patches` applied. Its mutation is named after the first of them.
fn patched(base: &Program, patches: &[Patch]) -> Program {
    let source = Patch::merged(patches).apply(base.source());
    let what = patches.first().map_or("", |patch| patch.what);
    base.child(source, Change::Reduction(what.to_owned()))
}
