//! The generators compared.

use anyhow::Result;

use super::Hound;
use crate::report::stats::Stats;
use crate::store::Key;

impl Hound {
    pub fn stats(&self) -> Result<Stats> {
        let store = self.store()?;
        Ok(Stats::of(&store.get(Key::LIVE)?.unwrap_or_default(), &store.causes_by_generator()?))
    }
}
