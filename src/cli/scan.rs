//! `scan`.

use anyhow::Result;

use super::{Exit, Out, json, with_progress};
use crate::commands;
use crate::commands::{Env, Scan, Scanned};
use crate::process;

pub fn scan(env: &Env, scan: &Scan, out: Out) -> Result<Exit> {
    for level in crate::scan::typed_levels(&scan.flags) {
        out.warn(&format!(
            "`{level}` after `--` has no effect; levels belong in --suspect and --reference"
        ));
    }
    let listener = |scanned: Scanned| match scanned {
        _ if !out.json => Ok(()),
        Scanned::File(file) => out.either(&json::finding(file, false), String::new),
        Scanned::Finding(finding) => out.either(&json::finding(finding, true), String::new),
    };
    let summary = with_progress(env, "scanning", || {
        commands::scan::scan(env, scan, &listener)
    })?;
    let mut object = json::scan_summary(&summary);
    object["cpu"] = serde_json::json!({ "children": env.lab.control.cpu().as_secs_f64(), "own": process::own_cpu().as_secs_f64() });
    out.either(&object, || summary.lines().join("\n"))?;
    Ok(match () {
        () if summary.has_growth() => Exit::Found,
        () if summary.failures.is_empty() => Exit::Done,
        () => Exit::Error,
    })
}
