//! Runs one shard of a submitted campaign.
//!
//! A task works on its node's own disk, and publishes snapshots to the job's folder.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Env, Workspace};
use crate::campaign::Until;
use crate::config::{ClassName, Flags, KindName, SHARDS};
use crate::domain::{Hint, Measure, Problem, Seed, Shard};
use crate::process::{self, Scratch};
use crate::slurm;
use crate::store::{self, Key, Snapshot, Store};

pub(super) const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The file in a job's folder that holds its [`TaskSpec`].
pub(super) const SPEC_FILE: &str = "job.json";

/// The workspace of known causes, in a job's folder, that each task starts from.
pub(super) const START: &str = "start";

/// The file beside a snapshot that holds its task's [`Progress`].
const PROGRESS_FILE: &str = "progress.json";

/// Has `run` drive what is left of the campaign. A task that was requeued goes on from its last
/// snapshot.
pub fn task<T>(
    env: &Env,
    job: &Path,
    spec: &TaskSpec,
    run: impl FnOnce(&Env, Until) -> Result<T>,
) -> Result<T> {
    let local = Scratch::new()?;
    let shared = shard_folder(job, env.settings.shard().number());
    let env = Env {
        workspace: Workspace::at(local.path(), env.workspace.intentions.clone()),
        ..env.clone()
    };

    let store = if store::snapshot_time(&shared).is_some() {
        Store::restore(&shared, local.path())?
    } else {
        Store::start_from(&Snapshot::of(&job.join(START))?, local.path())?
    };
    let until = spec.limits_left(&Progress::of(&store)?);

    // A shared folder that is away for a while must cost no work, so these errors are dropped. The
    // last snapshot says what is wrong.
    let publish_meanwhile = || drop(publish(&env.workspace, &shared, false));
    let result = process::ticking(spec.every, publish_meanwhile, || run(&env, until));

    let is_done = result.is_ok() && !process::interrupted();
    publish(&env.workspace, &shared, is_done)?;
    result
}

/// Where a task publishes, within its job's folder.
pub(super) fn shard_folder(job: &Path, task: u32) -> PathBuf {
    job.join(SHARDS).join(task.to_string())
}

fn publish(workspace: &Workspace, shared: &Path, is_done: bool) -> Result<()> {
    let store = workspace.store()?;
    let progress = Progress {
        is_done,
        ..Progress::of(&store)?
    };

    store.publish(shared)?;
    progress.write(shared)
}

/// What `submit` leaves for its tasks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskSpec {
    /// The release that wrote it. A queued task runs whatever binary is there when it starts.
    pub(super) release: String,
    pub(super) flags: Flags,
    /// The folder in which `submit` was typed.
    pub(super) directory: PathBuf,
    pub(super) shards: u32,
    pub(super) seed: u64,
    pub(super) kind: Option<KindName>,
    pub(super) measure: Option<Vec<ClassName>>,
    /// Each shard stops after so many programs, or after so much time.
    pub(super) programs: Option<u64>,
    pub(super) time: Option<Duration>,
    /// The time between snapshots.
    pub(super) every: Duration,
}

impl TaskSpec {
    pub fn read(job: &Path) -> Result<Self> {
        let path = job.join(SPEC_FILE);
        let what = || format!("can't read {}", path.display());
        let hint = "name a folder that every node sees with `submit --job-dir`";

        let bytes = std::fs::read(&path).hint(what, hint)?;
        let spec: serde_json::Value = serde_json::from_slice(&bytes).hint(what, hint)?;

        // The release is checked first, because another release may have other fields.
        let release = &spec["release"];
        if *release != RELEASE {
            bail!(Problem::new(
                format!("the job was submitted by bloathound {release}, which has been replaced"),
                "submit it again"
            ));
        }
        serde_json::from_value(spec).hint(what, hint)
    }

    /// Moves to the folder in which `submit` was typed, and gives the flags of this task.
    pub fn enter(&self) -> Result<Flags> {
        std::env::set_current_dir(&self.directory).hint(
            || format!("can't enter {}", self.directory.display()),
            "submit from a folder that every node sees",
        )?;

        let shards = self.shards;
        let Some(shard) = slurm::own_task().and_then(|task| Shard::new(task, shards)) else {
            bail!(Problem::new(
                format!("this is not one of a job array's tasks 1 to {shards}"),
                "`bloathound submit` starts those",
            ));
        };

        let limits_on_jobs = [self.flags.jobs, slurm::own_cpus()];
        let as_measure =
            |names: &Vec<ClassName>| Measure::of(names.iter().map(|name| name.0).collect());
        Ok(Flags {
            shard: Some(shard),
            jobs: limits_on_jobs.into_iter().flatten().min(),
            seed: Some(Seed(self.seed)),
            kind: self.kind.map(|name| name.0),
            measure: self.measure.as_ref().map(as_measure),
            ..self.flags.clone()
        })
    }

    fn limits_left(&self, progress: &Progress) -> Until {
        let spent = Duration::try_from_secs_f64(progress.seconds).unwrap_or_default();

        Until {
            time: self.time.map(|time| time.saturating_sub(spent)),
            programs: self
                .programs
                .map(|most| most.saturating_sub(progress.programs)),
        }
    }
}

/// How far a task had got at its latest snapshot.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub seconds: f64,
    pub programs: u64,
    pub findings: u64,
    pub workers: usize,
    pub is_done: bool,
}

impl Progress {
    /// A task that has published nothing that can be read has made no progress.
    pub fn read(folder: &Path) -> Self {
        let bytes = std::fs::read(folder.join(PROGRESS_FILE)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn of(store: &Store) -> Result<Self> {
        let status = store.get(Key::STATUS)?.unwrap_or_default();
        let total = status.total();

        Ok(Self {
            seconds: status.seconds,
            programs: total.programs,
            findings: total.findings,
            workers: status.workers,
            is_done: false,
        })
    }

    /// The file is renamed into place, so that no reader sees half of it.
    fn write(&self, folder: &Path) -> Result<()> {
        let what = || format!("can't write to {}", folder.display());
        let hint = "check for free space there";
        let partial = folder.join(format!("{PROGRESS_FILE}.part"));

        std::fs::write(&partial, serde_json::to_vec(self)?).hint(what, hint)?;
        std::fs::rename(&partial, folder.join(PROGRESS_FILE)).hint(what, hint)
    }
}
