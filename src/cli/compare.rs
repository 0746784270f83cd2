//! `compare`: what a change to a compiler has done.

use anyhow::Result;

use super::args::CompareArgs;
use super::progress::Spinner;
use super::{Exit, Out, json};
use crate::commands::Env;
use crate::commands::compare::{self, Request};
use crate::report::compare::Group;

pub fn compare(env: &Env, args: CompareArgs, out: Out) -> Result<Exit> {
    let request = Request {
        comparison: compare::named_builds(env)?,
        paths: args.paths,
        flags: args.flags,
        programs: args.programs,
        is_fresh: args.fresh,
    };

    // The first figures are shown at once. They go to standard error, so that the text stays fit to paste.
    let spinner = Spinner::new("comparing");
    let print = |group: &Group| {
        spinner.aside(|| {
            if out.json {
                return out.object(&json::compared_group(group));
            }
            out.note(&format!("{}: {}", group.name, group.words()));
            Ok(())
        })
    };
    let summary = spinner.during(env, || compare::compare(env, &request, print))?;

    out.either(&json::compare_summary(&summary), || {
        summary.text(args.format).trim_end().to_owned()
    })?;
    Ok(if summary.has_new_trouble() {
        Exit::Found
    } else {
        Exit::Done
    })
}
