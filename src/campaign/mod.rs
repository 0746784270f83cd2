//! Scheduling: workers search, and one thread stores what they find and says so.

mod board;
mod classify;
mod dispatch;
mod lore;
mod outputs;
mod schedule;
mod search;
mod triage;
mod unexplained;

use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use crate::domain::{CauseId, Comparison, FindingId, Kind, Language, Problem, Seed, Shard, Tally};
use crate::generate::{Generator, Readiness};
use crate::process::Control;
use crate::store::{Lock, Store};
use crate::toolchain::Lab;
use crate::validate::Host;
use std::sync::Arc;

pub type Pool = Vec<Arc<dyn Generator>>;
pub type Hosts = dyn Fn(Language) -> Result<Arc<Host>> + Send + Sync;

pub struct Plan {
    pub lab: Lab,
    pub comparisons: Vec<Comparison>,
    pub generators: Pool,
    /// Makes them again, for when the user has named a model.
    pub more_generators: Box<dyn Fn() -> Result<Pool> + Send + Sync>,
    /// Whether each gets as much time as the others, its model's included.
    pub is_equal: bool,
    /// For Go.
    pub guide: Option<crate::generate::Guide>,
    pub workers: usize,
    pub seed: Option<Seed>,
    pub shard: Shard,
    pub until: Until,
    pub paused: bool,
    pub triage: bool,
    pub steering: bool,
    pub host: Box<Hosts>,
    /// Names of culprits whose causes are marked `wont-fix`.
    pub ignore: Vec<String>,
    pub notices: Vec<String>,
    /// Whether a comparison that arrives through the store may run.
    pub is_trusted: Box<dyn Fn(&Comparison) -> bool + Send + Sync>,
}

impl Plan {
    /// Fails if the campaign would have nothing to do.
    pub fn check(&self) -> Result<()> {
        let lack = |generator: &Arc<dyn Generator>| match generator.readiness() {
            Readiness::Needs(what) => Some(format!("{} needs {what}", generator.name())),
            _ => None,
        };
        if let Some(lacks) = self.generators.iter().map(lack).collect::<Option<Vec<_>>>() {
            bail!(Problem::new(
                format!("no generator can run: {}", lacks.join(", ")),
                "choose another with --generator, or name a model with --llm-url and --llm-model"
            ));
        }
        match self.comparisons.first() {
            _ if self.generators.iter().any(|generator| {
                self.comparisons
                    .iter()
                    .any(|comparison| generator.has_work_for(comparison))
            }) =>
            {
                Ok(())
            }
            Some(first) if first.kind != Kind::DeadCode => {
                bail!(Problem::new(
                    format!("none of these generators writes {}", first.language),
                    "choose another with --generator, or name a model with --llm-url and --llm-model"
                ))
            }
            _ => bail!(Problem::new(
                "a dead-code comparison needs chains of mutations",
                "add --generator mutate"
            )),
        }
    }
}

/// It ends at the first of these, if there is any.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Until {
    pub programs: Option<u64>,
    pub time: Option<Duration>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// It is safely stored.
    Finding {
        id: FindingId,
        cause: CauseId,
    },
    /// A smaller form of `start` is safely stored.
    Reduced {
        id: FindingId,
        cause: CauseId,
        start: FindingId,
    },
    /// A cause that the workspace did not have.
    Cause {
        id: CauseId,
        title: String,
        /// The title for people to read.
        label: String,
    },
    Notice(String),
    Progress(Summary),
}

/// This run alone, but for `causes`, which counts the whole workspace's.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Summary {
    pub tally: Tally,
    pub causes: u64,
    pub elapsed: Duration,
    pub children_cpu: Duration,
    pub coverage: Option<crate::domain::Coverage>,
}

pub struct Campaign {
    /// It must be read, or the campaign waits. It closes when the campaign ends.
    pub events: Receiver<Event>,
    pub control: Control,
    thread: JoinHandle<(Summary, Result<()>)>,
}

impl Campaign {
    pub fn start(mut plan: Plan, store: Store, lock: Lock) -> Result<Self> {
        let control = plan.lab.control.child();
        plan.lab = plan.lab.under(control.clone()).serial();
        let (sender, events) = sync_channel(1024);
        let thread = std::thread::Builder::new()
            .name("campaign".to_owned())
            .spawn(move || {
                let _held = lock;
                dispatch::run(plan, &store, &sender)
            })?;
        Ok(Self {
            events,
            control,
            thread,
        })
    }

    /// Waits for the end. What was done is summed up even if an error ended it.
    pub fn finish(self) -> (Summary, Result<()>) {
        self.events.iter().for_each(drop);
        self.thread.join().unwrap_or_else(|_| {
            (
                Summary::default(),
                Err(anyhow!("the campaign's thread failed")),
            )
        })
    }
}
