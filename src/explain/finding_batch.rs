//! Findings that share their builds, and so can try a toggle together.
//!
//! Starting a compiler costs more than a small program does, so a toggle is tried on all of them in
//! one batch. That only picks the ones to compile alone.

use anyhow::Result;

use super::{Trial, gap};
use crate::domain::{Build, Kind, Side};
use crate::judge::screen::Screen;
use crate::toolchain::Lab;
use crate::toolchain::family::Toggle;

/// Jumps and padding can make a program's size in a batch differ by this much from its size alone.
const TOLERANCE: u64 = 16;

/// A batch with nothing toggled must be so many times quicker than the limit, so that a toggled one
/// that runs out of time means something.
const TIME_MARGIN: u32 = 3;

/// A finding's number is its index among all the trials, whichever batch it is in.
pub struct FindingBatch<'a> {
    trials: &'a [Trial<'a>],
    members: Vec<usize>,
    screen: Screen<'a>,
    /// What the members measure in a batch with nothing toggled, by their numbers.
    plain_suspect: Vec<u64>,
    plain_reference: Vec<u64>,
}

/// What one toggle seems to do to some findings.
pub struct Effect {
    /// The findings on which it is worth a compile alone.
    pub may_close: Vec<usize>,
    /// On how many it would make a group that holds it look promising.
    pub moved: usize,
}

impl<'a> FindingBatch<'a> {
    /// One batch for the findings that can share it with the first, and one for each of the others.
    pub fn of(trials: &'a [Trial<'a>]) -> Result<Vec<Self>> {
        let mut batches = Vec::new();
        let mut apart: Vec<usize> = (0..trials.len()).collect();

        if trials.len() > 1 {
            let shared = Self::shared(trials)?;
            apart.retain(|number| !shared.members.contains(number));
            if !shared.members.is_empty() {
                batches.push(shared);
            }
        }

        for number in apart {
            let no_screen = Screen::new(Vec::new(), trials[0].measure());
            batches.push(Self::new(trials, vec![number], no_screen));
        }
        Ok(batches)
    }

    fn new(trials: &'a [Trial<'a>], members: Vec<usize>, screen: Screen<'a>) -> Self {
        Self {
            trials,
            members,
            screen,
            plain_suspect: Vec::new(),
            plain_reference: Vec::new(),
        }
    }

    /// The findings that have the builds of the first, and that a batch measures well.
    fn shared(trials: &'a [Trial<'a>]) -> Result<Self> {
        let first = &trials[0];
        let programs = trials.iter().map(|trial| &*trial.finding.program);
        let screen = Screen::new(programs.collect(), first.measure());
        let members = (0..trials.len())
            .filter(|&number| screen.can_join(number) && builds(&trials[number]) == builds(first))
            .collect();
        let mut batch = Self::new(trials, members, screen);

        let mut hasty = batch.impatient_lab(&batch.members);
        hasty.limits.cpu /= TIME_MARGIN;

        batch.plain_suspect = batch.measure_plain(&hasty, Side::Suspect)?;
        if first.finding.judgement.comparison.kind != Kind::DeadCode {
            batch.plain_reference = batch.measure_plain(&hasty, Side::Reference)?;
        }
        Ok(batch)
    }

    /// Compiles the members with nothing toggled. A batch does not see all programs as they are
    /// alone, and those that it does not are members no more.
    fn measure_plain(&mut self, lab: &Lab, side: Side) -> Result<Vec<u64>> {
        let sizes = self
            .compile_together(lab, side, &[], &self.members)?
            .unwrap_or_default();

        self.members.retain(|&number| {
            let alone = size_alone(&self.trials[number], side);
            let is_close = |&size: &u64| size > 0 && size.abs_diff(alone) <= TOLERANCE;
            sizes.get(number).is_some_and(is_close)
        });
        Ok(sizes)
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

    /// Those of `numbers` for which a group of flags may hold a culprit, because the compiler fails
    /// or a side's size moves.
    pub fn promising(&self, side: Side, flags: &[String], numbers: &[usize]) -> Result<Vec<usize>> {
        let Some(sizes) = self.estimate(side, flags, numbers)? else {
            return Ok(numbers.to_vec());
        };
        Ok(self.passing(side, &sizes, gap::may_hide_closer))
    }

    pub fn effect(&self, side: Side, toggle: &Toggle, numbers: &[usize]) -> Result<Effect> {
        let mut numbers = numbers.to_vec();
        numbers.retain(|&number| !self.trial(number).looks_past(toggle));

        if let Some(sizes) = self.estimate(side, &toggle.flags, &numbers)? {
            return Ok(Effect {
                may_close: self.passing(side, &sizes, gap::closes),
                moved: self.passing(side, &sizes, gap::may_hide_closer).len(),
            });
        }

        // A release that lacks an option refuses it whatever the program.
        if numbers.len() > 1 && self.trial(numbers[0]).is_refused(side, &toggle.flags)? {
            numbers.clear();
        }
        Ok(Effect {
            may_close: numbers,
            moved: 0,
        })
    }

    /// The findings whose toggled size passes a `rule` of [`gap`].
    fn passing(
        &self,
        side: Side,
        sizes: &[(usize, u64)],
        rule: fn(Side, (u64, u64), u64) -> bool,
    ) -> Vec<usize> {
        let passes =
            |&&(number, size): &&(usize, u64)| rule(side, self.trial(number).sizes(), size);
        sizes
            .iter()
            .filter(passes)
            .map(|&(number, _)| number)
            .collect()
    }

    /// Each of `numbers` with its size under `flags`. For several, that is its size alone, moved by as
    /// much as they move it in a batch. `None` if the compiler fails.
    fn estimate(
        &self,
        side: Side,
        flags: &[String],
        numbers: &[usize],
    ) -> Result<Option<Vec<(usize, u64)>>> {
        if let [number] = *numbers {
            let size = self.trial(number).size(side, flags)?;
            return Ok(size.map(|size| vec![(number, size)]));
        }

        let lab = self.impatient_lab(numbers);
        let Some(toggled) = self.compile_together(&lab, side, flags, numbers)? else {
            return Ok(None);
        };
        let plain = match side {
            Side::Suspect => &self.plain_suspect,
            Side::Reference => &self.plain_reference,
        };

        let with_size = |&number: &usize| {
            let alone = size_alone(self.trial(number), side);
            (
                number,
                (alone + toggled[number]).saturating_sub(plain[number]),
            )
        };
        Ok(Some(numbers.iter().map(with_size).collect()))
    }

    /// The sizes from one batch, by number. `None` if `numbers` are too few for one, or it fails.
    fn compile_together(
        &self,
        lab: &Lab,
        side: Side,
        flags: &[String],
        numbers: &[usize],
    ) -> Result<Option<Vec<u64>>> {
        if numbers.len() < 2 {
            return Ok(None);
        }

        let judgement = &self.trial(numbers[0]).finding.judgement;
        let build = judgement.side(side).build.with(flags);
        self.screen.at_once(lab, &build, numbers)
    }

    fn impatient_lab(&self, numbers: &[usize]) -> Lab {
        let programs = numbers
            .iter()
            .map(|&number| &*self.trial(number).finding.program);
        self.trials[0].impatient_lab(programs)
    }
}

fn builds<'a>(trial: &Trial<'a>) -> [&'a Build; 2] {
    trial.finding.judgement.sides().map(|side| &side.build)
}

fn size_alone(trial: &Trial, side: Side) -> u64 {
    let measurement = trial.finding.judgement.side(side);
    measurement.size(trial.measure()).unwrap_or_default()
}
