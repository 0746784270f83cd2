//! Finds witnesses: functions of real code that suffer from the same fault as a finding.
//!
//! The same flag is not enough, since almost any flag moves a large function by a few bytes. `fault`
//! has what a witness must share, and `search` finds those that do.

mod fault;
mod search;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;

pub use fault::{Fault, obstacle};
pub use search::Search;

use crate::domain::{Finding, NetEffect, Testimony, Unit};
use crate::suite::{Project, Suite};
use crate::toolchain::Lab;
use crate::validate::Host;

/// Whether one of these projects has yet to be searched for the finding.
pub fn is_due(finding: &Finding, projects: &[String]) -> bool {
    let is_unsearched = match finding.testimony() {
        Some(testimony) => testimony.lacks_any(projects),
        None => !projects.is_empty(),
    };
    is_unsearched && obstacle(finding).is_none()
}

/// Searches the projects that have not been searched. `on_project` hears of all that is known after
/// each, and says whether to go on.
pub fn seek(
    lab: &Lab,
    host: &Host,
    suite: &Suite,
    finding: &Finding,
    mut on_project: impl FnMut(&Testimony) -> Result<bool>,
) -> Result<()> {
    let mut testimony = finding.testimony().cloned().unwrap_or_default();
    testimony.since = finding.since().map(String::from);

    let fault = match Fault::of(lab, host, finding)? {
        Ok(fault) => fault,
        Err(obstacle) => {
            testimony.obstacle = Some(obstacle.to_owned());
            return on_project(&testimony).map(drop);
        }
    };

    for project in in_order(suite, &fault) {
        if testimony.searched.contains(&project.name) {
            continue;
        }
        lab.control.report(format!(
            "{}, {} found",
            project.name,
            testimony.witnesses.len()
        ));

        let search = Search {
            lab,
            host,
            suite,
            fault: &fault,
            project: &project,
        };
        testimony.witnesses.extend(search.witnesses()?);
        testimony
            .witnesses
            .sort_by_key(|witness| Reverse(witness.gap));
        testimony.searched.push(project.name.clone());
        testimony.net = None;

        if !on_project(&testimony)? {
            break;
        }
    }
    Ok(())
}

/// A fault that was found in a real function is likeliest to be in that project again.
fn in_order(suite: &Suite, fault: &Fault) -> Vec<Arc<Project>> {
    let mut projects = suite.projects();
    let made_from = fault.program.origin.cut_from.as_ref();

    projects
        .sort_by_key(|project| made_from.is_none_or(|function| function.project != project.name));
    projects
}

/// What the finding's culprit does to the whole suite. Its flags must be known to its compiler.
pub fn net_effect(lab: &Lab, suite: &Suite, finding: &Finding) -> Result<Option<NetEffect>> {
    let Some(culprit) = finding.culprit() else {
        return Ok(None);
    };
    let side = finding.judgement.side(culprit.side);
    let builds = [side.build.clone(), side.build.with(&culprit.flags)];
    let mut net = NetEffect::default();

    for project in suite.projects() {
        lab.control.report(format!(
            "{} with and without {}",
            project.name,
            culprit.flags.join(" ")
        ));

        let both = |unit: &&Unit| {
            let [plain, toggled] = builds
                .each_ref()
                .map(|build| suite.sizes(lab, build, &project, unit));
            Ok(plain?.ok().zip(toggled?.ok()))
        };
        let made = lab.map(&project.units_for(&side.compiler), both)?;
        net.projects += u64::from(made.iter().any(Option::is_some));

        for (plain, toggled) in made.into_iter().flatten() {
            net.plain += plain.judged(&finding.judgement.measure);
            net.toggled += toggled.judged(&finding.judgement.measure);

            for (name, before) in &plain.functions {
                let after = toggled.functions.get(name).unwrap_or(before);
                net.smaller += u64::from(after < before);
                net.larger += u64::from(after > before);
            }
        }
    }
    Ok((net.projects > 0).then_some(net))
}
