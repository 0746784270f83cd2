//! A generator that runs the user's own command, which prints a program.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::outside::{self, Outside};
use super::{Assignment, Candidate, Generator, GeneratorTraits};
use crate::domain::{Build, GeneratorId, Language, Origin, Program, Seed};
use crate::process::Scratch;
use crate::toolchain::Lab;

/// Most generators take a seed of 32 bits, and some take 0 to mean any. So a command's seeds go
/// from 1 to this.
const LARGEST_SEED: u64 = i32::MAX as u64;

/// A command, as the config describes it.
#[derive(Debug, Clone)]
pub struct Entry {
    pub name: String,
    /// Each `{seed}` in it is replaced by a number.
    pub command: Build,
    pub language: Language,
}

pub fn create(entry: &Entry) -> Arc<dyn Generator> {
    let traits = GeneratorTraits {
        weight: 4,
        ..GeneratorTraits::new(GeneratorId::new(&entry.name), [entry.language])
    };

    let entry = entry.clone();
    let write = move |assignment: &Assignment, seed| write_program(assignment.lab, &entry, seed);
    Outside::create(traits, Box::new(write))
}

fn write_program(lab: &Lab, entry: &Entry, seed: Seed) -> Result<Candidate> {
    let seed = Seed(seed.0 % LARGEST_SEED + 1);
    let command = with_seed(&entry.command, seed);

    let source = outside::run(lab, &command, &Scratch::new()?)?;
    if source.trim_ascii().is_empty() {
        bail!("`{}` printed nothing", entry.command);
    }

    let program = Program::single(entry.language, source, Origin::by(&entry.name, seed));
    Ok(Candidate::new(program, Vec::new()))
}

fn with_seed(command: &Build, seed: Seed) -> Build {
    let seed = seed.0.to_string();
    let words = command
        .words()
        .iter()
        .map(|word| word.replace("{seed}", &seed));
    command.derive(words.collect())
}
