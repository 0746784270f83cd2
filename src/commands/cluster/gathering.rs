//! Merges what the tasks of a job have published, and says how far each has got.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::{LOGS, submissions};
use crate::commands::task::{self, Progress};
use crate::commands::{Env, Workspace, merge};
use crate::domain::{JobId, Problem, Shard, Submission, grouped};
use crate::slurm;
use crate::store::{self, Key};

/// The tasks of the latest job, and of any other that is not over. Each new snapshot is merged.
pub fn gather(env: &Env) -> Result<Vec<TaskState>> {
    let jobs = submissions(&env.workspace)?;
    let Some(latest) = jobs.last() else {
        bail!(Problem::new(
            "no job has been submitted from this workspace",
            "`bloathound submit` starts one, or submit in the explorer's cluster menu"
        ));
    };

    let mut tasks = Vec::new();
    for job in &jobs {
        if !job.is_over || job == latest {
            tasks.extend(gather_job(env, job.clone())?);
        }
    }
    Ok(tasks)
}

#[derive(Debug, Clone, PartialEq)]
pub struct TaskState {
    pub job: JobId,
    pub task: u32,
    /// The word that is shown for its state. No decision rests on it.
    pub state: String,
    pub seconds: f64,
    pub programs: u64,
    pub findings: u64,
    pub workers: usize,
    /// What went wrong with its snapshot, or the last line of its log if it failed.
    pub problem: Option<String>,
    phase: Phase,
}

impl TaskState {
    pub const HEADING: &str = "task          state        seconds    programs  findings  workers";

    pub fn has_ended(&self) -> bool {
        match &self.phase {
            Phase::Reported(state) => slurm::has_ended(state),
            Phase::Completed | Phase::EndedEarly => true,
        }
    }

    /// Its row under [`Self::HEADING`].
    pub fn line(&self) -> String {
        let name = format!("{}_{}", self.job, self.task);
        let programs = grouped(self.programs);
        let findings = grouped(self.findings);
        let problem = self.problem.as_deref().unwrap_or_default();

        let line = format!(
            "{name:<13} {:<11} {:>8.0} {programs:>11} {findings:>9} {:>8}  {problem}",
            self.state, self.seconds, self.workers
        );
        line.trim_end().to_owned()
    }
}

/// Where a task stands. Once Slurm has forgotten a task, only its last snapshot can tell.
#[derive(Debug, Clone, PartialEq)]
enum Phase {
    /// Slurm gives it this state.
    Reported(String),
    /// Slurm has forgotten it, and it reached its end.
    Completed,
    /// Slurm has forgotten it, and it did not reach its end.
    EndedEarly,
}

impl Phase {
    fn of(reported: Option<String>, progress: &Progress) -> Self {
        match reported {
            Some(state) => Self::Reported(state),
            None if progress.is_done => Self::Completed,
            None => Self::EndedEarly,
        }
    }

    fn word(&self) -> &str {
        match self {
            Self::Reported(state) => state,
            Self::Completed => "completed",
            Self::EndedEarly => "stopped",
        }
    }

    fn is_failure(&self, progress: &Progress) -> bool {
        match self {
            Self::Reported(state) => slurm::has_failed(state),
            Self::Completed => false,
            Self::EndedEarly => progress.programs == 0,
        }
    }
}

fn gather_job(env: &Env, mut job: Submission) -> Result<Vec<TaskState>> {
    // Slurm is asked first, so that a task which it says has ended has published its last snapshot.
    let states = slurm::states(&job, &env.lab.control);
    let mut problems = merge_new_snapshots(env, &mut job)?;
    let mut states =
        states.context("the snapshots are merged, but the tasks' states are unknown")?;

    let tasks: Vec<TaskState> = task_numbers(&job)
        .map(|task| read_task(&job, task, states.remove(&task), problems.remove(&task)))
        .collect();

    let is_over = tasks.iter().all(TaskState::has_ended);
    if is_over != job.is_over {
        job.is_over = is_over;
        remember_job(&env.workspace, &job)?;
    }
    Ok(tasks)
}

fn task_numbers(job: &Submission) -> RangeInclusive<u32> {
    1..=job.shards.min(Shard::MOST)
}

/// Notes in `job` which snapshots it has merged. Gives, by task, what was wrong with the others.
fn merge_new_snapshots(env: &Env, job: &mut Submission) -> Result<BTreeMap<u32, String>> {
    let mut new_snapshots = Vec::new();
    let mut folders: Vec<PathBuf> = Vec::new();
    for task in task_numbers(job) {
        let folder = task::shard_folder(&job.folder, task);
        if let Some(time) = store::snapshot_time(&folder)
            && job.merged.get(&task) != Some(&time)
        {
            new_snapshots.push((task, time));
            folders.push(folder);
        }
    }

    let mut problems = BTreeMap::new();
    if folders.is_empty() {
        return Ok(problems);
    }

    let skipped = merge::merge(env, &folders)?.skipped;
    for ((task, time), folder) in new_snapshots.into_iter().zip(&folders) {
        if let Some((_, problem)) = skipped.iter().find(|(path, _)| path == folder) {
            problems.insert(task, problem.message.clone());
        } else {
            job.merged.insert(task, time);
        }
    }

    let has_merged_any = problems.len() < folders.len();
    if has_merged_any {
        remember_job(&env.workspace, job)?;
    }
    Ok(problems)
}

fn read_task(
    job: &Submission,
    task: u32,
    reported_state: Option<String>,
    snapshot_problem: Option<String>,
) -> TaskState {
    let progress = Progress::read(&task::shard_folder(&job.folder, task));
    let phase = Phase::of(reported_state, &progress);

    let mut problem = snapshot_problem;
    if problem.is_none() && phase.is_failure(&progress) {
        problem = Some(last_complaint(job, task).unwrap_or_else(|| "it left no log".to_owned()));
    }

    TaskState {
        job: job.job,
        task,
        state: phase.word().to_owned(),
        seconds: progress.seconds,
        programs: progress.programs,
        findings: progress.findings,
        workers: progress.workers,
        problem,
        phase,
    }
}

/// The last line of a task's log that is not a hint.
fn last_complaint(job: &Submission, task: u32) -> Option<String> {
    let log = std::fs::read(job.folder.join(LOGS).join(format!("{task}.log"))).ok()?;

    String::from_utf8_lossy(&log)
        .lines()
        .rfind(|line| !line.starts_with("hint: "))
        .map(String::from)
}

fn remember_job(workspace: &Workspace, job: &Submission) -> Result<()> {
    let replace = |jobs: &mut Vec<Submission>| {
        for stored in jobs {
            if stored.folder == job.folder {
                stored.clone_from(job);
            }
        }
    };

    let store = workspace.store()?;
    store.write(|writer| writer.update(Key::JOBS, replace))
}
