//! Links programs and runs them on this machine.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;

use crate::domain::{Build, Check, Compiler, Judgement, Language, Outcome, Program};
use crate::language::harness;
use crate::process::{self, Finished, Limits, Scratch};
use crate::toolchain::{self, Installed, Lab, family, macros};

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
    language: Language,
    is_sandboxed: bool,
    /// Why no binary can run in a temporary folder.
    bar_to_running: Option<String>,
    /// The programs that may run where there is no sandbox.
    is_trusted: fn(&Program) -> bool,
    sanitizers: OnceLock<Vec<Sanitizer>>,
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
        }
    }

    /// The same host, on which these programs may run even if there is no sandbox.
    pub fn trusting(self, is_trusted: fn(&Program) -> bool) -> Self {
        Self { is_trusted, ..self }
    }

    /// A compiler of no known family names no target, and is taken to be for this machine.
    pub fn runs_code_of(&self, compiler: &Compiler) -> bool {
        let Some(native) = self.compilers.first() else {
            return false;
        };
        compiler.family == family::OTHER || native.identity.machine() == compiler.machine()
    }

    /// Why code of `program` from `compiler` can't be run here, if it can't.
    pub fn obstacle(&self, program: &Program, compiler: &Compiler) -> Option<String> {
        if !harness::can_run(program.language()) {
            return Some(format!("programs in {} are not run", program.language()));
        }
        if self.compilers.is_empty() {
            return Some("no compiler for this machine is installed".to_owned());
        }
        if !self.runs_code_of(compiler) {
            return Some(format!("code for {} can't be run here", compiler.machine()));
        }
        if !self.is_sandboxed && !(self.is_trusted)(program) {
            return Some(
                "this kernel has no sandbox, and no config named by --config sets `unsandboxed`"
                    .to_owned(),
            );
        }
        self.bar_to_running.clone()
    }

    /// The same for its source, which is run as this machine's whatever the target. What is
    /// undefined here most often is there too.
    pub fn obstacle_to_source(&self, program: &Program) -> Option<String> {
        let for_any_target = Compiler {
            family: family::OTHER,
            version: None,
            target: None,
        };
        self.obstacle(program, &for_any_target)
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
        Ok(linked.is_ok() && self.run(lab, scratch, &binary, &[])?.succeeded())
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
        scratch: &Scratch,
        binary: &str,
        arguments: &[String],
    ) -> Result<Finished> {
        self.run_within(lab, scratch, binary, arguments, RUN_LIMITS.cpu)
    }

    /// The same, with less CPU time.
    pub fn run_within(
        &self,
        lab: &Lab,
        scratch: &Scratch,
        binary: &str,
        arguments: &[String],
        cpu: Duration,
    ) -> Result<Finished> {
        let mut argv = vec![scratch.path().join(binary).to_string_lossy().into_owned()];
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
        if self.is_sandboxed {
            process::run_sandboxed(&command, &lab.control)
        } else {
            process::run(&command, &lab.control)
        }
    }
}

/// Why the code of a judgement's builds can't be run here, if it can't.
pub fn obstacle(
    lab: &Lab,
    host: &Host,
    program: &Program,
    judgement: &Judgement,
) -> Result<Option<String>> {
    let mut compiled = judgement.sides().to_vec();
    compiled.retain(|side| side.outcome == Outcome::Compiled);

    if let Some(first) = compiled.first()
        && let Some(obstacle) = host.obstacle(program, &first.compiler)
    {
        return Ok(Some(obstacle));
    }

    for side in compiled {
        let missing = macros::missing_extensions(lab, &side.build.with_context(program.context()))?;
        if !missing.is_empty() {
            return Ok(Some(format!(
                "it was not run, as `{}` may use instructions that this CPU lacks: {}",
                side.build,
                missing.join(", ")
            )));
        }
    }
    Ok(None)
}

/// Compiles or links with `compiler`. The inner error is the first symbol that the linker lacks,
/// or else the compiler's first error.
pub fn make(
    lab: &Lab,
    compiler: &Build,
    arguments: &[&str],
    scratch: &Scratch,
) -> Result<Result<(), String>> {
    let limits = Limits {
        cpu: lab.limits.cpu * LINK_TIME_FACTOR,
        ..lab.limits
    };
    let finished = lab.run(&compiler.with(&["-w"]), arguments, scratch, limits)?;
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
