//! Shows a decision: what its pass does in the build that acts, and what each build says of it.

use std::collections::HashSet;

use anyhow::Result;

use super::Trial;
use super::fork::{Fork, Likeness, fork};
use crate::domain::{Build, Kind, Operations, Parting, Pass, PassRun, Quote, Side, Trace};
use crate::toolchain::passes;

/// So many remarks of each build are quoted.
const QUOTES: usize = 2;

/// A longer remark is left out.
const LONGEST_QUOTE: usize = 200;

/// What the passes of a finding's builds do.
pub struct Traces {
    pub suspect: Trace,
    /// `None` if the reference is of another family, whose passes can't be compared.
    pub reference: Option<Trace>,
}

impl Traces {
    /// `None` if a build that should show its passes can't.
    pub fn of(trial: &Trial) -> Result<Option<Self>> {
        let Some(suspect) = trial.trace(Side::Suspect, &[])? else {
            return Ok(None);
        };
        if trial.finding.judgement.comparison.kind == Kind::Cross {
            return Ok(Some(Self {
                suspect,
                reference: None,
            }));
        }

        let reference = trial.trace(Side::Reference, &[])?;
        Ok(reference.map(|trace| Self {
            suspect,
            reference: Some(trace),
        }))
    }

    pub fn side(&self, side: Side) -> Option<&Trace> {
        match side {
            Side::Suspect => Some(&self.suspect),
            Side::Reference => self.reference.as_ref(),
        }
    }

    /// Where the builds part for good, and the side that acts there.
    pub fn fork(&self) -> Option<(Side, &PassRun)> {
        parting_of([&self.suspect, self.reference.as_ref()?])
    }

    /// The run of an optimisation that does most to set the builds apart.
    pub fn most_telling(&self, optimisation: &str) -> Option<(Side, &PassRun)> {
        let effect_in = |side| {
            self.side(side)
                .map_or(Operations::default(), |trace| trace.effect_of(optimisation))
        };

        let mut runs = Vec::new();
        for (side, other) in [
            (Side::Suspect, Side::Reference),
            (Side::Reference, Side::Suspect),
        ] {
            let difference = effect_in(side).minus(&effect_in(other));
            let own = self
                .side(side)
                .into_iter()
                .flat_map(|trace| trace.runs_of(optimisation));

            let changes = own.filter(|run| run.has_changed());
            runs.extend(changes.map(|run| (run.effect().overlap(&difference), side, run)));
        }

        let (_, side, run) = runs.into_iter().rev().max_by_key(|&(share, ..)| share)?;
        Some((side, run))
    }
}

/// The pass at which a suspect's trace and a reference's part for good, and the side that acts there.
pub fn parting_of(traces: [&Trace; 2]) -> Option<(Side, &PassRun)> {
    let [suspect, reference] =
        traces.map(|trace| trace.runs.last().map(|run| &run.after.operations));

    // Code with the same instructions can still differ in its registers, and so in its size.
    let likeness = if suspect == reference {
        Likeness::Text
    } else {
        Likeness::Operations
    };
    let Fork { actor, run } = fork(traces, likeness)?;
    Some(([Side::Suspect, Side::Reference][actor], run))
}

pub fn parting_at(trial: &Trial, side: Side, run: &PassRun) -> Result<Parting> {
    Ok(Parting {
        pass: run.heading(),
        build: trial.finding.judgement.side(side).build.text().to_owned(),
        before: run.before.text.clone(),
        after: run.after.text.clone(),
        identity: Some(run.pass.clone()),
        quotes: quotes(trial, &run.pass)?,
    })
}

/// What each build says of a pass, and the other does not.
fn quotes(trial: &Trial, pass: &Pass) -> Result<Vec<Quote>> {
    let judgement = &trial.finding.judgement;
    let said_by = |side: Side| -> Result<Vec<String>> {
        if side == Side::Reference && judgement.comparison.kind == Kind::Cross {
            return Ok(Vec::new());
        }

        let mut remarks = passes::remarks(trial.lab, judgement.side(side), trial.program(side))?;
        remarks.retain(|remark| {
            let is_by_that_pass = remark.pass.as_ref().is_none_or(|id| *id == pass.id);
            is_by_that_pass
                && remark.optimisation == pass.optimisation
                && remark.text.len() <= LONGEST_QUOTE
        });
        Ok(remarks.into_iter().map(|remark| remark.text).collect())
    };
    let suspect = said_by(Side::Suspect)?;
    let reference = said_by(Side::Reference)?;

    // For dead code, one build is on both sides, and a quote could not say which program it is about.
    let mut quotes = only_in(&judgement.suspect.build, &suspect, &reference);
    if judgement.comparison.kind != Kind::DeadCode {
        quotes.extend(only_in(&judgement.reference.build, &reference, &suspect));
    }
    Ok(quotes)
}

/// Two remarks are the same if they differ only in their numbers.
fn only_in(build: &Build, own: &[String], other: &[String]) -> Vec<Quote> {
    let gist = |text: &String| text.replace(|letter: char| letter.is_ascii_digit(), "");
    let mut seen: HashSet<String> = other.iter().map(gist).collect();

    let quote = |text: &String| Quote {
        build: build.text().to_owned(),
        text: text.clone(),
    };
    let new = own.iter().filter(|text| seen.insert(gist(text)));
    new.take(QUOTES).map(quote).collect()
}
