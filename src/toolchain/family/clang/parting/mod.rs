//! Finds where two builds of clang part, from the changes that each pass makes.

mod trace;

use std::cmp::Reverse;

use trace::{Change, without_metadata};

use crate::domain::{Build, CulpritName, Parting};

/// The first change that only one of two builds makes, from what they print under
/// `-print-changed`. Two levels part in many harmless ways, so a change by the pass of `culprit`
/// goes before all others.
pub fn parting(
    builds: [&Build; 2],
    traces: [&str; 2],
    culprit: Option<&CulpritName>,
) -> Option<Parting> {
    let first = History::read(builds[0], traces[0]);
    let second = History::read(builds[1], traces[1]);

    if let Some(culprit) = culprit
        && let Some(parting) = parting_in_pass(&first, &second, culprit)
    {
        return Some(parting);
    }
    earliest_parting(first, second)
}

/// Whether a dump's heading, such as `LoopFullUnrollPass on f`, is of the pass that a culprit is
/// named for.
pub fn is_pass_of(heading: &str, culprit: &CulpritName) -> bool {
    let pass = heading.split(" on ").next().unwrap_or(heading);
    let pass = pass.to_lowercase();

    culprit.parts().iter().any(|name| {
        let name = name.to_lowercase();
        name.split('-').all(|word| pass.contains(word))
    })
}

/// The changes that one build makes to a program.
struct History<'a> {
    build: &'a Build,
    changes: Vec<Change>,
}

impl<'a> History<'a> {
    fn read(build: &'a Build, trace: &str) -> Self {
        let changes = trace::changes(trace);
        Self { build, changes }
    }

    fn changes_by(&self, culprit: &CulpritName) -> Vec<&Change> {
        let is_by_culprit = |change: &&Change| is_pass_of(&change.pass, culprit);
        self.changes.iter().filter(is_by_culprit).collect()
    }

    /// The code as the front end wrote it.
    fn initial_code(&self) -> Option<String> {
        let first = self.changes.first()?;
        Some(without_metadata(&first.before).into_owned())
    }

    fn parting_at(&self, change: &Change) -> Parting {
        Parting {
            pass: change.pass.clone(),
            build: self.build.text().to_owned(),
            before: change.before.clone(),
            after: change.after.clone(),
        }
    }
}

/// The first time that the culprit's pass changes more lines in one build than in the other.
fn parting_in_pass(first: &History, second: &History, culprit: &CulpritName) -> Option<Parting> {
    let first_changes = first.changes_by(culprit);
    let second_changes = second.changes_by(culprit);

    for index in 0..first_changes.len().max(second_changes.len()) {
        // Any change at all counts as more than none.
        let first_extent = first_changes
            .get(index)
            .map(|change| change.line_difference());
        let second_extent = second_changes
            .get(index)
            .map(|change| change.line_difference());

        if first_extent > second_extent {
            return Some(first.parting_at(first_changes[index]));
        }
        if second_extent > first_extent {
            return Some(second.parting_at(second_changes[index]));
        }
    }
    None
}

/// The first change after which the two builds have different code.
fn earliest_parting(mut first: History, mut second: History) -> Option<Parting> {
    let precision = if first.initial_code() == second.initial_code() {
        Precision::Text
    } else {
        Precision::LineCount
    };
    if precision == Precision::LineCount {
        let shows_in_count = |change: &Change| change.line_difference() != Some(0);
        first.changes.retain(shows_in_count);
        second.changes.retain(shows_in_count);
    }

    let pairs = first.changes.iter().zip(&second.changes);
    let agreeing = pairs
        .take_while(|(left, right)| precision.finds_alike(&left.after, &right.after))
        .count();

    // Instruction selection is never blamed, since its diff says nothing.
    let can_blame = |change: &&Change| change.line_difference().is_some();
    let first_change = first.changes.get(agreeing).filter(can_blame);
    let second_change = second.changes.get(agreeing).filter(can_blame);

    match (first_change, second_change) {
        (Some(change), Some(rival)) if matters_more(rival, change) => {
            Some(second.parting_at(rival))
        }
        (Some(change), _) => Some(first.parting_at(change)),
        (None, Some(change)) => Some(second.parting_at(change)),
        (None, None) => None,
    }
}

