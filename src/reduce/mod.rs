//! Makes a program smaller for as long as it passes a test. It knows nothing of what the test is for.
//!
//! Passes propose patches, and the largest are tried first, many at a time. Those that pass the test's screen
//! are merged. Since the full test costs far more, it is run only now and then. When it fails, the patch that
//! broke it is found by halving, and the work goes on from just before that one.

pub mod external;

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use crate::domain::{Program, ProgramId};
use crate::language::{self, Pass, Patch};

/// The mutation of a step starts with this.
pub const MUTATION: &str = "reduce";
/// So many rounds of merging go by, at most, between two full tests.
const ROUNDS: usize = 8;
/// How often a merge goes on past a patch that does not fit with those before it.
const MERGES: usize = 3;

pub fn is_step(program: &Program) -> bool {
    program
        .origin
        .mutation
        .as_deref()
        .is_some_and(|mutation| mutation.starts_with(MUTATION))
}

pub trait Test: Sync {
    /// How many candidates like this program are best screened at once.
    fn width(&self, program: &Program) -> usize;

    /// A quick guess, for each, at whether it would pass.
    fn screen(&self, candidates: &[&Program]) -> Result<Vec<bool>>;

    /// The full test. A candidate that passes is smaller than, or a tidier form of, each that passed before.
    fn confirm(&self, candidate: &Program) -> Result<bool>;
}

/// What the caller knows that may help.
#[derive(Debug, Default)]
pub struct Hints {
    /// The same program with its headers inlined and its macros expanded. The first that passes is taken.
    pub flattened: Vec<Program>,
    /// The functions that most likely matter, the likeliest first.
    pub functions: Vec<String>,
    /// It stops once the source has no more bytes than this.
    pub enough: usize,
}

/// `start` must pass the test. Gives the smallest program that was confirmed.
pub fn reduce(start: &Program, test: &dyn Test, hints: &Hints) -> Result<Program> {
    let mut reducer = Reducer::new(start.clone(), test, hints.enough);
    for flat in &hints.flattened {
        if test.screen(&[flat])? == [true] && test.confirm(flat)? {
            reducer = Reducer::new(flat.clone(), test, hints.enough);
            break;
        }
    }
    reducer.exhaust(&|program| language::focus(program, &hints.functions))?;
    let mut has_retried = false;
    loop {
        let before = reducer.current.id().clone();
        // What failed the screen may pass once the rest has changed.
        reducer
            .failed
            .retain(|_, failed| *failed == Failed::FullTest);
        reducer.exhaust_each(&language::reductions(&reducer.current))?;
        if *reducer.current.id() != before {
            continue;
        }
        // So may what failed the full test. That costs more, so it gets one more try, when all else is done.
        if reducer
            .failed
            .values()
            .any(|failed| *failed == Failed::FullTest)
            && !std::mem::replace(&mut has_retried, true)
        {
            reducer.failed.retain(|_, failed| *failed == Failed::Screen);
            reducer.exhaust_each(&language::reductions(&reducer.current))?;
            if !reducer.settle()? || *reducer.current.id() != before {
                continue;
            }
        }
        reducer.exhaust_each(language::polish(start.language()))?;
        if reducer.settle()? {
            break;
        }
    }
    Ok(reducer.current)
}

/// Names a patch by where it is, so that it is known again after the text within it has changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Spot {
    what: &'static str,
    written: Vec<u8>,
    /// The two ends of its first edit, and of its last.
    offsets: [usize; 4],
}

