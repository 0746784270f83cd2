//! The guard's quick guess, with many candidates to a compiler process.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

use super::Guard;
use super::regression::{Regression, Sizes};
use crate::domain::{Build, Closer, Measurement, Program, Side, Strength, Verdict};
use crate::explain::{adds_half, wins_back};
use crate::judge::screen::{Estimate, Screen};
use crate::language::batch;
use crate::size::Share;
use crate::toolchain::family;
use crate::validate::Rig;

/// About this much source goes into a batch.
const BATCH_BYTES: usize = 16 << 10;

/// A batch is worth making only of programs of which so many fit into it.
const SMALL_BATCH: usize = 4;

/// No more candidates than this are asked for to fill one batch.
const LARGE_BATCH: usize = 20;

/// Candidates are asked for to keep no more than so many cores busy.
const MOST_CORES: usize = 8;

/// A candidate that has passed the checks that need no compiler.
struct Inspected<'c> {
    /// Its place among the candidates.
    index: usize,
    program: &'c Program,
    reference_program: Program,
    /// How many headers it includes, or `None` if it can't go into a batch.
    includes: Option<usize>,
}

/// A member of a batch whose gap seems large enough.
struct Gap {
    /// Its place in the batch.
    member: usize,
    suspect: Share,
    reference: Share,
}

