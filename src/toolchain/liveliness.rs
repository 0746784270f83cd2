//! How often each toggle has moved a program's size.
//!
//! Most toggles never do, and a few nearly always. A search that knows which is which can keep the
//! lively ones out of its large groups, which it would otherwise have to split again and again.

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::domain::{Family, Side};

/// A toggle starts as if it had left so many programs as they were, so that one move is not a habit.
const QUIET_AT_FIRST: f64 = 4.0;

/// The releases, levels and targets of a family are alike enough to share their counts.
#[derive(Default)]
pub struct Liveliness(Mutex<HashMap<Key, Count>>);

/// A toggle's flags, and where they are added.
type Key = (Family, Side, Vec<String>);

#[derive(Default, Clone, Copy)]
struct Count {
    tried: usize,
    moved: usize,
}

impl Liveliness {
    /// Notes that a toggle was tried on so many programs, by itself or in a group.
    pub fn note_tried(&self, family: Family, side: Side, flags: &[String], programs: usize) {
        let mut counts = self.0.lock();
        counts
            .entry((family, side, flags.to_vec()))
            .or_default()
            .tried += programs;
    }

    /// Notes that, by itself, it has moved so many of those.
    pub fn note_moved(&self, family: Family, side: Side, flags: &[String], programs: usize) {
        let mut counts = self.0.lock();
        counts
            .entry((family, side, flags.to_vec()))
            .or_default()
            .moved += programs;
    }

    /// The chance that it moves the next program.
    pub fn chance(&self, family: Family, side: Side, flags: &[String]) -> f64 {
        let count = self.0.lock().get(&(family, side, flags.to_vec())).copied();
        let Count { tried, moved } = count.unwrap_or_default();

        moved as f64 / (tried as f64 + QUIET_AT_FIRST)
    }
}
