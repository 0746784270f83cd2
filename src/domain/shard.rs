use std::collections::BTreeMap;
use std::path::PathBuf;

/// One of several slices of a campaign or a scan, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    number: u32,
    of: u32,
}

impl Shard {
    pub const MOST: u32 = 100_000;
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    pub fn new(number: u32, of: u32) -> Option<Self> {
        ((1..=of).contains(&number) && of <= Self::MOST).then_some(Self { number, of })
    }

    pub fn number(self) -> u32 {
        self.number
    }

    /// How many shards there are.
    pub fn count(self) -> u32 {
        self.of
    }

    /// Where its `index`th item stands in the whole.
    pub fn place(self, index: u64) -> u64 {
        index
            .wrapping_mul(self.of.into())
            .wrapping_add(u64::from(self.number) - 1)
    }

    pub fn holds(self, place: usize) -> bool {
        place as u64 % u64::from(self.of) == self.place(0)
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text
            .split_once('/')
            .and_then(|(number, of)| Self::new(number.parse().ok()?, of.parse().ok()?));
        parsed.ok_or_else(|| {
            format!(
                "write K/N, with K from 1 to N, and N at most {}",
                Self::MOST
            )
        })
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

/// Slurm's number for a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct JobId(pub u64);

impl std::fmt::Display for JobId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// A job array, with a task for each shard.
#[derive(Debug, Clone, PartialEq)]
pub struct Submission {
    pub job: JobId,
    /// Where the job went to another than the default one.
    pub cluster: Option<String>,
    /// Where the tasks publish.
    pub folder: PathBuf,
    pub shards: u32,
    /// By task, when the snapshot that was last merged was written.
    pub merged: BTreeMap<u32, std::time::SystemTime>,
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
        assert!(
            ["0/3", "4/3", "1/0", "1", "a/b", "1/100001"]
                .iter()
                .all(|text| text.parse::<Shard>().is_err())
        );
    }
}
