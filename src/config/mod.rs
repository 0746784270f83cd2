//! The settings: a flag beats the config file, which beats a preset, which beats the defaults.

pub mod accepted;
pub mod assets;
mod file;
mod language;
mod names;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use file::{
    Bytes, ComparisonEntry, ConfigFile, GeneratorEntry, ModelEntry, Percent, SAMPLE, Seconds,
    duration,
};

pub use language::LanguageEntry;
pub use names::{ClassName, KindName};

use crate::domain::{Kind, Language, Measure, Problem, Seed, Shard, Threshold};

pub const DEFAULT_FILE: &str = "bloathound.toml";
pub const DEFAULT_DIR: &str = ".bloathound";
/// The folder of the shards' workspaces, within a workspace or a job's folder.
pub const SHARDS: &str = "shards";
pub const KEY_VARIABLE: &str = "BLOATHOUND_LLM_KEY";
pub const MOST_JOBS: usize = 1024;

/// What the command line said. A task on Slurm reads these from a file, and gets the fields that
/// are skipped here from its `TaskSpec`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Flags {
    pub dir: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub suspect: Option<String>,
    pub references: Vec<String>,
    #[serde(skip)]
    pub kind: Option<Kind>,
    pub generators: Vec<String>,
    pub language: Option<String>,
    /// Folders of programs to start from, in place of the built-in ones.
    pub seeds: Vec<PathBuf>,
    #[serde(skip)]
    pub seed: Option<Seed>,
    #[serde(skip)]
    pub shard: Option<Shard>,
    pub jobs: Option<usize>,
    pub min_bytes: Option<Bytes>,
    pub min_percent: Option<Percent>,
    #[serde(skip)]
    pub measure: Option<Measure>,
    pub timeout: Option<Duration>,
    pub mutation: Option<String>,
    pub theme: Option<String>,
    pub no_triage: bool,
    pub no_steering: bool,
    pub preset: Option<Preset>,
    pub llm_url: Option<String>,
    pub llm_model: Option<String>,
    /// Whether the user's own source may go to a model, or into a link.
    pub share: bool,
    /// For a task: a copy of the config as it was when the job was submitted, which is read in its place.
    pub config_copy: Option<PathBuf>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Preset {
    /// The experiment of Ricardo and others, "On the Practicality of LLM-Based Compiler Fuzzing".
    Paper,
}

impl Preset {
    fn config(self) -> &'static str {
        match self {
            Self::Paper => include_str!("paper.toml"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub flags: Flags,
    pub file: ConfigFile,
    /// Where the config file is, or would be.
    pub path: PathBuf,
    /// The one that the flags name.
    pub only_language: Option<Language>,
}

impl Settings {
    pub fn load(mut flags: Flags) -> Result<Self> {
        if let Some(shard) = flags.shard {
            flags.dir.get_or_insert_with(|| {
                Path::new(DEFAULT_DIR)
                    .join(SHARDS)
                    .join(shard.number().to_string())
            });
            // Slices are disjoint only of one stream.
            flags.seed.get_or_insert(Seed(0));
        }
        let path = flags.config.clone().unwrap_or_else(|| DEFAULT_FILE.into());
        let file = ConfigFile::read(
            flags
                .config_copy
                .as_deref()
                .or((flags.config.is_some() || path.exists()).then_some(&path)),
            flags.preset.map_or("", Preset::config),
        )?;
        let mut settings = Self {
            flags,
            file,
            path,
            only_language: None,
        };
        settings.only_language = settings
            .flags
            .language
            .as_deref()
            .map(|name| settings.language(name))
            .transpose()?;
        Ok(settings)
    }

    /// The config's languages, each with what is wrong with it if it can't be used.
    pub fn language_entries(&self) -> impl Iterator<Item = Result<LanguageEntry>> {
        self.file.language.iter().map(LanguageEntry::read)
    }

    pub fn languages(&self) -> Vec<Language> {
        Language::BUILT_IN
            .into_iter()
            .chain(
                self.language_entries()
                    .flatten()
                    .map(|entry| entry.language()),
            )
            .collect()
    }

    /// The folder that the config's paths start from.
    pub fn base(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    /// The language that a flag or an entry of the config names.
    pub fn language(&self, name: &str) -> Result<Language> {
        let known = self.languages();
        let unknown = || {
            let hint = format!(
                "choose from {}",
                known
                    .iter()
                    .map(Language::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            );
            self.language_entries()
                .find_map(Result::err)
                .unwrap_or_else(|| {
                    Problem::new(format!("there is no language `{name}`"), hint).into()
                })
        };
        known
            .iter()
            .copied()
            .find(|language| language.is_called(name))
            .ok_or_else(unknown)
    }

    pub fn dir(&self) -> &Path {
        self.flags.dir.as_deref().unwrap_or(Path::new(DEFAULT_DIR))
    }

    pub fn shard(&self) -> Shard {
        self.flags.shard.unwrap_or(Shard::WHOLE)
    }

    pub fn jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.flags
            .jobs
            .or(self.file.jobs.map(usize::from))
            .unwrap_or_else(cores)
            .clamp(1, MOST_JOBS)
    }

    pub fn measure(&self) -> Measure {
        self.flags
            .measure
            .clone()
            .unwrap_or_else(|| Measure::of(self.file.measure.iter().map(|name| name.0).collect()))
    }

    pub fn timeout(&self) -> Duration {
        self.flags.timeout.unwrap_or(self.file.timeout.0)
    }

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
        self.triage() && self.file.steering && !self.flags.no_steering
    }

    /// Coverage needs no triage, so only the switch for steering turns this off.
    pub fn follows_coverage(&self) -> bool {
        self.file.steering && !self.flags.no_steering
    }

    pub fn theme(&self) -> &str {
        self.flags.theme.as_deref().unwrap_or(&self.file.theme)
    }

    pub fn keys(&self) -> BTreeMap<&str, &[String]> {
        self.file
            .keys
            .iter()
            .map(|(action, keys)| (action.as_str(), &keys.0[..]))
            .collect()
    }

    /// `default`, with whatever the flags, the comparison's own entry or the config say instead.
    pub fn threshold(&self, default: Threshold, entry: Option<&ComparisonEntry>) -> Threshold {
        let bytes = self
            .flags
            .min_bytes
            .or(entry.and_then(|entry| entry.min_bytes))
            .or(self.file.min_bytes);
        let percent = self
            .flags
            .min_percent
            .or(entry.and_then(|entry| entry.min_percent))
            .or(self.file.min_percent);
        Threshold {
            bytes: bytes.map_or(default.bytes, |bytes| bytes.0),
            percent: percent.map_or(default.percent, f64::from),
        }
    }
}

/// The user's own folder for bloathound's settings, or for its data.
fn user_folder(choose: fn(&etcetera::base_strategy::Xdg) -> PathBuf) -> Option<PathBuf> {
    etcetera::base_strategy::Xdg::new()
        .ok()
        .map(|folders| choose(&folders).join("bloathound"))
}

/// Where what is built once is kept.
pub fn cache_folder() -> PathBuf {
    user_folder(etcetera::BaseStrategy::cache_dir).unwrap_or_else(|| "/nonexistent".into())
}
