//! The `builtin` generator: small, typed, readable C, free of undefined behaviour by construction.
//!
//! A program is defined for these inputs:
//!
//! - Each pointer parameter has an array of its own, of at least [`BUFFER_LENGTH`] elements.
//! - A parameter named `n` is from 0 to [`MAX_COUNT`].
//! - Any other parameter of type `int`, `long` or `long long` is within [`MAX_SIGNED_INPUT`] of zero.
//! - Everything else may have any value of its type.
//!
//! It is written for the width that `int` has on the target.
//!
//! To read the code, start at [`writer`], which holds the program under way. [`statements`] and
//! [`expressions`] add a method to it for each construct, and [`feature`] decides which of those
//! a program uses. [`model`] has C's types and the range arithmetic that rules out overflow.

mod expressions;
mod feature;
mod model;
mod statements;
mod writer;

use super::{Assignment, Candidate, Generator, GeneratorTraits, Output};
use crate::domain::{GeneratorId, IntWidth, Language, Origin, Program, Seed};
use crate::language::phrases;

pub const NAME: &str = "builtin";

/// How many elements a pointer parameter is taken to point to.
const BUFFER_LENGTH: u32 = 256;
/// The largest value of the parameter `n`.
const MAX_COUNT: u32 = 64;
/// The largest magnitude of an `int` or a `long long` that is passed to the program.
const MAX_SIGNED_INPUT: i128 = 1000;

pub struct Builtin(GeneratorTraits);

impl Builtin {
    pub(super) fn new() -> Self {
        let is_written = |&language: &Language| language == Language::C || phrases::exist(language);
        let languages = Language::BUILT_IN.into_iter().filter(is_written);

        Self(GeneratorTraits {
            weight: 8,
            ..GeneratorTraits::new(GeneratorId::new(NAME), languages)
        })
    }
}

impl Generator for Builtin {
    fn traits(&self) -> &GeneratorTraits {
        &self.0
    }

    fn generate(&self, assignment: &Assignment) -> anyhow::Result<Output> {
        let candidates = assignment
            .seeds
            .iter()
            .map(|&seed| candidate(assignment, seed));
        Ok(candidates.collect())
    }
}

/// The C program of a seed, which is the same on any machine.
pub fn program(seed: Seed) -> Program {
    program_in(Language::C, seed)
}

/// The program of a seed in any language, for a target whose `int` has 32 bits.
pub fn program_in(language: Language, seed: Seed) -> Program {
    program_for(language, IntWidth::Bits32, seed)
}

/// Languages other than C are written from their phrases, which are the same for any width.
pub fn program_for(language: Language, width: IntWidth, seed: Seed) -> Program {
    let source = if language == Language::C {
        writer::write_program(seed, width)
    } else {
        phrases::program(language, seed)
    };
    Program::single(language, source, Origin::by(NAME, seed))
}

/// Whether this generator wrote `program`.
///
/// A stored origin can claim anything, so the program is written again from its seed and compared.
pub fn wrote(program: &Program) -> bool {
    let Some(seed) = program.origin.seed else {
        return false;
    };

    let gives_it = |width| program_for(program.language(), width, seed).id() == program.id();
    program.origin.parent.is_none() && (gives_it(IntWidth::Bits32) || gives_it(IntWidth::Bits16))
}

fn candidate(assignment: &Assignment, seed: Seed) -> Candidate {
    let language = assignment.language;

    // Steering only picks among seeds, so a program stays a function of its seed alone.
    let seed = assignment
        .steering
        .pick(seed, |seed| feature_names(language, seed));

    let program = program_for(language, assignment.int_width, seed);
    Candidate::new(program, feature_names(language, seed))
}

fn feature_names(language: Language, seed: Seed) -> Vec<&'static str> {
    if language != Language::C {
        return phrases::features(language, seed);
    }
    let features = feature::draw(&mut seed.rng());
    features.into_iter().map(Into::into).collect()
}
