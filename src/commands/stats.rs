//! Compares the generators by what they have found.

use anyhow::Result;

use super::Workspace;
use crate::report::stats::Stats;

pub fn stats(workspace: &Workspace) -> Result<Stats> {
    let store = workspace.store()?;
    Ok(Stats::of(
        &store.live()?,
        &store.causes_by_generator()?,
        &store.causes_by_seeder()?,
    ))
}
