//! The generators compared.

use anyhow::Result;

use super::Workspace;
use crate::report::stats::Stats;

pub fn stats(workspace: &Workspace) -> Result<Stats> {
    let store = workspace.store()?;
    Ok(Stats::of(&store.live()?, &store.causes_by_generator()?))
}
