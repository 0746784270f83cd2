//! Words what is known of a finding's witnesses.

use crate::domain::{Finding, NetEffect, Witness, counted, grouped, signed};
use crate::witness;

/// One line on what real code loses, or on why that is not known.
pub fn headline(finding: &Finding) -> String {
    let testimony = finding.testimony();
    if let Some(toll) = finding.toll() {
        return toll.to_string();
    }

    let stored_obstacle = testimony.and_then(|testimony| testimony.obstacle.as_deref());
    match (witness::obstacle(finding).or(stored_obstacle), testimony) {
        (Some(obstacle), _) => format!("no witness can be told: {obstacle}"),
        (None, Some(testimony)) => format!(
            "no witness in {}",
            counted(testimony.searched.len() as u64, "project")
        ),
        (None, None) => "no real code has been searched for witnesses".to_owned(),
    }
}

/// What the culprit's toggle does to the whole suite, if that has been measured.
pub fn net_effect(finding: &Finding) -> Option<String> {
    let NetEffect {
        projects,
        plain,
        toggled,
        smaller,
        larger,
    } = finding.testimony()?.net?;
    let culprit = finding.culprit()?;
    let growth = toggled as i64 - plain as i64;

    Some(format!(
        "{} on {} changes {} by {} of {} bytes: it makes {} smaller, and {} larger",
        culprit.flags.join(" "),
        finding.judgement.side(culprit.side).build,
        counted(projects, "project"),
        signed(growth),
        grouped(plain),
        counted(smaller, "function"),
        grouped(larger)
    ))
}

pub fn row(witness: &Witness) -> String {
    let function = &witness.function;
    format!(
        "{:>+6} B  {}  {}, {}",
        witness.gap, function.name, function.project, function.file
    )
}

/// The headline, the net effect, and a row for each witness.
pub fn lines(finding: &Finding) -> Vec<String> {
    let witnesses = finding
        .testimony()
        .into_iter()
        .flat_map(|one| &one.witnesses);

    let mut lines = vec![headline(finding)];
    lines.extend(net_effect(finding));
    lines.extend(witnesses.map(row));
    lines
}
