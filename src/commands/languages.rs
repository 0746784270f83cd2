//! The languages of this start: their seeds, what the config says of its own, and the meter of coverage.

use std::collections::HashMap;

use anyhow::Result;

use super::{Env, corpus};
use crate::campaign::CoverageMeter;
use crate::commands;
use crate::config::Settings;
use crate::config::{self, LanguageEntry, assets};
use crate::domain::{Build, Comparison, GeneratorId, Kind, Language, Origin, Problem, Program};
use crate::generate::chains;
use crate::toolchain::family;

/// The one that the flags name, or else all.
pub fn languages(settings: &Settings) -> Vec<Language> {
    settings
        .only_language
        .map_or_else(|| settings.languages(), |only| vec![only])
}

fn entry(settings: &Settings, language: Language) -> Option<LanguageEntry> {
    settings
        .language_entries()
        .flatten()
        .find(|entry| entry.language() == language)
}

/// The suspect, and then the references.
fn builds_of(env: &Env, entry: &LanguageEntry) -> Result<Vec<Build>> {
    let flags = [&entry.suspect].into_iter().chain(&entry.reference.0);
    flags
        .map(|flags| {
            commands::comparisons::configured_build(env, &format!("{} {flags}", entry.compile))
        })
        .collect()
}

/// All that an entry would run or read.
pub(super) fn commands_of(env: &Env, entry: &LanguageEntry) -> Result<Vec<Vec<String>>> {
    let demangler = entry
        .demangler
        .as_deref()
        .map(|text| commands::comparisons::configured_build(env, text))
        .transpose()?;
    // Seeds go to a model, and a config could name any file.
    let seeds = [&["read-seeds".to_owned()], &entry.seeds.0[..]].concat();
    if env.settings.flags.config.is_some() {
        env.lab.trust.note_typed(&seeds);
    }
    Ok(builds_of(env, entry)?
        .iter()
        .chain(&demangler)
        .map(|build| build.words().to_vec())
        .chain([seeds])
        .collect())
}

fn trusted_entry(env: &Env, language: Language) -> Result<Option<LanguageEntry>> {
    let Some(entry) = entry(&env.settings, language) else {
        return Ok(None);
    };
    env.lab
        .trust
        .check(commands_of(env, &entry)?.iter().map(Vec::as_slice))
        .map(|()| Some(entry))
}

pub(super) fn demanglers(env: &Env) -> HashMap<Language, Build> {
    let demangler = |language| {
        Some((
            language,
            commands::comparisons::configured_build(
                env,
                &trusted_entry(env, language).ok()??.demangler?,
            )
            .ok()?,
        ))
    };
    env.settings
        .languages()
        .into_iter()
        .filter_map(demangler)
        .collect()
}

/// The comparison that a config's language makes with no other named.
pub(super) fn comparison_for(env: &Env, language: Language) -> Result<Option<Comparison>> {
    let Some(entry) = trusted_entry(env, language)? else {
        return Ok(None);
    };
    let mut builds = builds_of(env, &entry)?;
    Ok(Some(Comparison {
        language,
        ..Comparison::new(Kind::Pipeline, builds.remove(0), builds)
    }))
}

pub(super) fn language_of(env: &Env, build: &Build) -> Result<Language> {
    let is_its = |entry: &LanguageEntry| {
        Build::parse(&entry.compile).is_ok_and(|own| own.name() == build.name())
    };
    let usual = family::driver(env.lab.identify(build)?.family).language(build);
    let custom = env
        .settings
        .language_entries()
        .flatten()
        .find(is_its)
        .filter(|_| !crate::toolchain::is_compiler_name(build.name()));
    Ok(env
        .settings
        .only_language
        .or(custom.map(|entry| entry.language()))
        .unwrap_or(usual))
}

pub(super) fn seeds(env: &Env, language: Language) -> Result<Vec<Program>> {
    let read = |folders: Vec<std::path::PathBuf>| {
        let mut seeds = Vec::new();
        for folder in folders {
            seeds.extend(commands::corpus::sources(env, &folder, &[language])?);
            if seeds
                .iter()
                .any(|seed| seed.source().len() > corpus::LONGEST_SEED)
            {
                let message = format!(
                    "{} holds a seed of over {} bytes",
                    folder.display(),
                    corpus::LONGEST_SEED
                );
                anyhow::bail!(Problem::new(
                    message,
                    "`bloathound corpus` picks those that suit"
                ));
            }
        }
        Ok(seeds)
    };
    let named = read(env.settings.flags.seeds.clone())?;
    if !named.is_empty() {
        return Ok(named);
    }
    let configured = trusted_entry(env, language)?
        .into_iter()
        .flat_map(|entry| entry.seeds.0)
        .map(|path| env.settings.base().join(path));
    let built_in = assets::seeds(language)
        .into_iter()
        .map(|source| Program::single(language, source, Origin::default()));
    Ok(read(configured.collect())?
        .into_iter()
        .chain(built_in)
        .collect())
}

/// Building a compiler with coverage takes minutes, so there is a meter only where the whole
/// campaign is about one family, in its own language.
pub(super) fn coverage_meter(
    env: &Env,
    comparisons: &[Comparison],
) -> Result<Option<CoverageMeter>> {
    let Some(first) = comparisons.first().filter(|_| env.settings.file.coverage) else {
        return Ok(None);
    };
    let driver = family::driver(env.lab.identify(&first.suspect)?.family);
    let is_its = |one: &Comparison| {
        let compiler = env.lab.identify(&one.suspect);
        compiler.is_ok_and(|compiler| compiler.family == driver.profile().family)
            && one.language == driver.language(&one.suspect)
    };
    if !comparisons.iter().all(is_its) {
        return Ok(None);
    }

    let Some(compiler) = driver.with_coverage(&env.lab, &first.suspect, &config::cache_folder())?
    else {
        return Ok(None);
    };
    let meter = CoverageMeter::new(compiler, env.settings.follows_coverage());
    if let Some(store) = env.workspace.open()? {
        for (program, units) in store.queue(meter.compiler_name())? {
            meter.recall(&program, units);
        }
    }

    measure_seeds(env, &meter)?;
    Ok(Some(meter))
}

fn measure_seeds(env: &Env, meter: &CoverageMeter) -> Result<()> {
    let mut new_seeds = seeds(env, meter.language())?;
    new_seeds.retain(|seed| !meter.is_queued(seed));
    let author = GeneratorId::new(chains::NAME);

    env.lab
        .control
        .report(format!("measuring what {} seeds cover", new_seeds.len()));
    let measured = env.lab.map(&new_seeds, |seed| {
        meter
            .observe(&env.lab, &chains::root(seed, &author))
            .map(drop)
    });
    env.lab.control.report("");
    measured.map(drop)
}
