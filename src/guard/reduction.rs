//! A whole reduction: test the start, explain it, shrink it, and explain and validate what is left.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};

use super::{Guard, Unfit, isolate};
use crate::domain::{Culprit, Finding, Judgement, Problem, Program, Threshold, Verdict};
use crate::explain::{self, Care, Effort, Trial};
use crate::reduce::{self, Hints, Test, external::Tool};
use crate::toolchain::Lab;
use crate::toolchain::source;
use crate::validate::{self, Host};
use crate::{language, size};

/// On a longer source many unrelated flags pass for a culprit, so it is cut to this before it is explained.
const SHORT_ENOUGH: usize = 2000;
/// How many of the functions that grew are tried on their own.
const FOCUSED: usize = 3;
/// Removing no more than these is not worth another round.
const FEW_TOKENS: usize = 2;

/// A finding that a reduction has reached.
#[derive(Debug, Clone)]
pub struct Step {
    pub finding: Finding,
    /// For `dead-code`, the program that the reference compiled.
    pub parent: Option<Arc<Program>>,
}

pub struct GuardedReduction<'a> {
    pub lab: &'a Lab,
    pub host: &'a Host,
    pub threshold: Threshold,
    /// Culprits to try first.
    pub known: &'a [Culprit],
    pub care: Care,
    /// In place of the built-in reducer.
    pub tool: Option<&'a Tool>,
    /// Hears of each step as it is kept. Its program is a child of the step before.
    pub on_step: &'a (dyn Fn(&Step) -> Result<()> + Sync),
}

