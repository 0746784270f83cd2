//! Measures which statements of the compiler a campaign's programs reach, and tells the generators.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use crate::domain::{Coverage, Language, Program};
use crate::generate::{Feedback, SeedQueue};
use crate::toolchain::Lab;
use crate::toolchain::coverage::{Instrumented, Unit};

pub struct CoverageMeter {
    compiler: Box<dyn Instrumented>,
    follows_coverage: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// For each unit, whether any program has reached it.
    covered: Vec<bool>,
    /// The programs that a generator's queue admits, each with the statements that it added.
    queue: Vec<(Arc<Program>, u64)>,
    /// The programs that reached new units and are not stored yet, each with those units.
    unsaved: Vec<(Arc<Program>, Vec<Unit>)>,

    /// The sums over the programs of this run.
    programs: u64,
    statements: u64,
    compiling: Duration,
    reading: Duration,
}

impl CoverageMeter {
    pub fn new(compiler: Box<dyn Instrumented>, follows_coverage: bool) -> Self {
        let state = State {
            covered: vec![false; compiler.statements().len()],
            ..State::default()
        };
        Self {
            compiler,
            follows_coverage,
            state: Mutex::new(state),
        }
    }

    /// Units mean the same only for compilers of the same name.
    pub fn compiler_name(&self) -> &str {
        self.compiler.name()
    }

    pub fn language(&self) -> Language {
        self.compiler.language()
    }

    /// Takes in what a program reached in an earlier run.
    pub fn recall(&self, program: &Arc<Program>, units: Vec<Unit>) {
        self.add(program, units);
    }

    pub fn is_queued(&self, program: &Program) -> bool {
        self.state
            .lock()
            .queue
            .iter()
            .any(|(queued, _)| queued.id() == program.id())
    }

    /// Compiles a program with coverage. `None` if the compiler refuses it.
    pub fn observe<'p>(
        &self,
        lab: &Lab,
        program: &'p Arc<Program>,
    ) -> Result<Option<Feedback<'p>>> {
        let Some(reach) = self.compiler.reach(lab, program)? else {
            return Ok(None);
        };
        let statements = self.statements_in(&reach.units);
        let new_units = self.add(program, reach.units);
        let new_statements = self.statements_in(&new_units);

        let mut state = self.state.lock();
        state.programs += 1;
        state.statements += statements;
        state.compiling += reach.compile;
        state.reading += reach.reading;
        if !new_units.is_empty() {
            state.unsaved.push((Arc::clone(program), new_units));
        }
        Ok(Some(Feedback::Covered {
            program,
            new_statements,
            is_replay: false,
        }))
    }

    /// Tells a generator that has just joined what has been reached so far.
    pub fn replay(&self, hear: impl Fn(&Feedback)) {
        let queue = self.state.lock().queue.clone();
        for (program, new_statements) in queue {
            hear(&Feedback::Covered {
                program: &program,
                new_statements,
                is_replay: true,
            });
        }
    }

    pub(super) fn take_unsaved(&self) -> Vec<(Arc<Program>, Vec<Unit>)> {
        std::mem::take(&mut self.state.lock().unsaved)
    }

    /// The time spent compiling, and then the time spent reading what was reached.
    pub fn times(&self) -> [Duration; 2] {
        let state = self.state.lock();
        [state.compiling, state.reading]
    }

    pub fn coverage(&self) -> Coverage {
        let state = self.state.lock();
        let mut coverage = Coverage {
            mean: state.statements as f64 / state.programs.max(1) as f64,
            queue: state.queue.len() as u64,
            ..Coverage::default()
        };

        for (&statements, &is_covered) in self.compiler.statements().iter().zip(&state.covered) {
            coverage.statements += u64::from(statements);
            coverage.covered += if is_covered { u64::from(statements) } else { 0 };
        }
        coverage
    }

    /// Marks `units` as covered, and gives those of them that were not.
    fn add(&self, program: &Arc<Program>, mut units: Vec<Unit>) -> Vec<Unit> {
        let mut state = self.state.lock();
        units.retain(|&unit| match state.covered.get_mut(unit as usize) {
            Some(is_covered) => !std::mem::replace(is_covered, true),
            None => false,
        });

        let new_statements = self.statements_in(&units);
        if SeedQueue::admits(self.follows_coverage, program, new_statements) {
            state.queue.push((Arc::clone(program), new_statements));
        }
        units
    }

    fn statements_in(&self, units: &[Unit]) -> u64 {
        let counts = units
            .iter()
            .filter_map(|&unit| self.compiler.statements().get(unit as usize));
        counts.map(|&count| u64::from(count)).sum()
    }
}
