//! A generator that runs YARPGen. Only its `func.c` is measured, and its `driver.c` runs that.

use std::fs;
use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;

use super::outside::{self, Outside};
use super::{Assignment, Candidate, Generator, GeneratorTraits, Setup, Unavailable};
use crate::domain::{Build, File, GeneratorId, Language, Origin, Program, Seed};
use crate::process::Scratch;
use crate::toolchain::Lab;

pub const NAME: &str = "yarpgen";

/// The options that may vary from one program to the next, each with its values.
const VARIED_OPTIONS: [(&str, [&str; 2]); 5] = [
    ("emit-pragmas", ["none", "some"]),
    ("inp-as-args", ["none", "all"]),
    ("emit-align-attr", ["none", "some"]),
    ("allow-dead-data", ["false", "true"]),
    ("expl-loop-param", ["false", "true"]),
];

pub fn create(setup: &Setup) -> Arc<dyn Generator> {
    if which::which(NAME).is_err() {
        return Unavailable::needing(NAME, "yarpgen on PATH");
    }

    let traits = GeneratorTraits {
        is_large: true,
        ..GeneratorTraits::new(GeneratorId::new(NAME), [Language::C])
    };

    let varies_options = setup.varies_options;
    let write = move |assignment: &Assignment, seed: Seed| {
        let mut options = fixed_options(seed);
        if varies_options {
            options.extend(random_options(seed));
        }
        write_program(assignment.lab, seed, options)
    };
    Outside::create(traits, Box::new(write))
}

fn fixed_options(seed: Seed) -> Vec<String> {
    // YARPGen takes the seed 0 to mean any.
    vec!["--std=c".to_owned(), format!("--seed={}", seed.0 + 1)]
}

fn random_options(seed: Seed) -> Vec<String> {
    let mut rng = seed.rng();

    let mut options = Vec::new();
    for (name, values) in VARIED_OPTIONS {
        let value = values[rng.random_range(0..values.len())];
        options.push(format!("--{name}={value}"));
    }
    options
}

fn write_program(lab: &Lab, seed: Seed, options: Vec<String>) -> Result<Candidate> {
    let folder = Scratch::new()?;
    let command = Build::own_tool(NAME).with(&options).with(&["--out-dir=."]);
    outside::run(lab, &command, &folder)?;

    let read = |name: &str| fs::read(folder.path().join(name));
    let header = File::new("init.h", read("init.h")?);
    let driver = File::new(Program::OWN_DRIVER, read("driver.c")?);
    let main = File::new("func.c", read("func.c")?);

    let origin = Origin {
        options,
        ..Origin::by(NAME, seed)
    };
    let program = Program::new(Language::C, main, vec![header, driver], Vec::new(), origin);
    Ok(Candidate::new(program, Vec::new()))
}
