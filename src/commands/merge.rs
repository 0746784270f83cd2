//! Joining workspaces.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Env;
use super::Workspace;
use crate::commands;
use crate::config::SHARDS;
use crate::domain::{Problem, counted};
use crate::store::Snapshot;

#[derive(Debug, Default)]
pub struct Merged {
    pub merged: Vec<PathBuf>,
    pub skipped: Vec<(PathBuf, Problem)>,
    /// In the workspace, afterwards.
    pub findings: u64,
    pub causes: u64,
}

impl Merged {
    pub fn words(&self) -> String {
        let [merged, findings, causes] = [
            (self.merged.len() as u64, "workspace"),
            (self.findings, "finding"),
            (self.causes, "cause"),
        ]
        .map(|(count, noun)| counted(count, noun));
        let skipped = if self.skipped.is_empty() {
            String::new()
        } else {
            format!(", and skipped {}", self.skipped.len())
        };
        format!("merged {merged}{skipped}; this one has {findings} in {causes}")
    }
}

/// With no `inputs`, the workspace's own shards, and the snapshots of its tasks. One that can't be read is skipped.
pub fn merge(env: &Env, inputs: &[PathBuf]) -> Result<Merged> {
    let own = if inputs.is_empty() {
        own_shards(&env.workspace)?
    } else {
        Vec::new()
    };
    let inputs = [inputs, &own].concat();
    if inputs.is_empty() {
        bail!(Problem::new(
            format!("{} has no shards of its own", env.workspace.dir().display()),
            "name the workspaces to merge"
        ));
    }
    let (mut store, mut merged) = (env.workspace.open()?, Merged::default());
    let done = inputs.iter().enumerate().try_for_each(|(done, input)| {
        env.lab.control.check()?;
        env.lab
            .control
            .report(format!("{done} of {}", inputs.len()));
        match Snapshot::of(input) {
            Ok(snapshot) => {
                let open = store.take().map_or_else(|| env.workspace.create(), Ok)?;
                store.insert(open).absorb(&snapshot)?;
                merged.merged.push(input.clone());
            }
            Err(error) => merged.skipped.push((input.clone(), Problem::of(&error))),
        }
        anyhow::Ok(())
    });
    let Some(store) = store else {
        return done.map(|()| merged);
    };
    done.and(store.settle())?;
    Ok(Merged {
        findings: store.finding_count()?,
        causes: store.cause_count()?,
        ..merged
    })
}

fn own_shards(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let jobs = commands::cluster::submissions(workspace)?;
    let shelves = jobs
        .into_iter()
        .map(|job| job.folder)
        .chain([workspace.dir().into()])
        .map(|folder| folder.join(SHARDS));
    let mut shards: Vec<PathBuf> = shelves
        .flat_map(|shelf| shelf.read_dir())
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    shards.retain(|shard| crate::store::snapshot_time(shard).is_some());
    shards.sort();
    Ok(shards)
}
