//! Many programs to one compiler process. It only picks the programs worth compiling alone.

use std::collections::HashMap;

use anyhow::Result;

use crate::domain::{Artifact, Build, Comparison, Measure, Measurement, Outcome, Program};
use crate::language::batch::{self, Member};
use crate::size::{self, Share};
use crate::toolchain::{Lab, family};

/// A rough estimate can be off by a short jump or by some padding, so near misses are compiled alone too.
const SLACK: u64 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Estimate {
    Compiled(Share),
    Rejected,
    /// It crashed or hung.
    Failed,
}

impl Estimate {
    pub fn share(self) -> Option<Share> {
        match self {
            Self::Compiled(share) => Some(share),
            _ => None,
        }
    }

    pub fn size(self) -> Option<u64> {
        self.share().map(|share| share.size)
    }
}

/// Programs that are compiled together, once for each build.
pub struct Screen<'a> {
    programs: Vec<&'a Program>,
    /// `None` for a program that must be compiled alone.
    members: Vec<Option<Member>>,
    estimates: HashMap<Build, Vec<Option<Estimate>>>,
    /// Of the programs that were compiled alone, by their numbers.
    measured: Vec<(usize, Measurement)>,
    measure: Measure,
    trusts_errors: bool,
}

impl<'a> Screen<'a> {
    pub fn new(programs: Vec<&'a Program>, measure: &Measure) -> Self {
        let members = programs
            .iter()
            .enumerate()
            .map(|(number, program)| batch::member(program, number))
            .collect();
        Self {
            programs,
            members,
            estimates: HashMap::new(),
            measured: Vec::new(),
            measure: measure.clone(),
            trusts_errors: false,
        }
    }

    /// A program that a batch's errors name counts as rejected, without a compile of its own.
    pub fn trusting_errors(self) -> Self {
        Self {
            trusts_errors: true,
            ..self
        }
    }

    /// An estimate for each of the programs numbered in `wanted`.
    pub fn estimate(
        &mut self,
        lab: &Lab,
        build: &Build,
        wanted: &[usize],
    ) -> Result<Vec<Estimate>> {
        let mut known = self
            .estimates
            .remove(build)
            .unwrap_or_else(|| vec![None; self.programs.len()]);
        let mut missing: Vec<usize> = wanted
            .iter()
            .copied()
            .filter(|&number| known[number].is_none())
            .collect();
        missing.sort_unstable();
        missing.dedup();
        let flags = if missing.is_empty() {
            None
        } else {
            family::batch_flags(&lab.identify(build)?, build)
        };
        let (together, apart): (Vec<usize>, Vec<usize>) = missing
            .into_iter()
            .partition(|&number| flags.is_some() && self.members[number].is_some());
        self.alone(lab, build, &apart, &mut known)?;
        self.together(
            lab,
            build,
            &flags.unwrap_or_default(),
            &together,
            &mut known,
        )?;
        let estimates = wanted
            .iter()
            .map(|&number| known[number].unwrap_or(Estimate::Failed))
            .collect();
        self.estimates.insert(build.clone(), known);
        Ok(estimates)
    }

    /// Which of `pairs` may be findings. In each, the suspect compiles the first program and the references the second.
    pub fn hits(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        pairs: &[(usize, usize)],
    ) -> Result<Vec<usize>> {
        let (suspect, references) = self.sides(lab, comparison, pairs)?;
        let is_hit = |&at: &usize| {
            let references = || references.iter().map(|estimates| estimates[at]);
            let is_rough =
                |estimate| matches!(estimate, Estimate::Compiled(share) if share.is_rough);
            let slack = if references().chain([suspect[at]]).any(is_rough) {
                SLACK
            } else {
                0
            };
            let sizes = suspect[at]
                .size()
                .zip(references().filter_map(Estimate::size).min());
            references()
                .chain([suspect[at]])
                .any(|estimate| estimate == Estimate::Failed)
                || sizes.is_some_and(|(ours, theirs)| {
                    ours > theirs && comparison.threshold.is_met(ours + slack, theirs)
                })
        };
        Ok((0..pairs.len())
            .filter(is_hit)
            .map(|at| pairs[at].0)
            .collect())
    }

    /// For each pair, the sizes of the suspect and of the smallest reference, and which reference that is.
    pub fn sizes(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        pairs: &[(usize, usize)],
    ) -> Result<Vec<Option<(u64, u64, usize)>>> {
        let (suspect, references) = self.sides(lab, comparison, pairs)?;
        let sizes = |at: usize| {
            let (theirs, which) = references
                .iter()
                .enumerate()
                .filter_map(|(which, all)| Some((all[at].size()?, which)))
                .min()?;
            Some((suspect[at].size()?, theirs, which))
        };
        Ok((0..pairs.len()).map(sizes).collect())
    }

