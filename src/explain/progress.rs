//! The sizes that a search has seen, so that one that is cut short can go on later.
//!
//! The search makes the same tries in the same order each time. It skips those that are known to lead nowhere, and
//! compiles the rest again, so no figure of a culprit ever comes from here.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::domain::{Build, Program, locked};

/// By a hash of the program and the build, its size, or `None` where the compiler failed.
pub type Tried = BTreeMap<String, Option<u64>>;

#[derive(Default)]
pub struct Progress(Mutex<Tried>);

impl Progress {
    pub fn new(tried: Tried) -> Self {
        Self(Mutex::new(tried))
    }

    pub fn tried(&self) -> Tried {
        locked(&self.0).clone()
    }

    pub(super) fn size(&self, program: &Program, build: &Build) -> Option<Option<u64>> {
        locked(&self.0).get(&key(program, build)).copied()
    }

    pub(super) fn note(&self, program: &Program, build: &Build, size: Option<u64>) {
        locked(&self.0).insert(key(program, build), size);
    }
}

fn key(program: &Program, build: &Build) -> String {
    let hash = blake3::hash(format!("{} {}", program.id(), build.words().join("\0")).as_bytes());
    hash.to_hex()[..16].to_owned()
}
