use std::time::Duration;

use anyhow::{Result, bail};

use super::{Lab, diagnostics, family};
use crate::domain::{Build, Family, LARGEST_OBJECT, Measurement, Outcome, Program, Sizes};
use crate::process::{End, Finished, Limit, Limits, Scratch};
use crate::size::{self, Unmeasurable};

pub(super) const OBJECT: &str = "out.o";
const KEPT_OUTPUT: usize = 16 << 10;
/// A large source earns a second of CPU time for each of these.
const BYTES_A_SECOND: usize = 20_000;

impl Lab {
    /// Compiles with exactly `build`, the program's context, and what asks for an object file.
    pub fn compile(&self, build: &Build, program: &Program) -> Result<Measurement> {
        let compiler = self.identify(build)?;
        let scratch = self.folder_for(build, program)?;
        let command = command(compiler.family, build, program);
        let limits = limits_for(self.limits, program);
        let finished = self.run(&command, &[], &scratch, limits);
        // What a compiler did while it was being replaced or removed says nothing.
        self.probe(build)?;
        let finished = finished?;
        let mut output = finished.text();
        let mut measurement = Measurement {
            build: build.clone(),
            line: command.text().to_owned(),
            outcome: Outcome::Rejected,
            message: None,
            hint: None,
            output: String::new(),
            sizes: None,
            object: Default::default(),
            objdump: Default::default(),
            compiler,
        };
        if scratch
            .path()
            .join(OBJECT)
            .metadata()
            .is_ok_and(|file| file.len() > LARGEST_OBJECT as u64)
        {
            measurement.message = Some(format!(
                "the object is over the limit of {} MB",
                LARGEST_OBJECT >> 20
            ));
            measurement.hint =
                Some("make its arrays smaller, or leave debugging information out".to_owned());
        } else if finished.succeeded() {
            let mut object = std::fs::read(scratch.path().join(OBJECT)).ok();
            if build.is_go() {
                (object, output) = (
                    Some(size::listing::wrap(&String::from_utf8_lossy(
                        &finished.stdout,
                    ))),
                    String::from_utf8_lossy(&finished.stderr).into_owned(),
                );
            }
            match sizes_of(object.as_deref(), program) {
                Ok(sizes) => {
                    (measurement.outcome, measurement.sizes, measurement.object) = (
                        Outcome::Compiled,
                        Some(sizes),
                        object.unwrap_or_default().into(),
                    )
                }
                Err((message, hint)) => {
                    (measurement.message, measurement.hint) = (Some(message), Some(hint.to_owned()))
                }
            }
        } else if diagnostics::says_disk_is_full(&output, &program.text()) {
            bail!(Scratch::full());
        } else if finished.end == End::Stopped(Limit::Output)
            && diagnostics::has_many_messages(&output)
        {
            measurement.message = Some(format!(
                "it {} of warnings or errors",
                limits.describe(Limit::Output)
            ));
            measurement.hint = Some(
                "add -w to the build, or break up long lines, which each message quotes".to_owned(),
            );
        } else {
            let (outcome, message) = failure(&finished, &output, &measurement, limits);
            (measurement.outcome, measurement.message) = (outcome, Some(message));
        }
        measurement.output = diagnostics::abridge(output, KEPT_OUTPUT);
        Ok(measurement)
    }

    /// The program's files, and what else its compiler needs beside them.
    pub(super) fn folder_for(&self, build: &Build, program: &Program) -> Result<Scratch> {
        let mut scratch = Scratch::holding(program)?;
        if build.is_go() {
            // A source in Go can't have the compiler read a file, and the packages are in the user's cache.
            scratch.is_foreign = false;
            let imports = crate::language::go::imports(program);
            let list = || {
                // The first use of a package compiles it.
                let limits = Limits {
                    cpu: Duration::from_secs(600),
                    ..self.limits
                };
                let command = family::go::driver(build)
                    .with(&family::go::LIST_IMPORTS)
                    .with(&imports);
                Ok(if imports.is_empty() {
                    Vec::new()
                } else {
                    self.run(&command, &[], &Scratch::new()?, limits)?.stdout
                })
            };
            scratch.write(
                family::go::IMPORTS,
                &self.probe(build)?.imports.get_or(imports.clone(), list)?,
            )?;
        }
        Ok(scratch)
    }
}

