//! Validates and explains findings at the user's request.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Env, Target, Workspace, check, history};
use crate::date;
use crate::domain::{Culprit, Explanation, Finding, Judgement, Problem, Program};
use crate::explain::{self, Care, Effort, Reach, Trial};
use crate::judge::{Judge, Subject};
use crate::toolchain::Lab;
use crate::validate;

/// Checks and runs the program of `findings`, which may turn one into wrong code.
pub fn validate(env: &Env, findings: &mut [Finding]) -> Result<()> {
    let Some(first) = findings.first() else {
        return Ok(());
    };

    let host = env.machine.host(&env.lab, first.program.language())?;
    validate::validate(&env.lab, &host, findings)
}

/// Finds the culprit of each of the target's findings. What is learnt of a stored finding is
/// stored too, with its validity.
pub fn explain(env: &Env, target: &Target) -> Result<Vec<Finding>> {
    if let Target::Finding(stored) = target
        && !env.overrides_stored()
    {
        return Ok(vec![explain_stored(env, stored)?]);
    }

    let mut findings = check::check(env, target.program(), None)?;
    // Wrong code shows only when it is run, and has no culprit to look for.
    env.lab.control.report("running it");
    validate(env, &mut findings)?;

    let mut known = known_culprits(&env.workspace)?;
    for finding in findings.iter_mut().filter(|finding| finding.is_found()) {
        finding.explanation = Some(search_for_culprit(env, finding, None, &known)?);
        env.workspace.label(finding);
        known.extend(finding.culprit().cloned());
    }
    Ok(findings)
}

fn explain_stored(env: &Env, stored: &Finding) -> Result<Finding> {
    check::refuse_if_rejected(stored)?;
    if !stored.is_found() {
        bail!(Problem::new(
            "this step has the verdict none, so there is nothing to explain",
            "choose one whose suspect is larger"
        ));
    }

    let parent = trusted_parent(&env.workspace, &env.lab, stored)?;
    let subject = Subject {
        program: &stored.program,
        parent: parent.as_deref(),
    };
    let before = &stored.judgement;
    let now = Judge::new(&before.measure).judge(&env.lab, subject, &before.comparison)?;

    let mut finding = stored.clone();
    let explanation = if now.sizes() == before.sizes() {
        if validate::is_pending(&finding) {
            env.lab.control.report("running it");
            validate(env, std::slice::from_mut(&mut finding))?;
        }
        let known = known_culprits(&env.workspace)?;
        search_for_culprit(env, &finding, parent.as_deref(), &known)?
    } else {
        explain_changed_sizes(env, stored, now, parent.as_deref())?
    };
    finding.explanation = Some(explanation);
    env.workspace.label(&mut finding);

    if env.workspace.is_read_only() {
        return Ok(finding);
    }
    check::save(env, &[], std::slice::from_ref(&finding))?;
    history::date_if_alike(env, finding)
}

/// Sizes that differ from the stored ones are explained only by a build whose output varies from
/// run to run. Fails if neither build's does.
fn explain_changed_sizes(
    env: &Env,
    stored: &Finding,
    now: Judgement,
    parent: Option<&Program>,
) -> Result<Explanation> {
    let fresh = Finding::new(Arc::clone(&stored.program), now);
    let host = env.machine.host(&env.lab, stored.program.language())?;
    let trial = Trial::new(&env.lab, &host, &fresh, parent);

    match trial.unsteady_side(Care::Thorough)? {
        Some(side) => Ok(Explanation::of_unsteady(side)),
        None => bail!(Problem::new(
            "the compilers no longer give this finding's figures",
            "`bloathound rerun` shows what they give now"
        )),
    }
}

fn search_for_culprit(
    env: &Env,
    finding: &Finding,
    parent: Option<&Program>,
    known: &[Culprit],
) -> Result<Explanation> {
    let host = env.machine.host(&env.lab, finding.program.language())?;
    let trial = Trial::new(&env.lab, &host, finding, parent);

    let mut explanation = explain::explain(&trial, known, Effort::Search, Care::Thorough)?;

    let step = date::step(&env.lab, &host, finding)?;
    explain::decide(&trial, step.as_ref(), Reach::Decision, &mut explanation)?;
    Ok(explanation)
}

/// The program that a finding's reference compiles, if that is another than its own.
///
/// All that either program would run is checked at once, so that the user is not asked again
/// half-way.
pub(super) fn trusted_parent(
    workspace: &Workspace,
    lab: &Lab,
    finding: &Finding,
) -> Result<Option<Arc<Program>>> {
    let parent = match &finding.judgement.against {
        Some(id) => Some(workspace.store()?.program(id)?),
        None => None,
    };

    let parent_context = parent.as_deref().map(Program::context);
    lab.trust.check(finding.commands().chain(parent_context))?;
    Ok(parent)
}

pub(super) fn known_culprits(workspace: &Workspace) -> Result<Vec<Culprit>> {
    let Some(store) = workspace.open()? else {
        return Ok(Vec::new());
    };

    let culprits = store.culprits()?;
    Ok(culprits.into_iter().map(|(_, culprit)| culprit).collect())
}
