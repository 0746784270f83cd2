//! Verdicts. Every figure here comes from compiling one program alone; [`screen`] only estimates.

pub mod screen;

use std::collections::HashMap;

use anyhow::{Result, bail};

use crate::domain::{
    Build, Comparison, Judgement, Kind, Measurement, Outcome, Problem, Program, ProgramId, Verdict,
};
use crate::size;
use crate::toolchain::{Lab, launcher};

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
    /// The program that the references of a comparison of this kind compile.
    pub fn for_reference(self, kind: Kind) -> Option<&'a Program> {
        if kind == Kind::DeadCode {
            self.parent
        } else {
            Some(self.program)
        }
    }
}

/// Judges programs, and compiles each only once with a build that several comparisons share.
#[derive(Default)]
pub struct Judge {
    done: HashMap<(ProgramId, Build), Measurement>,
}

impl Judge {
    /// Takes a measurement as made, so that it is not made again.
    pub fn remember(&mut self, program: &ProgramId, measurement: &Measurement) {
        self.done.insert(
            (program.clone(), measurement.build.clone()),
            measurement.clone(),
        );
    }

    pub fn judge(
        &mut self,
        lab: &Lab,
        subject: Subject,
        comparison: &Comparison,
    ) -> Result<Judgement> {
        let other = reference_program(subject, comparison)?;
        self.compile(lab, subject, std::slice::from_ref(comparison))?;
        let measured =
            |program: &Program, build: &Build| &self.done[&(program.id().clone(), build.clone())];
        let suspect = measured(subject.program, &comparison.suspect);
        let references = comparison
            .references
            .iter()
            .map(|build| measured(other, build));
        let precedence = |side: &&Measurement| match side.outcome {
            Outcome::Crashed => (0, 0),
            Outcome::TimedOut => (1, 0),
            Outcome::Compiled => (2, side.size(&lab.measure).unwrap_or(u64::MAX)),
            Outcome::Rejected => (3, 0),
        };
        let Some(reference) = references.min_by_key(precedence) else {
            bail!(Problem::new(
                format!("`{}` has nothing to be compared with", comparison.suspect),
                "give it a reference"
            ));
        };
        let mut judgement = Judgement {
            comparison: comparison.clone(),
            measure: lab.measure.clone(),
            verdict: Verdict::None,
            suspect: suspect.clone(),
            reference: reference.clone(),
            against: (comparison.kind == Kind::DeadCode).then(|| other.id().clone()),
            signature: String::new(),
            notes: Vec::new(),
            names: Default::default(),
        };
        if let Some(failed) = judgement.failed() {
            let message = failed.message.as_deref().unwrap_or_default();
            (judgement.verdict, judgement.signature) = match failed.outcome {
                Outcome::Crashed => (Verdict::Crash, message.to_owned()),
                _ => (Verdict::Hang, limit_passed(message)),
            };
        } else if judgement
            .sizes()
            .is_some_and(|(ours, theirs)| comparison.threshold.is_met(ours, theirs))
        {
            judgement.verdict = Verdict::Size;
            judgement.signature = size::shape(&judgement).to_owned();
            // With one compiler on both sides, whatever differs is what the user asked to compare.
            if launcher::compiler_of(&suspect.build) != launcher::compiler_of(&reference.build)
                || matches!(comparison.kind, Kind::Cross | Kind::Version)
            {
                judgement.notes = lab.unfairness([&suspect.build, &reference.build])?;
            }
        }
        if judgement.verdict == Verdict::Size || lab.is_by_hand() {
            judgement.names = lab.demangle(subject.program.language(), [suspect, reference])?;
            lab.add_objdump(&mut judgement)?;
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

    fn compile(&mut self, lab: &Lab, subject: Subject, comparisons: &[Comparison]) -> Result<()> {
        let mut wanted: Vec<(&Program, &Build)> = Vec::new();
        for comparison in comparisons {
            let other = reference_program(subject, comparison)?;
            let references = comparison.references.iter().map(|build| (other, build));
            for (program, build) in
                std::iter::once((subject.program, &comparison.suspect)).chain(references)
            {
                let known = self
                    .done
                    .contains_key(&(program.id().clone(), build.clone()));
                if !known
                    && !wanted
                        .iter()
                        .any(|(other, its)| other.id() == program.id() && *its == build)
                {
                    wanted.push((program, build));
                }
            }
        }
        let made = lab.map(&wanted, |(program, build)| {
            Ok((
                (program.id().clone(), (*build).clone()),
                lab.compile(build, program)?,
            ))
        })?;
        self.done.extend(made);
        Ok(())
    }
}

fn reference_program<'a>(subject: Subject<'a>, comparison: &Comparison) -> Result<&'a Program> {
    let hint = "name the program without the dead code with --parent FILE";
    Ok(subject
        .for_reference(comparison.kind)
        .ok_or_else(|| Problem::new("a dead-code comparison needs the program's parent", hint))?)
}

/// A limit grows with the source, so its figure is no part of a cause's key.
fn limit_passed(message: &str) -> String {
    let sorts = [
        ("CPU", "out of time"),
        ("memory", "out of memory"),
        ("slept", "stalled"),
    ];
    sorts
        .iter()
        .find(|(word, _)| message.contains(word))
        .map_or("endless output", |(_, name)| name)
        .to_owned()
}
