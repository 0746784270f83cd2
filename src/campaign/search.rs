//! One batch: generate, screen, and confirm each hit alone.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use anyhow::Result;

use super::board::{Batch, Board};
use crate::domain::{Comparison, Finding, Kind, Stage, Tally, Verdict};
use crate::generate::{Candidate, Fate, Order};
use crate::judge::screen::Screen;
use crate::judge::{Judge, Subject};
use crate::process::Cancelled;
use crate::toolchain::Lab;

/// A finding on its way to the store.
pub struct Found {
    pub finding: Finding,
    pub candidate: Candidate,
    pub generator: usize,
}

pub fn run(board: &Board, batch: &Batch, found: &SyncSender<Found>) -> Result<()> {
    let generator = &board.plan.generators[batch.generator];
    let order = Order { seeds: &batch.seeds, steering: &board.steering };
    let candidates = board.timed(Stage::Generate, Some(batch.generator), |_| Ok(generator.generate(&order)))?;
    board.give_back(batch.seeds.len() - candidates.len());
    let Some(latest) = candidates.last() else { return Ok(()) };
    board.remember(batch.generator, |live| &mut live.latest, &latest.program.text());

    let mut search = board
        .timed(Stage::Screen, Some(batch.generator), |_| Ok(Search::new(board, batch.generator, &candidates, found)))?;
    let searched = batch.comparisons.iter().try_for_each(|comparison| {
        search.compare(comparison).or_else(|error| retire(board, comparison, error))?;
        board.pace(batch.generator, candidates.len() as f64 / batch.comparisons.len() as f64);
        Ok(())
    });
    searched.map(|()| search.report())
}

struct Search<'a> {
    board: &'a Board,
    generator: usize,
    candidates: &'a [Candidate],
    /// Each step of dead code, and its parent, by their numbers in the screen.
    dead_steps: Vec<(usize, usize)>,
    screen: Screen<'a>,
    judges: Vec<Judge>,
    findings: Vec<Vec<Finding>>,
    found: &'a SyncSender<Found>,
    /// What the board has been told of this batch.
    counted: Tally,
}

impl<'a> Search<'a> {
    fn new(board: &'a Board, generator: usize, candidates: &'a [Candidate], found: &'a SyncSender<Found>) -> Self {
        let mut programs: Vec<_> = candidates.iter().map(|candidate| &*candidate.program).collect();
        let mut dead_steps = Vec::new();
        for (number, parent) in
            candidates.iter().enumerate().filter_map(|(number, candidate)| Some((number, candidate.live_parent()?)))
        {
            dead_steps.push((number, programs.len()));
            programs.push(parent);
        }
        let (judges, findings) = candidates.iter().map(|_| (Judge::default(), Vec::new())).unzip();
        Self {
            board,
            generator,
            candidates,
            dead_steps,
            screen: Screen::new(programs),
            judges,
            findings,
            found,
            counted: Tally::default(),
        }
    }

    fn compare(&mut self, comparison: &Comparison) -> Result<()> {
        let (board, generator) = (self.board, Some(self.generator));
        let pairs = if comparison.kind == Kind::DeadCode {
            self.dead_steps.clone()
        } else {
            (0..self.candidates.len()).map(|number| (number, number)).collect()
        };
        let hits = board.timed(Stage::Screen, generator, |lab| self.screen.hits(lab, comparison, &pairs))?;
        self.count();
        hits.into_iter()
            .try_for_each(|number| board.timed(Stage::Confirm, generator, |lab| self.confirm(lab, comparison, number)))
    }

    fn confirm(&mut self, lab: &Lab, comparison: &Comparison, number: usize) -> Result<()> {
        let candidate = &self.candidates[number];
        let judgement = self.judges[number].judge(
            lab,
            Subject { program: &candidate.program, parent: candidate.live_parent() },
            comparison,
        )?;
        let finding = Finding::new(Arc::clone(&candidate.program), judgement);
        // A crash shows in every comparison that has its compiler, and is one finding.
        let failure = |finding: &Finding| {
            finding.judgement.failed().map(|side| (side.compiler.clone(), finding.judgement.signature.clone()))
        };
        let is_repeat = finding.judgement.verdict != Verdict::Size
            && self.findings[number].iter().any(|earlier| failure(earlier) == failure(&finding));
        if finding.is_found() && !is_repeat {
            self.findings[number].push(finding.clone());
            self.found
                .send(Found { finding, candidate: candidate.clone(), generator: self.generator })
                .map_err(|_| Cancelled)?;
        }
        Ok(())
    }

    /// A batch counts from its first comparison on, and a later build may still refuse some of it.
    fn count(&mut self) {
        let compiled = (0..self.candidates.len()).filter(|&number| self.screen.compiled(number)).count() as u64;
        let now = Tally { programs: self.candidates.len() as u64, compiled, ..Tally::default() };
        self.board.recount(self.generator, std::mem::replace(&mut self.counted, now), now);
    }

    fn report(&self) {
        for (number, candidate) in self.candidates.iter().enumerate() {
            let fate = Fate { compiled: self.screen.compiled(number), findings: &self.findings[number] };
            self.board.plan.generators[self.generator].hear(candidate, &fate);
        }
        for refusal in self.screen.refusals() {
            let words = format!("{}: {}", refusal.build, refusal.message.as_deref().unwrap_or_default());
            self.board.remember(self.generator, |live| &mut live.errors, &words);
        }
    }
}

/// A compiler that has gone takes only its own comparisons with it. Any other error ends the campaign.
fn retire(board: &Board, comparison: &Comparison, error: anyhow::Error) -> Result<()> {
    if error.is::<Cancelled>() || comparison.builds().all(|build| board.plan.lab.is_installed(build)) {
        return Err(error);
    }
    board.state().live.comparisons.retain(|other| other != comparison);
    if board.state().live.comparisons.is_empty() {
        return Err(error);
    }
    board.notice(format!("dropped {comparison}: {error}"));
    Ok(())
}
