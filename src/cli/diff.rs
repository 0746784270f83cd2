//! `diff`: where two artifacts differ in size.

use anyhow::Result;

use super::args::DiffArgs;
use super::{Exit, Out, json};
use crate::commands::{Env, diff};
use crate::domain::Gate;

pub fn diff(env: &Env, args: DiffArgs, out: Out) -> Result<Exit> {
    let gate = Gate::from(args.gate);
    let difference = diff::diff(env, &[args.old, args.new])?;

    let judged = difference.judged();
    let breaches = gate.breaches(judged.old, judged.new);

    if out.json {
        out.object(&json::difference(&difference, &breaches))?;
    } else {
        out.text(difference.text(args.format, &gate).trim_end())?;
    }
    Ok(if breaches.is_empty() {
        Exit::Done
    } else {
        Exit::Found
    })
}
