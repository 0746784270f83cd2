//! Estimates sizes with many programs to one compiler process. It only picks the programs that are
//! worth compiling alone.

use std::collections::HashMap;

use anyhow::Result;

use crate::domain::{
    Artifact, Build, Comparison, Measure, Measurement, Outcome, Program, Threshold,
};
use crate::language::batch::{self, Member};
use crate::size::{self, Share};
use crate::toolchain::{Lab, family};

/// A rough estimate can be off by a short jump or by some padding, so a program that misses the
/// threshold by no more than these bytes is compiled alone too.
const SLACK: u64 = 2;

/// Programs that are compiled together, once for each build. A program's number is its index.
pub struct Screen<'a> {
    programs: Vec<&'a Program>,
    /// Each program as it goes into a batch, or `None` if it must be compiled alone.
    members: Vec<Option<Member>>,
    /// For each build, the estimate of each program that it has been given.
    estimates: HashMap<Build, Vec<Option<Estimate>>>,
    /// The measurements of the programs that were compiled alone, with their numbers.
    measured: Vec<(usize, Measurement)>,
    measure: Measure,
    only_guesses: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Estimate {
    Compiled(Share),
    Rejected,
    /// The compiler crashed or hung.
    Failed,
}

impl Estimate {
    pub fn share(self) -> Option<Share> {
        match self {
            Self::Compiled(share) => Some(share),
            Self::Rejected | Self::Failed => None,
        }
    }

    pub fn size(self) -> Option<u64> {
        self.share().map(|share| share.size)
    }

    fn is_rough(self) -> bool {
        self.share().is_some_and(|share| share.is_rough)
    }
}

