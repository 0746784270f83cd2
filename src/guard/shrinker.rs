//! Runs the built-in reducer or an outside tool with a guard as its test, and keeps the best step.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, bail};
use parking_lot::{Mutex, MutexGuard};

use super::{Guard, Refusal, Step};
use crate::domain::{Finding, Judgement, Problem, Program};
use crate::process::Control;
use crate::reduce::external::Tool;
use crate::reduce::{self, Confirmation, Hints, Test};
use crate::size;
use crate::toolchain::source;

/// How many of the functions that grew are tried on their own.
const FOCUSED: usize = 3;

pub struct Shrinker<'a> {
    pub guard: Guard<'a>,
    /// The bytes of the source at the start.
    first_length: usize,
    best: Mutex<Step>,
    /// Hears of each step as it becomes the best.
    on_step: &'a (dyn Fn(&Step) -> Result<()> + Sync),
}

/// How far the built-in reducer goes.
#[derive(Clone, Copy)]
pub enum Goal {
    Smallest,
    /// It stops once the source has no more than these.
    Bytes(usize),
}

impl<'a> Shrinker<'a> {
    pub fn new(
        guard: Guard<'a>,
        start: Step,
        on_step: &'a (dyn Fn(&Step) -> Result<()> + Sync),
    ) -> Self {
        Self {
            guard,
            first_length: start.length(),
            best: Mutex::new(start),
            on_step,
        }
    }

    pub fn best(&self) -> MutexGuard<'_, Step> {
        self.best.lock()
    }

    pub fn into_best(self) -> Step {
        self.best.into_inner()
    }

    /// Runs the built-in reducer on the best step.
    pub fn shrink(&mut self, goal: Goal) -> Result<()> {
        let enough = match goal {
            Goal::Smallest => 0,
            Goal::Bytes(bytes) => bytes,
        };

        loop {
            let from = self.best().finding.clone();
            self.report_progress(from.program.source().len());
            self.guard.stop_batching_if_misled(&from.program)?;
            let hints = Hints {
                functions: grown_functions(&from.judgement),
                flattened: self.flat_forms(&from)?,
                enough,
            };
            let reached = reduce::reduce(&from.program, self, &hints)?;
            if enough > 0 {
                return Ok(());
            }

            // It may get further if it can now do without its headers, or if batches have held it
            // back.
            let has_shrunk = reached.source().len() < from.program.source().len();
            let may_flatten_now = has_shrunk && !reached.headers().is_empty();
            if !may_flatten_now && !self.guard.stop_batching_if_misled(&reached)? {
                return Ok(());
            }
        }
    }

    /// The forms of a finding's program that have its headers inlined, the simplest first.
    fn flat_forms(&self, finding: &Finding) -> Result<Vec<Program>> {
        let Some(flat) = self.flatten(finding)? else {
            return Ok(Vec::new());
        };

        // A program that runs clean only on its own driver's inputs keeps that driver, and once it
        // is small may do without.
        let program = &finding.program;
        let has_other_headers = program.headers().len() > 1;
        let Some(driver) = program.own_driver().filter(|_| has_other_headers) else {
            return Ok(vec![flat]);
        };

        let with_driver = Program::new(
            flat.language(),
            flat.main().clone(),
            vec![driver.clone()],
            flat.context().to_vec(),
            flat.origin.clone(),
        );
        Ok(vec![flat, with_driver])
    }

    fn flatten(&self, finding: &Finding) -> Result<Option<Program>> {
        let build = &finding.judgement.suspect.build;
        source::flatten(&self.guard.lab, build, &finding.program)
    }

    /// Runs an outside tool on the best step. If that fails, the best that it reached is kept.
    pub fn hand_to(&self, tool: &Tool) -> Result<()> {
        // The tool sees only one file.
        let finding = self.best().finding.clone();
        if let Some(flat) = self.flatten(&finding)? {
            self.confirm(&flat)?;
        }

        let from = Arc::clone(&self.best().finding.program);
        let waiting = Mutex::new(None);
        let left = tool.run(&from, &self.guard.lab.control, &|candidate, control| {
            self.answer_tool(candidate, control, &waiting)
        });
        let confirmed = left.and_then(|left| self.confirm_tool_result(tool, &from, &left));

        // What the tool leaves is laid out for reading, so it stands even if it is not the
        // shortest. If it leaves nothing of use, the shortest that passed stands.
        let last = match &confirmed {
            Ok(Some(step)) => Some(step.clone()),
            Ok(None) | Err(_) => waiting.into_inner(),
        };
        let mut best = self.best();
        if let Some(last) = last
            && last.program().id() != best.program().id()
        {
            self.keep(&mut best, last)?;
        }
        confirmed.map(drop)
    }

    /// Whether a tool's candidate passes. A tool takes hundreds of small steps, so the shortest
    /// stays in `waiting` until one is a tenth smaller than the last that was kept.
    fn answer_tool(
        &self,
        candidate: &Program,
        control: Control,
        waiting: &Mutex<Option<Step>>,
    ) -> Result<bool> {
        let guard = Guard {
            lab: self.guard.lab.under(control).on_one_core(),
            ..self.guard.clone()
        };
        let Ok(step) = guard.confirm(candidate)? else {
            return Ok(false);
        };

        let mut best = self.best();
        let mut waiting = waiting.lock();
        let is_a_tenth_smaller = step.length() * 10 <= best.length() * 9;
        let shortest = waiting.as_ref().unwrap_or(&best).length();

        if is_a_tenth_smaller {
            *waiting = None;
            self.keep(&mut best, step)?;
        } else if step.length() < shortest {
            *waiting = Some(step);
        }
        Ok(true)
    }

    /// The step of the program that a tool has `left`. `None` if that is the one that it began
    /// `from`, as it is when a tool writes its result to another file.
    fn confirm_tool_result(
        &self,
        tool: &Tool,
        from: &Program,
        left: &Program,
    ) -> Result<Option<Step>> {
        if left.source() == from.source() {
            return Ok(None);
        }

        let name = tool.name();
        match self.guard.confirm(left)? {
            Ok(step) => Ok(Some(step)),
            Err(refusal) => bail!(Problem::new(
                format!("what `{name}` left was thrown away, because {refusal}"),
                "it must leave a file that its test has passed; the smallest that did is kept",
            )),
        }
    }

    /// Makes `step` the best, as a child of the one before.
    fn keep(&self, best: &mut Step, mut step: Step) -> Result<()> {
        let origin = &mut Arc::make_mut(&mut step.finding.program).origin;
        origin.parent = Some(best.program().id().clone());

        self.report_progress(step.length());

        *best = step;
        (self.on_step)(best)
    }

    fn report_progress(&self, length: usize) {
        let progress = format!("{} → {length} bytes", self.first_length);
        self.guard.lab.control.report(progress);
    }
}

