//! One shard of a submitted campaign. It works on the local disk, and publishes snapshots to the job's folder.

use std::path::{Path, PathBuf};

use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::Env;
use super::Workspace;
use crate::campaign::Until;
use crate::config::{ClassName, Flags, KindName, SHARDS};
use crate::domain::{Hint, Measure, Problem, Seed, Shard};
use crate::process::{self, Scratch};
use crate::slurm;
use crate::store::{self, Key, Snapshot, Store};

pub(super) const ORDER: &str = "job.json";
/// The workspace of known causes that each task starts from.
pub(super) const START: &str = "start";
const PROGRESS: &str = "progress.json";

/// What `submit` leaves for its tasks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskSpec {
    /// The release that wrote it. A queued task runs whatever binary is there when it starts.
    pub(super) release: String,
    pub(super) flags: Flags,
    /// Where it was typed.
    pub(super) directory: PathBuf,
    pub(super) shards: u32,
    pub(super) seed: u64,
    pub(super) kind: Option<KindName>,
    pub(super) measure: Option<Vec<ClassName>>,
    /// The limits of each shard.
    pub(super) programs: Option<u64>,
    pub(super) time: Option<Duration>,
    pub(super) every: Duration,
}

/// A task as of its latest snapshot.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub seconds: f64,
    pub programs: u64,
    pub findings: u64,
    pub workers: usize,
    pub is_done: bool,
}

pub(super) fn shard_folder(job: &Path, task: u32) -> PathBuf {
    job.join(SHARDS).join(task.to_string())
}

impl Progress {
    pub(super) fn read(folder: &Path) -> Self {
        std::fs::read(folder.join(PROGRESS))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }
}

impl TaskSpec {
    pub fn read(job: &Path) -> Result<Self> {
        let (what, hint) = (
            || format!("can't read {}", job.join(ORDER).display()),
            "name a folder that every node sees with `submit --job-dir`",
        );
        let order: serde_json::Value =
            serde_json::from_slice(&std::fs::read(job.join(ORDER)).hint(what, hint)?)
                .hint(what, hint)?;
        if order["release"] != env!("CARGO_PKG_VERSION") {
            bail!(Problem::new(
                format!(
                    "the job was submitted by bloathound {}, which has been replaced",
                    order["release"]
                ),
                "submit it again"
            ));
        }
        serde_json::from_value(order).hint(what, hint)
    }

    /// Moves to where it was typed, and gives the flags of this task.
    pub fn enter(&self) -> Result<Flags> {
        std::env::set_current_dir(&self.directory).hint(
            || format!("can't enter {}", self.directory.display()),
            "submit from a folder that every node sees",
        )?;
        let unknown = || {
            Problem::new(
                format!(
                    "this is not one of a job array's tasks 1 to {}",
                    self.shards
                ),
                "`bloathound submit` starts those",
            )
        };
        let shard = slurm::own_task()
            .and_then(|task| Shard::new(task, self.shards))
            .ok_or_else(unknown)?;
        let jobs = self.flags.jobs.into_iter().chain(slurm::own_cpus()).min();
        let measure =
            |names: &Vec<ClassName>| Measure::of(names.iter().map(|name| name.0).collect());
        Ok(Flags {
            shard: Some(shard),
            jobs,
            seed: Some(Seed(self.seed)),
            kind: self.kind.map(|name| name.0),
            measure: self.measure.as_ref().map(measure),
            ..self.flags.clone()
        })
    }
}

/// Has `run` drive the campaign for what is left of it. A task that was requeued goes on from its last snapshot.
pub fn task<T>(
    env: &Env,
    job: &Path,
    order: &TaskSpec,
    run: impl FnOnce(&Env, Until) -> Result<T>,
) -> Result<T> {
    let (local, shared) = (
        Scratch::new()?,
        shard_folder(job, env.settings.shard().number()),
    );
    let env = Env {
        workspace: Workspace::at(local.path()),
        ..env.clone()
    };
    let store = match store::snapshot_time(&shared) {
        Some(_) => Store::restore(&shared, local.path())?,
        None => Store::start_from(&Snapshot::of(&job.join(START))?, local.path())?,
    };
    let live = store.get(Key::STATUS)?.unwrap_or_default();
    let until = Until {
        time: order.time.map(|time| {
            time.saturating_sub(Duration::try_from_secs_f64(live.seconds).unwrap_or_default())
        }),
        programs: order
            .programs
            .map(|programs| programs.saturating_sub(live.total().programs)),
    };
    // A shared folder that is away for a while costs no work. The last snapshot says what is wrong.
    let ran = process::ticking(
        order.every,
        || drop(publish(&env.workspace, &shared, false)),
        || run(&env, until),
    );
    publish(
        &env.workspace,
        &shared,
        ran.is_ok() && !process::interrupted(),
    )
    .and(ran)
}

fn publish(workspace: &Workspace, shared: &Path, is_done: bool) -> Result<()> {
    let store = workspace.store()?;
    let live = store.get(Key::STATUS)?.unwrap_or_default();
    store.publish(shared)?;
    let (total, part) = (live.total(), shared.join(format!("{PROGRESS}.part")));
    let progress = Progress {
        seconds: live.seconds,
        programs: total.programs,
        findings: total.findings,
        workers: live.workers,
        is_done,
    };
    let written = std::fs::write(&part, serde_json::to_vec(&progress)?)
        .and_then(|()| std::fs::rename(&part, shared.join(PROGRESS)));
    written.hint(
        || format!("can't write to {}", shared.display()),
        "check for free space there",
    )
}
