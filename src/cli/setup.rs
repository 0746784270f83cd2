//! `doctor`, `init`, `trust` and `completions`: the commands that get a user started.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use super::args::Cli;
use super::{Exit, Out};
use crate::commands::{Env, setup, trust};
use crate::config::{self, Flags};
use crate::domain::Build;

pub fn doctor(env: &Env, out: Out) -> Result<Exit> {
    for checkup in setup::doctor(env)? {
        let line = || format!("{:<8}{:<12}{}", checkup.health, checkup.topic, checkup.text);
        out.either(&checkup, line)?;
    }
    Ok(Exit::Done)
}

pub fn init(flags: &Flags, out: Out) -> Result<Exit> {
    let path = setup::init(flags)?.display().to_string();
    out.either(&json!({ "config": path }), || format!("wrote {path}"))?;
    Ok(Exit::Done)
}

/// Prints the config that `init` would write.
pub fn print_sample(out: Out) -> Result<Exit> {
    out.text(config::SAMPLE.trim_end())?;
    Ok(Exit::Done)
}

pub fn trust(env: &Env, out: Out) -> Result<Exit> {
    let untrusted = trust::untrusted(env)?;
    env.lab.trust.accept(&untrusted)?;

    for words in &untrusted {
        let command = Build::quote(words);
        let object = json!({ "accepted": command });
        out.either(&object, || format!("accepted: {command}"))?;
    }
    if untrusted.is_empty() {
        out.note("there is nothing left to accept");
    }
    Ok(Exit::Done)
}

pub fn completions(shell: Shell, out: Out) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "bloathound", &mut script);

    out.bytes(&script)?;
    Ok(Exit::Done)
}
