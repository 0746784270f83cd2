//! Gathers all that a report says of a finding.

use std::sync::Arc;

use anyhow::Result;

use super::reproduction::reproduction;
use crate::commands::{Env, Recipient, Workspace, history, share, triage, witnesses};
use crate::date::{self, Sweep};
use crate::domain::{Build, Explanation, Finding, Kind, Verdict, Witness};
use crate::explain::{self, Reach, Trial};
use crate::process::Cancelled;
use crate::report::filing::Filing;
use crate::toolchain::Lab;
use crate::validate::{self, Emulator, Host, Opinion, Rig, Standard};

/// How many real functions a report names.
const SIGHTINGS: u32 = 10;

const WITNESSES_TO_CHOOSE_FROM: usize = 10;

/// How much work goes into a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Only its links are wanted.
    Links,
    /// Nothing in it is reduced any further.
    AsItStands,
    Whole,
}

/// All that a report says of a finding. The program is compiled with the other releases at hand.
pub fn filing(env: &Env, finding: Finding, extent: Extent) -> Result<Filing> {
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
        last_good: None,
        commit_of_cause: None,
        driver: runs.driver,
        inputs: runs.inputs,
        opinion: runs.opinion,
        emulator: runs.emulator,
        banner: None,
        reproduction: None,
        shown_witness: None,
        author: root.unwrap_or_default().author,
        may_link,
        real: Vec::new(),
        is_generated: false,
        limits: env.lab.limits,
    };
    add_from_cause(&env.workspace, &mut filing)?;

    if extent != Extent::Links {
        // A compiler that has been removed since costs the report only what it would have added.
        if let Err(error) = ask_compiler(env, &host, &mut filing)
            && error.is::<Cancelled>()
        {
            return Err(error);
        }
        filing.reproduction = Some(reproduction(env, &host, &filing, extent == Extent::Whole)?);
    }
    Ok(filing)
}

/// Adds the compiler's banner, the last good release's code and, if triage has not found it, the pass that decides.
fn ask_compiler(env: &Env, host: &Host, filing: &mut Filing) -> Result<()> {
    let lab = &env.lab;
    let at_fault = filing.at_fault();
    if lab.identify(&at_fault.build)? == at_fault.compiler {
        filing.banner = lab.banner(&at_fault.build)?;
    }

    // The report may know a date that the finding does not.
    let finding = &filing.finding;
    let dated = Finding {
        history: filing.history.clone(),
        ..finding.clone()
    };
    let step = date::step(lab, host, &dated)?;

    // A maintainer wants a regression set against the release before it, whichever comparison has met it.
    let judgement = &finding.judgement;
    if let Some([good, _]) = &step
        && judgement.verdict == Verdict::Size
        && judgement.comparison.kind != Kind::DeadCode
        && good.words() != judgement.reference.build.words()
    {
        filing.last_good = Some(lab.compile(good, &finding.program)?);
    }

    filing.shown_witness = shortest_witness(env, finding)?;

    let is_newly_dated = filing.last_good.is_some() && finding.history.is_none();
    if !finding.has_had_its_passes_read() || is_newly_dated {
        filing.finding.explanation = with_passes_read(lab, host, filing, step.as_ref())?;
    }
    Ok(())
}

/// The witness that reads best among the largest few. The user's own code is shown only if they share it.
fn shortest_witness(env: &Env, finding: &Finding) -> Result<Option<(Witness, String)>> {
    let all = finding
        .testimony()
        .into_iter()
        .flat_map(|one| &one.witnesses);
    let may_show = |witness: &&Witness| !witness.function.is_own || env.settings.flags.share;

    let mut cuts = Vec::new();
    for witness in all.filter(may_show).take(WITNESSES_TO_CHOOSE_FROM) {
        let cut = witnesses::cut(env, finding, witness)?;
        cuts.extend(cut.map(|cut| (witness.clone(), cut.text().into_owned())));
    }
    Ok(cuts.into_iter().min_by_key(|(_, source)| source.len()))
}

fn with_passes_read(
    lab: &Lab,
    host: &Host,
    filing: &Filing,
    step: Option<&[Build; 2]>,
) -> Result<Option<Explanation>> {
    let finding = &filing.finding;
    let Some(mut explanation) = finding.explanation.clone() else {
        return Ok(None);
    };

    // A workspace can be a stranger's, and any of these may be tried.
    for closer in &explanation.closers {
        if !explain::are_known_flags(lab, &finding.judgement, &closer.culprit)? {
            return Ok(Some(explanation));
        }
    }

    let trial = Trial::new(lab, host, finding, filing.parent.as_deref());
    explain::decide(&trial, step, Reach::Culprit, &mut explanation)?;
    Ok(Some(explanation))
}

/// How to run a program so that its wrong code shows.
#[derive(Default)]
struct Runs {
    driver: Option<String>,
    inputs: Vec<Vec<String>>,
    opinion: Option<Opinion>,
    emulator: Option<Arc<Emulator>>,
}

/// There are no runs for any other verdict, or for a program that can't be run here.
fn wrong_code_runs(lab: &Lab, host: &Host, finding: &Finding) -> Result<Runs> {
    if finding.judgement.verdict != Verdict::WrongCode {
        return Ok(Runs::default());
    }
    let Ok(rig) = Rig::for_builds_of(lab, host, &finding.program, &finding.judgement)? else {
        return Ok(Runs::default());
    };

    let driver = rig.driver_source();
    let inputs = Standard::of(lab, host, &finding.program, &finding.judgement)?.inputs(&rig);
    let opinion = validate::opinion(lab, &host.installed, &rig, &inputs, &finding.judgement)?;

    Ok(Runs {
        driver,
        inputs,
        opinion: Some(opinion),
        emulator: rig.platform.emulator().cloned(),
    })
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
