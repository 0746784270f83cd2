//! A campaign on Slurm: submitting it, and gathering what its tasks publish.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Env;
use super::Workspace;
use super::task::{self, Progress, TaskSpec};
use crate::campaign::Until;
use crate::commands;
use crate::config::{ClassName, DEFAULT_FILE, Flags, KindName};
use crate::domain::{Hint, JobId, Problem, Seed, Shard, Submission, grouped};
use crate::store::{self, Key, Store};
use crate::{process, slurm};

#[derive(Debug, Clone)]
pub struct Submit {
    pub shards: u32,
    /// For each shard.
    pub until: Until,
    /// Between snapshots.
    pub every: Duration,
    /// A folder that every node sees, if the workspace is not one.
    pub job_dir: Option<PathBuf>,
    /// For `sbatch`.
    pub options: Vec<String>,
}

impl Submit {
    pub const EVERY: Duration = Duration::from_secs(60);
}

#[derive(Debug, Clone, PartialEq)]
pub struct TaskState {
    pub job: JobId,
    pub task: u32,
    pub state: String,
    pub seconds: f64,
    pub programs: u64,
    pub findings: u64,
    pub workers: usize,
    /// What went wrong with its snapshot, or the last line of its log if it failed.
    pub problem: Option<String>,
}

impl TaskState {
    pub const HEADING: &str = "task          state        seconds    programs  findings  workers";

    pub fn has_ended(&self) -> bool {
        slurm::has_ended(&self.state) || self.state == ENDED_EARLY
    }

    pub fn line(&self) -> String {
        let (name, problem) = (
            format!("{}_{}", self.job, self.task),
            self.problem.as_deref().unwrap_or_default(),
        );
        let [programs, findings] = [self.programs, self.findings].map(grouped);
        let line = format!(
            "{name:<13} {:<11} {:>8.0} {programs:>11} {findings:>9} {:>8}  {problem}",
            self.state, self.seconds, self.workers
        );
        line.trim_end().to_owned()
    }
}

/// Slurm has forgotten it, and it did not reach its end.
const ENDED_EARLY: &str = "stopped";
const LOGS: &str = "logs";

pub fn submit(env: &Env, submit: &Submit) -> Result<Submission> {
    let flags = &env.settings.flags;
    if Shard::new(1, submit.shards).is_none() || flags.shard.is_some() {
        bail!(Problem::new(
            format!(
                "a job has from 1 to {} shards, and numbers them itself",
                Shard::MOST
            ),
            "give --shards N, and no --shard"
        ));
    }
    // What a task would refuse is refused here, and not in a log.
    commands::campaign::generators(env)?;
    commands::comparisons::campaign_comparisons(env)?;
    let store = env.workspace.create()?;
    env.lab.trust.keep_typed();
    let seed = flags.seed.unwrap_or_else(|| Seed(rand::random()).nth(0));
    let name = format!(
        "{}-{:04x}",
        jiff::Timestamp::now().strftime("%F-%H%M%S"),
        rand::random::<u16>()
    );
    let folder = std::path::absolute(
        submit
            .job_dir
            .clone()
            .unwrap_or_else(|| env.workspace.dir().join("jobs"))
            .join(name),
    )?;
    let order = TaskSpec {
        release: env!("CARGO_PKG_VERSION").to_owned(),
        flags: Flags {
            config_copy: Some(folder.join(DEFAULT_FILE)),
            ..flags.clone()
        },
        directory: std::env::current_dir()?,
        shards: submit.shards,
        seed: seed.0,
        kind: flags.kind.map(KindName),
        measure: flags
            .measure
            .as_ref()
            .map(|measure| measure.classes.iter().copied().map(ClassName).collect()),
        programs: submit.until.programs,
        time: submit.until.time,
        every: submit.every,
    };
    let (job, cluster) = start_job(env, &store, &folder, &order, &submit.options)
        .inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))?;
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

fn start_job(
    env: &Env,
    store: &Store,
    folder: &std::path::Path,
    order: &TaskSpec,
    options: &[String],
) -> Result<(JobId, Option<String>)> {
    let (what, hint) = (
        || format!("can't write to {}", folder.display()),
        "name a folder that every node sees with --job-dir",
    );
    std::fs::create_dir_all(folder.join(LOGS)).hint(what, hint)?;
    process::write_within(folder, task::ORDER, &serde_json::to_vec_pretty(order)?)
        .hint(what, hint)?;
    process::write_within(
        folder,
        DEFAULT_FILE,
        &std::fs::read(&env.settings.path).unwrap_or_default(),
    )
    .hint(what, hint)?;
    let script = process::write_within(
        folder,
        "job.sh",
        slurm::script(&std::env::current_exe()?, folder).as_bytes(),
    )
    .hint(what, hint)?;
    let known = store.snapshot()?;
    known.keep_only_causes()?;
    known.publish(&folder.join(task::START))?;
    slurm::submit(
        &script,
        order.shards,
        &folder.join(LOGS),
        options,
        &env.lab.control,
    )
}

