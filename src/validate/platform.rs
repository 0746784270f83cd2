//! Where the code of a build runs: on this machine itself, or in an emulator.

use std::sync::Arc;

use anyhow::Result;

use super::host::make;
use super::{Emulator, Host};
use crate::domain::{Build, Judgement, Outcome, Program};
use crate::language::harness;
use crate::process::Scratch;
use crate::toolchain::{Lab, macros};

#[derive(Debug, Clone, PartialEq)]
pub enum Platform {
    Native,
    Emulated(Arc<Emulator>),
}

impl Platform {
    /// Where the code of a judgement's builds runs. The inner error says why it can't.
    pub fn of(
        lab: &Lab,
        host: &Host,
        program: &Program,
        judgement: &Judgement,
    ) -> Result<Result<Self, String>> {
        if let Some(obstacle) = host.obstacle(program) {
            return Ok(Err(obstacle));
        }

        let compiled = judgement
            .sides()
            .into_iter()
            .filter(|side| side.outcome == Outcome::Compiled);
        let builds: Vec<Build> = compiled
            .map(|side| side.build.with_context(program.context()))
            .collect();
        Self::of_builds(lab, host, &builds)
    }

    /// The same for any builds, whose objects must all suit one driver.
    pub(super) fn of_builds(
        lab: &Lab,
        host: &Host,
        builds: &[Build],
    ) -> Result<Result<Self, String>> {
        let mut platforms = Vec::new();
        for build in builds {
            let platform = match host.platform(lab, build)? {
                Ok(platform) => platform,
                Err(reason) => return Ok(Err(reason)),
            };

            let obstacle = match platform {
                Self::Native => missing_extensions(lab, build)?,
                Self::Emulated(_) => other_abi(lab, builds, build)?,
            };
            if let Some(obstacle) = obstacle {
                return Ok(Err(format!("it was not run, as {obstacle}")));
            }
            platforms.push(platform);
        }
        Ok(Ok(platforms.into_iter().next().unwrap_or(Self::Native)))
    }

    pub fn emulator(&self) -> Option<&Arc<Emulator>> {
        match self {
            Self::Native => None,
            Self::Emulated(emulator) => Some(emulator),
        }
    }

    /// Compiles with no optimisation. The inner error is the compiler's first.
    pub(super) fn compile(
        &self,
        lab: &Lab,
        host: &Host,
        arguments: &[&str],
        scratch: &Scratch,
    ) -> Result<Result<(), String>> {
        match self {
            Self::Native => host.make(lab, arguments, scratch),
            Self::Emulated(emulator) => make(lab, &emulator.compiler, arguments, scratch),
        }
    }

    /// The inner error is the linker's.
    pub(super) fn link(
        &self,
        lab: &Lab,
        host: &Host,
        objects: &[&str],
        binary: &str,
        scratch: &Scratch,
    ) -> Result<Result<(), String>> {
        match self {
            Self::Native => host.make(lab, &native_link(host, objects, binary), scratch),
            Self::Emulated(emulator) => emulator.link(lab, objects, binary, scratch),
        }
    }
}

/// The arguments that make a binary for this machine out of objects or sources.
pub(super) fn native_link<'a>(host: &Host, inputs: &[&'a str], binary: &'a str) -> Vec<&'a str> {
    // `-s` drops the symbols. Copying those of a sanitizer's runtime is a third of the link.
    let ending = ["-no-pie", "-s", "-lm", "-o", binary];
    [inputs, harness::link_flags(host.language), &ending].concat()
}

fn missing_extensions(lab: &Lab, build: &Build) -> Result<Option<String>> {
    let missing = macros::missing_extensions(lab, build)?.join(", ");
    Ok((!missing.is_empty())
        .then(|| format!("`{build}` may use instructions that this CPU lacks: {missing}")))
}

fn other_abi(lab: &Lab, builds: &[Build], build: &Build) -> Result<Option<String>> {
    for other in builds {
        if !macros::have_same_abi(lab, [build, other])? {
            return Ok(Some(format!("`{build}` and `{other}` differ in their ABI")));
        }
    }
    Ok(None)
}
