//! Judges real code, a translation unit at a time.
//!
//! Each build preprocesses the unit, and compiles what it made of it. That text is also the key to what was compiled
//! before, so a change to any header, flag or search path is seen.

mod flags;
mod growth;
mod precompiled;
mod units;

use std::sync::Arc;

use anyhow::Result;

pub use flags::typed_levels;
pub use units::Units;

use crate::domain::{
    Build, Class, Comparison, Finding, Measure, Measurement, Note, Outcome, Program, Unit, Verdict,
};
use crate::judge::Judge;
use crate::language::differ_only_in_unused;
use crate::toolchain::source;
use crate::toolchain::{Form, Lab};

/// A unit that could not be judged.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub file: String,
    pub reason: String,
}

/// Compiles a unit's program, unless that was done before.
pub type Compile<'a> = &'a (dyn Fn(&Build, &Program, Role) -> Result<Measurement> + Sync);

/// Whose text a build is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Own(Form),
    Shared(Form),
}

/// One unit under one comparison.
pub struct Judged {
    /// The whole file, as each build makes it.
    pub whole: Finding,
    /// Each function that grew, and the whole file if it grew past those, each with the figures of its one program.
    pub findings: Vec<Finding>,
    /// Whether something grew that could not be confirmed, because the builds can't compile one text.
    pub is_unconfirmed: bool,
}

impl Judged {
    /// Its gap. That of a whole file is less those of its functions.
    pub fn owed(&self, finding: &Finding) -> i64 {
        let gap = finding.judgement.gap().unwrap_or(0);
        if finding.judgement.measure.function.is_some() {
            gap
        } else {
            gap - owed_to(&self.findings)
        }
    }
}

/// The sum of the gaps of the functions among these.
fn owed_to(findings: &[Finding]) -> i64 {
    let judgements = findings.iter().map(|finding| &finding.judgement);
    judgements
        .filter(|one| one.measure.function.is_some())
        .filter_map(|one| one.gap())
        .sum()
}

/// The text that a build compiled and what came of it, or why it refused the unit.
type Built = Result<(Arc<Program>, Measurement), String>;

pub struct Scanner<'a> {
    lab: &'a Lab,
    unit: &'a Unit,
    measure: &'a Measure,
    compile: Compile<'a>,
    built: Vec<(Build, Built)>,
}

impl<'a> Scanner<'a> {
    pub fn new(lab: &'a Lab, unit: &'a Unit, measure: &'a Measure, compile: Compile<'a>) -> Self {
        Self {
            lab,
            unit,
            measure,
            compile,
            built: Vec::new(),
        }
    }

    /// `comparison` must have the unit's flags. The inner error is why the unit fails.
    pub fn judge(&mut self, comparison: &Comparison) -> Result<Result<Judged, String>> {
        let mut sides = Vec::new();
        for build in comparison.builds() {
            let at = self
                .built
                .iter()
                .position(|(own, _)| own == build)
                .unwrap_or(self.built.len());
            if at == self.built.len() {
                self.built.push((build.clone(), self.build(build)?));
            }
            sides.push(
                self.built[at]
                    .1
                    .clone()
                    .map_err(|reason| format!("`{build}`: {reason}")),
            );
        }
        // A crash counts even where another build rejects the unit.
        let failed = sides
            .iter()
            .flatten()
            .find(|(_, side)| side.sizes.is_none())
            .map(|(program, _)| Arc::clone(program));
        let refusal = sides.iter().find_map(|side| side.clone().err());
        let sides: Vec<_> = sides.into_iter().flatten().collect();
        let program = match (&failed, refusal) {
            (None, Some(reason)) => return Ok(Err(reason)),
            _ => failed.clone().unwrap_or_else(|| Arc::clone(&sides[0].0)),
        };
        let (own, differing): (Vec<_>, Vec<_>) = sides
            .iter()
            .partition(|(text, _)| text.id() == program.id());
        let all: Vec<&Measurement> = sides.iter().map(|(_, side)| side).collect();
        let mut judged = self.weigh(
            comparison,
            &program,
            &if failed.is_some() {
                own.iter().map(|(_, side)| side).collect()
            } else {
                all
            },
        )?;
        if differing.is_empty() || failed.is_some() {
            return Ok(Ok(judged));
        }
        judged.whole.judgement.notes.push(Note::Remark(
            "each build compiled its own preprocessing of the file, and these differ".to_owned(),
        ));
        if !judged.findings.is_empty() {
            let known = own.into_iter().map(|(_, side)| side.clone()).collect();
            let confirmed = self.confirm(comparison, program, known, &judged.findings)?;
            judged.is_unconfirmed = confirmed.is_none();
            judged.findings = confirmed.unwrap_or_default();
        }
        Ok(Ok(judged))
    }

