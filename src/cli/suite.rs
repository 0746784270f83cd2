//! `suite` and `witness`: the real projects, and the search in them.

use anyhow::Result;
use serde_json::json;

use super::args::{SuiteAction, WitnessArgs};
use super::progress::{Spinner, with_progress};
use super::{Exit, Out, json, text};
use crate::commands::suite::{self, Listed, State};
use crate::commands::witnesses::{self, Net};
use crate::commands::{Env, Untrusted, inbox};
use crate::domain::{Finding, Problem};
use crate::report;

pub fn suite(env: &Env, action: Option<SuiteAction>, out: Out) -> Result<Exit> {
    match action {
        None | Some(SuiteAction::List) => list(env, out),
        Some(SuiteAction::Fetch { names }) => fetch(env, &names, out),
    }
}

fn list(env: &Env, out: Out) -> Result<Exit> {
    let projects = suite::list(env);
    for project in &projects {
        print_project(project, out)?;
    }

    if !out.json
        && projects
            .iter()
            .any(|project| project.state == State::NotFetched)
    {
        out.note("`bloathound suite fetch` gets those that are not fetched");
    }
    Ok(Exit::Done)
}

fn fetch(env: &Env, names: &[String], out: Out) -> Result<Exit> {
    let spinner = Spinner::new("fetching");
    let mut exit = Exit::Done;

    let print = |project: Listed| {
        if matches!(project.state, State::Failed(_)) {
            exit = Exit::Error;
        }
        spinner.aside(|| print_project(&project, out))
    };
    spinner.during(env, || suite::fetch(env, names, print))?;
    Ok(exit)
}

fn print_project(project: &Listed, out: Out) -> Result<()> {
    let language = project.language.map(|language| language.name());
    let (files, error) = match &project.state {
        State::NotFetched => (None, None),
        State::AtHand { files } => (Some(files), None),
        State::Failed(why) => (None, Some(why)),
    };

    let object = json!({
        "name": project.name,
        "kind": project.kind,
        "language": language,
        "licence": project.licence,
        "own": project.short_name.is_none(),
        "fetched": files.is_some(),
        "files": files,
        "error": error,
    });
    out.either(&object, || {
        let licence = project.licence.as_deref().unwrap_or_default();
        format!(
            "{:<29} {:<11} {:<4} {licence:<17} {}",
            project.name,
            project.kind,
            language.unwrap_or_default(),
            project.state
        )
    })
}

pub fn witness(env: &Env, args: &WitnessArgs, out: Out) -> Result<Exit> {
    let Some(id) = &args.id else {
        return witness_all(env, out);
    };

    let finding = inbox::finding(&env.workspace, id)?;
    let net = if args.net {
        Net::Measured
    } else {
        Net::Skipped
    };
    print_witnesses(
        &with_progress(env, "searching", || witnesses::seek(env, &finding, net))?,
        out,
    )?;
    Ok(Exit::Done)
}

/// A cause that fails does not stop the others.
fn witness_all(env: &Env, out: Out) -> Result<Exit> {
    let spinner = Spinner::new("searching");
    let mut exit = Exit::Done;

    let print = |sought: Result<Finding>| match sought {
        Ok(finding) => spinner.aside(|| print_witnesses(&finding, out)),
        Err(error) if error.is::<Untrusted>() => Err(error),
        Err(error) => {
            exit = Exit::Error;
            spinner.aside(|| out.problem(&Problem::of(&error)));
            Ok(())
        }
    };
    spinner.during(env, || witnesses::seek_for_all(env, print))?;
    Ok(exit)
}

fn print_witnesses(finding: &Finding, out: Out) -> Result<()> {
    let is_stored = true;

    out.either(&json::finding(finding, is_stored), || {
        let lines = report::witnesses::lines(finding).join("\n  ");
        format!("{}\n  {lines}", text::line(finding, is_stored))
    })
}
