//! Triage: which stored findings to explain, validate and reduce next.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::board::Board;
use super::search::Found;
use super::unexplained::Unexplained;
use crate::domain::{CauseId, CauseKey, Culprit, Finding, Kin, Stage, Validity, Verdict, locked};
use crate::explain::{self, Effort, Trial};

use crate::generate::Steering;
use crate::guard::{self, Step};
use crate::process::Cancelled;
use crate::toolchain::Lab;
use crate::validate;

/// So many known culprits are tried before the whole search, which finds the rarer ones for less.
const KNOWN: usize = 24;
/// The search for a culprit takes hundreds of compiles, which cost too much past this many bytes.
const LONG: usize = 6000;
/// So many of those wait to be cut.
const LONG_WAITING: usize = 12;
/// While others wait, a long finding is cut after so many pools and reductions of short ones.
const LONG_EVERY: u32 = 32;
/// Once so many causes of one culprit are reduced, the others can wait.
const KIN_ENOUGH: u32 = 4;

pub enum Job {
    /// They share their builds.
    Explain(Vec<Found>),
    Validate(Found),
    Reduce(Found),
}

#[derive(Default)]
pub struct Triage {
    pub unexplained: Unexplained,
    /// The best finding of each cause, until it is validated, and then until it is reduced.
    unvalidated: HashMap<CauseId, Found>,
    unreduced: HashMap<CauseId, Found>,
    /// Unexplained findings so long that they are cut first, the shortest first.
    long: Vec<Found>,
    short_jobs: u32,
    /// The causes that have a reduced finding, or one on its way.
    reduced: HashSet<CauseId>,
    /// How many of those there are in each kin.
    reduced_kin: HashMap<Kin, u32>,
}

/// What an engineer would read first, who has read the causes in `read`.
fn best<'a>(
    queue: impl IntoIterator<Item = (&'a CauseId, &'a Found)>,
    read: &HashMap<Kin, u32>,
) -> Option<CauseId> {
    let worth = |found: &Found| {
        let key = found.finding.key();
        key.worth() + found.finding.merit()
            - Kin::discount(read.get(&key.kin()).copied().unwrap_or(0))
    };
    queue
        .into_iter()
        .max_by(|a, b| worth(a.1).total_cmp(&worth(b.1)))
        .map(|(cause, _)| cause.clone())
}

impl Triage {
    /// Takes note of a finding that is stored, and queues what is left to do for it.
    pub fn take(&mut self, found: &Found, is_best: bool) {
        let (finding, cause) = (&found.finding, found.finding.cause());
        if finding.is_reduced {
            self.unreduced.remove(&cause);
            // Its start may have turned out to have another culprit, and then that cause still needs a reduced finding.
            found
                .start
                .iter()
                .for_each(|start| _ = self.reduced.remove(&start.cause()));
            if self.reduced.insert(cause) {
                self.reduced_kin.entry(finding.key().kin()).or_insert(1);
            }
        } else if finding.explanation.is_none() && finding.judgement.verdict == Verdict::Size {
            if found.length() <= LONG {
                return self.unexplained.add(found);
            }
            self.long.push(found.clone());
            self.long.sort_by_key(Found::length);
            self.long.truncate(LONG_WAITING);
        } else if is_best && validate::is_pending(finding) {
            self.unvalidated.insert(cause, found.clone());
        } else if is_best
            && finding.validation.validity != Validity::Undefined
            && !self.reduced.contains(&cause)
        {
            self.unreduced.insert(cause, found.clone());
        }
    }

    pub fn next_to_explain(&mut self, steering: &Steering, left: Duration) -> Option<Job> {
        let pool = self.unexplained.next(steering, left)?;
        self.short_jobs += 1;
        Some(Job::Explain(pool))
    }

    pub fn next_to_validate(&mut self) -> Option<Job> {
        self.unvalidated
            .remove(&best(&self.unvalidated, &self.reduced_kin)?)
            .map(Job::Validate)
    }

    pub fn next_to_reduce(&mut self) -> Option<Job> {
        let is_longs_turn = self.short_jobs >= LONG_EVERY
            || (self.unreduced.is_empty()
                && self.unvalidated.is_empty()
                && self.unexplained.is_empty());
        if is_longs_turn && !self.long.is_empty() {
            self.short_jobs = 0;
            return Some(Job::Reduce(self.long.remove(0)));
        }
        self.start_reducing(&best(&self.unreduced, &self.reduced_kin)?)
    }

    /// The next to reduce among the causes that are known, and have few of their kin reduced.
    pub fn next_known_to_reduce(&mut self) -> Option<Job> {
        let is_wanted = |key: &CauseKey| {
            key.is_known()
                && self
                    .reduced_kin
                    .get(&key.kin())
                    .is_none_or(|&count| count < KIN_ENOUGH)
        };
        let cause = best(
            self.unreduced
                .iter()
                .filter(|(_, found)| is_wanted(&found.finding.key())),
            &self.reduced_kin,
        )?;
        self.start_reducing(&cause)
    }

