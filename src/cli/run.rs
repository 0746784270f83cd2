//! `run`: a campaign with a progress bar, or with an event a line.

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{Exit, Out};
use crate::campaign::{Event, Summary, Until};
use crate::commands;
use crate::commands::Deleted;
use crate::commands::{Env, Launch};
use crate::domain::{Problem, counted};
use crate::process;

const STEPS: u64 = 1000;

pub fn run(env: &Env, until: Until, out: Out) -> Result<Exit> {
    let Launch::Started(campaign) = super::with_progress(env, "starting", || {
        commands::campaign::launch(env, until, false)
    })?
    else {
        bail!(Problem::new(
            format!(
                "another process is running the campaign in {}",
                env.workspace.dir().display()
            ),
            "`bloathound` attaches to it; --dir starts another"
        ));
    };
    let template = if until.programs.is_some() || until.time.is_some() {
        "{elapsed_precise} {bar:20} {wide_msg}"
    } else {
        "{elapsed_precise} {spinner} {wide_msg}"
    };
    let bar = ProgressBar::new(STEPS).with_style(ProgressStyle::with_template(template)?);
    let printed = campaign.events.iter().try_for_each(|event| match event {
        Event::Finding { id, cause } if out.json => bar.suspend(|| {
            out.either(
                &json!({ "event": "finding", "id": id.as_str(), "cause": cause.as_str() }),
                String::new,
            )
        }),
        Event::Reduced { id, cause, start } if out.json => bar.suspend(|| {
            out.either(
                &json!({ "event": "reduced", "id": id.as_str(), "cause": cause.as_str(), "start": start.as_str() }),
                String::new,
            )
        }),
        Event::Finding { .. } | Event::Reduced { .. } => Ok(()),
        Event::Cause { id, title, label } => bar.suspend(|| {
            out.either(
                &json!({ "event": "cause", "id": id.as_str(), "title": title }),
                || format!("{}  {label}", id.short()),
            )
        }),
        Event::Notice(notice) => {
            bar.suspend(|| out.note(&format!("note: {notice}")));
            Ok(())
        }
        Event::Progress(summary) => {
            let by_count = until
                .programs
                .map(|most| summary.tally.programs as f64 / most as f64);
            let by_time = until
                .time
                .map(|most| summary.elapsed.as_secs_f64() / most.as_secs_f64());
            bar.set_position(
                (by_count.unwrap_or(0.0).max(by_time.unwrap_or(0.0)) * STEPS as f64) as u64,
            );
            bar.set_message(words(&summary));
            Ok(())
        }
    });
    campaign.control.cancel();
    let (summary, result) = campaign.finish();
    bar.finish_and_clear();
    printed?;
    // Counts of what is gone would only mislead.
    let result = match result {
        Err(error) if error.is::<Deleted>() => return Err(error),
        result => result,
    };
    let tally = summary.tally;
    let object = json!({
        "event": "summary",
        "programs": tally.programs,
        "compiled": tally.compiled,
        "findings": tally.findings,
        "causes": summary.causes,
        "seconds": summary.elapsed.as_secs_f64(),
        "cpu": { "children": summary.children_cpu.as_secs_f64(), "own": process::own_cpu().as_secs_f64() },
        "coverage": summary.coverage.map(super::json::coverage),
    });
    out.either(&object, || {
        format!(
            "{}; `bloathound` or `bloathound list` shows them",
            words(&summary)
        )
    })?;
    result.map(|()| Exit::Done)
}

fn words(summary: &Summary) -> String {
    let (tally, rate) = (
        summary.tally,
        summary.tally.programs as f64 / summary.elapsed.as_secs_f64().max(0.1),
    );
    let refused = Some(tally.programs - tally.compiled)
        .filter(|&count| count > 0)
        .map(|count| format!(", {count} not compiled"))
        .unwrap_or_default();
    format!(
        "{} ({rate:.0}/s{refused}), {}, {}",
        counted(tally.programs, "program"),
        counted(tally.findings, "finding"),
        counted(summary.causes, "cause")
    )
}