/// The limits of one compile of `program`.
pub fn limits_for(limits: Limits, program: &Program) -> Limits {
    let bytes: usize = program.files().map(|file| file.bytes.len()).sum();
    Limits {
        cpu: limits.cpu + Duration::from_secs((bytes / BYTES_A_SECOND) as u64),
        ..limits
    }
}

pub(super) fn command(family: Family, build: &Build, program: &Program) -> Build {
    let name = &program.main().name;
    // A name such as `-x.c` or `@x.c` must not be read as an option.
    let source = if name.starts_with(['-', '@']) {
        format!("./{name}")
    } else {
        name.clone()
    };
    if family == Family::Go {
        let imports = ["-importcfg", family::go::IMPORTS]
            .into_iter()
            .filter(|_| !crate::language::go::imports(program).is_empty());
        let rest: Vec<&str> = ["-p", "main", "-S", "-o", OBJECT]
            .into_iter()
            .chain(imports)
            .chain([&*source])
            .collect();
        return family::go::driver(build)
            .with(&["tool", "compile"])
            .with(family::go::flags(build))
            .with(program.context())
            .with(&rest);
    }
    let places = |slot| build.words().iter().any(|word| word.contains(slot));
    let mut words: Vec<String> = build
        .words()
        .iter()
        .map(|word| word.replace("{obj}", OBJECT).replace("{src}", &source))
        .collect();
    words.extend_from_slice(program.context());
    if !places("{src}") {
        words.extend(
            family::object_flags(family, build)
                .into_iter()
                .chain([source]),
        );
    }
    if !places("{obj}") {
        words.extend(["-o", OBJECT].map(String::from));
    }
    Build::from_words(words)
}

/// The sizes, or a message and a hint: an object with no code must never count as a small one.
fn sizes_of(object: Option<&[u8]>, program: &Program) -> Result<Sizes, (String, &'static str)> {
    let wrong_output =
        "the build must write an ELF object: drop -S, -E or -fsyntax-only, or place {obj}";
    let object = object.ok_or(("the compiler wrote no object file".to_owned(), wrong_output))?;
    let sizes = size::measure(object).map_err(|error| match error {
        Unmeasurable::Bitcode => (error.to_string(), "drop -flto, or add -ffat-lto-objects"),
        Unmeasurable::OtherFormat(_) => (
            error.to_string(),
            "choose a target that uses ELF, such as Linux or bare metal",
        ),
        Unmeasurable::NotElf => (error.to_string(), wrong_output),
    })?;
    // A real file may be all switched off, but for the inline functions of its headers.
    if program.origin.file.is_none()
        && sizes.functions.is_empty()
        && sizes.class(crate::domain::Class::Code) == 0
        && crate::language::defines_function(program)
    {
        let message = "the object holds no machine code, though the source defines a function";
        return Err((
            message.to_owned(),
            crate::language::how_to_export(program.language()),
        ));
    }
    Ok(sizes)
}

fn failure(
    finished: &Finished,
    output: &str,
    measurement: &Measurement,
    limits: Limits,
) -> (Outcome, String) {
    let signal = match finished.end {
        End::Stopped(limit) => return (Outcome::TimedOut, limits.describe(limit)),
        End::Signalled(signal) => Some(signal),
        // A shell wrapper, or clang's driver, passes a signal on in this way.
        End::Exited(code @ 129..=159) => Some(code - 128),
        End::Exited(_) => None,
    };
    if signal == Some(libc::SIGXFSZ) || output.contains("File size limit exceeded signal") {
        return (
            Outcome::TimedOut,
            format!("wrote a file of over {} MB", limits.file >> 20),
        );
    }
    let title = family::crash_title(measurement.compiler.family, output)
        .or_else(|| signal.map(diagnostics::signal_title));
    match title {
        Some(title) => (Outcome::Crashed, diagnostics::normalise(&title)),
        None => (Outcome::Rejected, diagnostics::first_error(output)),
    }
}
