//! `report`: writes a report that is ready to file, for one finding or for every open cause.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::ReportArgs;
use super::json::Word;
use super::progress::with_progress;
use super::{Exit, Out};
use crate::commands::{Env, Report, inbox, report};
use crate::domain::counted;
use crate::report::filing::Format;
use crate::toolchain::family::{RegressionTest, TestRun};

pub fn report(env: &Env, args: &ReportArgs, out: Out) -> Result<Exit> {
    let folder = args.output.as_deref();
    let Some(id) = &args.id else {
        return report_all(env, folder, out);
    };

    let report = with_progress(env, "reducing", || {
        let finding = inbox::finding(&env.workspace, id)?;
        report::report(env, &finding, folder, &|_step| {})
    })?;

    if let Some(warning) = &report.warning {
        out.note(&format!("note: {warning}"));
    }
    if !report.filing.may_link {
        out.note(
            "note: this is your own source, so there is no Compiler Explorer link; --share adds it",
        );
    }

    out.either(&as_json(&report, args.format), || match args.format {
        Some(format) => report.filing.text(format).trim_end().to_owned(),
        None => whereabouts(&report),
    })?;
    Ok(Exit::Done)
}

fn as_json(report: &Report, format: Option<Format>) -> Value {
    let filing = &report.filing;
    let finding = &filing.finding;

    json!({
        "id": finding.id().as_str(),
        "cause": finding.cause().as_str(),
        "title": filing.title(),
        "folder": report.folder.to_string_lossy(),
        "text": filing.text(format.unwrap_or(filing.format())),
        "compiler_explorer": filing.compiler_explorer(),
        "tracker": filing.tracker(),
        "fields": BTreeMap::from_iter(filing.fields()),
        "wrong": filing.opinion.as_ref().and_then(|opinion| opinion.wrong).map(Word::word),
        "test": filing.test().map(test_as_json),
    })
}

fn test_as_json(test: &RegressionTest) -> Value {
    let run = |run: &TestRun| json!({ "release": run.release, "tool": run.tool, "flags": run.flags, "size": run.bytes });

    json!({
        "file": test.file.name,
        "runner": test.runner,
        "fails": run(&test.fails),
        "passes": test.passes.iter().map(run).collect::<Value>(),
    })
}

/// A report's title, where it was written, and where to look for duplicates of it.
fn whereabouts(report: &Report) -> String {
    let title = report.filing.title();
    let mut text = format!("{title}\nwrote {}", report.folder.display());

    match report.filing.reproduction.as_ref().map(|made| &made.test) {
        Some(Ok(test)) => text += &format!("\nwith a test for {}: {}", test.runner, test.file.name),
        Some(Err(reason)) => text += &format!("\nwith no test: {reason}"),
        None => {}
    }
    if let Some(address) = report.filing.tracker() {
        text += &format!("\nlook for duplicates: {address}");
    }
    text
}

fn report_all(env: &Env, folder: Option<&Path>, out: Out) -> Result<Exit> {
    let (index, count, unreduced) =
        with_progress(env, "writing", || report::report_all(env, folder))?;

    if unreduced > 0 {
        out.note(&format!(
            "note: not yet reduced: {unreduced}; \
             `bloathound report ID` reduces one, and a campaign all"
        ));
    }

    let object = json!({ "index": index.to_string_lossy(), "reports": count });
    out.either(&object, || {
        let reports = counted(count as u64, "report");
        format!("wrote {}, of {reports}", index.display())
    })?;
    Ok(Exit::Done)
}