pub fn submissions(workspace: &Workspace) -> Result<Vec<Submission>> {
    Ok(workspace
        .open()?
        .map(|store| store.get(Key::JOBS))
        .transpose()?
        .flatten()
        .unwrap_or_default())
}

/// The tasks of the latest job, and of any other that is not over. It merges each snapshot that is new.
pub fn gather(env: &Env) -> Result<Vec<TaskState>> {
    let (jobs, mut tasks) = (submissions(&env.workspace)?, Vec::new());
    if jobs.is_empty() {
        bail!(Problem::new(
            "no job has been submitted from this workspace",
            "`bloathound submit` starts one, or submit in the explorer's cluster menu"
        ));
    }
    for job in jobs
        .iter()
        .filter(|job| !job.is_over || Some(*job) == jobs.last())
    {
        tasks.extend(gather_job(env, job.clone())?);
    }
    Ok(tasks)
}

fn gather_job(env: &Env, mut job: Submission) -> Result<Vec<TaskState>> {
    // Asked first, so that a task that has ended has published its last.
    let (states, before) = (slurm::states(&job, &env.lab.control), job.clone());
    let folder = |task| task::shard_folder(&before.folder, task);
    let numbers = 1..=job.shards.min(Shard::MOST);
    let published = numbers
        .clone()
        .filter_map(|task| Some((task, store::snapshot_time(&folder(task))?)));
    let news: Vec<_> = published
        .filter(|(task, time)| before.merged.get(task) != Some(time))
        .collect();
    let inputs: Vec<PathBuf> = news.iter().map(|(task, _)| folder(*task)).collect();
    let skipped = if inputs.is_empty() {
        Vec::new()
    } else {
        commands::merge::merge(env, &inputs)?.skipped
    };
    let problem = |task| {
        skipped
            .iter()
            .find(|(path, _)| *path == folder(task))
            .map(|(_, problem)| problem.message.clone())
    };
    job.merged.extend(
        news.into_iter()
            .filter(|(task, _)| problem(*task).is_none()),
    );
    if job != before {
        remember_job(&env.workspace, &job)?;
    }
    let mut states =
        states.context("the snapshots are merged, but the tasks' states are unknown")?;
    let state = |task| {
        let Progress {
            seconds,
            programs,
            findings,
            workers,
            is_done,
        } = Progress::read(&folder(task));
        let state = states
            .remove(&task)
            .unwrap_or_else(|| if is_done { "completed" } else { ENDED_EARLY }.to_owned());
        let complaint = || {
            let log = std::fs::read(before.folder.join(LOGS).join(format!("{task}.log"))).ok()?;
            String::from_utf8_lossy(&log)
                .lines()
                .rfind(|line| !line.starts_with("hint: "))
                .map(String::from)
        };
        let problem = problem(task).or_else(|| {
            let has_failed = slurm::has_failed(&state) || (state == ENDED_EARLY && programs == 0);
            has_failed.then(|| complaint().unwrap_or_else(|| "it left no log".to_owned()))
        });
        TaskState {
            job: before.job,
            task,
            state,
            seconds,
            programs,
            findings,
            workers,
            problem,
        }
    };
    let tasks: Vec<TaskState> = numbers.map(state).collect();
    job.is_over = tasks.iter().all(TaskState::has_ended);
    if job.is_over != before.is_over {
        remember_job(&env.workspace, &job)?;
    }
    Ok(tasks)
}

fn remember_job(workspace: &Workspace, job: &Submission) -> Result<()> {
    let replace = |jobs: &mut Vec<Submission>| {
        jobs.iter_mut()
            .filter(|own| own.folder == job.folder)
            .for_each(|own| own.clone_from(job))
    };
    workspace
        .store()?
        .write(|writer| writer.update(Key::JOBS, replace))
}

/// Each task saves first. Gives the jobs that were not over.
pub fn cancel_jobs(env: &Env) -> Result<Vec<JobId>> {
    gather(env)?;
    let running: Vec<Submission> = submissions(&env.workspace)?
        .into_iter()
        .filter(|job| !job.is_over)
        .collect();
    running
        .iter()
        .map(|job| slurm::cancel(job, &env.lab.control).map(|()| job.job))
        .collect()
}
