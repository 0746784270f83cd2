//! The sizes that a search has seen, so that one that is cut short can go on later.
//!
//! The search makes the same tries in the same order each time. It skips those that are known to lead nowhere, and
//! compiles the rest again, so no figure of a culprit ever comes from here.

use parking_lot::Mutex;
use std::collections::BTreeMap;

use crate::domain::{Build, Program};

/// By a hash of the program and the build, its size, or `None` where the compiler failed.
pub type Tried = BTreeMap<String, Option<u64>>;

#[derive(Default)]
pub struct Progress(Mutex<Tried>);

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

    pub(super) fn size(&self, program: &Program, build: &Build) -> Option<Option<u64>> {
        self.0.lock().get(&key(program, build)).copied()
    }

    pub(super) fn note(&self, program: &Program, build: &Build, size: Option<u64>) {
        self.0.lock().insert(key(program, build), size);
    }
}

fn key(program: &Program, build: &Build) -> String {
    let hash = blake3::hash(format!("{} {}", program.id(), build.words().join("\0")).as_bytes());
    hash.to_hex()[..16].to_owned()
}
