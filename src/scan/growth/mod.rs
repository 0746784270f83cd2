//! Picks the functions of a unit that really grew.
//!
//! Code moves between functions when a compiler inlines, clones, outlines or folds them. A function
//! that only took in the bytes of another has not grown, so it is judged together with those that
//! it exchanged code with.

mod moves;
mod object;

use std::collections::{BTreeSet, HashSet};

use crate::domain::{Measure, Measurement, Threshold, is_numbered};
use crate::size;
use moves::Moves;
use object::Object;

/// A group of more functions is much of its file, and is left to the file's own finding.
const LARGEST_GROUP: usize = 12;

/// A measure for each function, or group of functions, that passes `threshold`.
///
/// The suspect is the first of `sides`.
pub fn grown(sides: &[&Measurement], whole: &Measure, threshold: Threshold) -> Vec<Measure> {
    let objects: Vec<Object> = sides.iter().filter_map(|side| Object::of(side)).collect();
    let Some((suspect, references)) = objects.split_first() else {
        return Vec::new();
    };
    let search = Search {
        suspect,
        references,
        moves: Moves::between(suspect, references),
        whole,
        threshold,
    };

    let mut measures = search.grown_functions();
    let groups = search.grown_groups(&measures);
    measures.extend(groups);
    measures
}

struct Search<'a> {
    suspect: &'a Object<'a>,
    references: &'a [Object<'a>],
    moves: Moves<'a>,
    whole: &'a Measure,
    threshold: Threshold,
}

impl Search<'_> {
    /// The functions that grew by more than they can have taken from others.
    fn grown_functions(&self) -> Vec<Measure> {
        let mut measures = Vec::new();
        // The constructors of a class can be two functions of one name.
        let mut names = HashSet::new();

        for &function in self.suspect.functions.keys() {
            let has_grown = self.growth(function).is_some_and(|bytes| bytes > 0);
            if !has_grown || !self.is_more_than_outlining(function) {
                continue;
            }

            let measure = self.measure_of(function, &self.moves.sources_of(function));
            if self.passes(&measure) && names.insert(size::demangle(function)) {
                measures.push(measure);
            }
        }
        measures
    }

    /// The groups that grew as a whole, and have no member among those `already_found`.
    ///
    /// Several callers can each grow by less than the callee that they inlined, and by more in all.
    fn grown_groups(&self, already_found: &[Measure]) -> Vec<Measure> {
        let judged: HashSet<&str> = already_found
            .iter()
            .flat_map(Measure::functions)
            .map(String::as_str)
            .collect();

        let mut measures = Vec::new();
        for group in self.moves.groups() {
            let is_judged = group.iter().any(|function| judged.contains(function));
            if is_judged || group.len() > LARGEST_GROUP {
                continue;
            }
            let Some(leader) = self.grown_most(&group) else {
                continue;
            };

            let measure = self.measure_of(leader, &group);
            if self.passes(&measure) {
                measures.push(measure);
            }
        }
        measures
    }

    fn grown_most<'group>(&self, group: &BTreeSet<&'group str>) -> Option<&'group str> {
        let (_, function) = group
            .iter()
            .filter_map(|&function| Some((self.growth(function)?, function)))
            .max()?;
        Some(function)
    }

    /// The growth since the smallest reference, or `None` if `function` can't be compared by name.
    fn growth(&self, function: &str) -> Option<i64> {
        if is_numbered(function) {
            return None;
        }

        let bytes = self.suspect.bytes_under_any_name(function)?;
        let smallest = self
            .references
            .iter()
            .filter_map(|reference| reference.bytes_under_any_name(function))
            .min()?;
        Some(bytes as i64 - smallest as i64)
    }

    /// Whether `function` has still grown once the code that was outlined from it is counted.
    fn is_more_than_outlining(&self, function: &str) -> bool {
        let bytes = self.suspect.with_outlined_code(function);

        self.references
            .iter()
            .filter(|reference| reference.bytes_under_any_name(function).is_some())
            .map(|reference| reference.with_outlined_code(function))
            .any(|reference_bytes| self.threshold.is_met(bytes, reference_bytes))
    }

    /// The measure of `function` together with the rest of `group`.
    fn measure_of(&self, function: &str, group: &BTreeSet<&str>) -> Measure {
        let others = group
            .iter()
            .filter(|&&other| other != function)
            .map(|&other| other.to_owned());
        self.whole.narrowed(function.to_owned(), others.collect())
    }

    fn passes(&self, measure: &Measure) -> bool {
        let smallest = self
            .references
            .iter()
            .filter_map(|reference| reference.sizes.judged(measure))
            .min();

        match (self.suspect.sizes.judged(measure), smallest) {
            (Some(suspect), Some(reference)) => self.threshold.is_met(suspect, reference),
            _ => false,
        }
    }
}
