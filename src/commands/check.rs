//! Judging one program: a user's file, or a stored one again.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::comparisons::refuse_mistyped_level;
use super::{Env, Purpose};
use crate::commands;
use crate::domain::{
    AnyId, Build, Check, Comparison, Finding, Judgement, Kind, Measurement, Program, Recheck,
    Threshold, Verdict, signed,
};
use crate::judge::{Judge, Subject};
use crate::store::Keep;
use crate::toolchain::Installed;
use crate::{language, toolchain, validate};

/// What `FILE|ID` names.
#[derive(Clone)]
pub enum Target {
    /// A file, or a stored program that has not been judged.
    Program(Arc<Program>),
    Finding(Box<Finding>),
}

impl Target {
    pub fn program(&self) -> &Arc<Program> {
        match self {
            Self::Program(program) => program,
            Self::Finding(finding) => &finding.program,
        }
    }
}

pub struct Rerun {
    pub before: Finding,
    pub now: Finding,
    pub recheck: Recheck,
}

impl Rerun {
    pub fn words(&self) -> String {
        let state = |judgement: &Judgement| match (
            judgement.sizes(),
            judgement.failed().or(judgement.rejection()),
        ) {
            (_, Some(side)) => format!(
                "{}: {}",
                side.outcome,
                side.message.as_deref().unwrap_or_default()
            ),
            (sizes, None) => sizes
                .map(|(ours, theirs)| {
                    format!(
                        "{ours} against {theirs} ({} B)",
                        signed(judgement.gap().unwrap_or(0))
                    )
                })
                .unwrap_or_default(),
        };
        match self.recheck {
            Recheck::Holds => format!("holds: {}", state(&self.now.judgement)),
            recheck => format!(
                "{recheck}: was {}, now {}",
                state(&self.before.judgement),
                state(&self.now.judgement)
            ),
        }
    }
}

/// One program on every installed compiler and level.
#[derive(Debug, Clone, Default)]
pub struct Matrix {
    pub rows: Vec<(String, Vec<Measurement>)>,
}

/// The user's own file, with the arguments that they typed for it.
pub fn load(env: &Env, path: &Path, context: &[String]) -> Result<Arc<Program>> {
    if let Some(level) = context.iter().find(|word| word.starts_with("-O")) {
        anyhow::bail!(crate::domain::Problem::new(
            format!("`{level}` after `--` would override the level of every build"),
            "leave it out; levels belong in --suspect and --reference"
        ));
    }
    refuse_mistyped_level(context)?;
    let suffix = path
        .extension()
        .and_then(|suffix| suffix.to_str())
        .unwrap_or_default();
    let custom = env
        .settings
        .languages()
        .into_iter()
        .find(|language| language.has_suffix(suffix));
    let context = toolchain::anchor_arguments(context, Path::new("."));
    let program = language::load(path, env.settings.only_language.or(custom), context)?;
    env.lab.trust.note_typed(program.context());
    Ok(Arc::new(program))
}

pub fn target(env: &Env, name: &str, context: &[String]) -> Result<Target> {
    let looks_like_id = AnyId::parse(name).is_some();
    match looks_like_id && !Path::new(name).is_file() {
        true => commands::inbox::stored(&env.workspace, name),
        false => Ok(Target::Program(load(env, Path::new(name), context)?)),
    }
}

/// Judges a program under each comparison. Those of dead code apply only where there is a `parent`.
pub fn check(env: &Env, program: &Arc<Program>, parent: Option<&Program>) -> Result<Vec<Finding>> {
    let mut comparisons =
        commands::comparisons::comparisons(env, program.language(), Purpose::OneFile)?;
    if parent.is_none()
        && comparisons
            .iter()
            .any(|comparison| comparison.kind != Kind::DeadCode)
    {
        comparisons.retain(|comparison| comparison.kind != Kind::DeadCode);
    }

    let judgements = Judge::for_reading(&env.settings.measure()).judge_all(
        &env.lab,
        Subject { program, parent },
        &comparisons,
    )?;
    // A mistyped flag is not the file's fault.
    let refused: Vec<Comparison> = judgements
        .iter()
        .filter(|judgement| judgement.rejection().is_some())
        .map(|judgement| Comparison {
            language: program.language(),
            ..judgement.comparison.clone()
        })
        .collect();
    commands::comparisons::try_out(env, &refused)?;
    Ok(judgements
        .into_iter()
        .map(|judgement| Finding::new(Arc::clone(program), judgement))
        .collect())
}

