//! The settings: a flag beats the config file, which beats a preset, which beats the defaults.

pub mod accepted;
pub mod assets;
mod file;
mod flags;
mod folders;
mod language;
mod names;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

pub use file::{ComparisonEntry, ConfigFile, GeneratorEntry, ModelEntry, ProjectEntry, SAMPLE};
pub use flags::{Flags, Preset};
pub use folders::{cache_folder, data_folder};
pub use language::LanguageEntry;
pub use names::{ClassName, KindName};
pub use values::{Bytes, Percent, Seconds, duration};

use crate::domain::{Language, Measure, Problem, Seed, Shard, Threshold};

pub const DEFAULT_FILE: &str = "bloathound.toml";
pub const DEFAULT_DIR: &str = ".bloathound";

/// The folder of the shards' workspaces, within a workspace or a job's folder.
pub const SHARDS: &str = "shards";

/// The environment variable that has a model's key, unless its entry names another.
pub const KEY_VARIABLE: &str = "BLOATHOUND_LLM_KEY";

pub const MOST_JOBS: usize = 1024;

/// The flags and the config file together. Its methods say which of the two counts.
#[derive(Debug, Clone)]
pub struct Settings {
    pub flags: Flags,
    pub file: ConfigFile,
    /// Where the config file is, or would be.
    pub path: PathBuf,
    /// The language that `--language` names.
    pub only_language: Option<Language>,
}

impl Settings {
    pub fn load(mut flags: Flags) -> Result<Self> {
        if let Some(shard) = flags.shard {
            flags.dir.get_or_insert_with(|| shard_workspace(shard));
            // Shards are disjoint only if they are slices of one stream, so they share a seed.
            flags.seed.get_or_insert(Seed(0));
        }

        let path = flags.config.clone().unwrap_or_else(|| DEFAULT_FILE.into());
        let preset = flags.preset.map_or("", Preset::config);
        let file = ConfigFile::read(file_to_read(&flags, &path), preset)?;

        let mut settings = Self {
            flags,
            file,
            path,
            only_language: None,
        };
        if let Some(name) = &settings.flags.language {
            settings.only_language = Some(settings.language(name)?);
        }
        Ok(settings)
    }

    /// The config's languages, each with what is wrong with it if it can't be used.
    pub fn language_entries(&self) -> impl Iterator<Item = Result<LanguageEntry>> {
        self.file.language.iter().map(LanguageEntry::read)
    }

    /// The built-in languages, and then those of the config that can be used.
    pub fn languages(&self) -> Vec<Language> {
        let mut languages = Language::BUILT_IN.to_vec();
        for entry in self.language_entries().flatten() {
            let own = entry.language();
            let is_the_same =
                |known: &Language| known.is_called(own.name()) || known.has_suffix(own.suffix());

            languages.retain(|known| !(known.gives_way_to_config() && is_the_same(known)));
            languages.push(own);
        }
        languages
    }

    /// The language that a flag or an entry of the config names.
    pub fn language(&self, name: &str) -> Result<Language> {
        let known = self.languages();
        if let Some(language) = known.iter().find(|language| language.is_called(name)) {
            return Ok(*language);
        }

        // If an entry of the config is broken, that is likely the language that was meant.
        if let Some(error) = self.language_entries().find_map(Result::err) {
            return Err(error);
        }

        let names: Vec<String> = known.iter().map(Language::to_string).collect();
        bail!(Problem::new(
            format!("there is no language `{name}`"),
            format!("choose from {}", names.join(", "))
        ))
    }

    /// The folder that the config's paths start from.
    pub fn base(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    /// The workspace.
    pub fn dir(&self) -> &Path {
        self.flags.dir.as_deref().unwrap_or(Path::new(DEFAULT_DIR))
    }

    /// Whether a flag or the config says what to compare.
    pub fn names_comparisons(&self) -> bool {
        self.flags.name_comparisons() || !self.file.comparison.is_empty()
    }

    pub fn shard(&self) -> Shard {
        self.flags.shard.unwrap_or(Shard::WHOLE)
    }

    /// How many workers there are. The default is one for each core.
    pub fn jobs(&self) -> usize {
        let chosen = self.flags.jobs.or(self.file.jobs.map(usize::from));
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        chosen.unwrap_or_else(cores).clamp(1, MOST_JOBS)
    }

    pub fn measure(&self) -> Measure {
        match &self.flags.measure {
            Some(measure) => measure.clone(),
            None => Measure::of(self.file.measure.iter().map(|name| name.0).collect()),
        }
    }

    pub fn timeout(&self) -> Duration {
        self.flags.timeout.unwrap_or(self.file.timeout.0)
    }

    /// The names of the generators to run. An empty list means all of them.
    pub fn generators(&self) -> &[String] {
        if self.flags.generators.is_empty() {
            &self.file.generators
        } else {
            &self.flags.generators
        }
    }

    pub fn triage(&self) -> bool {
        self.file.triage && !self.flags.no_triage
    }

    /// Steering follows causes, which only triage can tell apart.
    pub fn steering(&self) -> bool {
        self.triage() && self.is_steering_switched_on()
    }

    /// The coverage of a compiler's own code needs no triage, so only the switch for steering turns this off.
    pub fn follows_coverage(&self) -> bool {
        self.is_steering_switched_on()
    }

    fn is_steering_switched_on(&self) -> bool {
        self.file.steering && !self.flags.no_steering
    }

    pub fn theme(&self) -> &str {
        self.flags.theme.as_deref().unwrap_or(&self.file.theme)
    }

    /// The keys that the config binds to each of the explorer's actions.
    pub fn keys(&self) -> BTreeMap<&str, &[String]> {
        self.file
            .keys
            .iter()
            .map(|(action, keys)| (action.as_str(), keys.0.as_slice()))
            .collect()
    }

    /// The threshold of a comparison. Each of its two parts comes from the first of these that has
    /// it: the flags, the comparison's own `entry`, the config, and `default`.
    pub fn threshold(&self, default: Threshold, entry: Option<&ComparisonEntry>) -> Threshold {
        let Self { flags, file, .. } = self;
        let entry_bytes = entry.and_then(|entry| entry.min_bytes);
        let entry_percent = entry.and_then(|entry| entry.min_percent);

        let bytes = flags.min_bytes.or(entry_bytes).or(file.min_bytes);
        let percent = flags.min_percent.or(entry_percent).or(file.min_percent);
        Threshold {
            bytes: bytes.map_or(default.bytes, |Bytes(bytes)| bytes),
            percent: percent.map_or(default.percent, f64::from),
        }
    }
}

/// The workspace of a shard for which `--dir` names none.
fn shard_workspace(shard: Shard) -> PathBuf {
    let number = shard.number().to_string();
    Path::new(DEFAULT_DIR).join(SHARDS).join(number)
}

/// The file to read for the config at `path`. It may be missing, unless `--config` names it.
fn file_to_read<'a>(flags: &'a Flags, path: &'a Path) -> Option<&'a Path> {
    if let Some(copy) = &flags.config_copy {
        Some(copy)
    } else if flags.config.is_some() || path.exists() {
        Some(path)
    } else {
        None
    }
}
