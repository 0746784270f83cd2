//! Generators: each writes programs, and hears back what became of them.
//!
//! To add one, give it a file or a folder here, implement [`Generator`], and list it in [`BUILT_IN`].

pub mod builtin;
pub mod chains;
mod command;
pub mod csmith;
mod generator;
mod llm;
mod outside;
mod seed_queue;
mod steering;
mod suite;
mod yarpgen;

use std::sync::Arc;

use anyhow::{Result, bail};

pub use command::Entry;
pub use generator::{
    Assignment, Candidate, Feedback, Generator, GeneratorTraits, Output, Readiness,
};
pub use steering::Steering;

use crate::domain::{GeneratorId, Problem, Program};
use crate::llm::{Gate, Model, Prompts};
use crate::mutate::MutationChoice;
use crate::suite::Suite;
use seed_queue::SeedQueue;

pub type Generators = Vec<Arc<dyn Generator>>;

type Create = fn(&Setup, &[Arc<Gate>]) -> Result<Generators>;

/// Each built-in generator's name, and what makes it. One that asks a model is made once for the
/// gate of each model.
const BUILT_IN: [(&str, Create); 9] = [
    (builtin::NAME, |_, _| {
        Ok(vec![Arc::new(builtin::Builtin::new())])
    }),
    (chains::NAME, |setup, _| {
        Ok(vec![Arc::new(chains::Chains::new(setup)?)])
    }),
    (suite::NAME, |setup, _| Ok(vec![suite::create(setup)])),
    (csmith::NAME, |setup, _| {
        Ok(vec![csmith::create_plain(setup)])
    }),
    (csmith::edge::NAME, |setup, _| {
        Ok(vec![csmith::create_edge(setup)])
    }),
    (yarpgen::NAME, |setup, _| Ok(vec![yarpgen::create(setup)])),
    (llm::Method::Chain.name(), |setup, gates| {
        Ok(llm::create(llm::Method::Chain, gates, setup))
    }),
    (llm::Method::Single.name(), |setup, gates| {
        Ok(llm::create(llm::Method::Single, gates, setup))
    }),
    (llm::Method::Complete.name(), |setup, gates| {
        Ok(llm::create(llm::Method::Complete, gates, setup))
    }),
];

const NO_SANDBOX: &str = "a kernel with Landlock and seccomp";

/// What the generators need of the settings.
#[derive(Default)]
pub struct Setup {
    /// Trivial programs to start from, in each language.
    pub seeds: Vec<Program>,
    /// The most steps in a chain.
    pub steps: usize,
    /// How often a model may try again from one step.
    pub retries: usize,
    /// The only mutation to use.
    pub mutation: Option<MutationChoice>,
    /// Whether outside generators get other options for each program.
    pub varies_options: bool,
    /// Whether code that nobody vouches for can be run, and a model's code compiled.
    pub is_guarded: bool,
    pub suite: Option<Arc<Suite>>,
    pub commands: Vec<Entry>,
    pub models: Vec<Model>,
    pub prompts: Prompts,
}

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().map(|(name, _)| *name)
}

pub fn is_built_in(name: &str) -> bool {
    built_in_names().any(|own| own == name)
}

pub fn asks_a_model(name: &str) -> bool {
    llm::Method::ALL.iter().any(|method| method.name() == name)
}

/// The generators of these names, or all of them if none is named.
pub fn create(names: &[String], setup: &Setup) -> Result<Generators> {
    let configured = setup.commands.iter().map(|entry| entry.name.as_str());
    let known: Vec<&str> = BUILT_IN
        .map(|(name, _)| name)
        .into_iter()
        .chain(configured)
        .collect();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        bail!(Problem::new(
            format!("there is no generator `{name}`"),
            format!("choose from {}", known.join(", "))
        ));
    }

    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    let gates: Vec<Arc<Gate>> = setup.models.iter().cloned().map(Gate::new).collect();

    let mut generators = Generators::new();
    // A config may have given one of its own a name that a later release has built in.
    let is_taken = |name: &str| setup.commands.iter().any(|entry| entry.name == name);
    for (_, create) in BUILT_IN
        .iter()
        .filter(|(name, _)| is_wanted(name) && !is_taken(name))
    {
        generators.extend(create(setup, &gates)?);
    }
    for entry in setup.commands.iter().filter(|entry| is_wanted(&entry.name)) {
        generators.push(command::create(entry));
    }
    Ok(generators)
}

/// Stands in for a generator that can't run, so that the user sees what it lacks.
struct Unavailable {
    traits: GeneratorTraits,
    why: Readiness,
}

impl Unavailable {
    fn needing(name: &str, what: &str) -> Arc<dyn Generator> {
        Self::because(name, Readiness::Needs(what.to_owned()))
    }

    fn because(name: &str, why: Readiness) -> Arc<dyn Generator> {
        let traits = GeneratorTraits::new(GeneratorId::new(name), []);
        Arc::new(Self { traits, why })
    }
}

impl Generator for Unavailable {
    fn traits(&self) -> &GeneratorTraits {
        &self.traits
    }

    fn readiness(&self) -> Readiness {
        self.why.clone()
    }

    fn generate(&self, _: &Assignment) -> Result<Output> {
        Ok(Output::default())
    }
}
