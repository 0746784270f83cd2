//! `reduce` and `report`.

use std::path::Path;

use anyhow::{Result, bail};

use super::args::TargetArgs;
use super::{Exit, Out, json, judging, text, with_progress};
use crate::commands;
use crate::commands::Env;
use crate::domain::{Problem, counted};
use crate::language;
use crate::report::filing::{self, Format};

pub fn reduce(
    env: &Env,
    target: &TargetArgs,
    with: Option<&str>,
    output: Option<&Path>,
    out: Out,
) -> Result<Exit> {
    if output
        .and_then(|path| path.canonicalize().ok())
        .is_some_and(|path| Path::new(&target.target).canonicalize().ok() == Some(path))
    {
        bail!(Problem::new(
            "-o names the original, which is never changed",
            "name another file"
        ));
    }
    let tool = with
        .map(|command| commands::reduce::reducer(env, command))
        .transpose()?
        .flatten();
    let target = commands::check::target(env, &target.target, &target.context)?;
    let reduction = with_progress(env, "reducing", || {
        commands::reduce::reduce(
            env,
            &commands::reduce::finding_of(env, &target)?,
            tool.as_ref(),
            &|_| {},
        )
    })?;
    let best = &reduction.best;
    let [before, after] =
        [&reduction.start, best].map(|finding| language::tokens(finding.program.source()).len());
    let mut object = json::finding(best, true);
    (object["start"], object["tokens"]) = (
        serde_json::json!(reduction.start.id().as_str()),
        serde_json::json!({ "before": before, "after": after }),
    );
    out.either(&object, || {
        format!(
            "{}\n  {before} → {after} tokens\n\n{}",
            text::detail(best, true),
            best.program.text().trim_end()
        )
    })?;
    judging::write_source(&best.program, output, out)?;
    reduction.stopped.map_or(Ok(Exit::Done), Err)
}

pub fn report(
    env: &Env,
    id: &str,
    format: Option<Format>,
    folder: Option<&Path>,
    out: Out,
) -> Result<Exit> {
    let report = with_progress(env, "reducing", || {
        commands::report::report(
            env,
            &commands::inbox::finding(&env.workspace, id)?,
            folder,
            &|_| {},
        )
    })?;
    let (filing, finding) = (&report.filing, &report.filing.finding);
    report
        .warning
        .iter()
        .for_each(|warning| out.note(&format!("note: {warning}")));
    if !filing.may_link {
        out.note(
            "note: this is your own source, so there is no Compiler Explorer link; --share adds it",
        );
    }
    let object = serde_json::json!({ "id": finding.id().as_str(),
        "cause": finding.cause().as_str(),
        "title": filing::title(finding),
        "folder": report.folder.to_string_lossy(),
        "text": filing.text(format.unwrap_or(filing.format())),
        "compiler_explorer": filing.compiler_explorer(),
        "tracker": filing.tracker(),
    });
    let whereabouts = || {
        let search = filing
            .tracker()
            .map(|address| format!("\nlook for duplicates: {address}"))
            .unwrap_or_default();
        format!(
            "{}\nwrote {}{search}",
            filing::title(finding),
            report.folder.display()
        )
    };
    out.either(&object, || {
        format.map_or_else(whereabouts, |format| {
            filing.text(format).trim_end().to_owned()
        })
    })?;
    Ok(Exit::Done)
}

pub fn report_all(env: &Env, folder: Option<&Path>, out: Out) -> Result<Exit> {
    let (index, count, unreduced) =
        with_progress(env, "writing", || commands::report::report_all(env, folder))?;
    if unreduced > 0 {
        out.note(&format!(
            "note: not yet reduced: {unreduced}; `bloathound report ID` reduces one, and a campaign all"
        ));
    }
    let object = serde_json::json!({ "index": index.to_string_lossy(), "reports": count });
    out.either(&object, || {
        format!(
            "wrote {}, of {}",
            index.display(),
            counted(count as u64, "report")
        )
    })?;
    Ok(Exit::Done)
}
