//! Dates findings at the user's request, and gets the releases that a better date needs.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::notebook::Notebook;
use super::toolchains::{self, Toolchain};
use super::{Env, Target, check, triage};
use crate::date::{self, Dated, Sweep};
use crate::domain::{
    Cause, CauseId, Finding, FindingId, History, Problem, Program, Verdict, version_numbers,
};
use crate::explain::Care;
use crate::triage::{Case, Learnt, Triage, TriageStage};

/// So many stored findings are in memory at once, and share their compiles.
const GROUP: usize = 50;

/// How far to go for a date.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reach {
    /// Whether point releases are tried too.
    pub narrows: bool,
    /// Whether the releases that are missing are downloaded.
    pub installs: bool,
}

/// A finding and its history. The finding lacks that history if it tells nothing.
pub struct Dating {
    pub finding: Finding,
    pub history: History,
    pub is_stored: bool,
}

/// A stored finding is dated with all of its cause, and that is stored. A file gets one history for
/// each family and target on which it is a finding.
pub fn history(
    env: &Env,
    target: &Target,
    parent: Option<&Program>,
    reach: Reach,
) -> Result<Vec<Dating>> {
    if let Target::Finding(stored) = target
        && !env.overrides_stored()
    {
        return Ok(vec![date_stored(env, stored, reach)?]);
    }

    let mut judged = check::check(env, target.program(), parent)?;
    // Wrong code shows only when it is run.
    triage::validate(env, &mut judged)?;

    let mut datings = Vec::new();
    for finding in one_for_each_line(judged)? {
        let parent = parent.filter(|_| finding.judgement.against.is_some());
        datings.push(date_as_far_as(env, finding, parent, reach)?);
    }
    Ok(datings)
}

/// The most telling finding of each family and target or, if there is none, the most telling step.
fn one_for_each_line(judged: Vec<Finding>) -> Result<Vec<Finding>> {
    let mut lines: Vec<Vec<Finding>> = Vec::new();
    for finding in judged.iter().filter(|finding| finding.is_found()) {
        let compiler = &finding.judgement.blamed().compiler;
        let is_its_line =
            |line: &&mut Vec<Finding>| line[0].judgement.blamed().compiler.is_same_line(compiler);

        match lines.iter_mut().find(is_its_line) {
            Some(line) => line.push(finding.clone()),
            None => lines.push(vec![finding.clone()]),
        }
    }

    if lines.is_empty() {
        lines.push(judged);
    }
    lines.into_iter().map(check::most_telling).collect()
}

fn date_stored(env: &Env, stored: &Finding, reach: Reach) -> Result<Dating> {
    check::refuse_if_rejected(stored)?;
    let parent = triage::trusted_parent(&env.workspace, &env.lab, stored)?;
    let mut dating = date_as_far_as(env, stored.clone(), parent.as_deref(), reach)?;
    dating.is_stored = true;

    if env.workspace.is_read_only() {
        // Its cause stays what it was.
        dating.finding = stored.clone();
    } else if dating.history.is_informative() {
        // It goes last, since a cause that is emptied leads to where its last finding went.
        if stored.is_found() {
            date_others_of(env, &stored.cause(), &stored.id())?;
        }
        Notebook::new(env).note(&Learnt::Finding(&dating.finding))?;
        dating.finding = env.workspace.store()?.finding(&stored.id())?;
    }
    Ok(dating)
}

/// An undated finding can't share a row with dated ones. So where a dated cause has its culprit, its
/// own cause is dated too. Gives the finding as it is stored then.
pub(super) fn date_if_alike(env: &Env, stored: Finding) -> Result<Finding> {
    if stored.history.is_some() || stored.culprit().is_none() {
        return Ok(stored);
    }
    let store = env.workspace.store()?;
    let similarity = stored.key().similarity();

    let is_alike = |cause: &Cause| cause.history.is_some() && cause.key.similarity() == similarity;
    if !store.causes()?.iter().any(is_alike) {
        return Ok(stored);
    }

    let id = stored.id();
    date_others_of(env, &store.finding(&id)?.cause(), &id)?;
    date_in_batches(env, std::slice::from_ref(&id))?;
    store.finding(&id)
}

fn date_others_of(env: &Env, cause: &CauseId, dated: &FindingId) -> Result<()> {
    let rows = env.workspace.store()?.findings_of(cause)?;

    let mut ids: Vec<FindingId> = rows.into_iter().rev().map(|row| row.id).collect();
    ids.retain(|id| id != dated);
    date_in_batches(env, &ids)
}

fn date_as_far_as(
    env: &Env,
    finding: Finding,
    parent: Option<&Program>,
    reach: Reach,
) -> Result<Dating> {
    let mut dating = Dating {
        history: History::default(),
        finding,
        is_stored: false,
    };
    let family = dating.finding.judgement.blamed().compiler.family;
    sweep(env, &mut dating, parent, Sweep::Thorough)?;

    let missing = dating.history.missing(family);
    if reach.installs && !missing.is_empty() {
        let mut between = available_between(env, &dating)?;
        between.retain(|toolchain| missing.iter().any(|major| major == toolchain.major()));

        let mut specs: Vec<_> = between.iter().map(Toolchain::major_spec).collect();
        specs.dedup();
        toolchains::install(env, &specs, |_| Ok(()))?;
        sweep(env, &mut dating, parent, Sweep::Thorough)?;
    }

    if reach.narrows {
        sweep(env, &mut dating, parent, Sweep::Narrowed)?;
    }
    if reach.narrows && reach.installs {
        narrow_by_installing(env, &mut dating, parent)?;
    }
    Ok(dating)
}

