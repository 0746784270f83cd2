//! Runs many programs to a binary, to pick those that may be wrong code, or undefined.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::complaint::ran_clean;
use super::host::{RUN_LIMITS, Sanitizer, link_as_made, make};
use super::platform::native_link;
use super::rig::DRIVER_OBJECT;
use super::{Host, Platform};
use crate::domain::{Build, Program};
use crate::language::harness::{self, Input, Joint};
use crate::process::Scratch;
use crate::toolchain::{Lab, family};

const OBJECT: &str = "all.o";
const BINARY: &str = "all";

/// The numbers of the programs whose results differ under two builds. Those that can't be run
/// together are left out.
pub fn disagreeing(
    lab: &Lab,
    host: &Host,
    builds: [&Build; 2],
    programs: &[&Program],
) -> Result<BTreeSet<usize>> {
    let Ok(platform) = Platform::of_builds(lab, host, &builds.map(Build::clone))? else {
        return Ok(BTreeSet::new());
    };
    let Some((joint, scratch)) = join(host, programs)? else {
        return Ok(BTreeSet::new());
    };
    if !compile_driver(lab, host, &platform, &joint, &scratch)? {
        return Ok(BTreeSet::new());
    }

    let Some(first) = results(lab, host, &platform, &joint, builds[0], &scratch)? else {
        return Ok(BTreeSet::new());
    };
    let Some(second) = results(lab, host, &platform, &joint, builds[1], &scratch)? else {
        return Ok(BTreeSet::new());
    };

    // If a binary dies, the run that it died in is the last that can be compared.
    let comparable = first.len().min(second.len()) + 1;
    let mut disagreeing = BTreeSet::new();
    for (run, &(number, _)) in joint.runs.iter().enumerate().take(comparable) {
        if first.get(run) != second.get(run) {
            disagreeing.insert(number);
        }
    }
    Ok(disagreeing)
}

/// The numbers of the programs that go wrong on `inputs` under a sanitizer, or that take
/// longer than `patience`. Those that can't be run together are left out.
///
/// It is only a guess, since a program's variables keep their values from one input to the next.
pub(super) fn unclean(
    lab: &Lab,
    host: &Host,
    sanitizer: &Sanitizer,
    programs: &[&Program],
    inputs: &[Input],
    patience: Duration,
) -> Result<BTreeSet<usize>> {
    let platform = Platform::Native;
    let mut unclean = BTreeSet::new();
    let Some((joint, scratch)) = join(host, programs)? else {
        return Ok(unclean);
    };

    let driver = if sanitizer.compiles_the_driver() {
        driver_file(&joint)
    } else if compile_driver(lab, host, &platform, &joint, &scratch)? {
        DRIVER_OBJECT.to_owned()
    } else {
        return Ok(unclean);
    };

    let arguments = native_link(host, &[&joint.program.main().name, &driver], BINARY);
    if make(lab, &sanitizer.build(), &arguments, &scratch)?.is_err() {
        return Ok(unclean);
    }

    let members: BTreeSet<usize> = joint.runs.iter().map(|&(number, _)| number).collect();
    for number in members {
        let runs = Joint::runs_of(number, inputs);
        let finished = host.run(lab, &platform, &scratch, BINARY, &runs, patience)?;
        if !ran_clean(&finished) {
            unclean.insert(number);
        }
    }
    Ok(unclean)
}

/// Those of `programs` that can be run together, and a folder with their source and their driver's.
/// `None` if none can.
fn join(host: &Host, programs: &[&Program]) -> Result<Option<(Joint, Scratch)>> {
    let can_run = |(_, program): &(usize, &Program)| host.obstacle(program).is_none();
    let Some(joint) = Joint::of(programs.iter().copied().enumerate().filter(can_run)) else {
        return Ok(None);
    };

    let scratch = Scratch::holding(&joint.program)?;
    scratch.write(&driver_file(&joint), joint.driver.as_bytes())?;
    Ok(Some((joint, scratch)))
}

/// Makes the driver's object, if the language needs one. Says whether the driver is ready to link.
fn compile_driver(
    lab: &Lab,
    host: &Host,
    platform: &Platform,
    joint: &Joint,
    scratch: &Scratch,
) -> Result<bool> {
    if harness::is_linked_by_its_compiler(host.language) {
        return Ok(true);
    }

    let arguments = ["-c", &driver_file(joint), "-o", DRIVER_OBJECT];
    Ok(platform.compile(lab, host, &arguments, scratch)?.is_ok())
}

/// What each run gives under `build`. `None` if the object does not link with the driver, which
/// must be in `scratch`.
fn results(
    lab: &Lab,
    host: &Host,
    platform: &Platform,
    joint: &Joint,
    build: &Build,
    scratch: &Scratch,
) -> Result<Option<Vec<String>>> {
    let strict_flags = family::profile(lab.identify(build)?.family).strict_flags;
    let compiled = lab.compile(&build.with(strict_flags), &joint.program)?;
    scratch.write(OBJECT, &compiled.artifact.bytes)?;

    let linked = if harness::is_linked_by_its_compiler(host.language) {
        link_as_made(
            lab,
            &compiled,
            [&driver_file(joint), OBJECT, BINARY],
            scratch,
        )?
    } else {
        platform.link(lab, host, &[OBJECT, DRIVER_OBJECT], BINARY, scratch)?
    };
    if linked.is_err() {
        return Ok(None);
    }

    let arguments: Vec<String> = joint.runs.iter().map(|(_, run)| run.clone()).collect();
    let printed = host
        .run(lab, platform, scratch, BINARY, &arguments, RUN_LIMITS.cpu)?
        .stdout;
    Ok(Some(Joint::results(&String::from_utf8_lossy(&printed))))
}

fn driver_file(joint: &Joint) -> String {
    format!("driver.{}", joint.program.language().suffix())
}
