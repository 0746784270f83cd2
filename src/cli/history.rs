//! `history`: says which release brought a fault, and which has mended it.

use anyhow::Result;

use super::args::HistoryArgs;
use super::progress::with_progress;
use super::{Exit, Out, json, text};
use crate::commands::history::{self, Dating, Reach};
use crate::commands::{Env, check, toolchains};
use crate::report::plain;

pub fn history(env: &Env, args: &HistoryArgs, out: Out) -> Result<Exit> {
    let Some(name) = &args.target else {
        return date_all(env, out);
    };
    let target = check::target(env, name, &args.context)?;
    let parent = match &args.parent {
        Some(path) => Some(check::load(env, path, &args.context)?),
        None => None,
    };
    let reach = Reach {
        narrows: args.narrow,
        installs: args.install,
    };

    let date = || history::history(env, &target, parent.as_deref(), reach);
    for dating in with_progress(env, "dating", date)? {
        print(&dating, out)?;
        if let Some(advice) = advice(&dating, reach) {
            out.note(&format!("note: {advice}"));
        }
    }
    Ok(Exit::Done)
}

fn print(dating: &Dating, out: Out) -> Result<()> {
    let judgement = &dating.finding.judgement;
    let mut object = json::finding(&dating.finding, dating.is_stored);
    object["history"] = json::history(judgement, &dating.history);

    out.either(&object, || {
        let line = text::line(&dating.finding, dating.is_stored);
        format!("{line}\n{}", plain::history(judgement, &dating.history))
    })
}

/// How to get the releases that would give a better date.
fn advice(dating: &Dating, reach: Reach) -> Option<String> {
    let family = dating.finding.judgement.blamed().compiler.family;
    if !toolchains::can_install(family) {
        return None;
    }

    if !dating.history.is_informative() {
        Some("`bloathound toolchain install` gets other releases".to_owned())
    } else if !dating.history.missing(family).is_empty() && !reach.installs {
        Some("add --install to download the releases that were not tried".to_owned())
    } else {
        None
    }
}

/// Prints the causes as they are afterwards.
fn date_all(env: &Env, out: Out) -> Result<Exit> {
    for cause in with_progress(env, "dating", || history::date_all(env))? {
        out.either(&json::cause(&cause), || text::cause(&cause))?;
    }
    Ok(Exit::Done)
}
