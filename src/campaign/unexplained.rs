//! Findings that wait for the search for a culprit, and which of them go together next.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::search::Found;
use crate::domain::{Build, Comparison, Kind, Language};
use crate::generate::Steering;
use crate::language::batch;
use crate::toolchain::family;

/// So many wait for each comparison.
const WAITING: usize = 24;
/// How many are explained together: a pool waits to have the first number, and takes no more than the second.
const POOL: [usize; 2] = [10, 16];
/// A pool waits for a quarter of the run so far, so that the first goes at once, and never for longer than this.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Unexplained {
    /// By comparison, the shortest first.
    waiting: HashMap<String, Vec<Waiting>>,
    /// How often each shape has had the whole search, by comparison.
    searched: HashMap<(String, String), u32>,
    first_came: Option<Instant>,
}

struct Waiting {
    found: Found,
    came: Instant,
    /// Its language and its reference, if it can go into a batch.
    pool: Option<(Language, Build)>,
}

impl Waiting {
    fn goes_with(&self, other: &Self) -> bool {
        self.pool.is_some() && self.pool == other.pool && self.found.pins.is_same(&other.found.pins)
    }
}

impl Unexplained {
    pub fn add(&mut self, found: &Found) {
        let (judgement, came) = (&found.finding.judgement, Instant::now());
        self.first_came.get_or_insert(came);
        let program = &found.finding.program;
        let can_batch = batch::member(program, 0).is_some()
            && judgement
                .sides()
                .iter()
                .all(|side| family::batch_flags(&side.compiler, &side.build).is_some());
        let pool = can_batch.then(|| (program.language(), judgement.reference.build.clone()));
        let waiting = self
            .waiting
            .entry(judgement.comparison.to_string())
            .or_default();
        waiting.push(Waiting {
            found: found.clone(),
            came,
            pool,
        });
        waiting.sort_by_key(|one| one.found.length());
        // Without steering, more come than can ever be explained.
        waiting.truncate(2 * WAITING);
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.values().all(Vec::is_empty)
    }

    /// How many more findings of a comparison would soon get their turn.
    pub fn room(&self, comparison: &Comparison) -> usize {
        WAITING.saturating_sub(
            self.waiting
                .get(&comparison.to_string())
                .map_or(0, Vec::len),
        )
    }

    /// First what looks like a new cause: a short program, of a shape seldom searched, from a comparison that pays.
    /// A pool that is small and young is passed over, unless the run has little time `left`.
    pub fn next(&mut self, steering: &Steering, left: Duration) -> Option<Vec<Found>> {
        let patience = (self.first_came?.elapsed() / 4)
            .min(LONGEST_WAIT)
            .min(left / 2);
        let is_due = |one: &Waiting, all: &[Waiting]| {
            one.pool.is_none()
                || one.came.elapsed() >= patience
                || all.len() >= WAITING
                || all.iter().filter(|other| one.goes_with(other)).count() >= POOL[0]
        };
        let shape = |name: &String, found: &Found| {
            (name.clone(), found.finding.judgement.signature.clone())
        };
        let promise = |name: &String, found: &Found| {
            let searched = self.searched.get(&shape(name, found)).copied().unwrap_or(0);
            let is_cross = found.finding.judgement.comparison.kind == Kind::Cross;
            steering.weight(name)
                / (f64::from(1 + searched + u32::from(is_cross)) * (100 + found.length()) as f64)
        };
        let due = self.waiting.iter().flat_map(|(name, all)| {
            let due = all.iter().enumerate().filter(|(_, one)| is_due(one, all));
            due.map(move |(at, one)| (promise(name, &one.found), name, at))
        });
        let (name, at) = due
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, name, at)| (name.clone(), at))?;
        let waiting = self.waiting.get_mut(&name)?;
        let first = waiting.remove(at);
        let others: Vec<Waiting> = waiting
            .extract_if(.., |other| first.goes_with(other))
            .take(POOL[1] - 1)
            .collect();
        let pool: Vec<Found> = [first]
            .into_iter()
            .chain(others)
            .map(|one| one.found)
            .collect();
        pool.iter()
            .for_each(|found| *self.searched.entry(shape(&name, found)).or_default() += 1);
        Some(pool)
    }
}
