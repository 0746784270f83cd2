//! One batch: generate, screen, and confirm each hit alone.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use anyhow::Result;
use rand::seq::IndexedRandom;

use super::board::{Batch, Board};
use super::triage::{Seen, toggled};
use crate::domain::{Comparison, Finding, Kind, Side, Stage, Tally, Verdict};
use crate::explain::{self, Effort, Trial};
use crate::generate::{Candidate, Fate, Order};
use crate::judge::screen::Screen;
use crate::judge::{Judge, Subject};
use crate::process::Cancelled;
use crate::toolchain::Lab;
use crate::validate;

/// One batch in so many is also run, to find wrong code.
const RUN_EVERY: u32 = 4;

/// A finding on its way to the store.
#[derive(Clone)]
pub struct Found {
    pub finding: Finding,
    pub candidate: Candidate,
    /// `None` for one from an earlier run.
    pub generator: Option<usize>,
    /// The culprit that was switched off when it was hit.
    pub hidden: Option<String>,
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
    let searched: Result<()> = batch.comparisons.iter().try_for_each(|comparison| {
        // A comparison that has lately paid less than the others sits some batches out. The best one never does.
        let weight = |comparison: &Comparison| board.comparisons.weight(&comparison.to_string());
        let share = weight(comparison) / batch.comparisons.iter().map(weight).fold(0.0, f64::max);
        if rand::random::<f64>() < share * share {
            search.compare(comparison, batch.number % 3 == 2).or_else(|error| retire(board, comparison, error))?;
        }
        board.pace(batch.generator, candidates.len() as f64 / batch.comparisons.len() as f64);
        Ok(())
    });
    searched?;
    search.count();
    search.report();
    if board.plan.triage && batch.number % RUN_EVERY == RUN_EVERY / 2 {
        search.run_programs(&batch.comparisons)?;
    }
    Ok(())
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

    /// With `look_past`, a dominant culprit is switched off in the screen, to see what it hides.
    fn compare(&mut self, comparison: &Comparison, look_past: bool) -> Result<()> {
        let (board, generator, mut cpu) = (self.board, Some(self.generator), 0.0);
        let hidden = board.state().triage.dominant(comparison).filter(|_| look_past && board.plan.steering);
        let screened = hidden.as_ref().map_or_else(|| comparison.clone(), |culprit| toggled(comparison, culprit));
        let hidden = hidden.map(|culprit| culprit.name);
        let pairs = if comparison.kind == Kind::DeadCode {
            self.dead_steps.clone()
        } else {
            (0..self.candidates.len()).map(|number| (number, number)).collect()
        };
        let hits = board.timed(Stage::Screen, generator, |lab| {
            let hits = self.screen.hits(lab, &screened, &pairs)?;
            self.count();
            let pairs = pairs.iter().copied().filter(|(number, _)| hits.contains(number)).collect();
            let known = board
                .state()
                .triage
                .commonest(comparison)
                .into_iter()
                .filter(|seen| Some(&seen.culprit.name) != hidden.as_ref())
                .collect();
            let classified = self.classify(lab, &screened, pairs, known);
            cpu = lab.control.cpu().as_secs_f64();
            classified
        })?;
        board.comparisons.learn(&[comparison.to_string()], cpu, 0.0);
        for (number, seen) in hits {
            let length = self.candidates[number].program.source().len();
            match &seen {
                Some(seen) if board.plan.steering && seen.has_plenty(length) => {
                    board.state().triage.pass_over(comparison, &seen.culprit)
                }
                None if board.plan.steering
                    && self.screen.compiled(number)
                    && !board.state().triage.has_room(comparison, length) => {}
                _ => board.timed(Stage::Confirm, generator, |lab| {
                    self.confirm(lab, comparison, number, seen.as_ref(), &hidden)
                })?,
            }
        }
        Ok(())
    }

