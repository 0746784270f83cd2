//! `campaign`: the state of a running campaign, and all that the explorer can ask of one.

use anyhow::{Result, bail};

use super::args::Steer;
use super::{Exit, Out, json, values};
use crate::commands::steer::{self, Edit};
use crate::commands::{Env, Purpose, comparisons};
use crate::domain::{CampaignStatus, GeneratorState, Problem, Request, counted, grouped};
use crate::toolchain::label;

/// It returns once the campaign has obeyed, so that a script's next command sees the change.
pub fn campaign(env: &Env, action: Option<Steer>, out: Out) -> Result<Exit> {
    let before = steer::status(&env.workspace)?;
    let requests = match action {
        Some(action) => ask(env, &before, action)?,
        None => Vec::new(),
    };

    let status = steer::wait_for(&env.workspace, &requests, &env.lab.control)?;
    out.either(&json::campaign(&status), || describe(&status))?;
    Ok(Exit::Done)
}

/// Leaves the requests for `action`, and gives them.
fn ask(env: &Env, status: &CampaignStatus, action: Steer) -> Result<Vec<Request>> {
    let edit = |edit| {
        let all = steer::edit_comparisons(env, status.comparisons.clone(), edit)?;
        Ok(vec![Request::Comparisons(all)])
    };

    let requests = match action {
        Steer::Pause { name } => pause(status, name.as_deref(), true)?,
        Steer::Resume { name } => pause(status, name.as_deref(), false)?,
        Steer::Weight { name, weight } => {
            let ids = steer::generators_called(status, &values::generator(&name))?;
            ids.into_iter()
                .map(|id| Request::Weight(id, weight))
                .collect()
        }
        Steer::Add => {
            let Some(new) = comparisons::flagged_comparison(env, Purpose::Campaign)? else {
                bail!(Problem::new(
                    "there is no comparison to add",
                    "name its builds with --suspect and --reference"
                ));
            };
            return edit(Edit::Add {
                new: Box::new(new),
                replaces: None,
            });
        }
        Steer::Remove { id } => return edit(Edit::Remove(steer::comparison_called(status, &id)?)),
        Steer::Only { id } => return edit(Edit::KeepOnly(steer::comparison_called(status, &id)?)),
    };

    for request in &requests {
        steer::request(&env.workspace, request)?;
    }
    Ok(requests)
}

fn pause(status: &CampaignStatus, generator: Option<&str>, paused: bool) -> Result<Vec<Request>> {
    let Some(name) = generator else {
        return Ok(vec![Request::Pause(paused)]);
    };

    let ids = steer::generators_called(status, &values::generator(name))?;
    Ok(ids
        .into_iter()
        .map(|id| Request::PauseGenerator(id, paused))
        .collect())
}

fn describe(status: &CampaignStatus) -> String {
    let state = if status.paused { "paused" } else { "running" };
    let mut lines = vec![format!(
        "{state}, with {}",
        counted(status.workers as u64, "worker")
    )];

    let names = status.generators.iter().map(|row| row.id.to_string().len());
    let width = names.max().unwrap_or(0).max("generator".len());
    lines.push(format!(
        "\n{:width$}  weight    programs  findings  state",
        "generator"
    ));
    for row in &status.generators {
        let state = match row.state.lack() {
            Some(what) => format!("needs {what}"),
            None if row.state == GeneratorState::Paused => "paused".to_owned(),
            None => "running".to_owned(),
        };
        let programs = grouped(row.tally.programs);
        let findings = grouped(row.tally.findings);
        lines.push(format!(
            "{:width$}  {:>6}  {programs:>10}  {findings:>8}  {state}",
            row.id, row.weight
        ));
    }

    lines.push("\nid        kind       comparison".to_owned());
    for comparison in &status.comparisons {
        lines.push(format!(
            "{}  {:<9}  {}",
            comparison.id().short(),
            comparison.kind,
            label::comparison(comparison)
        ));
    }
    lines.join("\n")
}
