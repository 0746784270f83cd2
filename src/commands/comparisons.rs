//! Which comparisons to make: the flags', the config's, the workspace's, or those of the installed compilers.

use std::path::Path;

use anyhow::{Result, bail};

use super::Hound;
use crate::config::{ComparisonEntry, Preset};
use crate::domain::{Build, Comparison, Family, Kind, Language, Problem, Threshold};
use crate::store::{Choice, Key, Store};
use crate::toolchain;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Campaign,
    /// A command on one file reports any growth.
    OneFile,
}

impl Purpose {
    fn threshold(self, kind: Kind) -> Threshold {
        if self == Self::Campaign { Threshold::for_campaign(kind) } else { Threshold::ANY_GROWTH }
    }
}

impl Hound {
    /// They are all trusted.
    pub fn comparisons(&self, language: Language, purpose: Purpose) -> Result<Vec<Comparison>> {
        if self.settings.flags.preset == Some(Preset::Paper)
            && self.settings.flags.references.is_empty()
            && self.settings.file.comparison.is_empty()
        {
            return Ok(vec![self.papers_comparison()?]);
        }
        if let Some(typed) = self.flagged_comparison(purpose)? {
            return Ok(vec![typed]);
        }
        let configured = self.configured_comparisons(purpose)?;
        // The workspace's builds are for its campaign's language.
        let store = if language == Language::C { Store::open(self.dir())? } else { None };
        let choice = store.map(|store| store.get(Key::CHOICE)).transpose()?.flatten();
        let mut comparisons = match choice.filter(|choice| choice.over == configured && !choice.comparisons.is_empty())
        {
            Some(choice) => self.rethreshold(choice.comparisons, |comparison| match purpose {
                Purpose::Campaign => comparison.threshold,
                Purpose::OneFile => Threshold::ANY_GROWTH,
            }),
            None if !configured.is_empty() => configured,
            None => self
                .rethreshold(self.discovered_comparisons(language)?, |comparison| purpose.threshold(comparison.kind)),
        };
        self.ensure_trusted(comparisons.iter().flat_map(Comparison::builds).map(Build::words))?;
        if let Some(kind) = self.settings.flags.kind {
            comparisons.retain(|comparison| comparison.kind == kind);
            if comparisons.is_empty() {
                bail!(Problem::new(
                    format!("there is no `{kind}` comparison to make"),
                    "name the builds with --suspect and --reference"
                ));
            }
        }
        Ok(comparisons)
    }

    /// One gcc, linking at -Os against its five other levels. A program need have no `main`.
    fn papers_comparison(&self) -> Result<Comparison> {
        let newest = || {
            anyhow::Ok(
                self.installed(Language::C)?
                    .into_iter()
                    .find(|one| one.is_native() && one.compiler.family == Family::Gcc),
            )
        };
        let gcc = match &self.settings.flags.suspect {
            Some(named) => Build::parse(named)?.bare().to_string(),
            None => {
                newest()?
                    .ok_or_else(|| Problem::new("the preset needs a gcc", "install one, or name it with --suspect"))?
                    .name
            }
        };
        let at =
            |level: &str| format!("{gcc} {level} -w {{src}} -o {{obj}} -no-pie -Wl,--unresolved-symbols=ignore-all");
        self.typed_comparison(&at("-Os"), &["-O0", "-O1", "-O2", "-O3", "-Ofast"].map(at), None, Purpose::Campaign)
    }

    fn rethreshold(&self, comparisons: Vec<Comparison>, default: impl Fn(&Comparison) -> Threshold) -> Vec<Comparison> {
        comparisons
            .iter()
            .map(|comparison| comparison.with_threshold(self.settings.threshold(default(comparison), None)))
            .collect()
    }

    fn discovered_comparisons(&self, language: Language) -> Result<Vec<Comparison>> {
        let comparisons = toolchain::default_comparisons(&self.installed(language)?, language);
        if comparisons.is_empty() {
            let message = format!("found no {} compiler on PATH", language.to_string().to_uppercase());
            bail!(Problem::new(message, "install gcc or clang, or name a compiler with --suspect and --reference"));
        }
        Ok(comparisons)
    }

    pub(super) fn flagged_comparison(&self, purpose: Purpose) -> Result<Option<Comparison>> {
        let flags = &self.settings.flags;
        match &flags.suspect {
            Some(suspect) => self.typed_comparison(suspect, &flags.references, flags.kind, purpose).map(Some),
            None if flags.references.is_empty() => Ok(None),
            None => bail!(Problem::new(
                "--reference has no suspect to go with it",
                "add --suspect, such as --suspect 'gcc -Os'"
            )),
        }
    }

