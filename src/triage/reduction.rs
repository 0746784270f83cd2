//! The stage that reduces a finding.

use anyhow::Result;
use parking_lot::Mutex;

use super::{Case, Learnt, Tell, Triage, real_code};
use crate::date;
use crate::domain::Finding;
use crate::explain::{self, Care};
use crate::guard::{GuardedReduction, Step};
use crate::validate;

/// Tells of each step, and at the end of the smallest that was reached. It does that even if it
/// is stopped on the way, and then returns the error.
pub(super) fn reduce(triage: &Triage, case: &Case, tell: Tell) -> Result<()> {
    let triage = &Triage {
        lab: &triage.lab.remembering(),
        ..*triage
    };
    let prepared = prepare(triage, case.finding)?;

    let latest: Mutex<Option<Step>> = Mutex::new(None);
    let on_step = |step: &Step| {
        tell(Learnt::Step {
            start: &prepared,
            step,
        })?;
        *latest.lock() = Some(step.clone());
        Ok(())
    };
    let reduction = GuardedReduction {
        lab: triage.lab,
        host: triage.host,
        threshold: case.threshold,
        regression: date::step(triage.lab, triage.host, &prepared)?,
        known: triage.known,
        care: triage.care,
        tool: triage.tool,
        on_step: &on_step,
    };

    let mut start = Step {
        finding: prepared.clone(),
        parent: case.parent.clone(),
    };
    // What the user has not had dated keeps its cause's id.
    let dates_result = triage.care == Care::Routine || prepared.history.is_some();
    let ended = reduction.run(&mut start).and_then(|mut result| {
        let dated = if dates_result {
            triage.date_alone(&mut result.finding, result.parent.as_deref())
        } else {
            Ok(())
        };
        on_step(&result).and(dated)
    });

    if let Some(result) = latest.lock().as_ref() {
        tell(Learnt::Reduced {
            start: &start.finding,
            result,
        })?;
    }
    ended
}

/// The finding without any culprit that a stranger's workspace could have made up and, if the user
/// waits for it, with the verdict that running it gives.
fn prepare(triage: &Triage, stored: &Finding) -> Result<Finding> {
    triage.lab.trust.check(
        stored
            .judgement
            .comparison
            .builds()
            .flat_map(|build| build.outside_words()),
    )?;

    let mut finding = stored.clone();
    if !explain::has_known_flags(triage.lab, &finding)? {
        finding.explanation = None;
    }
    if triage.care == Care::Routine || !validate::is_pending(&finding) {
        return Ok(finding);
    }

    triage.lab.control.report("running it");
    if finding.program.origin.is_real() {
        Ok(real_code::as_wrong_code(triage, &finding)?.unwrap_or(finding))
    } else {
        triage.validated(&finding)
    }
}
