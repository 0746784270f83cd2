//! A compiler that the user has built with `--coverage`, so that each run says which of its own
//! lines it has reached.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::gcov::{Lines, Object};
use super::{Instrumented, Reach, Unit};
use crate::domain::{Build, Counted, Family, Hint, Language, Problem, Program};
use crate::language;
use crate::process::{Finished, Limits, Scratch};
use crate::toolchain::{Lab, compile, diagnostics, family};

/// A run writes its counters into this folder, each under the path that it would have had.
const COUNTERS: &str = "counters";

/// Such a compiler is seldom optimised, so it gets this many times the usual CPU time.
const SLOWNESS: u32 = 6;

const HOW_TO_BUILD: &str =
    "build it with --coverage, and keep its build folder; docs/coverage.md has a recipe";

pub struct Guide {
    name: String,
    compiler: Compiler,
    lines: Lines,
    /// Each object file of the compiler, after the place of its counters within [`COUNTERS`].
    objects: Vec<(PathBuf, Object)>,
}

struct Compiler {
    build: Build,
    family: Family,
    language: Language,
}

impl Guide {
    /// Compiles a sample, to see which counters the compiler writes, and reads the notes on those.
    pub fn new(lab: &Lab, build: &Build) -> Result<Self> {
        let family = lab.identify(build)?.family;
        let driver = family::driver(family);
        let compiler = Compiler {
            build: driver.in_build_tree(build),
            family,
            language: driver.language(build),
        };

        let sample = language::sample(compiler.language)
            .context("there is no sample to try the guide on")?;
        let (finished, folder) = compiler.compile(lab, &sample)?;
        if !finished.succeeded() {
            let error = diagnostics::first_error(&finished.text());
            bail!(Problem::new(
                format!("the guide `{build}` fails on a trivial program: {error}"),
                "check its flags"
            ));
        }

        let mut lines = Lines::default();
        let mut objects = Vec::new();
        let mut identity = blake3::Hasher::new();
        for counters in counter_files(&folder.path().join(COUNTERS)) {
            lab.control.check()?;
            let object = read_notes(&Path::new("/").join(&counters), &mut lines, &mut identity)?;
            objects.push((counters, object));
        }
        if objects.is_empty() {
            bail!(Problem::new(
                format!("the guide `{build}` writes no coverage"),
                HOW_TO_BUILD
            ));
        }

        Ok(Self {
            name: format!("{family}-{}", &identity.finalize().to_hex()[..16]),
            compiler,
            lines,
            objects,
        })
    }
}

impl Compiler {
    fn compile(&self, lab: &Lab, program: &Program) -> Result<(Finished, Scratch)> {
        let folder = compile::folder_for(lab, self.family, &self.build, program)?;
        let command = compile::command(self.family, &self.build, program);

        let mut words = vec![format!(
            "GCOV_PREFIX={}",
            folder.path().join(COUNTERS).display()
        )];
        words.extend_from_slice(command.words());
        let limits = Limits {
            cpu: compile::limits_for(lab.limits, program).cpu * SLOWNESS,
            ..lab.limits
        };

        let finished = lab.run(&command.derive(words), &[], &folder, limits)?;
        Ok((finished, folder))
    }
}

impl Instrumented for Guide {
    fn name(&self) -> &str {
        &self.name
    }

    fn counted(&self) -> Counted {
        Counted::Lines
    }

    fn takes(&self, language: Language) -> bool {
        language == self.compiler.language
    }

    fn total(&self) -> Option<u64> {
        Some(self.lines.count() as u64)
    }

    fn part_of(&self, unit: Unit) -> String {
        self.lines.file_of(unit).to_owned()
    }

    fn reach(&self, lab: &Lab, _suspect: &Build, program: &Program) -> Result<Option<Reach>> {
        let (finished, folder) = self.compiler.compile(lab, program)?;
        if !finished.succeeded() {
            return Ok(None);
        }

        let reading_started = Instant::now();
        let mut is_reached = vec![false; self.lines.count()];
        for (counters, object) in &self.objects {
            let Ok(file) = fs::read(folder.path().join(COUNTERS).join(counters)) else {
                continue;
            };
            // The compiler has been rebuilt, and its counters are for other lines.
            if object.mark_reached(&file, &mut is_reached).is_none() {
                return Ok(None);
            }
        }

        let reached = (0..).zip(is_reached).filter(|(_, is_reached)| *is_reached);
        Ok(Some(Reach {
            units: reached.map(|(unit, _)| unit).collect(),
            compile: finished.cpu,
            reading: reading_started.elapsed(),
        }))
    }
}

/// The paths within `folder`, in an order that is the same each time.
fn counter_files(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();

    entries
        .filter(|entry| {
            entry
                .path()
                .extension()
                .is_some_and(|suffix| suffix == "gcda")
        })
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned()))
        .collect()
}

/// The notes lie where the compiler would write its counters, if it were left to itself.
fn read_notes(counters: &Path, lines: &mut Lines, identity: &mut blake3::Hasher) -> Result<Object> {
    let path = counters.with_extension("gcno");
    let what = || format!("can't read {}", path.display());

    let file = fs::read(&path).hint(what, HOW_TO_BUILD)?;
    identity.update(&file);

    let unknown_format =
        || Problem::new(what(), "build the guide with gcc 9 or later, or with clang");
    Ok(Object::read(&file, lines).ok_or_else(unknown_format)?)
}
