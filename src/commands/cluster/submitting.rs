//! Submits a campaign to Slurm as a job array, with one task for each shard.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};

use super::LOGS;
use crate::campaign::Until;
use crate::commands::{Env, TaskSpec, Workspace, comparisons, generators, task};
use crate::config::{ClassName, DEFAULT_FILE, Flags, KindName, Settings};
use crate::domain::{Hint, Measure, Problem, Seed, Shard, Submission};
use crate::store::{Key, Store};
use crate::{process, slurm};

#[derive(Debug, Clone)]
pub struct Submit {
    pub shards: u32,
    /// When each shard stops.
    pub until: Until,
    /// The time between snapshots.
    pub every: Duration,
    /// A folder that every node sees, if the workspace is not one.
    pub job_dir: Option<PathBuf>,
    /// More options for `sbatch`.
    pub options: Vec<String>,
}

impl Submit {
    pub const EVERY: Duration = Duration::from_secs(60);
}

pub fn submit(env: &Env, submit: &Submit) -> Result<Submission> {
    let flags = &env.settings.flags;
    if Shard::new(1, submit.shards).is_none() || flags.shard.is_some() {
        let most = Shard::MOST;
        bail!(Problem::new(
            format!("a job has from 1 to {most} shards, and numbers them itself"),
            "give --shards N, and no --shard"
        ));
    }

    // What a task would refuse is refused here, and not in a log.
    generators::create(env)?;
    comparisons::for_campaign(env)?;

    let store = env.workspace.create()?;
    env.lab.trust.keep_typed();
    let folder = new_job_folder(&env.workspace, submit)?;
    let spec = task_spec(flags, submit, &folder)?;

    let started = fill_job_folder(&env.settings, &store, &folder, &spec).and_then(|script| {
        let logs = folder.join(LOGS);
        slurm::submit(
            &script,
            spec.shards,
            &logs,
            &submit.options,
            &env.lab.control,
        )
    });
    if started.is_err() {
        let _ = std::fs::remove_dir_all(&folder);
    }
    let (job, cluster) = started?;

    let submission = Submission {
        job,
        cluster,
        folder,
        shards: submit.shards,
        merged: Default::default(),
        is_over: false,
    };
    store.write(|writer| writer.update(Key::JOBS, |jobs| jobs.push(submission.clone())))?;
    Ok(submission)
}

/// An absolute path that no other job has.
fn new_job_folder(workspace: &Workspace, submit: &Submit) -> Result<PathBuf> {
    let time = jiff::Timestamp::now().strftime("%F-%H%M%S");
    let name = format!("{time}-{:04x}", rand::random::<u16>());

    let parent = match &submit.job_dir {
        Some(job_dir) => job_dir.clone(),
        None => workspace.dir().join("jobs"),
    };
    Ok(std::path::absolute(parent.join(name))?)
}

fn task_spec(flags: &Flags, submit: &Submit, folder: &Path) -> Result<TaskSpec> {
    let seed = flags.seed.unwrap_or_else(|| Seed(rand::random()).nth(0));
    let class_names = |measure: &Measure| measure.classes.iter().copied().map(ClassName).collect();

    Ok(TaskSpec {
        release: task::RELEASE.to_owned(),
        flags: Flags {
            config_copy: Some(folder.join(DEFAULT_FILE)),
            ..flags.clone()
        },
        directory: std::env::current_dir()?,
        shards: submit.shards,
        seed: seed.0,
        kind: flags.kind.map(KindName),
        measure: flags.measure.as_ref().map(class_names),
        programs: submit.until.programs,
        time: submit.until.time,
        every: submit.every,
    })
}

/// Writes all that the tasks need, and gives the path of the script that starts one.
fn fill_job_folder(
    settings: &Settings,
    store: &Store,
    folder: &Path,
    spec: &TaskSpec,
) -> Result<PathBuf> {
    let what = || format!("can't write to {}", folder.display());
    let hint = "name a folder that every node sees with --job-dir";
    let write =
        |name: &str, bytes: &[u8]| process::write_within(folder, name, bytes).hint(what, hint);

    std::fs::create_dir_all(folder.join(LOGS)).hint(what, hint)?;
    write(task::SPEC_FILE, &serde_json::to_vec_pretty(spec)?)?;

    let config = std::fs::read(&settings.path).unwrap_or_default();
    write(DEFAULT_FILE, &config)?;

    let script = slurm::script(&std::env::current_exe()?, folder);
    let script_path = write("job.sh", script.as_bytes())?;

    let known_causes = store.snapshot()?;
    known_causes.keep_only_causes()?;
    known_causes.publish(&folder.join(task::START))?;
    Ok(script_path)
}
