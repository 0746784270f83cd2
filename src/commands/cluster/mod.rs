//! Runs a campaign on Slurm, and keeps the workspace's list of the jobs that it has submitted.

mod gathering;
mod submitting;

use anyhow::Result;

use super::{Env, Workspace};
use crate::domain::{JobId, Submission};
use crate::slurm;
use crate::store::Key;

pub use gathering::{TaskState, gather};
pub use submitting::{Submit, submit};

/// The folder, within a job's own, that holds a log for each task.
const LOGS: &str = "logs";

/// The jobs that have been submitted from a workspace, the latest last.
pub fn submissions(workspace: &Workspace) -> Result<Vec<Submission>> {
    let Some(store) = workspace.open()? else {
        return Ok(Vec::new());
    };
    Ok(store.get(Key::JOBS)?.unwrap_or_default())
}

/// Cancels the jobs that are not over, and gives their ids. Each task saves its work first.
pub fn cancel_jobs(env: &Env) -> Result<Vec<JobId>> {
    gather(env)?;

    let mut cancelled = Vec::new();
    for submission in submissions(&env.workspace)? {
        if !submission.is_over {
            slurm::cancel(&submission, &env.lab.control)?;
            cancelled.push(submission.job);
        }
    }
    Ok(cancelled)
}
