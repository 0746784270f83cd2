//! `scan`: judges real code, and says what each cause costs it.

use anyhow::Result;
use serde_json::json;

use super::args::ScanArgs;
use super::progress::with_progress;
use super::{Exit, Out, json};
use crate::commands::{Env, Recipe, Scan, Scanned, scan};
use crate::domain::Gate;
use crate::process;
use crate::scan::typed_levels;

pub fn scan(env: &Env, args: ScanArgs, out: Out) -> Result<Exit> {
    for level in typed_levels(&args.flags) {
        out.warn(&format!(
            "`{level}` after `--` has no effect; levels belong in --suspect and --reference"
        ));
    }

    let gate = Gate::from(args.gate);
    let request = Scan {
        paths: args.paths,
        has_suite: args.suite,
        flags: args.flags,
        is_fresh: args.fresh,
        time: args.time,
        recipe: Recipe {
            make: args.make,
            image: args.image,
            test: args.test,
        },
    };
    let listener = |scanned: Scanned| print_scanned(scanned, out);
    let summary = with_progress(env, "scanning", || scan::scan(env, &request, &listener))?;

    let mut object = json::scan_summary(&summary);
    object["cpu"] = json!({
        "children": env.lab.control.cpu().as_secs_f64(),
        "own": process::own_cpu().as_secs_f64(),
    });
    let breaches = summary.breaches(&gate);
    object["breaches"] = breaches.clone().into();
    out.either(&object, || summary.text(args.format, &gate))?;

    // A gate stands in for the findings of size. A crash is never within a limit.
    let has_failed = if gate.is_set() {
        !breaches.is_empty() || summary.has_fault()
    } else {
        summary.has_growth()
    };
    if has_failed {
        Ok(Exit::Found)
    } else if summary.failures.is_empty() {
        Ok(Exit::Done)
    } else {
        Ok(Exit::Error)
    }
}

/// Only JSON has a line for each file and each finding. The text has just the summary.
fn print_scanned(scanned: Scanned, out: Out) -> Result<()> {
    if !out.json {
        return Ok(());
    }

    let (finding, is_stored) = match scanned {
        Scanned::File(file) => (file, false),
        Scanned::Finding(finding) => (finding, true),
    };
    out.object(&json::finding(finding, is_stored))
}
