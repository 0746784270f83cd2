//! `list`, `show`, `mark` and `stats`.

use std::path::Path;

use anyhow::Result;

use super::{Exit, Out, json, judging, text};
use crate::commands;
use crate::commands::{Env, Filter, Listing, SortOrder};
use crate::domain::{CauseId, Status};
use crate::report;

pub fn list(
    env: &Env,
    findings: bool,
    filter: Option<&str>,
    order: SortOrder,
    out: Out,
) -> Result<Exit> {
    let filter = Filter::parse(filter.unwrap_or("all"));
    let Some(listing) = Listing::read(env, &filter, order)? else {
        out.note(&format!(
            "there is no workspace in {} yet; `bloathound run` makes one",
            env.workspace.dir().display()
        ));
        return Ok(Exit::Done);
    };
    for name in listing.unknown_generators()? {
        out.warn(&format!(
            "there is no generator `{name}`; `bloathound stats` lists them"
        ));
    }

    if findings {
        listing.each_finding(|cause, finding| {
            let line = || format!("{}  {}", cause.id.short(), text::line(finding, true));
            out.either(&json::finding(finding, true), line)
        })?;
        return Ok(Exit::Done);
    }

    if !out.json {
        out.text(text::CAUSE_HEADING)?;
    }
    for cause in listing.causes()? {
        out.either(&json::cause(cause), || text::cause(cause))?;
    }
    Ok(Exit::Done)
}

pub struct Extras {
    pub assembly: bool,
    pub chain: bool,
    pub matrix: bool,
    pub log: bool,
}

pub fn show(env: &Env, id: &str, extras: Extras, output: Option<&Path>, out: Out) -> Result<Exit> {
    let finding = commands::inbox::judged(env, id)?;
    let background = commands::inbox::background(&env.workspace, &finding)?;
    let stored = commands::inbox::finding(&env.workspace, id).is_ok();
    judging::write_source(&finding.program, output, out)?;
    let (mut object, measure) = (json::finding(&finding, stored), &finding.judgement.measure);
    object["program"] = serde_json::json!(finding.program.id().as_str());
    let mut parts = vec![text::detail(&finding, stored)];
    if !out.is_claimed {
        parts.push(report::excerpt(&finding).trim_end().to_owned());
    }
    if let Some(cause) = background.cause.filter(|_| stored) {
        parts.insert(
            0,
            format!("{}\n{}", text::CAUSE_HEADING, text::cause(&cause)),
        );
    }
    if extras.assembly {
        parts.push(report::plain::assembly(&finding));
        object["assembly"] = parts.last().cloned().into();
    }
    if extras.chain {
        let chain = commands::chain::chain(&env.workspace, &finding)?;
        parts.push(text::chain(&chain));
        object["chain"] = chain.steps.iter().map(json::chain_step).collect();
    }
    if extras.matrix {
        let matrix = commands::check::matrix(env, &finding.program)?;
        parts.push(text::matrix(&matrix, measure));
        object["matrix"] = matrix
            .rows
            .iter()
            .flat_map(|(_, cells)| cells)
            .map(|cell| json::side(cell, measure))
            .collect();
    }
    if extras.log {
        let log = background.log;
        // The details above have the IR already.
        parts.push(log[..log.len() - report::parting(&finding).len()].join("\n"));
        object["log"] = log.into();
    }
    out.either(&object, || parts.join("\n\n"))?;
    Ok(Exit::Done)
}

pub fn mark(
    env: &Env,
    ids: &[String],
    status: Status,
    note: Option<&str>,
    out: Out,
) -> Result<Exit> {
    let causes: Vec<CauseId> = ids
        .iter()
        .map(|id| Ok(commands::inbox::cause(&env.workspace, id)?.id))
        .collect::<Result<_>>()?;
    commands::inbox::mark(&env.workspace, &causes, status, note)?;
    for id in &causes {
        let cause = commands::inbox::cause(&env.workspace, id.as_str())?;
        out.either(&json::cause(&cause), || text::cause(&cause))?;
    }
    Ok(Exit::Done)
}

pub fn stats(env: &Env, csv: bool, out: Out) -> Result<Exit> {
    let stats = commands::stats::stats(&env.workspace)?;
    match (csv, out.json) {
        (true, _) => out.bytes(&stats.csv()?)?,
        (_, true) => stats
            .rows
            .iter()
            .try_for_each(|row| out.either(row, String::new))?,
        _ => out.text(&stats.table())?,
    }
    Ok(Exit::Done)
}
