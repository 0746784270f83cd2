//! Decides what each worker does next.
//!
//! It is a pure function of its state, of what it is told, and of the time that it is handed. It
//! starts no process, takes no lock and reads no clock, so every rule here has a unit test.

mod culprits;
mod inputs;
mod progress;
mod shares;
#[cfg(test)]
mod tests;
mod triage_queue;
mod unexplained;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

pub use shares::ActiveComparison;

use super::plan::Policy;
use super::task::{BatchTask, Briefing, Found, TriageTask};
use crate::domain::{CampaignStatus, Cursor, GeneratorId, GeneratorState, Language, Problem, Seed};
use crate::generate::{GeneratorTraits, Readiness, Steering};
use crate::toolchain::{Pins, label};
use crate::triage::TriageStage;
use culprits::KnownCulprits;
use progress::Progress;
use shares::Shares;
use triage_queue::TriageQueue;

/// With steering, a batch is screened under only so many comparisons: those that are owed most.
const STEERED_COMPARISONS: usize = 2;

/// A generator's first batches are small, so they can afford more comparisons.
const FIRST_COMPARISONS: usize = 4;

/// The most programs in a batch, where a compiler with coverage guides the search.
const GUIDED_BATCH: u64 = 48;

/// What a generator says of itself at the moment of a decision.
pub struct Offer {
    pub id: GeneratorId,
    pub readiness: Readiness,
    pub languages_in_hand: Vec<Language>,
}

pub enum Decision {
    Batch(BatchTask),
    Triage(TriageTask),
    /// There is nothing to do now, but there may be later.
    Wait,
    Done,
}

pub struct Scheduler {
    pub progress: Progress,
    policy: Policy,
    seed: Seed,
    cursors: BTreeMap<Cursor, u64>,
    /// How many programs this run has asked for.
    asked_for: u64,
    members: HashMap<GeneratorId, Member>,
    shares: Shares,
    /// How well each feature and mutation has paid, for each program.
    tags: Steering<&'static str>,
    culprits: KnownCulprits,
    queue: TriageQueue,
    /// How many findings with a culprit have left their workers, and are not yet stored.
    culprits_in_flight: usize,
    /// The compilers as the batches to come must find them.
    pins: Pins,
    /// Why the latest generator to fail did so.
    failure: Option<Problem>,
    has_no_generator_left: bool,
}

/// A generator of this run.
struct Member {
    traits: GeneratorTraits,
    batches: u32,
}

impl Scheduler {
    /// `status` and `cursors` are those that earlier runs left. The generators of this run, which
    /// are still to be enrolled, are listed in the order of `generators`.
    pub fn new(
        policy: Policy,
        seed: Seed,
        status: CampaignStatus,
        cursors: BTreeMap<Cursor, u64>,
        generators: &[GeneratorId],
    ) -> Self {
        Self {
            progress: Progress::resume(status, policy, generators),
            policy,
            seed,
            cursors,
            asked_for: 0,
            members: HashMap::new(),
            shares: Shares::new(policy),
            tags: Steering::new(policy.steering || policy.follows_coverage),
            culprits: KnownCulprits::default(),
            queue: TriageQueue::default(),
            culprits_in_flight: 0,
            pins: Pins::default(),
            failure: None,
            has_no_generator_left: false,
        }
    }

