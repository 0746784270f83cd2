//! `merge`, `submit` and `tasks`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::{Exit, Out, with_progress};
use crate::commands;
use crate::commands::{Env, Submit, TaskState};
use crate::domain::{Problem, counted};

/// Slurm's controller is shared, so a wait asks it ever less often, down to this.
const LONGEST_REST: Duration = Duration::from_secs(30);

pub fn merge(env: &Env, inputs: &[PathBuf], out: Out) -> Result<Exit> {
    let merged = with_progress(env, "merging", || commands::merge::merge(env, inputs))?;
    for (path, problem) in &merged.skipped {
        out.problem(&Problem {
            message: format!("skipped {}: {}", path.display(), problem.message),
            ..problem.clone()
        });
    }
    let skipped: Vec<_> = merged
        .skipped
        .iter()
        .map(|(path, _)| path.to_string_lossy())
        .collect();
    let object = json!({ "merged": merged.merged.len(), "skipped": skipped, "findings": merged.findings, "causes": merged.causes });
    out.either(&object, || merged.words())?;
    Ok(if skipped.is_empty() {
        Exit::Done
    } else {
        Exit::Error
    })
}

pub fn submit(env: &Env, submit: &Submit, out: Out) -> Result<Exit> {
    let job = with_progress(env, "submitting", || commands::cluster::submit(env, submit))?;
    out.either(&json!({ "job": job.job.0, "cluster": job.cluster, "shards": job.shards, "folder": job.folder.to_string_lossy() }), || {
        let tasks = counted(job.shards.into(), "task");
        format!(
            "submitted job {}, of {tasks}, in {}\n`bloathound` or `bloathound tasks` follows it",
            job.job,
            job.folder.display()
        )
    })?;
    Ok(Exit::Done)
}

pub fn tasks(env: &Env, wait: bool, cancel: bool, out: Out) -> Result<Exit> {
    if cancel {
        commands::cluster::cancel_jobs(env)?;
    }
    let (control, mut rest) = (&env.lab.control, Duration::from_secs(1));
    let tasks = with_progress(env, "gathering", || {
        loop {
            let tasks = commands::cluster::gather(env)?;
            let left = tasks.iter().filter(|task| !task.has_ended()).count();
            if !wait || left == 0 {
                return anyhow::Ok(tasks);
            }
            control.report(format!("{left} of {} tasks are left", tasks.len()));
            control.sleep(rest)?;
            rest = rest.mul_f64(1.3).min(LONGEST_REST);
        }
    })?;
    if !out.json {
        out.text(TaskState::HEADING)?;
    }
    tasks
        .iter()
        .try_for_each(|task| out.either(&super::json::task(task), || task.line()))?;
    Ok(if tasks.iter().any(|task| task.problem.is_some()) {
        Exit::Error
    } else {
        Exit::Done
    })
}
