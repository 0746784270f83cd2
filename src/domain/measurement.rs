use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Build, Compiler, Measure, Sizes};

/// What came of compiling one program alone with one build.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub build: Build,
    pub compiler: Compiler,
    /// The whole command line, as it ran in a folder that held the program's files.
    pub line: String,
    pub outcome: Outcome,
    /// The first error, the crash's title, or the limit that was passed.
    pub message: Option<String>,
    pub hint: Option<String>,
    /// The start of what the compiler printed.
    pub output: String,
    pub sizes: Option<Sizes>,
    #[serde(skip)]
    pub object: Arc<[u8]>,
    /// By section. It is empty unless our own decoder does not know all of the code.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub objdump: BTreeMap<String, Vec<ObjdumpLine>>,
}

/// An instruction, as the toolchain's `objdump` reads it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ObjdumpLine {
    /// From the start of its section.
    pub offset: u64,
    pub length: u64,
    /// Empty if `objdump` does not know it either.
    pub mnemonic: String,
    pub operands: String,
    /// Where in the section a direct branch leads. The operands lack that.
    pub destination: Option<u64>,
}

impl Measurement {
    /// `gcc 12`
    pub fn name(&self) -> String {
        match self.compiler.version {
            Some(_) => format!("{} {}", self.compiler.family, self.compiler.major()),
            None => self.build.name().to_owned(),
        }
    }

    pub fn size(&self, measure: &Measure) -> Option<u64> {
        self.sizes.as_ref()?.judged(measure)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Compiled,
    Rejected,
    Crashed,
    /// Stopped at a limit: on CPU time, memory or output.
    TimedOut,
}

/// Objects are held in memory and stored, so a larger one is refused.
pub const LARGEST_OBJECT: usize = 64 << 20;