/// The estimated sizes of a suspect and of its smallest reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EstimatedSizes {
    pub suspect: u64,
    pub reference: u64,
    /// Which of the comparison's references that is.
    pub reference_index: usize,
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
            only_guesses: false,
        }
    }

    /// For a caller that tests in full whatever it keeps. A program that a batch's errors name counts
    /// as rejected, without a compile of its own, and even a program alone is only estimated.
    pub fn only_guessing(self) -> Self {
        Self {
            only_guesses: true,
            ..self
        }
    }

    /// The first number of each of `pairs` that may be a finding. The suspect compiles the first
    /// program of a pair, and the references compile the second.
    pub fn hits(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        pairs: &[(usize, usize)],
    ) -> Result<Vec<usize>> {
        let estimates = self.estimate_pairs(lab, comparison, pairs)?;

        let mut hits = Vec::new();
        for (&(number, _), estimates) in pairs.iter().zip(estimates) {
            if estimates.is_hit(comparison.threshold) {
                hits.push(number);
            }
        }
        Ok(hits)
    }

    /// The sizes of each pair, or `None` where the suspect or every reference gave no size.
    pub fn sizes(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        pairs: &[(usize, usize)],
    ) -> Result<Vec<Option<EstimatedSizes>>> {
        let estimates = self.estimate_pairs(lab, comparison, pairs)?;
        Ok(estimates.iter().map(PairEstimates::sizes).collect())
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

        let mut missing = wanted.to_vec();
        missing.retain(|&number| known[number].is_none());
        missing.sort_unstable();
        missing.dedup();
        if !missing.is_empty() {
            self.compile(lab, build, &missing, &mut known)?;
        }

        let estimates = wanted
            .iter()
            .map(|&number| known[number].unwrap_or(Estimate::Failed))
            .collect();
        self.estimates.insert(build.clone(), known);
        Ok(estimates)
    }

    /// The size of each program, by its number, from one compile of those in `numbers`. `None` if
    /// that fails.
    pub fn at_once(&self, lab: &Lab, build: &Build, numbers: &[usize]) -> Result<Option<Vec<u64>>> {
        let Some(flags) = family::batch_flags(&lab.identify(build)?, build) else {
            return Ok(None);
        };

        let measurement = lab.compile(&build.with(&flags), &self.joined(numbers))?;
        let shares = self.shares(&measurement.artifact);
        Ok(shares.map(|shares| shares.iter().map(|share| share.size).collect()))
    }

    /// Whether each build of these comparisons that was given the program took it.
    pub fn compiled(&self, number: usize, comparisons: &[Comparison]) -> bool {
        comparisons
            .iter()
            .flat_map(Comparison::builds)
            .filter_map(|build| self.estimates.get(build)?[number])
            .all(|estimate| estimate.size().is_some())
    }

    /// The measurements of the programs that were compiled alone, with their numbers.
    pub fn measured(&self) -> &[(usize, Measurement)] {
        &self.measured
    }

    /// Whether a program can go into a batch.
    pub fn can_join(&self, number: usize) -> bool {
        self.members[number].is_some()
    }

    fn estimate_pairs(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        pairs: &[(usize, usize)],
    ) -> Result<Vec<PairEstimates>> {
        let (for_suspect, for_references): (Vec<usize>, Vec<usize>) = pairs.iter().copied().unzip();

        let mut all: Vec<PairEstimates> = self
            .estimate(lab, &comparison.suspect, &for_suspect)?
            .into_iter()
            .map(|suspect| PairEstimates {
                suspect,
                references: Vec::new(),
            })
            .collect();

        for build in &comparison.references {
            let estimates = self.estimate(lab, build, &for_references)?;
            for (pair, estimate) in all.iter_mut().zip(estimates) {
                pair.references.push(estimate);
            }
        }
        Ok(all)
    }

    /// Puts an estimate of each of these programs into `known`.
    fn compile(
        &mut self,
        lab: &Lab,
        build: &Build,
        numbers: &[usize],
        known: &mut [Option<Estimate>],
    ) -> Result<()> {
        let Some(batch_flags) = family::batch_flags(&lab.identify(build)?, build) else {
            return self.compile_alone(lab, build, numbers, known);
        };

        let (together, apart): (Vec<usize>, Vec<usize>) =
            numbers.iter().partition(|&&number| self.can_join(number));
        self.compile_alone(lab, build, &apart, known)?;
        self.compile_together(lab, build, &batch_flags, &together, known)
    }

    fn compile_alone(
        &mut self,
        lab: &Lab,
        build: &Build,
        numbers: &[usize],
        known: &mut [Option<Estimate>],
    ) -> Result<()> {
        for &number in numbers {
            let measurement = if self.only_guesses {
                lab.compile_roughly(build, self.programs[number])?
            } else {
                lab.compile(build, self.programs[number])?
            };
            let estimate = match measurement.size(&self.measure) {
                Some(size) => Estimate::Compiled(Share {
                    size,
                    code: size::code_hash(&measurement.artifact),
                    is_rough: false,
                }),
                None if measurement.outcome == Outcome::Rejected => Estimate::Rejected,
                None => Estimate::Failed,
            };

            known[number] = Some(estimate);
            if !self.only_guesses {
                self.measured.push((number, measurement));
            }
        }
        Ok(())
    }

    /// A batch that fails loses the programs that its errors name or, if they name none, is halved.
    fn compile_together(
        &mut self,
        lab: &Lab,
        build: &Build,
        batch_flags: &[&str],
        numbers: &[usize],
        known: &mut [Option<Estimate>],
    ) -> Result<()> {
        if numbers.len() < 2 {
            return self.compile_alone(lab, build, numbers, known);
        }

        let joined = self.joined(numbers);
        let measurement = lab.compile_roughly(&build.with(batch_flags), &joined)?;
        if let Some(shares) = self.shares(&measurement.artifact) {
            let seemingly_empty = note_shares(&shares, numbers, known);
            return self.compile_alone(lab, build, &seemingly_empty, known);
        }

        // Halving would wait out the limit once for each step. Nor would it help with a format that
        // can't be shared out.
        if matches!(measurement.outcome, Outcome::TimedOut | Outcome::Compiled) {
            return self.compile_alone(lab, build, numbers, known);
        }

        let blamed = batch::blamed(&joined, &measurement.output);
        let (named, rest): (Vec<usize>, Vec<usize>) =
            numbers.iter().partition(|number| blamed.contains(number));
        if named.is_empty() {
            for half in numbers.chunks(numbers.len().div_ceil(2)) {
                self.compile_together(lab, build, batch_flags, half, known)?;
            }
            return Ok(());
        }

        if self.only_guesses {
            for number in named {
                known[number] = Some(Estimate::Rejected);
            }
        } else {
            self.compile_alone(lab, build, &named, known)?;
        }
        self.compile_together(lab, build, batch_flags, &rest, known)
    }

    fn joined(&self, numbers: &[usize]) -> Program {
        let members = numbers
            .iter()
            .filter_map(|&number| self.members[number].as_ref());
        batch::join(members)
    }

    fn shares(&self, artifact: &Artifact) -> Option<Vec<Share>> {
        size::attribute(artifact, self.programs.len(), &self.measure, batch::owner)
    }
}