    fn sides(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        pairs: &[(usize, usize)],
    ) -> Result<(Vec<Estimate>, Vec<Vec<Estimate>>)> {
        let (ours, theirs): (Vec<usize>, Vec<usize>) = pairs.iter().copied().unzip();
        let suspect = self.estimate(lab, &comparison.suspect, &ours)?;
        Ok((
            suspect,
            comparison
                .references
                .iter()
                .map(|build| self.estimate(lab, build, &theirs))
                .collect::<Result<_>>()?,
        ))
    }

    /// Whether each build of these comparisons that was given the program took it.
    pub fn compiled(&self, number: usize, comparisons: &[Comparison]) -> bool {
        let mut all = comparisons
            .iter()
            .flat_map(Comparison::builds)
            .filter_map(|build| self.estimates.get(build));
        all.all(|estimates| estimates[number].is_none_or(|estimate| estimate.size().is_some()))
    }

    pub fn measured(&self) -> &[(usize, Measurement)] {
        &self.measured
    }

    pub fn can_join(&self, number: usize) -> bool {
        self.members[number].is_some()
    }

    /// The size of each program, by its number, from one compile of those in `numbers`. `None` if that fails.
    pub fn at_once(&self, lab: &Lab, build: &Build, numbers: &[usize]) -> Result<Option<Vec<u64>>> {
        let Some(flags) = family::batch_flags(&lab.identify(build)?, build) else {
            return Ok(None);
        };
        let artifact = lab
            .compile(&build.with(&flags), &self.joined(numbers))?
            .artifact;
        Ok(self
            .shares(&artifact)
            .map(|shares| shares.iter().map(|share| share.size).collect()))
    }

    fn joined(&self, numbers: &[usize]) -> Program {
        batch::join(
            numbers
                .iter()
                .filter_map(|&number| self.members[number].as_ref()),
        )
    }

    fn shares(&self, artifact: &Artifact) -> Option<Vec<Share>> {
        size::attribute(artifact, self.programs.len(), &self.measure, batch::owner)
    }

    fn alone(
        &mut self,
        lab: &Lab,
        build: &Build,
        numbers: &[usize],
        known: &mut [Option<Estimate>],
    ) -> Result<()> {
        for &number in numbers {
            let measurement = lab.compile(build, self.programs[number])?;
            known[number] = Some(match measurement.size(&self.measure) {
                Some(size) => Estimate::Compiled(Share {
                    size,
                    code: size::code_hash(&measurement.artifact),
                    is_rough: false,
                }),
                None if measurement.outcome == Outcome::Rejected => Estimate::Rejected,
                None => Estimate::Failed,
            });
            self.measured.push((number, measurement));
        }
        Ok(())
    }

    fn together(
        &mut self,
        lab: &Lab,
        build: &Build,
        flags: &[&str],
        numbers: &[usize],
        known: &mut [Option<Estimate>],
    ) -> Result<()> {
        if numbers.len() < 2 {
            return self.alone(lab, build, numbers, known);
        }
        let joined = self.joined(numbers);
        let measurement = lab.compile(&build.with(flags), &joined)?;
        if let Some(shares) = self.shares(&measurement.artifact) {
            // A program that seems to have no code may have been dropped whole, or have symbols of another form.
            let (empty, sized): (Vec<usize>, Vec<usize>) = numbers
                .iter()
                .partition(|&&number| shares[number].size == 0);
            sized
                .into_iter()
                .for_each(|number| known[number] = Some(Estimate::Compiled(shares[number])));
            return self.alone(lab, build, &empty, known);
        }
        let blamed = batch::blamed(&joined, &measurement.output);
        let (named, rest): (Vec<usize>, Vec<usize>) =
            numbers.iter().partition(|number| blamed.contains(number));
        match measurement.outcome {
            // Halving would wait out the limit once for each step.
            Outcome::TimedOut => self.alone(lab, build, numbers, known),
            _ if !named.is_empty() => {
                match self.trusts_errors {
                    true => named
                        .iter()
                        .for_each(|&number| known[number] = Some(Estimate::Rejected)),
                    false => self.alone(lab, build, &named, known)?,
                }
                self.together(lab, build, flags, &rest, known)
            }
            _ => numbers
                .chunks(numbers.len().div_ceil(2))
                .try_for_each(|half| self.together(lab, build, flags, half, known)),
        }
    }
}
