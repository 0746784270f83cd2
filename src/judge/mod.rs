//! Verdicts. Every figure here comes from compiling one program alone; [`screen`] only estimates.

pub mod screen;

use std::collections::HashMap;

use anyhow::{Result, bail};

use crate::domain::{
    Build, Comparison, Judgement, Kind, Limit, Measure, Measurement, Note, Outcome, Problem,
    Program, ProgramId, Verdict, signature_of_hang,
};
use crate::size;
use crate::toolchain::{Lab, demangle, launcher, macros, objdump};

/// A program, and its parent if the step between them only added dead code.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub program: &'a Program,
    pub parent: Option<&'a Program>,
}

impl<'a> From<&'a Program> for Subject<'a> {
    fn from(program: &'a Program) -> Self {
        Self {
            program,
            parent: None,
        }
    }
}

impl<'a> Subject<'a> {
    /// The program that the references of a comparison compile.
    fn for_references(self, comparison: &Comparison) -> Result<&'a Program> {
        match (comparison.kind, self.parent) {
            (Kind::DeadCode, Some(parent)) => Ok(parent),
            (Kind::DeadCode, None) => bail!(Problem::new(
                "a dead-code comparison needs the program's parent",
                "name the program without the dead code with --parent FILE"
            )),
            _ => Ok(self.program),
        }
    }
}

/// Judges programs by one measure. A build that several comparisons share compiles each only once.
pub struct Judge {
    measure: Measure,
    /// Whether every judgement gets readable names and listings, and not only a finding of size.
    is_for_reading: bool,
    compiled: HashMap<(ProgramId, Build), Measurement>,
}

impl Judge {
    pub fn new(measure: &Measure) -> Self {
        Self {
            measure: measure.clone(),
            is_for_reading: false,
            compiled: HashMap::new(),
        }
    }

    /// A judge whose every judgement will be shown to someone, whatever its verdict.
    pub fn for_reading(measure: &Measure) -> Self {
        Self {
            is_for_reading: true,
            ..Self::new(measure)
        }
    }

    /// Goes on by another measure, with all that it has compiled.
    pub fn set_measure(&mut self, measure: Measure) {
        self.measure = measure;
    }

    /// Takes a measurement as made, so that it is not made again.
    pub fn remember(&mut self, program: &ProgramId, measurement: &Measurement) {
        let key = (program.clone(), measurement.build.clone());
        self.compiled.insert(key, measurement.clone());
    }

    pub fn judge(
        &mut self,
        lab: &Lab,
        subject: Subject,
        comparison: &Comparison,
    ) -> Result<Judgement> {
        self.compile(lab, subject, std::slice::from_ref(comparison))?;
        let mut judgement = self.weigh(subject, comparison)?;

        if judgement.verdict == Verdict::Size {
            judgement.notes = unfairness(lab, &judgement)?;
        }
        if judgement.verdict == Verdict::Size || self.is_for_reading {
            judgement.names = demangle::names(lab, subject.program.language(), judgement.sides())?;
            objdump::add_listings(lab, &mut judgement)?;
        }
        Ok(judgement)
    }

    /// Like [`Judge::judge`] on each, with the compiles side by side where the lab allows it.
    pub fn judge_all(
        &mut self,
        lab: &Lab,
        subject: Subject,
        comparisons: &[Comparison],
    ) -> Result<Vec<Judgement>> {
        self.compile(lab, subject, comparisons)?;
        comparisons
            .iter()
            .map(|comparison| self.judge(lab, subject, comparison))
            .collect()
    }

