//! Wrong code: two builds that give different output on inputs that ran clean.

use anyhow::Result;

use super::excuse::Disagreement;
use super::frama_c::{self, Analysis};
use super::rig::{died_of_illegal_instruction, was_stopped};
use super::{Behaviour, Host, Rig};
use crate::domain::{Check, Finding, Note, Validation, Validity, Verdict};
use crate::language::harness::Input;
use crate::process::End;
use crate::toolchain::Lab;

/// So many characters of what a run prints go into a note.
const SHOWN_OUTPUT: usize = 60;

/// Runs both of a finding's objects on the `clean` inputs. If they differ with no excuse, its
/// verdict becomes `wrong-code`.
pub(super) fn compare(
    lab: &Lab,
    rig: &Rig,
    clean: &[Input],
    finding: &mut Finding,
    validation: &mut Validation,
) -> Result<()> {
    let judgement = &mut finding.judgement;
    let suspect_runs = rig.behaviour(lab, &judgement.suspect, clean)?;
    let reference_runs = rig.behaviour(lab, &judgement.reference, clean)?;
    let (Some(suspect_runs), Some(reference_runs)) = (suspect_runs, reference_runs) else {
        return Ok(());
    };

    validation.checks.push(Check::Outputs);
    if suspect_runs == reference_runs {
        return Ok(());
    }

    let disagreement = Disagreement {
        program: &finding.program,
        judgement,
        suspect_runs,
        reference_runs,
    };
    if let Some(excuse) = disagreement.excuse(lab, rig, clean)? {
        let remark = format!("the builds give different output, but {excuse}");
        judgement.notes.push(Note::Remark(remark));
        return Ok(());
    }

    // This takes many seconds, so it is asked last.
    if let Some(analysis) = frama_c::analyse(lab, rig)? {
        validation.checks.push(Check::FramaC);

        if let Analysis::Alarm(alarm) = analysis {
            validation.validity = Validity::Undefined;
            validation.reason = Some(alarm);
            return Ok(());
        }
    }

    if let Some(note) = first_difference(&disagreement) {
        judgement.notes.push(note);
    }
    judgement.verdict = Verdict::WrongCode;
    judgement.signature = "different output".to_owned();
    // What was learnt of its gap says nothing of this fault.
    finding.explanation = None;
    finding.history = None;
    finding.commit = None;
    Ok(())
}

/// Whether a program's two objects do different things, with no word on whether it is clean.
pub fn differs(lab: &Lab, host: &Host, finding: &Finding) -> Result<bool> {
    let program = &*finding.program;
    let judgement = &finding.judgement;
    if judgement.sizes().is_none() {
        return Ok(false);
    }
    let Ok(rig) = Rig::for_builds_of(lab, host, program, judgement)? else {
        return Ok(false);
    };

    let Some(reference) = rig.behaviour(lab, &judgement.reference, &rig.inputs)? else {
        return Ok(false);
    };
    if reference.iter().any(was_stopped) {
        return Ok(false);
    }

    let suspect = rig.behaviour(lab, &judgement.suspect, &rig.inputs)?;
    Ok(suspect.is_some_and(|suspect| suspect != reference))
}

/// What each build does on the first input where they differ.
fn first_difference(disagreement: &Disagreement) -> Option<Note> {
    let (suspect, reference) = disagreement
        .suspect_runs
        .iter()
        .zip(&disagreement.reference_runs)
        .find(|(suspect, reference)| suspect != reference)?;

    let judgement = disagreement.judgement;
    let text = format!(
        "`{}` {}, and `{}` {}",
        judgement.suspect.build,
        describe(suspect),
        judgement.reference.build,
        describe(reference)
    );
    Some(Note::Behaviour {
        text,
        is_illegal: died_of_illegal_instruction(suspect) || died_of_illegal_instruction(reference),
    })
}

fn describe((end, output): &Behaviour) -> String {
    match end {
        End::Exited(0) => {
            let printed = String::from_utf8_lossy(output);
            let start: String = printed.trim().chars().take(SHOWN_OUTPUT).collect();
            format!("prints {start:?}")
        }
        End::Exited(code) => format!("exits with {code}"),
        End::Signalled(signal) => format!("dies of signal {signal}"),
        End::Stopped(_) => "does not end".to_owned(),
    }
}