/// Stores findings and steps, after the programs that they came from.
pub fn save(env: &Env, ancestors: &[&Program], findings: &[Finding]) -> Result<()> {
    env.lab.trust.keep_typed();
    env.workspace.create()?.write(|writer| {
        ancestors
            .iter()
            .try_for_each(|ancestor| writer.put_program(ancestor))?;
        findings
            .iter()
            .try_for_each(|finding| writer.put_finding(finding, Keep::Always).map(drop))
    })
}

/// Compiles a finding again, with the builds that the flags name or else with its own. Its stored figures stay.
pub fn rerun(env: &Env, before: &Finding) -> Result<Rerun> {
    let store = env.workspace.store()?;
    let typed = if env.overrides_stored() {
        commands::comparisons::flagged_comparison(env, Purpose::OneFile)?
    } else {
        None
    };
    // A finding is fixed only when no growth is left. A step below its threshold stays a step.
    let own = &before.judgement.comparison;
    let threshold = if before.is_found() {
        Threshold::ANY_GROWTH
    } else {
        own.threshold
    };
    let comparison = typed.unwrap_or_else(|| own.with_threshold(threshold));
    let parent = before
        .judgement
        .against
        .as_ref()
        .map(|id| store.program(id))
        .transpose()?;
    let subject = Subject {
        program: &before.program,
        parent: parent.as_deref(),
    };
    let judgement =
        Judge::for_reading(&before.judgement.measure).judge(&env.lab, subject, &comparison)?;
    let mut now = Finding {
        judgement,
        ..before.clone()
    };
    if before.judgement.verdict == Verdict::WrongCode {
        validate::validate(
            &env.lab,
            &*env.machine.host(&env.lab, before.program.language())?,
            std::slice::from_mut(&mut now),
        )?;
    }
    let mut recheck = Recheck::of(&before.judgement, &now.judgement);
    let was_compared = now.validation.checks.contains(&Check::Outputs);
    if before.judgement.verdict == Verdict::WrongCode && recheck == Recheck::Fixed && !was_compared
    {
        // It could not be run here, which is no sign that it is mended.
        recheck = Recheck::Changed;
    }
    if recheck != Recheck::Holds {
        now.explanation = None;
    }
    let rerun = Rerun {
        before: before.clone(),
        now,
        recheck,
    };
    if comparison.same_builds(&before.judgement.comparison) && !env.workspace.is_read_only() {
        store.write(|writer| writer.note_recheck(before, recheck, &rerun.words()))?;
    }
    Ok(rerun)
}

/// The best finding of each cause that is not marked `fixed`. One that can't be compiled doesn't stop the rest.
pub fn rerun_all(env: &Env, mut each: impl FnMut(Result<Rerun>) -> Result<()>) -> Result<()> {
    let store = env.workspace.store()?;
    let causes: Vec<_> = store
        .causes()?
        .into_iter()
        .filter(|cause| cause.status != crate::domain::Status::Fixed)
        .collect();
    for (done, cause) in causes.iter().enumerate() {
        env.lab
            .control
            .report(format!("{done} of {}", causes.len()));
        let rerun = rerun(env, &store.finding(&cause.best)?)
            .with_context(|| format!("can't re-run {}", cause.id.short()));
        env.lab.control.check()?;
        each(rerun)?;
    }
    Ok(())
}

pub fn matrix(env: &Env, program: &Program) -> Result<Matrix> {
    let installed = env.machine.installed(&env.lab, program.language())?;
    let builds: Vec<Build> = installed.iter().flat_map(Installed::builds).collect();
    let done = std::sync::atomic::AtomicUsize::new(0);
    let compile = |build: &Build| {
        env.lab.control.report(format!(
            "{} of {}",
            done.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
            builds.len()
        ));
        env.lab.compile(build, program)
    };
    let mut cells = env.lab.map(&builds, compile)?.into_iter();
    Ok(Matrix {
        rows: installed
            .iter()
            .map(|one| {
                (
                    one.name.clone(),
                    cells.by_ref().take(one.levels.len()).collect(),
                )
            })
            .collect(),
    })
}