    fn start_reducing(&mut self, cause: &CauseId) -> Option<Job> {
        let found = self.unreduced.remove(cause)?;
        *self
            .reduced_kin
            .entry(found.finding.key().kin())
            .or_default() += 1;
        self.short_jobs += 1;
        self.reduced.insert(found.finding.cause());
        Some(Job::Reduce(found))
    }
}

pub fn run(board: &Board, job: Job, sender: &SyncSender<Found>) -> Result<()> {
    let (stage, all) = match &job {
        Job::Explain(pool) => (Stage::Explain, &pool[..]),
        Job::Validate(found) => (Stage::Validate, std::slice::from_ref(found)),
        Job::Reduce(found) => (Stage::Reduce, std::slice::from_ref(found)),
    };
    let (first, generators) = (
        &all[0],
        all.iter()
            .filter_map(|found| found.generator)
            .collect::<Vec<_>>(),
    );
    let (pins, comparison) = (
        first.pins.clone(),
        first.finding.judgement.comparison.clone(),
    );
    let host = &*(board.plan.host)(first.finding.program.language())?;
    let done = board.timed(&pins, stage, generators, |lab| match job {
        Job::Explain(pool) => explain(board, lab, host, &pool, sender),
        Job::Validate(mut found) => {
            validate::validate(lab, host, std::slice::from_mut(&mut found.finding))?;
            Ok(sender
                .send(Found {
                    is_counted: true,
                    ..found
                })
                .map_err(|_| Cancelled)?)
        }
        Job::Reduce(found) => reduce(
            lab,
            host,
            Found {
                is_counted: false,
                ..found
            },
            sender,
        ),
    });
    done.or_else(|error| board.weather(&pins, &[comparison], error))
}

fn explain(
    board: &Board,
    lab: &Lab,
    host: &validate::Host,
    pool: &[Found],
    sender: &SyncSender<Found>,
) -> Result<()> {
    let judgement = &pool[0].finding.judgement;
    let known = board
        .state()
        .lore
        .culprits(&judgement.comparison, judgement.suspect.compiler.family);
    let is_untried = |culprit: &Culprit| pool.iter().any(|found| !found.tried.contains(culprit));
    let untried: Vec<Culprit> = known
        .into_iter()
        .take(KNOWN)
        .map(|seen| seen.culprit)
        .filter(is_untried)
        .collect();
    let trials: Vec<Trial> = pool
        .iter()
        .map(|found| {
            Trial::new(
                lab,
                host,
                &found.finding,
                found.parent().map(|parent| &**parent),
            )
            .looking_past(found.hidden.as_deref())
        })
        .collect();
    explain::explain_each(
        &trials,
        &untried,
        Effort::Quick,
        &mut |number, explanation| {
            let mut found = Found {
                is_counted: false,
                ..pool[number].clone()
            };
            found.finding.explanation = Some(explanation);
            Ok(sender.send(found).map_err(|_| Cancelled)?)
        },
    )?;
    board.charge(&judgement.comparison, lab.control.cpu().as_secs_f64());
    Ok(())
}

/// Only the last step is stored, so that the workspace grows with causes. If the campaign ends, that is the best so far.
fn reduce(
    lab: &Lab,
    host: &validate::Host,
    found: Found,
    sender: &SyncSender<Found>,
) -> Result<()> {
    let latest = Mutex::new(None);
    let note = |step: &Step| {
        *locked(&latest) = Some(step.clone());
        Ok(())
    };
    let threshold = found.finding.judgement.comparison.threshold;
    let mut start = Step {
        finding: found.finding.clone(),
        parent: found.parent().cloned(),
    };
    let ended = guard::Job {
        lab,
        host,
        threshold,
        known: &[],
        tool: None,
        on_step: &note,
    }
    .run(&mut start);
    let reached = ended
        .as_ref()
        .ok()
        .cloned()
        .or(latest.into_inner().unwrap_or_else(PoisonError::into_inner));
    if let Some(Step { finding, parent }) = reached {
        let mut program = (*finding.program).clone();
        if program.id() != start.finding.program.id() {
            program.origin.parent = Some(start.finding.program.id().clone());
        }
        let (finding, mut candidate) = (
            Finding {
                program: Arc::new(program),
                ..finding
            },
            found.candidate.clone(),
        );
        candidate.ancestors.extend(parent);
        let result = Found {
            finding,
            candidate,
            start: Some(Box::new(start.finding)),
            ..found
        };
        sender.send(result).map_err(|_| Cancelled)?;
    }
    match ended {
        // A start that fails the test is no reason to end the campaign.
        Err(error) if error.is::<guard::Unfit>() => Ok(()),
        ended => ended.map(drop),
    }
}
