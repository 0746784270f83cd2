//! Triage: which stored findings to explain, validate and reduce next.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::board::Board;
use super::search::Found;
use crate::domain::{CauseId, CauseKey, Comparison, Culprit, Finding, Kin, Kind, Stage, Validity, Verdict, locked};
use crate::explain::{self, Effort, Trial};
use crate::generate::Steering;
use crate::guard::{self, Step};
use crate::process::Cancelled;
use crate::toolchain::Lab;
use crate::validate;

/// Unexplained findings that wait for each comparison.
const WAITING: usize = 3;
/// The search for a culprit takes hundreds of compiles, which cost too much past this many bytes.
const LONG: usize = 6000;
/// While others wait, one reduction in so many is of a long finding.
const LONG_EVERY: u32 = 16;
/// Once so many causes of one culprit are reduced, the others can wait.
const KIN_ENOUGH: u32 = 4;

pub enum Job {
    Explain(Found),
    Validate(Found),
    Reduce(Found),
}

#[derive(Default)]
pub struct Triage {
    /// By comparison, the shortest first.
    unexplained: HashMap<String, Vec<Found>>,
    /// How often each shape has had the whole search, by comparison.
    searched: HashMap<(String, String), u32>,
    /// The best finding of each cause, until it is validated, and then until it is reduced.
    unvalidated: HashMap<CauseId, Found>,
    unreduced: HashMap<CauseId, Found>,
    /// Unexplained findings so long that they are cut first, the shortest first.
    long: Vec<Found>,
    reductions: u32,
    /// The causes that have a reduced finding, or one on its way.
    reduced: HashSet<CauseId>,
    /// How many of those there are in each kin.
    reduced_kin: HashMap<Kin, u32>,
}

fn length(found: &Found) -> usize {
    found.finding.program.source().len()
}

/// What an engineer would read first, who has read the causes in `read`.
fn best<'a>(queue: impl IntoIterator<Item = (&'a CauseId, &'a Found)>, read: &HashMap<Kin, u32>) -> Option<CauseId> {
    let worth = |found: &Found| {
        let key = found.finding.key();
        key.worth() + found.finding.merit() - Kin::discount(read.get(&key.kin()).copied().unwrap_or(0))
    };
    queue.into_iter().max_by(|a, b| worth(a.1).total_cmp(&worth(b.1))).map(|(cause, _)| cause.clone())
}

impl Triage {
    /// Takes note of a finding that is stored, and queues what is left to do for it.
    pub fn take(&mut self, found: &Found, is_best: bool) {
        let (finding, cause) = (&found.finding, found.finding.cause());
        if finding.is_reduced {
            self.unreduced.remove(&cause);
            // Its start may have turned out to have another culprit, and then that cause still needs a reduced finding.
            found.start.iter().for_each(|start| _ = self.reduced.remove(&start.cause()));
            if self.reduced.insert(cause) {
                self.reduced_kin.entry(finding.key().kin()).or_insert(1);
            }
        } else if finding.explanation.is_none() && finding.judgement.verdict == Verdict::Size {
            let waiting = match length(found) > LONG {
                true => &mut self.long,
                false => self.unexplained.entry(finding.judgement.comparison.to_string()).or_default(),
            };
            waiting.push(found.clone());
            waiting.sort_by_key(length);
            // Without steering, more come than can ever be explained.
            waiting.truncate(4 * WAITING);
        } else if is_best && validate::is_pending(finding) {
            self.unvalidated.insert(cause, found.clone());
        } else if is_best && finding.validation.validity != Validity::Undefined && !self.reduced.contains(&cause) {
            self.unreduced.insert(cause, found.clone());
        }
    }

    /// How many more unexplained findings of a comparison would soon get their turn.
    pub fn room(&self, comparison: &Comparison) -> usize {
        WAITING.saturating_sub(self.unexplained.get(&comparison.to_string()).map_or(0, Vec::len))
    }

    /// First what looks like a new cause: a short program, of a shape seldom searched, from a comparison that pays.
    pub fn next_to_explain(&mut self, steering: &Steering) -> Option<Job> {
        let shape = |name: &String, found: &Found| (name.clone(), found.finding.judgement.signature.clone());
        let promise = |&(name, _, found): &(&String, usize, &Found)| {
            let searched = self.searched.get(&shape(name, found)).copied().unwrap_or(0);
            let is_cross = found.finding.judgement.comparison.kind == Kind::Cross;
            steering.weight(name) / (f64::from(1 + searched + u32::from(is_cross)) * (100 + length(found)) as f64)
        };
        let waiting = self
            .unexplained
            .iter()
            .flat_map(|(name, all)| all.iter().enumerate().map(move |(at, found)| (name, at, found)));
        let (name, at) =
            waiting.max_by(|a, b| promise(a).total_cmp(&promise(b))).map(|(name, at, _)| (name.clone(), at))?;
        let found = self.unexplained.get_mut(&name)?.remove(at);
        *self.searched.entry(shape(&name, &found)).or_default() += 1;
        Some(Job::Explain(found))
    }

