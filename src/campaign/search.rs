//! One batch: generate, screen, and confirm each hit alone.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use anyhow::Result;

use super::board::Board;
use super::classify::classify;
use super::lore::{self, toggled};
use super::outputs;
use super::schedule::Batch;
use crate::domain::{
    Comparison, Culprit, Finding, Kind, Outcome, Program, Stage, Tally, Validity, Variety, Verdict,
};
use crate::explain::{self, Effort, Trial};
use crate::generate::{Candidate, Fate, Harvest, Order};
use crate::judge::screen::Screen;
use crate::judge::{Judge, Subject};
use crate::language;
use crate::process::Cancelled;
use crate::toolchain::{Lab, Pins};
use crate::validate::{self, Host};

/// One batch in so many is also run, to find wrong code.
const RUN_EVERY: u32 = 4;

/// A batch's hits are sorted by so many of the commonest culprits. Rarer ones cost less in triage, where more hits meet.
const COMMONEST: usize = 8;

/// A finding on its way to the store.
#[derive(Clone)]
pub struct Found {
    pub finding: Finding,
    pub candidate: Candidate,
    /// `None` for one from an earlier run.
    pub generator: Option<usize>,
    /// The culprit that was switched off when it was hit.
    pub hidden: Option<String>,
    /// The known culprits that did not explain it in its batch.
    pub tried: Arc<[Culprit]>,
    /// The finding that it was reduced from, with what that has learnt on the way.
    pub start: Option<Box<Finding>>,
    /// Whether the campaign has heard of its culprit before.
    pub is_counted: bool,
    /// The compilers that its figures came from.
    pub pins: Pins,
}

impl Found {
    pub fn new(
        finding: Finding,
        candidate: Candidate,
        generator: Option<usize>,
        pins: Pins,
    ) -> Self {
        Self {
            finding,
            candidate,
            generator,
            hidden: None,
            tried: Arc::default(),
            start: None,
            is_counted: false,
            pins,
        }
    }

    /// For `dead-code`, the program that the reference compiles.
    pub fn parent(&self) -> Option<&Arc<Program>> {
        let against = self.finding.judgement.against.as_ref()?;
        self.candidate
            .ancestors
            .iter()
            .rfind(|ancestor| ancestor.id() == against)
    }

    pub fn length(&self) -> usize {
        self.finding.program.source().len()
    }
}

pub fn run(board: &Board, batch: &Batch, found: &SyncSender<Found>) -> Result<()> {
    let host = (board.plan.host)(batch.language)?;
    let guide = board
        .plan
        .guide
        .as_ref()
        .filter(|_| batch.language == crate::domain::Language::Go);
    let Harvest {
        candidates,
        errors,
        cost,
    } = board.timed(&batch.pins, Stage::Generate, Some(batch.row), |lab| {
        let harvest = batch.generator.generate(&Order {
            seeds: &batch.seeds,
            language: batch.language,
            steering: &board.steering,
            lab,
            host: &host,
            guide,
        })?;
        if let Some(guide) = guide {
            harvest
                .candidates
                .iter()
                .try_for_each(|candidate| guide.observe(lab, &candidate.program).map(drop))?;
        }
        let variety = Variety::of(
            harvest
                .candidates
                .iter()
                .flat_map(|candidate| language::runs_of_tokens(candidate.program.source())),
        );
        board.state().live.generators[batch.row]
            .variety
            .join(&variety);
        Ok(harvest)
    })?;
    board.give_back(batch.seeds.len() - candidates.len());
    board.count(batch.row, cost);
    let objections = candidates
        .iter()
        .filter_map(|candidate| candidate.objection.as_ref());
    errors
        .iter()
        .chain(objections)
        .for_each(|error| board.remember(batch.row, |live| &mut live.errors, error));
    // It may be waiting for a server that is not there.
    if let Some(error) = errors
        .first()
        .filter(|_| !batch.generator.habits().is_large && candidates.is_empty())
    {
        board.state().notice(error.clone());
    }
    let Some(latest) = candidates.last() else {
        return Ok(());
    };
    board.remember(batch.row, |live| &mut live.latest, &latest.program.text());
    let mut search = board.timed(&batch.pins, Stage::Screen, Some(batch.row), |_| {
        Ok(Search::new(board, batch, &host, &candidates, found))
    })?;
    for comparison in &batch.comparisons {
        search
            .compare(comparison, batch.number % 3 == 2)
            .or_else(|error| board.weather(&batch.pins, std::slice::from_ref(comparison), error))?;
        board.pace(
            batch.row,
            candidates.len() as f64 / batch.comparisons.len() as f64,
        );
    }
    search.count();
    search.report();
    if batch.generator.habits().is_always_run
        || (board.plan.triage && batch.number % RUN_EVERY == RUN_EVERY / 2)
    {
        search.run_programs()?;
    }
    Ok(())
}