/// Of two different passes, the earlier matters more. Otherwise it is the run that did more.
fn matters_more(change: &Change, other: &Change) -> bool {
    if change.pass == other.pass {
        return change.line_difference() > other.line_difference();
    }
    let rank = |change: &Change| (Reverse(change.place), change.line_difference());
    rank(change) > rank(other)
}

/// How closely the code of two builds can be compared.
#[derive(Clone, Copy, PartialEq)]
enum Precision {
    Text,
    /// Where the front ends already differ, so does every later text.
    LineCount,
}

impl Precision {
    fn finds_alike(self, left: &str, right: &str) -> bool {
        if left.lines().count() != right.lines().count() {
            return false;
        }
        self == Self::LineCount || without_metadata(left) == without_metadata(right)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where `cc` and `cc -x` part, given the sections of their traces.
    fn parting_of(plain: &[&str], toggled: &[&str]) -> Option<Parting> {
        let builds = ["cc", "cc -x"].map(|text| Build::parse(text).unwrap());
        parting(
            builds.each_ref(),
            [&plain.concat(), &toggled.concat()],
            None,
        )
    }

    #[test]
    fn a_change_that_keeps_the_number_of_lines_counts_but_new_metadata_does_not() {
        let start = "*** IR Dump At Start ***\n  a #1\n  b\n";
        let tagged = "*** IR Dump After Tag on f ***\n  a #2, !tbaa !7\n  b\n";
        let swapped = "*** IR Dump After Swap on f ***\n  b\n  a\n";
        let later = "*** IR Dump After Later on f ***\n  a\n";
        let idle = "*** IR Dump After Swap on f omitted because no change ***\n";

        let found = parting_of(&[start, swapped], &[start, tagged, idle, later]).unwrap();
        assert_eq!(found.place(), "Swap on f, under `cc`");

        let other_start = "*** IR Dump At Start ***\n  c\n  b\n";
        let found = parting_of(&[start, swapped], &[other_start, idle, later]).unwrap();
        assert_eq!(found.place(), "Later on f, under `cc -x`");
    }

    #[test]
    fn a_pass_that_deletes_its_loop_is_named_and_instruction_selection_is_not() {
        let start = "*** IR Dump At Start ***\n  a\n  b\n  c\n\
            *** IR Dump After LICMPass on f omitted because no change ***\n";
        let machine = "*** IR Dump After isel on f ***\n\
            # Machine code for f\n  1\n  2\n  3\n  4\n  5\n  6\n  7\n";
        let unrolled = "*** IR Pass LoopFullUnrollPass invalidated ***\n\
            *** IR Pass PassManager<Loop> invalidated ***\n\
            *** IR Dump After GVNPass on f ***\n  a\n";

        let found = parting_of(&[start, machine], &[start, unrolled, machine]).unwrap();
        assert_eq!(
            [found.place(), found.before, found.after],
            ["LoopFullUnrollPass, under `cc -x`", "  a\n  b\n  c", "  a"]
        );
        assert_eq!(
            parting_of(&[start, machine], &[start, machine, "  8\n"]),
            None
        );

        let folded = "*** IR Dump After CFG on f ***\n  a\n  b\n";
        let idle = "*** IR Dump After CFG on f omitted because no change ***\n";
        let sroa = "*** IR Dump After SROA on f ***\n";
        let found = parting_of(
            &[start, folded, sroa, "  b\n"],
            &[start, idle, sroa, "  c\n"],
        );
        assert_eq!(found.unwrap().place(), "CFG on f, under `cc`");
    }
}
