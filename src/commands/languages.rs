//! The languages of this start: their seeds, what the config says of its own, and the guide for Go.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Hound, corpus};
use crate::config::{self, LanguageEntry, assets};
use crate::domain::{Build, Comparison, Kind, Language, Origin, Problem, Program};
use crate::generate::{Guide, Queued, chains};
use crate::store::Store;
use crate::toolchain::coverage::Instrumented;

impl Hound {
    /// The one that the flags name, or else all.
    pub fn languages(&self) -> Vec<Language> {
        self.settings
            .only_language
            .map_or_else(|| self.settings.languages(), |only| vec![only])
    }

    fn entry(&self, language: Language) -> Option<LanguageEntry> {
        self.settings
            .language_entries()
            .flatten()
            .find(|entry| entry.language() == language)
    }

    /// The suspect, and then the references.
    fn builds_of(&self, entry: &LanguageEntry) -> Result<Vec<Build>> {
        let flags = [&entry.suspect].into_iter().chain(&entry.reference.0);
        flags
            .map(|flags| self.configured_build(&format!("{} {flags}", entry.compile)))
            .collect()
    }

    /// All that an entry would run or read.
    pub(super) fn commands_of(&self, entry: &LanguageEntry) -> Result<Vec<Vec<String>>> {
        let demangler = entry
            .demangler
            .as_deref()
            .map(|text| self.configured_build(text))
            .transpose()?;
        // Seeds go to a model, and a config could name any file.
        let seeds = [&["read-seeds".to_owned()], &entry.seeds.0[..]].concat();
        if self.settings.flags.config.is_some() {
            self.note_typed(&seeds);
        }
        Ok(self
            .builds_of(entry)?
            .iter()
            .chain(&demangler)
            .map(|build| build.words().to_vec())
            .chain([seeds])
            .collect())
    }

    fn trusted_entry(&self, language: Language) -> Result<Option<LanguageEntry>> {
        let Some(entry) = self.entry(language) else {
            return Ok(None);
        };
        self.ensure_trusted(self.commands_of(&entry)?.iter().map(Vec::as_slice))
            .map(|()| Some(entry))
    }

    pub(super) fn demanglers(&self) -> HashMap<Language, Build> {
        let demangler = |language| {
            Some((
                language,
                self.configured_build(&self.trusted_entry(language).ok()??.demangler?)
                    .ok()?,
            ))
        };
        self.settings
            .languages()
            .into_iter()
            .filter_map(demangler)
            .collect()
    }

    /// The comparison that a config's language makes with no other named.
    pub(super) fn comparison_for(&self, language: Language) -> Result<Option<Comparison>> {
        let Some(entry) = self.trusted_entry(language)? else {
            return Ok(None);
        };
        let mut builds = self.builds_of(&entry)?;
        Ok(Some(Comparison {
            language,
            ..Comparison::new(Kind::Pipeline, builds.remove(0), builds)
        }))
    }

    pub(super) fn language_of(&self, build: &Build) -> Result<Language> {
        let is_its = |entry: &LanguageEntry| {
            Build::parse(&entry.compile).is_ok_and(|own| own.name() == build.name())
        };
        let usual = crate::toolchain::family::language(&self.lab.identify(build)?, build);
        let custom = self
            .settings
            .language_entries()
            .flatten()
            .find(is_its)
            .filter(|_| !crate::toolchain::is_compiler_name(build.name()));
        Ok(self
            .settings
            .only_language
            .or(custom.map(|entry| entry.language()))
            .unwrap_or(usual))
    }

    pub(super) fn seeds(&self, language: Language) -> Result<Vec<Program>> {
        let read = |folders: Vec<std::path::PathBuf>| {
            let mut seeds = Vec::new();
            for folder in folders {
                seeds.extend(self.sources(&folder, &[language])?);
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
        let named = read(self.settings.flags.seeds.clone())?;
        if !named.is_empty() {
            return Ok(named);
        }
        let configured = self
            .trusted_entry(language)?
            .into_iter()
            .flat_map(|entry| entry.seeds.0)
            .map(|path| self.settings.base().join(path));
        let built_in = assets::seeds(language)
            .into_iter()
            .map(|source| Program::single(language, source, Origin::default()));
        Ok(read(configured.collect())?
            .into_iter()
            .chain(built_in)
            .collect())
    }

    /// Building it takes minutes, so there is one only where the campaign is for Go alone.
    pub(super) fn guide(&self, comparisons: &[Comparison]) -> Result<Option<Guide>> {
        let is_wanted = self.settings.file.coverage
            && comparisons
                .iter()
                .all(|one| one.language == Language::Go && one.suspect.is_go());
        let Some(first) = comparisons.first().filter(|_| is_wanted) else {
            return Ok(None);
        };
        let compiler = Instrumented::build(&self.lab, &first.suspect, &config::cache_folder())?;
        let guide = Guide::new(
            compiler,
            self.settings.file.steering && !self.settings.flags.no_steering,
        );
        let earlier = Store::open(self.dir())?
            .map(|store| store.queue(&guide.compiler.name))
            .transpose()?;
        earlier
            .into_iter()
            .flatten()
            .for_each(|(program, units)| drop(guide.recall(Queued { program, units })));
        let seeds: Vec<Arc<Program>> = self
            .seeds(Language::Go)?
            .iter()
            .filter(|seed| !guide.has(seed))
            .map(|seed| chains::root(seed, chains::NAME))
            .collect();
        self.lab
            .control
            .report(format!("measuring what {} seeds cover", seeds.len()));
        let observed = self.lab.map(&seeds, |seed| guide.observe(&self.lab, seed));
        self.lab.control.report("");
        observed.map(|_| Some(guide))
    }
}
