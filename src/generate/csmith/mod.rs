//! The `csmith` and `csmith-edge` generators, which run Csmith.

pub mod edge;
mod headers;
pub mod wrappers;

use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;

use super::outside::{self, Outside};
use super::{Assignment, Candidate, Generator, GeneratorTraits, Setup, Unavailable};
use crate::domain::{Build, File, GeneratorId, Language, Origin, Program, Seed};
use crate::process::Scratch;
use crate::toolchain::Lab;

pub const NAME: &str = "csmith";
const SOURCE_NAME: &str = "f.c";

/// Each of these is turned off in some programs, which makes room for what it would crowd out.
const OPTIONAL_FEATURES: [&str; 12] = [
    "arrays",
    "bitfields",
    "comma-operators",
    "compound-assignment",
    "divs",
    "embedded-assigns",
    "jumps",
    "math64",
    "pointers",
    "structs",
    "unions",
    "volatiles",
];

pub fn create_plain(setup: &Setup) -> Arc<dyn Generator> {
    let csmith = match Csmith::find(setup.varies_options) {
        Ok(csmith) => csmith,
        Err(missing) => return Unavailable::needing(NAME, missing),
    };

    let traits = GeneratorTraits {
        is_large: true,
        ..GeneratorTraits::new(GeneratorId::new(NAME), [Language::C])
    };
    let write = move |assignment: &Assignment, seed| {
        let program = csmith.write(assignment.lab, NAME, seed, &[])?;
        Ok(Candidate::new(program, Vec::new()))
    };
    Outside::create(traits, Box::new(write))
}

pub fn create_edge(setup: &Setup) -> Arc<dyn Generator> {
    let csmith = match Csmith::find(setup.varies_options) {
        Ok(csmith) => csmith,
        Err(missing) => return Unavailable::needing(edge::NAME, missing),
    };
    // This generator runs programs that may be undefined, which takes a sandbox.
    if !setup.is_guarded {
        return Unavailable::needing(edge::NAME, super::NO_SANDBOX);
    }

    let traits = GeneratorTraits {
        is_large: true,
        is_doubtful: true,
        is_always_run: true,
        ..GeneratorTraits::new(GeneratorId::new(edge::NAME), [Language::C])
    };
    let write = move |assignment: &Assignment, seed| {
        let written = edge::write(&csmith, assignment.lab, assignment.host, seed)?;
        Ok(written.candidate)
    };
    Outside::create(traits, Box::new(write))
}

/// An installation of Csmith.
pub struct Csmith {
    /// These go with each program, so that a finding compiles where Csmith is not installed.
    headers: Vec<File>,
    /// The header with the macro form of the wrappers.
    macros: Option<File>,
    /// Whether each program gets random options, and not Csmith's defaults.
    varies_options: bool,
}

impl Csmith {
    /// Finds Csmith on the `PATH`. An error names what is missing.
    pub fn find(varies_options: bool) -> Result<Self, &'static str> {
        let binary = which::which(NAME)
            .ok()
            .and_then(|path| path.canonicalize().ok())
            .ok_or("csmith on PATH")?;
        let headers = headers::load(&binary).ok_or("Csmith's headers (libcsmith-dev)")?;

        Ok(Self {
            headers,
            macros: headers::load_macros(&binary),
            varies_options,
        })
    }

    /// Runs Csmith, with `extra_options` after those that the seed gives.
    ///
    /// `generator` is the name that goes into the program's origin.
    pub fn write(
        &self,
        lab: &Lab,
        generator: &str,
        seed: Seed,
        extra_options: &[String],
    ) -> Result<Program> {
        // Csmith's seeds wrap at 32 bits.
        let mut options = vec!["--seed".to_owned(), (seed.0 as u32).to_string()];
        if self.varies_options {
            options.extend(random_options(seed));
        }
        options.extend_from_slice(extra_options);

        // Csmith leaves a `platform.info` in the folder where it runs.
        let scratch = Scratch::new()?;
        let command = Build::own_tool(NAME).with(&options);
        let source = outside::run(lab, &command, &scratch)?;

        let origin = Origin {
            options,
            ..Origin::by(generator, seed)
        };
        Ok(Program::new(
            Language::C,
            File::new(SOURCE_NAME, source),
            self.headers.clone(),
            Vec::new(),
            origin,
        ))
    }
}

/// Options that vary a program's size and leave out some features.
fn random_options(seed: Seed) -> Vec<String> {
    let mut rng = seed.rng();
    let max_functions = rng.random_range(1..=6);
    let max_block_depth = rng.random_range(2..=5);

    let mut options = vec![
        // The fields of a packed struct are read unaligned, which sanitizers report as undefined.
        "--no-packed-struct".to_owned(),
        "--max-funcs".to_owned(),
        max_functions.to_string(),
        "--max-block-depth".to_owned(),
        max_block_depth.to_string(),
    ];
    for feature in OPTIONAL_FEATURES {
        if rng.random_ratio(1, 4) {
            options.push(format!("--no-{feature}"));
        }
    }
    options
}
