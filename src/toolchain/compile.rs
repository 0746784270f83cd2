//! Turns a program into an artifact with one build, and says what came of that.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Lab, diagnostics, family};
use crate::domain::{
    Artifact, Build, Class, Compiler, Family, LARGEST_ARTIFACT, Language, Limit, Measurement,
    Origin, Outcome, Problem, Product, Program, Sizes, Stop, Unit,
};
use crate::process::{End, Finished, Limits, Scratch};
use crate::size::Unmeasurable;
use crate::{language, size};

/// The file that every compile writes.
pub const OUTPUT: &str = "out.o";

/// The file in which a compiler lists what it has read.
const DEPENDENCIES: &str = "out.d";

/// A unit of a real project earns this much more CPU time, since it may include a whole library.
const UNIT_TIME: Duration = Duration::from_secs(300);

/// How many bytes of a compiler's messages are kept.
const KEPT_MESSAGES: usize = 16 << 10;

/// A large source earns a second of CPU time for each of these.
const BYTES_A_SECOND: usize = 20_000;

/// A larger artifact would take too much memory to remember.
const LARGEST_REMEMBERED: usize = 128 << 10;

const WRONG_OUTPUT: &str =
    "the build must write an object: drop -S, -E or -fsyntax-only, or place {obj}";

impl Lab {
    /// Compiles with exactly `build`, the program's context, and what asks for an object file.
    ///
    /// A compiler that fails, crashes or hangs gives an outcome, and not an error.
    pub fn compile(&self, build: &Build, program: &Program) -> Result<Measurement> {
        let Some(memory) = &self.memory else {
            return self.compile_anew(build, program);
        };

        let key = (program.id().clone(), build.clone());
        if let Some(remembered) = memory.compiles.get(&key) {
            return Ok(remembered);
        }

        let made = self.compile_anew(build, program)?;
        if made.outcome == Outcome::Compiled && made.artifact.bytes.len() <= LARGEST_REMEMBERED {
            memory.compiles.insert(key, made.clone());
        }
        Ok(made)
    }

    fn compile_anew(&self, build: &Build, program: &Program) -> Result<Measurement> {
        let compiler = self.identify(build)?;
        let family = compiler.family;
        let command = command(family, build, program);
        let folder = folder_for(self, family, build, program)?;
        let limits = limits_for(self.limits, program);

        let finished = self.run_to_artifact(family, &command, &folder, limits);
        // What a compiler did while it was being replaced or removed says nothing.
        self.probe(build)?;
        let finished = finished?;

        let ran = Ran {
            build,
            command: &command,
            finished: &finished,
            folder: &folder,
            limits,
        };
        ran.measurement(compiler, program)
    }

    /// Compiles a unit of a real project where it stands, and writes nothing there. It also gives the
    /// files that were read, if the compiler can name them.
    pub fn compile_unit(
        &self,
        build: &Build,
        unit: &Unit,
    ) -> Result<(Measurement, Option<Vec<PathBuf>>)> {
        let compiler = self.identify(build)?;
        let folder = Scratch::new()?;
        let within = |name: &str| folder.path().join(name).to_string_lossy().into_owned();

        let mut fitted = unit
            .fit_build(build)
            .with(&unit.context)
            .with(&unit.includes);
        if family::profile(compiler.family).is_like_cc {
            fitted = fitted.with(&["-w", "-MD", "-MF", &within(DEPENDENCIES)]);
        }

        let origin = Origin {
            file: Some(unit.file.clone()),
            ..Origin::default()
        };
        let stand_in = Program::single(unit.language, [], origin);
        let command =
            family::driver(compiler.family).command(&fitted, &stand_in, &as_argument(&unit.file));
        let place = |word: &String| {
            if word == OUTPUT {
                within(OUTPUT)
            } else {
                word.clone()
            }
        };
        let command = command.derive(command.words().iter().map(place).collect());

        let limits = Limits {
            cpu: self.limits.cpu + UNIT_TIME,
            ..self.limits
        };
        let finished = self.start(
            &self.trust.approve(command.clone())?,
            &unit.directory,
            &folder,
            limits,
        );
        self.probe(build)?;

        let ran = Ran {
            build,
            command: &command,
            finished: &finished?,
            folder: &folder,
            limits,
        };
        Ok((
            ran.measurement(compiler, &stand_in)?,
            files_read(&folder, unit),
        ))
    }

