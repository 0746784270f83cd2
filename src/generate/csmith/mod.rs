//! Csmith. Its headers go with each program, so that a finding compiles without it.

pub mod edge;
pub mod wrappers;

use std::sync::Arc;

use anyhow::Result;
use rand::RngExt;

use super::outside::{self, Outside};
use super::{Candidate, Generator, Habits, Lacking, Order, Setup};
use crate::domain::{Build, File, Language, Origin, Program, Seed};
use crate::language;
use crate::process::Scratch;
use crate::toolchain::Lab;

pub const NAME: &str = "csmith";
/// Each is left out of some programs, which makes room for what it would crowd out.
const FEATURES: [&str; 12] = [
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

/// A bare-metal toolchain may have no C library. These are its headers that Csmith names, and what is used of each.
const LIBRARY: [(&str, &str); 4] = [
    (
        "assert.h",
        "#define assert(test) ((test) ? (void)0 : __builtin_trap())",
    ),
    ("math.h", "float fabsf(float);\ndouble fabs(double);"),
    ("stdio.h", "int printf(const char *, ...);"),
    ("string.h", "int strcmp(const char *, const char *);"),
];

fn with_library_optional(header: File) -> File {
    let text = LIBRARY.iter().fold(
        String::from_utf8_lossy(&header.bytes).into_owned(),
        |text, (name, used)| {
            let line = format!("#include <{name}>");
            text.replace(
                &line,
                &format!("#if __has_include(<{name}>)\n{line}\n#else\n{used}\n#endif"),
            )
        },
    );
    File::new(header.name, text)
}

pub struct Csmith {
    headers: Vec<File>,
    varies_options: bool,
}

impl Csmith {
    /// An error says what is lacking.
    pub fn find(varies_options: bool) -> Result<Self, &'static str> {
        let binary = which::which(NAME)
            .ok()
            .and_then(|path| path.canonicalize().ok())
            .ok_or("csmith on PATH")?;
        let listed = binary
            .ancestors()
            .nth(2)
            .and_then(|prefix| prefix.join("include").read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let folders = listed
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(NAME))
            .map(|entry| entry.path());
        let top = folders
            .map(|path| {
                if path.is_dir() {
                    path.join("csmith.h")
                } else {
                    path
                }
            })
            .find(|path| path.ends_with("csmith.h") && path.is_file());
        let lacks = "Csmith's headers (libcsmith-dev)";
        let loaded =
            language::load(&top.ok_or(lacks)?, Some(Language::C), Vec::new()).map_err(|_| lacks)?;
        // The others are for settings that no program here has.
        let used = loaded.headers().iter().filter(|file| {
            ["random_inc.h", "platform_generic.h", "safe_math.h"].contains(&file.name.as_str())
        });
        let headers = [File::new("csmith.h", loaded.source())]
            .into_iter()
            .chain(used.cloned())
            .map(with_library_optional)
            .collect();
        Ok(Self {
            headers,
            varies_options,
        })
    }

    /// `more` are options beside those that the seed draws.
    pub fn write(
        &self,
        lab: &Lab,
        generator: &str,
        seed: Seed,
        more: &[String],
    ) -> Result<Program> {
        // Its seeds wrap at 32 bits.
        let (mut options, mut rng) = (
            vec!["--seed".to_owned(), (seed.0 as u32).to_string()],
            seed.rng(),
        );
        if self.varies_options {
            // A packed struct's fields are read out of line, which sanitizers call undefined.
            options.extend(["--no-packed-struct", "--max-funcs"].map(String::from));
            options.extend([
                rng.random_range(1..=6).to_string(),
                "--max-block-depth".to_owned(),
                rng.random_range(2..=5).to_string(),
            ]);
            options.extend(
                FEATURES
                    .iter()
                    .filter(|_| rng.random_ratio(1, 4))
                    .map(|feature| format!("--no-{feature}")),
            );
        }
        options.extend_from_slice(more);
        // It writes `platform.info` where it runs.
        let source = outside::run(
            lab,
            &Build::from_words(vec![NAME.to_owned()]).with(&options),
            &Scratch::new()?,
        )?;
        let origin = Origin {
            options,
            ..Origin::by(generator, seed)
        };
        Ok(Program::new(
            Language::C,
            File::new("f.c", source),
            self.headers.clone(),
            Vec::new(),
            origin,
        ))
    }
}

pub fn create(setup: &Setup, is_edge: bool) -> Arc<dyn Generator> {
    let (name, habits) = (
        if is_edge { edge::NAME } else { NAME },
        Habits {
            is_large: true,
            is_doubtful: is_edge,
            is_always_run: is_edge,
            ..Habits::default()
        },
    );
    match Csmith::find(setup.varies_options) {
        Err(lacks) => Lacking::create(name, lacks),
        Ok(_) if is_edge && !setup.is_guarded => Lacking::create(name, super::NO_SANDBOX),
        Ok(csmith) => {
            let write = move |order: &Order, seed| match is_edge {
                true => edge::write(&csmith, order.lab, order.host, seed)
                    .map(|written| written.candidate),
                false => Ok(Candidate::new(
                    csmith.write(order.lab, NAME, seed, &[])?,
                    Vec::new(),
                )),
            };
            Outside::create(name, Language::C, habits, Box::new(write))
        }
    }
}
