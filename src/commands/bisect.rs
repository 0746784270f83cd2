//! Bisects findings in the user's checkout of a compiler, and stores their commits.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Env, Target, check, comparisons, reduce, triage};
use crate::bisect::{self, Subject};
pub use crate::bisect::{Answer, Recipe};
use crate::date::Dated;
use crate::domain::{CauseId, Comparison, Finding, Kind, Problem, Program, Validity};
use crate::judge::Judge;
use crate::store::Keep;
use crate::toolchain::launcher;

/// What came of bisecting one finding. If it has a first bad commit, the finding has that too.
pub struct Bisected {
    pub finding: Finding,
    pub answer: Answer,
    pub is_stored: bool,
}

impl Bisected {
    pub fn words(&self) -> String {
        match &self.answer {
            Answer::FirstBad(commit) => format!("first bad commit: {commit}"),
            Answer::NotInRange(why) => format!("not in this range: {why}"),
            Answer::OneOf(commits) => {
                let listed: Vec<String> = commits.iter().map(ToString::to_string).collect();
                format!(
                    "skipped commits hide which of these it is: {}",
                    listed.join(", ")
                )
            }
        }
    }
}

/// The best finding of each of these causes.
pub fn best_of(env: &Env, causes: &[CauseId]) -> Result<Vec<Target>> {
    let store = env.workspace.store()?;
    let best = |id| {
        Ok(Target::Finding(Box::new(
            store.finding(&store.cause(id)?.best)?,
        )))
    };
    causes.iter().map(best).collect()
}

/// The best finding of each cause that is still to be dealt with.
pub fn open_causes(env: &Env) -> Result<Vec<Target>> {
    let mut causes = env.workspace.store()?.causes()?;
    causes.retain(|cause| cause.status.is_active() && cause.validity != Validity::Undefined);

    let ids: Vec<CauseId> = causes.into_iter().map(|cause| cause.id).collect();
    best_of(env, &ids)
}

/// Bisects all the targets together. The commit of each stored one is stored.
pub fn bisect(env: &Env, recipe: &Recipe, targets: &[Target]) -> Result<Vec<Bisected>> {
    if targets.is_empty() {
        bail!(Problem::new(
            "there is no open cause to bisect",
            "name a file or an id"
        ));
    }

    let mut prepared = Vec::new();
    for target in targets {
        let finding = finding_of(env, target)?;
        let parent = triage::trusted_parent(&env.workspace, &env.lab, &finding)?;
        let host = env.machine.host(&env.lab, finding.program.language())?;
        prepared.push((finding, parent, host));
    }
    let subjects: Vec<Subject> = prepared
        .iter()
        .map(|(finding, parent, host)| Subject {
            dated: Dated {
                finding,
                parent: parent.as_deref(),
            },
            host,
        })
        .collect();
    let answers = bisect::bisect(&env.lab, recipe, &subjects)?;

    let mut all = Vec::new();
    for ((target, (mut finding, ..)), answer) in targets.iter().zip(prepared).zip(answers) {
        if let Answer::FirstBad(commit) = &answer {
            finding.commit = Some(commit.clone());
        }
        all.push(Bisected {
            finding,
            answer,
            is_stored: matches!(target, Target::Finding(_)) && !env.overrides_stored(),
        });
    }

    if !env.workspace.is_read_only() {
        store_commits(env, &mut all)?;
    }
    Ok(all)
}

fn store_commits(env: &Env, all: &mut [Bisected]) -> Result<()> {
    let is_news = |one: &Bisected| one.is_stored && matches!(one.answer, Answer::FirstBad(_));
    if !all.iter().any(is_news) {
        return Ok(());
    }

    let store = env.workspace.store()?;
    for bisected in all.iter().filter(|one| is_news(one)) {
        // Triage may have learnt more of it in the hours since it was read.
        let finding = Finding {
            commit: bisected.finding.commit.clone(),
            ..store.finding(&bisected.finding.id())?
        };
        store.write(|writer| {
            writer.put_finding(&finding, Keep::Always)?;
            writer.join_by_commit(&finding.id())
        })?;
    }

    // Each may be in another cause now.
    for bisected in all.iter_mut().filter(|one| one.is_stored) {
        bisected.finding = store.finding(&bisected.finding.id())?;
    }
    Ok(())
}

fn finding_of(env: &Env, target: &Target) -> Result<Finding> {
    let flags = &env.settings.flags;
    let is_compared = !flags.references.is_empty()
        || (flags.suspect.is_none() && env.settings.names_comparisons());

    match target {
        Target::Finding(stored) if !env.overrides_stored() => {
            check::refuse_if_rejected(stored)?;
            Ok(Finding::clone(stored))
        }
        _ if is_compared => reduce::finding_of(env, target),
        _ => with_flags_alone(env, target.program()),
    }
}

/// A fault of the checkout need not show in any installed compiler. So a file that has no
/// comparison is set against itself, which only says what flags to compile it with: those of
/// `--suspect`, or else the size level.
fn with_flags_alone(env: &Env, program: &Arc<Program>) -> Result<Finding> {
    let language = program.language();
    let installed = env.machine.installed(&env.lab, language)?;
    let Some(stand_in) = installed.first() else {
        bail!(comparisons::no_compiler(language));
    };

    let build = match &env.settings.flags.suspect {
        Some(typed) => {
            let typed = comparisons::typed_build(&env.lab, typed)?;
            if env.lab.is_installed(&typed) {
                typed
            } else {
                launcher::with_compiler(&typed, &stand_in.name)
            }
        }
        None => stand_in.smallest(),
    };
    let comparison = Comparison {
        language,
        ..Comparison::new(Kind::Version, build.clone(), vec![build])
    };

    let mut judge = Judge::new(&env.settings.measure());
    let judgement = judge.judge(&env.lab, program.as_ref().into(), &comparison)?;
    Ok(Finding::new(Arc::clone(program), judgement))
}