impl Test for Shrinker<'_> {
    fn width(&self, program: &Program) -> usize {
        self.guard.width(program)
    }

    fn screen(&self, candidates: &[&Program]) -> Result<Vec<bool>> {
        self.guard.screen(candidates)
    }

    fn confirm(&self, candidate: &Program) -> Result<Confirmation> {
        let refusal = match self.guard.confirm(candidate)? {
            Ok(step) => {
                self.keep(&mut self.best(), step)?;
                return Ok(Confirmation::Passed);
            }
            Err(refusal) => refusal,
        };

        tracing::debug!(?refusal, "the full test has failed");

        // The test of the culprit has put its own progress in the place of ours.
        let known_good = Arc::clone(&self.best().finding.program);
        self.report_progress(known_good.source().len());

        if refusal == Refusal::Undefined
            && self.guard.add_sanitizer_to_screen(&known_good, candidate)?
        {
            Ok(Confirmation::FailedAndScreenLearnt)
        } else {
            Ok(Confirmation::Failed)
        }
    }
}

/// The names that the source gives to the functions that grew most.
fn grown_functions(judgement: &Judgement) -> Vec<String> {
    let [Some(suspect), Some(reference)] = judgement.sides().map(|side| side.sizes.as_ref()) else {
        return Vec::new();
    };

    let mut grown = Vec::new();
    for (symbol, bytes) in suspect.covered(&judgement.measure) {
        let before = reference.functions.get(symbol).copied().unwrap_or(0);
        if bytes > before {
            grown.push((bytes - before, &symbol.name));
        }
    }
    grown.sort_by_key(|&(growth, _)| Reverse(growth));

    grown
        .into_iter()
        .take(FOCUSED)
        .map(|(_, symbol)| name_in_source(judgement, symbol))
        .collect()
}

/// A symbol's readable name, without its parameters or a suffix such as `.cold`.
fn name_in_source(judgement: &Judgement, symbol: &str) -> String {
    let readable = match judgement.names.get(symbol) {
        Some(name) => name.clone(),
        None => size::demangle(symbol),
    };

    let name = readable.split(['.', '(']).next().unwrap_or_default();
    name.to_owned()
}
