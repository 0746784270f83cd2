//! Gathers all that a report says of a finding.

use anyhow::Result;

use crate::commands::{Env, Recipient, Workspace, history, share, triage};
use crate::date::Sweep;
use crate::domain::{Finding, Verdict};
use crate::process::Cancelled;
use crate::report::filing::Filing;
use crate::toolchain::Lab;
use crate::validate::{Host, Rig, Standard};

/// How many real functions a report names.
const SIGHTINGS: u32 = 10;

/// All that a report says of a finding. The program is compiled with the other releases at hand.
pub fn filing(env: &Env, finding: Finding) -> Result<Filing> {
    let program = &finding.program;
    let parent = triage::trusted_parent(&env.workspace, &env.lab, &finding)?;
    let history = match history::look(env, &finding, Sweep::Thorough) {
        Ok(history) => Some(history),
        Err(error) if error.is::<Cancelled>() => return Err(error),
        // A build that has no other releases, or has been removed, costs the report only its table.
        Err(_) => None,
    };

    let host = env.machine.host(&env.lab, program.language())?;
    let runs = wrong_code_runs(&env.lab, &host, &finding)?;

    let root = share::lineage(&env.workspace, program)?.into_iter().next();
    let may_link = share::ensure_shared(env, program, Recipient::Link).is_ok();

    let mut filing = Filing {
        finding,
        parent,
        history,
        commit_of_cause: None,
        driver: runs.driver,
        inputs: runs.inputs,
        author: root.unwrap_or_default().author,
        may_link,
        real: Vec::new(),
        is_generated: false,
        limits: env.lab.limits,
    };
    add_from_cause(&env.workspace, &mut filing)?;
    Ok(filing)
}

/// How to run a program so that its wrong code shows.
#[derive(Default)]
struct Runs {
    driver: Option<String>,
    inputs: Vec<Vec<String>>,
}

/// There are no runs for any other verdict, or for a program that can't be run here.
fn wrong_code_runs(lab: &Lab, host: &Host, finding: &Finding) -> Result<Runs> {
    if finding.judgement.verdict != Verdict::WrongCode {
        return Ok(Runs::default());
    }
    let Ok(rig) = Rig::new(lab, host, &finding.program)? else {
        return Ok(Runs::default());
    };

    let driver = rig.driver_source();
    let inputs = Standard::of(lab, host, &finding.program)?.inputs(&rig);
    Ok(Runs { driver, inputs })
}

/// Adds the commit of the finding's cause, and where that has been seen in real code.
fn add_from_cause(workspace: &Workspace, filing: &mut Filing) -> Result<()> {
    let Some(store) = workspace.open()? else {
        return Ok(());
    };
    let Ok(cause) = store.cause(&filing.finding.cause()) else {
        return Ok(());
    };

    filing.commit_of_cause = cause.commit.clone();
    if cause.is_real {
        let findings = store.real_findings(&cause.id, SIGHTINGS)?;
        filing.real = findings.into_iter().map(Into::into).collect();
        // A file can be built twice, as for a static and a shared library.
        filing.real.dedup();
        filing.is_generated = cause.is_in_both();
    }
    Ok(())
}
