//! Measures what a campaign's programs reach of a compiler, and keeps the queue of those that
//! reached something new.

mod ledger;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use crate::domain::{
    Build, Counted, Coverage, GeneratorCoverage, GeneratorId, Language, Program, ProgramId,
    UnitsByPart,
};
use crate::generate::{Candidate, Feedback};
use crate::language;
use crate::toolchain::Lab;
use crate::toolchain::coverage::{Instrumented, Unit};
use ledger::Ledger;

/// To read the effects of passes, a program is compiled alone and with dumps, which costs far more
/// than its place in a batch. So they get only this share of each generator's time.
const SHARE_FOR_EFFECTS: f64 = 0.05;

/// The seconds that a generator must have saved before its first program is measured. A campaign's
/// first findings thus wait for nothing.
const FIRST_SAVING: f64 = 0.1;

/// The longest program that joins the queue. Where compiles are quick, chains soon outgrow a reader,
/// and the other languages' seeds come from a corpus of longer files.
const LONGEST_BATCHED: usize = 3 << 10;
const LONGEST: usize = 16 << 10;

pub struct CoverageMeter {
    compiler: Box<dyn Instrumented>,
    /// Without this, coverage is only measured, and no generator hears of it.
    pub is_followed: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    ledger: Ledger,
    /// The programs that others may start from, each with how much it added.
    queue: Vec<(Arc<Program>, u64)>,
    queued: HashSet<ProgramId>,
    unsaved: Unsaved,
    /// The seconds that each generator has earned for measuring, less those that it has used.
    savings: HashMap<GeneratorId, f64>,

    /// The sums over the programs of this run.
    programs: u64,
    reached: u64,
    compiling: Duration,
    reading: Duration,
}

/// What has yet to be stored.
#[derive(Default)]
pub(super) struct Unsaved {
    /// The programs that have joined the queue, each with the units that it added.
    pub queued: Vec<(Candidate, Vec<Unit>)>,
    pub reached: Vec<(GeneratorId, UnitsByPart)>,
}

/// What measuring one program has shown.
#[derive(Debug, Clone, Copy)]
pub struct Gain {
    /// How much it has reached that no program had before.
    pub added: u64,
    is_queued: bool,
}

impl CoverageMeter {
    pub fn new(compiler: Box<dyn Instrumented>, is_followed: bool) -> Self {
        Self {
            compiler,
            is_followed,
            state: Mutex::default(),
        }
    }

    /// Units mean the same only for compilers of the same name.
    pub fn compiler_name(&self) -> &str {
        self.compiler.name()
    }

    pub fn takes(&self, language: Language) -> bool {
        self.compiler.takes(language)
    }

    /// A compiler with coverage is there to guide the search, so it compiles every program.
    pub fn measures_all(&self) -> bool {
        self.compiler.counted() != Counted::Effects
    }

    /// Takes in a program of an earlier run's queue.
    pub fn recall(&self, program: &Arc<Program>, units: &[Unit]) {
        let mut state = self.state.lock();
        state.ledger.add(&*self.compiler, units);
        state.enqueue(program, self.weight_of(units));
    }

    /// Takes in what a generator reached in an earlier run.
    pub fn recall_reached(&self, generator: &GeneratorId, units: &UnitsByPart) {
        self.state
            .lock()
            .ledger
            .credit(&*self.compiler, generator, units);
    }

    pub fn is_queued(&self, program: &Program) -> bool {
        self.state.lock().queued.contains(program.id())
    }

    /// Notes that a generator has searched for so long, and then measured for so long.
    pub(super) fn account(
        &self,
        generator: &GeneratorId,
        searching: Duration,
        measuring: Duration,
    ) {
        let mut state = self.state.lock();
        let savings = state
            .savings
            .entry(generator.clone())
            .or_insert(-FIRST_SAVING);
        *savings += searching.as_secs_f64() * SHARE_FOR_EFFECTS - measuring.as_secs_f64();
    }

    pub(super) fn has_time_for(&self, generator: &GeneratorId) -> bool {
        self.measures_all()
            || self
                .state
                .lock()
                .savings
                .get(generator)
                .is_some_and(|&seconds| seconds > 0.0)
    }

