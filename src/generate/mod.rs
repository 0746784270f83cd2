//! Generators: each writes programs, and hears back what became of them.

pub mod builtin;
pub mod chains;
mod steering;

use std::sync::Arc;

use anyhow::{Result, bail};

pub use steering::Steering;

use crate::domain::{Finding, Language, Problem, Program, Seed};

pub const NAMES: [&str; 2] = [builtin::NAME, chains::NAME];

pub trait Generator: Send + Sync {
    fn name(&self) -> &str;

    /// What it lacks, if it can't run.
    fn needs(&self) -> Option<String> {
        None
    }

    /// Up to one program for each seed.
    fn generate(&self, order: &Order) -> Vec<Candidate>;

    fn hear(&self, _candidate: &Candidate, _fate: &Fate) {}

    /// A finding that is the best of its cause, whichever generator wrote it.
    fn offer(&self, _finding: &Finding) {}
}

pub struct Order<'a> {
    pub seeds: &'a [Seed],
    pub steering: &'a Steering,
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub program: Arc<Program>,
    /// Its chain from the root to its parent.
    pub ancestors: Vec<Arc<Program>>,
    /// The features or mutations that went into it, for steering.
    pub tags: Vec<&'static str>,
}

impl Candidate {
    pub fn new(program: Program, tags: Vec<&'static str>) -> Self {
        Self { program: Arc::new(program), ancestors: Vec::new(), tags }
    }

    /// Its parent, if it is that with dead code added.
    pub fn live_parent(&self) -> Option<&Program> {
        self.ancestors.last().map(|parent| &**parent).filter(|_| crate::language::is_dead_step(&self.program))
    }
}

pub struct Fate<'a> {
    /// Whether every build took it.
    pub compiled: bool,
    pub findings: &'a [Finding],
}

/// What the generators need of the settings.
pub struct Setup {
    pub language: Language,
    pub chains: chains::Setup,
}

pub fn create(name: &str, setup: &Setup) -> Result<Box<dyn Generator>> {
    if setup.language != Language::C {
        bail!(Problem::new(
            format!("no generator writes {}", setup.language),
            "campaigns search in C; `check` takes C++ files"
        ));
    }
    Ok(match name {
        builtin::NAME => Box::new(builtin::Builtin),
        chains::NAME => Box::new(chains::Chains::new(&setup.chains)?),
        _ => {
            bail!(Problem::new(format!("there is no generator `{name}`"), format!("choose from {}", NAMES.join(", "))))
        }
    })
}
