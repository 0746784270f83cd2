//! What a change to a compiler has done to some programs: the figures, added up.

mod text;

use std::cmp::Reverse;
use std::sync::Arc;

use crate::domain::{Build, Finding, Program, Unit};

/// So many of those that grew most are kept, and as many of those that shrank.
const MOVERS: usize = 10;

/// Each bar of the histogram but the last ends below one of these percentages.
const BAR_ENDS: [f64; 3] = [2.0, 10.0, 25.0];

#[derive(Debug, Clone)]
pub struct Summary {
    pub suspect: Build,
    pub reference: Build,
    pub groups: Vec<Group>,
    pub histogram: Histogram,
    /// The largest change comes first in each.
    pub growers: Vec<Mover>,
    pub shrinkers: Vec<Mover>,
    pub troubles: Vec<Trouble>,
    pub examples: Vec<Example>,
    /// The first that a build does not compile, and why.
    pub first_left_out: Option<String>,
    /// How many compiles of the suspect and of the reference were not kept from before.
    pub compiles: [u64; 2],
    /// Whether the programs whose code has changed were run, to find wrong code.
    pub were_run: bool,
}

/// The programs of one generator, or the files of one project.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Group {
    pub name: String,
    pub is_generated: bool,
    pub larger: u64,
    pub smaller: u64,
    pub unchanged: u64,
    /// Those that one of the builds does not compile. They are in no other figure.
    pub left_out: u64,
    pub suspect: u64,
    pub reference: u64,
}

/// How many functions have changed by how much. A generated program counts as one.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Histogram {
    /// From the slightest change to the greatest.
    pub smaller: [u64; 4],
    pub larger: [u64; 4],
    pub unchanged: u64,
}

/// A function or a generated program whose size has changed.
#[derive(Debug, Clone)]
pub struct Mover {
    pub name: String,
    pub group: String,
    pub source: Source,
    pub suspect: u64,
    pub reference: u64,
}

#[derive(Debug, Clone)]
pub enum Source {
    Program(Arc<Program>),
    /// The mover is a function of this unit.
    Unit(Arc<Unit>),
}

/// A crash, a hang, a refusal or wrong code that only one of the builds has.
#[derive(Debug, Clone)]
pub struct Trouble {
    pub group: String,
    pub name: String,
    /// What has happened, such as `the suspect crashed: ...`.
    pub what: String,
    /// Whether it is the suspect's, and not something that the suspect has mended.
    pub is_new: bool,
    /// It is stored, where the program stands alone.
    pub finding: Option<Box<Finding>>,
}

/// A mover, reduced.
#[derive(Debug, Clone)]
pub struct Example {
    pub has_grown: bool,
    /// If the program has shrunk, this has the sides swapped, since a finding's suspect is the larger.
    pub finding: Finding,
}

impl Summary {
    pub fn new(suspect: Build, reference: Build) -> Self {
        Self {
            suspect,
            reference,
            groups: Vec::new(),
            histogram: Histogram::default(),
            growers: Vec::new(),
            shrinkers: Vec::new(),
            troubles: Vec::new(),
            examples: Vec::new(),
            first_left_out: None,
            compiles: [0; 2],
            were_run: false,
        }
    }

    /// Counts a function or a generated program, and keeps it if it is among those that moved most.
    pub fn add_mover(&mut self, mover: Mover) {
        self.histogram.count(mover.suspect, mover.reference);

        let list = match mover.growth() {
            0 => return,
            1.. => &mut self.growers,
            _ => &mut self.shrinkers,
        };
        list.push(mover);
        list.sort_by_key(|one| Reverse(one.growth().abs()));
        list.truncate(MOVERS);
    }

    pub fn leave_out(&mut self, group: &mut Group, name: &str, reason: &str) {
        group.left_out += 1;
        self.first_left_out
            .get_or_insert_with(|| format!("{name}, in {}: {reason}", group.name));
    }

    pub fn total(&self) -> Group {
        let sum = |of: fn(&Group) -> u64| self.groups.iter().map(of).sum();

        Group {
            name: "all".to_owned(),
            is_generated: false,
            larger: sum(|group| group.larger),
            smaller: sum(|group| group.smaller),
            unchanged: sum(|group| group.unchanged),
            left_out: sum(|group| group.left_out),
            suspect: sum(|group| group.suspect),
            reference: sum(|group| group.reference),
        }
    }

