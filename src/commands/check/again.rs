//! Compiles stored findings again, to see whether they still hold.

use anyhow::{Context, Result};

use crate::commands::{Env, Purpose, comparisons, history, triage};
use crate::domain::{
    Check, Comparison, Finding, History, Judgement, Recheck, Status, Threshold, Verdict, signed,
};
use crate::judge::{Judge, Subject};

pub struct Rerun {
    pub before: Finding,
    pub now: Finding,
    pub recheck: Recheck,
    /// What the newer releases at hand make of it, where they were asked.
    pub history: Option<History>,
}

impl Rerun {
    pub fn words(&self) -> String {
        let now = describe(&self.now.judgement);
        let words = match self.recheck {
            Recheck::Holds => format!("holds: {now}"),
            recheck => {
                let before = describe(&self.before.judgement);
                format!("{recheck}: was {before}, now {now}")
            }
        };

        match self.fix() {
            Some(fix) => format!("{words}; {fix}"),
            None => words,
        }
    }

    /// `fixed in 22`, if a newer release than its own has mended it.
    pub fn fix(&self) -> Option<String> {
        self.history
            .as_ref()?
            .fix(self.before.judgement.blamed().compiler.family)
    }
}

/// How a build failed, or else the two sizes.
fn describe(judgement: &Judgement) -> String {
    if let Some(side) = judgement.failed().or(judgement.rejection()) {
        let message = side.message.as_deref().unwrap_or_default();
        return format!("{}: {message}", side.outcome);
    }

    let Some((suspect, reference)) = judgement.sizes() else {
        return String::new();
    };
    let gap = signed(judgement.gap().unwrap_or(0));
    format!("{suspect} against {reference} ({gap} B)")
}

/// Compiles a finding again, with the builds that the flags name or else with its own. Its stored
/// figures stay. With its own builds, it is also tried on any newer release that it has not met.
pub fn rerun(env: &Env, before: &Finding) -> Result<Rerun> {
    let store = env.workspace.store()?;
    let comparison = comparison_for_rerun(env, before)?;
    let parent_id = before.judgement.against.as_ref();
    let parent = parent_id.map(|id| store.program(id)).transpose()?;

    let subject = Subject {
        program: &before.program,
        parent: parent.as_deref(),
    };
    let mut judge = Judge::for_reading(&before.judgement.measure);
    let mut now = Finding {
        judgement: judge.judge(&env.lab, subject, &comparison)?,
        ..before.clone()
    };
    if before.judgement.verdict == Verdict::WrongCode {
        triage::validate(env, std::slice::from_mut(&mut now))?;
    }

    let recheck = what_changed(before, &now);
    if recheck != Recheck::Holds {
        now.explanation = None;
        now.history = None;
        now.commit = None;
    }

    let has_same_builds = comparison.same_builds(&before.judgement.comparison);
    let history = if has_same_builds {
        history::try_newer_releases(env, before)?
    } else {
        None
    };
    let rerun = Rerun {
        before: before.clone(),
        now,
        recheck,
        history,
    };

    if has_same_builds && !env.workspace.is_read_only() {
        store.write(|writer| writer.note_recheck(before, recheck, &rerun.words()))?;
    }
    Ok(rerun)
}

/// Re-runs the best finding of each cause that is not marked `fixed`. One that can't be compiled
/// doesn't stop the rest.
pub fn rerun_all(env: &Env, mut each: impl FnMut(Result<Rerun>) -> Result<()>) -> Result<()> {
    let store = env.workspace.store()?;
    let mut causes = store.causes()?;
    causes.retain(|cause| cause.status != Status::Fixed);

    for (done, cause) in causes.iter().enumerate() {
        env.lab
            .control
            .report(format!("{done} of {}", causes.len()));

        let best = store.finding(&cause.best)?;
        let result =
            rerun(env, &best).with_context(|| format!("can't re-run {}", cause.id.short()));
        env.lab.control.check()?;
        each(result)?;
    }
    Ok(())
}

fn comparison_for_rerun(env: &Env, before: &Finding) -> Result<Comparison> {
    if env.overrides_stored()
        && let Some(typed) = comparisons::flagged_comparison(env, Purpose::OneFile)?
    {
        return Ok(typed);
    }

    // A finding is fixed only when no growth is left. A step below its threshold stays a step.
    let stored = &before.judgement.comparison;
    if before.is_found() {
        Ok(stored.with_threshold(Threshold::ANY_GROWTH))
    } else {
        Ok(stored.clone())
    }
}

fn what_changed(before: &Finding, now: &Finding) -> Recheck {
    let recheck = Recheck::of(&before.judgement, &now.judgement);
    let was_wrong_code = before.judgement.verdict == Verdict::WrongCode;
    let has_compared_outputs = now.validation.checks.contains(&Check::Outputs);

    if recheck == Recheck::Fixed && was_wrong_code && !has_compared_outputs {
        // The program could not be run here, which is no sign that the compiler is mended.
        Recheck::Changed
    } else {
        recheck
    }
}
