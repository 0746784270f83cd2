//! Lists the commands of a config and a workspace that wait to be accepted.
//!
//! `toolchain::Trust` is what keeps them from running.

use anyhow::Result;

use super::{Env, comparisons, languages, models};
use crate::domain::Comparison;
use crate::store::Key;
use crate::toolchain::Words;

/// The commands of the config and the workspace that may not run yet.
pub fn untrusted(env: &Env) -> Result<Vec<Words>> {
    let mut commands = of_config(env)?;

    if let Some(store) = env.workspace.open()? {
        let chosen = store.get(Key::CHOICE)?.unwrap_or_default().comparisons;
        let builds = chosen.iter().flat_map(Comparison::builds);
        commands.extend(builds.map(|build| build.words().to_vec()));
        commands.extend(store.commands()?);
    }
    Ok(env.lab.trust.unaccepted(commands.iter().map(Vec::as_slice)))
}

fn of_config(env: &Env) -> Result<Vec<Words>> {
    let config = &env.settings.file;
    let builds = config
        .comparison
        .iter()
        .flat_map(|entry| std::iter::once(&entry.suspect).chain(&entry.reference.0));
    let generators = config.generator.iter().map(|entry| &entry.command);

    let mut commands = Vec::new();
    for text in builds.chain(generators).chain(&config.guide) {
        let build = comparisons::configured_build(&env.settings, &env.lab, text)?;
        commands.push(build.words().to_vec());
    }
    for entry in env.settings.language_entries().flatten() {
        commands.extend(languages::commands_of(&env.settings, &env.lab, &entry)?);
    }
    commands.extend(models::named_models(env)?.iter().map(models::as_command));
    Ok(commands)
}
