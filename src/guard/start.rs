//! Tests the start of a reduction, and makes its guard.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::dead::DeadCode;
use super::{Guard, Unfit};
use crate::domain::{
    Build, Finding, Judgement, Outcome, Program, Threshold, Validation, Validity, Verdict,
};
use crate::explain::{Care, Trial};
use crate::judge::{Judge, Subject};
use crate::language::Flaws;
use crate::language::harness::Registers;
use crate::toolchain::{Lab, source};
use crate::validate::{Host, Standard};

impl<'a> Guard<'a> {
    /// Tests the start, and says why if it fails. `threshold` is lowered to the start's gap if that
    /// is smaller.
    pub fn new(
        lab: &Lab,
        host: &'a Host,
        finding: &Finding,
        parent: Option<&Program>,
        threshold: Threshold,
    ) -> Result<Self> {
        let program = &*finding.program;
        let mut start = judge_again(lab, host, finding, parent)?;
        if start.verdict == Verdict::Size {
            start.comparison.threshold = lowered_to_gap(threshold, &start);
        }

        // A compiler must not crash or hang, whatever the program does.
        let standard = Standard::of(lab, host, program, &start)?;
        if start.failed().is_none() {
            refuse_undefined(&finding.validation)?;
            if let Some(validation) = standard.validation() {
                refuse_undefined(validation)?;
            }
        }

        let strict = strict_build(lab, &start, program)?;
        let registers = if standard.is_clean() {
            None
        } else {
            registers_of(lab, &start.suspect.build, program)?
        };
        let dead_code = parent.map(|parent| DeadCode::between(parent, program));

        Ok(Self {
            lab: lab.clone(),
            host,
            start,
            culprit: None,
            regression: None,
            shape: None,
            strict,
            standard,
            flaws: Flaws::of(program),
            registers,
            dead_code: dead_code.transpose()?,
            batches_mislead: false,
            screen_sanitizers: Arc::default(),
        })
    }
}

/// A fresh judgement of the finding, with its stored verdict. Fails if the two don't agree.
fn judge_again(
    lab: &Lab,
    host: &Host,
    finding: &Finding,
    parent: Option<&Program>,
) -> Result<Judgement> {
    if !finding.is_found() {
        bail!(Unfit::because(
            "its verdict is none, so there is nothing to keep",
            "reduce a program whose suspect is larger"
        ));
    }

    let stored = &finding.judgement;
    let subject = Subject {
        program: &finding.program,
        parent,
    };
    let mut fresh = Judge::new(&stored.measure).judge(lab, subject, &stored.comparison)?;
    if still_holds(stored, &fresh) {
        fresh.verdict = stored.verdict;
        return Ok(fresh);
    }

    if stored.verdict == Verdict::Size {
        let changed = Finding::new(Arc::clone(&finding.program), fresh);
        let trial = Trial::new(lab, host, &changed, parent);
        if let Some(side) = trial.unsteady_side(Care::Thorough)? {
            bail!(Unfit::unsteady(side));
        }
    }
    bail!(Unfit::because(
        "the compilers no longer give this finding's figures",
        "`bloathound rerun` shows what they give now"
    ))
}

fn still_holds(stored: &Judgement, fresh: &Judgement) -> bool {
    match stored.verdict {
        // A judge runs nothing, so all that it can show is that both builds compile the program.
        Verdict::WrongCode => fresh.sizes().is_some(),
        Verdict::Size => fresh.sizes() == stored.sizes(),
        _ => fresh.verdict == stored.verdict && fresh.signature == stored.signature,
    }
}

fn lowered_to_gap(threshold: Threshold, start: &Judgement) -> Threshold {
    let bytes = start.gap().unwrap_or(0).unsigned_abs();
    // The share is rounded down, so that the start meets it.
    let percent = start.percent().unwrap_or(f64::MAX).floor();

    Threshold {
        bytes: threshold.bytes.min(bytes),
        percent: threshold.percent.min(percent),
    }
}

fn refuse_undefined(validation: &Validation) -> Result<()> {
    if validation.validity != Validity::Undefined {
        return Ok(());
    }

    let reason = validation.reason.as_deref().unwrap_or_default();
    bail!(Unfit::because(
        format!("it has undefined behaviour: {reason}"),
        "correct that first, since compiler developers refuse such a program"
    ))
}

/// The strict form of the first build that took the start, if either did.
fn strict_build(lab: &Lab, start: &Judgement, program: &Program) -> Result<Option<Build>> {
    let mut sides = start.sides().into_iter();
    let Some(working) = sides.find(|side| side.outcome == Outcome::Compiled) else {
        return Ok(None);
    };
    source::strict(lab, &working.build, program).map(Some)
}

/// The registers that the program reaches once its macros are expanded, if there are any.
fn registers_of(lab: &Lab, build: &Build, program: &Program) -> Result<Option<Registers>> {
    let expanded = source::flatten(lab, build, program)?;
    let registers = Registers::of(expanded.as_ref().unwrap_or(program));
    Ok((!registers.is_empty()).then_some(registers))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Kind, samples};

    /// A judgement of so many bytes against 40.
    fn judgement(verdict: Verdict, bytes: u64) -> Judgement {
        let comparison = samples::comparison(Kind::Pipeline, "gcc -Os", "gcc -O1");
        Judgement {
            verdict,
            suspect: samples::measurement(&comparison.suspect, bytes),
            ..samples::finding(&comparison, "int x;").judgement
        }
    }

    #[test]
    fn a_start_holds_only_with_the_figures_of_its_verdict() {
        let stored = |verdict| judgement(verdict, 60);
        let larger = judgement(Verdict::Size, 61);
        let other_crash = Judgement {
            signature: "in another pass".to_owned(),
            ..stored(Verdict::Crash)
        };

        assert!(still_holds(&stored(Verdict::Size), &stored(Verdict::Size)));
        assert!(!still_holds(&stored(Verdict::Size), &larger));
        assert!(still_holds(&stored(Verdict::WrongCode), &larger));
        assert!(!still_holds(&stored(Verdict::Crash), &larger));
        assert!(!still_holds(&stored(Verdict::Crash), &other_crash));
    }

    #[test]
    fn the_threshold_is_lowered_until_the_start_meets_it() {
        let start = judgement(Verdict::Size, 45);
        let high = Threshold::for_campaign(Kind::Cross);

        let lowered = lowered_to_gap(high, &start);

        assert_eq!((lowered.bytes, lowered.percent), (5, 12.0));
        assert_eq!(
            lowered_to_gap(Threshold::ANY_GROWTH, &start),
            Threshold::ANY_GROWTH
        );
    }

    #[test]
    fn an_undefined_start_is_unfit() {
        let undefined = Validation {
            validity: Validity::Undefined,
            ..Validation::default()
        };

        assert!(refuse_undefined(&undefined).unwrap_err().is::<Unfit>());
        assert!(refuse_undefined(&Validation::default()).is_ok());
    }
}
