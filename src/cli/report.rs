//! `report`: writes a report that is ready to file, for one finding or for every open cause.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::args::ReportArgs;
use super::progress::with_progress;
use super::{Exit, Out};
use crate::commands::{Env, Report, inbox, report};
use crate::domain::counted;
use crate::report::filing::Format;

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
    })
}

/// A report's title, where it was written, and where to look for duplicates of it.
fn whereabouts(report: &Report) -> String {
    let title = report.filing.title();
    let mut text = format!("{title}\nwrote {}", report.folder.display());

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
