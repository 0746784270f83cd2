//! The coverage of a stock compiler, from what it says of itself.
//!
//! An effect is one sort of thing that one pass does: it changes the code, adds or removes a sort of
//! instruction, makes a remark, or counts something in its statistics.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use anyhow::Result;
use parking_lot::Mutex;

use super::{Instrumented, Reach, Unit};
use crate::domain::{Build, Counted, Language, Program, Trace};
use crate::toolchain::{Lab, family, passes};

/// A compiler prints the whole program after each pass, which takes seconds for a longer source.
const LONGEST_SOURCE: usize = 12 << 10;

#[derive(Default)]
pub struct Effects {
    /// The family and the optimisation of each effect that has been seen.
    parts: Mutex<HashMap<Unit, String>>,
}

impl Effects {
    pub fn are_shown_by(lab: &Lab, build: &Build) -> bool {
        let shows = |family| !family::profile(family).effect_flags.is_empty();
        lab.identify(build)
            .is_ok_and(|compiler| shows(compiler.family))
    }
}

impl Instrumented for Effects {
    fn name(&self) -> &str {
        "effects"
    }

    fn counted(&self) -> Counted {
        Counted::Effects
    }

    fn takes(&self, _language: Language) -> bool {
        true
    }

    fn total(&self) -> Option<u64> {
        None
    }

    fn part_of(&self, unit: Unit) -> String {
        self.parts.lock().get(&unit).cloned().unwrap_or_default()
    }

    fn reach(&self, lab: &Lab, suspect: &Build, program: &Program) -> Result<Option<Reach>> {
        if program.source().len() > LONGEST_SOURCE || !Self::are_shown_by(lab, suspect) {
            return Ok(None);
        }

        let family = lab.identify(suspect)?.family;
        let driver = family::driver(family);
        let printed =
            passes::compile_showing(lab, suspect, program, driver.profile().effect_flags)?;
        if !printed.finished.succeeded() {
            return Ok(None);
        }

        let reading_started = Instant::now();
        let mut effects = changes_in(&driver.read_trace(&printed));
        let said = driver.read_effects(&printed).into_iter();
        effects.extend(said.map(|remark| (remark.optimisation, remark.text)));

        let mut units = BTreeSet::new();
        let mut parts = self.parts.lock();
        for (optimisation, effect) in effects {
            let part = format!("{family} {optimisation}");
            let unit = unit_of(&format!("{part}: {effect}"));

            units.insert(unit);
            parts.entry(unit).or_insert(part);
        }

        Ok(Some(Reach {
            units: Vec::from_iter(units),
            compile: printed.finished.cpu,
            reading: reading_started.elapsed(),
        }))
    }
}

/// Each sort of change to the code, after the optimisation that has made it.
fn changes_in(trace: &Trace) -> BTreeSet<(String, String)> {
    let mut changes = BTreeSet::new();

    for run in trace.runs.iter().filter(|run| run.has_changed()) {
        let mut note = |change: String| changes.insert((run.pass.optimisation.clone(), change));
        let pass = &run.pass.id;

        note(format!("{pass} changes the code"));
        for (operation, count) in run.effect().iter() {
            let verb = if count > 0 { "adds" } else { "removes" };
            note(format!("{pass} {verb} {operation}"));
        }
    }
    changes
}

fn unit_of(effect: &str) -> Unit {
    let [a, b, c, d, ..] = *blake3::hash(effect.as_bytes()).as_bytes();
    Unit::from_le_bytes([a, b, c, d])
}
