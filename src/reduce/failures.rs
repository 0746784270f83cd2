//! Remembers which patches have failed, so that they are not tried again after each change to the program.

use std::collections::HashMap;

use crate::language::Patch;

/// The patches that have failed, and the test at which each did.
#[derive(Default)]
pub(super) struct Failures(HashMap<PatchKey, FailedAt>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FailedAt {
    Screen,
    FullTest,
}

impl Failures {
    pub fn insert(&mut self, patch: &Patch, failed_at: FailedAt) {
        self.0.insert(PatchKey::of(patch), failed_at);
    }

    pub fn contains(&self, patch: &Patch) -> bool {
        self.0.contains_key(&PatchKey::of(patch))
    }

    pub fn has_any(&self, kind: FailedAt) -> bool {
        self.0.values().any(|&failed_at| failed_at == kind)
    }

    pub fn forget(&mut self, kind: FailedAt) {
        self.0.retain(|_, failed_at| *failed_at != kind);
    }

    /// The same failures in a source that was edited. `new_offset` says where each offset of the old source went.
    pub fn moved(&self, new_offset: impl Fn(usize) -> usize) -> Self {
        let moved = self.0.iter().map(|(key, &failed_at)| {
            let mut key = key.clone();
            key.offsets = key.offsets.map(&new_offset);
            (key, failed_at)
        });
        Self(moved.collect())
    }
}

/// Identifies a patch by what it writes and where, and not by what it removes. So the patch is recognised even after
/// the text within it has changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct PatchKey {
    what: &'static str,
    written: Vec<u8>,
    /// The start and end of its first edit, and those of its last.
    offsets: [usize; 4],
}

impl PatchKey {
    fn of(patch: &Patch) -> Self {
        let first = patch.ranges().next().cloned().unwrap_or_default();
        let last = patch.ranges().last().cloned().unwrap_or_default();
        Self {
            what: patch.what,
            written: patch.written(),
            offsets: [first.start, first.end, last.start, last.end],
        }
    }
}
