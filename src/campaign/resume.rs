//! Picks a campaign up where its workspace left it.

use anyhow::Result;

use super::coordinator::Coordinator;
use super::plan::Plan;
use super::scheduler::Scheduler;
use super::task::Found;
use crate::domain::{Comparison, Finding, Seed};
use crate::generate::{Candidate, Feedback};
use crate::store::{Key, Store};
use crate::toolchain::Lab;
use crate::{explain, language};

/// So many of the best causes are offered to the generators, and queued for what triage owes them.
const CAUSES_PICKED_UP: usize = 500;

pub fn resume(plan: Plan, store: &Store) -> Result<Coordinator> {
    // Requests that were left for an earlier owner are stale.
    store.take_requests()?;

    let own_seed = store
        .get(Key::SEED)?
        .unwrap_or_else(|| Seed(rand::random()).nth(0));
    store.write(|writer| writer.set(Key::SEED, &own_seed))?;

    let ids: Vec<_> = plan
        .generators
        .iter()
        .map(|generator| generator.traits().id.clone())
        .collect();
    let status = store.get(Key::STATUS)?.unwrap_or_default();
    let cursors = store.get(Key::CURSORS)?.unwrap_or_default();
    let mut scheduler = Scheduler::new(
        plan.policy,
        plan.seed.unwrap_or(own_seed),
        status,
        cursors,
        &ids,
    );
    for (family, culprit) in store.culprits()? {
        scheduler.recall_culprit(family, &culprit);
    }
    let coordinator = Coordinator::new(plan, scheduler);

    let causes = store.causes()?;
    for cause in causes
        .iter()
        .filter(|cause| cause.status.is_active() && cause.intended.is_none())
        .take(CAUSES_PICKED_UP)
    {
        pick_up(&coordinator, store, store.finding(&cause.best)?)?;
    }

    // Picking up may start compilers, which would wait for as long as a pause lasts.
    let plan = &coordinator.plan;
    plan.lab.control.pause(plan.starts_paused);
    Ok(coordinator)
}

/// A stored finding runs only under a comparison of this campaign, and with a harmless context. A
/// campaign can't stop to ask the user about anything else.
fn pick_up(coordinator: &Coordinator, store: &Store, finding: Finding) -> Result<()> {
    let plan = &coordinator.plan;
    let context = finding.program.context();
    if !language::is_plain_context(context) {
        return Ok(());
    }
    coordinator.tell_generators(&Feedback::BestOfCause(&finding));

    let pins = coordinator.scheduler().pins();
    let lab = plan.lab.pinned(pins.clone());
    let is_ours = plan.policy.triage
        && finding.judgement.measure == plan.measure
        && plan.comparisons.iter().any(|ours| {
            was_found_under(&finding, ours) || is_about_a_pass_of(plan, &finding, ours)
        })
        && compilers_are_the_same(&lab, &finding);
    if !is_ours {
        return Ok(());
    }

    let parent = finding
        .judgement
        .against
        .as_ref()
        .map(|id| store.program(id))
        .transpose()?;
    let is_harmless = parent.iter().all(|parent| parent.context() == context)
        && (finding.is_reduced || explain::has_known_flags(&lab, &finding)?);
    if is_harmless {
        let candidate = Candidate {
            ancestors: parent.into_iter().collect(),
            ..Candidate::new((*finding.program).clone(), Vec::new())
        };
        coordinator.scheduler().pick_up(
            &Found::new(finding, candidate, None, pins),
            coordinator.now(),
        );
    }
    Ok(())
}

/// A reduced finding has a threshold of its own, and only the reference that counted.
fn was_found_under(finding: &Finding, ours: &Comparison) -> bool {
    let theirs = &finding.judgement.comparison;
    let measured = finding.judgement.sides().map(|side| &side.build);
    let has_only_our_builds = theirs
        .builds()
        .chain(measured)
        .all(|build| ours.builds().any(|own| own == build));

    ours.kind == theirs.kind
        && ours.language == theirs.language
        && ours.suspect == theirs.suspect
        && (finding.is_reduced || ours.threshold == theirs.threshold)
        && has_only_our_builds
}

/// Whether it is a real function that one of a suspect's own passes has made larger.
fn is_about_a_pass_of(plan: &Plan, finding: &Finding, ours: &Comparison) -> bool {
    finding.program.origin.cut_from.is_some()
        && finding.judgement.comparison.suspect == ours.suspect
        && plan.lab.trust.check(finding.commands()).is_ok()
}

fn compilers_are_the_same(lab: &Lab, finding: &Finding) -> bool {
    let sides = finding.judgement.sides();
    sides.iter().all(|side| {
        lab.identify(&side.build)
            .is_ok_and(|now| now == side.compiler)
    })
}
