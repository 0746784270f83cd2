//! The reducer's test for a finding: what must stay true while its program shrinks.

mod dead;
mod isolate;
mod reduction;
mod screen;

use std::sync::Arc;

use anyhow::{Result, bail};

pub use isolate::isolate;
pub use reduction::{GuardedReduction, Step};

use crate::domain::{
    Build, Closer, Explanation, Finding, Judgement, Measurement, Outcome, Problem, Program, Side,
    Threshold, Validity, Verdict,
};
use crate::explain::{Care, Trial};
use crate::judge::{Judge, Subject};
use crate::language::harness::Registers;
use crate::toolchain::Lab;
use crate::toolchain::source;
use crate::{language, size};

use crate::validate::{self, Host, Standard};
use dead::DeadCode;

/// The start fails the test.
#[derive(Debug, thiserror::Error)]
#[error("it can't be reduced")]
pub struct Unfit;

fn unfit(message: impl Into<String>, hint: &str) -> anyhow::Error {
    anyhow::Error::new(Problem::new(message, hint)).context(Unfit)
}

fn unsteady(side: Side) -> anyhow::Error {
    unfit(
        Explanation::of_unsteady(side).note().unwrap_or_default(),
        "look for a random seed or a date among its inputs",
    )
}

/// Why a candidate fails the test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "it no longer parses, has a new endless loop, has changed a register's address, or has lost its dead code"
    )]
    Flawed,
    #[error("it does not compile, or has a new warning of undefined or sloppy code")]
    Rejected,
    #[error("it no longer has the fault")]
    FaultGone,
    #[error("one of its objects is empty")]
    Empty,
    #[error("it has undefined behaviour that the start lacks, or no longer runs as the start does")]
    Undefined,
    #[error("its gap is no longer the culprit's")]
    OtherCulprit,
    #[error("its builds differ in another way than those of the start")]
    OtherShape,
}

#[derive(Clone)]
pub struct Guard<'a> {
    lab: Lab,
    host: &'a Host,
    /// The start, with the least gap that is allowed as its threshold.
    start: Judgement,
    culprit: Option<Closer>,
    /// With no culprit to keep, how the code of the builds must go on differing.
    shape: Option<String>,
    /// A build that took the start, with its warnings of undefined or sloppy code made errors.
    strict: Option<(Side, Build)>,
    standard: Standard,
    flaws: language::Flaws,
    /// Of a start that can't be run, how it reaches hardware.
    registers: Option<Registers>,
    dead: Option<DeadCode>,
    /// Whether a batch has given other sizes than a compile alone, as it can where inlining is at its limits.
    is_misled: bool,
}

impl<'a> Guard<'a> {
    /// Tests the start, and says why if it fails. `threshold` is lowered to the first gap if that is smaller.
    pub fn new(
        lab: &Lab,
        host: &'a Host,
        finding: &Finding,
        parent: Option<&Program>,
        threshold: Threshold,
    ) -> Result<Self> {
        let (program, stored) = (&*finding.program, &finding.judgement);
        if !finding.is_found() {
            bail!(unfit(
                "its verdict is none, so there is nothing to keep",
                "reduce a program whose suspect is larger"
            ));
        }
        let mut start = Judge::new(&stored.measure).judge(
            lab,
            Subject { program, parent },
            &stored.comparison,
        )?;
        let holds = match stored.verdict {
            Verdict::WrongCode => start.sizes().is_some(),
            Verdict::Size => start.sizes() == stored.sizes(),
            _ => (start.verdict, &start.signature) == (stored.verdict, &stored.signature),
        };
        if !holds && stored.verdict == Verdict::Size {
            let fresh = Finding::new(Arc::clone(&finding.program), start.clone());
            if let Some(side) =
                Trial::new(lab, host, &fresh, parent).unsteady_side(Care::Thorough)?
            {
                bail!(unsteady(side));
            }
        }
        if !holds {
            bail!(unfit(
                "the compilers no longer give this finding's figures",
                "`bloathound rerun` shows what they give now"
            ));
        }
        start.verdict = stored.verdict;
        if start.verdict == Verdict::Size {
            start.comparison.threshold = Threshold {
                bytes: threshold.bytes.min(start.gap().unwrap_or(0).unsigned_abs()),
                // Rounded down, so that the start meets it.
                percent: threshold
                    .percent
                    .min(start.percent().unwrap_or(f64::MAX).floor()),
            };
        }
        let standard = Standard::of(lab, host, program)?;
        let known = [&finding.validation]
            .into_iter()
            .chain(standard.validation_for(host, &start.suspect.compiler));
        if let Some(undefined) = known
            .into_iter()
            .find(|one| one.validity == Validity::Undefined && start.failed().is_none())
        {
            bail!(unfit(
                format!(
                    "it has undefined behaviour: {}",
                    undefined.reason.as_deref().unwrap_or_default()
                ),
                "correct that first, since compiler developers refuse such a program"
            ));
        }
        let working = [Side::Suspect, Side::Reference]
            .into_iter()
            .find(|&side| start.side(side).outcome == Outcome::Compiled);
        let strict = working
            .map(|side| anyhow::Ok((side, source::strict(lab, &start.side(side).build, program)?)))
            .transpose()?;

        let mut registers = None;
        if !standard.is_clean() {
            let expanded = source::flatten(lab, &start.suspect.build, program)?;
            registers = Some(Registers::of(expanded.as_ref().unwrap_or(program)))
                .filter(|own| !own.is_empty());
        }

        Ok(Self {
            registers,
            lab: lab.clone(),
            host,
            culprit: None,
            shape: None,
            is_misled: false,
            strict,
            standard,
            flaws: language::Flaws::of(program),
            dead: parent
                .map(|parent| DeadCode::between(parent, program))
                .transpose()?,
            start,
        })
    }

