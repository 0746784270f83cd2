//! Cuts IR out of a compile, at the places from which `opt` or `llc` can go on.

use anyhow::Result;

use super::operations;
use super::trace::{self, Dump};
use crate::domain::{Build, Operations, Pass, Phase, Trace};
use crate::toolchain::family::{self, Fault};
use crate::toolchain::{Lab, passes};

/// Each is a whole module, and valid by itself.
#[derive(Default)]
pub struct Inputs {
    /// What the front end wrote.
    pub start: Option<String>,
    /// The fault's pass as this compiler names it, if it runs that.
    pub pass: Option<Pass>,
    /// What that pass is given, if it works on IR.
    pub before_pass: Option<String>,
    /// What the back end is given.
    pub optimised: Option<String>,
}

impl Inputs {
    pub fn of(lab: &Lab, build: &Build, fault: &Fault) -> Result<Self> {
        let flags = family::profile(lab.identify(build)?.family).trace_flags;
        let printed = passes::compile_showing(lab, build, &fault.finding.program, flags)?;
        let text = printed.finished.text();
        let dumps = trace::dumps(&text);

        // To print a module after each pass can take too long. The first dump is whole if a second follows it.
        if printed.was_stopped() {
            return Ok(Self {
                start: dumps.first().filter(|_| dumps.len() > 1).and_then(module),
                ..Self::default()
            });
        }

        let place = place_of_pass(&trace::trace_of(&dumps), fault);
        let back_end = dumps
            .iter()
            .position(|dump| dump.pass.phase != Phase::MiddleEnd);

        Ok(Self {
            start: dumps.first().and_then(module),
            pass: place.map(|place| dumps[place].pass.clone()),
            before_pass: place.and_then(|place| dumps[..place].iter().rev().find_map(module)),
            // `llc` has no middle end, and its first pass changes nothing that matters.
            optimised: back_end.and_then(|first| module(&dumps[first.saturating_sub(1)])),
        })
    }
}

/// A pass runs many times. The run that matters is given the code that is most like that of the
/// parting, and of those it is one that changes something.
fn place_of_pass(trace: &Trace, fault: &Fault) -> Option<usize> {
    let pass = fault.pass()?;
    let lines = fault.finding.parting()?.before.lines();
    let wanted: Operations = lines.filter_map(operations::of_ir).collect();

    let runs = trace.runs.iter().enumerate();
    let (place, _) = runs
        .filter(|(_, run)| run.pass.id == pass.id)
        .min_by_key(|(_, run)| {
            (
                run.before.operations.minus(&wanted).total(),
                !run.has_changed(),
            )
        })?;
    Some(place)
}

fn module(dump: &Dump) -> Option<String> {
    let is_module = !dump.is_machine_code() && dump.text.contains("source_filename");
    is_module.then(|| tidied(dump.text))
}

/// A module without its comments and its file's name. The last line of a dump is the start of the
/// next heading, so that goes too.
pub fn tidied(module: &str) -> String {
    let is_needed =
        |line: &&str| !line.starts_with([';', '#']) && !line.starts_with("source_filename");

    let lines: Vec<&str> = module.lines().filter(is_needed).collect();
    lines.join("\n").trim().to_owned() + "\n"
}