/// Installs the point releases before the first bad one, the oldest first, until one is bad. Most
/// faults come with a major release, so the first most often is.
fn narrow_by_installing(env: &Env, dating: &mut Dating, parent: Option<&Program>) -> Result<()> {
    let family = dating.finding.judgement.blamed().compiler.family;

    for toolchain in available_between(env, dating)? {
        let Some(first_bad) = &dating.history.first_bad else {
            break;
        };
        let is_earlier_point = toolchain.major() == family.major_of(first_bad)
            && version_numbers(&toolchain.version) < version_numbers(first_bad);

        if is_earlier_point {
            toolchains::install(env, &[toolchain.spec()], |_| Ok(()))?;
            sweep(env, dating, parent, Sweep::Narrowed)?;
        }
    }
    Ok(())
}

/// What conda-forge has between the last good release and the first bad one.
fn available_between(env: &Env, dating: &Dating) -> Result<Vec<Toolchain>> {
    let family = dating.finding.judgement.blamed().compiler.family;

    match (&dating.history.last_good, &dating.history.first_bad) {
        (Some(good), Some(bad)) => toolchains::available_between(env, family, [good, bad]),
        _ => Ok(Vec::new()),
    }
}

fn sweep(env: &Env, dating: &mut Dating, parent: Option<&Program>, sweep: Sweep) -> Result<()> {
    env.lab.control.report("trying each release");
    dating.history = try_releases(
        env,
        Dated {
            finding: &dating.finding,
            parent,
        },
        sweep,
    )?;

    if dating.history.is_informative() {
        dating.finding.history = Some(dating.history.clone());
    }
    Ok(())
}

/// The history of a stored finding on the releases at hand. Nothing is stored.
pub fn look(env: &Env, finding: &Finding, sweep: Sweep) -> Result<History> {
    let parent = triage::trusted_parent(&env.workspace, &env.lab, finding)?;
    try_releases(
        env,
        Dated {
            finding,
            parent: parent.as_deref(),
        },
        sweep,
    )
}

fn try_releases(env: &Env, dated: Dated, sweep: Sweep) -> Result<History> {
    if let Some(obstacle) = date::obstacle(&dated.finding.judgement) {
        bail!(Problem::new(
            format!("it can't be dated, since {obstacle}"),
            "name a release of a compiler with --suspect, such as 'gcc-14 -Os'"
        ));
    }

    let host = env
        .machine
        .host(&env.lab, dated.finding.program.language())?;
    date::date(&env.lab, &host, dated, sweep)
}

/// Tries a stored finding on any newer release that it has not met, and gives its history then.
///
/// That is stored only for a finding that has a date, since it leaves that in its cause.
pub(super) fn try_newer_releases(env: &Env, finding: &Finding) -> Result<Option<History>> {
    let host = env.machine.host(&env.lab, finding.program.language())?;
    if finding.judgement.verdict == Verdict::None
        || !date::is_due(&env.lab, &host, finding, Sweep::Newer)?
    {
        return Ok(finding.history.clone());
    }

    let history = look(env, finding, Sweep::Newer)?;
    if finding.history.is_some() && !env.workspace.is_read_only() {
        let dated = Finding {
            history: Some(history.clone()),
            ..finding.clone()
        };
        Notebook::new(env).note(&Learnt::Finding(&dated))?;
    }
    Ok(Some(history).filter(History::is_informative))
}

/// Dates every finding of the workspace that has not met all the releases at hand, and gives the
/// causes that there are then.
pub fn date_all(env: &Env) -> Result<Vec<Cause>> {
    let store = env.workspace.store()?;

    date_in_batches(env, &store.order_of_dating()?)?;
    store.causes()
}

/// Dates those of the stored findings that are due, in this order, and stores that.
pub(super) fn date_in_batches(env: &Env, ids: &[FindingId]) -> Result<()> {
    let store = env.workspace.store()?;

    for (number, group) in ids.chunks(GROUP).enumerate() {
        if ids.len() > GROUP {
            env.lab
                .control
                .report(format!("{} of {} findings", number * GROUP, ids.len()));
        }

        let mut due: Vec<(Finding, Option<Arc<Program>>)> = Vec::new();
        for id in group {
            let finding = store.finding(id)?;
            let host = env.machine.host(&env.lab, finding.program.language())?;
            if date::is_due(&env.lab, &host, &finding, Sweep::Screened)? {
                let parent = triage::trusted_parent(&env.workspace, &env.lab, &finding)?;
                due.push((finding, parent));
            }
        }

        for of_language in
            due.chunk_by(|(a, _), (b, _)| a.program.language() == b.program.language())
        {
            date_together(env, of_language)?;
        }
    }
    Ok(())
}

fn date_together(env: &Env, findings: &[(Finding, Option<Arc<Program>>)]) -> Result<()> {
    let cases: Vec<Case> = findings
        .iter()
        .map(|(finding, parent)| Case::new(finding, parent.clone()))
        .collect();
    let triage = Triage {
        lab: &env.lab,
        host: &*env
            .machine
            .host(&env.lab, findings[0].0.program.language())?,
        suite: &env.suite,
        known: &[],
        care: Care::Routine,
        tool: None,
    };

    let notebook = Notebook::new(env);
    triage.run(TriageStage::Date, &cases, &|_, learnt| {
        notebook.note(&learnt)
    })
}