    /// Compiles a batch of hits again under each known culprit, and gives each hit the first that seems to close its gap.
    fn classify(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        mut pairs: Vec<(usize, usize)>,
        known: Vec<Seen>,
    ) -> Result<Vec<(usize, Option<Seen>)>> {
        let mut classified = Vec::new();
        for seen in known {
            let before = self.screen.sizes(lab, comparison, &pairs)?;
            let after = self.screen.sizes(lab, &toggled(comparison, &seen.culprit), &pairs)?;
            let mut closed = before.into_iter().zip(after).map(|sizes| match (sizes, seen.culprit.side) {
                ((Some((ours, theirs)), Some((toggled, _))), Side::Suspect) => {
                    explain::wins_back(ours, theirs, toggled)
                }
                ((Some((ours, theirs)), Some((_, toggled))), Side::Reference) => {
                    explain::adds_half(ours, theirs, toggled)
                }
                _ => false,
            });
            classified.extend(
                pairs.extract_if(.., |_| closed.next() == Some(true)).map(|(number, _)| (number, Some(seen.clone()))),
            );
        }
        Ok(classified.into_iter().chain(pairs.into_iter().map(|(number, _)| (number, None))).collect())
    }

    /// Runs the batch under the two sides of one comparison, and looks closer at each program on which they differ.
    fn run_programs(&mut self, comparisons: &[Comparison]) -> Result<()> {
        let (board, programs) =
            (self.board, self.candidates.iter().map(|candidate| &*candidate.program).collect::<Vec<_>>());
        let fit: Vec<&Comparison> = comparisons.iter().filter(|comparison| comparison.kind != Kind::DeadCode).collect();
        let Some(&comparison) = fit.choose(&mut rand::rng()) else { return Ok(()) };
        let Some(reference) = comparison.references.choose(&mut rand::rng()) else { return Ok(()) };
        let pair = Comparison { references: vec![reference.clone()], ..comparison.clone() };
        let ran = board.timed(Stage::Validate, Some(self.generator), |lab| {
            for number in validate::disagreeing(lab, &board.plan.host, [&pair.suspect, reference], &programs)? {
                let mut finding = Finding::new(
                    Arc::clone(&self.candidates[number].program),
                    self.judges[number].judge(lab, programs[number].into(), &pair)?,
                );
                validate::validate(lab, &board.plan.host, std::slice::from_mut(&mut finding))?;
                if finding.judgement.verdict == Verdict::WrongCode {
                    self.send(finding, number, None)?;
                }
            }
            Ok(())
        });
        ran.or_else(|error| retire(board, comparison, error))
    }

    fn send(&self, finding: Finding, number: usize, hidden: Option<String>) -> Result<()> {
        Ok(self
            .found
            .send(Found {
                finding,
                candidate: self.candidates[number].clone(),
                generator: Some(self.generator),
                hidden,
            })
            .map_err(|_| Cancelled)?)
    }

    fn confirm(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        number: usize,
        seen: Option<&Seen>,
        hidden: &Option<String>,
    ) -> Result<()> {
        let candidate = &self.candidates[number];
        let judgement = self.judges[number].judge(
            lab,
            Subject { program: &candidate.program, parent: candidate.live_parent() },
            comparison,
        )?;
        let mut finding = Finding::new(Arc::clone(&candidate.program), judgement);
        if self.board.plan.triage && (seen.is_some() || finding.judgement.failed().is_some()) && finding.is_found() {
            let known: Vec<_> = seen.iter().map(|seen| seen.culprit.clone()).collect();
            let explanation = explain::explain(
                &Trial::new(lab, &self.board.plan.host, &finding, candidate.live_parent()),
                &known,
                None,
                Effort::Known,
            )?;
            finding.explanation = Some(explanation).filter(|found| found.searched || found.culprit().is_some());
        }
        // A crash shows in every comparison that has its compiler, and is one finding.
        let failure = |finding: &Finding| {
            finding.judgement.failed().map(|side| (side.compiler.clone(), finding.judgement.signature.clone()))
        };
        let is_repeat = finding.judgement.verdict != Verdict::Size
            && self.findings[number].iter().any(|earlier| failure(earlier) == failure(&finding));
        if finding.is_found() && !is_repeat {
            self.findings[number].push(finding.clone());
            self.send(finding, number, hidden.clone())?;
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
            let generator = &self.board.plan.generators[self.generator];
            generator.hear(candidate, &fate);
            self.board.steering.learn(&[&candidate.tags[..], &[generator.name()]].concat(), 1.0, 0.0);
        }
        for refusal in self.screen.refusals() {
            let words = format!("{}: {}", refusal.build, refusal.message.as_deref().unwrap_or_default());
            self.board.remember(self.generator, |live| &mut live.errors, &words);
        }
    }
}

/// A compiler that has gone takes only its own comparisons with it. Any other error ends the campaign.
pub fn retire(board: &Board, comparison: &Comparison, error: anyhow::Error) -> Result<()> {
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