impl GuardedReduction<'_> {
    /// Gives the result. `start` gains what is learnt of it, even if the work is cancelled.
    pub fn run(&self, start: &mut Step) -> Result<Step> {
        let Some(finding) = isolate(self.lab, self.host, &start.finding)? else {
            return self.shrink(start);
        };
        let mut alone = Step {
            finding,
            parent: None,
        };
        (self.on_step)(&alone)?;
        let result = self.shrink(&mut alone)?;
        if start.finding.culprit().is_none() {
            self.pass_back(&result.finding, start)?;
        }
        Ok(result)
    }

    fn shrink(&self, start: &mut Step) -> Result<Step> {
        self.lab.control.report("testing the start");
        let guard = Guard::new(
            self.lab,
            self.host,
            &start.finding,
            start.parent.as_deref(),
            self.threshold,
        )?;
        let mut keeper = Keeper {
            job: self,
            guard,
            first: start.finding.program.source().len(),
            best: Mutex::new(start.clone()),
        };
        if start.finding.judgement.verdict == Verdict::Size && start.finding.explanation.is_none() {
            if self.tool.is_none() && keeper.first > SHORT_ENOUGH {
                keeper.reduce(SHORT_ENOUGH)?;
            }
            let mut cut = keeper.best().clone();
            cut.finding.explanation = Some(explain::explain(
                &self.trial(&cut),
                self.known,
                Effort::Search,
                self.care,
            )?);
            self.pass_back(&cut.finding, start)?;
            *keeper.best() = cut;
        }
        let explained = keeper.best().finding.clone();
        if let Some(side) = explained
            .explanation
            .as_ref()
            .and_then(|explanation| explanation.unsteady)
        {
            return Err(super::unsteady(side));
        }
        keeper.guard.keep_culprit(&explained);
        // Real code can often be run only once it is small. From then on it must stay clean.
        for enough in [SHORT_ENOUGH, SHORT_ENOUGH / 4] {
            if self.tool.is_none()
                && explained.program.origin.is_real()
                && !keeper.guard.standard.is_clean()
            {
                keeper.reduce(enough)?;
                let reached = Arc::clone(&keeper.best().finding.program);
                keeper.guard.standard = validate::Standard::of(self.lab, self.host, &reached)?;
            }
        }
        match self.tool {
            Some(tool) => keeper.hand_to(tool)?,
            None => keeper.reduce(0)?,
        }
        let mut result = keeper.best().clone();
        self.explain_again(&mut result, start)?;

        // The test is made from the start, and one that is made from the result can allow more. So it goes round again.
        let threshold = keeper.guard.start.comparison.threshold;
        let mut is_at_end = true;
        while result.finding.program.id() != start.finding.program.id() || self.tool.is_some() {
            let Some(smaller) = self.once_more(&result, threshold)? else {
                break;
            };
            if self.tool.is_some() {
                is_at_end = false;
                break;
            }
            result = smaller;
            self.explain_again(&mut result, start)?;
        }

        self.lab.control.report("running the result");
        let verdict = result.finding.judgement.verdict;
        let mut validated = result.finding.clone();
        validate::validate(self.lab, self.host, std::slice::from_mut(&mut validated))?;
        result.finding.validation = validated.validation;
        if validated.judgement.verdict != verdict {
            result.finding.judgement.notes = validated.judgement.notes;
        }
        result.finding.is_reduced = is_at_end;
        Ok(result)
    }

    /// What another `reduce` would make of `result`, if that is much smaller. Only then is it kept, as one step.
    /// After an outside tool nothing is kept, since the user has asked for that tool's work.
    fn once_more(&self, result: &Step, threshold: Threshold) -> Result<Option<Step>> {
        let finding = &result.finding;
        let mut guard = match Guard::new(
            self.lab,
            self.host,
            finding,
            result.parent.as_deref(),
            threshold,
        ) {
            Err(error) if error.is::<Unfit>() => return Ok(None),
            guard => guard?,
        };
        guard.keep_culprit(finding);

        let quiet = GuardedReduction {
            on_step: &|_| Ok(()),
            ..*self
        };
        let first = finding.program.source().len();
        let mut keeper = Keeper {
            job: &quiet,
            guard,
            first,
            best: Mutex::new(result.clone()),
        };
        // To show that a tool has left much, it is enough to remove half.
        keeper.reduce(if self.tool.is_some() { first / 2 } else { 0 })?;

        let mut smaller = keeper.best().clone();
        let [before, after] =
            [finding, &smaller.finding].map(|one| language::tokens(one.program.source()).len());
        let least_gain = if self.tool.is_some() {
            before / 4
        } else {
            before / 10
        };
        if after + least_gain.max(FEW_TOKENS) >= before {
            return Ok(None);
        }

        if self.tool.is_none() {
            Arc::make_mut(&mut smaller.finding.program).origin.parent =
                Some(finding.program.id().clone());
            (self.on_step)(&smaller)?;
        }
        Ok(Some(smaller))
    }

    fn trial<'t>(&'t self, step: &'t Step) -> Trial<'t> {
        Trial::new(self.lab, self.host, &step.finding, step.parent.as_deref())
    }

    /// The start takes the culprit of a smaller form of it, if that closes its own gap too.
    fn pass_back(&self, smaller: &Finding, start: &mut Step) -> Result<bool> {
        if smaller.program.id() == start.finding.program.id() {
            start.finding.explanation.clone_from(&smaller.explanation);
            return Ok(true);
        }
        let Some(known) = smaller.closer() else {
            return Ok(false);
        };
        let Some(closer) = self.trial(start).weigh_known(known)? else {
            return Ok(false);
        };
        start.finding.explanation = Some(closer.into());
        Ok(true)
    }

    /// The culprit that was kept gives way only to one that the fixed rule puts first and that explains the start too,
    /// or to one half of itself.
    fn explain_again(&self, result: &mut Step, start: &mut Step) -> Result<()> {
        let kept = result.finding.closer().cloned();
        let mut again = result.finding.clone();
        let known: Vec<Culprit> = kept.iter().map(|kept| kept.culprit.clone()).collect();
        again.explanation = Some(explain::explain(
            &self.trial(result),
            &known,
            Effort::Again,
            self.care,
        )?);
        let is_other =
            again.culprit().map(|now| &now.name) != kept.as_ref().map(|kept| &kept.culprit.name);
        let is_half_of_kept = again
            .culprit()
            .zip(kept.as_ref())
            .is_some_and(|(now, kept)| kept.culprit.name.includes(&now.name));
        let gives_way = is_other && (self.pass_back(&again, start)? || is_half_of_kept);
        let mut explanation = again.explanation.unwrap_or_default();
        if let Some(kept) = kept.filter(|_| is_other && !gives_way)
            && self.trial(result).is_sound(&kept)?
        {
            explanation
                .closers
                .retain(|other| other.culprit != kept.culprit);
            explanation.closers.insert(0, kept);
        }
        explanation.parting = explain::parting(self.lab, &result.finding, explanation.culprit())?;
        result.finding.explanation = Some(explanation);
        Ok(())
    }
}

/// The guard as a reducer's test, with the best step so far.
struct Keeper<'a> {
    job: &'a GuardedReduction<'a>,
    guard: Guard<'a>,
    /// The bytes of the start.
    first: usize,
    best: Mutex<Step>,
}

