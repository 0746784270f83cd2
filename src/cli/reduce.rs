//! `reduce`: makes a finding as small as it gets.

use std::path::Path;

use anyhow::{Result, bail};
use serde_json::json;

use super::args::ReduceArgs;
use super::progress::with_progress;
use super::{Exit, Out, files, json, text};
use crate::commands::{Env, Reduction, check, reduce};
use crate::domain::Problem;
use crate::language;

pub fn reduce(env: &Env, args: &ReduceArgs, out: Out) -> Result<Exit> {
    let name = &args.target.target;
    let output = args.output.as_deref();
    if output.is_some_and(|output| is_same_file(output, Path::new(name))) {
        bail!(Problem::new(
            "-o names the original, which is never changed",
            "name another file"
        ));
    }

    let tool = match &args.with {
        Some(command) => reduce::reducer(env, command)?,
        None => None,
    };
    let target = check::target(env, name, &args.target.context)?;
    let reduction = with_progress(env, "reducing", || {
        let finding = reduce::finding_of(env, &target)?;
        reduce::reduce(env, &finding, tool.as_ref(), &|_step| {})
    })?;

    // A reduction that was stopped still prints and writes the best that it had reached.
    print_result(&reduction, out)?;
    files::write_source(&reduction.best.program, output, out)?;
    match reduction.stopped {
        Some(error) => Err(error),
        None => Ok(Exit::Done),
    }
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    match (first.canonicalize(), second.canonicalize()) {
        (Ok(first), Ok(second)) => first == second,
        _ => false,
    }
}

fn print_result(reduction: &Reduction, out: Out) -> Result<()> {
    let best = &reduction.best;
    let before = language::tokens(reduction.start.program.source()).len();
    let after = language::tokens(best.program.source()).len();

    let is_stored = true;
    let mut object = json::finding(best, is_stored);
    object["start"] = reduction.start.id().as_str().into();
    object["tokens"] = json!({ "before": before, "after": after });

    out.either(&object, || {
        format!(
            "{}\n  {before} → {after} tokens\n\n{}",
            text::detail(best, is_stored),
            best.program.text().trim_end()
        )
    })
}
