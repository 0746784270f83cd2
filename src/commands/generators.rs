//! Makes a campaign's generators from the flags and the config.

use anyhow::{Result, bail};

use super::{Env, comparisons, models, seeds};
use crate::config::Settings;
use crate::domain::{Author, Language, Problem};
use crate::generate::{self, Entry, Generators, Setup};
use crate::llm::Instruction;
use crate::mutate::MutationChoice;
use crate::process;
use crate::toolchain::Lab;

/// The generators that the settings ask for. No child is started, and no connection is opened.
pub(super) fn create(env: &Env) -> Result<Generators> {
    named(env, env.settings.generators())
}

/// The generators of these names, or all of them if none is named.
pub(super) fn named(env: &Env, names: &[String]) -> Result<Generators> {
    let settings = &env.settings;

    let setup = Setup {
        seeds: seeds::of_all_languages(settings, &env.lab)?,
        steps: settings.file.chain_steps.get(),
        retries: settings.file.chain_retries,
        mutation: settings
            .flags
            .mutation
            .as_deref()
            .map(MutationChoice::parse),
        varies_options: settings.file.vary_options,
        is_guarded: process::has_sandbox() || env.lab.may_go_unconfined,
        suite: Some(env.suite.clone()),
        commands: configured(settings, &env.lab)?,
        models: models::models(env)?,
        prompts: models::prompts(),
    };
    generate::create(names, &setup)
}

/// The generators that the config adds. Fails if their commands have not been accepted.
fn configured(settings: &Settings, lab: &Lab) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();

    for generator in &settings.file.generator {
        let name = &generator.name;
        if !is_free_name(name, &entries) {
            bail!(Problem::new(
                format!("a [[generator]] can't be named `{name}`"),
                "give it a name of its own, with no `/` and no `llm-`"
            ));
        }

        let language = match &generator.language {
            Some(language) => settings.language(language)?,
            None => Language::default(),
        };
        entries.push(Entry {
            name: name.clone(),
            command: comparisons::configured_build(settings, lab, &generator.command)?,
            language,
        });
    }

    let commands = entries.iter().map(|entry| entry.command.words());
    lab.trust.check(commands)?;
    Ok(entries)
}

fn is_free_name(name: &str, earlier: &[Entry]) -> bool {
    // Release 0.1.0 had no suite, and let a config use its name.
    let is_reserved = (generate::is_built_in(name) && name != Author::SUITE)
        || name == Author::REAL_CODE
        || name.starts_with(Instruction::PREFIX);
    let is_repeated = earlier.iter().any(|entry| entry.name == name);
    let is_malformed = name.is_empty() || name.contains('/');

    !is_reserved && !is_repeated && !is_malformed
}
