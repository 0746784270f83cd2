//! `check` and `explain`: both judge one program, and print each of its judgements.

use anyhow::Result;

use super::args::{CheckArgs, ExplainArgs};
use super::progress::with_progress;
use super::{Exit, Out, files, json, text, values};
use crate::commands::{Env, Target, check, refuse_if_rejected, triage};
use crate::domain::{Finding, Problem};

pub fn check(env: &Env, args: &CheckArgs, out: Out) -> Result<Exit> {
    let parent = match &args.parent {
        Some(path) => Some(check::load(env, path, &args.context)?),
        None => None,
    };
    let parent = parent.as_deref();
    let program = check::load(env, &args.file, &args.context)?;

    let mut judged = check::check(env, &program, parent)?;
    if args.validate {
        triage::validate(env, &mut judged)?;
    }

    let is_accepted = |finding: &Finding| finding.judgement.rejection().is_none();
    let is_stored = args.save && judged.iter().any(is_accepted);
    if is_stored {
        check::save(env, parent.as_slice(), &judged)?;
    }

    print_judgements(&judged, is_stored, out)
}

pub fn explain(env: &Env, args: &ExplainArgs, out: Out) -> Result<Exit> {
    let target = check::target(env, &args.target.target, &args.target.context)?;
    let explained = with_progress(env, "explaining", || triage::explain(env, &target))?;
    let is_stored = matches!(target, Target::Finding(_)) && env.settings.flags.suspect.is_none();

    if let Some(path) = &args.output
        && !values::is_standard_output(path)
    {
        let evidence: String = explained
            .iter()
            .filter(|finding| finding.is_found())
            .map(|finding| text::detail(finding, is_stored) + "\n")
            .collect();
        files::write(path, evidence.as_bytes())?;
    }

    // The evidence is what this prints anyway, so `-o -` changes nothing.
    let out = Out {
        is_claimed: false,
        ..out
    };
    Ok(print_judgements(&explained, is_stored, out)?.ignoring_findings())
}

/// Prints a program's judgements, and returns the exit status that they call for.
pub fn print_judgements(judged: &[Finding], is_stored: bool, out: Out) -> Result<Exit> {
    let rejection = rejection_by_all(judged);

    // As text, the judgements of a rejected program would only repeat the error below.
    if out.json || rejection.is_none() {
        for finding in judged {
            let mut object = json::finding(finding, is_stored);
            if let Err(problem) = refuse_if_rejected(finding) {
                object["error"] = json::problem(&problem);
            }

            out.either(&object, || {
                if finding.is_found() || judged.len() == 1 {
                    text::detail(finding, is_stored)
                } else {
                    text::line(finding, is_stored)
                }
            })?;
        }
    }

    if let Some(problem) = rejection {
        out.complain(&problem);
        Ok(Exit::Error)
    } else if judged.iter().any(Finding::is_found) {
        Ok(Exit::Found)
    } else {
        Ok(Exit::Done)
    }
}

/// If every comparison has rejected the program, the reason that the first of them gave.
fn rejection_by_all(judged: &[Finding]) -> Option<Problem> {
    let (first, others) = judged.split_first()?;
    let problem = refuse_if_rejected(first).err()?;

    let others_agree = others
        .iter()
        .all(|finding| refuse_if_rejected(finding).is_err());
    others_agree.then_some(problem)
}
