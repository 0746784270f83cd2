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
        if self == Self::Campaign {
            Threshold::for_campaign(kind)
        } else {
            Threshold::ANY_GROWTH
        }
    }
}

fn no_compiler(language: Language) -> Problem {
    let (name, compiler) = match language {
        Language::Rust => ("Rust", "rustc"),
        Language::Swift => ("Swift", "swiftc"),
        Language::Go => ("Go", "go"),
        Language::Cpp => ("C++", "g++ or clang++"),
        _ => ("C", "gcc or clang"),
    };
    Problem::new(
        format!("found no {name} compiler on PATH"),
        format!("install {compiler}, or name a compiler with --suspect and --reference"),
    )
}

/// A compiler reads `-os` as the name of its output, and then does not optimise.
pub(super) fn refuse_mistyped_level(words: &[String]) -> Result<()> {
    let levels = ["s", "z", "g", "0", "1", "2", "3", "fast"];
    let mistyped = |word: &String| {
        word.strip_prefix("-o")
            .map(str::to_lowercase)
            .filter(|rest| levels.contains(&&**rest))
    };
    if let Some((word, level)) = words.iter().find_map(|word| Some((word, mistyped(word)?))) {
        bail!(Problem::new(
            format!("`{word}` names an output file, and is no level"),
            format!("write -O{level}, with a capital O")
        ));
    }
    Ok(())
}

impl Hound {
    /// Those that the user has named, by flags, in the config or in the workspace.
    pub(super) fn named_comparisons(&self, purpose: Purpose) -> Result<Vec<Comparison>> {
        let (flags, file) = (&self.settings.flags, &self.settings.file);
        if flags.preset == Some(Preset::Paper)
            && flags.references.is_empty()
            && file.comparison.is_empty()
        {
            return Ok(vec![self.papers_comparison()?]);
        }
        if let Some(typed) = self.flagged_comparison(purpose)? {
            return Ok(vec![typed]);
        }
        let configured = self.configured_comparisons(purpose)?;
        let choice = Store::open(self.dir())?
            .map(|store| store.get(Key::CHOICE))
            .transpose()?
            .flatten();
        let Some(choice) =
            choice.filter(|choice| choice.over == configured && !choice.comparisons.is_empty())
        else {
            return Ok(configured);
        };
        self.ensure_trusted(
            choice
                .comparisons
                .iter()
                .flat_map(Comparison::builds)
                .map(Build::words),
        )?;
        Ok(self.rethreshold(choice.comparisons, |comparison| {
            if purpose == Purpose::Campaign {
                comparison.threshold
            } else {
                Threshold::ANY_GROWTH
            }
        }))
    }

    /// Those for one language. They are all trusted.
    pub fn comparisons(&self, language: Language, purpose: Purpose) -> Result<Vec<Comparison>> {
        let mut comparisons = self.named_comparisons(purpose)?;
        // gcc and clang know C from C++ by the suffix, and a flag is for whatever file comes with it.
        let has_own = comparisons.iter().any(|one| one.language == language);
        let will_do = |one: &Comparison| {
            !has_own
                && (self.settings.flags.suspect.is_some()
                    || (one.language.is_c_family()
                        && language.is_c_family()
                        && !self.settings.file.comparison.is_empty()))
        };
        comparisons.retain(|one| one.language == language || will_do(one));
        if comparisons.is_empty() {
            comparisons = self.discovered_comparisons(language, purpose)?;
        }
        if comparisons.is_empty() {
            bail!(no_compiler(language));
        }
        self.of_the_kind(
            comparisons
                .into_iter()
                .map(|one| Comparison { language, ..one })
                .collect(),
        )
    }

    /// Those of a campaign, tried out. With none named, they are of each language that has a compiler, and what is
    /// wrong with one of the config's leaves only that out.
    pub fn campaign_comparisons(&self) -> Result<(Vec<Comparison>, Vec<Problem>)> {
        let mut problems: Vec<Problem> = self
            .settings
            .language_entries()
            .filter_map(Result::err)
            .map(|error| Problem::of(&error))
            .collect();
        let mut comparisons = match self.settings.only_language {
            Some(only) => self.comparisons(only, Purpose::Campaign)?,
            None => self.named_comparisons(Purpose::Campaign)?,
        };
        self.try_out(&comparisons)?;
        if comparisons.is_empty() {
            let of = |&language: &Language| {
                Ok(self
                    .discovered_comparisons(language, Purpose::Campaign)
                    .and_then(|own| {
                        self.try_out(&own)?;
                        self.seeds(language).map(|_| own)
                    }))
            };
            for own in self.lab.map(&self.languages(), of)? {
                match own {
                    Err(error)
                        if !error.is::<super::Untrusted>()
                            && !error.is::<crate::process::Cancelled>() =>
                    {
                        problems.push(Problem::of(&error))
                    }
                    own => comparisons.extend(own?),
                }
            }
        }
        if comparisons.is_empty() {
            bail!(problems.pop().unwrap_or_else(|| no_compiler(Language::C)));
        }
        Ok((self.of_the_kind(comparisons)?, problems))
    }