impl Guard<'_> {
    /// Guesses, for each candidate, whether it would pass the full test.
    pub(super) fn screen(&self, candidates: &[&Program]) -> Result<Vec<bool>> {
        let _span = tracing::debug_span!("screen").entered();
        let mut inspected = self.inspect_all(candidates)?;

        // A batch has the headers of all its programs, which would hide that one of them has lost
        // its own. So only those with equally many share one.
        inspected.sort_by_key(|candidate| candidate.includes);
        let batch_length = inspected.len().div_ceil(self.lab.cores()).max(SMALL_BATCH);
        let batches: Vec<&[Inspected]> = inspected
            .chunk_by(|a, b| a.includes.is_some() && a.includes == b.includes)
            .flat_map(|alike| alike.chunks(batch_length))
            .collect();
        let passing = self.lab.map(&batches, |batch| self.screen_batch(batch))?;

        let mut passing: Vec<usize> = passing.into_iter().flatten().collect();

        if !self.batches_mislead {
            for sanitizer in 0..self.screen_sanitizers.load(Relaxed) {
                passing = self.seemingly_clean(sanitizer, candidates, passing)?;
            }
        }

        let mut guesses = vec![false; candidates.len()];
        for index in passing {
            guesses[index] = true;
        }
        Ok(guesses)
    }

    /// Has the screen run its candidates under the next sanitizer from now on, if they are small and
    /// it would pass `known_good`. Says whether that is a change.
    ///
    /// The first sanitizer catches the most, and comes with any refusal. A later one must be the first
    /// to catch `refused`.
    pub(super) fn add_sanitizer_to_screen(
        &self,
        known_good: &Program,
        refused: &Program,
    ) -> Result<bool> {
        let next = self.screen_sanitizers.load(Relaxed);
        let is_possible = self.standard.is_clean()
            && self.can_batch(known_good)
            && next < self.host.sanitizers(&self.lab)?.len();
        if !is_possible {
            return Ok(false);
        }

        let is_clean = |sanitizer, program| {
            anyhow::Ok(self.seemingly_clean(sanitizer, &[program], vec![0])? == [0])
        };
        for in_use in 0..next {
            if !is_clean(in_use, refused)? {
                return Ok(false);
            }
        }

        let is_needed = next == 0 || !is_clean(next, refused)?;
        let is_added = is_needed && is_clean(next, known_good)?;

        if is_added {
            self.screen_sanitizers.store(next + 1, Relaxed);
        }
        Ok(is_added)
    }

    /// Those of the `indexes` of `candidates` that seem to run as clean as the start, under the
    /// host's sanitizer of this number.
    fn seemingly_clean(
        &self,
        sanitizer: usize,
        candidates: &[&Program],
        indexes: Vec<usize>,
    ) -> Result<Vec<usize>> {
        let _span = tracing::debug_span!("sanitize").entered();
        let Some(sanitizer) = self.host.sanitizers(&self.lab)?.get(sanitizer) else {
            return Ok(indexes);
        };

        let programs: Vec<&Program> = indexes.iter().map(|&index| candidates[index]).collect();
        let failing = self
            .standard
            .seemingly_failing(&self.lab, self.host, sanitizer, &programs)?;

        let placed = indexes.into_iter().enumerate();
        let clean = placed.filter(|(place, _)| !failing.contains(place));
        Ok(clean.map(|(_, index)| index).collect())
    }

    /// How many candidates like this program are best screened at once.
    pub(super) fn width(&self, program: &Program) -> usize {
        let for_each_core = if self.can_batch(program) {
            (BATCH_BYTES / program.source().len().max(1)).min(LARGE_BATCH)
        } else {
            1
        };
        for_each_core * self.lab.cores().min(MOST_CORES)
    }

    /// Tries a batch on a program that is known to pass. If that refuses it, the guard batches no
    /// more, and this returns `true`.
    pub(super) fn stop_batching_if_misled(&mut self, program: &Program) -> Result<bool> {
        if !self.can_batch(program) {
            return Ok(false);
        }

        self.batches_mislead = self.screen(&[program, program])? != [true, true];
        Ok(self.batches_mislead)
    }

    fn can_batch(&self, program: &Program) -> bool {
        let takes_batches =
            |side: &Measurement| family::batch_flags(&side.compiler, &side.build).is_some();

        self.start.verdict == Verdict::Size
            && !self.batches_mislead
            && self.start.measure.function.is_none()
            && self.start.sides().into_iter().all(takes_batches)
            && program.source().len() * SMALL_BATCH <= BATCH_BYTES
            && batch::member(program, 0).is_some()
    }

    fn inspect_all<'c>(&self, candidates: &[&'c Program]) -> Result<Vec<Inspected<'c>>> {
        let reference_programs = self
            .lab
            .map(candidates, |candidate| Ok(self.inspect(candidate)))?;

        let mut inspected = Vec::new();
        for (index, reference_program) in reference_programs.into_iter().enumerate() {
            let Some(reference_program) = reference_program else {
                continue;
            };
            let program = candidates[index];
            let includes = self
                .can_batch(program)
                .then(|| program.text().matches("#include").count());

            inspected.push(Inspected {
                index,
                program,
                reference_program,
                includes,
            });
        }
        Ok(inspected)
    }

    /// The indexes of the candidates that pass.
    fn screen_batch(&self, batch: &[Inspected]) -> Result<Vec<usize>> {
        if self.start.verdict == Verdict::Size {
            return self.keeping_the_gap(batch);
        }

        let mut passing = Vec::new();
        for candidate in batch {
            if self.still_fails(candidate.program)? {
                passing.push(candidate.index);
            }
        }
        Ok(passing)
    }

    /// The indexes of the candidates that seem to keep the gap and its culprit. Each build compiles
    /// only those that the builds before it have left.
    fn keeping_the_gap(&self, batch: &[Inspected]) -> Result<Vec<usize>> {
        let programs = batch
            .iter()
            .flat_map(|candidate| [candidate.program, &candidate.reference_program])
            .collect();
        let mut screen = Screen::new(programs, &self.start.measure).only_guessing();

        let mut gaps = self.large_gaps(&mut screen, batch.len())?;
        if let Some(kept) = &self.culprit {
            gaps = self.closed_by(kept, &mut screen, gaps)?;
        }
        if let Some(regression) = &self.regression {
            gaps = self.showing(regression, &mut screen, gaps)?;
        }
        Ok(gaps.iter().map(|gap| batch[gap.member].index).collect())
    }

    /// The gaps that meet the threshold, with a reference that has not become empty.
    fn large_gaps(&self, screen: &mut Screen, batch_length: usize) -> Result<Vec<Gap>> {
        let start = &self.start;
        let threshold = start.comparison.threshold;

        let mut members: Vec<usize> = (0..batch_length).collect();
        let suspect_build = self.strict.as_ref().unwrap_or(&start.suspect.build);
        let suspects = self.shares(screen, Side::Suspect, suspect_build, &members)?;

        let could_meet_threshold = |suspect: Share| suspect.size >= threshold.bytes;
        members.retain(|&member| suspects[member].is_some_and(could_meet_threshold));
        let references = self.shares(screen, Side::Reference, &start.reference.build, &members)?;

        let may_be_empty = start.reference.size(&start.measure) == Some(0);
        let mut gaps = Vec::new();
        for (member, reference) in members.into_iter().zip(references) {
            if let Some(suspect) = suspects[member]
                && let Some(reference) = reference
                && threshold.is_met(suspect.size, reference.size)
                && (reference.size > 0 || may_be_empty)
            {
                gaps.push(Gap {
                    member,
                    suspect,
                    reference,
                });
            }
        }
        Ok(gaps)
    }

    /// Those of `gaps` that a culprit closes with the same evidence as before.
    fn closed_by(&self, kept: &Closer, screen: &mut Screen, gaps: Vec<Gap>) -> Result<Vec<Gap>> {
        let flags = &kept.culprit.flags;
        let is_closed = |gap: &Gap, toggled| gap.is_closed_by(toggled, kept.strength);
        let closed = self.passing_with(flags, kept.culprit.side, screen, gaps, is_closed)?;

        // Weak evidence also needs the flags to leave the suspect as it is.
        if kept.strength == Strength::Weak {
            let is_unmoved = Gap::has_code_of_suspect;
            return self.passing_with(flags, Side::Suspect, screen, closed, is_unmoved);
        }
        Ok(closed)
    }

    /// Those of `gaps` for which `holds` is true of what a side gives with these flags.
    fn passing_with(
        &self,
        flags: &[String],
        side: Side,
        screen: &mut Screen,
        gaps: Vec<Gap>,
        holds: impl Fn(&Gap, Share) -> bool,
    ) -> Result<Vec<Gap>> {
        let build = self.start.side(side).build.with(flags);
        let members: Vec<usize> = gaps.iter().map(|gap| gap.member).collect();
        let toggled = self.shares(screen, side, &build, &members)?;

        let mut passing = Vec::new();
        for (gap, toggled) in gaps.into_iter().zip(toggled) {
            if toggled.is_some_and(|toggled| holds(&gap, toggled)) {
                passing.push(gap);
            }
        }
        Ok(passing)
    }

    /// Those of `gaps` that still grow in the first bad release.
    fn showing(
        &self,
        regression: &Regression,
        screen: &mut Screen,
        gaps: Vec<Gap>,
    ) -> Result<Vec<Gap>> {
        let members: Vec<usize> = gaps.iter().map(|gap| gap.member).collect();
        let mut shares_of = |build: &Build| {
            if build.words() == self.start.suspect.build.words() {
                Ok(gaps.iter().map(|gap| Some(gap.suspect)).collect())
            } else if build.words() == self.start.reference.build.words() {
                Ok(gaps.iter().map(|gap| Some(gap.reference)).collect())
            } else {
                self.shares(screen, Side::Suspect, build, &members)
            }
        };
        let [good, bad] = &regression.builds;
        let steps = shares_of(good)?.into_iter().zip(shares_of(bad)?);

        let mut showing = Vec::new();
        for (gap, step) in gaps.into_iter().zip(steps) {
            let (Some(good), Some(bad)) = step else {
                continue;
            };
            let sizes = Sizes {
                suspect: gap.suspect.size,
                reference: gap.reference.size,
                good: good.size,
                bad: bad.size,
            };

            if regression.shows_in(sizes) {
                showing.push(gap);
            }
        }
        Ok(showing)
    }

    /// What `build` makes of the program that each of `members` has for `side`. The screen holds
    /// two programs for each member: the suspect's, and then the reference's.
    fn shares(
        &self,
        screen: &mut Screen,
        side: Side,
        build: &Build,
        members: &[usize],
    ) -> Result<Vec<Option<Share>>> {
        let number = |member: &usize| match side {
            Side::Suspect => 2 * member,
            Side::Reference => 2 * member + 1,
        };
        let numbers: Vec<usize> = members.iter().map(number).collect();

        let estimates = screen.estimate(&self.lab, build, &numbers)?;
        Ok(estimates.into_iter().map(Estimate::share).collect())
    }

    /// The guess for a crash, a hang or wrong code.
    fn still_fails(&self, candidate: &Program) -> Result<bool> {
        let strict = match &self.strict {
            Some(build) => Some(self.lab.compile(build, candidate)?),
            None => None,
        };
        if strict.as_ref().is_some_and(|strict| strict.sizes.is_none()) {
            return Ok(false);
        }

        if let Some(failed) = self.start.failed() {
            let now = self.lab.compile(&failed.build, candidate)?;
            let is_same_fault =
                self.start.verdict == Verdict::Hang || now.message == failed.message;
            return Ok(now.outcome == failed.outcome && is_same_fault);
        }

        // Both builds take wrong code, so the strict one is the suspect, and its object will do.
        match strict {
            Some(suspect) => self.behaves_differently(candidate, &suspect),
            None => Ok(false),
        }
    }

    fn behaves_differently(&self, candidate: &Program, suspect: &Measurement) -> Result<bool> {
        let lab = &self.lab;
        let Ok(rig) = Rig::for_builds_of(lab, self.host, candidate, &self.start)? else {
            return Ok(false);
        };
        let reference = lab.compile(&self.start.reference.build, candidate)?;

        let inputs = self.standard.inputs(&rig);
        let behaviour = |side: &Measurement| rig.behaviour(lab, side, &inputs);
        Ok(behaviour(suspect)? != behaviour(&reference)?)
    }
}

impl Gap {
    fn is_closed_by(&self, toggled: Share, evidence: Strength) -> bool {
        let suspect = self.suspect;
        let reference = self.reference;

        match evidence {
            Strength::WinsBack => wins_back(suspect.size, reference.size, toggled.size),
            Strength::SameCode => self.has_code_of_suspect(toggled),
            Strength::Weak => adds_half(suspect.size, reference.size, toggled.size),
        }
    }

    fn has_code_of_suspect(&self, other: Share) -> bool {
        let suspect = self.suspect;

        // The code of several sections has another hash in a batch than alone.
        let hashes_say_nothing = other.is_rough != suspect.is_rough;
        other.size == suspect.size && (other.code == suspect.code || hashes_say_nothing)
    }
}