    /// Runs a compile's command and, if that leaves the work half done, the tool that finishes it.
    pub(super) fn run_to_artifact(
        &self,
        family: Family,
        command: &Build,
        folder: &Scratch,
        limits: Limits,
    ) -> Result<Finished> {
        let first = self.run(command, &[], folder, limits)?;

        match family::driver(family).finishing_command(command) {
            Some(finishing) if first.succeeded() => {
                let mut second = self.run(&finishing, &[], folder, limits)?;
                second.stderr.splice(..0, first.stderr);
                Ok(second)
            }
            _ => Ok(first),
        }
    }
}

/// The files in the rule that a compiler writes for `make`.
fn files_read(folder: &Scratch, unit: &Unit) -> Option<Vec<PathBuf>> {
    let rule = std::fs::read_to_string(folder.path().join(DEPENDENCIES)).ok()?;
    let (_, files) = rule.split_once(": ")?;

    let files = shlex::split(&files.replace("\\\n", " "))?;
    Some(files.iter().map(|file| unit.directory.join(file)).collect())
}

/// A compile that has ended.
pub(super) struct Ran<'a> {
    pub build: &'a Build,
    pub command: &'a Build,
    pub finished: &'a Finished,
    pub folder: &'a Scratch,
    pub limits: Limits,
}

impl Ran<'_> {
    pub fn measurement(&self, compiler: Compiler, program: &Program) -> Result<Measurement> {
        let Self {
            build,
            finished,
            folder,
            ..
        } = *self;
        let family = compiler.family;

        let (made, messages) = if finished.succeeded() {
            read_product(family, build, program, finished, folder)
        } else {
            let messages = finished.text();
            if diagnostics::says_disk_is_full(&messages, &program.text()) {
                bail!(Scratch::full());
            }
            let failure = too_large(folder)
                .unwrap_or_else(|| diagnose(family, finished.end, &messages, self.limits));
            (Err(failure), messages)
        };

        let mut measurement = Measurement {
            build: build.clone(),
            compiler,
            line: Build::quote(self.command.words()),
            outcome: Outcome::Compiled,
            stop: None,
            message: None,
            hint: None,
            output: diagnostics::abridge(messages, KEPT_MESSAGES),
            sizes: None,
            artifact: Artifact::default(),
            objdump: Default::default(),
        };
        match made {
            Ok((artifact, sizes)) => {
                measurement.artifact = artifact;
                measurement.sizes = Some(sizes);
            }
            Err(failure) => {
                measurement.outcome = failure.outcome;
                measurement.stop = failure.stop;
                measurement.message = Some(failure.message);
                measurement.hint = failure.hint.map(String::from);
            }
        }
        Ok(measurement)
    }
}

/// Fails, with the compiler's own words, if a build refuses even the simplest program.
pub fn try_out(lab: &Lab, build: &Build, language: Language) -> Result<()> {
    let Some(sample) = language::sample(language) else {
        return lab.identify(build).map(drop);
    };

    let tried = lab.compile(build, &sample)?;
    if tried.outcome != Outcome::Rejected || language::blames_sample(language, &tried.output) {
        return Ok(());
    }

    let message = tried.message.unwrap_or_default();
    let hint = tried.hint.as_deref().unwrap_or("check the build's flags");
    bail!(Problem::new(
        format!("`{build}` fails on a trivial program: {message}"),
        hint
    ))
}

/// The limits of one compile of `program`.
pub fn limits_for(limits: Limits, program: &Program) -> Limits {
    let bytes: usize = program.files().map(|file| file.bytes.len()).sum();
    let earned = Duration::from_secs((bytes / BYTES_A_SECOND) as u64);

    Limits {
        cpu: limits.cpu + earned,
        ..limits
    }
}

/// The whole command that compiles `program` in a folder that holds its files.
pub(super) fn command(family: Family, build: &Build, program: &Program) -> Build {
    family::driver(family).command(build, program, &as_argument(&program.main().name))
}

/// A file's name such as `-x.c` or `@x.c` must not be read as an option.
pub(super) fn as_argument(file: &str) -> String {
    if file.starts_with(['-', '@']) {
        format!("./{file}")
    } else {
        file.to_owned()
    }
}

/// A folder with the program's files, and what else its compiler needs beside them.
pub(super) fn folder_for(
    lab: &Lab,
    family: Family,
    build: &Build,
    program: &Program,
) -> Result<Scratch> {
    let mut folder = Scratch::holding(program)?;
    family::driver(family).prepare(lab, build, program, &mut folder)?;
    Ok(folder)
}

