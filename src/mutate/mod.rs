//! One step of a chain.

pub mod model;

use anyhow::{Result, bail};
use rand::seq::IndexedRandom;

use crate::domain::{Change, Problem, Program, Seed};
use crate::language::{self, Mutation};
use crate::llm::Instruction;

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

pub fn find(program: &Program, name: &str) -> Result<&'static Mutation> {
    let found = language::mutations(program.language())
        .iter()
        .find(|mutation| mutation.name == name);
    Ok(found.ok_or_else(|| {
        Problem::new(
            format!("there is no mutation `{name}` of {}", program.language()),
            "`bloathound mutate --list` names them",
        )
    })?)
}

/// `None` if the mutation finds nothing to work on, or would make the program simpler.
pub fn apply(program: &Program, mutation: &Mutation, seed: Seed) -> Option<Program> {
    let source = (mutation.apply)(mutation, program, seed)?;
    let mut child = program.child(source, Change::Mutation(mutation.name.to_owned()));
    child.origin.seed = Some(seed);
    (child.id() != program.id() && language::complexity(&child) >= language::complexity(program))
        .then_some(child)
}

/// A step by any mutation that applies, drawn by `weight`.
pub fn any(
    program: &Program,
    seed: Seed,
    weight: impl Fn(&Mutation) -> f64,
) -> Option<(Program, &'static Mutation)> {
    let (catalogue, mut rng) = (language::mutations(program.language()), seed.rng());
    (0..16).find_map(|_| {
        let mutation = catalogue.choose_weighted(&mut rng, &weight).ok()?;
        Some((apply(program, mutation, seed)?, mutation))
    })
}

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
    let what = name.map_or_else(
        || "no mutation finds anything".to_owned(),
        |name| format!("`{name}` finds nothing"),
    );
    Ok(child.ok_or_else(|| {
        Problem::new(
            format!("{what} to work on in this program"),
            "choose another mutation; each needs a function that parses",
        )
    })?)
}
