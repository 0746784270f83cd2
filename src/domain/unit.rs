//! One file of real code, as a scan compiles it.

use std::path::PathBuf;

use super::{Build, Comparison, Language};

/// A translation unit of real code, with what is kept of the command that builds it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Unit {
    /// Where that command runs.
    pub directory: PathBuf,
    /// Its path as the command spells it, since `__FILE__` is part of the size.
    pub file: String,
    pub language: Language,
    /// The name of its compiler, if that is a gcc or a clang.
    pub compiler: Option<String>,
    /// The flags that only the preprocessor needs.
    pub includes: Vec<String>,
    /// The flags that shape the code, except for the level.
    pub flags: Vec<String>,
    /// The flags that its programs keep as their context.
    pub context: Vec<String>,
}

impl Unit {
    /// Where the file is, with no `.` or doubled slash left in the middle of the path.
    pub fn path(&self) -> PathBuf {
        self.directory.join(&self.file).components().collect()
    }

    /// `build` with the unit's flags. They go before the build's own, so that those win.
    pub fn fit_build(&self, build: &Build) -> Build {
        if self.flags.is_empty() {
            return build.clone();
        }

        let (driver, build_flags) = build.driver_and_flags();
        build.derive([driver, &self.flags, build_flags].concat())
    }

    /// `comparison` with the unit's flags in each of its builds.
    pub fn fit(&self, comparison: &Comparison) -> Comparison {
        let references = comparison.references.iter();

        Comparison {
            suspect: self.fit_build(&comparison.suspect),
            references: references.map(|build| self.fit_build(build)).collect(),
            ..comparison.clone()
        }
    }
}
