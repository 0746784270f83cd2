//! Looks through one project for the witnesses of a fault. Each step is dearer than the one before,
//! and is given fewer functions.

use std::sync::Arc;

use anyhow::Result;

use super::fault::{Fault, LEAST_GAP};
use crate::domain::{Build, Program, RealFunction, Unit, Witness};
use crate::explain;
use crate::language;
use crate::suite::{KeptSizes, Project, Suite};
use crate::toolchain::Lab;
use crate::validate::Host;

pub struct Search<'a> {
    pub lab: &'a Lab,
    pub host: &'a Host,
    pub suite: &'a Suite,
    pub fault: &'a Fault,
    pub project: &'a Project,
}

/// A function that has the gap where it stands.
struct Candidate<'a> {
    unit: &'a Unit,
    function: Arc<RealFunction>,
    /// Its bytes in its own file, under the suspect and under the reference.
    sizes: (u64, u64),
    cut: Arc<Program>,
}

impl<'a> Search<'a> {
    pub fn witnesses(&self) -> Result<Vec<Witness>> {
        let mut units = self
            .project
            .units_for(&self.lab.identify(self.fault.suspect())?);
        units.retain(|unit| language::can_cut_functions(unit.language));

        let candidates = self.lab.map(&units, |unit| self.candidates_in(unit))?;
        let candidates = self.screened(candidates.into_iter().flatten().collect())?;
        let confirmed = self.lab.map(&candidates, |one| self.is_witness(one))?;

        let mut witnesses: Vec<Witness> = Vec::new();
        for (candidate, _) in candidates
            .iter()
            .zip(confirmed)
            .filter(|(_, is_witness)| *is_witness)
        {
            let (suspect, reference) = candidate.sizes;
            if !witnesses
                .iter()
                .any(|known| known.function.is_same(&candidate.function))
            {
                witnesses.push(Witness {
                    function: (*candidate.function).clone(),
                    gap: suspect - reference,
                });
            }
        }
        Ok(witnesses)
    }

    fn sizes(&self, build: &Build, unit: &Unit) -> Result<Option<KeptSizes>> {
        Ok(self.suite.sizes(self.lab, build, self.project, unit)?.ok())
    }

    /// The functions that have a gap under the fault's two builds and, for a regression, grew in its release.
    fn candidates_in(&self, unit: &'a Unit) -> Result<Vec<Candidate<'a>>> {
        let fault = self.fault;
        let mut grown = self.grown(unit, [fault.reference(), fault.suspect()])?;

        if let Some(regression) = fault.regression.as_ref().filter(|_| !grown.is_empty()) {
            let in_that_release = self.grown(unit, regression.step.each_ref())?;
            grown.retain(|(name, _)| in_that_release.iter().any(|(other, _)| other == name));
        }
        if grown.is_empty() {
            return Ok(Vec::new());
        }

        let as_candidate = |cut: Program| {
            let function = cut.origin.cut_from.clone()?;
            let (_, sizes) = grown.iter().find(|(name, _)| *name == function.name)?;

            let is_itself = fault.may_come_from(&function);
            (!is_itself).then(|| Candidate {
                unit,
                function,
                sizes: *sizes,
                cut: Arc::new(cut),
            })
        };
        let cuts = self
            .suite
            .cuts(self.lab, fault.suspect(), self.project, unit)?;
        Ok(cuts.into_iter().filter_map(as_candidate).collect())
    }

    /// The functions that are larger under the second build, with their sizes under that one and the first.
    fn grown(&self, unit: &Unit, [good, bad]: [&Build; 2]) -> Result<Vec<(String, (u64, u64))>> {
        let Some(larger) = self.sizes(bad, unit)? else {
            return Ok(Vec::new());
        };
        let Some(smaller) = self.sizes(good, unit)? else {
            return Ok(Vec::new());
        };

        let if_grown = |(name, bytes): (String, u64)| {
            let before = *smaller.functions.get(&name)?;
            LEAST_GAP
                .is_met(bytes, before)
                .then_some((name, (bytes, before)))
        };
        Ok(larger.functions.into_iter().filter_map(if_grown).collect())
    }

    /// Those whose cut, in a batch, seems to have a gap that the culprit closes.
    fn screened(&self, candidates: Vec<Candidate<'a>>) -> Result<Vec<Candidate<'a>>> {
        let fault = self.fault;
        let estimates = |build: &Build, candidates: Vec<&Candidate>| {
            let cuts: Vec<&Program> = candidates.iter().map(|one| &*one.cut).collect();
            self.suite
                .estimates(self.lab, build, &fault.measure, self.project, &cuts)
        };

        let suspects = estimates(fault.suspect(), candidates.iter().collect())?;
        let references = estimates(fault.reference(), candidates.iter().collect())?;

        let mut with_gap = Vec::new();
        for (candidate, (suspect, reference)) in candidates
            .into_iter()
            .zip(suspects.into_iter().zip(references))
        {
            let sizes = suspect
                .zip(reference)
                .filter(|&(suspect, reference)| LEAST_GAP.is_met(suspect, reference));
            with_gap.extend(sizes.map(|sizes| (candidate, sizes)));
        }

        let toggled = estimates(
            &fault.toggled(),
            with_gap.iter().map(|(candidate, _)| candidate).collect(),
        )?;
        let if_closed =
            |((candidate, sizes), toggled): ((Candidate<'a>, (u64, u64)), Option<u64>)| {
                explain::closes(fault.closer.culprit.side, sizes, toggled?).then_some(candidate)
            };
        Ok(with_gap
            .into_iter()
            .zip(toggled)
            .filter_map(if_closed)
            .collect())
    }

    /// Its cut must show the fault, and the culprit must close its gap in its own file too.
    fn is_witness(&self, candidate: &Candidate) -> Result<bool> {
        if !self
            .fault
            .shows_in(&self.lab.on_one_core(), self.host, &candidate.cut)?
        {
            return Ok(false);
        }

        let toggled = self.sizes(&self.fault.toggled(), candidate.unit)?;
        let bytes =
            toggled.and_then(|sizes| sizes.functions.get(&candidate.function.name).copied());
        Ok(bytes.is_some_and(|bytes| {
            explain::closes(self.fault.closer.culprit.side, candidate.sizes, bytes)
        }))
    }
}