struct Search<'a> {
    board: &'a Board,
    batch: &'a Batch,
    host: &'a Host,
    candidates: &'a [Candidate],
    /// Each step of dead code, and its parent, by their numbers in the screen.
    dead_steps: Vec<(usize, usize)>,
    screen: Screen<'a>,
    judges: Vec<Judge>,
    findings: Vec<Vec<Finding>>,
    found: &'a SyncSender<Found>,
    /// What the board has been told of this batch.
    counted: Tally,
    /// How many of the screen's measurements the judges have.
    recalled: usize,
}

impl<'a> Search<'a> {
    fn new(
        board: &'a Board,
        batch: &'a Batch,
        host: &'a Host,
        candidates: &'a [Candidate],
        found: &'a SyncSender<Found>,
    ) -> Self {
        let mut programs: Vec<_> = candidates
            .iter()
            .map(|candidate| &*candidate.program)
            .collect();
        let mut dead_steps = Vec::new();
        for (number, parent) in candidates
            .iter()
            .enumerate()
            .filter_map(|(number, candidate)| Some((number, candidate.live_parent()?)))
        {
            dead_steps.push((number, programs.len()));
            programs.push(parent);
        }
        let (judges, findings) = candidates
            .iter()
            .map(|_| (Judge::default(), Vec::new()))
            .unzip();
        Self {
            board,
            batch,
            host,
            candidates,
            dead_steps,
            screen: Screen::new(programs),
            judges,
            findings,
            found,
            counted: Tally::default(),
            recalled: 0,
        }
    }

    /// With `look_past`, a dominant culprit is switched off in the screen, to see what it hides.
    fn compare(&mut self, comparison: &Comparison, look_past: bool) -> Result<()> {
        let (board, generator, lab) = (self.board, Some(self.batch.row), &self.board.plan.lab);
        let family = lab.identify(&comparison.suspect)?.family;
        let seen = if board.plan.triage {
            board.state().lore.culprits(comparison, family)
        } else {
            Vec::new()
        };
        // It was found under this comparison, so these compilers take its flags.
        let hidden = lore::dominant(&seen).filter(|_| look_past && board.plan.steering);
        let screened = hidden.map_or_else(
            || comparison.clone(),
            |culprit| toggled(comparison, culprit),
        );
        let hidden = hidden.map(|culprit| culprit.name.clone());
        let known = seen
            .iter()
            .map(|seen| seen.culprit.clone())
            .filter(|culprit| Some(&culprit.name) != hidden.as_ref());
        // Each costs a whole compile of a large program.
        let known: Arc<[Culprit]> = known
            .take(if self.batch.generator.habits().is_large {
                3
            } else {
                COMMONEST
            })
            .collect();
        let pairs = if comparison.kind == Kind::DeadCode {
            self.dead_steps.clone()
        } else {
            (0..self.candidates.len())
                .map(|number| (number, number))
                .collect()
        };
        let mut hits = board.timed(&self.batch.pins, Stage::Screen, generator, |lab| {
            let hits = self.screen.hits(lab, &screened, &pairs)?;
            self.count();
            let is_hit = |number: &usize| {
                hits.contains(number) && self.candidates[*number].objection.is_none()
            };
            let pairs: Vec<_> = pairs
                .iter()
                .copied()
                .filter(|(number, _)| is_hit(number))
                .collect();
            let classified = classify(
                lab,
                &mut self.screen,
                (comparison, &screened),
                &pairs,
                &known,
            );
            board.charge(comparison, lab.control.cpu().as_secs_f64());
            classified
        })?;
        let length = |number: usize| self.candidates[number].program.source().len();
        hits.sort_by_key(|&(number, _)| length(number));
        let (mut room, mut confirmed) = (
            board.state().triage.unexplained.room(comparison),
            Vec::new(),
        );
        for (number, culprit) in hits {
            let coming = confirmed
                .iter()
                .filter(|&&earlier| earlier == culprit)
                .count() as u32;
            let is_dull = match culprit {
                Some(culprit) => board.state().lore.has_plenty(
                    comparison,
                    culprit,
                    &self.candidates[number].program,
                    coming,
                ),
                None => {
                    room == 0
                        && self.candidates.len() > super::schedule::UNBATCHED as usize
                        && self.screen.compiled(number, &self.batch.comparisons)
                }
            };
            if is_dull && board.plan.steering {
                culprit
                    .into_iter()
                    .for_each(|culprit| board.state().lore.count_hit(comparison, culprit));
            } else if let Some(found) =
                board.timed(&self.batch.pins, Stage::Confirm, generator, |lab| {
                    self.confirm(lab, comparison, number, culprit)
                })?
            {
                room = room.saturating_sub(usize::from(found.finding.explanation.is_none()));
                confirmed.push(culprit);
                self.send(Found {
                    hidden: hidden.clone(),
                    tried: Arc::clone(&known),
                    ..found
                })?;
            }
        }
        Ok(())
    }

