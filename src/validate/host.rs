//! Links programs and runs them on this machine.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;

use crate::domain::{Build, Check, Compiler, Language, Program};
use crate::language::harness;

use crate::process::{self, Finished, Limits, Scratch};
use crate::toolchain::{self, Installed, Lab, family};

pub(super) const RUN: Limits = Limits {
    cpu: Duration::from_secs(2),
    idle: Duration::from_secs(2),
    memory: 1024 << 20,
    output: 1 << 20,
    file: 16 << 20,
};

/// Stack traces would need a child to name their frames, and leaks are not undefined.
const SANITIZER_OPTIONS: [(&str, &str); 3] = [
    (
        "ASAN_OPTIONS",
        "detect_leaks=0:symbolize=0:detect_stack_use_after_return=1:allocator_may_return_null=1:disable_coredump=0",
    ),
    ("MSAN_OPTIONS", "symbolize=0:disable_coredump=0"),
    ("UBSAN_OPTIONS", "symbolize=0"),
];

pub struct Sanitizer {
    pub checks: &'static [Check],
    pub compiler: Build,
    pub flags: &'static [&'static str],
}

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

/// The compilers for this machine, for one language.
pub struct Host {
    compilers: Vec<(Build, Compiler)>,
    language: Language,
    is_sandboxed: bool,
    /// Why no binary can run in a temporary folder.
    bar_to_running: Option<String>,
    /// The programs that may run where there is no sandbox.
    is_trusted: fn(&Program) -> bool,
    sanitizers: OnceLock<Vec<Sanitizer>>,
}

impl Host {
    pub fn new(installed: &[Installed], language: Language) -> Self {
        let native = installed.iter().filter(|one| one.compiler.is_native());
        let compilers = native
            .map(|one| (one.build(), one.compiler.clone()))
            .collect();
        Self {
            compilers,
            language,
            is_sandboxed: process::has_sandbox(),
            bar_to_running: Scratch::bar_to_running().map(|problem| problem.line()),
            is_trusted: |_| false,
            sanitizers: OnceLock::new(),
        }
    }

    pub fn trusting(self, is_trusted: fn(&Program) -> bool) -> Self {
        Self { is_trusted, ..self }
    }

    pub fn runs_code_of(&self, compiler: &Compiler) -> bool {
        self.compilers.first().is_some_and(|(_, own)| {
            compiler.family == family::OTHER || own.machine() == compiler.machine()
        })
    }

    /// Why code of `program` from `compiler` can't be run here, if it can't.
    pub fn obstacle(&self, program: &Program, compiler: &Compiler) -> Option<String> {
        match self.compilers.first() {
            _ if !harness::can_run(program.language()) => {
                Some(format!("programs in {} are not run", program.language()))
            }
            None => Some("no compiler for this machine is installed".to_owned()),
            _ if !self.runs_code_of(compiler) => {
                Some(format!("code for {} can't be run here", compiler.machine()))
            }
            _ if !self.is_sandboxed && !(self.is_trusted)(program) => Some(
                "this kernel has no sandbox, and no config named by --config sets `unsandboxed`"
                    .to_owned(),
            ),
            _ => self.bar_to_running.clone(),
        }
    }

    /// The same for its source, run as this machine's whatever the target: what is undefined here most often is there too.
    pub fn obstacle_to_source(&self, program: &Program) -> Option<String> {
        self.obstacle(
            program,
            &Compiler {
                family: family::OTHER,
                version: None,
                target: None,
            },
        )
    }

    /// Those that link and run a trivial program.
    pub fn sanitizers(&self, lab: &Lab) -> Result<&[Sanitizer]> {
        if self.sanitizers.get().is_none() && self.bar_to_running.is_none() {
            let (scratch, name) = (Scratch::new()?, format!("t.{}", self.language.suffix()));
            scratch.write(&name, harness::EMPTY_MAIN)?;
            let first_to_work = |&(checks, flags): &(&'static [Check], &'static [&'static str])| {
                // clang checks the source's own arithmetic, where gcc may have folded it first.
                let (clangs, others): (Vec<_>, Vec<_>) = self
                    .compilers
                    .iter()
                    .partition(|(_, one)| family::profile(one.family).has_exact_sanitizers);
                // gold links a sanitizer's runtime in half the time.
                let binary = checks[0].to_string();
                let linkers = |(compiler, _): &(Build, Compiler)| {
                    [compiler.with(&["-fuse-ld=gold"]), compiler.clone()]
                };
                for compiler in clangs.into_iter().chain(others).flat_map(linkers) {
                    if make(
                        lab,
                        &compiler.with(flags),
                        &[&name, "-o", &binary],
                        &scratch,
                    )?
                    .is_ok()
                        && self.run(lab, &scratch, &binary, &[])?.succeeded()
                    {
                        return Ok(Some(Sanitizer {
                            checks,
                            compiler,
                            flags,
                        }));
                    }
                }
                Ok(None)
            };
            let _ = self.sanitizers.set(
                lab.map(&SANITIZERS, first_to_work)?
                    .into_iter()
                    .flatten()
                    .collect(),
            );
        }
        Ok(self.sanitizers.get().map_or(&[], Vec::as_slice))
    }

    /// Compiles or links with no sanitizer.
    pub fn make(
        &self,
        lab: &Lab,
        arguments: &[&str],
        scratch: &Scratch,
    ) -> Result<Result<(), String>> {
        self.compilers
            .first()
            .map_or(Ok(Err("no compiler".to_owned())), |(compiler, _)| {
                make(lab, compiler, arguments, scratch)
            })
    }

    pub fn run(
        &self,
        lab: &Lab,
        scratch: &Scratch,
        binary: &str,
        arguments: &[String],
    ) -> Result<Finished> {
        self.run_within(lab, scratch, binary, arguments, RUN.cpu)
    }

    pub fn run_within(
        &self,
        lab: &Lab,
        scratch: &Scratch,
        binary: &str,
        arguments: &[String],
        cpu: Duration,
    ) -> Result<Finished> {
        let argv = [scratch.path().join(binary).to_string_lossy().into_owned()]
            .into_iter()
            .chain(arguments.iter().cloned())
            .collect();
        let command = process::Command {
            argv,
            env: SANITIZER_OPTIONS.to_vec(),
            dir: scratch.path(),
            limits: Limits {
                cpu: cpu.min(RUN.cpu),
                ..RUN
            },
        };
        if self.is_sandboxed {
            process::run_sandboxed(&command, &lab.control)
        } else {
            process::run(&command, &lab.control)
        }
    }
}

/// The inner error is the compiler's first.
pub fn make(
    lab: &Lab,
    compiler: &Build,
    arguments: &[&str],
    scratch: &Scratch,
) -> Result<Result<(), String>> {
    let finished = lab.run(
        &compiler.with(&["-w"]),
        arguments,
        scratch,
        Limits {
            cpu: lab.limits.cpu * 3,
            ..lab.limits
        },
    )?;
    let text = finished.text();
    let unresolved = text.lines().find_map(|line| {
        line.find("undefined reference")
            .map(|at| line[at..].to_owned())
    });
    Ok(if finished.succeeded() {
        Ok(())
    } else {
        Err(unresolved.unwrap_or_else(|| toolchain::first_error(&text)))
    })
}
