//! Compiles one unit with the builds of a comparison, and finds what grew in it.

use std::sync::Arc;

use anyhow::Result;

use super::growth;
use crate::domain::{
    Build, Class, Comparison, Finding, Measure, Measurement, Note, Outcome, Program, Threshold,
    Unit, Verdict,
};
use crate::judge::Judge;
use crate::language::differ_only_in_unused;
use crate::toolchain::{Form, Lab, source};

const TEXTS_DIFFER: &str =
    "each build compiled its own preprocessing of the file, and these differ";

/// Judges one unit under any number of comparisons, and compiles it once with each build.
pub struct Scanner<'a> {
    lab: &'a Lab,
    unit: &'a Unit,
    measure: &'a Measure,
    compile: Compile<'a>,
    /// What each build so far has made of the unit, or why it refused it.
    history: Vec<(Build, Result<Compiled, String>)>,
}

/// Compiles a unit's program, unless that was done before.
pub type Compile<'a> = &'a (dyn Fn(&Build, &Program, Role) -> Result<Measurement> + Sync);

/// Whose text a build is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The build has preprocessed the unit itself.
    Own(Form),
    /// The suspect has preprocessed the unit for every build.
    Shared(Form),
}

/// The text that a build compiled, and what came of it. That may be a crash or a hang.
#[derive(Clone)]
struct Compiled {
    program: Arc<Program>,
    measurement: Measurement,
}

impl<'a> Scanner<'a> {
    pub fn new(lab: &'a Lab, unit: &'a Unit, measure: &'a Measure, compile: Compile<'a>) -> Self {
        Self {
            lab,
            unit,
            measure,
            compile,
            history: Vec::new(),
        }
    }

    /// `comparison` must have the unit's flags. The inner error is why the unit fails.
    pub fn judge(&mut self, comparison: &Comparison) -> Result<Result<Judged, String>> {
        let mut sides = Vec::new();
        let mut refusals = Vec::new();
        for build in comparison.builds() {
            match self.compile_once(build)? {
                Ok(compiled) => sides.push(compiled),
                Err(reason) => refusals.push(format!("`{build}`: {reason}")),
            }
        }

        // A crash counts even where another build rejects the unit.
        if let Some(failed) = sides.iter().find(|side| side.measurement.sizes.is_none()) {
            let same_text = measurements_of(&failed.program, &sides);
            return self.weigh(comparison, &failed.program, &same_text).map(Ok);
        }
        if let Some(first_refusal) = refusals.into_iter().next() {
            return Ok(Err(first_refusal));
        }
        self.judge_sizes(comparison, &sides).map(Ok)
    }

    /// The size of the whole unit, or `None` if `build` fails on it.
    pub fn size_with(&self, build: &Build) -> Result<Option<u64>> {
        let compiled = self.preprocess_and_compile(build)?.ok();
        Ok(compiled.and_then(|compiled| compiled.measurement.size(self.measure)))
    }

    /// Judges a unit that every build has compiled. The suspect is the first of `sides`.
    fn judge_sizes(&self, comparison: &Comparison, sides: &[Compiled]) -> Result<Judged> {
        let program = &sides[0].program;
        let all: Vec<&Measurement> = sides.iter().map(|side| &side.measurement).collect();
        let mut judged = self.weigh(comparison, program, &all)?;

        let same_text = measurements_of(program, sides);
        if same_text.len() == sides.len() {
            return Ok(judged);
        }

        let note = Note::Remark(TEXTS_DIFFER.to_owned());
        judged.whole.judgement.notes.push(note);
        if !judged.findings.is_empty() {
            let confirmed = self.confirm(comparison, program, &same_text, &judged.findings)?;
            judged.is_unconfirmed = confirmed.is_none();
            judged.findings = confirmed.unwrap_or_default();
        }
        Ok(judged)
    }

    fn compile_once(&mut self, build: &Build) -> Result<Result<Compiled, String>> {
        if let Some((_, result)) = self.history.iter().find(|(earlier, _)| earlier == build) {
            return Ok(result.clone());
        }

        let result = self.preprocess_and_compile(build)?;
        self.history.push((build.clone(), result.clone()));
        Ok(result)
    }

    /// The inner error is why `build` refuses the unit.
    fn preprocess_and_compile(&self, build: &Build) -> Result<Result<Compiled, String>> {
        let mut refusal = String::new();
        for form in [Form::Plain, Form::Marked] {
            let preprocessed = match source::preprocess(self.lab, build, self.unit, form)? {
                Ok(preprocessed) => preprocessed,
                Err(reason) => return Ok(Err(self.with_hint(build, reason)?)),
            };
            let program = if form == Form::Plain {
                self.shared_if_alike(preprocessed)
            } else {
                Arc::new(preprocessed)
            };

            let measurement = (self.compile)(build, &program, Role::Own(form))?;
            if measurement.outcome != Outcome::Rejected {
                return Ok(Ok(Compiled {
                    program,
                    measurement,
                }));
            }
            refusal = measurement.message.unwrap_or_default();
        }
        Ok(Err(refusal))
    }

    /// Adds to the preprocessor's error what the user can do about it, if that is known.
    fn with_hint(&self, build: &Build, error: String) -> Result<String> {
        let hint = source::missing_headers_hint(self.lab, build, self.unit, &error)?;

        Ok(match hint {
            Some(hint) => format!("{error}; {hint}"),
            None => error,
        })
    }

    /// Takes an earlier build's text in place of `program`, if the two are alike. One text for both
    /// sides saves compiling it again to confirm a finding.
    fn shared_if_alike(&self, program: Program) -> Arc<Program> {
        for (_, result) in &self.history {
            let Ok(Compiled { program: other, .. }) = result else {
                continue;
            };
            if other.id() == program.id() || differ_only_in_unused(other.source(), program.source())
            {
                return Arc::clone(other);
            }
        }
        Arc::new(program)
    }