/// Why a compile gave no sizes.
struct Failure {
    outcome: Outcome,
    stop: Option<Stop>,
    message: String,
    hint: Option<&'static str>,
}

impl Failure {
    fn new(outcome: Outcome, stop: Option<Stop>, message: String) -> Self {
        Self {
            outcome,
            stop,
            message,
            hint: None,
        }
    }

    fn rejected(message: impl Into<String>, hint: &'static str) -> Self {
        Self {
            hint: Some(hint),
            ..Self::new(Outcome::Rejected, None, message.into())
        }
    }

    fn hang(limit: Limit, message: String) -> Self {
        Self::new(Outcome::TimedOut, Some(Stop::Limit(limit)), message)
    }
}

/// What a compile that succeeded has made, and its messages.
fn read_product(
    family: Family,
    build: &Build,
    program: &Program,
    finished: &Finished,
    folder: &Scratch,
) -> (Result<(Artifact, Sizes), Failure>, String) {
    if let Some(failure) = too_large(folder) {
        return (Err(failure), finished.text());
    }

    let collected = family::driver(family).collect(build, finished, folder.path());
    let made = match collected.artifact {
        Some(artifact) => measure(&artifact, build, program).map(|sizes| (artifact, sizes)),
        None => Err(Failure::rejected(
            "the compiler wrote no object file",
            WRONG_OUTPUT,
        )),
    };
    (made, collected.messages)
}

fn too_large(folder: &Scratch) -> Option<Failure> {
    let bytes = folder.path().join(OUTPUT).metadata().ok()?.len();

    (bytes > LARGEST_ARTIFACT as u64).then(|| {
        Failure::rejected(
            format!(
                "the object is over the limit of {} MB",
                LARGEST_ARTIFACT >> 20
            ),
            "make its arrays smaller, or leave debugging information out",
        )
    })
}

fn measure(artifact: &Artifact, build: &Build, program: &Program) -> Result<Sizes, Failure> {
    let sizes = size::measure(artifact).map_err(|error| {
        let hint = match error {
            Unmeasurable::Bitcode => "drop -flto, or add -ffat-lto-objects",
            Unmeasurable::OtherFormat(_) => {
                "choose one target that uses such a format, such as Linux or bare metal"
            }
            Unmeasurable::Unknown => WRONG_OUTPUT,
        };
        Failure::rejected(error.to_string(), hint)
    })?;

    if build.product() == Product::Image && !size::is_linked(artifact) {
        return Err(Failure::rejected(
            "the build places {image}, but wrote an object",
            "drop -c, or place {obj} instead",
        ));
    }

    // An artifact with no code must never count as a small one. A real file is let off, because it
    // may be all switched off but for the inline functions of its headers.
    let has_no_code = sizes.functions.is_empty() && sizes.class(Class::Code) == 0;
    let is_real_file = program.origin.file.is_some();
    if has_no_code && !is_real_file && language::defines_function(program) {
        return Err(Failure::rejected(
            "the object holds no machine code, though the source defines a function",
            language::how_to_export(program.language()),
        ));
    }
    Ok(sizes)
}

/// Tells a hang from a crash, and both from a program that the compiler only refuses.
fn diagnose(family: Family, end: End, messages: &str, limits: Limits) -> Failure {
    let signal = match end {
        End::Stopped(Limit::Output) if diagnostics::has_many_messages(messages) => {
            return Failure::rejected(
                format!(
                    "it {} of warnings or errors",
                    limits.describe(Limit::Output)
                ),
                "add -w to the build, or break up long lines, which each message quotes",
            );
        }
        End::Stopped(limit) => return Failure::hang(limit, limits.describe(limit)),
        End::Signalled(signal) => Some(signal),
        // A shell wrapper, or clang's driver, passes a signal on in this way.
        End::Exited(code @ 129..=159) => Some(code - 128),
        End::Exited(_) => None,
    };

    if signal == Some(libc::SIGXFSZ) || messages.contains("File size limit exceeded signal") {
        return Failure::hang(
            Limit::Output,
            format!("wrote a file of over {} MB", limits.file >> 20),
        );
    }
    if let Some(title) = family::driver(family).crash_title(messages) {
        return Failure::new(Outcome::Crashed, None, diagnostics::normalise(&title));
    }
    match signal {
        Some(signal) => Failure::new(
            Outcome::Crashed,
            Some(Stop::Signal(signal)),
            diagnostics::signal_title(signal),
        ),
        None => Failure::new(Outcome::Rejected, None, diagnostics::first_error(messages)),
    }
}
