//! Validating and explaining by hand.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::Workspace;
use super::{Env, Target, refuse_if_rejected};
use crate::commands;
use crate::domain::{Culprit, Explanation, Finding, Problem, Program};
use crate::explain::{self, Care, Effort, Trial};
use crate::judge::{Judge, Subject};
use crate::validate;

/// Checks and runs the program of `findings`, which may turn one into wrong code.
pub fn validate(env: &Env, findings: &mut [Finding]) -> Result<()> {
    let Some(language) = findings.first().map(|finding| finding.program.language()) else {
        return Ok(());
    };

    validate::validate(&env.lab, &*env.machine.host(&env.lab, language)?, findings)
}

/// Finds the culprit of each of the target's findings. What is learnt of a stored one is stored, with its validity.
pub fn explain(env: &Env, target: &Target) -> Result<Vec<Finding>> {
    let mut findings = match target {
        Target::Program(program) => commands::check::check(env, program, None)?,
        Target::Finding(finding) if env.overrides_stored() => {
            commands::check::check(env, &finding.program, None)?
        }
        Target::Finding(finding) => {
            return explain_stored(env, finding).map(|finding| vec![finding]);
        }
    };
    // Wrong code shows only when it is run, and has no culprit to look for.
    env.lab.control.report("running it");
    validate(env, &mut findings)?;

    let mut known = known_culprits(&env.workspace)?;
    for finding in findings.iter_mut().filter(|finding| finding.is_found()) {
        find_culprit(env, finding, None, &known)?;
        known.extend(finding.culprit().cloned());
    }
    Ok(findings)
}

/// The program that a finding's reference compiles, if that is another. It asks about all that either would run
/// at once, so that the user is not asked again half-way.
pub(super) fn parent_of(env: &Env, finding: &Finding) -> Result<Option<Arc<Program>>> {
    let parent = finding
        .judgement
        .against
        .as_ref()
        .map(|id| env.workspace.store()?.program(id))
        .transpose()?;
    env.lab.trust.check(
        finding
            .commands()
            .chain(parent.iter().map(|parent| parent.context())),
    )?;
    Ok(parent)
}

fn explain_stored(env: &Env, stored: &Finding) -> Result<Finding> {
    refuse_if_rejected(stored)?;
    if !stored.is_found() {
        bail!(Problem::new(
            "this step has the verdict none, so there is nothing to explain",
            "choose one whose suspect is larger"
        ));
    }
    let parent = parent_of(env, stored)?;
    let now = Judge::new(&stored.judgement.measure).judge(
        &env.lab,
        Subject {
            program: &stored.program,
            parent: parent.as_deref(),
        },
        &stored.judgement.comparison,
    )?;
    let mut finding = stored.clone();
    if stored.judgement.sizes() != now.sizes() {
        let fresh = Finding::new(Arc::clone(&stored.program), now);
        let host = env.machine.host(&env.lab, stored.program.language())?;
        let Some(side) =
            Trial::new(&env.lab, &host, &fresh, parent.as_deref()).unsteady_side(Care::Thorough)?
        else {
            bail!(Problem::new(
                "the compilers no longer give this finding's figures",
                "`bloathound rerun` shows what they give now"
            ));
        };
        finding.explanation = Some(Explanation::of_unsteady(side));
    } else {
        if validate::is_pending(&finding) {
            env.lab.control.report("running it");
            validate(env, std::slice::from_mut(&mut finding))?;
        }
        find_culprit(
            env,
            &mut finding,
            parent.as_deref(),
            &known_culprits(&env.workspace)?,
        )?;
    }
    if !env.workspace.is_read_only() {
        commands::check::save(env, &[], std::slice::from_ref(&finding))?;
    }
    Ok(finding)
}

fn find_culprit(
    env: &Env,
    finding: &mut Finding,
    parent: Option<&Program>,
    known: &[Culprit],
) -> Result<()> {
    let host = env.machine.host(&env.lab, finding.program.language())?;
    let mut explanation = explain::explain(
        &Trial::new(&env.lab, &host, finding, parent),
        known,
        Effort::Search,
        Care::Thorough,
    )?;
    if explanation.unsteady.is_none() {
        explanation.parting = explain::parting(&env.lab, finding, explanation.culprit())?;
    }
    finding.explanation = Some(explanation);
    Ok(())
}

pub(super) fn known_culprits(workspace: &Workspace) -> Result<Vec<Culprit>> {
    let known = workspace
        .open()?
        .map(|store| store.culprits())
        .transpose()?;
    Ok(known
        .unwrap_or_default()
        .into_iter()
        .map(|(_, culprit)| culprit)
        .collect())
}
