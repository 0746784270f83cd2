//! Runs many programs to a binary, to pick those that may be wrong code.

use std::collections::BTreeSet;

use anyhow::Result;

use super::host::{RUN_LIMITS, link_as_made};
use super::rig::DRIVER_OBJECT;
use super::{Host, Platform};
use crate::domain::{Build, Program};
use crate::language::harness::{self, Joint};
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
    let can_run = |(_, program): &(usize, &Program)| host.obstacle(program).is_none();
    let Some(joint) = Joint::of(programs.iter().copied().enumerate().filter(can_run)) else {
        return Ok(BTreeSet::new());
    };

    let scratch = Scratch::holding(&joint.program)?;
    let driver = driver_file(&joint);
    scratch.write(&driver, joint.driver.as_bytes())?;

    let compile_driver = ["-c", &driver, "-o", DRIVER_OBJECT];
    if !harness::is_linked_by_its_compiler(host.language)
        && platform
            .compile(lab, host, &compile_driver, &scratch)?
            .is_err()
    {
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