    /// Compiles a program for its coverage, and credits `generator`. `None` if that tells nothing.
    pub fn observe(
        &self,
        lab: &Lab,
        suspect: &Build,
        candidate: &Candidate,
        generator: Option<&GeneratorId>,
    ) -> Result<Option<Gain>> {
        let compiler = &*self.compiler;
        let program = &candidate.program;
        let Some(reach) = compiler.reach(lab, suspect, program)? else {
            return Ok(None);
        };
        let may_be_queued = self.may_be_queued(candidate);

        let mut state = self.state.lock();
        state.programs += 1;
        state.reached += self.weight_of(&reach.units);
        state.compiling += reach.compile;
        state.reading += reach.reading;

        let new_units = match generator {
            Some(generator) => state.credit(compiler, generator, &reach.units),
            None => state.ledger.add(compiler, &reach.units),
        };

        let added = self.weight_of(&new_units);
        let is_queued = added > 0 && may_be_queued;
        if is_queued {
            state.enqueue(program, added);
            state.unsaved.queued.push((candidate.clone(), new_units));
        }
        Ok(Some(Gain { added, is_queued }))
    }

    /// Credits `generator` with what one file of many of its programs reaches.
    pub(super) fn observe_together(
        &self,
        lab: &Lab,
        suspect: &Build,
        joined: &Program,
        generator: &GeneratorId,
    ) -> Result<()> {
        if let Some(reach) = self.compiler.reach(lab, suspect, joined)? {
            self.state
                .lock()
                .credit(&*self.compiler, generator, &reach.units);
        }
        Ok(())
    }

    /// What the generators are to hear of a program that was measured.
    pub fn feedback<'p>(&self, program: &'p Arc<Program>, gain: Gain) -> Option<Feedback<'p>> {
        self.is_followed.then_some(Feedback::Covered {
            program,
            added: gain.added,
            is_queued: gain.is_queued,
            is_replay: false,
        })
    }

    /// Tells a generator that has just joined of the queue.
    pub fn replay(&self, hear: impl Fn(&Feedback)) {
        let queue = self.state.lock().queue.clone();

        for (program, added) in queue.iter().filter(|_| self.is_followed) {
            hear(&Feedback::Covered {
                program,
                added: *added,
                is_queued: true,
                is_replay: true,
            });
        }
    }

    pub(super) fn take_unsaved(&self) -> Unsaved {
        std::mem::take(&mut self.state.lock().unsaved)
    }

    /// The time spent compiling, and then the time spent reading what was reached.
    pub fn times(&self) -> [Duration; 2] {
        let state = self.state.lock();
        [state.compiling, state.reading]
    }

    pub fn coverage(&self) -> Coverage {
        let state = self.state.lock();

        Coverage {
            counted: self.compiler.counted(),
            total: self.compiler.total(),
            covered: state.ledger.covered,
            mean: state.reached as f64 / state.programs.max(1) as f64,
            queue: state.queue.len() as u64,
        }
    }

    pub fn coverage_of(&self, generator: &GeneratorId) -> Option<GeneratorCoverage> {
        self.state.lock().ledger.of(generator)
    }

    /// The queue goes to models, so it takes only a chain whose root is known to hold none of the
    /// user's own source. A program with headers can't share a batch, and nor could its steps.
    fn may_be_queued(&self, candidate: &Candidate) -> bool {
        let program = &candidate.program;
        let root = candidate.ancestors.first().unwrap_or(program);
        let is_public = root.origin.is_public_root() || self.is_queued(root);

        let is_batched = language::batch::can_join(program.language());
        let longest = if is_batched { LONGEST_BATCHED } else { LONGEST };
        is_public && program.headers().is_empty() && program.source().len() <= longest
    }

    fn weight_of(&self, units: &[Unit]) -> u64 {
        units.iter().map(|&unit| self.compiler.weight(unit)).sum()
    }
}

impl State {
    /// Gives those of the units that no program had reached.
    fn credit(
        &mut self,
        compiler: &dyn Instrumented,
        generator: &GeneratorId,
        units: &[Unit],
    ) -> Vec<Unit> {
        let own = self.ledger.new_to(compiler, generator, units);
        let new_units = self
            .ledger
            .add(compiler, &Vec::from_iter(own.values().flatten().copied()));
        self.ledger.credit(compiler, generator, &own);

        if !own.is_empty() {
            self.unsaved.reached.push((generator.clone(), own));
        }
        new_units
    }

