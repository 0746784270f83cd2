//! Reducing by hand.

use std::path::Path;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::notebook::Notebook;
use super::{Env, Target, refuse_if_rejected};
use crate::commands;
use crate::config::Settings;
use crate::domain::{Build, Comparison, Finding, Threshold};
use crate::explain::Care;
use crate::reduce::external::Tool;
use crate::toolchain;
use crate::triage::{Case, Learnt, Triage, TriageStage};

/// How a reduction ended.
pub struct Reduction {
    pub start: Finding,
    /// The smallest so far. It is stored.
    pub best: Finding,
    /// Why it did not run to its end, if it did not.
    pub stopped: Option<anyhow::Error>,
}

/// `cvise`, `creduce`, or a command that the user has just typed. `builtin` is none.
pub fn reducer(env: &Env, command: &str) -> Result<Option<Tool>> {
    if command.trim() == "builtin" {
        return Ok(None);
    }

    let build = toolchain::anchor(Build::parse(command)?, Path::new("."));
    env.lab.trust.note_typed(build.words());
    Tool::new(build, env.settings.jobs(), &env.lab.trust).map(Some)
}

/// The one finding that a target stands for: its own, or a file's best.
pub fn finding_of(env: &Env, target: &Target) -> Result<Finding> {
    let program = match target {
        Target::Finding(finding) if !env.overrides_stored() => {
            return Ok(Finding::clone(finding));
        }
        Target::Finding(finding) => &finding.program,
        Target::Program(program) => program,
    };
    let mut judged = commands::check::check(env, program, None)?;
    // Wrong code shows only when it is run.
    commands::triage::validate(env, &mut judged)?;
    let best = super::chain::most_telling(judged).context("there is no comparison to make")?;
    refuse_if_rejected(&best)?;
    Ok(best)
}

/// Stores each step as it is reached, and tells `on_step` of it. It is an `Err` only if there was no step.
pub fn reduce(
    env: &Env,
    finding: &Finding,
    tool: Option<&Tool>,
    on_step: &(dyn Fn(&Finding) + Sync),
) -> Result<Reduction> {
    let case = Case {
        threshold: threshold_to_keep(&env.settings, &finding.judgement.comparison),
        ..Case::new(finding, commands::triage::parent_of(env, finding)?)
    };
    let triage = Triage {
        lab: &env.lab,
        host: &*env.machine.host(&env.lab, finding.program.language())?,
        known: &commands::triage::known_culprits(&env.workspace)?,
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
                *reached.lock() = Some((start.clone(), result.finding.id()))
            }
            Learnt::Finding(_) | Learnt::WrongCode { .. } => {}
        }
        Ok(())
    });

    let Some((start, best)) = reached.into_inner() else {
        return Err(ended.err().context("the reduction left nothing")?);
    };
    Ok(Reduction {
        start,
        best: env.workspace.store()?.finding(&best)?,
        stopped: ended.err(),
    })
}

/// On a file any growth is reported, but a gap of one byte would make no report.
fn threshold_to_keep(settings: &Settings, comparison: &Comparison) -> Threshold {
    match comparison.threshold {
        Threshold::ANY_GROWTH => settings.threshold(Threshold::for_campaign(comparison.kind), None),
        own => own,
    }
}