/// Takes each program's share of a batch as its estimate, and gives the programs that have none. A
/// program that seems to have no code may have been dropped whole, or have symbols of another form.
fn note_shares(shares: &[Share], numbers: &[usize], known: &mut [Option<Estimate>]) -> Vec<usize> {
    let mut seemingly_empty = Vec::new();
    for &number in numbers {
        if shares[number].size == 0 {
            seemingly_empty.push(number);
        } else {
            known[number] = Some(Estimate::Compiled(shares[number]));
        }
    }
    seemingly_empty
}

/// What each build of a comparison made of one pair of programs.
struct PairEstimates {
    suspect: Estimate,
    references: Vec<Estimate>,
}

impl PairEstimates {
    fn is_hit(&self, threshold: Threshold) -> bool {
        if self.any(|estimate| estimate == Estimate::Failed) {
            return true;
        }
        let Some(sizes) = self.sizes() else {
            return false;
        };

        let is_rough = self.any(Estimate::is_rough);
        let slack = if is_rough { SLACK } else { 0 };
        sizes.suspect > sizes.reference && threshold.is_met(sizes.suspect + slack, sizes.reference)
    }

    fn sizes(&self) -> Option<EstimatedSizes> {
        let (reference, reference_index) = self
            .references
            .iter()
            .enumerate()
            .filter_map(|(index, estimate)| Some((estimate.size()?, index)))
            .min()?;

        Some(EstimatedSizes {
            suspect: self.suspect.size()?,
            reference,
            reference_index,
        })
    }

    fn any(&self, holds: impl Fn(Estimate) -> bool) -> bool {
        holds(self.suspect) || self.references.iter().copied().any(holds)
    }
}

#[cfg(test)]
mod tests {
    use super::Estimate::{Failed, Rejected};
    use super::*;

    fn estimate(size: u64, is_rough: bool) -> Estimate {
        Estimate::Compiled(Share {
            size,
            code: 0,
            is_rough,
        })
    }

    #[test]
    fn a_hit_meets_the_threshold_or_nearly_does_or_fails() {
        let exact = |size| estimate(size, false);
        let rough = |size| estimate(size, true);
        let threshold = Threshold {
            bytes: 8,
            percent: 0.0,
        };

        for (suspect, references, expected) in [
            (exact(48), vec![exact(50), exact(40)], true),
            (exact(47), vec![exact(40)], false),
            (exact(46), vec![rough(40)], true),
            (rough(45), vec![exact(40)], false),
            (exact(48), vec![Rejected, exact(40)], true),
            (exact(48), vec![Rejected], false),
            (Rejected, vec![exact(40)], false),
            (exact(10), vec![exact(40), Failed], true),
        ] {
            let pair = PairEstimates {
                suspect,
                references,
            };
            assert_eq!(pair.is_hit(threshold), expected, "{suspect:?}");
        }
    }
}
