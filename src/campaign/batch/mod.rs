//! One batch: generate programs, screen them under each comparison, and confirm each hit alone.

mod classify;
mod measuring;
mod outputs;
mod passes;
mod search;

use std::time::Instant;

use anyhow::Result;

use super::plan::Plan;
use super::task::{self, BatchTask, Found, Outbox, Report};
use crate::date::{self, Dated, Sweep};
use crate::domain::{Comparison, History, IntWidth, Stage, Variety};
use crate::generate::{Assignment, Candidate, Feedback, Generator, Output};
use crate::language;
use crate::process::Cancelled;
use crate::toolchain::{Lab, macros};
use crate::validate::Host;
use search::Search;

/// One batch in so many is also run, to find wrong code.
const RUN_EVERY: u32 = 4;

/// So many real functions of each batch may start chains.
const OFFERED_TO_CHAINS: usize = 4;

pub struct Batch<'a> {
    pub task: &'a BatchTask,
    pub plan: &'a Plan,
    pub lab: &'a Lab,
    pub host: &'a Host,
    pub generator: &'a dyn Generator,
    pub outbox: &'a dyn Outbox,
}

impl Batch<'_> {
    /// A comparison that fails does not stop the others. Each such is returned, with its error.
    pub fn run(&self) -> Result<Vec<(Comparison, anyhow::Error)>> {
        let started = Instant::now();
        let candidates = self.generate()?;
        if candidates.is_empty() {
            return Ok(Vec::new());
        }

        let mut search = self.timed(Stage::Screen, |_| Ok(Search::new(self, &candidates)))?;
        let mut setbacks = Vec::new();
        for briefing in &self.task.briefings {
            match search.compare(briefing) {
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => setbacks.push((briefing.comparison.clone(), error)),
                Ok(()) => {}
            }

            self.outbox.report(Report::Screened {
                generator: self.task.generator.clone(),
                programs: candidates.len() as f64 / self.task.briefings.len() as f64,
            });
        }
        if setbacks.is_empty() && self.generator.traits().offers_real_code {
            self.make_more_of_real_code(&mut search, &candidates)?;
        }
        if setbacks.is_empty() {
            let searching = started.elapsed();
            self.timed(Stage::Generate, |lab| {
                measuring::measure(self, lab, &search.compiled(), searching)
            })?;
        }
        search.give_feedback();

        let is_turn_to_run =
            self.plan.policy.triage && self.task.number % RUN_EVERY == RUN_EVERY / 2;
        if setbacks.is_empty() && (is_turn_to_run || self.generator.traits().is_always_run) {
            self.timed(Stage::Validate, |lab| search.run_programs(lab))?;
        }
        Ok(setbacks)
    }

    /// Tries some single passes on real functions, and offers a few of them to the chains.
    fn make_more_of_real_code(&self, search: &mut Search, candidates: &[Candidate]) -> Result<()> {
        for candidate in candidates.iter().take(OFFERED_TO_CHAINS) {
            self.outbox.tell_generators(&Feedback::Offered {
                program: &candidate.program,
                findings: &[],
            });
        }

        if self.plan.policy.triage
            && let Some((first, seed)) = self.task.briefings.first().zip(self.task.seeds.first())
        {
            for briefing in passes::briefings(self.lab, first, *seed)? {
                search.compare(&briefing)?;
            }
        }
        Ok(())
    }

    /// A compiler that can't be asked fails its comparison later, where that is reported.
    fn int_width(&self) -> IntWidth {
        let first = self.task.briefings.first();
        first
            .and_then(|briefing| macros::int_width(self.lab, &briefing.comparison.suspect).ok())
            .unwrap_or_default()
    }

    fn generate(&self) -> Result<Vec<Candidate>> {
        let (output, variety) = self.timed(Stage::Generate, |lab| {
            let output = self.generator.generate(&Assignment {
                seeds: &self.task.seeds,
                language: self.task.language,
                int_width: self.int_width(),
                steering: &self.task.steering,
                lab,
                host: self.host,
            })?;

            let sources = output
                .candidates
                .iter()
                .map(|candidate| candidate.program.source());
            let variety = Variety::of(sources.flat_map(language::runs_of_tokens));
            Ok((output, variety))
        })?;
        let Output {
            candidates,
            errors,
            cost,
        } = output;

        self.outbox.report(Report::Generated {
            generator: self.task.generator.clone(),
            unused_seeds: self.task.seeds.len() - candidates.len(),
            cost,
            variety,
            latest: candidates
                .last()
                .map(|latest| latest.program.text().into_owned()),
        });

        let objections = candidates
            .iter()
            .filter_map(|candidate| candidate.objection.as_ref());
        for text in errors.iter().chain(objections) {
            self.complain(text.clone());
        }
        // A generator that gives nothing but errors may be waiting for a server that is not there.
        // One of large programs is let off, since its batch is a single try.
        if let Some(error) = errors.first()
            && candidates.is_empty()
            && !self.generator.traits().is_large
        {
            self.outbox.report(Report::Notice(error.clone()));
        }
        Ok(candidates)
    }

    fn is_to_be_dated(&self, found: &Found) -> Result<bool> {
        Ok(self.plan.policy.triage
            && date::is_due(self.lab, self.host, &found.finding, Sweep::Screened)?)
    }

    /// Findings are dated before they are stored, so that each goes straight to its own row. They are
    /// sent even if that fails.
    fn date_and_send(&self, mut all: Vec<Found>) -> Result<()> {
        if all.is_empty() {
            return Ok(());
        }

        let dated: Vec<Dated> = all
            .iter()
            .map(|found| Dated {
                finding: &found.finding,
                parent: found.parent().map(|parent| &**parent),
            })
            .collect();
        let histories = self.timed(Stage::Date, |lab| {
            date::date_each(lab, self.host, &dated, Sweep::Screened)
        });

        for (found, history) in all.iter_mut().zip(histories.iter().flatten()) {
            found.finding.history = Some(history.clone()).filter(History::is_informative);
        }
        for found in all {
            self.outbox.found(found)?;
        }
        histories.map(drop)
    }

    /// Charges `work` to a stage, and to this batch's generator.
    fn timed<T>(&self, stage: Stage, work: impl FnOnce(&Lab) -> Result<T>) -> Result<T> {
        let generators = vec![self.task.generator.clone()];
        task::timed(
            self.lab,
            |report| self.outbox.report(report),
            stage,
            generators,
            work,
        )
    }

    fn complain(&self, text: String) {
        self.outbox.report(Report::Complaint {
            generator: self.task.generator.clone(),
            text,
        });
    }
}
