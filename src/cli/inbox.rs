//! `list`, `show`, `mark` and `stats`.

use std::path::Path;

use anyhow::Result;

use super::{Exit, Out, json, judging, text};
use crate::commands::{Filter, Hound, Order};
use crate::domain::{CauseId, Status};
use crate::report;
use crate::store::Store;

pub fn list(
    hound: &Hound,
    findings: bool,
    filter: Option<&str>,
    order: Order,
    out: Out,
) -> Result<Exit> {
    let Some(store) = Store::open(hound.dir())? else {
        out.note(&format!(
            "there is no workspace in {} yet; `bloathound run` makes one",
            hound.dir().display()
        ));
        return Ok(Exit::Done);
    };
    let filter = Filter::parse(filter.unwrap_or("all"));
    let mut causes = Vec::new();
    for cause in store
        .causes()?
        .into_iter()
        .filter(|cause| filter.matches(cause))
    {
        if findings || hound.lists_cause(&store, &cause)? {
            causes.push(cause);
        }
    }
    for name in hound.unknown_generators(&store)? {
        out.warn(&format!(
            "there is no generator `{name}`; `bloathound stats` lists them"
        ));
    }
    causes.sort_by(|a, b| order.score(b).total_cmp(&order.score(a)));
    if !findings && !out.json {
        out.text(text::CAUSE_HEADING)?;
    }
    for cause in &causes {
        if !findings {
            out.either(&json::cause(cause), || text::cause(cause))?;
            continue;
        }
        for row in store.findings_of(&cause.id)? {
            hound.lab.control.check()?;
            if !hound.lists_finding(&store, cause, &row)? {
                continue;
            }
            let finding = store.finding(&row.id)?;
            out.either(&json::finding(&finding, true), || {
                format!("{}  {}", cause.id.short(), text::line(&finding, true))
            })?;
        }
    }
    Ok(Exit::Done)
}

pub struct Extras {
    pub assembly: bool,
    pub chain: bool,
    pub matrix: bool,
    pub log: bool,
}

pub fn show(
    hound: &Hound,
    id: &str,
    extras: Extras,
    output: Option<&Path>,
    out: Out,
) -> Result<Exit> {
    let (store, finding) = (hound.store()?, hound.judged(id)?);
    let stored = hound.finding(id).is_ok();
    judging::write_source(&finding.program, output, out)?;
    let (mut object, measure) = (json::finding(&finding, stored), &finding.judgement.measure);
    object["program"] = serde_json::json!(finding.program.id());
    let mut parts = vec![text::detail(&finding, stored)];
    if !out.is_claimed {
        parts.push(report::excerpt(&finding).trim_end().to_owned());
    }
    if stored && finding.is_found() {
        let cause = store.cause(&finding.cause())?;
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
        let chain = hound.chain(&store, &finding)?;
        parts.push(text::chain(&chain));
        let step = |step: &crate::commands::ChainStep| {
            let (origin, gap) = (
                &step.program.origin,
                step.judged
                    .as_ref()
                    .and_then(|judged| judged.judgement.gap()),
            );
            serde_json::json!({ "program": step.program.id(), "parent": origin.parent, "mutation": origin.mutation, "gap": gap })
        };
        object["chain"] = chain.steps.iter().map(step).collect();
    }
    if extras.matrix {
        let matrix = hound.matrix(&finding.program)?;
        parts.push(text::matrix(&matrix, measure));
        object["matrix"] = matrix
            .rows
            .iter()
            .flat_map(|(_, cells)| cells)
            .map(|cell| json::side(cell, measure))
            .collect();
    }
    if extras.log {
        let log = hound.history(&store, &finding)?;
        // The details above have the IR already.
        parts.push(log[..log.len() - report::parting(&finding).len()].join("\n"));
        object["log"] = log.into();
    }
    out.either(&object, || parts.join("\n\n"))?;
    Ok(Exit::Done)
}

pub fn mark(
    hound: &Hound,
    ids: &[String],
    status: Status,
    note: Option<&str>,
    out: Out,
) -> Result<Exit> {
    let causes: Vec<CauseId> = ids
        .iter()
        .map(|id| Ok(hound.cause(id)?.id))
        .collect::<Result<_>>()?;
    hound.mark(&causes, status, note)?;
    for id in &causes {
        let cause = hound.cause(id.as_str())?;
        out.either(&json::cause(&cause), || text::cause(&cause))?;
    }
    Ok(Exit::Done)
}

pub fn stats(hound: &Hound, csv: bool, out: Out) -> Result<Exit> {
    let stats = hound.stats()?;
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