    fn of_the_kind(&self, mut comparisons: Vec<Comparison>) -> Result<Vec<Comparison>> {
        let Some(kind) = self.settings.flags.kind else {
            return Ok(comparisons);
        };
        comparisons.retain(|comparison| comparison.kind == kind);
        if comparisons.is_empty() {
            bail!(Problem::new(
                format!("there is no `{kind}` comparison to make"),
                "name the builds with --suspect and --reference"
            ));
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
                    .ok_or_else(|| {
                        Problem::new(
                            "the preset needs a gcc",
                            "install one, or name it with --suspect",
                        )
                    })?
                    .name
            }
        };
        let at = |level: &str| {
            format!(
                "{gcc} {level} -w {{src}} -o {{obj}} -no-pie -Wl,--unresolved-symbols=ignore-all"
            )
        };
        self.typed_comparison(
            &at("-Os"),
            &["-O0", "-O1", "-O2", "-O3", "-Ofast"].map(at),
            None,
            Purpose::Campaign,
        )
    }

    fn rethreshold(
        &self,
        comparisons: Vec<Comparison>,
        default: impl Fn(&Comparison) -> Threshold,
    ) -> Vec<Comparison> {
        comparisons
            .iter()
            .map(|comparison| {
                comparison.with_threshold(self.settings.threshold(default(comparison), None))
            })
            .collect()
    }

    fn discovered_comparisons(
        &self,
        language: Language,
        purpose: Purpose,
    ) -> Result<Vec<Comparison>> {
        let mut comparisons = toolchain::default_comparisons(&self.installed(language)?, language);
        comparisons.extend(self.comparison_for(language)?);
        Ok(self.rethreshold(comparisons, |comparison| purpose.threshold(comparison.kind)))
    }

    pub(super) fn flagged_comparison(&self, purpose: Purpose) -> Result<Option<Comparison>> {
        let flags = &self.settings.flags;
        match &flags.suspect {
            Some(suspect) => self
                .typed_comparison(suspect, &flags.references, flags.kind, purpose)
                .map(Some),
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
        let references = references
            .iter()
            .map(|text| build(text))
            .collect::<Result<_>>()?;
        self.comparison(build(suspect)?, references, kind, purpose, None)
    }

    /// Paths in a config start from its folder.
    pub(super) fn configured_build(&self, text: &str) -> Result<Build> {
        let build = toolchain::anchor(Build::parse(text)?, self.settings.base());
        if self.settings.flags.config.is_some() {
            self.note_typed(build.words());
        }
        Ok(build)
    }

    fn configured_comparisons(&self, purpose: Purpose) -> Result<Vec<Comparison>> {
        let entries = &self.settings.file.comparison;
        let builds = |entry: &ComparisonEntry| {
            std::iter::once(&entry.suspect)
                .chain(&entry.reference.0)
                .map(|text| self.configured_build(text))
                .collect()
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
        for build in references.iter().chain([&suspect]) {
            refuse_mistyped_level(build.words())?;
        }
        let compiler = self.lab.identify(&suspect)?;
        if kind == Some(Kind::DeadCode) {
            if references.iter().any(|reference| *reference != suspect) {
                bail!(Problem::new(
                    "a dead-code comparison has one build on both sides",
                    "leave the reference out"
                ));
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
            .or_else(|| {
                [Kind::Cross, Kind::Version]
                    .into_iter()
                    .find(|kind| inferred.contains(kind))
            })
            .unwrap_or(Kind::Pipeline);
        let named = entry
            .and_then(|entry| entry.language.as_deref())
            .map(|name| self.settings.language(name))
            .transpose()?;
        let language = named.map_or_else(|| self.language_of(&suspect), Ok)?;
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
        let mut builds: Vec<(&Build, Language)> = comparisons
            .iter()
            .flat_map(|one| one.builds().map(|build| (build, one.language)))
            .collect();
        // An installed compiler at a level that it was seen to accept needs no trial.
        let known: Vec<_> = self
            .installed
            .lock()
            .map(|known| known.values().flatten().cloned().collect())
            .unwrap_or_default();
        builds.retain(|(build, _)| {
            !known
                .iter()
                .any(|one| one.levels.iter().any(|level| one.at(level) == **build))
        });
        builds.sort_by_key(|(build, _)| build.words());
        builds.dedup();
        self.lab
            .map(&builds, |(build, language)| {
                self.lab.try_out(build, *language)
            })
            .map(drop)
    }

    /// Makes `comparisons` the workspace's, until a flag or a changed config says otherwise.
    pub(super) fn choose(
        &self,
        store: &Store,
        comparisons: &[Comparison],
        over_config: bool,
    ) -> Result<()> {
        let over = if over_config {
            self.configured_comparisons(Purpose::Campaign)
                .unwrap_or_default()
        } else {
            Vec::new()
        };
        self.keep_typed();
        store.write(|writer| {
            writer.set(
                Key::CHOICE,
                &Choice {
                    comparisons: comparisons.to_vec(),
                    over,
                },
            )
        })
    }
}
