//! Judges one program: a user's file, or one that is stored.

mod again;

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, bail};

use super::{Env, Purpose, comparisons, inbox, languages};
use crate::domain::{AnyId, Build, Comparison, Finding, Kind, Measurement, Problem, Program};
use crate::judge::{Judge, Subject};
use crate::language;
use crate::store::Keep;
use crate::toolchain::{self, Installed};

pub use again::{Rerun, rerun, rerun_all};

/// Judges a program under each comparison. Those of dead code apply only where there is a `parent`.
pub fn check(env: &Env, program: &Arc<Program>, parent: Option<&Program>) -> Result<Vec<Finding>> {
    let language = program.language();
    let mut comparisons = comparisons::for_language(env, language, Purpose::OneFile)?;
    let needs_no_parent = |comparison: &Comparison| comparison.kind != Kind::DeadCode;
    if parent.is_none() && comparisons.iter().any(needs_no_parent) {
        comparisons.retain(needs_no_parent);
    }

    let mut judge = Judge::for_reading(&env.settings.measure());
    let judgements = judge.judge_all(&env.lab, Subject { program, parent }, &comparisons)?;

    // The builds that rejected the file are tried out, since a mistyped flag is not its fault.
    let rejecting: Vec<Comparison> = judgements
        .iter()
        .filter(|judgement| judgement.rejection().is_some())
        .map(|judgement| Comparison {
            language,
            ..judgement.comparison.clone()
        })
        .collect();
    comparisons::try_out(env, &rejecting)?;

    Ok(judgements
        .into_iter()
        .map(|judgement| Finding::new(Arc::clone(program), judgement))
        .collect())
}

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

/// What the user means by `name`. A file wins over an id that is spelt the same.
pub fn target(env: &Env, name: &str, context: &[String]) -> Result<Target> {
    let path = Path::new(name);
    let looks_like_id = AnyId::parse(name).is_some();

    if looks_like_id && !path.is_file() {
        inbox::stored(&env.workspace, name)
    } else {
        Ok(Target::Program(load(env, path, context)?))
    }
}

/// The user's own file, with the arguments that they typed for it.
pub fn load(env: &Env, path: &Path, context: &[String]) -> Result<Arc<Program>> {
    if let Some(level) = context.iter().find(|word| word.starts_with("-O")) {
        bail!(Problem::new(
            format!("`{level}` after `--` would override the level of every build"),
            "leave it out; levels belong in --suspect and --reference"
        ));
    }
    comparisons::refuse_mistyped_level(context)?;

    let by_suffix = languages::of_file(path, &env.settings.languages());
    let language = env.settings.only_language.or(by_suffix);
    let context = toolchain::anchor_arguments(context, Path::new("."));

    let program = language::load(path, language, context)?;
    env.lab.trust.note_typed(program.context());
    Ok(Arc::new(program))
}

/// Stores findings and steps, after the programs that they came from.
pub fn save(env: &Env, ancestors: &[&Program], findings: &[Finding]) -> Result<()> {
    env.lab.trust.keep_typed();

    env.workspace.create()?.write(|writer| {
        for ancestor in ancestors {
            writer.put_program(ancestor)?;
        }
        for finding in findings {
            writer.put_finding(finding, Keep::Always)?;
        }
        Ok(())
    })
}

/// Stores a finding so that it can be worked on, but gives it no place in the inbox.
pub(super) fn save_as_step(env: &Env, finding: &Finding) -> Result<()> {
    env.lab.trust.keep_typed();
    env.workspace
        .create()?
        .write(|writer| writer.put_finding(finding, Keep::AsStep).map(drop))
}

/// The finding that shows most, among those of one program under several comparisons. The first
/// wins a tie. Fails if even that one was rejected.
pub(super) fn most_telling(judged: Vec<Finding>) -> Result<Finding> {
    let rank = |finding: &Finding| {
        let judgement = &finding.judgement;
        let was_compiled = judgement.rejection().is_none();
        let is_fair = judgement.comparison.kind != Kind::Cross;
        (
            Reverse(judgement.verdict),
            was_compiled,
            is_fair,
            judgement.gap(),
        )
    };

    let best = judged.into_iter().rev().max_by_key(rank);
    let best = best.context("there is no comparison to make")?;
    refuse_if_rejected(&best)?;
    Ok(best)
}

/// Fails, with the compiler's own words, if a build has rejected the finding's program.
pub fn refuse_if_rejected(finding: &Finding) -> Result<(), Problem> {
    let Some(side) = finding.judgement.rejection() else {
        return Ok(());
    };

    let file = &finding.program.main().name;
    let reason = side.message.as_deref().unwrap_or_default();
    let hint = side.hint.as_deref().unwrap_or(
        "correct the file, or pass what it needs after `--`, such as `-- -Iinclude -DX`",
    );
    Err(Problem::new(
        format!("`{}` gives no size for {file}: {reason}", side.build),
        hint,
    ))
}

/// One program on every installed compiler and level.
#[derive(Debug, Clone, Default)]
pub struct Matrix {
    /// Each compiler's name, and what it makes of the program at each of its levels.
    pub rows: Vec<(String, Vec<Measurement>)>,
}

pub fn matrix(env: &Env, program: &Program) -> Result<Matrix> {
    let installed = env.machine.installed(&env.lab, program.language())?;
    let builds: Vec<Build> = installed.iter().flat_map(Installed::builds).collect();

    let started = AtomicUsize::new(0);
    let measurements = env.lab.map(&builds, |build| {
        let done = started.fetch_add(1, Ordering::Relaxed);
        env.lab
            .control
            .report(format!("{done} of {}", builds.len()));
        env.lab.compile(build, program)
    })?;

    let mut measurements = measurements.into_iter();
    let mut rows = Vec::new();
    for compiler in installed {
        let cells = measurements.by_ref().take(compiler.levels.len()).collect();
        rows.push((compiler.name, cells));
    }
    Ok(Matrix { rows })
}