impl Keeper<'_> {
    fn best(&self) -> MutexGuard<'_, Step> {
        self.best.lock()
    }

    fn keep(&self, best: &mut Step, mut step: Step) -> Result<()> {
        let mut program = Program::clone(&step.finding.program);
        program.origin.parent = Some(best.finding.program.id().clone());
        self.job
            .lab
            .control
            .report(format!("{} → {} bytes", self.first, program.source().len()));
        step.finding.program = Arc::new(program);
        *best = step;
        (self.job.on_step)(best)
    }

    fn reduce(&mut self, enough: usize) -> Result<()> {
        let from = self.best().finding.clone();
        self.guard.notices_being_misled(&from.program)?;
        let functions = grown_functions(&from.judgement);
        let flattened = source::flatten(
            &self.guard.lab,
            &from.judgement.suspect.build,
            &from.program,
        )?;
        // A program that runs clean only on its own driver's inputs keeps that, and once it is small may do without.
        let with_driver = flattened
            .as_ref()
            .zip(from.program.own_driver())
            .filter(|_| from.program.headers().len() > 1)
            .map(|(flat, driver)| {
                Program::new(
                    flat.language(),
                    flat.main().clone(),
                    vec![driver.clone()],
                    flat.context().to_vec(),
                    flat.origin.clone(),
                )
            });
        let flattened = flattened.into_iter().chain(with_driver).collect();
        let reached = reduce::reduce(
            &from.program,
            self,
            &Hints {
                flattened,
                functions,
                enough,
            },
        )?;
        let may_flatten =
            !reached.headers().is_empty() && reached.source().len() < from.program.source().len();
        if enough == 0 && (may_flatten || self.guard.notices_being_misled(&reached)?) {
            self.reduce(0)
        } else {
            Ok(())
        }
    }

    fn hand_to(&self, tool: &Tool) -> Result<()> {
        // The tool sees one file.
        let from = self.best().finding.clone();
        if let Some(flat) = source::flatten(
            &self.guard.lab,
            &from.judgement.suspect.build,
            &from.program,
        )? {
            self.confirm(&flat)?;
        }
        // A tool takes hundreds of small steps. The latest waits here until it is a tenth smaller than the last one kept.
        let (from, waiting) = (
            Arc::clone(&self.best().finding.program),
            Mutex::new(None::<Step>),
        );
        let left = tool.run(&from, &self.job.lab.control, &|candidate, control| {
            let guard = Guard {
                lab: self.guard.lab.under(control).on_one_core(),
                ..self.guard.clone()
            };
            let Ok(step) = guard.confirm(candidate)? else {
                return Ok(false);
            };
            let (mut best, mut waiting) = (self.best(), waiting.lock());
            let length = |step: &Step| step.finding.program.source().len();
            if length(&step) * 10 <= length(&best) * 9 {
                *waiting = None;
                self.keep(&mut best, step)?;
            } else if length(&step) < length(waiting.as_ref().unwrap_or(&best)) {
                *waiting = Some(step);
            }
            Ok(true)
        });

        // What the tool leaves is laid out for reading, and so may not be the shortest. One that writes its result to
        // another file leaves the start, and then the shortest that passed stands.
        let last = left.and_then(|left| match left.source() == from.source() {
            true => Ok(None),
            false => self.guard.confirm(&left)?.map(Some).map_err(|refusal| {
                let message = format!(
                    "what `{}` left was thrown away, because {refusal}",
                    tool.name()
                );
                Problem::new(
                    message,
                    "it must leave a file that its test has passed; the smallest that did is kept",
                )
                .into()
            }),
        });
        let waiting = waiting.into_inner();
        let mut best = self.best();
        let step = last.as_ref().ok().cloned().flatten().or(waiting);
        if let Some(step) =
            step.filter(|step| step.finding.program.id() != best.finding.program.id())
        {
            self.keep(&mut best, step)?;
        }
        last.map(drop)
    }
}

impl Test for Keeper<'_> {
    fn width(&self, program: &Program) -> usize {
        self.guard.width(program)
    }

    fn screen(&self, candidates: &[&Program]) -> Result<Vec<bool>> {
        self.guard.screen(candidates)
    }

    fn confirm(&self, candidate: &Program) -> Result<bool> {
        let Ok(step) = self.guard.confirm(candidate)? else {
            return Ok(false);
        };
        self.keep(&mut self.best(), step).map(|()| true)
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
    grown.sort_by_key(|&(growth, _)| std::cmp::Reverse(growth));

    let source_name = |symbol: &String| {
        let readable = judgement
            .names
            .get(symbol)
            .cloned()
            .unwrap_or_else(|| size::demangle(symbol));
        readable
            .split(['.', '('])
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    grown
        .into_iter()
        .take(FOCUSED)
        .map(|(_, symbol)| source_name(symbol))
        .collect()
}
