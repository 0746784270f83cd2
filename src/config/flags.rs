//! The settings that come from the command line.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use strum::{EnumString, VariantNames};

use super::{Bytes, Percent};
use crate::domain::{Kind, Measure, Seed, Shard, Target};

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
    /// The machines to make comparisons for, in place of those that would be made.
    #[serde(serialize_with = "write_targets", deserialize_with = "read_targets")]
    pub targets: Vec<Target>,
    pub generators: Vec<String>,
    /// A compiler that was built with coverage.
    pub guide: Option<String>,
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
    /// For a task: a copy of the config as it was when the job was submitted. It is read in place
    /// of the config.
    pub config_copy: Option<PathBuf>,
}

impl Flags {
    /// Whether they say what to compare.
    pub fn name_comparisons(&self) -> bool {
        self.suspect.is_some() || !self.targets.is_empty()
    }
}

fn write_targets<S: Serializer>(targets: &[Target], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(targets.iter().map(Target::to_string))
}

fn read_targets<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Target>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    names
        .iter()
        .map(|name| name.parse().map_err(de::Error::custom))
        .collect()
}

/// Settings for a known experiment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Preset {
    /// The experiment of Ricardo and others, "On the Practicality of LLM-Based Compiler Fuzzing".
    Paper,
}

impl Preset {
    /// Its settings, in the TOML of a config file.
    pub(super) fn config(self) -> &'static str {
        match self {
            Self::Paper => include_str!("paper.toml"),
        }
    }
}