    /// The size of the whole unit. `None` if `build` fails on it.
    pub fn size_with(&self, build: &Build) -> Result<Option<u64>> {
        Ok(self
            .build(build)?
            .ok()
            .and_then(|(_, side)| side.size(self.measure)))
    }

    fn build(&self, build: &Build) -> Result<Built> {
        let mut reason = String::new();
        for form in [Form::Plain, Form::Marked] {
            let program = match source::preprocess(self.lab, build, self.unit, form)? {
                Ok(program) => program,
                Err(reason) => {
                    let hint = source::missing_headers_hint(self.lab, build, self.unit, &reason)?;
                    return Ok(Err([reason]
                        .into_iter()
                        .chain(hint)
                        .collect::<Vec<_>>()
                        .join("; ")));
                }
            };
            // One text for both sides saves compiling it again to confirm a finding.
            let is_alike = |other: &&Arc<Program>| {
                other.id() == program.id()
                    || differ_only_in_unused(other.source(), program.source())
            };
            let earlier = self
                .built
                .iter()
                .filter_map(|(_, built)| Some(&built.as_ref().ok()?.0))
                .find(is_alike);
            let program = earlier
                .filter(|_| form == Form::Plain)
                .cloned()
                .unwrap_or_else(|| Arc::new(program));
            match (self.compile)(build, &program, Role::Own(form))? {
                Measurement {
                    outcome: Outcome::Rejected,
                    message,
                    ..
                } => reason = message.unwrap_or_default(),
                measurement => return Ok(Ok((program, measurement))),
            }
        }
        Ok(Err(reason))
    }

    /// Those of `seen` that hold where both sides compile one text. Growth that an `#if` causes is no finding.
    fn confirm(
        &self,
        comparison: &Comparison,
        suspects: Arc<Program>,
        known: Vec<Measurement>,
        seen: &[Finding],
    ) -> Result<Option<Vec<Finding>>> {
        let is_needed = |build: &&Build| {
            seen.iter()
                .any(|finding| finding.judgement.reference.build == **build)
        };
        let narrowed = Comparison {
            references: comparison
                .references
                .iter()
                .filter(is_needed)
                .cloned()
                .collect(),
            ..comparison.clone()
        };
        let (mut program, mut known) = (suspects, known);
        for form in [Form::Plain, Form::Portable] {
            if form == Form::Portable {
                let Ok(portable) =
                    source::preprocess(self.lab, &comparison.suspect, self.unit, form)?
                else {
                    break;
                };
                (program, known) = (Arc::new(portable), Vec::new());
            }
            let side = |build: &Build| match known.iter().find(|side| side.build == *build) {
                Some(side) => Ok(side.clone()),
                None => (self.compile)(build, &program, Role::Shared(form)),
            };
            let sides: Vec<Measurement> = narrowed.builds().map(side).collect::<Result<_>>()?;
            if sides.iter().all(|side| side.sizes.is_some()) {
                let mut findings = self
                    .weigh(&narrowed, &program, &sides.iter().collect::<Vec<_>>())?
                    .findings;
                findings.retain(|now| {
                    seen.iter().any(|before| {
                        before.judgement.measure.function == now.judgement.measure.function
                    })
                });
                return Ok(Some(findings));
            }
        }
        Ok(None)
    }

    /// `sides` has the suspect first, unless one of them has failed.
    fn weigh(
        &self,
        comparison: &Comparison,
        program: &Arc<Program>,
        sides: &[&Measurement],
    ) -> Result<Judged> {
        let mut judge = Judge::new(self.measure);
        sides
            .iter()
            .for_each(|side| judge.remember(program.id(), side));
        let mut by = |measure: Measure| {
            judge.set_measure(measure);
            anyhow::Ok(Finding::new(
                Arc::clone(program),
                judge.judge(self.lab, (&**program).into(), comparison)?,
            ))
        };
        let whole = by(self.measure.whole())?;

        let has_one_function = |side: &&Measurement| {
            side.sizes
                .iter()
                .all(|sizes| sizes.whole_functions().len() == 1)
        };
        let is_one = whole.judgement.verdict == Verdict::Size && sides.iter().all(has_one_function);
        let mut findings = Vec::new();
        if whole.judgement.failed().is_none() & self.measure.counts(Class::Code) && !is_one {
            for measure in growth::grown(sides, self.measure, comparison.threshold) {
                findings.push(by(measure)?);
            }
        }

        let rest = whole.judgement.sizes().map(|(ours, theirs)| {
            (
                ours.saturating_sub(owed_to(&findings).unsigned_abs()),
                theirs,
            )
        });
        if whole.is_found()
            && rest.is_none_or(|(ours, theirs)| comparison.threshold.is_met(ours, theirs))
        {
            findings.push(whole.clone());
        }
        Ok(Judged {
            whole,
            findings,
            is_unconfirmed: false,
        })
    }
}
