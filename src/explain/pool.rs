//! Findings that share their builds. Starting a compiler costs more than a small program does, so a toggle is
//! tried on all of them in one batch. That only picks the ones to compile alone.

use anyhow::Result;

use super::trial::{LEAST_WIN, Trial, adds_half, wins_back};
use crate::domain::Side;
use crate::judge::screen::Screen;
use crate::toolchain::Lab;
use crate::toolchain::family::Toggle;

pub struct Pool<'a> {
    trials: &'a [Trial<'a>],
    members: Vec<usize>,
    screen: Screen<'a>,
    /// For each side, what the members measure in a batch with nothing toggled.
    plain: [Vec<u64>; 2],
}

impl<'a> Pool<'a> {
    /// One pool for those that can share a batch with the first, and one for each of the others.
    pub fn of(trials: &'a [Trial<'a>]) -> Result<Vec<Self>> {
        let screen = || Screen::new(trials.iter().map(|trial| &*trial.finding.program).collect());
        let alone =
            |number| Self { trials, members: vec![number], screen: Screen::new(Vec::new()), plain: Default::default() };
        if trials.len() < 2 {
            return Ok((0..trials.len()).map(alone).collect());
        }
        let mut pool = Self { screen: screen(), ..alone(0) };
        let builds = |number: usize| trials[number].finding.judgement.sides().map(|side| &side.build);
        pool.members =
            (0..trials.len()).filter(|&number| pool.screen.can_join(number) && builds(number) == builds(0)).collect();
        let [ours, theirs] = [Side::Suspect, Side::Reference].map(|side| pool.batch(side, &[], &pool.members));
        match (ours?, theirs?) {
            (Some(ours), Some(theirs)) => pool.plain = [ours, theirs],
            _ => pool.members.clear(),
        }
        let others: Vec<Self> = (0..trials.len()).filter(|number| !pool.members.contains(number)).map(alone).collect();
        Ok([pool].into_iter().filter(|pool| !pool.members.is_empty()).chain(others).collect())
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

    /// By their numbers among all the trials. `None` if they are too few for a batch, or it fails.
    fn batch(&self, side: Side, flags: &[String], numbers: &[usize]) -> Result<Option<Vec<u64>>> {
        let [first, _, ..] = *numbers else { return Ok(None) };
        let (trial, programs) = (self.trial(first), numbers.iter().map(|&number| &*self.trial(number).finding.program));
        self.screen.at_once(&trial.impatient(programs), &trial.finding.judgement.side(side).build.with(flags), numbers)
    }

    /// Those of `numbers` whose size, as a batch moves it, passes `test`.
    fn sift(
        &self,
        (side, flags): (Side, &[String]),
        numbers: &[usize],
        test: fn(Side, (u64, u64), u64) -> bool,
    ) -> Result<Option<Vec<usize>>> {
        let Some(toggled) = self.batch(side, flags, numbers)? else { return Ok(None) };
        let passes = |&number: &usize| {
            let sizes = self.trial(number).finding.judgement.sizes().unwrap_or_default();
            let (alone, plain) =
                if side == Side::Suspect { (sizes.0, &self.plain[0]) } else { (sizes.1, &self.plain[1]) };
            test(side, sizes, (alone + toggled[number]).saturating_sub(plain[number]))
        };
        Ok(Some(numbers.iter().copied().filter(passes).collect()))
    }

    /// Those for which these flags may hold a culprit: they fail, or they move a side's size.
    pub fn promising(&self, side: Side, flags: &[String], numbers: &[usize]) -> Result<Vec<usize>> {
        if let [number] = *numbers {
            let trial = self.trial(number);
            let sizes = trial.finding.judgement.sizes().unwrap_or_default();
            let is_promising = trial.size(side, flags)?.is_none_or(|size| moves(side, sizes, size));
            return Ok(if is_promising { vec![number] } else { Vec::new() });
        }
        Ok(self.sift((side, flags), numbers, moves)?.unwrap_or_else(|| numbers.to_vec()))
    }

    /// Those on which a toggle is worth a compile alone.
    pub fn may_close(&self, side: Side, toggle: &Toggle, numbers: &[usize]) -> Result<Vec<usize>> {
        let mut numbers = numbers.to_vec();
        numbers.retain(|&number| self.trial(number).hidden != Some(&toggle.name));
        match self.sift((side, &toggle.flags), &numbers, closes)? {
            Some(passing) => Ok(passing),
            // What fails on two programs is the compiler's doing, and not theirs.
            None if numbers.len() > 2
                && self.trial(numbers[0]).size(side, &toggle.flags)?.is_none()
                && self.trial(numbers[1]).size(side, &toggle.flags)?.is_none() =>
            {
                Ok(Vec::new())
            }
            None => Ok(numbers),
        }
    }
}

/// One toggle of a group can add more than another wins, so on the suspect growth counts too.
fn moves(side: Side, (suspect, reference): (u64, u64), size: u64) -> bool {
    match side {
        Side::Suspect => size + LEAST_WIN <= suspect || size > suspect,
        Side::Reference => adds_half(suspect, reference, size),
    }
}

/// Whether a side's size, with a toggle, is what a culprit would give.
pub fn closes(side: Side, (suspect, reference): (u64, u64), size: u64) -> bool {
    match side {
        Side::Suspect => wins_back(suspect, reference, size),
        Side::Reference => adds_half(suspect, reference, size),
    }
}