    /// The verdict, from measurements that have all been made.
    fn weigh(&self, subject: Subject, comparison: &Comparison) -> Result<Judgement> {
        let measured = |program: &Program, build: &Build| {
            &self.compiled[&(program.id().clone(), build.clone())]
        };
        let other = subject.for_references(comparison)?;

        // The reference that counts is one that failed, or else the smallest.
        let precedence = |side: &&Measurement| match side.outcome {
            Outcome::Crashed => (0, 0),
            Outcome::TimedOut => (1, 0),
            Outcome::Compiled => (2, side.size(&self.measure).unwrap_or(u64::MAX)),
            Outcome::Rejected => (3, 0),
        };
        let references = comparison
            .references
            .iter()
            .map(|build| measured(other, build));
        let Some(reference) = references.min_by_key(precedence) else {
            bail!(Problem::new(
                format!("`{}` has nothing to be compared with", comparison.suspect),
                "give it a reference"
            ));
        };

        let mut judgement = Judgement {
            comparison: comparison.clone(),
            measure: self.measure.clone(),
            verdict: Verdict::None,
            suspect: measured(subject.program, &comparison.suspect).clone(),
            reference: reference.clone(),
            against: (comparison.kind == Kind::DeadCode).then(|| other.id().clone()),
            signature: String::new(),
            notes: Vec::new(),
            names: Default::default(),
        };
        (judgement.verdict, judgement.signature) = verdict_and_signature(&judgement);
        Ok(judgement)
    }

    /// Makes each measurement that these comparisons need, and that has not been made.
    fn compile(&mut self, lab: &Lab, subject: Subject, comparisons: &[Comparison]) -> Result<()> {
        let mut wanted: Vec<(&Program, &Build)> = Vec::new();
        for comparison in comparisons {
            let other = subject.for_references(comparison)?;
            let references = comparison.references.iter().map(|build| (other, build));

            for (program, build) in [(subject.program, &comparison.suspect)]
                .into_iter()
                .chain(references)
            {
                let is_made = self
                    .compiled
                    .contains_key(&(program.id().clone(), build.clone()));
                let is_listed = wanted
                    .iter()
                    .any(|(listed, its)| listed.id() == program.id() && *its == build);
                if !is_made && !is_listed {
                    wanted.push((program, build));
                }
            }
        }

        // Each compile would ask by itself. This way the user hears of all the commands at once.
        lab.trust.check(
            wanted
                .iter()
                .flat_map(|(program, build)| build.outside_words().chain([program.context()])),
        )?;

        let made = lab.map(&wanted, |(program, build)| lab.compile(build, program))?;
        for ((program, _), measurement) in wanted.into_iter().zip(made) {
            self.compiled.insert(
                (program.id().clone(), measurement.build.clone()),
                measurement,
            );
        }
        Ok(())
    }
}

fn verdict_and_signature(judgement: &Judgement) -> (Verdict, String) {
    if let Some(failed) = judgement.failed() {
        if failed.outcome == Outcome::Crashed {
            return (Verdict::Crash, failed.message.clone().unwrap_or_default());
        }
        let limit = failed.limit_passed().unwrap_or(Limit::Cpu);
        return (Verdict::Hang, signature_of_hang(limit).to_owned());
    }

    match judgement.sizes() {
        Some((suspect, reference)) if judgement.comparison.threshold.is_met(suspect, reference) => {
            (Verdict::Size, size::shape(judgement).to_owned())
        }
        _ => (Verdict::None, String::new()),
    }
}

