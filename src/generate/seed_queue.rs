//! Gu's seed schedule: a program that reaches new statements of the compiler joins a queue, and
//! other programs start from it.

use std::collections::HashMap;
use std::sync::Arc;

use rand::seq::IndexedMutRandom;

use super::Feedback;
use crate::domain::{Program, Seed};

/// A longer program would make all that start from it slow to compile.
const LONGEST: usize = 16 << 10;

/// How far each new step of a mutation moves its yield.
const FORGETTING: f64 = 0.05;

/// It stays empty in a campaign that measures no coverage.
#[derive(Default)]
pub struct SeedQueue {
    /// Without this, the queue only ever holds the first seeds. That is the benchmark's baseline.
    follows_coverage: bool,
    entries: Vec<Entry>,
    /// For each mutation, the share of its latest steps that reached something new.
    yields: HashMap<String, f64>,
}

struct Entry {
    program: Arc<Program>,
    new_statements: u64,
    times_drawn: u32,
}

impl SeedQueue {
    pub fn new(follows_coverage: bool) -> Self {
        Self {
            follows_coverage,
            ..Self::default()
        }
    }

    /// Whether a program that has reached so many new statements joins such a queue.
    pub fn admits(follows_coverage: bool, program: &Program, new_statements: u64) -> bool {
        if follows_coverage {
            new_statements > 0 && program.source().len() <= LONGEST
        } else {
            program.origin.seed.is_none()
        }
    }

    pub fn hear(&mut self, feedback: &Feedback) {
        let &Feedback::Covered {
            program,
            new_statements,
            is_replay,
        } = feedback
        else {
            return;
        };

        if Self::admits(self.follows_coverage, program, new_statements) {
            self.entries.push(Entry {
                program: Arc::clone(program),
                new_statements,
                times_drawn: 0,
            });
        }

        if let Some(mutation) = program.origin.mutation()
            && !is_replay
        {
            let share = self.yields.entry(mutation.to_owned()).or_insert(1.0);
            *share += (f64::from(new_statements > 0) - *share) * FORGETTING;
        }
    }

    /// A program that added much is likelier, and less so each time that it has been drawn.
    pub fn draw(&mut self, seed: Seed) -> Option<Arc<Program>> {
        let weight = |entry: &Entry| {
            if !self.follows_coverage {
                return 1.0;
            }
            (entry.new_statements as f64).ln_1p() / f64::from(1 + entry.times_drawn)
        };

        let entry = self
            .entries
            .choose_weighted_mut(&mut seed.nth(2).rng(), weight)
            .ok()?;
        entry.times_drawn += 1;
        Some(Arc::clone(&entry.program))
    }

    /// A mutation is drawn more often while it reaches new statements.
    pub fn weight(&self, mutation: &str) -> f64 {
        match self.yields.get(mutation) {
            Some(share) if self.follows_coverage => share.powi(2).max(1e-4),
            _ => 1.0,
        }
    }
}
