//! Findings that share their builds. Starting a compiler costs more than a small program does, so a toggle is
//! tried on all of them in one batch. That only picks the ones to compile alone.

use anyhow::Result;

use super::trial::{LEAST_WIN, Trial, adds_half, wins_back};
use crate::domain::{Kind, Side};
use crate::judge::screen::Screen;
use crate::toolchain::Lab;
use crate::toolchain::family::Toggle;

/// Jumps and padding can differ by this much in a batch.
const ROUGH: u64 = 16;

pub struct FindingBatch<'a> {
    trials: &'a [Trial<'a>],
    members: Vec<usize>,
    screen: Screen<'a>,
    /// For each side, what the members measure in a batch with nothing toggled.
    plain: [Vec<u64>; 2],
}

impl<'a> FindingBatch<'a> {
    /// One pool for those that can share a batch with the first, and one for each of the others.
    pub fn of(trials: &'a [Trial<'a>]) -> Result<Vec<Self>> {
        let Some(first) = trials.first() else {
            return Ok(Vec::new());
        };
        let measure = first.measure();
        let screen = || {
            Screen::new(
                trials.iter().map(|trial| &*trial.finding.program).collect(),
                measure,
            )
        };
        let alone = |number| Self {
            trials,
            members: vec![number],
            screen: Screen::new(Vec::new(), measure),
            plain: Default::default(),
        };
        if trials.len() < 2 {
            return Ok((0..trials.len()).map(alone).collect());
        }
        let mut pool = Self {
            screen: screen(),
            ..alone(0)
        };
        let builds = |number: usize| {
            trials[number]
                .finding
                .judgement
                .sides()
                .map(|side| &side.build)
        };
        pool.members = (0..trials.len())
            .filter(|&number| pool.screen.can_join(number) && builds(number) == builds(0))
            .collect();
        // A plain batch must be quick, so that a toggled one that runs out of time means something.
        let mut hasty = pool.impatient(&pool.members);
        hasty.limits.cpu /= 3;
        let is_dead_code = trials[0].finding.judgement.comparison.kind == Kind::DeadCode;
        for &side in if is_dead_code {
            &[Side::Suspect][..]
        } else {
            &[Side::Suspect, Side::Reference]
        } {
            let plain = pool
                .batch(&hasty, side, &[], &pool.members)?
                .unwrap_or_default();
            // A batch does not see all programs as they are alone.
            let is_seen = |number: usize| {
                plain.get(number).is_some_and(|&size| {
                    size > 0 && size.abs_diff(size_of(&trials[number], side)) <= ROUGH
                })
            };
            pool.members.retain(|&number| is_seen(number));
            pool.plain[usize::from(side == Side::Reference)] = plain;
        }
        let others: Vec<Self> = (0..trials.len())
            .filter(|number| !pool.members.contains(number))
            .map(alone)
            .collect();
        Ok([pool]
            .into_iter()
            .filter(|pool| !pool.members.is_empty())
            .chain(others)
            .collect())
    }

    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.members.iter().copied()
    }

    pub fn trial(&self, number: usize) -> &'a Trial<'a> {
        &self.trials[number]
    }

    pub fn first(&self) -> &'a Trial<'a> {
        self.trial(self.members[0])
    }

    pub fn lab(&self) -> &'a Lab {
        self.trials[0].lab
    }

    fn impatient(&self, numbers: &[usize]) -> Lab {
        self.trials[0].impatient(
            numbers
                .iter()
                .map(|&number| &*self.trial(number).finding.program),
        )
    }

    /// Sizes by their numbers among all the trials. `None` if `numbers` are too few for a batch, or it fails.
    fn batch(
        &self,
        lab: &Lab,
        side: Side,
        flags: &[String],
        numbers: &[usize],
    ) -> Result<Option<Vec<u64>>> {
        let [first, _, ..] = *numbers else {
            return Ok(None);
        };
        self.screen.at_once(
            lab,
            &self
                .trial(first)
                .finding
                .judgement
                .side(side)
                .build
                .with(flags),
            numbers,
        )
    }

    /// Those of `numbers` whose size, as a batch moves it, passes `test`.
    fn sift(
        &self,
        (side, flags): (Side, &[String]),
        numbers: &[usize],
        test: fn(Side, (u64, u64), u64) -> bool,
    ) -> Result<Option<Vec<usize>>> {
        let Some(toggled) = self.batch(&self.impatient(numbers), side, flags, numbers)? else {
            return Ok(None);
        };
        let passes = |&number: &usize| {
            let (trial, plain) = (
                self.trial(number),
                self.plain[usize::from(side == Side::Reference)][number],
            );
            let sizes = trial.finding.judgement.sizes().unwrap_or_default();
            test(
                side,
                sizes,
                (size_of(trial, side) + toggled[number]).saturating_sub(plain),
            )
        };
        Ok(Some(numbers.iter().copied().filter(passes).collect()))
    }

    /// Those for which these flags may hold a culprit: they fail, or they move a side's size.
    pub fn promising(&self, side: Side, flags: &[String], numbers: &[usize]) -> Result<Vec<usize>> {
        if let [number] = *numbers {
            let trial = self.trial(number);
            let sizes = trial.finding.judgement.sizes().unwrap_or_default();
            let is_promising = trial
                .size(side, flags)?
                .is_none_or(|size| moves(side, sizes, size));
            return Ok(if is_promising {
                vec![number]
            } else {
                Vec::new()
            });
        }
        Ok(self
            .sift((side, flags), numbers, moves)?
            .unwrap_or_else(|| numbers.to_vec()))
    }

    /// Those on which a toggle is worth a compile alone.
    pub fn may_close(&self, side: Side, toggle: &Toggle, numbers: &[usize]) -> Result<Vec<usize>> {
        let mut numbers = numbers.to_vec();
        numbers.retain(|&number| {
            !self
                .trial(number)
                .hidden
                .is_some_and(|hidden| toggle.name.includes(hidden))
        });
        match self.sift((side, &toggle.flags), &numbers, closes)? {
            Some(passing) => Ok(passing),
            // A release that lacks an option refuses it whatever the program.
            None if numbers.len() > 1
                && self.trial(numbers[0]).is_refused(side, &toggle.flags)? =>
            {
                Ok(Vec::new())
            }
            None => Ok(numbers),
        }
    }
}

fn size_of(trial: &Trial, side: Side) -> u64 {
    trial
        .finding
        .judgement
        .side(side)
        .size(trial.measure())
        .unwrap_or_default()
}

/// One toggle of a group can add more than another wins, so on the suspect growth counts too.
fn moves(side: Side, (suspect, reference): (u64, u64), size: u64) -> bool {
    match side {
        Side::Suspect => size + LEAST_WIN <= suspect || size > suspect,
        Side::Reference => closes(side, (suspect, reference), size),
    }
}

/// Whether a side's size, with a toggle, is what a culprit would give.
pub fn closes(side: Side, (suspect, reference): (u64, u64), size: u64) -> bool {
    match side {
        Side::Suspect => wins_back(suspect, reference, size),
        Side::Reference => size == suspect || adds_half(suspect, reference, size),
    }
}
