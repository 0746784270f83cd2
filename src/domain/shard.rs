//! How work is divided among machines: shards, and the Slurm job that runs one task for each.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::SystemTime;

/// One of several slices of a campaign or a scan.
///
/// The items are dealt out in turn: shard 2/3 has those at the places 1, 4, 7 and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    /// The most shards that there can be.
    pub const MOST: u32 = 100_000;

    /// The one shard of work that is not divided.
    pub const WHOLE: Self = Self {
        number: 1,
        count: 1,
    };

    /// `None` unless `number` is from 1 to `count`, and `count` is at most [`Self::MOST`].
    pub fn new(number: u32, count: u32) -> Option<Self> {
        let is_valid = (1..=count).contains(&number) && count <= Self::MOST;
        is_valid.then_some(Self { number, count })
    }

    /// Which shard this is, counted from 1.
    pub fn number(self) -> u32 {
        self.number
    }

    /// How many shards there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Where this shard's `index`th item stands in the whole. Both are counted from 0.
    pub fn place(self, index: u64) -> u64 {
        let start_of_round = index.wrapping_mul(self.count.into());
        start_of_round.wrapping_add(self.first_place())
    }

    /// Whether the item at this place in the whole belongs to this shard.
    pub fn holds(self, place: usize) -> bool {
        place as u64 % u64::from(self.count) == self.first_place()
    }

    fn first_place(self) -> u64 {
        u64::from(self.number) - 1
    }

    fn parse(text: &str) -> Option<Self> {
        let (number, count) = text.split_once('/')?;
        Self::new(number.parse().ok()?, count.parse().ok()?)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let most = Self::MOST;
        Self::parse(text)
            .ok_or_else(|| format!("write K/N, with K from 1 to N, and N at most {most}"))
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

/// Slurm's number for a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JobId(pub u64);

impl Display for JobId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A job array, with a task for each shard.
#[derive(Debug, Clone, PartialEq)]
pub struct Submission {
    pub job: JobId,
    /// The cluster that the job went to, if that is not the default one.
    pub cluster: Option<String>,
    /// Where the tasks publish their snapshots.
    pub folder: PathBuf,
    pub shards: u32,
    /// For each task, when the last of its snapshots that was merged had been written.
    pub merged: BTreeMap<u32, SystemTime>,
    /// Whether every task has ended, and been merged.
    pub is_over: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_part_the_whole() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        let places: Vec<u64> = (0..2)
            .flat_map(|index| shards.map(|shard| shard.place(index)))
            .collect();

        assert_eq!(places, [0, 1, 2, 3, 4, 5]);
        assert_eq!(shards.map(|shard| shard.holds(4)), [false, true, false]);
        for text in ["0/3", "4/3", "1/0", "1", "a/b", "1/100001"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
