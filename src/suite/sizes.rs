//! The size of each function of a unit under one build. It is compiled once, and then kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Project, Suite};
use crate::domain::{Build, Class, Measure, Measurement, Outcome, Program, Unit};
use crate::size;
use crate::toolchain::Lab;

/// What a build has made of a unit, or of a program.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KeptSizes {
    /// The bytes of each function, with those of its parts and copies.
    pub functions: BTreeMap<String, u64>,
    /// It tells whether two builds have made the same code.
    pub code_hash: u64,
    classes: BTreeMap<String, u64>,
    /// The files that were read, where those can change, and a hash of them all.
    read: Option<(Vec<PathBuf>, String)>,
    /// Whether it was compiled just now.
    #[serde(skip)]
    pub is_new: bool,
}

/// Why a build has made nothing.
#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    pub outcome: Outcome,
    pub message: String,
}

pub type Made = Result<KeptSizes, Failure>;

impl KeptSizes {
    pub fn judged(&self, measure: &Measure) -> u64 {
        let bytes = |class: &Class| self.classes.get(&class.to_string());
        measure.classes.iter().filter_map(bytes).sum()
    }

    fn of(made: &Measurement) -> Made {
        let Some(sizes) = &made.sizes else {
            return Err(Failure {
                outcome: made.outcome,
                message: made.message.clone().unwrap_or_default(),
            });
        };

        let functions = sizes.whole_functions().into_iter();
        Ok(Self {
            functions: functions
                .map(|(name, bytes)| (name.to_owned(), bytes))
                .collect(),
            code_hash: size::code_hash(&made.artifact),
            classes: Class::VARIANTS
                .iter()
                .map(|&class| (class.to_string(), sizes.class(class)))
                .collect(),
            read: None,
            is_new: true,
        })
    }

    fn has_the_same_files(&self) -> bool {
        let read = self.read.as_ref();
        read.is_some_and(|(files, hash)| hash_of(files).as_ref() == Some(hash))
    }
}

impl Suite {
    /// A failure is not kept. It is quick to see again, and may be mended by then.
    pub fn sizes(&self, lab: &Lab, build: &Build, project: &Project, unit: &Unit) -> Result<Made> {
        let unit = self.for_target(&lab.identify(build)?, project, unit);
        let question = (
            "unit",
            build.words(),
            unit.directory.to_string_lossy(),
            &unit.file,
            [&unit.flags, &unit.includes, &unit.context],
        );

        self.cache.with(
            question,
            &lab.fingerprint(build)?,
            |kept: Option<KeptSizes>| {
                let still_holds = |kept: &KeptSizes| {
                    !self.is_fresh && (!project.is_own || kept.has_the_same_files())
                };
                if let Some(kept) = kept.filter(still_holds) {
                    return Ok((Ok(kept), None));
                }

                let (measurement, files) = lab.compile_unit(build, &unit)?;
                let mut made = KeptSizes::of(&measurement);
                if let Ok(sizes) = &mut made
                    && let Some(files) = files.filter(|_| project.is_own)
                {
                    sizes.read = hash_of(&files).map(|hash| (files, hash));
                }
                Ok((made.clone(), made.ok()))
            },
        )
    }

    /// The same for a program that stands alone.
    pub fn sizes_of_program(&self, lab: &Lab, build: &Build, program: &Program) -> Result<Made> {
        let question = ("program", build.words(), program.id().as_str());

        self.cache
            .with(question, &lab.fingerprint(build)?, |kept| match kept {
                Some(kept) if !self.is_fresh => Ok((Ok(kept), None)),
                _ => {
                    let made = KeptSizes::of(&lab.compile(build, program)?);
                    Ok((made.clone(), made.ok()))
                }
            })
    }
}

/// `None` if one of the files is gone.
fn hash_of(files: &[impl AsRef<Path>]) -> Option<String> {
    let mut hasher = blake3::Hasher::new();
    for file in files {
        hasher.update(blake3::hash(&std::fs::read(file).ok()?).as_bytes());
    }
    Some(hasher.finalize().to_hex().to_string())
}