    fn enqueue(&mut self, program: &Arc<Program>, added: u64) {
        if self.queued.insert(program.id().clone()) {
            self.queue.push((Arc::clone(program), added));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Change, Origin, Seed};
    use crate::toolchain::coverage::Reach;

    /// Each byte of a source is a unit. Its parts are the capitals and the rest.
    struct Letters;

    impl Instrumented for Letters {
        fn name(&self) -> &str {
            "letters"
        }

        fn counted(&self) -> Counted {
            Counted::Effects
        }

        fn takes(&self, _: Language) -> bool {
            true
        }

        fn total(&self) -> Option<u64> {
            None
        }

        fn part_of(&self, unit: Unit) -> String {
            if unit < Unit::from(b'a') {
                "capitals"
            } else {
                "rest"
            }
            .to_owned()
        }

        fn reach(&self, _: &Lab, _: &Build, program: &Program) -> Result<Option<Reach>> {
            Ok(Some(Reach {
                units: program.source().iter().copied().map(Unit::from).collect(),
                compile: Duration::ZERO,
                reading: Duration::ZERO,
            }))
        }
    }

    fn written(generator: &str, source: &str) -> Candidate {
        Candidate::new(
            Program::single(Language::C, source, Origin::by(generator, Seed(1))),
            Vec::new(),
        )
    }

    fn step_from(root: &Arc<Program>, source: &str) -> Candidate {
        let mut step = root.child(source, Change::Mutation("m".to_owned()));
        step.origin.pass_to(&GeneratorId::new("mutate"));

        Candidate {
            ancestors: vec![Arc::clone(root)],
            ..Candidate::new(step, Vec::new())
        }
    }

    fn observe(meter: &CoverageMeter, candidate: &Candidate) -> Gain {
        let generator = candidate.program.origin.author.generator();
        let build = Build::parse("cc").unwrap();
        meter
            .observe(&Lab::for_tests(), &build, candidate, generator)
            .unwrap()
            .unwrap()
    }

    #[test]
    fn what_a_second_generator_reaches_is_no_longer_the_firsts_alone() {
        let meter = CoverageMeter::new(Box::new(Letters), true);
        let added = [
            ("one", "abcXY"),
            ("two", "cdX"),
            ("three", "c"),
            ("one", "ab"),
        ]
        .map(|(generator, source)| observe(&meter, &written(generator, source)).added);
        assert_eq!(added, [5, 1, 0, 0]);

        // A later run gets the same from what is stored.
        let resumed = CoverageMeter::new(Box::new(Letters), true);
        for (generator, units) in meter.take_unsaved().reached {
            resumed.recall_reached(&generator, &units);
        }

        for meter in [meter, resumed] {
            let of = |name| meter.coverage_of(&GeneratorId::new(name)).unwrap();
            let counts = ["one", "two", "three"].map(|name| (of(name).covered, of(name).alone));
            let parts = Vec::from_iter(of("one").alone_in);

            assert_eq!(counts, [(5, 3), (3, 1), (1, 0)]);
            assert_eq!(parts, [("capitals".to_owned(), 1), ("rest".to_owned(), 2)]);
            assert_eq!(meter.coverage().covered, 6);
        }
    }

    #[test]
    fn nothing_that_began_with_the_users_source_joins_the_queue() {
        let meter = CoverageMeter::new(Box::new(Letters), true);
        let own = Arc::new(Program::single(Language::C, "a", Origin::default()));

        let from_own = step_from(&own, "b");
        assert!(!observe(&meter, &from_own).is_queued);
        assert!(!observe(&meter, &step_from(&from_own.program, "c")).is_queued);

        let from_generated = step_from(&written("builtin", "d").program, "e");
        assert!(observe(&meter, &from_generated).is_queued);
        assert!(observe(&meter, &step_from(&from_generated.program, "f")).is_queued);
    }

    #[test]
    fn effects_get_only_their_share_of_a_generators_time() {
        let meter = CoverageMeter::new(Box::new(Letters), true);
        let generator = GeneratorId::new("builtin");
        let has_time_after = |searching, measuring| {
            meter.account(
                &generator,
                Duration::from_secs(searching),
                Duration::from_secs(measuring),
            );
            meter.has_time_for(&generator)
        };

        assert!(!has_time_after(1, 0));
        assert!(has_time_after(9, 0));
        assert!(!has_time_after(0, 1));
        assert!(has_time_after(20, 0));
    }
}
