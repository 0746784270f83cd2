//! Links programs and runs them on this machine.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::rig::Made;
use super::sanitize::Runs;
use super::{Emulator, Platform};
use crate::domain::{Build, Check, Compiler, Language, Measurement, Program, ProgramId};
use crate::language::harness;
use crate::process::{self, Finished, Limits, Scratch, Threads};
use crate::toolchain::{self, Installed, Lab, Levels, Recent, family};

/// The limits of one run of a program.
pub(super) const RUN_LIMITS: Limits = Limits {
    cpu: Duration::from_secs(2),
    idle: Duration::from_secs(2),
    memory: 1024 << 20,
    output: 1 << 20,
    file: 16 << 20,
};

/// Making a binary may take so many times the CPU time of a compile.
const LINK_TIME_FACTOR: u32 = 3;

/// The runs of so many programs are remembered.
const REMEMBERED_RUNS: usize = 256;

/// The binaries of so many programs are kept, at some megabytes each.
const REMEMBERED_RIGS: usize = 8;

/// The checks of each sanitized binary, and the flags that make it.
const SANITIZERS: [(&[Check], &[&str]); 2] = [
    (
        &[Check::Asan, Check::Ubsan],
        &[
            "-fsanitize=address,undefined,float-cast-overflow",
            "-fno-sanitize-recover=all",
        ],
    ),
    (&[Check::Msan], &["-fsanitize=memory"]),
];

/// The environment of each run. Stack traces would need a child to name their frames, and leaks
/// are not undefined.
const SANITIZER_OPTIONS: [(&str, &str); 3] = [
    (
        "ASAN_OPTIONS",
        "detect_leaks=0:symbolize=0:detect_stack_use_after_return=1:\
         allocator_may_return_null=1:disable_coredump=0",
    ),
    ("MSAN_OPTIONS", "symbolize=0:disable_coredump=0"),
    ("UBSAN_OPTIONS", "symbolize=0"),
];

/// This machine, as a place to link and run the programs of one language. It knows which compilers
/// it has, which of them make code for it, which sanitizers work on it, and what may run on it.
pub struct Host {
    /// All its compilers for the language, whatever their targets.
    pub installed: Vec<Installed>,
    /// The first of these links whatever needs no sanitizer.
    compilers: Vec<NativeCompiler>,
    pub(super) language: Language,
    is_sandboxed: bool,
    /// Why no binary can run in a temporary folder.
    bar_to_running: Option<String>,
    /// The programs that may run where there is no sandbox.
    is_trusted: fn(&Program) -> bool,
    sanitizers: OnceLock<Vec<Sanitizer>>,
    /// For each build of another target, without its level, where its code runs or why it can't.
    emulated: Mutex<HashMap<Build, Result<Platform, String>>>,
    /// The runs under the sanitizers in which every input was clean.
    pub(super) clean_runs: Recent<(ProgramId, Platform), Runs>,
    /// What the latest rigs have made, by their program, their platform and whether a model wrote it.
    pub(super) recent_rigs: Recent<(ProgramId, Platform, bool), Arc<Made>>,
}

struct NativeCompiler {
    build: Build,
    identity: Compiler,
}

/// A way to make a sanitized binary that works on this machine.
pub struct Sanitizer {
    pub checks: &'static [Check],
    pub compiler: Build,
    pub flags: &'static [&'static str],
}

impl Sanitizer {
    pub(super) fn is_msan(&self) -> bool {
        self.checks == [Check::Msan]
    }

    /// Whether the driver is compiled under it too. MSan must see the driver's writes, and the other
    /// sanitizers are not to judge the driver.
    pub(super) fn compiles_the_driver(&self) -> bool {
        self.is_msan()
    }

    pub(super) fn build(&self) -> Build {
        self.compiler.with(self.flags)
    }
}

impl Host {
    pub fn new(installed: &[Installed], language: Language) -> Self {
        let compilers = installed
            .iter()
            .filter(|installed| installed.compiler.is_native())
            .map(|native| NativeCompiler {
                build: native.build(),
                identity: native.compiler.clone(),
            })
            .collect();

        Self {
            installed: installed.to_vec(),
            compilers,
            language,
            is_sandboxed: process::has_sandbox(),
            bar_to_running: Scratch::bar_to_running().map(|problem| problem.line()),
            is_trusted: |_| false,
            sanitizers: OnceLock::new(),
            clean_runs: Recent::new(REMEMBERED_RUNS),
            recent_rigs: Recent::new(REMEMBERED_RIGS),
            emulated: Mutex::default(),
        }
    }

