//! The `builtin` generator: small, typed, readable C, free of undefined behaviour by construction.
//!
//! A program's intended inputs are these. Each pointer parameter has an array of its own of at
//! least [`ELEMENTS`] elements. A parameter named `n` is from 0 to [`MOST`]. Another parameter of
//! type `int` or `long long` is within a thousand of zero. All else may have any value of its type.

mod aggregates;
mod algebra;
mod calls;
mod control;
mod expressions;
mod extensions;
mod facts;
mod feature;
mod idioms;
mod loops;
mod places;
mod statements;
mod value;
mod writer;

use super::{Candidate, Generator, Habits, Harvest, Order};
use crate::domain::{Language, Origin, Program, Seed};
use crate::language::phrases;

pub const NAME: &str = "builtin";
const ELEMENTS: u32 = 256;
const MOST: u32 = 64;

pub struct Builtin;

impl Generator for Builtin {
    fn name(&self) -> &str {
        NAME
    }

    fn writes(&self, language: Language) -> bool {
        language == Language::C || phrases::exist(language)
    }

    fn habits(&self) -> Habits {
        Habits {
            weight: 8,
            ..Habits::default()
        }
    }

    fn generate(&self, order: &Order) -> anyhow::Result<Harvest> {
        let candidate = |&seed: &Seed| {
            // Steering picks among seeds, so a program stays a function of its seed alone.
            let features = |seed| features(order.language, seed);
            let seed = order.steering.pick(seed, features);
            Candidate::new(program_in(order.language, seed), features(seed))
        };
        Ok(order.seeds.iter().map(candidate).collect())
    }
}

/// The same on any machine.
pub fn program(seed: Seed) -> Program {
    Program::single(Language::C, writer::write(seed), Origin::by(NAME, seed))
}

/// The other languages are written from their phrases.
pub fn program_in(language: Language, seed: Seed) -> Program {
    if language == Language::C {
        program(seed)
    } else {
        Program::single(
            language,
            phrases::program(language, seed),
            Origin::by(NAME, seed),
        )
    }
}

/// A stored origin can say anything, so the program is written again from its seed.
pub fn wrote(program: &Program) -> bool {
    program.origin.seed.is_some_and(|seed| {
        program.origin.parent.is_none() && program_in(program.language(), seed).id() == program.id()
    })
}

fn features(language: Language, seed: Seed) -> Vec<&'static str> {
    if language != Language::C {
        return phrases::features(language, seed);
    }
    feature::draw(&mut seed.rng())
        .into_iter()
        .map(Into::into)
        .collect()
}
