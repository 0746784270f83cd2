//! Reduces one finding at the user's request.

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::notebook::Notebook;
use super::{Env, Target, check, comparisons, history, triage};
use crate::config::Settings;
use crate::domain::{Comparison, Finding, Threshold};
use crate::explain::Care;
use crate::reduce::external::Tool;
use crate::triage::{Case, Learnt, Triage, TriageStage};

/// How a reduction ended.
pub struct Reduction {
    pub start: Finding,
    /// The smallest finding so far. It is stored.
    pub best: Finding,
    /// Why the reduction did not run to its end, if it did not.
    pub stopped: Option<anyhow::Error>,
}

/// Stores each step as it is reached, and tells `on_step` of it. Fails only if there was no step.
pub fn reduce(
    env: &Env,
    finding: &Finding,
    tool: Option<&Tool>,
    on_step: &(dyn Fn(&Finding) + Sync),
) -> Result<Reduction> {
    let parent = triage::trusted_parent(&env.workspace, &env.lab, finding)?;
    let case = Case {
        threshold: threshold_to_keep(&env.settings, &finding.judgement.comparison),
        ..Case::new(finding, parent)
    };
    let triage = Triage {
        lab: &env.lab,
        host: &*env.machine.host(&env.lab, finding.program.language())?,
        suite: &env.suite,
        known: &triage::known_culprits(&env.workspace)?,
        care: Care::Thorough,
        tool,
    };

    let notebook = Notebook::new(env);
    let reached = Mutex::new(None);
    let ended = triage.run(TriageStage::Reduce, &[case], &|_, learnt| {
        notebook.note(&learnt)?;
        match learnt {
            Learnt::Step { step, .. } => on_step(&step.finding),
            Learnt::Reduced { start, result } => {
                *reached.lock() = Some((start.clone(), result.finding.id()));
            }
            Learnt::Finding(_) | Learnt::WrongCode { .. } => {}
        }
        Ok(())
    });

    let stopped = ended.err();
    let Some((start, best)) = reached.into_inner() else {
        return Err(stopped.context("the reduction left nothing")?);
    };

    let mut best = env.workspace.store()?.finding(&best)?;
    if stopped.is_none() {
        best = history::date_if_alike(env, best)?;
    }
    Ok(Reduction {
        start,
        best,
        stopped,
    })
}

/// The reducer that the user has just typed: `cvise`, `creduce` or a command. `builtin` is `None`.
pub fn reducer(env: &Env, command: &str) -> Result<Option<Tool>> {
    if command.trim() == "builtin" {
        return Ok(None);
    }

    let build = comparisons::typed_build(&env.lab, command)?;
    Tool::new(build, env.settings.jobs(), &env.lab.trust).map(Some)
}

/// The one finding that a target stands for: its own, or a file's best.
pub fn finding_of(env: &Env, target: &Target) -> Result<Finding> {
    if let Target::Finding(finding) = target
        && !env.overrides_stored()
    {
        return Ok(Finding::clone(finding));
    }

    let mut judged = check::check(env, target.program(), None)?;
    // Wrong code shows only when it is run.
    triage::validate(env, &mut judged)?;
    check::most_telling(judged)
}

/// On a file any growth is reported, but a gap that is reduced to one byte would make no report.
fn threshold_to_keep(settings: &Settings, comparison: &Comparison) -> Threshold {
    if comparison.threshold == Threshold::ANY_GROWTH {
        settings.threshold(Threshold::for_campaign(comparison.kind), None)
    } else {
        comparison.threshold
    }
}
