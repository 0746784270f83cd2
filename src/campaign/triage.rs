//! Triage: which stored findings to explain and validate next, and what has been learnt of culprits.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use anyhow::Result;

use super::board::Board;
use super::search::Found;
use crate::domain::{CauseId, Comparison, Culprit, Family, Finding, Side, Stage, Verdict};
use crate::explain::{self, Effort, Trial};
use crate::generate::Steering;
use crate::process::Cancelled;
use crate::validate;

/// Unexplained findings that wait for each comparison. A shorter one takes the place of the longest.
const WAITING: usize = 6;
/// With steering, a cause with this many findings from one run gets only shorter ones.
const PLENTY: u32 = 3;
/// How many known culprits a batch's hits are compiled again under.
const IN_BULK: usize = 8;

pub enum Job {
    /// With a culprit to look past.
    Explain(Found, Option<String>),
    Validate(Found),
}

#[derive(Default)]
pub struct Triage {
    /// By comparison.
    lines: HashMap<String, Line>,
    /// The best finding of each cause that has yet to be validated.
    unvalidated: HashMap<CauseId, Found>,
    /// The culprits of every comparison, and of earlier runs.
    pub known: Vec<(Family, Culprit)>,
    names: HashSet<(Family, String)>,
    turn: u64,
}

#[derive(Default)]
struct Line {
    waiting: Vec<(Found, Option<String>)>,
    /// The commonest first.
    culprits: Vec<Seen>,
    /// How often each shape has had the whole search.
    searched: HashMap<String, u32>,
}

#[derive(Clone)]
pub struct Seen {
    pub culprit: Culprit,
    count: u32,
    shortest: usize,
}

impl Seen {
    /// Whether one more finding, of this length, would tell the user nothing.
    pub fn has_plenty(&self, length: usize) -> bool {
        self.count >= PLENTY && length * 5 >= self.shortest * 4
    }
}

fn length(found: &Found) -> usize {
    found.finding.program.source().len()
}

impl Triage {
    /// Takes note of a finding that is stored, and queues what is left to do for it.
    pub fn take(&mut self, found: &Found, is_best: bool) {
        let finding = &found.finding;
        if finding.explanation.is_none() && finding.judgement.verdict == Verdict::Size {
            let waiting = &mut self.line(&finding.judgement.comparison).waiting;
            waiting.push((found.clone(), found.hidden.clone()));
            waiting.sort_by_key(|(found, _)| length(found));
            waiting.truncate(WAITING);
        } else if is_best && validate::is_pending(finding) {
            self.unvalidated.insert(finding.key().id(), found.clone());
        }
    }

    fn line(&mut self, comparison: &Comparison) -> &mut Line {
        self.lines.entry(comparison.to_string()).or_default()
    }

    /// Counts a finding of a culprit, and says whether its family of compilers has had none of that name.
    pub fn learn(&mut self, finding: &Finding) -> bool {
        let (Some(culprit), family) = (finding.culprit(), finding.judgement.suspect.compiler.family) else {
            return false;
        };
        let culprits = &mut self.line(&finding.judgement.comparison).culprits;
        if culprits.iter().all(|seen| seen.culprit != *culprit) {
            culprits.push(Seen { culprit: culprit.clone(), count: 0, shortest: usize::MAX / 8 });
        }
        for seen in culprits.iter_mut().filter(|seen| seen.culprit.name == culprit.name) {
            (seen.count, seen.shortest) = (seen.count + 1, seen.shortest.min(finding.program.source().len()));
        }
        culprits.sort_by_key(|seen| std::cmp::Reverse(seen.count));
        self.recall(family, culprit)
    }

    pub fn recall(&mut self, family: Family, culprit: &Culprit) -> bool {
        if !self.known.iter().any(|(own, known)| *own == family && known == culprit) {
            self.known.push((family, culprit.clone()));
        }
        self.names.insert((family, culprit.name.clone()))
    }

    /// Counts a hit that a known culprit explains, and that was not worth confirming.
    pub fn pass_over(&mut self, comparison: &Comparison, culprit: &Culprit) {
        self.line(comparison)
            .culprits
            .iter_mut()
            .filter(|seen| seen.culprit == *culprit)
            .for_each(|seen| seen.count += 1);
    }