impl Spot {
    fn of(patch: &Patch) -> Self {
        let [first, last] = [patch.ranges().next(), patch.ranges().last()]
            .map(|range| range.cloned().unwrap_or(0..0));
        Self {
            what: patch.what,
            written: patch.written(),
            offsets: [first.start, first.end, last.start, last.end],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Failed {
    Screen,
    FullTest,
}

/// Patches that passed the screen one on top of another, with the state that they were made for.
struct Round {
    base: Program,
    failed: HashMap<Spot, Failed>,
    patches: Vec<Patch>,
}

struct Reducer<'a> {
    test: &'a dyn Test,
    enough: usize,
    current: Program,
    failed: HashMap<Spot, Failed>,
    /// What has been merged since the last full test.
    rounds: Vec<Round>,
    screened: HashMap<ProgramId, bool>,
    /// Every program that has been the current one, so that two patches can't undo each other for ever.
    visited: HashSet<ProgramId>,
}

fn patched(base: &Program, patches: &[Patch]) -> Program {
    let what = patches.first().map_or("", |patch| patch.what);
    base.child(
        Patch::merged(patches).apply(base.source()),
        &format!("{MUTATION}: {what}"),
    )
}

impl<'a> Reducer<'a> {
    fn new(current: Program, test: &'a dyn Test, enough: usize) -> Self {
        let visited = HashSet::from([current.id().clone()]);
        Self {
            test,
            enough,
            current,
            failed: HashMap::new(),
            rounds: Vec::new(),
            screened: HashMap::new(),
            visited,
        }
    }

    fn exhaust_each(&mut self, passes: &[Pass]) -> Result<()> {
        passes.iter().try_for_each(|pass| {
            self.exhaust(&|program| pass(program.language(), program.source()))
        })
    }

    /// Applies a pass until none of its patches is left to try.
    fn exhaust(&mut self, pass: &dyn Fn(&Program) -> Vec<Patch>) -> Result<()> {
        loop {
            let mut patches = if self.current.source().len() > self.enough {
                pass(&self.current)
            } else {
                Vec::new()
            };
            patches.retain(|patch| !self.failed.contains_key(&Spot::of(patch)));
            patches.sort_by_key(|patch| std::cmp::Reverse(patch.saving()));
            let width = self.test.width(&self.current).max(1);
            let mut passed = Vec::new();
            while passed.is_empty() && !patches.is_empty() {
                passed = self.try_each(take_window(&mut patches, width))?;
            }
            if passed.is_empty() {
                return Ok(());
            }
            self.merge(passed)?;
            let has_halved = self
                .rounds
                .first()
                .is_some_and(|first| first.base.source().len() > 2 * self.current.source().len());
            if has_halved || self.rounds.len() >= ROUNDS {
                self.settle()?;
            }
        }
    }

    fn screen(&mut self, candidates: &[Program]) -> Result<Vec<bool>> {
        let mut seen = HashSet::new();
        let is_new = |candidate: &&Program| {
            !self.screened.contains_key(candidate.id()) && !self.visited.contains(candidate.id())
        };
        let new: Vec<&Program> = candidates
            .iter()
            .filter(is_new)
            .filter(|candidate| seen.insert(candidate.id()))
            .collect();
        self.screened.extend(
            new.iter()
                .map(|candidate| candidate.id().clone())
                .zip(self.test.screen(&new)?),
        );
        Ok(candidates
            .iter()
            .map(|candidate| {
                !self.visited.contains(candidate.id())
                    && self.screened.get(candidate.id()) == Some(&true)
            })
            .collect())
    }

    /// Those that pass alone, less any that overlaps a larger one.
    fn try_each(&mut self, window: Vec<Patch>) -> Result<Vec<Patch>> {
        let candidates: Vec<Program> = window
            .chunks(1)
            .map(|patch| patched(&self.current, patch))
            .collect();
        let mut passed: Vec<Patch> = Vec::new();
        for (patch, passes) in window.into_iter().zip(self.screen(&candidates)?) {
            if !passes {
                self.failed.insert(Spot::of(&patch), Failed::Screen);
            } else if passed.iter().all(|larger| !larger.overlaps(&patch)) {
                passed.push(patch);
            }
        }
        Ok(passed)
    }

    /// Moves on to the longest run of `patches` that passes as a whole.
    fn merge(&mut self, mut patches: Vec<Patch>) -> Result<()> {
        let mut fitting = 1;
        for _ in 0..MERGES {
            if self.screen(&[patched(&self.current, &patches)])? == [true] {
                fitting = patches.len();
                break;
            }
            let runs: Vec<Program> = (fitting + 1..patches.len())
                .map(|end| patched(&self.current, &patches[..end]))
                .collect();
            fitting += self
                .screen(&runs)?
                .iter()
                .rposition(|&passes| passes)
                .map_or(0, |last| last + 1);
            self.failed
                .insert(Spot::of(&patches.remove(fitting)), Failed::Screen);
            if fitting == patches.len() {
                break;
            }
        }
        patches.truncate(fitting);
        let round = Round {
            base: self.current.clone(),
            failed: std::mem::take(&mut self.failed),
            patches,
        };
        self.go_to(&round, fitting);
        self.rounds.push(round);
        Ok(())
    }

    /// The state after the first `count` patches of a round.
    fn go_to(&mut self, round: &Round, count: usize) {
        let patches = &round.patches[..count];
        let (_, moved) = Patch::merged(patches).apply_and_map(round.base.source());
        self.current = if count == 0 {
            round.base.clone()
        } else {
            patched(&round.base, patches)
        };
        self.failed = round
            .failed
            .iter()
            .map(|(spot, failed)| {
                (
                    Spot {
                        offsets: spot.offsets.map(&moved),
                        ..spot.clone()
                    },
                    *failed,
                )
            })
            .collect();
        self.visited.insert(self.current.id().clone());
    }

    /// Runs the full test on what has been merged. If that fails, it goes back to the last that passes, and says no.
    fn settle(&mut self) -> Result<bool> {
        let mut rounds = std::mem::take(&mut self.rounds);
        if rounds.is_empty() || self.test.confirm(&self.current)? {
            return Ok(true);
        }
        let steps: Vec<(usize, usize)> = rounds
            .iter()
            .enumerate()
            .flat_map(|(at, round)| (0..round.patches.len()).map(move |last| (at, last)))
            .collect();
        let (mut first_unknown, mut bad) = (0, steps.len() - 1);
        while first_unknown < bad {
            let middle = first_unknown.midpoint(bad);
            let (at, last) = steps[middle];
            match self
                .test
                .confirm(&patched(&rounds[at].base, &rounds[at].patches[..=last]))?
            {
                true => first_unknown = middle + 1,
                false => bad = middle,
            }
        }
        let (at, last) = steps[bad];
        let spot = Spot::of(&rounds[at].patches[last]);
        rounds[at].failed.insert(spot, Failed::FullTest);
        self.screened.insert(
            patched(&rounds[at].base, &rounds[at].patches[..=last])
                .id()
                .clone(),
            false,
        );
        self.go_to(&rounds[at], last);
        Ok(false)
    }
}

/// The next patches to try. One that overlaps a larger one waits, since it is wasted if that one passes.
fn take_window(patches: &mut Vec<Patch>, width: usize) -> Vec<Patch> {
    // In a batch a candidate costs little, and a round much.
    let may_overlap = width / 4;
    let (mut window, mut overlapping): (Vec<Patch>, usize) = (Vec::new(), 0);
    let near = patches.len().min(8 * width);
    let mut waiting = Vec::new();
    for patch in patches.drain(..near) {
        let overlaps = window.len() < width && window.iter().any(|larger| larger.overlaps(&patch));
        if window.len() == width || (overlaps && overlapping >= 3 * may_overlap) {
            waiting.push(patch);
        } else {
            overlapping += usize::from(overlaps);
            window.push(patch);
        }
    }
    patches.splice(0..0, waiting);
    window
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::{Language, Origin, Seed};

    /// The screen wants the first words, and the full test all of them.
    struct Words<'a>(&'a [&'a str], usize);

    impl Test for Words<'_> {
        fn width(&self, _: &Program) -> usize {
            16
        }

        fn screen(&self, candidates: &[&Program]) -> Result<Vec<bool>> {
            Ok(candidates
                .iter()
                .map(|one| {
                    self.0[..self.1]
                        .iter()
                        .all(|word| one.text().contains(word))
                })
                .collect())
        }

        fn confirm(&self, candidate: &Program) -> Result<bool> {
            Ok(self.0.iter().all(|word| candidate.text().contains(word)))
        }
    }

    fn check(source: &str, words: &[&str], screened: usize) -> String {
        let start = Program::single(Language::C, source, Origin::default());
        reduce(&start, &Words(words, screened), &Hints::default())
            .unwrap()
            .text()
            .into_owned()
    }

    #[test]
    fn what_only_the_full_test_wants_is_kept() {
        let source = "typedef long word; /* why */ static word twice(word v) { return v * 77; }\n\
            int other(void) { return 3; }\nword work(word x, int spare) { if (spare) { x++; return twice(x) + 55; } return 1; }";
        assert_eq!(
            check(source, &["77", "+ 55"], 1),
            "void f(void) {\n  77 + 55;\n}\n"
        );
    }

    #[test]
    fn what_does_not_parse_falls_back_to_lines_and_tokens() {
        assert_eq!(
            check("one @ two\nthree @@ four ] five\nsix\n", &["four"], 1).trim(),
            "four"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_program_even_a_cut_one_ends_small_and_passing(seed: u64, cut in 0.5..1.5_f64, screened in 0..2_usize) {
            let whole = crate::generate::builtin::program(Seed(seed)).text().replacen(") {", ") { 4242;", 1);
            let source = &whole[..whole.len().min((whole.len() as f64 * cut) as usize)];
            prop_assume!(source.contains("4242"));
            let reduced = check(source, &["4242"], screened);
            prop_assert!(reduced.contains("4242") && language::tokens(reduced.as_bytes()).len() < 16, "{reduced}");
        }
    }
}
