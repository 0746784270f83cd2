//! All that a campaign is given when it starts.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};

use super::coverage::CoverageMeter;
use crate::domain::{Comparison, Intentions, Kind, Language, Measure, Problem, Seed, Shard};
use crate::generate::Generators;
use crate::suite::Suite;
use crate::toolchain::Lab;
use crate::validate::Host;

const CHOOSE_ANOTHER: &str =
    "choose another with --generator, or name a model with --llm-url and --llm-model";

pub type Hosts = dyn Fn(Language) -> Result<Arc<Host>> + Send + Sync;

pub struct Plan {
    pub lab: Lab,
    pub measure: Measure,
    pub policy: Policy,
    pub comparisons: Vec<Comparison>,
    pub generators: Generators,
    /// Makes the generators again, for when the user has named a model.
    pub more_generators: Box<dyn Fn() -> Result<Generators> + Send + Sync>,
    /// The comparisons that the compilers at hand now make. It gives `None` if the user has named some.
    pub rediscover: Box<dyn Fn() -> Result<Option<Vec<Comparison>>> + Send + Sync>,
    /// The last change to the installed toolchains before `comparisons` were chosen.
    pub seen_change: Option<SystemTime>,
    pub host: Box<Hosts>,
    pub suite: Arc<Suite>,
    pub coverage: Option<CoverageMeter>,
    /// With none, the campaign goes on with its workspace's own seed.
    pub seed: Option<Seed>,
    pub starts_paused: bool,
    /// The names of the culprits whose causes are marked `wont-fix`.
    pub ignore: Vec<String>,
    pub intentions: Arc<Intentions>,
    /// What the user should be told at the start.
    pub notices: Vec<String>,
}

/// The settings that the scheduler goes by.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub workers: usize,
    pub shard: Shard,
    pub until: Until,
    pub triage: bool,
    pub steering: bool,
    /// Whether the features and mutations that reach new code of the compiler are favoured.
    pub follows_coverage: bool,
    /// Whether each generator gets as much time as the others, with its model's time counted.
    pub equal_budget: bool,
    /// Whether a compiler with coverage compiles each program too. Batches are then small, so that
    /// the generators soon hear of it.
    pub is_guided: bool,
}

/// A campaign ends at the first of these limits, if it has any.
#[derive(Debug, Clone, Copy, Default)]
pub struct Until {
    pub programs: Option<u64>,
    pub time: Option<Duration>,
}

impl Plan {
    /// Fails if the campaign would have nothing to do.
    pub fn check(&self) -> Result<()> {
        let mut lacks = Vec::new();
        for generator in &self.generators {
            if let Some(what) = generator.readiness().first_state().lack() {
                lacks.push(format!("{} needs {what}", generator.traits().id));
            }
        }
        if lacks.len() == self.generators.len() {
            bail!(Problem::new(
                format!("no generator can run: {}", lacks.join(", ")),
                CHOOSE_ANOTHER
            ));
        }

        let is_served = |comparison| {
            self.generators
                .iter()
                .any(|generator| generator.traits().has_work_for(comparison))
        };
        if self.comparisons.iter().any(is_served) {
            return Ok(());
        }

        match self.comparisons.first() {
            Some(first) if first.kind != Kind::DeadCode => {
                bail!(Problem::new(
                    format!("none of these generators writes {}", first.language),
                    CHOOSE_ANOTHER
                ))
            }
            _ => bail!(Problem::new(
                "a dead-code comparison needs chains of mutations",
                "add --generator mutate"
            )),
        }
    }
}
