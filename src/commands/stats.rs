//! The generators compared.

use anyhow::Result;

use super::Hound;
use crate::report::stats::Stats;

impl Hound {
    pub fn stats(&self) -> Result<Stats> {
        let store = self.store()?;
        Ok(Stats::of(&store.live()?, &store.causes_by_generator()?))
    }
}
