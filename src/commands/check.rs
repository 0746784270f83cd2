//! Judging one program: a user's file, or a stored one again.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::comparisons::refuse_mistyped_level;
use super::{Hound, Purpose};
use crate::domain::{
    Build, Comparison, Finding, Judgement, Kind, Measurement, Program, Recheck, Threshold, Verdict,
    signed,
};
use crate::judge::{Judge, Subject};
use crate::store::{Keep, Store};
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

impl Hound {
    /// The user's own file, with the arguments that they typed for it.
    pub fn load(&self, path: &Path, context: &[String]) -> Result<Arc<Program>> {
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
        let custom = self
            .settings
            .languages()
            .into_iter()
            .find(|language| language.has_suffix(suffix));
        let context = toolchain::anchor_arguments(context, Path::new("."));
        let program = language::load(path, self.settings.only_language.or(custom), context)?;
        self.note_typed(program.context());
        Ok(Arc::new(program))
    }

    pub fn target(&self, name: &str, context: &[String]) -> Result<Target> {
        let looks_like_id = name.starts_with(['c', 'f', 'p', 'C', 'F', 'P'])
            && name[1..].chars().all(|c| c.is_ascii_hexdigit());
        match looks_like_id && !Path::new(name).is_file() {
            true => self.stored(name),
            false => Ok(Target::Program(self.load(Path::new(name), context)?)),
        }
    }

    /// Judges a program under each comparison. Those of dead code apply only where there is a `parent`.
    pub fn check(&self, program: &Arc<Program>, parent: Option<&Program>) -> Result<Vec<Finding>> {
        let mut comparisons = self.comparisons(program.language(), Purpose::OneFile)?;
        if parent.is_none()
            && comparisons
                .iter()
                .any(|comparison| comparison.kind != Kind::DeadCode)
        {
            comparisons.retain(|comparison| comparison.kind != Kind::DeadCode);
        }
        self.ensure_trusted([program.context()])?;
        let judgements =
            Judge::default().judge_all(&self.lab, Subject { program, parent }, &comparisons)?;
        // A mistyped flag is not the file's fault.
        let refused: Vec<Comparison> = judgements
            .iter()
            .filter(|judgement| judgement.rejection().is_some())
            .map(|judgement| Comparison {
                language: program.language(),
                ..judgement.comparison.clone()
            })
            .collect();
        self.try_out(&refused)?;
        Ok(judgements
            .into_iter()
            .map(|judgement| Finding::new(Arc::clone(program), judgement))
            .collect())
    }

    /// Stores findings and steps, after the programs that they came from.
    pub fn save(&self, ancestors: &[&Program], findings: &[Finding]) -> Result<()> {
        self.keep_typed();
        Store::create(self.dir())?.write(|writer| {
            ancestors
                .iter()
                .try_for_each(|ancestor| writer.put_program(ancestor))?;
            findings
                .iter()
                .try_for_each(|finding| writer.put_finding(finding, Keep::Always).map(drop))
        })
    }

    /// Compiles a finding again, with the builds that the flags name or else with its own. Its stored figures stay.
    pub fn rerun(&self, before: &Finding) -> Result<Rerun> {
        let store = self.store()?;
        let typed = if self.overrides_stored() {
            self.flagged_comparison(Purpose::OneFile)?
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
        let contexts = parent
            .iter()
            .chain([&before.program])
            .map(|program| program.context());
        self.ensure_trusted(comparison.builds().map(Build::words).chain(contexts))?;
        let lab = self.lab.measuring(before.judgement.measure.clone());
        let judgement = Judge::default().judge(
            &lab,
            Subject {
                program: &before.program,
                parent: parent.as_deref(),
            },
            &comparison,
        )?;
        let mut now = Finding {
            judgement,
            ..before.clone()
        };
        if before.judgement.verdict == Verdict::WrongCode {
            self.ensure_trusted(now.commands())?;
            validate::validate(
                &lab,
                &*self.host(before.program.language())?,
                std::slice::from_mut(&mut now),
            )?;
        }
        let mut recheck = Recheck::of(&before.judgement, &now.judgement);
        let was_compared = now.validation.checks.iter().any(|check| check == "outputs");
        if before.judgement.verdict == Verdict::WrongCode
            && recheck == Recheck::Fixed
            && !was_compared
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
        if comparison.same_builds(&before.judgement.comparison) && !self.is_read_only() {
            store.write(|writer| writer.note_recheck(before, recheck, &rerun.words()))?;
        }
        Ok(rerun)
    }

    /// The best finding of each cause that is not marked `fixed`. One that can't be compiled doesn't stop the rest.
    pub fn rerun_all(&self, mut each: impl FnMut(Result<Rerun>) -> Result<()>) -> Result<()> {
        let store = self.store()?;
        let causes: Vec<_> = store
            .causes()?
            .into_iter()
            .filter(|cause| cause.status != crate::domain::Status::Fixed)
            .collect();
        for (done, cause) in causes.iter().enumerate() {
            self.lab
                .control
                .report(format!("{done} of {}", causes.len()));
            let rerun = self
                .rerun(&store.finding(&cause.best)?)
                .with_context(|| format!("can't re-run {}", cause.id.short()));
            self.lab.control.check()?;
            each(rerun)?;
        }
        Ok(())
    }

    pub fn matrix(&self, program: &Program) -> Result<Matrix> {
        self.ensure_trusted([program.context()])?;
        let installed = self.installed(program.language())?;
        let builds: Vec<Build> = installed
            .iter()
            .flat_map(|one| one.levels.iter().map(|level| one.at(level)))
            .collect();
        let done = std::sync::atomic::AtomicUsize::new(0);
        let compile = |build: &Build| {
            self.lab.control.report(format!(
                "{} of {}",
                done.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
                builds.len()
            ));
            self.lab.compile(build, program)
        };
        let mut cells = self.lab.map(&builds, compile)?.into_iter();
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
}
