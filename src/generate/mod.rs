//! Generators: each writes programs, and hears back what became of them.

pub mod builtin;
pub mod chains;
mod command;
pub mod csmith;
mod guide;
mod llm;
mod outside;
mod steering;
mod yarpgen;

use std::sync::Arc;

use anyhow::{Result, bail};
pub use command::Entry;
pub use guide::{Guide, Queued};
pub use steering::Steering;

use crate::domain::{Comparison, Finding, Kind, Language, Problem, Program, Seed, Tally};
use crate::llm::{Gate, Model, Prompts};
use crate::toolchain::Lab;
use crate::validate::Host;

pub const NAMES: [&str; 8] = [
    builtin::NAME,
    chains::NAME,
    csmith::NAME,
    csmith::edge::NAME,
    yarpgen::NAME,
    llm::CHAIN,
    llm::SINGLE,
    llm::COMPLETE,
];
/// What the generators that ask a model need until there is one.
pub const AN_ENDPOINT: &str = "an endpoint";

pub trait Generator: Send + Sync {
    /// Its row of the pool.
    fn name(&self) -> &str;

    fn writes(&self, language: Language) -> bool;

    fn habits(&self) -> Habits {
        Habits::default()
    }

    /// It must answer at once.
    fn readiness(&self) -> Readiness {
        Readiness::Ready
    }

    /// The languages of the programs that it has ready, which its next turn should be for.
    fn languages_in_hand(&self) -> Vec<Language> {
        Vec::new()
    }

    /// Up to one program for each seed.
    fn generate(&self, order: &Order) -> Result<Harvest>;

    fn hear(&self, _candidate: &Candidate, _fate: &Fate) {}

    /// A finding that is the best of its cause, whichever generator wrote it.
    fn offer(&self, _finding: &Finding) {}

    fn has_work_for(&self, comparison: &Comparison) -> bool {
        self.writes(comparison.language)
            && (comparison.kind != Kind::DeadCode || self.habits().adds_dead_code)
    }
}

/// How a campaign is to treat a generator's programs.
#[derive(Debug, Clone, Copy)]
pub struct Habits {
    /// Its first share of the CPU.
    pub weight: u32,
    /// Whether each takes long to compile, so that a batch is one program.
    pub is_large: bool,
    pub adds_dead_code: bool,
    /// Whether they are often undefined, so that a hit is validated before it counts.
    pub is_doubtful: bool,
    /// Whether each is run to find wrong code, and not only a share of them.
    pub is_always_run: bool,
}

impl Default for Habits {
    fn default() -> Self {
        Self {
            weight: 1,
            is_large: false,
            adds_dead_code: false,
            is_doubtful: false,
            is_always_run: false,
        }
    }
}

pub enum Readiness {
    Ready,
    Waiting,
    /// What it lacks.
    Needs(String),
    /// It has used what it was allowed of this.
    Spent(&'static str),
    Failed(Problem),
}

pub struct Order<'a> {
    pub seeds: &'a [Seed],
    pub language: Language,
    pub steering: &'a Steering,
    pub lab: &'a Lab,
    pub host: &'a Host,
    /// Where there is one for this language, programs start from its queue.
    pub guide: Option<&'a Guide>,
}

#[derive(Default)]
pub struct Harvest {
    pub candidates: Vec<Candidate>,
    /// Why there are no more.
    pub errors: Vec<String>,
    /// What models have spent.
    pub cost: Tally,
}

impl FromIterator<Candidate> for Harvest {
    fn from_iter<T: IntoIterator<Item = Candidate>>(candidates: T) -> Self {
        Self {
            candidates: candidates.into_iter().collect(),
            ..Self::default()
        }
    }
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub program: Arc<Program>,
    /// Its chain from the root to its parent.
    pub ancestors: Vec<Arc<Program>>,
    /// The features or mutations that went into it, for steering.
    pub tags: Vec<&'static str>,
    /// Why it may be no finding, though it counts as a program.
    pub objection: Option<String>,
    /// Each relaxation that went into it, with the program as it would be without that, if it can be undone.
    pub relaxations: Vec<(&'static str, Option<Arc<Program>>)>,
}

impl Candidate {
    pub fn new(program: Program, tags: Vec<&'static str>) -> Self {
        Self {
            program: Arc::new(program),
            ancestors: Vec::new(),
            tags,
            objection: None,
            relaxations: Vec::new(),
        }
    }

