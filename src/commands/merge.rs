//! Joins other workspaces into this one.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Env, Workspace, cluster};
use crate::config::SHARDS;
use crate::domain::{Problem, counted};
use crate::store::{self, Snapshot, Store};

#[derive(Debug, Default)]
pub struct Merged {
    pub merged: Vec<PathBuf>,
    pub skipped: Vec<(PathBuf, Problem)>,
    /// How many findings and causes the workspace has afterwards.
    pub findings: u64,
    pub causes: u64,
}

impl Merged {
    pub fn words(&self) -> String {
        let merged = counted(self.merged.len() as u64, "workspace");
        let findings = counted(self.findings, "finding");
        let causes = counted(self.causes, "cause");
        let skipped = match self.skipped.len() {
            0 => String::new(),
            count => format!(", and skipped {count}"),
        };

        format!("merged {merged}{skipped}; this one has {findings} in {causes}")
    }
}

/// With no `inputs`, it merges the workspace's own shards and the snapshots of its tasks. An input
/// that can't be read is skipped.
pub fn merge(env: &Env, inputs: &[PathBuf]) -> Result<Merged> {
    let inputs = if inputs.is_empty() {
        own_shards(&env.workspace)?
    } else {
        inputs.to_vec()
    };
    if inputs.is_empty() {
        bail!(Problem::new(
            format!("{} has no shards of its own", env.workspace.dir().display()),
            "name the workspaces to merge"
        ));
    }

    let mut store = env.workspace.open()?;
    let absorbed = absorb_all(env, &inputs, &mut store);
    let Some(store) = store else {
        return absorbed;
    };

    // What has been absorbed is settled even if the rest has failed.
    let settled = store.settle();
    let mut merged = absorbed?;
    settled?;

    merged.findings = store.finding_count()?;
    merged.causes = store.cause_count()?;
    Ok(merged)
}

/// If there is no `store` yet, it is made for the first input that can be read.
fn absorb_all(env: &Env, inputs: &[PathBuf], store: &mut Option<Store>) -> Result<Merged> {
    let control = &env.lab.control;
    let mut merged = Merged::default();

    for (done, input) in inputs.iter().enumerate() {
        control.check()?;
        control.report(format!("{done} of {}", inputs.len()));

        match Snapshot::of(input) {
            Ok(snapshot) => {
                let store = match &mut *store {
                    Some(store) => store,
                    unmade => unmade.insert(env.workspace.create()?),
                };
                store.absorb(&snapshot)?;
                merged.merged.push(input.clone());
            }
            Err(error) => merged.skipped.push((input.clone(), Problem::of(&error))),
        }
    }
    Ok(merged)
}

/// The shards that have a snapshot, in the folders of the workspace and of its jobs.
fn own_shards(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let jobs = cluster::submissions(workspace)?;
    let mut folders: Vec<PathBuf> = jobs.into_iter().map(|job| job.folder).collect();
    folders.push(workspace.dir().to_owned());

    let mut shards = Vec::new();
    for folder in folders {
        if let Ok(entries) = folder.join(SHARDS).read_dir() {
            shards.extend(entries.flatten().map(|entry| entry.path()));
        }
    }

    shards.retain(|shard| store::snapshot_time(shard).is_some());
    shards.sort();
    Ok(shards)
}