    pub fn commonest(&mut self, comparison: &Comparison) -> Vec<Seen> {
        self.line(comparison).culprits.iter().take(IN_BULK).cloned().collect()
    }

    /// The culprit, if there is one, that explains a third or more of a comparison's many hits.
    pub fn dominant(&mut self, comparison: &Comparison) -> Option<Culprit> {
        let culprits = &self.line(comparison).culprits;
        let total: u32 = culprits.iter().map(|seen| seen.count).sum();
        culprits.first().filter(|seen| total >= 12 && seen.count * 3 >= total).map(|seen| seen.culprit.clone())
    }

    /// Whether an unexplained hit of this length would ever get its turn.
    pub fn has_room(&mut self, comparison: &Comparison, length: usize) -> bool {
        self.line(comparison).waiting.get(WAITING - 1).is_none_or(|(longest, _)| length < self::length(longest))
    }

    /// First what looks like a new cause: a short program, of a shape seldom searched, from a comparison that pays.
    pub fn next(&mut self, steering: &Steering) -> Option<Job> {
        self.turn += 1;
        let promise = |(name, at): &(&String, usize)| {
            let (line, (found, _)) = (&self.lines[*name], &self.lines[*name].waiting[*at]);
            let searched = line.searched.get(&found.finding.judgement.signature).copied().unwrap_or(0);
            steering.weight(name) / (f64::from(1 + searched) * (100 + length(found)) as f64)
        };
        let waiting = self.lines.iter().flat_map(|(name, line)| (0..line.waiting.len()).map(move |at| (name, at)));
        let best = waiting.max_by(|a, b| promise(a).total_cmp(&promise(b))).map(|(name, at)| (name.clone(), at));
        let check = self
            .unvalidated
            .iter()
            .max_by(|a, b| a.1.finding.merit().total_cmp(&b.1.finding.merit()))
            .map(|(cause, _)| cause.clone());
        match (best, check) {
            (best, Some(cause)) if best.is_none() || self.turn.is_multiple_of(4) => {
                self.unvalidated.remove(&cause).map(Job::Validate)
            }
            (Some((name, at)), _) => {
                let line = self.lines.get_mut(&name)?;
                let (found, hidden) = line.waiting.remove(at);
                *line.searched.entry(found.finding.judgement.signature.clone()).or_default() += 1;
                Some(Job::Explain(found, hidden))
            }
            (None, _) => None,
        }
    }
}

/// `comparison`, with a culprit toggled on its side.
pub fn toggled(comparison: &Comparison, culprit: &Culprit) -> Comparison {
    let mut toggled = comparison.clone();
    match culprit.side {
        Side::Suspect => toggled.suspect = comparison.suspect.with(&culprit.flags),
        Side::Reference => {
            toggled.references = comparison.references.iter().map(|build| build.with(&culprit.flags)).collect()
        }
    }
    toggled
}

pub fn run(board: &Board, job: Job, sender: &SyncSender<Found>) -> Result<()> {
    let (Job::Explain(found, _) | Job::Validate(found)) = &job;
    let (mut found, host) = (found.clone(), Arc::clone(&board.plan.host));
    let comparison = found.finding.judgement.comparison.clone();
    let done = match job {
        Job::Validate(_) => board.timed(Stage::Validate, found.generator, |lab| {
            validate::validate(lab, &host, std::slice::from_mut(&mut found.finding))
        }),
        Job::Explain(_, hidden) => board.timed(Stage::Explain, found.generator, |lab| {
            let family = found.finding.judgement.suspect.compiler.family;
            let known: Vec<Culprit> = board
                .state()
                .triage
                .known
                .iter()
                .filter(|(own, _)| *own == family)
                .map(|(_, culprit)| culprit.clone())
                .collect();
            let explanation = explain::explain(
                &Trial::new(lab, &host, &found.finding, found.candidate.live_parent()),
                &known,
                hidden.as_deref(),
                Effort::Search,
            )?;
            found.finding.explanation = Some(explanation);
            board.comparisons.learn(&[comparison.to_string()], lab.control.cpu().as_secs_f64(), 0.0);
            Ok(())
        }),
    };
    match done {
        Ok(()) => Ok(sender.send(found).map_err(|_| Cancelled)?),
        Err(error) => super::search::retire(board, &comparison, error),
    }
}