    /// The same host, on which these programs may run even if there is no sandbox.
    pub fn trusting(self, is_trusted: fn(&Program) -> bool) -> Self {
        Self { is_trusted, ..self }
    }

    /// A compiler of no known family names no target, and is taken to be for this machine.
    fn runs_code_of(&self, compiler: &Compiler) -> bool {
        let Some(native) = self.compilers.first() else {
            return false;
        };
        compiler.family == family::OTHER || native.identity.machine() == compiler.machine()
    }

    /// Why `program` can't be run here with any build, if it can't.
    pub fn obstacle(&self, program: &Program) -> Option<String> {
        if !harness::can_run(program.language()) {
            return Some(format!("programs in {} are not run", program.language()));
        }
        if self.compilers.is_empty() {
            return Some("no compiler for this machine is installed".to_owned());
        }
        if !self.is_sandboxed && !(self.is_trusted)(program) {
            return Some(
                "this kernel has no sandbox, and no config named by --config sets `unsandboxed`"
                    .to_owned(),
            );
        }
        self.bar_to_running.clone()
    }

    /// Where the code of one build runs. The inner error says why it can't.
    pub fn platform(&self, lab: &Lab, build: &Build) -> Result<Result<Platform, String>> {
        let compiler = lab.identify(build)?;
        if self.runs_code_of(&compiler) {
            return Ok(Ok(Platform::Native));
        }
        if let Some(known) = self.emulated.lock().get(&build.bare()) {
            return Ok(known.clone());
        }

        let found = self.emulate(lab, build)?;
        let found = found.map_err(|reason| {
            format!(
                "code for {} can't be run here: {reason}",
                compiler.machine()
            )
        });
        self.emulated.lock().insert(build.bare(), found.clone());
        Ok(found)
    }

    /// An emulator counts only if a trivial program runs well in it.
    fn emulate(&self, lab: &Lab, build: &Build) -> Result<Result<Platform, String>> {
        if !harness::needs_only_c_library(self.language) {
            return Ok(Err("only C is emulated".to_owned()));
        }
        let platform = match Emulator::find(lab, &self.installed, build)? {
            Ok(emulator) => Platform::Emulated(Arc::new(emulator)),
            Err(reason) => return Ok(Err(reason)),
        };

        let scratch = Scratch::new()?;
        scratch.write("t.c", harness::EMPTY_MAIN)?;
        if let Err(error) = platform.compile(lab, self, &["-c", "t.c", "-o", "t.o"], &scratch)? {
            return Ok(Err(error));
        }
        if let Err(error) = platform.link(lab, self, &["t.o"], "t", &scratch)? {
            return Ok(Err(error));
        }

        let finished = self.run(lab, &platform, &scratch, "t", &[], RUN_LIMITS.cpu)?;
        Ok(if finished.succeeded() {
            Ok(platform)
        } else {
            Err(format!(
                "qemu fails on a trivial program: {}",
                toolchain::first_error(&finished.text())
            ))
        })
    }

    /// The sanitizers that link and run a trivial program.
    pub fn sanitizers(&self, lab: &Lab) -> Result<&[Sanitizer]> {
        if self.bar_to_running.is_some() {
            return Ok(&[]);
        }
        if let Some(known) = self.sanitizers.get() {
            return Ok(known);
        }

        let scratch = Scratch::new()?;
        let source = format!("t.{}", self.language.suffix());
        scratch.write(&source, harness::EMPTY_MAIN)?;

        let found = lab.map(&SANITIZERS, |&(checks, flags)| {
            for compiler in self.sanitizing_compilers() {
                let sanitizer = Sanitizer {
                    checks,
                    compiler,
                    flags,
                };
                if self.works(lab, &sanitizer, &source, &scratch)? {
                    return Ok(Some(sanitizer));
                }
            }
            Ok(None)
        })?;

        let working = found.into_iter().flatten().collect();
        Ok(self.sanitizers.get_or_init(|| working))
    }