/// With one compiler on both sides, whatever differs is what the user asked to compare.
fn unfairness(lab: &Lab, judgement: &Judgement) -> Result<Vec<Note>> {
    let builds = judgement.sides().map(|side| &side.build);
    let has_two_compilers = launcher::compiler_of(builds[0]) != launcher::compiler_of(builds[1])
        || matches!(judgement.comparison.kind, Kind::Cross | Kind::Version);

    if has_two_compilers {
        macros::unfairness(lab, builds)
    } else {
        Ok(Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Language, Origin, Stop, samples};
    use Gives::{Bytes, Crash, Hang, Rejection};

    /// What a made-up build does with a program.
    #[derive(Debug, Clone, Copy)]
    enum Gives {
        Bytes(u64),
        Crash,
        Hang,
        Rejection,
    }

    fn measurement(build: &Build, gives: Gives) -> Measurement {
        let failure = |outcome, stop| Measurement {
            outcome,
            stop,
            message: Some("in fold".to_owned()),
            sizes: None,
            ..samples::measurement(build, 0)
        };

        match gives {
            Bytes(bytes) => samples::measurement(build, bytes),
            Crash => failure(Outcome::Crashed, None),
            Hang => failure(Outcome::TimedOut, Some(Stop::Limit(Limit::Memory))),
            Rejection => failure(Outcome::Rejected, None),
        }
    }

    fn program(source: &str) -> Program {
        Program::single(Language::C, source, Origin::default())
    }

    /// Judges `gcc -Os` against `gcc -O0`, `gcc -O1` and so on, at 8 bytes and 5 percent.
    fn weigh(suspect: Gives, references: &[Gives]) -> Result<Judgement> {
        let program = program("int x;");
        let builds = (0..references.len()).map(|level| Build::parse(&format!("gcc -O{level}")));
        let builds = builds.collect::<Result<_, _>>()?;
        let comparison = Comparison::new(Kind::Pipeline, Build::parse("gcc -Os")?, builds);

        let mut judge = Judge::new(&Measure::default());
        judge.remember(program.id(), &measurement(&comparison.suspect, suspect));
        for (build, &gives) in comparison.references.iter().zip(references) {
            judge.remember(program.id(), &measurement(build, gives));
        }
        judge.weigh(Subject::from(&program), &comparison)
    }

    #[test]
    fn the_reference_that_counts_has_failed_or_is_the_smallest() {
        for (references, expected) in [
            ([Bytes(50), Bytes(40), Bytes(45)], "gcc -O1"),
            ([Bytes(40), Bytes(40), Bytes(40)], "gcc -O0"),
            ([Rejection, Rejection, Bytes(90)], "gcc -O2"),
            ([Bytes(1), Hang, Rejection], "gcc -O1"),
            ([Bytes(1), Hang, Crash], "gcc -O2"),
        ] {
            let judgement = weigh(Bytes(60), &references).unwrap();
            assert_eq!(judgement.reference.build.text(), expected, "{references:?}");
        }
    }

    #[test]
    fn a_crash_comes_before_a_hang_and_a_hang_before_a_size() {
        for (suspect, reference, expected) in [
            (Bytes(48), Bytes(40), Verdict::Size),
            (Bytes(47), Bytes(40), Verdict::None),
            (Bytes(1008), Bytes(1000), Verdict::None),
            (Bytes(40), Bytes(60), Verdict::None),
            (Rejection, Bytes(40), Verdict::None),
            (Bytes(60), Rejection, Verdict::None),
            (Hang, Bytes(40), Verdict::Hang),
            (Rejection, Hang, Verdict::Hang),
            (Hang, Crash, Verdict::Crash),
            (Crash, Rejection, Verdict::Crash),
        ] {
            let verdict = weigh(suspect, &[reference]).unwrap().verdict;
            assert_eq!(verdict, expected, "{suspect:?} against {reference:?}");
        }
    }

    #[test]
    fn a_failure_is_signed_by_its_title_or_its_limit() {
        let signature = |suspect| weigh(suspect, &[Bytes(40)]).unwrap().signature;

        assert_eq!(signature(Crash), "in fold");
        assert_eq!(signature(Hang), signature_of_hang(Limit::Memory));
        assert_eq!(signature(Rejection), "");
    }

    #[test]
    fn a_suspect_needs_a_reference() {
        assert!(weigh(Bytes(60), &[]).is_err());
    }

    #[test]
    fn dead_code_is_judged_against_the_parent() {
        let parent = program("void f(void) {}");
        let child = program("void f(void) { if (0) f(); }");
        let comparison = samples::comparison(Kind::DeadCode, "gcc -Os", "gcc -Os");
        let mut judge = Judge::new(&Measure::default());
        judge.remember(child.id(), &samples::measurement(&comparison.suspect, 60));
        judge.remember(parent.id(), &samples::measurement(&comparison.suspect, 40));
        let subject = Subject {
            program: &child,
            parent: Some(&parent),
        };

        let judgement = judge.weigh(subject, &comparison).unwrap();

        assert_eq!(judgement.sizes(), Some((60, 40)));
        assert_eq!(judgement.against.as_ref(), Some(parent.id()));
        assert!(judge.weigh(Subject::from(&child), &comparison).is_err());
    }
}
