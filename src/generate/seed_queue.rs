//! Gu's seed schedule: a program that reaches something new of the compiler joins a queue, and
//! other programs start from it.

use std::collections::HashMap;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedMutRandom;

use super::Feedback;
use crate::domain::{Program, Seed};

/// How far each new step of a mutation moves its yield.
const FORGETTING: f64 = 0.05;

/// The weight of starting afresh. A new entry has about 2, so a queue takes most of the starts
/// while it has dozens of those, and gives way as they are used up.
const WEIGHT_OF_FRESH_START: f64 = 10.0;

/// It stays empty in a campaign that follows no coverage.
#[derive(Default)]
pub struct SeedQueue {
    entries: Vec<Entry>,
    /// For each mutation, the share of its latest steps that reached something new.
    yields: HashMap<String, f64>,
}

struct Entry {
    program: Arc<Program>,
    added: u64,
    times_drawn: u32,
}

impl SeedQueue {
    pub fn hear(&mut self, feedback: &Feedback) {
        let &Feedback::Covered {
            program,
            added,
            is_queued,
            is_replay,
        } = feedback
        else {
            return;
        };

        if is_queued {
            self.entries.push(Entry {
                program: Arc::clone(program),
                added,
                times_drawn: 0,
            });
        }

        if let Some(mutation) = program.origin.mutation()
            && !is_replay
        {
            let share = self.yields.entry(mutation.to_owned()).or_insert(1.0);
            *share += (f64::from(added > 0) - *share) * FORGETTING;
        }
    }

    /// One of the programs that `suits`. One that added much is likelier, and less so each time that
    /// it has been drawn. `None` says to start afresh.
    pub fn draw(&mut self, seed: Seed, suits: impl Fn(&Program) -> bool) -> Option<Arc<Program>> {
        let mut rng = seed.nth(2).rng();
        let weight = |entry: &Entry| {
            let promise = (entry.added as f64).ln_1p() / f64::from(1 + entry.times_drawn);
            if suits(&entry.program) { promise } else { 0.0 }
        };

        let total: f64 = self.entries.iter().map(weight).sum();
        if !rng.random_bool(total / (total + WEIGHT_OF_FRESH_START)) {
            return None;
        }

        let entry = self.entries.choose_weighted_mut(&mut rng, weight).ok()?;
        entry.times_drawn += 1;
        Some(Arc::clone(&entry.program))
    }

    /// A mutation is drawn more often while it reaches something new.
    pub fn weight(&self, mutation: &str) -> f64 {
        self.yields
            .get(mutation)
            .map_or(1.0, |share| share.powi(2).max(1e-4))
    }
}
