//! `merge`, `submit` and `tasks`, and the hidden command that each task on Slurm runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::args::{SubmitArgs, TasksArgs};
use super::progress::with_progress;
use super::{Exit, Out, json, run, start};
use crate::commands::{Env, Submit, TaskSpec, TaskState, cluster, merge, task};
use crate::domain::{Problem, counted};

/// Slurm's controller is shared, so a wait asks it ever less often. Each pause is longer than the
/// last by a factor, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const PAUSE_FACTOR: f64 = 1.3;
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub fn merge(env: &Env, inputs: &[PathBuf], out: Out) -> Result<Exit> {
    let merged = with_progress(env, "merging", || merge::merge(env, inputs))?;

    let mut skipped = Vec::new();
    for (path, problem) in &merged.skipped {
        out.problem(&Problem {
            message: format!("skipped {}: {}", path.display(), problem.message),
            hint: problem.hint.clone(),
        });
        skipped.push(path.to_string_lossy());
    }

    let object = json!({
        "merged": merged.merged.len(),
        "skipped": skipped,
        "findings": merged.findings,
        "causes": merged.causes,
    });
    out.either(&object, || merged.words())?;

    if skipped.is_empty() {
        Ok(Exit::Done)
    } else {
        Ok(Exit::Error)
    }
}

pub fn submit(env: &Env, args: SubmitArgs, out: Out) -> Result<Exit> {
    let submit = Submit {
        shards: args.shards,
        until: args.until.into(),
        every: args.every.unwrap_or(Submit::EVERY),
        job_dir: args.job_dir,
        options: args.options,
    };
    let submission = with_progress(env, "submitting", || cluster::submit(env, &submit))?;

    let object = json!({
        "job": submission.job.0,
        "cluster": submission.cluster,
        "shards": submission.shards,
        "folder": submission.folder.to_string_lossy(),
    });
    out.either(&object, || {
        format!(
            "submitted job {}, of {}, in {}\n`bloathound` or `bloathound tasks` follows it",
            submission.job,
            counted(submission.shards.into(), "task"),
            submission.folder.display()
        )
    })?;
    Ok(Exit::Done)
}

pub fn tasks(env: &Env, args: &TasksArgs, out: Out) -> Result<Exit> {
    if args.cancel {
        cluster::cancel_jobs(env)?;
    }

    let tasks = with_progress(env, "gathering", || {
        if args.wait {
            gather_until_all_have_ended(env)
        } else {
            cluster::gather(env)
        }
    })?;

    if !out.json {
        out.text(TaskState::HEADING)?;
    }
    for task in &tasks {
        out.either(&json::task(task), || task.line())?;
    }

    if tasks.iter().any(|task| task.problem.is_some()) {
        Ok(Exit::Error)
    } else {
        Ok(Exit::Done)
    }
}

fn gather_until_all_have_ended(env: &Env) -> Result<Vec<TaskState>> {
    let control = &env.lab.control;

    let mut pause = FIRST_PAUSE;
    loop {
        let tasks = cluster::gather(env)?;
        let left = tasks.iter().filter(|task| !task.has_ended()).count();
        if left == 0 {
            return Ok(tasks);
        }

        control.report(format!("{left} of {} tasks are left", tasks.len()));
        control.sleep(pause)?;
        pause = pause.mul_f64(PAUSE_FACTOR).min(LONGEST_PAUSE);
    }
}

/// Runs one task of the job in `folder`. Its flags are those that the job was submitted with.
pub fn task(folder: &Path, out: Out) -> Result<Exit> {
    let spec = TaskSpec::read(folder)?;
    let env = start::for_command(spec.enter()?)?;

    task::task(&env, folder, &spec, |env, until| run::run(env, until, out))
}
