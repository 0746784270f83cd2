//! Random choices. To make a choice likelier, a caller lists it more than once.

use std::ops::RangeInclusive;

use rand::RngExt;

use super::Writer;
use crate::generate::builtin::feature::Feature;

impl Writer {
    /// Whether the program drew this feature.
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether to use a feature here: the program must have it, and then it has this chance.
    pub fn wants(&mut self, feature: Feature, percent: u32) -> bool {
        self.has(feature) && self.chance(percent)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.between(0..=99) < percent
    }

    pub fn between(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.rng.random_range(range)
    }

    /// One of `choices`, which must not be empty.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.pick_index(choices.len())].clone()
    }

    pub(super) fn pick_index(&mut self, length: usize) -> usize {
        self.between(0..=length as u32 - 1) as usize
    }

    /// One of `choices`, if there are any.
    pub fn try_pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    /// With this chance, one of `choices`, if there are any.
    pub fn maybe_pick<T: Clone>(&mut self, choices: &[T], percent: u32) -> Option<T> {
        let choice = self.try_pick(choices)?;
        self.chance(percent).then_some(choice)
    }

    /// With this chance, one of the entries whose feature the program has.
    pub fn maybe_pick_enabled<T: Copy>(
        &mut self,
        table: &[(Feature, T)],
        percent: u32,
    ) -> Option<T> {
        let enabled: Vec<T> = table
            .iter()
            .filter(|(feature, _)| self.has(*feature))
            .map(|&(_, entry)| entry)
            .collect();
        self.maybe_pick(&enabled, percent)
    }
}
