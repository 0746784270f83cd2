//! The stored findings that wait for triage, and which of them go next.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::shares::{Novelty, Shares};
use super::unexplained::Unexplained;
use crate::campaign::task::Found;
use crate::domain::{CauseId, CauseKey, ComparisonId, History, Similarity, Validity};
use crate::toolchain::family;
use crate::triage::{self, TriageStage};
use crate::witness;

/// The search for a culprit takes hundreds of compiles, which cost too much past this many bytes.
/// A longer finding is cut down first, by a reduction that explains it on the way.
const LONG: usize = 6000;

/// So many long findings wait at most.
const LONG_WAITING: usize = 12;

/// While other work waits, a long finding gets its turn after so many tasks on short ones.
const LONG_EVERY: u32 = 32;

/// Once so many similar causes are reduced, the others of them can wait.
const SIMILAR_ENOUGH: usize = 4;

/// A stage, and the findings to take through it.
pub type Due = (TriageStage, Vec<Found>);

#[derive(Default)]
pub struct TriageQueue {
    /// Stored findings for which a release is at hand that they have not met.
    pub undated: Vec<Found>,
    unexplained: Unexplained,
    /// The unexplained findings that are long, the shortest first.
    long: Vec<Found>,
    tasks_since_long: u32,
    /// The best finding of each cause waits here, and then in `unreduced`.
    unvalidated: HashMap<CauseId, Found>,
    unreduced: HashMap<CauseId, Found>,
    /// The reduced finding of each cause that could have witnesses. It stays here once it has met every
    /// project, since more may be fetched.
    unwitnessed: HashMap<CauseId, Found>,
    /// The names of the suite's projects that are at hand.
    pub projects: Option<Vec<String>>,
    /// The causes whose reduction has not ended. After that, a finding that is better than its result is reduced too.
    being_reduced: HashSet<CauseId>,
    /// Whether any reduction has ended, so that the user has something to read.
    has_a_result: bool,
    /// The reduced causes that are similar to each other.
    similar_reduced: HashMap<Similarity, HashSet<CauseKey>>,
}

impl TriageQueue {
    /// Queues a finding that has been stored for the stage that it needs next.
    pub fn take(&mut self, found: &Found, is_best: bool, now: Duration) {
        let cause = found.finding.cause();

        match triage::pending(&found.finding) {
            Some(TriageStage::Explain) if found.length() > LONG => {
                self.long.push(found.clone());
                self.long.sort_by_key(Found::length);
                self.long.truncate(LONG_WAITING);
            }
            Some(TriageStage::Explain) => self.unexplained.add(found, now),
            Some(TriageStage::Validate) if is_best => {
                self.unvalidated.insert(cause, found.clone());
            }
            Some(TriageStage::Reduce) if is_best && !self.being_reduced.contains(&cause) => {
                self.unreduced.insert(cause, found.clone());
            }
            Some(_) => {}
            None if found.finding.is_reduced => {
                self.note_reduced(found);

                if is_best && witness::obstacle(&found.finding).is_none() {
                    let found = Found {
                        start: None,
                        ..found.clone()
                    };
                    self.unwitnessed.insert(cause, found);
                }
            }
            None => {}
        }
    }

    fn note_reduced(&mut self, found: &Found) {
        self.unreduced.remove(&found.finding.cause());
        self.being_reduced.remove(&found.finding.cause());
        self.has_a_result = true;

        // If its start has turned out to have another culprit, that cause still needs a reduction.
        if let Some(start) = &found.start {
            self.being_reduced.remove(&start.cause());

            let key = start.key();
            if let Some(similar) = self.similar_reduced.get_mut(&key.similarity()) {
                similar.remove(&key);
            }
        }
        self.count_as_reduced(found);
    }

    fn count_as_reduced(&mut self, found: &Found) {
        let key = found.finding.key();
        self.similar_reduced
            .entry(key.similarity())
            .or_default()
            .insert(key);
    }

    /// How many more unexplained findings of a comparison would soon get their turn.
    pub fn room(&self, comparison: &ComparisonId) -> usize {
        self.unexplained.room(comparison)
    }

