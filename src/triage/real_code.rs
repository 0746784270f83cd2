//! How the stage that explains a finding deals with a whole file of real code.
//!
//! Such a file takes seconds to compile. So the search runs on the function alone, and only its
//! best answers are tried on the file.

use anyhow::Result;

use super::{Case, Learnt, Tell, Triage};
use crate::domain::{Build, Closer, Explanation, Finding, Measurement, Verdict};
use crate::explain::{self, Effort, Progress, Trial};
use crate::guard;

/// So many of the function's closers are tried on the whole file.
const TRIED_ON_FILE: usize = 3;

/// Building a longer file under the sanitizers takes seconds, and it seldom links by itself.
const LONGEST_RUN: usize = 64 << 10;

/// What a scan knows of one of its findings.
#[derive(Clone, Copy)]
pub struct RealCode<'a> {
    /// What an earlier search, which ran out of time, has tried.
    pub progress: &'a Progress,
    /// Compiles the whole file, unless that has been done. Its other functions need the same builds.
    pub compile: &'a (dyn Fn(&Build) -> Result<Measurement> + Sync),
    /// Whether it is a whole file, most of whose gap is in functions with findings of their own.
    /// A search would only find their culprit again.
    pub is_mostly_its_functions: bool,
}

pub(super) fn explain(triage: &Triage, case: &Case, tell: Tell) -> Result<()> {
    let Some(real) = case.real_code else {
        return Ok(());
    };
    let mut finding = Finding {
        explanation: Some(Explanation::default()),
        ..case.finding.clone()
    };

    // A search that has begun was preceded by a run.
    if !real.progress.has_begun()
        && let Some(mut wrong) = as_wrong_code(triage, case.finding)?
    {
        wrong.explanation = Some(Explanation::default());
        finding.validation = wrong.validation.clone();
        return tell(Learnt::WrongCode {
            was: &finding,
            now: &wrong,
        });
    }
    if real.is_mostly_its_functions {
        return tell(Learnt::Finding(&finding));
    }

    let Some(mut alone) = guard::isolate(triage.lab, triage.host, case.finding)? else {
        finding.explanation = Some(search(triage, real, case.finding)?);
        return tell(Learnt::Finding(&finding));
    };
    let mut of_function = search(triage, real, &alone)?;

    let Some((place, in_file)) = first_to_hold(triage, real, case.finding, &of_function.closers)?
    else {
        finding.explanation = Some(Explanation {
            closers: Vec::new(),
            ..of_function
        });
        return tell(Learnt::Finding(&finding));
    };
    // The one that holds becomes the function's culprit too, so that both are in one cause.
    of_function.closers[..=place].rotate_right(1);
    alone.explanation = Some(of_function);
    finding.explanation = Some(in_file.into());

    if finding.history.is_some() {
        triage.date_alone(&mut alone, None)?;
    }
    tell(Learnt::Finding(&alone))?;
    tell(Learnt::Finding(&finding))
}

/// The finding as wrong code, if running it shows that. Nothing else is taken from the run, since
/// a fault in another function of the file says nothing of this one.
pub(super) fn as_wrong_code(triage: &Triage, finding: &Finding) -> Result<Option<Finding>> {
    if finding.judgement.verdict != Verdict::Size || finding.program.source().len() > LONGEST_RUN {
        return Ok(None);
    }

    let validated = triage.validated(finding)?;
    Ok((validated.judgement.verdict == Verdict::WrongCode).then_some(validated))
}

fn search(triage: &Triage, real: RealCode, finding: &Finding) -> Result<Explanation> {
    let trial = Trial::new(triage.lab, triage.host, finding, None).resuming(real.progress);
    explain::explain(&trial, triage.known, Effort::Search, triage.care)
}

/// The place of the first of `closers` that closes the gap in the whole file, and its evidence there.
fn first_to_hold(
    triage: &Triage,
    real: RealCode,
    file: &Finding,
    closers: &[Closer],
) -> Result<Option<(usize, Closer)>> {
    let trial = Trial::new(triage.lab, triage.host, file, None);

    for (place, closer) in closers.iter().enumerate().take(TRIED_ON_FILE) {
        let culprit = &closer.culprit;
        let toggled = file.judgement.side(culprit.side).build.with(&culprit.flags);
        trial.remember(culprit, (real.compile)(&toggled)?);

        if let Some(in_file) = trial.weigh_known(closer)? {
            return Ok(Some((place, in_file)));
        }
    }
    Ok(None)
}
