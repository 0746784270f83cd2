//! `bisect`: finds the commit that brought each fault.

use anyhow::Result;
use serde_json::Value;

use super::args::BisectArgs;
use super::progress::with_progress;
use super::{Exit, Out, json, text};
use crate::commands::bisect::{self, Answer, Bisected, Recipe};
use crate::commands::{Env, Target, check};
use crate::domain::Problem;

pub fn bisect(env: &Env, args: BisectArgs, out: Out) -> Result<Exit> {
    let targets: Vec<Target> = if args.all {
        bisect::open_causes(env)?
    } else {
        let target = |name: &String| check::target(env, name, &args.context);
        args.targets.iter().map(target).collect::<Result<_>>()?
    };
    let recipe = Recipe {
        repo: args.repo,
        good: args.good,
        bad: args.bad,
        build: args.build,
        compiler: args.compiler,
    };

    let mut exit = Exit::Done;
    for bisected in with_progress(env, "bisecting", || bisect::bisect(env, &recipe, &targets))? {
        let mut object = as_json(&bisected);

        // Among all the causes of a workspace, many come from other commits.
        let failure = match &bisected.answer {
            Answer::NotInRange(_) if !args.all => Some(Problem::new(
                format!("{}: {}", name_of(&bisected), bisected.words()),
                "check --good, --bad and the build's flags",
            )),
            _ => None,
        };
        if let Some(problem) = &failure {
            object["error"] = json::problem(problem);
            out.complain(problem);
            exit = Exit::Error;
        }

        if out.json || failure.is_none() {
            out.either(&object, || as_text(&bisected))?;
        }
    }
    Ok(exit)
}

fn name_of(bisected: &Bisected) -> String {
    if bisected.is_stored {
        bisected.finding.id().short().to_string()
    } else {
        bisected.finding.program.main().name.clone()
    }
}

fn as_json(bisected: &Bisected) -> Value {
    let mut object = json::finding(&bisected.finding, bisected.is_stored);

    object["candidates"] = match &bisected.answer {
        Answer::FirstBad(commit) => [json::commit(commit)].into(),
        Answer::OneOf(commits) => commits.iter().map(json::commit).collect(),
        Answer::NotInRange(_) => Value::Array(Vec::new()),
    };
    object
}

fn as_text(bisected: &Bisected) -> String {
    let finding = &bisected.finding;
    let subject = if finding.is_found() {
        text::line(finding, bisected.is_stored)
    } else {
        finding.program.main().name.clone()
    };
    format!("{subject}\n  {}", bisected.words())
}
