//! Aligns the passes of the two builds side by side.

use std::time::{Duration, Instant};

use similar::Algorithm;

use super::transcript::diff_of;
use crate::domain::{Finding, PassRun, Trace};
use crate::explain;

/// After this time, what is left of a long trace is only aligned roughly.
const PATIENCE: Duration = Duration::from_millis(500);

/// One pass that changes the code of either build.
#[derive(Debug, Clone)]
pub struct PassRow {
    /// Its run in the reference, and that in the suspect.
    pub runs: [Option<PassRun>; 2],
    /// Whether the builds part here.
    pub is_parting: bool,
}

/// `traces` are the reference's and the suspect's. The first row is the code that both start with.
pub fn pass_rows(finding: &Finding, traces: [&Trace; 2]) -> Vec<PassRow> {
    let parting = stored_parting(finding, traces);
    let parting = parting.or_else(|| Some(explain::parting_of([traces[1], traces[0]])?.1));

    let [old, new] = traces.map(|trace| {
        let runs = trace.runs.iter();
        Vec::from_iter(runs.map(|run| (&run.pass.optimisation, &run.unit)))
    });
    let deadline = Some(Instant::now() + PATIENCE);

    let mut rows = Vec::new();
    for change in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let left = &traces[0].runs[change.old_range()];
        let right = &traces[1].runs[change.new_range()];

        let pairs: Vec<[Option<&PassRun>; 2]> = if change.tag() == similar::DiffTag::Equal {
            left.iter()
                .zip(right)
                .map(|(left, right)| [Some(left), Some(right)])
                .collect()
        } else {
            let only_left = left.iter().map(|run| [Some(run), None]);
            only_left
                .chain(right.iter().map(|run| [None, Some(run)]))
                .collect()
        };

        for pair in pairs {
            let runs = || pair.iter().flatten();
            if rows.is_empty() || runs().any(|run| run.has_changed()) {
                rows.push(PassRow {
                    is_parting: runs().any(|&run| parting.is_some_and(|at| std::ptr::eq(at, run))),
                    runs: pair.map(|run| run.cloned()),
                });
            }
        }
    }
    rows
}

/// The run that the finding's explanation shows, if it has one.
fn stored_parting<'t>(finding: &Finding, traces: [&'t Trace; 2]) -> Option<&'t PassRun> {
    let parting = finding.parting()?;
    let is_it = |run: &&PassRun| {
        run.heading() == parting.pass
            && run.before.text == parting.before
            && run.after.text == parting.after
    };
    traces
        .into_iter()
        .rev()
        .flat_map(|trace| &trace.runs)
        .find(is_it)
}

impl PassRow {
    /// The suspect's name for it, or else the reference's.
    pub fn heading(&self) -> String {
        let run = self.runs.iter().flatten().next_back();
        run.map_or(String::new(), PassRun::heading)
    }

    /// How many instructions each build has after it. `None` where a build does not run it.
    pub fn sizes(&self) -> [Option<u64>; 2] {
        let runs = self.runs.each_ref();
        runs.map(|run| Some(run.as_ref()?.after.operations.total()))
    }

    /// Whether a user's word names it, by its title or by its id.
    pub fn is_called(&self, name: &str) -> bool {
        let passes = self.runs.iter().flatten().map(|run| &run.pass);
        let mut names = passes.flat_map(|pass| [&pass.title, &pass.id, &pass.optimisation]);
        names.any(|own| own.eq_ignore_ascii_case(name))
    }

    /// What it does in the suspect, and then in the reference. `names` are theirs, in that order.
    pub fn diff(&self, names: &[String; 2]) -> Vec<String> {
        let mut lines = Vec::new();

        for (run, name) in self.runs.iter().rev().zip(names) {
            match run {
                None => lines.push(format!("# {name} does not run it here")),
                Some(run) if !run.has_changed() => lines.push(format!("# {name}: no change")),
                Some(run) => {
                    lines.push(format!("# {name}"));
                    lines.extend(diff_of(&run.before.text, &run.after.text));
                }
            }
        }
        lines
    }
}
