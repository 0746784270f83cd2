//! The sizes that a search has seen, so that one that is cut short can go on later.
//!
//! The search makes the same tries in the same order each time. It skips those that are known to
//! lead nowhere, and compiles the rest again, so no figure of a culprit ever comes from here.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::domain::{Build, Program};

/// How many hexadecimal digits of a hash make a key.
const KEY_LENGTH: usize = 16;

#[derive(Default)]
pub struct Progress(Mutex<Tried>);

/// The size that each try gave, or `None` where the compiler failed. The key is a hash of the
/// program and the build.
pub type Tried = BTreeMap<String, Option<u64>>;

impl Progress {
    pub fn new(tried: Tried) -> Self {
        Self(Mutex::new(tried))
    }

    pub fn has_begun(&self) -> bool {
        !self.0.lock().is_empty()
    }

    pub fn tried(&self) -> Tried {
        self.0.lock().clone()
    }

    /// `None` if this has not been tried, and `Some(None)` if the compiler failed.
    pub(super) fn size(&self, program: &Program, build: &Build) -> Option<Option<u64>> {
        self.0.lock().get(&key(program, build)).copied()
    }

    pub(super) fn note(&self, program: &Program, build: &Build, size: Option<u64>) {
        self.0.lock().insert(key(program, build), size);
    }
}

fn key(program: &Program, build: &Build) -> String {
    let text = format!("{} {}", program.id(), build.words().join("\0"));
    blake3::hash(text.as_bytes()).to_hex()[..KEY_LENGTH].to_owned()
}
