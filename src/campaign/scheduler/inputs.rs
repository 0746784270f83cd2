//! What the scheduler is told, and how each such thing changes its state.

use std::time::Duration;

use super::{ActiveComparison, Member, Scheduler};
use crate::campaign::task::{Found, Report};
use crate::domain::{Comparison, Culprit, Family, GeneratorId, Request, Tally};
use crate::generate::{GeneratorTraits, Readiness};
use crate::store::Filed;
use crate::toolchain::{Pins, Replaced};

/// A new culprit earns 1.
const REWARD_FOR_COVERAGE: f64 = 0.2;

impl Scheduler {
    /// Gives a generator its row, unless one of its id is at work there. Says whether it did.
    pub fn enrol(&mut self, traits: &GeneratorTraits, readiness: &Readiness) -> bool {
        let row = self.progress.row_for_newcomer(&traits.id);
        if self.members.contains_key(&traits.id) && row.state.lack().is_none() {
            return false;
        }

        row.state = readiness.first_state();
        if self.policy.equal_budget {
            row.weight = 1;
        } else if row.tally.programs == 0 {
            // A generator that has run before keeps the weight that the user gave it.
            row.weight = traits.weight;
        }
        self.shares.start_generator(traits);
        self.members.insert(
            traits.id.clone(),
            Member {
                traits: traits.clone(),
                batches: 0,
            },
        );
        true
    }

    pub fn set_comparisons(&mut self, comparisons: Vec<ActiveComparison>) {
        self.progress.status.comparisons = comparisons
            .iter()
            .map(|active| active.comparison.clone())
            .collect();
        self.shares.set_comparisons(comparisons);
    }

    /// Says whether any comparison is left.
    pub fn drop_comparisons(&mut self, gone: &[&Comparison]) -> bool {
        let mut kept = self.shares.comparisons().to_vec();
        kept.retain(|active| !gone.contains(&&active.comparison));

        self.set_comparisons(kept);
        !self.shares.comparisons().is_empty()
    }

    /// New comparisons come by [`Self::set_comparisons`], since their compilers must be identified.
    pub fn obey(&mut self, request: &Request) {
        if !matches!(request, Request::Comparisons(_)) {
            self.progress.status.obey(request);
        }
        // Time spent paused, or at another weight, earns no turns.
        self.shares.forget_debts();
    }

    pub fn record(&mut self, report: Report) {
        match report {
            Report::Spent {
                stage,
                generators,
                own_cpu,
                children_cpu,
            } => {
                let cpu = own_cpu + children_cpu;
                self.shares.spend(stage, cpu);
                self.progress.spend(stage, cpu, children_cpu);

                let each = Tally {
                    cpu: cpu / generators.len().max(1) as f64,
                    ..Tally::default()
                };
                for generator in &generators {
                    self.charge(generator, each);
                }
            }
            Report::Charged { comparison, cpu } => self.shares.charge_comparison(&comparison, cpu),
            Report::Generated {
                generator,
                unused_seeds,
                cost,
                variety,
                latest,
            } => {
                self.asked_for -= unused_seeds as u64;
                self.charge(&generator, cost);
                self.progress.note_programs(&generator, &variety, latest);
            }
            Report::Recounted {
                generator,
                before,
                now,
            } => self.progress.recount(&generator, before, now),
            Report::Screened {
                generator,
                programs,
            } => self.progress.note_pace(generator, programs),
            Report::Tried(programs) => {
                for tags in programs {
                    self.tags.learn(&tags, 1.0, 0.0);
                }
            }
            Report::Reached(tags) => self.tags.learn(&tags, 0.0, REWARD_FOR_COVERAGE),
            Report::Skipped {
                comparison,
                culprit,
            } => self.culprits.count_hit(comparison, culprit),
            Report::Complaint { generator, text } => self.progress.note_error(&generator, &text),
            Report::Notice(text) => self.progress.notice(text),
        }
    }

    fn charge(&mut self, generator: &GeneratorId, cost: Tally) {
        self.progress.count(generator, cost);
        self.shares
            .charge_generator(generator, self.progress.row(generator).weight, cost);
    }

    /// Counts a finding that is being stored. The counts go into the same commit.
    pub fn count_finding(&mut self, found: &Found, filed: Filed) {
        if filed.opened_cause && !found.is_only_dated {
            self.progress.status.last_new = Some(self.progress.status.seconds);
        }

        // With triage, a shape only stands in until the real cause is known.
        let finding = &found.finding;
        let is_settled = !self.policy.triage
            || finding.explanation.is_some()
            || finding.judgement.failed().is_some();
        let tally = Tally {
            findings: u64::from(filed.is_new && found.start.is_none()),
            causes: u64::from(filed.opened_cause && is_settled),
            ..Tally::default()
        };
        if let Some(generator) = &found.generator {
            self.progress.count(generator, tally);
        }
    }

    /// Hears of a finding that is on its way to the store. [`Self::learn_from`] will follow.
    pub fn look_out_for(&mut self, found: &Found) {
        if found.finding.culprit().is_some() {
            self.culprits_in_flight += 1;
        }
    }

    /// Queues a stored finding for triage, and rewards what brought it if its cause is new. What
    /// its compiler does on purpose gets neither.
    pub fn learn_from(&mut self, found: &Found, filed: Filed, is_intended: bool, now: Duration) {
        if found.finding.culprit().is_some() {
            self.culprits_in_flight = self.culprits_in_flight.saturating_sub(1);
        }
        if !self.policy.triage || found.is_only_dated {
            return;
        }

        let finding = &found.finding;
        let is_new_culprit = !found.is_counted && self.culprits.learn(finding);
        if is_intended {
            return;
        }

        if filed.is_kept && !filed.status.is_quiet() {
            self.queue.take(found, filed.is_best, now);
        }

        if filed.opened_cause && finding.culprit().is_some() {
            // A known culprit on one more compiler is worth less than a new one.
            let reward = if is_new_culprit { 1.0 } else { 0.3 };
            self.tags.learn(&found.candidate.tags, 0.0, reward);
            self.shares.reward(finding, reward);
            tracing::debug!(cause = %finding.cause(), reward, tags = ?found.candidate.tags, "steering toward a new cause");
        }
    }

    /// Queues the best finding of a cause of an earlier run.
    pub fn pick_up(&mut self, found: &Found, now: Duration) {
        self.queue.take(found, true, now);
    }

    pub fn queue_for_dating(&mut self, findings: Vec<Found>) {
        self.queue.undated.extend(findings);
    }

    /// Gives those that it was told of before, if it ever was.
    pub fn set_projects(&mut self, names: Vec<String>) -> Option<Vec<String>> {
        self.queue.projects.replace(names)
    }

    pub fn recall_culprit(&mut self, family: Family, culprit: &Culprit) {
        self.culprits.recall(family, culprit);
    }

    /// Work under `pins` has met a replaced compiler. Says whether that is news.
    pub fn note_replacement(&mut self, pins: &Pins, replaced: &Replaced) -> bool {
        let is_news = pins.is_same(&self.pins);
        if is_news {
            self.pins = pins.renewed(replaced);
            self.culprits.forget_findings();
            self.progress.notice(format!(
                "{replaced}; earlier findings keep the old one's figures"
            ));
        }
        is_news
    }
}