    /// Triage goes first while it is within its share, and then the generator that is owed most.
    pub fn next(&mut self, now: Duration, offers: &[Offer]) -> Decision {
        let able = self.able_generators(offers);
        let programs_left = self
            .policy
            .until
            .programs
            .map_or(u64::MAX, |most| most.saturating_sub(self.asked_for));
        let is_over = programs_left == 0 || able.is_empty();

        // Any other task could keep the first result waiting for seconds.
        if self.culprits_in_flight > 0 && self.queue.is_in_a_hurry(&self.shares) {
            return Decision::Wait;
        }

        let time_left = match self.policy.until.time {
            _ if is_over => Duration::ZERO,
            Some(most) => most.saturating_sub(now),
            None => Duration::MAX,
        };
        if let Some(due) = self.queue.next_within_share(&self.shares, now, time_left) {
            return self.triage_task(due);
        }
        if is_over {
            return Decision::Done;
        }

        if let Some(batch) = self
            .most_owed(&able)
            .and_then(|offer| self.batch(offer, programs_left))
        {
            return Decision::Batch(batch);
        }
        match self.queue.next_in_spare_time(&self.shares, now) {
            Some(spare) => self.triage_task(spare),
            None => Decision::Wait,
        }
    }

    /// The generators that can work now or may later, in the order of their rows. One that has
    /// just failed, or spent its budget, is retired here.
    fn able_generators<'o>(&mut self, offers: &'o [Offer]) -> Vec<&'o Offer> {
        let working = self
            .progress
            .status
            .generators
            .iter()
            .filter(|row| row.state.lack().is_none());
        let mut able: Vec<&Offer> = working
            .filter_map(|row| offers.iter().find(|offer| offer.id == row.id))
            .collect();

        able.retain(|offer| {
            let state = match &offer.readiness {
                Readiness::Ready | Readiness::Waiting => return true,
                Readiness::Spent(what) => {
                    self.progress
                        .notice(format!("{} has spent its {what}", offer.id));
                    GeneratorState::Needs(format!("more {what}"))
                }
                Readiness::Failed(problem) => {
                    self.progress.notice(problem.line());
                    self.failure = Some(problem.clone());
                    GeneratorState::Needs(format!("mending: {}", problem.line()))
                }
                lacking => lacking.first_state(),
            };
            self.progress.row(&offer.id).state = state;
            false
        });

        self.has_no_generator_left = able.is_empty();
        able
    }

    fn most_owed<'o>(&self, able: &[&'o Offer]) -> Option<&'o Offer> {
        let can_start = |offer: &&Offer| {
            let row = self.progress.status.generator(&offer.id);
            let is_running = row.is_some_and(|row| row.state == GeneratorState::Running);
            let has_work = self.members.get(&offer.id).is_some_and(|member| {
                self.shares
                    .comparisons()
                    .iter()
                    .any(|active| member.traits.has_work_for(&active.comparison))
            });
            is_running && has_work && matches!(offer.readiness, Readiness::Ready)
        };
        let debt = |offer: &Offer| self.shares.debt_of_generator(&offer.id);

        able.iter()
            .copied()
            .filter(can_start)
            .min_by(|a, b| debt(a).total_cmp(&debt(b)))
    }

    fn batch(&mut self, offer: &Offer, programs_left: u64) -> Option<BatchTask> {
        let member = self.members.get_mut(&offer.id)?;
        let traits = member.traits.clone();
        let number = member.batches;
        member.batches += 1;

        let chosen = self.choose_comparisons(&traits, number, &offer.languages_in_hand);
        let language = chosen.first()?.comparison.language;
        let most = if self.policy.is_guided {
            programs_left.min(GUIDED_BATCH)
        } else {
            programs_left
        };
        let count =
            shares::batch_size(&traits, &chosen, number / self.policy.workers as u32).min(most);
        tracing::debug!(
            generator = %offer.id,
            debt = self.shares.debt_of_generator(&offer.id),
            programs = count,
            comparisons = ?chosen.iter().map(|active| format!("{} {}", active.id, label::comparison(&active.comparison))).collect::<Vec<_>>(),
            "next is a batch"
        );

        Some(BatchTask {
            generator: offer.id.clone(),
            number,
            seeds: self.draw_seeds(&offer.id, count),
            language,
            steering: self.tags.clone(),
            briefings: chosen
                .iter()
                .map(|active| self.briefing(active, &traits, number))
                .collect(),
            pins: self.pins.clone(),
        })
    }

    /// The comparisons of a generator's next batch, which are all of one language.
    fn choose_comparisons(
        &mut self,
        traits: &GeneratorTraits,
        number: u32,
        languages_in_hand: &[Language],
    ) -> Vec<ActiveComparison> {
        let mut chosen = self.shares.comparisons().to_vec();
        chosen.retain(|active| traits.has_work_for(&active.comparison));

        // A comparison comes late if the generator has programs ready in other languages, or if
        // triage could not keep up with more of its findings.
        let lateness = |active: &ActiveComparison| {
            let is_in_hand = languages_in_hand.contains(&active.comparison.language);
            let is_full = self.policy.steering && self.queue.room(&active.id) == 0;
            (!is_in_hand, is_full)
        };
        let debt = |active: &ActiveComparison| self.shares.debt_of_comparison(active);
        chosen.sort_by(|a, b| {
            lateness(a)
                .cmp(&lateness(b))
                .then(debt(a).total_cmp(&debt(b)))
        });

        let language = chosen.first().map(|first| first.comparison.language);
        chosen.retain(|active| Some(active.comparison.language) == language);

        if self.policy.steering && !traits.is_costly {
            let is_early = !traits.is_large && number < self.policy.workers as u32;
            chosen.truncate(if is_early {
                FIRST_COMPARISONS
            } else {
                STEERED_COMPARISONS
            });
            for active in &chosen {
                self.shares.reserve(&active.id);
            }
        }
        chosen
    }

    fn briefing(
        &self,
        active: &ActiveComparison,
        traits: &GeneratorTraits,
        number: u32,
    ) -> Briefing {
        // Every third batch looks past the commonest culprit.
        let looks_past = self.policy.steering && number % 3 == 2;
        let family = active
            .suspect
            .as_ref()
            .filter(|_| self.policy.triage)
            .map(|suspect| suspect.family);

        self.culprits.briefing(
            &active.comparison,
            family,
            traits,
            looks_past,
            self.queue.room(&active.id),
        )
    }

    fn draw_seeds(&mut self, generator: &GeneratorId, count: u64) -> Vec<Seed> {
        let shard = self.policy.shard;
        let cursor = Cursor {
            generator: generator.clone(),
            seed: self.seed,
            shard,
        };
        let drawn = self.cursors.entry(cursor).or_default();

        let indices = *drawn..drawn.saturating_add(count);
        *drawn = indices.end;
        self.asked_for += count;
        indices
            .map(|index| self.seed.nth(shard.place(index)))
            .collect()
    }

    fn triage_task(&self, (stage, findings): (TriageStage, Vec<Found>)) -> Decision {
        let known = match stage {
            TriageStage::Explain => self.culprits.worth_trying_on(&findings),
            TriageStage::Date
            | TriageStage::Validate
            | TriageStage::Reduce
            | TriageStage::Witness => Vec::new(),
        };
        Decision::Triage(TriageTask {
            stage,
            findings,
            known,
        })
    }
}

/// What the scheduler can be asked.
impl Scheduler {
    pub fn pins(&self) -> Pins {
        self.pins.clone()
    }

    pub fn has_findings_to_date(&self) -> bool {
        !self.queue.undated.is_empty()
    }

    pub fn state_to_store(&self) -> (CampaignStatus, BTreeMap<Cursor, u64>) {
        (self.progress.status.clone(), self.cursors.clone())
    }

    /// The failure that has left the campaign with no generator, if one has.
    pub fn fatal_failure(&self) -> Option<&Problem> {
        self.failure.as_ref().filter(|_| self.has_no_generator_left)
    }

    /// The notices that have yet to be passed on. A fatal failure is left out, since the campaign
    /// is about to end with that as its error.
    pub fn take_notices(&mut self) -> Vec<String> {
        let fatal = self.fatal_failure().map(Problem::line);

        let mut notices = self.progress.take_unsent();
        notices.retain(|notice| Some(notice) != fatal.as_ref());
        notices
    }
}