    /// A comparison that the user has just typed, which accepts it.
    pub fn typed_comparison(
        &self,
        suspect: &str,
        references: &[String],
        kind: Option<Kind>,
        purpose: Purpose,
    ) -> Result<Comparison> {
        let build = |text: &str| {
            let build = toolchain::anchor(Build::parse(text)?, Path::new("."));
            self.note_typed(build.words());
            anyhow::Ok(build)
        };
        let references = references.iter().map(|text| build(text)).collect::<Result<_>>()?;
        self.comparison(build(suspect)?, references, kind, purpose, None)
    }

    /// Paths in a config start from its folder.
    pub(super) fn configured_build(&self, text: &str) -> Result<Build> {
        let build = toolchain::anchor(Build::parse(text)?, self.settings.path.parent().unwrap_or(Path::new(".")));
        if self.settings.flags.config.is_some() {
            self.note_typed(build.words());
        }
        Ok(build)
    }

    fn configured_comparisons(&self, purpose: Purpose) -> Result<Vec<Comparison>> {
        let entries = &self.settings.file.comparison;
        let builds = |entry: &ComparisonEntry| {
            std::iter::once(&entry.suspect).chain(&entry.reference.0).map(|text| self.configured_build(text)).collect()
        };
        let builds: Vec<Vec<Build>> = entries.iter().map(builds).collect::<Result<_>>()?;
        // Even asking a compiler for its version runs it.
        self.ensure_trusted(builds.iter().flatten().map(Build::words))?;
        let one = |(entry, mut builds): (&ComparisonEntry, Vec<Build>)| {
            self.comparison(builds.remove(0), builds, entry.kind, purpose, Some(entry))
        };
        entries.iter().zip(builds).map(one).collect()
    }

    fn comparison(
        &self,
        suspect: Build,
        mut references: Vec<Build>,
        kind: Option<Kind>,
        purpose: Purpose,
        entry: Option<&ComparisonEntry>,
    ) -> Result<Comparison> {
        let compiler = self.lab.identify(&suspect)?;
        if kind == Some(Kind::DeadCode) {
            if references.iter().any(|reference| *reference != suspect) {
                bail!(Problem::new("a dead-code comparison has one build on both sides", "leave the reference out"));
            }
            references = vec![suspect.clone()];
        } else if references.is_empty() {
            bail!(Problem::new(
                format!("`{suspect}` has no reference"),
                "name a build to compare it with, such as --reference 'gcc -O2'"
            ));
        }
        let inferred: Vec<Kind> = references
            .iter()
            .map(|reference| Ok(Kind::infer(&compiler, &self.lab.identify(reference)?)))
            .collect::<Result<_>>()?;
        // The farthest reference decides.
        let kind = kind
            .or_else(|| [Kind::Cross, Kind::Version].into_iter().find(|kind| inferred.contains(kind)))
            .unwrap_or(Kind::Pipeline);
        let named =
            entry.and_then(|entry| entry.language.as_deref()).map(|name| self.settings.language(name)).transpose()?;
        let language = named.unwrap_or_else(|| self.language());
        Ok(Comparison {
            kind,
            suspect,
            references,
            threshold: self.settings.threshold(purpose.threshold(kind), entry),
            language,
        })
    }

    /// Fails if one of the builds refuses even the simplest program.
    pub fn try_out(&self, comparisons: &[Comparison]) -> Result<()> {
        let mut builds: Vec<(&Build, Language)> =
            comparisons.iter().flat_map(|one| one.builds().map(|build| (build, one.language))).collect();
        // An installed compiler at a level that it was seen to accept needs no trial.
        let known: Vec<_> =
            self.installed.lock().map(|known| known.values().flatten().cloned().collect()).unwrap_or_default();
        builds.retain(|(build, _)| !known.iter().any(|one| one.levels.iter().any(|level| one.at(level) == **build)));
        builds.sort_by_key(|(build, _)| build.words());
        builds.dedup();
        self.lab.map(&builds, |(build, language)| self.lab.try_out(build, *language)).map(drop)
    }

    /// Makes `comparisons` the workspace's, until a flag or a changed config says otherwise.
    pub(super) fn choose(&self, store: &Store, comparisons: &[Comparison], over_config: bool) -> Result<()> {
        let over =
            if over_config { self.configured_comparisons(Purpose::Campaign).unwrap_or_default() } else { Vec::new() };
        self.keep_typed();
        store.write(|writer| writer.set(Key::CHOICE, &Choice { comparisons: comparisons.to_vec(), over }))
    }
}
