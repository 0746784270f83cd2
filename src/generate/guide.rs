//! Gu's seed schedule: a program that reaches new statements of the compiler joins a queue, and others start from it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use rand::seq::IndexedMutRandom;

use crate::domain::{Coverage, Program, Seed, locked};
use crate::toolchain::Lab;
use crate::toolchain::coverage::{Instrumented, Unit};

/// A longer program would make all that start from it slow to compile.
const LONGEST: usize = 16 << 10;
const FORGETTING: f64 = 0.05;

pub struct Guide {
    pub compiler: Instrumented,
    /// Without this it only measures, and every start is one of the first seeds.
    is_guiding: bool,
    state: Mutex<State>,
}

/// A program with the units that it was the first to reach.
#[derive(Clone)]
pub struct Queued {
    pub program: Arc<Program>,
    pub units: Vec<Unit>,
}

#[derive(Default)]
struct State {
    covered: Vec<bool>,
    queue: Vec<Entry>,
    unsaved: Vec<Queued>,
    /// By mutation, the share of its latest steps that reached something new.
    yields: HashMap<String, f64>,
    /// Over the programs of this run.
    programs: u64,
    statements: u64,
    times: [Duration; 2],
}

struct Entry {
    program: Arc<Program>,
    added: u64,
    drawn: u32,
}

impl Guide {
    pub fn new(compiler: Instrumented, is_guiding: bool) -> Self {
        let state = State {
            covered: vec![false; compiler.statements().len()],
            ..State::default()
        };
        Self {
            compiler,
            is_guiding,
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    fn statements<'u>(&self, units: impl IntoIterator<Item = &'u Unit>) -> u64 {
        units
            .into_iter()
            .filter_map(|&unit| self.compiler.statements().get(unit as usize))
            .map(|&count| u64::from(count))
            .sum()
    }

    /// Takes in what a program has reached, now or in an earlier run, and gives what is new of that.
    pub fn recall(&self, mut queued: Queued) -> Queued {
        let state = &mut *self.state();
        queued.units.retain(|&unit| {
            state
                .covered
                .get_mut(unit as usize)
                .is_some_and(|covered| !std::mem::replace(covered, true))
        });
        let (program, added) = (Arc::clone(&queued.program), self.statements(&queued.units));
        let is_fit = if self.is_guiding {
            added > 0 && program.source().len() <= LONGEST
        } else {
            program.origin.seed.is_none()
        };
        state.queue.extend(is_fit.then_some(Entry {
            program,
            added,
            drawn: 0,
        }));
        queued
    }

    pub fn has(&self, program: &Program) -> bool {
        self.state()
            .queue
            .iter()
            .any(|entry| entry.program.id() == program.id())
    }

    /// Compiles a program with coverage, and says whether it compiled.
    pub fn observe(&self, lab: &Lab, program: &Arc<Program>) -> Result<bool> {
        let Some(reach) = self.compiler.reach(lab, program)? else {
            return Ok(false);
        };
        let statements = self.statements(&reach.units);
        let new = self.recall(Queued {
            program: Arc::clone(program),
            units: reach.units,
        });
        let state = &mut *self.state();
        (state.programs, state.statements) = (state.programs + 1, state.statements + statements);
        state.times = [
            state.times[0] + reach.compile,
            state.times[1] + reach.reading,
        ];
        if let Some(mutation) = &program.origin.mutation {
            let share = state.yields.entry(mutation.clone()).or_insert(1.0);
            *share += (f64::from(!new.units.is_empty()) - *share) * FORGETTING;
        }
        state.unsaved.extend((!new.units.is_empty()).then_some(new));
        Ok(true)
    }

    /// One that added much is likelier, and less so each time that it has been drawn.
    pub fn draw(&self, seed: Seed) -> Option<Arc<Program>> {
        let weight = |entry: &Entry| {
            if self.is_guiding {
                (entry.added as f64).ln_1p() / f64::from(1 + entry.drawn)
            } else {
                1.0
            }
        };
        let state = &mut *self.state();
        let entry = state
            .queue
            .choose_weighted_mut(&mut seed.nth(2).rng(), weight)
            .ok()?;
        entry.drawn += 1;
        Some(Arc::clone(&entry.program))
    }

    /// A mutation is drawn more often while it reaches new statements.
    pub fn weight(&self, mutation: &str) -> f64 {
        self.state()
            .yields
            .get(mutation)
            .filter(|_| self.is_guiding)
            .map_or(1.0, |share| share.powi(2).max(1e-4))
    }

    pub fn take_unsaved(&self) -> Vec<Queued> {
        std::mem::take(&mut self.state().unsaved)
    }

    /// The time spent compiling, and reading what was reached.
    pub fn times(&self) -> [Duration; 2] {
        self.state().times
    }

    pub fn coverage(&self) -> Coverage {
        let (state, all) = (
            self.state(),
            self.compiler
                .statements()
                .iter()
                .map(|&count| u64::from(count)),
        );
        Coverage {
            statements: all.clone().sum(),
            covered: all
                .zip(&state.covered)
                .filter(|(_, covered)| **covered)
                .map(|(count, _)| count)
                .sum(),
            mean: state.statements as f64 / state.programs.max(1) as f64,
            queue: state.queue.len() as u64,
        }
    }
}
