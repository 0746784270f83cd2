//! Seeks a reproducer for each function that has grown in an image, and not in its own file.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::Images;
use super::split::Evidence;
use crate::commands::Env;
use crate::commands::scan::turns;
use crate::domain::{Build, Comparison, Unit};
use crate::report::diff::{Grouping, Row, crate_of};
use crate::scan::CrateCall;
use crate::scan::reproducer::{self, Link, Reproducer};

/// So many functions are tried under one comparison, those that have grown most first.
const MOST_FUNCTIONS: usize = 40;

pub(super) struct Reproduction<'a> {
    pub images: &'a Images<'a>,
    pub units: &'a [Unit],
    pub evidence: &'a Evidence,
}

#[derive(Default)]
pub(super) struct Reproduced<'c> {
    /// Each comes with the comparison of the images.
    pub reproducers: Vec<(&'c Comparison, Reproducer)>,
    pub is_cut_short: bool,
}

type Found<'a> = &'a (dyn Fn(Reproducer) + Sync);

impl Reproduction<'_> {
    /// Reproducers serve only to find causes, so there are none without triage.
    pub fn of_all<'c>(
        &self,
        env: &Env,
        comparisons: &'c [Comparison],
        time: Duration,
    ) -> Result<Reproduced<'c>> {
        let all = Mutex::new(Vec::new());
        if !env.settings.triage() {
            return Ok(Reproduced::default());
        }

        env.lab.control.report("seeking reproducers");
        let mut is_cut_short = false;
        for comparison in comparisons {
            let found = |reproducer| all.lock().push((comparison, reproducer));
            is_cut_short |= !turns::within(env, time / comparisons.len() as u32, |timed| {
                self.under(timed, comparison, &found)
            })?;
        }
        Ok(Reproduced {
            reproducers: all.into_inner(),
            is_cut_short,
        })
    }

    fn under(&self, env: &Env, comparison: &Comparison, found: Found) -> Result<()> {
        let rows = self
            .images
            .difference(env, comparison)
            .rows(Grouping::Symbol, &[]);
        let is_in_both = |row: &&Row| row.old > 0 && row.new > 0;
        let grown = rows
            .iter()
            .filter(is_in_both)
            .filter(|row| comparison.threshold.is_met(row.new, row.old));

        if self.images.of(&comparison.suspect).own_crates.is_some() {
            let names: Vec<&String> = grown.map(|row| &row.name).collect();
            return self.of_crates(env, comparison, &names, found);
        }

        let needs_the_link = |row: &&Row| {
            let is_own = self.evidence.file_of(&row.name).is_some();
            is_own && self.evidence.growth_in_file(&row.name, comparison) * 2 < row.growth()
        };
        let functions: Vec<String> = grown
            .filter(needs_the_link)
            .take(MOST_FUNCTIONS)
            .map(|row| row.name.clone())
            .collect();
        if functions.is_empty() {
            return Ok(());
        }

        let homes: HashSet<&String> = functions
            .iter()
            .filter_map(|name| self.evidence.file_of(name))
            .collect();
        let mut units: Vec<&Unit> = self.units.iter().collect();
        units.sort_by_key(|unit| !homes.contains(&unit.file));

        let link = Link {
            comparison,
            measure: &env.settings.measure(),
            units: &units,
            flags: &self.images.of(&comparison.suspect).link_flags(),
            in_both: &rows
                .iter()
                .filter(is_in_both)
                .map(|row| row.name.clone())
                .collect(),
        };
        reproducer::of_link(&env.lab, &link, &functions, found)
    }

    fn of_crates(
        &self,
        env: &Env,
        comparison: &Comparison,
        grown: &[&String],
        found: Found,
    ) -> Result<()> {
        let crates_of = |build: &Build| self.images.of(build).crates.clone();
        let of_references: Vec<Vec<CrateCall>> =
            comparison.references.iter().map(crates_of).collect();

        for call in crates_of(&comparison.suspect) {
            // A function that is exported has no crate in its name.
            let may_be_its_own =
                |name: &&String| crate_of(name).is_none_or(|name| name == call.name);
            let functions: Vec<&String> = grown
                .iter()
                .copied()
                .filter(may_be_its_own)
                .take(MOST_FUNCTIONS)
                .collect();

            let same_crate = of_references
                .iter()
                .flatten()
                .filter(|other| other.unit.file == call.unit.file);
            let of_calls = Comparison {
                suspect: call.build.clone(),
                references: same_crate.map(|other| other.build.clone()).collect(),
                ..comparison.clone()
            };

            if !functions.is_empty() && !of_calls.references.is_empty() {
                reproducer::of_crate(
                    &env.lab,
                    &call.unit,
                    &of_calls,
                    &env.settings.measure(),
                    &functions,
                    found,
                )?;
            }
        }
        Ok(())
    }
}
