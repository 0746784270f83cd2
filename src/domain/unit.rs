use std::path::PathBuf;

use super::{Build, Comparison, Language};

/// A translation unit of real code, with what is kept of the command that builds it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Unit {
    /// Where that command runs.
    pub directory: PathBuf,
    /// As the command spells it, since `__FILE__` is part of the size.
    pub file: String,
    pub language: Language,
    /// The name of its compiler, if that is a gcc or a clang.
    pub compiler: Option<String>,
    /// What only the preprocessor needs.
    pub includes: Vec<String>,
    /// What shapes the code, but for the level.
    pub flags: Vec<String>,
    /// What its programs keep as their context.
    pub context: Vec<String>,
}

impl Unit {
    pub fn path(&self) -> PathBuf {
        self.directory.join(&self.file).components().collect()
    }

    /// `build`, with the unit's flags before its own, so that those win.
    pub fn fit_build(&self, build: &Build) -> Build {
        if self.flags.is_empty() {
            return build.clone();
        }
        let words = build.words();
        let (driver, own) = words.split_at(
            words
                .iter()
                .position(|word| word.starts_with('-'))
                .unwrap_or(words.len()),
        );
        build.derive([driver, &self.flags, own].concat())
    }

    /// The same for each build of a comparison.
    pub fn fit(&self, comparison: &Comparison) -> Comparison {
        Comparison {
            suspect: self.fit_build(&comparison.suspect),
            references: comparison
                .references
                .iter()
                .map(|build| self.fit_build(build))
                .collect(),
            ..comparison.clone()
        }
    }
}
