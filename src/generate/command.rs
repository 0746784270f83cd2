//! The user's own command, which prints a program.

use std::sync::Arc;

use super::outside::{self, Outside};
use super::{Assignment, Candidate, Generator, GeneratorTraits};
use crate::domain::{Build, GeneratorId, Language, Origin, Program, Seed};
use crate::process::Scratch;

#[derive(Debug, Clone)]
pub struct Entry {
    pub name: String,
    /// With a place for `{seed}`.
    pub command: Build,
    pub language: Language,
}

pub fn create(entry: &Entry) -> Arc<dyn Generator> {
    let own = entry.clone();
    let write = move |assignment: &Assignment, seed: Seed| {
        // Most generators take 32 bits, and some take 0 to mean any.
        let seed = Seed(seed.0 % i32::MAX as u64 + 1);
        let words = own
            .command
            .words()
            .iter()
            .map(|word| word.replace("{seed}", &seed.0.to_string()));
        let source = outside::run(
            assignment.lab,
            &own.command.derive(words.collect()),
            &Scratch::new()?,
        )?;
        anyhow::ensure!(
            !source.trim_ascii().is_empty(),
            "`{}` printed nothing",
            own.command
        );
        Ok(Candidate::new(
            Program::single(own.language, source, Origin::by(&own.name, seed)),
            Vec::new(),
        ))
    };
    let traits = GeneratorTraits {
        weight: 4,
        ..GeneratorTraits::new(GeneratorId::new(&entry.name), [entry.language])
    };
    Outside::create(traits, Box::new(write))
}