    /// The commands to try a sanitizer with, the best first.
    fn sanitizing_compilers(&self) -> Vec<Build> {
        // clang checks the source's own arithmetic, where gcc may have folded it first.
        let (exact, others): (Vec<_>, Vec<_>) = self
            .compilers
            .iter()
            .partition(|native| family::profile(native.identity.family).has_exact_sanitizers);

        // gold links a sanitizer's runtime in half the time.
        let mut builds = Vec::new();
        for native in exact.into_iter().chain(others) {
            builds.push(native.build.with(&["-fuse-ld=gold"]));
            builds.push(native.build.clone());
        }
        builds
    }

    /// Whether the file `source` links under a sanitizer, and then runs well.
    fn works(
        &self,
        lab: &Lab,
        sanitizer: &Sanitizer,
        source: &str,
        scratch: &Scratch,
    ) -> Result<bool> {
        let binary = sanitizer.checks[0].to_string();
        let linked = make(lab, &sanitizer.build(), &[source, "-o", &binary], scratch)?;
        let run = || {
            self.run(
                lab,
                &Platform::Native,
                scratch,
                &binary,
                &[],
                RUN_LIMITS.cpu,
            )
        };
        Ok(linked.is_ok() && run()?.succeeded())
    }

    /// Compiles or links with no sanitizer. The inner error is the compiler's first.
    pub fn make(
        &self,
        lab: &Lab,
        arguments: &[&str],
        scratch: &Scratch,
    ) -> Result<Result<(), String>> {
        match self.compilers.first() {
            Some(native) => make(lab, &native.build, arguments, scratch),
            None => Ok(Err("no compiler".to_owned())),
        }
    }

    /// Runs a binary that is in `scratch`, in the sandbox if there is one.
    pub fn run(
        &self,
        lab: &Lab,
        platform: &Platform,
        scratch: &Scratch,
        binary: &str,
        arguments: &[String],
        cpu: Duration,
    ) -> Result<Finished> {
        let (mut argv, threads) = match platform {
            Platform::Native => (Vec::new(), Threads::Denied),
            Platform::Emulated(emulator) => (emulator.command()?, Threads::Allowed),
        };
        argv.push(scratch.path().join(binary).to_string_lossy().into_owned());
        argv.extend_from_slice(arguments);

        let command = process::Command {
            argv,
            env: SANITIZER_OPTIONS.to_vec(),
            dir: scratch.path(),
            limits: Limits {
                cpu: cpu.min(RUN_LIMITS.cpu),
                ..RUN_LIMITS
            },
        };
        let mut finished = if self.is_sandboxed {
            process::run_sandboxed(&command, threads, &lab.control)?
        } else {
            process::run(&command, &lab.control)?
        };

        if platform.emulator().is_some() {
            finished.end = Emulator::end_of_guest(&finished);
        }
        Ok(finished)
    }
}

/// Compiles or links with `compiler`. The inner error is the first symbol that the linker lacks,
/// or else the compiler's first error.
pub fn make(
    lab: &Lab,
    compiler: &Build,
    arguments: &[&str],
    scratch: &Scratch,
) -> Result<Result<(), String>> {
    run_linker(lab, &compiler.with(&["-w"]).with(arguments), scratch)
}

/// Has the compiler that has `made` an object compile a driver, and link the two. The array has the
/// paths of the driver's source, the object and the binary.
pub fn link_as_made(
    lab: &Lab,
    made: &Measurement,
    [driver, object, binary]: [&str; 3],
    scratch: &Scratch,
) -> Result<Result<(), String>> {
    match family::driver(made.compiler.family).link_command(&made.build, driver, object, binary) {
        Some(command) => run_linker(lab, &command, scratch),
        None => Ok(Err(format!("`{}` is not known to link", made.build))),
    }
}

fn run_linker(lab: &Lab, command: &Build, scratch: &Scratch) -> Result<Result<(), String>> {
    let limits = Limits {
        cpu: lab.limits.cpu * LINK_TIME_FACTOR,
        ..lab.limits
    };
    let finished = lab.run(command, &[], scratch, limits)?;
    if finished.succeeded() {
        return Ok(Ok(()));
    }

    let messages = finished.text();
    for line in messages.lines() {
        if let Some(start) = line.find("undefined reference") {
            return Ok(Err(line[start..].to_owned()));
        }
    }
    Ok(Err(toolchain::first_error(&messages)))
}
