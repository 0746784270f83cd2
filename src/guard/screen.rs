//! The guard's quick guess, with many candidates to a compiler process.

use anyhow::Result;

use super::Guard;
use crate::domain::{Build, Program, Side, Strength, Verdict};
use crate::explain::{adds_half, wins_back};
use crate::judge::screen::{Estimate, Screen};
use crate::language::batch;
use crate::size::Share;
use crate::toolchain::family;
use crate::validate::Rig;

/// About this much source goes into a batch.
const BATCH_BYTES: usize = 16 << 10;

impl Guard<'_> {
    fn can_batch(&self, program: &Program) -> bool {
        self.start.verdict == Verdict::Size
            && !self.is_misled
            && self.start.measure.function.is_none()
            && self
                .start
                .sides()
                .iter()
                .all(|side| family::batch_flags(&side.compiler, &side.build).is_some())
            && program.source().len() * 4 <= BATCH_BYTES
            && batch::member(program, 0).is_some()
    }

    /// Tries the screen on a program that is known to pass. If that is refused, it batches no more, and says so.
    pub(super) fn notices_being_misled(&mut self, program: &Program) -> Result<bool> {
        let is_misled =
            self.can_batch(program) && self.screen(&[program, program])? != [true, true];
        self.is_misled |= is_misled;
        Ok(is_misled)
    }

    pub(super) fn width(&self, program: &Program) -> usize {
        let each = if self.can_batch(program) {
            (BATCH_BYTES / program.source().len().max(1)).min(20)
        } else {
            1
        };
        each * self.lab.cores().min(8)
    }

    pub(super) fn screen(&self, candidates: &[&Program]) -> Result<Vec<bool>> {
        let inspected = self
            .lab
            .map(candidates, |candidate| Ok(self.inspect(candidate)))?;
        let mut open: Vec<(usize, &Program, Program)> = inspected
            .into_iter()
            .enumerate()
            .filter_map(|(at, other)| Some((at, candidates[at], other?)))
            .collect();
        // A batch has the headers of all its programs, which would hide that one of them has lost its own.
        let group = |program: &Program| {
            self.can_batch(program)
                .then(|| program.text().matches("#include").count())
        };
        open.sort_by_cached_key(|(_, candidate, _)| group(candidate));
        let share = open.len().div_ceil(self.lab.cores()).max(4);
        let alike = open.chunk_by(|a, b| group(a.1).is_some_and(|own| Some(own) == group(b.1)));
        let batches: Vec<_> = alike.flat_map(|alike| alike.chunks(share)).collect();
        let passing = self.lab.map(&batches, |batch| match batch {
            _ if self.start.verdict == Verdict::Size => self.keep_gap(batch),
            [(at, candidate, _)] => Ok(self
                .still_fails(candidate)?
                .then_some(*at)
                .into_iter()
                .collect()),
            _ => Ok(Vec::new()),
        })?;
        Ok((0..candidates.len())
            .map(|at| passing.iter().flatten().any(|&passes| passes == at))
            .collect())
    }

    /// Each build compiles only the candidates that the builds before it have left.
    fn keep_gap(&self, batch: &[(usize, &Program, Program)]) -> Result<Vec<usize>> {
        let programs = batch
            .iter()
            .flat_map(|(_, candidate, other)| [*candidate, other])
            .collect();
        let mut screen = Screen::new(programs, &self.start.measure).trusting_errors();
        let mut shares =
            |side: Side, build: &Build, left: &[usize]| -> Result<Vec<Option<Share>>> {
                let numbers: Vec<usize> = left
                    .iter()
                    .map(|at| 2 * at + usize::from(side == Side::Reference))
                    .collect();
                Ok(screen
                    .estimate(&self.lab, build, &numbers)?
                    .into_iter()
                    .map(Estimate::share)
                    .collect())
            };
        let (start, all) = (&self.start, (0..batch.len()).collect::<Vec<_>>());
        let suspect = self
            .strict
            .as_ref()
            .map_or(&start.suspect.build, |(_, strict)| strict);
        let least = start.comparison.threshold.bytes;
        let ours = shares(Side::Suspect, suspect, &all)?;
        let left: Vec<usize> = all
            .into_iter()
            .filter(|&at| ours[at].is_some_and(|share| share.size >= least))
            .collect();

        let theirs = shares(Side::Reference, &start.reference.build, &left)?;
        let mut gaps: Vec<(usize, Share, Share)> = left
            .into_iter()
            .zip(theirs)
            .filter_map(|(at, theirs)| Some((at, ours[at]?, theirs?)))
            .collect();
        gaps.retain(|(_, ours, theirs)| start.comparison.threshold.is_met(ours.size, theirs.size));
        gaps.retain(|(_, _, theirs)| {
            theirs.size > 0 || start.reference.size(&start.measure) == Some(0)
        });

        if let Some(kept) = &self.culprit {
            let (side, left) = (
                kept.culprit.side,
                gaps.iter().map(|(at, ..)| *at).collect::<Vec<_>>(),
            );
            let mut toggled = shares(
                side,
                &start.side(side).build.with(&kept.culprit.flags),
                &left,
            )?
            .into_iter();
            gaps.retain(|(_, ours, theirs)| {
                toggled
                    .next()
                    .flatten()
                    .is_some_and(|toggled| match kept.strength {
                        Strength::WinsBack => wins_back(ours.size, theirs.size, toggled.size),
                        // The code of several sections has another hash in a batch than alone.
                        Strength::SameCode => {
                            toggled.size == ours.size
                                && (toggled.code == ours.code || toggled.is_rough != ours.is_rough)
                        }
                        Strength::Weak => adds_half(ours.size, theirs.size, toggled.size),
                    })
            });
        }
        Ok(gaps.into_iter().map(|(at, ..)| batch[at].0).collect())
    }

    /// For a crash, a hang or wrong code.
    fn still_fails(&self, candidate: &Program) -> Result<bool> {
        let (lab, start) = (&self.lab, &self.start);
        let strictly = self
            .strict
            .as_ref()
            .map(|(_, strict)| lab.compile(strict, candidate))
            .transpose()?;
        if strictly.as_ref().is_some_and(|taken| taken.sizes.is_none()) {
            return Ok(false);
        }
        if let Some(failed) = start.failed() {
            let now = lab.compile(&failed.build, candidate)?;
            return Ok(now.outcome == failed.outcome
                && (start.verdict == Verdict::Hang || now.message == failed.message));
        }
        let (Some(ours), Ok(rig)) = (strictly, Rig::new(lab, self.host, candidate)?) else {
            return Ok(false);
        };
        let (theirs, inputs) = (
            lab.compile(&start.reference.build, candidate)?,
            self.standard.inputs(&rig),
        );
        Ok(rig.behaviour(lab, &ours.artifact, &inputs)?
            != rig.behaviour(lab, &theirs.artifact, &inputs)?)
    }
}
