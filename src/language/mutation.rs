//! Picks the mutations that suit a language.

use super::{c, grafts};
use crate::domain::{Language, Program, Seed};

/// One way to change a program.
#[derive(Debug)]
pub struct Mutation {
    pub name: &'static str,
    pub about: &'static str,
    /// Whether all that it adds provably never runs.
    pub adds_dead_code: bool,
    /// Gives the new main file, or `None` if the program has nothing to work on.
    pub apply: fn(&Mutation, &Program, Seed) -> Option<Vec<u8>>,
}

pub fn mutations(language: Language) -> &'static [Mutation] {
    if language == Language::C {
        c::mutations::CATALOGUE
    } else {
        grafts::catalogue(language)
    }
}

/// Whether the program is its parent with dead code added, by a model or by a mutation.
pub fn is_dead_step(program: &Program) -> bool {
    let origin = &program.origin;
    if let Some(exchange) = &origin.exchange
        && exchange.adds_dead_code
    {
        return true;
    }

    mutations(program.language())
        .iter()
        .any(|mutation| mutation.adds_dead_code && origin.mutation() == Some(mutation.name))
}
