//! Looks for a finding's witnesses at the user's request, and opens them.

use std::sync::Arc;

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::notebook::Notebook;
use super::{Env, check, suite, triage};
use crate::date;
use crate::domain::{Comparison, Finding, Kind, Problem, Program, Testimony, Threshold, Witness};
use crate::explain::{self, Care};
use crate::judge::Judge;
use crate::triage::{Case, Learnt, Triage, TriageStage};
use crate::witness;

/// Whether the culprit's effect on the whole suite is measured too. That compiles all of it once more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Net {
    Measured,
    Skipped,
}

/// Searches the projects that have not been searched, and the user's own again. Each step is stored.
pub fn seek(env: &Env, finding: &Finding, net: Net) -> Result<Finding> {
    env.suite.look_again();
    if env.suite.names().is_empty() {
        bail!(suite::none_at_hand());
    }
    if let Some(obstacle) = witness::obstacle(finding) {
        let hint = if finding.is_reduced {
            "choose another cause"
        } else {
            "`bloathound reduce` does that"
        };
        bail!(Problem::new(
            format!("no witness can be told: {obstacle}"),
            hint
        ));
    }
    triage::trusted_parent(&env.workspace, &env.lab, finding)?;

    let latest = Mutex::new(to_go_on_from(env, finding));
    let notebook = Notebook::new(env);
    let keep = |finding: &Finding| {
        latest.lock().clone_from(finding);
        if env.workspace.is_read_only() {
            Ok(())
        } else {
            notebook.note(&Learnt::Finding(finding))
        }
    };

    let triage = Triage {
        lab: &env.lab,
        host: &*env.machine.host(&env.lab, finding.program.language())?,
        suite: &env.suite,
        known: &[],
        care: Care::Thorough,
        tool: None,
    };
    let start = latest.lock().clone();
    triage.run(
        TriageStage::Witness,
        &[Case::new(&start, None)],
        &|_, learnt| match learnt {
            Learnt::Finding(finding) => keep(finding),
            _ => Ok(()),
        },
    )?;

    let mut finding = latest.lock().clone();
    if net == Net::Measured && explain::has_known_flags(&env.lab, &finding)? {
        let effect = witness::net_effect(&env.lab, &env.suite, &finding)?;
        if let Some(testimony) = testimony_of(&mut finding) {
            testimony.net = effect;
        }
        keep(&finding)?;
    }
    Ok(finding)
}

/// The same for the best finding of each open cause that can have witnesses, the first of the inbox first.
pub fn seek_for_all(env: &Env, mut tell: impl FnMut(Result<Finding>) -> Result<()>) -> Result<()> {
    if env.suite.names().is_empty() {
        bail!(suite::none_at_hand());
    }

    let store = env.workspace.store()?;
    for cause in store.causes()? {
        if !cause.status.is_active() || !cause.is_reduced || cause.intended.is_some() {
            continue;
        }

        let finding = store.finding(&cause.best)?;
        if witness::obstacle(&finding).is_none() {
            let sought = seek(env, &finding, Net::Skipped);
            env.lab.control.check()?;
            tell(sought)?;
        }
    }
    Ok(())
}

/// Whether [`seek`] could tell anything of the finding.
pub(super) fn can_be_sought(env: &Env, finding: &Finding) -> bool {
    witness::obstacle(finding).is_none() && !env.suite.names().is_empty()
}

fn testimony_of(finding: &mut Finding) -> Option<&mut Testimony> {
    finding.explanation.as_mut()?.testimony.as_mut()
}

/// The user's own projects may have changed, and what stood in the way may be gone.
fn to_go_on_from(env: &Env, stored: &Finding) -> Finding {
    let projects = env.suite.projects();
    let is_own = |name: &String| projects.iter().any(|one| one.is_own && one.name == *name);
    let mut finding = stored.clone();

    if let Some(testimony) = testimony_of(&mut finding) {
        testimony.obstacle = None;
        testimony.searched.retain(|name| !is_own(name));
        testimony
            .witnesses
            .retain(|one| !is_own(&one.function.project));
    }
    finding
}

/// A witness, cut out with what it needs. `None` if its project is not at hand.
pub fn cut(env: &Env, finding: &Finding, witness: &Witness) -> Result<Option<Program>> {
    env.suite.cut_of(
        &env.lab,
        &finding.judgement.suspect.build,
        &witness.function,
    )
}

/// Judges a witness's cut, with no place in the inbox: against the last good release, or else under the
/// finding's own builds.
pub fn open(env: &Env, finding: &Finding, witness: &Witness) -> Result<Finding> {
    let Some(program) = cut(env, finding, witness)? else {
        bail!(Problem::new(
            format!(
                "{} is not at hand, or no longer has {}",
                witness.function.project, witness.function.name
            ),
            "`bloathound suite fetch` gets the projects"
        ));
    };

    let judgement = &finding.judgement;
    let host = env.machine.host(&env.lab, program.language())?;
    let (kind, reference) = match date::step(&env.lab, &host, finding)? {
        Some([last_good, _]) => (Kind::Version, last_good),
        None => (judgement.comparison.kind, judgement.reference.build.clone()),
    };

    let comparison = Comparison::new(kind, judgement.suspect.build.clone(), vec![reference]);
    let comparison = comparison.with_threshold(Threshold::ANY_GROWTH);
    let judged = Judge::for_reading(&judgement.measure.whole()).judge(
        &env.lab,
        (&program).into(),
        &comparison,
    )?;

    let opened = Finding::new(Arc::new(program), judged);

    // Both builds have just run, and so were trusted.
    env.lab
        .trust
        .note_typed(opened.judgement.reference.build.words());
    check::save_as_step(env, &opened)?;
    Ok(opened)
}