    /// Those of `seen` that hold where both sides compile one text, because growth that an `#if`
    /// causes is no finding. This is `None` if there is no text that they all compile.
    ///
    /// `program` is the suspect's text, and `known` is what builds have already made of it.
    fn confirm(
        &self,
        comparison: &Comparison,
        program: &Arc<Program>,
        known: &[&Measurement],
        seen: &[Finding],
    ) -> Result<Option<Vec<Finding>>> {
        let mut comparison = comparison.clone();
        comparison.references.retain(|build| {
            seen.iter()
                .any(|finding| finding.judgement.reference.build == *build)
        });

        let mut findings = self.findings_in_one_text(&comparison, program, Form::Plain, known)?;
        if findings.is_none() {
            findings = self.findings_in_portable_text(&comparison)?;
        }
        let Some(mut findings) = findings else {
            return Ok(None);
        };

        findings.retain(|finding| {
            let function = &finding.judgement.measure.function;
            seen.iter()
                .any(|earlier| earlier.judgement.measure.function == *function)
        });
        Ok(Some(findings))
    }

    fn findings_in_portable_text(&self, comparison: &Comparison) -> Result<Option<Vec<Finding>>> {
        let form = Form::Portable;
        let Ok(program) = source::preprocess(self.lab, &comparison.suspect, self.unit, form)?
        else {
            return Ok(None);
        };
        self.findings_in_one_text(comparison, &Arc::new(program), form, &[])
    }

    /// What grew when every build compiles `program`, or `None` if one of them fails on it.
    fn findings_in_one_text(
        &self,
        comparison: &Comparison,
        program: &Arc<Program>,
        form: Form,
        known: &[&Measurement],
    ) -> Result<Option<Vec<Finding>>> {
        let mut sides = Vec::new();
        for build in comparison.builds() {
            let side = match known.iter().find(|side| side.build == *build) {
                Some(&side) => side.clone(),
                None => (self.compile)(build, program, Role::Shared(form))?,
            };
            sides.push(side);
        }
        if sides.iter().any(|side| side.sizes.is_none()) {
            return Ok(None);
        }

        let sides: Vec<&Measurement> = sides.iter().collect();
        Ok(Some(self.weigh(comparison, program, &sides)?.findings))
    }

    /// Judges the whole file, and then each function that grew.
    ///
    /// `sides` has the suspect first, unless one of them has failed.
    fn weigh(
        &self,
        comparison: &Comparison,
        program: &Arc<Program>,
        sides: &[&Measurement],
    ) -> Result<Judged> {
        let mut judge = Judge::new(self.measure);
        for side in sides {
            judge.remember(program.id(), side);
        }
        let mut judge_by = |measure: Measure| -> Result<Finding> {
            judge.set_measure(measure);
            let judgement = judge.judge(self.lab, program.as_ref().into(), comparison)?;
            Ok(Finding::new(Arc::clone(program), judgement))
        };
        let whole = judge_by(self.measure.whole())?;

        // In a file with one function, the file's own finding says it all.
        let is_one_grown_function = whole.judgement.verdict == Verdict::Size
            && sides.iter().all(|side| has_one_function(side));
        let has_code_to_compare =
            whole.judgement.failed().is_none() && self.measure.counts(Class::Code);

        let mut findings = Vec::new();
        if has_code_to_compare && !is_one_grown_function {
            for measure in growth::grown(sides, self.measure, comparison.threshold) {
                findings.push(judge_by(measure)?);
            }
        }
        if whole.is_found() && !is_accounted_for(&whole, &findings, comparison.threshold) {
            findings.push(whole.clone());
        }

        Ok(Judged {
            whole,
            findings,
            is_unconfirmed: false,
        })
    }
}

/// The measurements of those sides that compiled exactly `program`.
fn measurements_of<'a>(program: &Program, sides: &'a [Compiled]) -> Vec<&'a Measurement> {
    sides
        .iter()
        .filter(|side| side.program.id() == program.id())
        .map(|side| &side.measurement)
        .collect()
}

fn has_one_function(side: &Measurement) -> bool {
    let sizes = side.sizes.as_ref();
    sizes.is_none_or(|sizes| sizes.whole_functions().len() == 1)
}

/// Whether the file would be under the threshold without the growth of these functions.
fn is_accounted_for(whole: &Finding, functions: &[Finding], threshold: Threshold) -> bool {
    let Some((suspect, reference)) = whole.judgement.sizes() else {
        return false;
    };
    let rest = suspect.saturating_sub(gap_of_functions(functions).unsigned_abs());

    !threshold.is_met(rest, reference)
}

/// The sum of the gaps of those findings that are of a function.
fn gap_of_functions(findings: &[Finding]) -> i64 {
    findings
        .iter()
        .filter(|finding| finding.judgement.measure.function.is_some())
        .filter_map(|finding| finding.judgement.gap())
        .sum()
}

/// One unit under one comparison.
pub struct Judged {
    /// The whole file, as each build makes it.
    pub whole: Finding,
    /// Each function that grew, and the whole file if it grew by more than those. The figures of
    /// each finding come from its one program.
    pub findings: Vec<Finding>,
    /// Whether something grew that could not be confirmed, because the builds can't compile one
    /// text.
    pub is_unconfirmed: bool,
}

impl Judged {
    /// The gap of one of the findings. For the whole file, those of its functions are taken off.
    pub fn owed(&self, finding: &Finding) -> i64 {
        let gap = finding.judgement.gap().unwrap_or(0);

        if finding.judgement.measure.function.is_some() {
            gap
        } else {
            gap - gap_of_functions(&self.findings)
        }
    }
}