    /// The next task of a stage that has not used up its share of the CPU.
    pub fn next_within_share(
        &mut self,
        shares: &Shares,
        now: Duration,
        time_left: Duration,
    ) -> Option<Due> {
        if shares.may_seek_witnesses()
            && let Some(due) = self.next_to_witness()
        {
            return Some(due);
        }

        // The first result should be worth reading, so the search for a culprit goes before the rest.
        let may_be_slight = !self.is_in_a_hurry(shares) || self.unexplained.is_empty();
        let backlog = self.backlog();
        let is_within_share = |novelty| {
            shares.may_reduce(novelty, backlog) && (may_be_slight || novelty > Novelty::Slight)
        };

        // To validate a cause that is due to be reduced is the first step of that work.
        let reduction = self
            .next_to_reduce(shares, is_within_share)
            .or_else(|| self.next_to_validate(shares, is_within_share));
        if reduction.is_some() || !shares.may_explain_or_validate() {
            return reduction;
        }

        if shares.dating_is_behind() && !self.undated.is_empty() {
            return self.next_to_date();
        }

        let has_time_to_validate = may_be_slight && shares.validating_is_behind();
        let may_validate_any = has_time_to_validate || time_left.is_zero();
        self.next_to_validate(shares, |_| may_validate_any)
            .or_else(|| self.next_to_explain(shares, now, time_left))
            .or_else(|| self.next_to_date())
    }

    /// Whether a campaign has just begun, and the user has nothing to read yet.
    pub fn is_in_a_hurry(&self, shares: &Shares) -> bool {
        !self.has_a_result && shares.is_young()
    }

    /// How many causes with a culprit wait to be reduced.
    fn backlog(&self) -> usize {
        let waiting = self.unvalidated.values().chain(self.unreduced.values());
        waiting
            .filter(|found| found.finding.culprit().is_some())
            .count()
    }

    /// Any task at all, for a worker that no generator has work for.
    pub fn next_in_spare_time(&mut self, shares: &Shares, now: Duration) -> Option<Due> {
        self.next_to_explain(shares, now, Duration::ZERO)
            .or_else(|| self.next_to_validate(shares, |_| true))
            .or_else(|| self.next_to_date())
            .or_else(|| self.next_to_reduce(shares, |_| true))
            .or_else(|| self.next_to_witness())
    }

    /// Every cause meets the first projects before any meets the last, which take the longest.
    fn next_to_witness(&mut self) -> Option<Due> {
        let projects = self.projects.as_deref()?;
        let searched = |found: &Found| {
            found
                .finding
                .testimony()
                .map_or(0, |one| one.searched.len())
        };
        let is_due = |(_, found): &(&CauseId, &Found)| witness::is_due(&found.finding, projects);

        let (cause, _) =
            self.unwitnessed
                .iter()
                .filter(is_due)
                .min_by(|(a_cause, a), (b_cause, b)| {
                    let by_merit = || b.finding.merit().total_cmp(&a.finding.merit());
                    searched(a)
                        .cmp(&searched(b))
                        .then_with(by_merit)
                        .then(a_cause.cmp(b_cause))
                })?;

        let found = self.unwitnessed.remove(&cause.clone())?;
        Some((TriageStage::Witness, vec![found]))
    }

    fn next_to_date(&mut self) -> Option<Due> {
        let language = |found: &Found| found.finding.program.language();
        let first = language(self.undated.first()?);

        let together = self
            .undated
            .extract_if(.., |found| language(found) == first);
        Some((TriageStage::Date, together.collect()))
    }

    fn next_to_explain(
        &mut self,
        shares: &Shares,
        now: Duration,
        time_left: Duration,
    ) -> Option<Due> {
        let findings = self.unexplained.next(shares, now, time_left)?;
        self.tasks_since_long += 1;
        Some((TriageStage::Explain, findings))
    }

