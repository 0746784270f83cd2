//! The languages of this start, and what the config says of those that it adds.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::comparisons;
use crate::config::{LanguageEntry, Settings};
use crate::domain::{Build, Comparison, Kind, Language};
use crate::toolchain::{self, Lab, Words, family};

/// The language that the flags name, or else all.
pub(super) fn in_use(settings: &Settings) -> Vec<Language> {
    match settings.only_language {
        Some(language) => vec![language],
        None => settings.languages(),
    }
}

/// The first of `candidates` that has the file's suffix.
pub(super) fn of_file(path: &Path, candidates: &[Language]) -> Option<Language> {
    let suffix = path.extension().and_then(|suffix| suffix.to_str());

    candidates
        .iter()
        .copied()
        .find(|language| language.has_suffix(suffix.unwrap_or_default()))
}

/// The language that a build compiles.
pub(super) fn of_build(settings: &Settings, lab: &Lab, build: &Build) -> Result<Language> {
    let usual = family::driver(lab.identify(build)?.family).language(build);
    if let Some(flagged) = settings.only_language {
        return Ok(flagged);
    }
    if toolchain::is_compiler_name(build.name()) {
        return Ok(usual);
    }

    let has_this_compiler = |entry: &LanguageEntry| {
        Build::parse(&entry.compile).is_ok_and(|compiler| compiler.name() == build.name())
    };
    let entry = settings
        .language_entries()
        .flatten()
        .find(has_this_compiler);
    Ok(entry.map_or(usual, |entry| entry.language()))
}

/// The comparison that a language of the config's makes when no other is named.
pub(super) fn comparison_for(
    settings: &Settings,
    lab: &Lab,
    language: Language,
) -> Result<Option<Comparison>> {
    let Some(entry) = trusted_entry(settings, lab, language)? else {
        return Ok(None);
    };

    let mut references = builds_of(settings, lab, &entry)?;
    let suspect = references.remove(0);
    Ok(Some(Comparison {
        language,
        ..Comparison::new(Kind::Pipeline, suspect, references)
    }))
}

/// The demangler of each language whose entry has one, and is trusted.
pub(super) fn demanglers(settings: &Settings, lab: &Lab) -> HashMap<Language, Build> {
    let mut demanglers = HashMap::new();

    for language in settings.languages() {
        if let Ok(Some(entry)) = trusted_entry(settings, lab, language)
            && let Some(command) = &entry.demangler
            && let Ok(demangler) = comparisons::configured_build(settings, lab, command)
        {
            demanglers.insert(language, demangler);
        }
    }
    demanglers
}

/// The config's entry for a language, if it has one. Fails if that has not been accepted.
pub(super) fn trusted_entry(
    settings: &Settings,
    lab: &Lab,
    language: Language,
) -> Result<Option<LanguageEntry>> {
    let mut entries = settings.language_entries().flatten();
    let Some(entry) = entries.find(|entry| entry.language() == language) else {
        return Ok(None);
    };

    let commands = commands_of(settings, lab, &entry)?;
    lab.trust.check(commands.iter().map(Vec::as_slice))?;
    Ok(Some(entry))
}

/// All that an entry would run or read.
pub(super) fn commands_of(
    settings: &Settings,
    lab: &Lab,
    entry: &LanguageEntry,
) -> Result<Vec<Words>> {
    let demangler = match &entry.demangler {
        Some(command) => Some(comparisons::configured_build(settings, lab, command)?),
        None => None,
    };

    // Reading seeds must be accepted too, since they go to a model and could be any file.
    let mut read_seeds = vec!["read-seeds".to_owned()];
    read_seeds.extend_from_slice(&entry.seeds.0);
    if settings.flags.config.is_some() {
        lab.trust.note_typed(&read_seeds);
    }

    let mut builds = builds_of(settings, lab, entry)?;
    builds.extend(demangler);

    let mut commands: Vec<Words> = builds.iter().map(|build| build.words().to_vec()).collect();
    commands.push(read_seeds);
    Ok(commands)
}

/// An entry's suspect, and then its references.
fn builds_of(settings: &Settings, lab: &Lab, entry: &LanguageEntry) -> Result<Vec<Build>> {
    std::iter::once(&entry.suspect)
        .chain(&entry.reference.0)
        .map(|flags| format!("{} {flags}", entry.compile))
        .map(|command| comparisons::configured_build(settings, lab, &command))
        .collect()
}
