//! What a compiler can tell the search for a culprit: its toggles, and whether its sizes repeat.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

use super::family::{self, Toggle};
use super::{Lab, Levels, compile, options};
use crate::domain::{Build, Measure, Measurement, Program};
use crate::language;
use crate::process::Scratch;

/// A compiler that has given the same size again so often in a row has proved steady.
const STEADY_REPEATS: u32 = 24;

/// All that could be a culprit when it is added to `build`. The passes among them are in the order
/// in which they first run.
pub fn list(lab: &Lab, build: &Build) -> Result<Arc<Vec<Toggle>>> {
    let probe = lab.probe(build)?;
    let family = probe.compiler.family;
    let driver = family::driver(family);
    let Some(sample) = language::sample(driver.language(build)) else {
        return Ok(Arc::default());
    };

    let plain = build.bare_at_level();
    probe.toggles.get_or(plain.clone(), || {
        let folder = Scratch::holding(&sample)?;
        let ask = |arguments: &[&str]| {
            let command = compile::command(family, &plain.with(arguments), &sample);
            Ok(lab.run(&command, &[], &folder, lab.limits)?.text())
        };
        let mut toggles = driver.toggles(&probe.compiler, &ask)?;

        if build.words().iter().any(|word| options::is_lto(word)) {
            for toggle in &mut toggles {
                toggle.flags.extend(driver.flags_for_linker(toggle));
            }
        }

        toggles.sort_by_key(|toggle| toggle.sort);
        let mut seen = HashSet::new();
        toggles.retain(|toggle| seen.insert(toggle.flags.clone()));
        Ok(Arc::new(toggles))
    })
}

/// The toggle that has these flags, if the build's compiler lists it. A culprit from a workspace
/// may reach a command line only then.
pub fn find(lab: &Lab, build: &Build, flags: &[String]) -> Result<Option<Toggle>> {
    let toggles = list(lab, build)?;
    Ok(toggles.iter().find(|toggle| toggle.flags == flags).cloned())
}

/// Notes a toggle that makes the compiler fail or hang. It would spoil each group that it is in.
pub fn note_failing(lab: &Lab, build: &Build, toggle: &Toggle) -> Result<()> {
    lab.probe(build)?
        .failing_toggles
        .lock()
        .insert(toggle.flags.clone());
    Ok(())
}

/// The flags of the toggles that were noted as failing.
pub fn failing(lab: &Lab, build: &Build) -> Result<HashSet<Vec<String>>> {
    Ok(lab.probe(build)?.failing_toggles.lock().clone())
}

/// Whether `side` gets its size again when it compiles `program` once more.
pub fn size_repeats(
    lab: &Lab,
    side: &Measurement,
    program: &Program,
    measure: &Measure,
) -> Result<bool> {
    let probe = lab.probe(&side.build)?;
    let again = lab
        .forgetting()
        .compile(&side.build, program)?
        .size(measure);

    // A compile that fails on a busy machine says nothing of its size.
    let repeats = again.is_none() || again == side.size(measure);
    if repeats {
        probe.repeats.fetch_add(1, Relaxed);
    } else {
        probe.repeats.store(0, Relaxed);
    }
    Ok(repeats)
}

/// Whether the build's compiler has passed [`size_repeats`] many times in a row.
pub fn has_proved_steady(lab: &Lab, build: &Build) -> Result<bool> {
    Ok(lab.probe(build)?.repeats.load(Relaxed) >= STEADY_REPEATS)
}