    pub fn next_to_validate(&mut self) -> Option<Job> {
        self.unvalidated.remove(&best(&self.unvalidated, &self.reduced_kin)?).map(Job::Validate)
    }

    pub fn next_to_reduce(&mut self) -> Option<Job> {
        let is_longs_turn = self.reductions >= LONG_EVERY
            || (self.unreduced.is_empty()
                && self.unvalidated.is_empty()
                && self.unexplained.values().all(Vec::is_empty));
        if is_longs_turn && !self.long.is_empty() {
            self.reductions = 0;
            return Some(Job::Reduce(self.long.remove(0)));
        }
        self.start_reducing(&best(&self.unreduced, &self.reduced_kin)?)
    }

    /// The next to reduce among the causes that are known, and have few of their kin reduced.
    pub fn next_known_to_reduce(&mut self) -> Option<Job> {
        let is_wanted =
            |key: &CauseKey| key.is_known() && self.reduced_kin.get(&key.kin()).is_none_or(|&count| count < KIN_ENOUGH);
        let cause =
            best(self.unreduced.iter().filter(|(_, found)| is_wanted(&found.finding.key())), &self.reduced_kin)?;
        self.start_reducing(&cause)
    }

    fn start_reducing(&mut self, cause: &CauseId) -> Option<Job> {
        let found = self.unreduced.remove(cause)?;
        *self.reduced_kin.entry(found.finding.key().kin()).or_default() += 1;
        self.reductions += 1;
        self.reduced.insert(found.finding.cause());
        Some(Job::Reduce(found))
    }
}

pub fn run(board: &Board, job: Job, sender: &SyncSender<Found>) -> Result<()> {
    let (stage, mut found) = match job {
        Job::Explain(found) => (Stage::Explain, found),
        Job::Validate(found) => (Stage::Validate, found),
        Job::Reduce(found) => (Stage::Reduce, found),
    };
    found.is_counted = stage == Stage::Validate;
    let pins = found.pins.clone();
    let (host, comparison) =
        (&*(board.plan.host)(found.finding.program.language())?, found.finding.judgement.comparison.clone());
    let done = board.timed(&pins, stage, found.generator, |lab| {
        match stage {
            Stage::Validate => validate::validate(lab, host, std::slice::from_mut(&mut found.finding))?,
            Stage::Explain => {
                let known = board.state().lore.culprits(&comparison, found.finding.judgement.suspect.compiler.family);
                let untried: Vec<Culprit> =
                    known.into_iter().map(|seen| seen.culprit).filter(|one| !found.tried.contains(one)).collect();
                let trial = Trial::new(lab, host, &found.finding, found.candidate.live_parent());
                found.finding.explanation =
                    Some(explain::explain(&trial, &untried, found.hidden.as_deref(), Effort::Quick)?);
                board.charge(&comparison, lab.control.cpu().as_secs_f64());
            }
            _ => return reduce(lab, host, found, sender),
        }
        Ok(sender.send(found).map_err(|_| Cancelled)?)
    });
    done.or_else(|error| board.weather(&pins, &[comparison], error))
}

/// Only the last step is stored, so that the workspace grows with causes. If the campaign ends, that is the best so far.
fn reduce(lab: &Lab, host: &validate::Host, found: Found, sender: &SyncSender<Found>) -> Result<()> {
    let latest = Mutex::new(None);
    let note = |step: &Step| {
        *locked(&latest) = Some(step.clone());
        Ok(())
    };
    let threshold = found.finding.judgement.comparison.threshold;
    let mut start =
        Step { finding: found.finding.clone(), parent: found.candidate.live_parent().cloned().map(Arc::new) };
    let ended = guard::Job { lab, host, threshold, known: &[], tool: None, on_step: &note }.run(&mut start);
    let reached = ended.as_ref().ok().cloned().or(latest.into_inner().unwrap_or_else(PoisonError::into_inner));
    if let Some(Step { finding, parent }) = reached {
        let mut program = (*finding.program).clone();
        if program.id() != start.finding.program.id() {
            program.origin.parent = Some(start.finding.program.id().clone());
        }
        let (finding, mut candidate) = (Finding { program: Arc::new(program), ..finding }, found.candidate.clone());
        candidate.ancestors.extend(parent);
        let result = Found { finding, candidate, start: Some(Box::new(start.finding)), ..found };
        sender.send(result).map_err(|_| Cancelled)?;
    }
    match ended {
        // A start that fails the test is no reason to end the campaign.
        Err(error) if error.is::<guard::Unfit>() => Ok(()),
        ended => ended.map(drop),
    }
}