    /// From now on the culprit of `finding` must stay, with evidence that is no weaker. If it has none, its shape must.
    fn keep_culprit(&mut self, finding: &Finding) {
        self.culprit = finding.closer().cloned();
        let is_size = finding.judgement.verdict == Verdict::Size;
        self.shape =
            (is_size && self.culprit.is_none()).then(|| finding.judgement.signature.clone());
        self.start.reference = finding.judgement.reference.clone();
        // Another reference that became the smallest would not have this culprit, and would stop the reduction early.
        if self.start.verdict == Verdict::Size {
            self.start.comparison.references = vec![self.start.reference.build.clone()];
        }
    }

    /// What needs no compiler. Gives the program that the reference compiles.
    fn inspect(&self, candidate: &Program) -> Option<Program> {
        let other = self
            .dead
            .as_ref()
            .map_or_else(|| Some(candidate.clone()), |dead| dead.without(candidate));
        let keeps_registers = || {
            self.registers
                .as_ref()
                .is_none_or(|registers| registers.are_kept_by(candidate))
        };
        other.filter(|_| language::Flaws::of(candidate).is_within(self.flaws) && keeps_registers())
    }

    /// The full test, with every figure from compiling the candidate alone.
    pub fn confirm(&self, candidate: &Program) -> Result<Result<Step, Refusal>> {
        let (lab, start) = (&self.lab, &self.start);
        let Some(other) = self.inspect(candidate) else {
            return Ok(Err(Refusal::Flawed));
        };
        if let Some((_, strict)) = &self.strict
            && lab.compile(strict, candidate)?.outcome != Outcome::Compiled
        {
            return Ok(Err(Refusal::Rejected));
        }

        let parent = self.dead.is_some().then(|| Arc::new(other));
        let subject = Subject {
            program: candidate,
            parent: parent.as_deref(),
        };
        let mut finding = Finding::new(
            Arc::new(candidate.clone()),
            Judge::new(&start.measure).judge(lab, subject, &start.comparison)?,
        );
        if let Some(refusal) = self.refusal_of(&finding.judgement) {
            return Ok(Err(refusal));
        }

        if let Some(kept) = &self.culprit {
            let Some(closer) =
                Trial::new(lab, self.host, &finding, parent.as_deref()).weigh_known(kept)?
            else {
                return Ok(Err(Refusal::OtherCulprit));
            };
            finding.explanation = Some(closer.into());
        }

        let Some(validation) =
            self.standard
                .check(lab, self.host, candidate, &start.suspect.compiler)?
        else {
            return Ok(Err(Refusal::Undefined));
        };
        finding.validation = validation;
        if start.verdict == Verdict::WrongCode {
            validate::validate(lab, self.host, std::slice::from_mut(&mut finding))?;
        }
        Ok(if finding.judgement.verdict == start.verdict {
            Ok(Step { finding, parent })
        } else {
            Err(Refusal::FaultGone)
        })
    }

    /// What a candidate's objects show to be wrong with it.
    fn refusal_of(&self, now: &Judgement) -> Option<Refusal> {
        let start = &self.start;
        if let Some(failed) = start.failed() {
            let is_same = now
                .failed()
                .is_some_and(|own| own.compiler == failed.compiler)
                && now.signature == start.signature;
            return (!is_same).then_some(Refusal::FaultGone);
        }
        if start.verdict == Verdict::WrongCode {
            return None;
        }
        if now.verdict != Verdict::Size {
            return Some(Refusal::FaultGone);
        }

        let pairs = || start.sides().into_iter().zip(now.sides());
        let is_empty = |side: &Measurement| side.size(&start.measure) == Some(0);
        // Where no run can show undefined behaviour, a trap shows that a compiler has proved some.
        let gains_trap = |(was, is): (&Measurement, &Measurement)| {
            size::traps(&is.artifact) > size::traps(&was.artifact)
        };
        if pairs().any(|(was, is)| is_empty(is) && !is_empty(was)) {
            Some(Refusal::Empty)
        } else if !self.standard.is_clean() && pairs().any(gains_trap) {
            Some(Refusal::Undefined)
        } else {
            self.shape
                .as_ref()
                .filter(|shape| **shape != now.signature)
                .map(|_| Refusal::OtherShape)
        }
    }
}