    fn next_to_validate(
        &mut self,
        shares: &Shares,
        is_wanted: impl Fn(Novelty) -> bool,
    ) -> Option<Due> {
        let cause = self.most_wanted(&self.unvalidated, shares, is_wanted)?;
        Some((
            TriageStage::Validate,
            vec![self.unvalidated.remove(&cause)?],
        ))
    }

    fn next_to_reduce(
        &mut self,
        shares: &Shares,
        is_wanted: impl Fn(Novelty) -> bool,
    ) -> Option<Due> {
        let nothing_else_waits =
            self.unreduced.is_empty() && self.unvalidated.is_empty() && self.unexplained.is_empty();
        let is_turn_of_long = self.tasks_since_long >= LONG_EVERY || nothing_else_waits;
        if is_turn_of_long && is_wanted(Novelty::Slight) && !self.long.is_empty() {
            self.tasks_since_long = 0;
            return Some((TriageStage::Reduce, vec![self.long.remove(0)]));
        }

        let cause = self.most_wanted(&self.unreduced, shares, is_wanted)?;
        let found = self.unreduced.remove(&cause)?;
        self.being_reduced.insert(cause);
        self.count_as_reduced(&found);
        self.tasks_since_long += 1;
        Some((TriageStage::Reduce, vec![found]))
    }

    /// The cause that an engineer who has read all the reduced ones would read next. While none is
    /// reduced, it is the one that will be the soonest, since the user has nothing to read yet.
    fn most_wanted(
        &self,
        waiting: &HashMap<CauseId, Found>,
        shares: &Shares,
        is_wanted: impl Fn(Novelty) -> bool,
    ) -> Option<CauseId> {
        let with_rank = |(cause, found): (&CauseId, &Found)| {
            let key = found.finding.key();
            let novelty = self.novelty(found, shares);
            let rank = if self.has_a_result {
                found.finding.merit() - Similarity::discount(self.reduced_like(&key).count() as u32)
            } else {
                -effort_to_reduce(found)
            };
            is_wanted(novelty).then(|| (novelty, rank, cause.clone()))
        };

        let ranked = waiting.iter().filter_map(with_rank);
        let (.., cause) = ranked.max_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal))?;
        Some(cause)
    }

    fn novelty(&self, found: &Found, shares: &Shares) -> Novelty {
        let key = found.finding.key();
        let is_first = self
            .reduced_like(&key)
            .all(|other| other.target != key.target);
        let has_few_like_it = self.reduced_like(&key).count() < SIMILAR_ENOUGH;

        // One culprit and one date on two targets are nearly always one fault. That is still worth
        // having for this machine's own target, where it is the easiest to try.
        let is_repeat = key.era.is_dated()
            && !found.finding.judgement.suspect.compiler.is_native()
            && self
                .reduced_like(&key)
                .any(|other| other.era == key.era && other.target != key.target);

        if !key.is_known() || is_repeat || !shares.can_afford_to_reduce(found.length()) {
            Novelty::Slight
        } else if is_first {
            Novelty::Great
        } else if has_few_like_it {
            Novelty::Fair
        } else {
            Novelty::Slight
        }
    }

    fn reduced_like(&self, key: &CauseKey) -> impl Iterator<Item = &CauseKey> {
        self.similar_reduced
            .get(&key.similarity())
            .into_iter()
            .flatten()
    }
}

/// A guess, for comparing findings. Each candidate of a regression is compiled by two more releases,
/// and one that has no culprit, or could not be run, does not end in the best of reports.
fn effort_to_reduce(found: &Found) -> f64 {
    let finding = &found.finding;
    let builds = if is_regression(found) { 5.0 } else { 3.0 };
    let is_fit_to_file = finding.key().is_known() && finding.validation.validity == Validity::Clean;
    let wasted = if is_fit_to_file { 1.0 } else { 10.0 };
    let each_compile = family::profile(finding.key().family).cost_of_a_compile;
    found.length() as f64 * builds * each_compile * wasted
}

fn is_regression(found: &Found) -> bool {
    let history = found.finding.history.as_ref();
    history.is_some_and(History::is_sure_regression)
}