    /// Its parent, if it is that with dead code added.
    pub fn live_parent(&self) -> Option<&Program> {
        self.ancestors
            .last()
            .map(|parent| &**parent)
            .filter(|_| crate::language::is_dead_step(&self.program))
    }

    /// Its chain, with it at the end.
    fn chain(&self) -> Vec<Arc<Program>> {
        [&self.ancestors[..], &[Arc::clone(&self.program)]].concat()
    }
}

pub struct Fate<'a> {
    /// Whether every build took it.
    pub compiled: bool,
    pub findings: &'a [Finding],
}

/// What the generators need of the settings.
#[derive(Default)]
pub struct Setup {
    /// Trivial programs to start from, in each language.
    pub seeds: Vec<Program>,
    /// The most steps in a chain.
    pub steps: usize,
    /// The only mutation to use.
    pub mutation: Option<String>,
    /// Whether outside generators get other options for each program.
    pub varies_options: bool,
    /// Whether code that nobody vouches for can be run, or a model's compiled.
    pub is_guarded: bool,
    pub commands: Vec<Entry>,
    pub models: Vec<Model>,
    pub prompts: Prompts,
}

/// The generators of these names, or all with none named. One that asks a model comes once for each.
pub fn create(names: &[String], setup: &Setup) -> Result<Vec<Arc<dyn Generator>>> {
    let known: Vec<&str> = NAMES
        .into_iter()
        .chain(setup.commands.iter().map(|entry| entry.name.as_str()))
        .collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!(Problem::new(
            format!("there is no generator `{name}`"),
            format!("choose from {}", known.join(", "))
        ));
    }
    let gates: Vec<Arc<Gate>> = setup.models.iter().cloned().map(Gate::new).collect();
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    let mut pool: Vec<Arc<dyn Generator>> = Vec::new();
    for name in NAMES.into_iter().filter(|name| is_wanted(name)) {
        match name {
            builtin::NAME => pool.push(Arc::new(builtin::Builtin)),
            chains::NAME => pool.push(Arc::new(chains::Chains::new(setup)?)),
            csmith::NAME => pool.push(csmith::create(setup, false)),
            csmith::edge::NAME => pool.push(csmith::create(setup, true)),
            yarpgen::NAME => pool.push(yarpgen::create(setup)),
            _ if gates.is_empty() => pool.push(Lacking::create(name, AN_ENDPOINT)),
            _ if !setup.is_guarded => pool.push(Lacking::create(name, NO_SANDBOX)),
            _ => pool.extend(gates.iter().map(|gate| llm::create(name, gate, setup))),
        }
    }
    pool.extend(
        setup
            .commands
            .iter()
            .filter(|entry| is_wanted(&entry.name))
            .map(command::create),
    );
    Ok(pool)
}

const NO_SANDBOX: &str = "a kernel with Landlock and seccomp";

/// A row for a generator that can't run.
struct Lacking {
    name: &'static str,
    what: &'static str,
}

impl Lacking {
    fn create(name: &'static str, what: &'static str) -> Arc<dyn Generator> {
        Arc::new(Self { name, what })
    }
}

impl Generator for Lacking {
    fn name(&self) -> &str {
        self.name
    }

    fn writes(&self, _: Language) -> bool {
        false
    }

    fn readiness(&self) -> Readiness {
        Readiness::Needs(self.what.to_owned())
    }

    fn generate(&self, _: &Order) -> Result<Harvest> {
        Ok(Harvest::default())
    }
}
