//! `merge`, `submit` and `tasks`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::{Exit, Out, with_progress};
use crate::commands::{Hound, Submit, TaskState};
use crate::domain::{Problem, counted};

/// Slurm's controller is shared, so a wait asks it ever less often, down to this.
const LONGEST_REST: Duration = Duration::from_secs(30);

pub fn merge(hound: &Hound, inputs: &[PathBuf], out: Out) -> Result<Exit> {
    let merged = with_progress(hound, "merging", || hound.merge(inputs))?;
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

pub fn submit(hound: &Hound, submit: &Submit, out: Out) -> Result<Exit> {
    let job = with_progress(hound, "submitting", || hound.submit(submit))?;
    out.either(&json!({ "job": job.job, "cluster": job.cluster, "shards": job.shards, "folder": job.folder.to_string_lossy() }), || {
        let tasks = counted(job.shards.into(), "task");
        format!(
            "submitted job {}, of {tasks}, in {}\n`bloathound` or `bloathound tasks` follows it",
            job.job,
            job.folder.display()
        )
    })?;
    Ok(Exit::Done)
}

pub fn tasks(hound: &Hound, wait: bool, cancel: bool, out: Out) -> Result<Exit> {
    if cancel {
        hound.cancel_jobs()?;
    }
    let (control, mut rest) = (&hound.lab.control, Duration::from_secs(1));
    let tasks = with_progress(hound, "gathering", || {
        loop {
            let tasks = hound.gather()?;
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
        .try_for_each(|task| out.either(task, || task.line()))?;
    Ok(if tasks.iter().any(|task| task.problem.is_some()) {
        Exit::Error
    } else {
        Exit::Done
    })
}
