//! What came of compiling one program alone with one build.

use std::collections::BTreeMap;

use super::{Artifact, Build, Compiler, Measure, Sizes};

#[derive(Debug, Clone, PartialEq)]
pub struct Measurement {
    pub build: Build,
    pub compiler: Compiler,
    /// The whole command line, as it ran in a folder that held the program's files.
    pub line: String,
    pub outcome: Outcome,
    /// What ended the compiler, if it neither finished nor said why it failed.
    pub stop: Option<Stop>,
    /// The first error, the crash's title, or the limit that was passed.
    pub message: Option<String>,
    pub hint: Option<String>,
    /// The start of what the compiler printed.
    pub output: String,
    /// `None` unless the outcome is `Compiled`.
    pub sizes: Option<Sizes>,
    pub artifact: Artifact,
    /// The code of each section as `objdump` reads it. It is empty unless our own decoder does
    /// not know all of the code.
    pub objdump: BTreeMap<String, Vec<ObjdumpLine>>,
}

impl Measurement {
    /// A short name for its compiler: `gcc 12`.
    pub fn name(&self) -> String {
        match self.compiler.version {
            Some(_) => format!("{} {}", self.compiler.family, self.compiler.major()),
            None => self.build.name().to_owned(),
        }
    }

    pub fn size(&self, measure: &Measure) -> Option<u64> {
        self.sizes.as_ref()?.judged(measure)
    }

    /// The limit that the compiler was stopped at.
    pub fn limit_passed(&self) -> Option<Limit> {
        match self.stop? {
            Stop::Limit(limit) => Some(limit),
            Stop::Signal(_) => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Compiled,
    Rejected,
    Crashed,
    /// The compiler was stopped at one of its limits.
    TimedOut,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Limit(Limit),
    /// The compiler died of this signal, and printed nothing that names the crash.
    Signal(i32),
}

/// A limit that a child process can pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Cpu,
    /// The time for which it may sleep.
    Idle,
    Memory,
    /// How much it may print or write.
    Output,
}

/// An instruction, as the toolchain's `objdump` reads it.
#[derive(Debug, Clone, PartialEq)]
pub struct ObjdumpLine {
    /// Its distance from the start of its section.
    pub offset: u64,
    pub length: u64,
    /// It is empty if `objdump` does not know the instruction either.
    pub mnemonic: String,
    pub operands: String,
    /// Where in the section a direct branch leads. The operands lack that.
    pub destination: Option<u64>,
}