    /// The geometric mean of the projects' sizes under the suspect, over those under the reference.
    /// Generators count only where there is no project.
    pub fn geometric_mean(&self) -> Option<f64> {
        let measured = || {
            self.groups
                .iter()
                .filter(|group| group.suspect > 0 && group.reference > 0)
        };
        let has_project = measured().any(|group| !group.is_generated);

        let counted = measured().filter(|group| group.is_generated != has_project);
        let logs: Vec<f64> = counted
            .map(|group| (group.suspect as f64 / group.reference as f64).ln())
            .collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    }

    pub fn has_new_trouble(&self) -> bool {
        self.troubles.iter().any(|trouble| trouble.is_new)
    }
}

impl Group {
    pub fn count(&mut self, suspect: u64, reference: u64) {
        self.suspect += suspect;
        self.reference += reference;

        self.larger += u64::from(suspect > reference);
        self.smaller += u64::from(suspect < reference);
        self.unchanged += u64::from(suspect == reference);
    }

    pub fn growth(&self) -> i64 {
        self.suspect as i64 - self.reference as i64
    }
}

impl Mover {
    pub fn growth(&self) -> i64 {
        self.suspect as i64 - self.reference as i64
    }
}

impl Histogram {
    fn count(&mut self, suspect: u64, reference: u64) {
        let percent = suspect.abs_diff(reference) as f64 * 100.0 / reference.max(1) as f64;
        let bar = BAR_ENDS.iter().filter(|&&end| percent >= end).count();

        match suspect.cmp(&reference) {
            std::cmp::Ordering::Less => self.smaller[bar] += 1,
            std::cmp::Ordering::Equal => self.unchanged += 1,
            std::cmp::Ordering::Greater => self.larger[bar] += 1,
        }
    }

    /// The label and the count of each bar, from the most that was saved to the most that was lost.
    pub fn bars(&self) -> Vec<(String, u64)> {
        let [slight, some, much] = BAR_ENDS;
        let ranges = [
            format!("under {slight}%"),
            format!("{slight} to {some}%"),
            format!("{some} to {much}%"),
            format!("{much}% or more"),
        ];
        let side = |word: &str, counts: [u64; 4]| {
            let labels = ranges.each_ref().map(|range| format!("{range} {word}"));
            labels.into_iter().zip(counts)
        };

        let unchanged = [("unchanged".to_owned(), self.unchanged)];
        side("smaller", self.smaller)
            .rev()
            .chain(unchanged)
            .chain(side("larger", self.larger))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(groups: &[(bool, u64, u64)]) -> Summary {
        let build = Build::parse("cc").unwrap();
        let mut summary = Summary::new(build.clone(), build);

        for &(is_generated, suspect, reference) in groups {
            let mut group = Group {
                is_generated,
                ..Group::default()
            };
            group.count(suspect, reference);
            summary.groups.push(group);
        }
        summary
    }

    #[test]
    fn the_mean_is_over_the_projects_if_there_are_any() {
        let mean = |groups| {
            summary(groups)
                .geometric_mean()
                .map(|mean| (mean * 1e6).round() / 1e6)
        };

        assert_eq!(
            mean(&[
                (true, 900, 100),
                (false, 80, 10),
                (false, 5, 10),
                (false, 0, 0)
            ]),
            Some(2.0)
        );
        assert_eq!(mean(&[(true, 900, 100)]), Some(9.0));
        assert_eq!(mean(&[]), None);
    }

    #[test]
    fn any_difference_counts_and_falls_into_one_bar() {
        let mut histogram = Histogram::default();
        for suspect in [75, 99, 100, 101, 102, 110, 500] {
            histogram.count(suspect, 100);
        }
        let counts: Vec<u64> = histogram
            .bars()
            .into_iter()
            .map(|(_, count)| count)
            .collect();

        assert_eq!(counts, [1, 0, 0, 1, 1, 1, 1, 1, 1]);
    }
}
