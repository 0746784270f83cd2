//! YARPGen. Only `func.c` is measured, and its `driver.c` serves to run it.

use std::sync::Arc;

use rand::RngExt;

use super::outside::{self, Outside};
use super::{Assignment, Candidate, Generator, GeneratorTraits, Setup, Unavailable};
use crate::domain::{Build, File, GeneratorId, Language, Origin, Program, Seed};
use crate::process::Scratch;

pub const NAME: &str = "yarpgen";
const CHOICES: [(&str, [&str; 2]); 5] = [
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
    let varies = setup.varies_options;
    let write = move |assignment: &Assignment, seed: Seed| {
        let mut rng = seed.rng();
        // It takes the seed 0 to mean any.
        let mut options = vec!["--std=c".to_owned(), format!("--seed={}", seed.0 + 1)];
        if varies {
            options.extend(
                CHOICES
                    .map(|(name, values)| format!("--{name}={}", values[rng.random_range(0..2)])),
            );
        }
        let scratch = Scratch::new()?;
        outside::run(
            assignment.lab,
            &Build::own_tool(NAME).with(&options).with(&["--out-dir=."]),
            &scratch,
        )?;
        let file = |written: &str, name: &str| {
            anyhow::Ok(File::new(
                name,
                std::fs::read(scratch.path().join(written))?,
            ))
        };
        let others = vec![
            file("init.h", "init.h")?,
            file("driver.c", Program::OWN_DRIVER)?,
        ];
        let origin = Origin {
            options,
            ..Origin::by(NAME, seed)
        };
        Ok(Candidate::new(
            Program::new(
                Language::C,
                file("func.c", "func.c")?,
                others,
                Vec::new(),
                origin,
            ),
            Vec::new(),
        ))
    };
    let traits = GeneratorTraits {
        is_large: true,
        ..GeneratorTraits::new(GeneratorId::new(NAME), [Language::C])
    };
    Outside::create(traits, Box::new(write))
}
