//! Takes one step of a chain, by a built-in mutation. [`model`] does the same with a model's reply.

pub mod model;

use anyhow::{Result, bail};
use rand::seq::IndexedRandom;

use crate::domain::{Change, Problem, Program, Seed};
use crate::language::{self, Mutation};
use crate::llm::Instruction;

/// After this many mutations have been drawn in vain, a program counts as having none.
const MOST_DRAWS: usize = 16;

/// A step that the user asked for: by `name`, or by any mutation that `weight` allows.
pub fn step(
    program: &Program,
    name: Option<&str>,
    seed: Seed,
    weight: impl Fn(&Mutation) -> f64,
) -> Result<Program> {
    if language::mutations(program.language()).is_empty() {
        bail!(Problem::new(
            format!("there are no mutations of {}", program.language()),
            "edit the program by hand"
        ));
    }

    let child = match name {
        Some(name) => apply(program, find(program, name)?, seed),
        None => any(program, seed, weight).map(|(child, _)| child),
    };
    if let Some(child) = child {
        return Ok(child);
    }

    let message = match name {
        Some(name) => format!("`{name}` finds nothing to work on in this program"),
        None => "no mutation finds anything to work on in this program".to_owned(),
    };
    bail!(Problem::new(
        message,
        "choose another mutation; each needs a function that parses"
    ))
}

/// A step by any mutation that applies, drawn by `weight`.
pub fn any(
    program: &Program,
    seed: Seed,
    weight: impl Fn(&Mutation) -> f64,
) -> Option<(Program, &'static Mutation)> {
    let catalogue = language::mutations(program.language());
    let mut rng = seed.rng();

    for _ in 0..MOST_DRAWS {
        if let Ok(mutation) = catalogue.choose_weighted(&mut rng, &weight)
            && let Some(child) = apply(program, mutation, seed)
        {
            return Some((child, mutation));
        }
    }
    None
}

/// This is `None` if the mutation finds nothing to work on, or would make the program simpler.
pub fn apply(program: &Program, mutation: &Mutation, seed: Seed) -> Option<Program> {
    let source = (mutation.apply)(mutation, program, seed)?;
    let mut child = program.child(source, Change::Mutation(mutation.name.to_owned()));
    child.origin.seed = Some(seed);

    let is_unchanged = child.id() == program.id();
    if is_unchanged || language::complexity(&child) < language::complexity(program) {
        return None;
    }
    Some(child)
}

/// The mutation with this name in the program's language.
pub fn find(program: &Program, name: &str) -> Result<&'static Mutation> {
    let catalogue = language::mutations(program.language());

    match catalogue.iter().find(|mutation| mutation.name == name) {
        Some(mutation) => Ok(mutation),
        None => bail!(Problem::new(
            format!("there is no mutation `{name}` of {}", program.language()),
            "`bloathound mutate --list` names them"
        )),
    }
}

/// What `--mutation` names.
#[derive(Debug, Clone, PartialEq)]
pub enum MutationChoice {
    BuiltIn(String),
    /// An instruction for a model.
    OfModel(String),
}

impl MutationChoice {
    /// The user says which sort they mean by starting the name with `llm-`, or not.
    pub fn parse(typed: &str) -> Self {
        if typed.starts_with(Instruction::PREFIX) {
            Self::OfModel(typed.to_owned())
        } else {
            Self::BuiltIn(typed.to_owned())
        }
    }

    pub fn of_model(&self) -> Option<&str> {
        match self {
            Self::OfModel(name) => Some(name),
            Self::BuiltIn(_) => None,
        }
    }
}