    /// Runs the batch under the two sides of one comparison, and looks closer at each program on which they differ.
    fn run_programs(&mut self) -> Result<()> {
        let Some(pair) = outputs::pair(&self.batch.comparisons, &self.batch.seeds) else {
            return Ok(());
        };
        let ran = self.board.timed(
            &self.batch.pins,
            Stage::Validate,
            Some(self.batch.row),
            |lab| {
                self.recall();
                for (number, finding) in
                    outputs::wrong_code(lab, self.host, &pair, self.candidates, &mut self.judges)?
                {
                    self.send(self.found(lab, finding, number)?)?;
                }
                Ok(())
            },
        );
        ran.or_else(|error| {
            self.board
                .weather(&self.batch.pins, &self.batch.comparisons, error)
        })
    }

    /// What the screen has compiled alone is not compiled again.
    fn recall(&mut self) {
        for (number, measurement) in self.screen.measured().iter().skip(std::mem::replace(
            &mut self.recalled,
            self.screen.measured().len(),
        )) {
            if let Some(judge) = self.judges.get_mut(*number) {
                judge.remember(self.candidates[*number].program.id(), measurement);
            }
        }
    }

    fn found(&self, lab: &Lab, finding: Finding, number: usize) -> Result<Found> {
        let candidate = &self.candidates[number];
        Ok(Found::new(
            outputs::with_relaxations(lab, self.host, finding, candidate)?,
            candidate.clone(),
            Some(self.batch.row),
            self.batch.pins.clone(),
        ))
    }

    fn send(&self, found: Found) -> Result<()> {
        Ok(self.found.send(found).map_err(|_| Cancelled)?)
    }

    fn confirm(
        &mut self,
        lab: &Lab,
        comparison: &Comparison,
        number: usize,
        seen: Option<&Culprit>,
    ) -> Result<Option<Found>> {
        self.recall();
        let candidate = &self.candidates[number];
        let judgement = self.judges[number].judge(
            lab,
            Subject {
                program: &candidate.program,
                parent: candidate.live_parent(),
            },
            comparison,
        )?;
        let mut finding = Finding::new(Arc::clone(&candidate.program), judgement);
        if self.batch.generator.habits().is_doubtful && finding.judgement.verdict == Verdict::Size {
            validate::validate(lab, self.host, std::slice::from_mut(&mut finding))?;
            if finding.validation.validity == Validity::Undefined {
                let words = format!(
                    "a hit was undefined: {}",
                    finding.validation.reason.unwrap_or_default()
                );
                self.board
                    .remember(self.batch.row, |live| &mut live.errors, &words);
                return Ok(None);
            }
        }
        if self.board.plan.triage
            && (seen.is_some() || finding.judgement.failed().is_some())
            && finding.is_found()
        {
            let known: Vec<_> = seen.into_iter().cloned().collect();
            let explanation = explain::explain(
                &Trial::new(lab, self.host, &finding, candidate.live_parent()),
                &known,
                Effort::Known,
            )?;
            finding.explanation =
                Some(explanation).filter(|found| found.searched || found.culprit().is_some());
        }
        // A crash shows in every comparison that has its compiler, and is one finding.
        let failure = |finding: &Finding| {
            finding
                .judgement
                .failed()
                .map(|side| (side.compiler.clone(), finding.judgement.signature.clone()))
        };
        let is_repeat = finding.judgement.verdict != Verdict::Size
            && self.findings[number]
                .iter()
                .any(|earlier| failure(earlier) == failure(&finding));
        if !finding.is_found() || is_repeat {
            return Ok(None);
        }
        self.findings[number].push(finding.clone());
        self.found(lab, finding, number).map(Some)
    }

    /// A batch counts from its first comparison on, and a later build may still refuse some of it.
    fn count(&mut self) {
        let compiled = (0..self.candidates.len())
            .filter(|&number| self.screen.compiled(number, &self.batch.comparisons))
            .count() as u64;
        let now = Tally {
            programs: self.candidates.len() as u64,
            compiled,
            ..Tally::default()
        };
        self.board.recount(
            self.batch.row,
            std::mem::replace(&mut self.counted, now),
            now,
        );
    }

    fn report(&self) {
        for (number, candidate) in self.candidates.iter().enumerate() {
            let fate = Fate {
                compiled: self.screen.compiled(number, &self.batch.comparisons),
                findings: &self.findings[number],
            };
            self.batch.generator.hear(candidate, &fate);
            self.board.steering.learn(&candidate.tags, 1.0, 0.0);
        }
        let is_own = |build| {
            self.batch
                .comparisons
                .iter()
                .flat_map(Comparison::builds)
                .any(|own| own == build)
        };
        for (_, refusal) in self
            .screen
            .measured()
            .iter()
            .filter(|(_, one)| one.outcome == Outcome::Rejected && is_own(&one.build))
        {
            let words = format!(
                "{}: {}",
                refusal.build,
                refusal.message.as_deref().unwrap_or_default()
            );
            self.board
                .remember(self.batch.row, |live| &mut live.errors, &words);
        }
    }
}
