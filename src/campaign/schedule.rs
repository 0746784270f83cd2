//! Whose turn it is: triage's or a generator's, and under which comparisons.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::board::{Board, State};
use super::triage::{Job, Triage};
use crate::domain::{Comparison, GeneratorState, Kind, Language, Seed, Stage};
use crate::generate::{Generator, Readiness};
use crate::toolchain::Pins;

/// A first batch is small, so that the first finding comes at once.
const FIRST_BATCH: u64 = 12;
/// A batch costs about this many compiles of one program, within the bounds below.
const BATCH_COMPILES: u64 = 800;
const BATCH: std::ops::RangeInclusive<u64> = 64..=200;
/// The programs of a turn, where each is compiled alone.
pub const UNBATCHED: u64 = 8;
/// Explaining and validating get up to this much CPU time for each second of search.
const TRIAGE_SHARE: f64 = 2.0;
/// Reducing gets up to this much for each second of all else: for causes with a culprit, and for any.
const REDUCE_SHARES: [f64; 2] = [1.0, 0.25];
/// With steering, a batch is screened under only so many comparisons: those that are owed the most CPU time.
const STEERED_COMPARISONS: usize = 2;
/// The same for a generator's first batches, which are small.
const FIRST_COMPARISONS: usize = 4;
/// The share of a comparison whose suspect has a newer release in the campaign.
const SUPERSEDED: f64 = 0.25;
/// The share of a comparison in another language than C, whose compiles cost more.
const OTHER_LANGUAGE: f64 = 0.5;

/// Two compilers always differ, and most often by no one flag. What a release has lost matters most.
fn kinds_share(kind: Kind) -> f64 {
    match kind {
        Kind::Version => 1.5,
        Kind::Pipeline => 1.0,
        Kind::DeadCode => 0.5,
        Kind::Cross => 0.4,
    }
}

/// CPU time over weight, for this run. The lowest goes next.
#[derive(Default)]
pub struct Debts {
    /// By row of the pool.
    pub generators: HashMap<usize, f64>,
    comparisons: HashMap<String, f64>,
}

pub struct Batch {
    /// Its generator's row of the pool.
    pub row: usize,
    pub generator: Arc<dyn Generator>,
    pub seeds: Vec<Seed>,
    pub language: Language,
    pub comparisons: Vec<Comparison>,
    /// How many batches its generator has had before.
    pub number: u32,
    pub pins: Pins,
}

pub enum Next {
    Batch(Batch),
    Triage(Box<Job>),
    Wait,
    Done,
}

impl Board {
    pub fn next(&self) -> Next {
        let state = &mut *self.state();
        let left = self
            .plan
            .until
            .programs
            .map_or(u64::MAX, |most| most.saturating_sub(state.ordered));
        let able = state.able_generators();
        let is_over = left == 0 || able.is_empty();
        let time_left = self.plan.until.time.map_or(Duration::MAX, |most| {
            most.saturating_sub(self.started.elapsed())
        });
        if let Some(job) = self.next_job(state, if is_over { Duration::ZERO } else { time_left }) {
            return Next::Triage(Box::new(job));
        }
        if is_over {
            return Next::Done;
        }
        let debt =
            |(row, _, _): &&(usize, _, _)| state.debts.generators.get(row).copied().unwrap_or(0.0);
        let running = able
            .iter()
            .filter(|(row, ..)| state.live.generators[*row].state == GeneratorState::Running);
        let Some((row, generator, _)) = running
            .filter(|(.., is_ready)| *is_ready)
            .min_by(|a, b| debt(a).total_cmp(&debt(b)))
        else {
            return Next::Wait;
        };
        let (number, is_large) = (state.members[row].batches, generator.habits().is_large);
        let Some((language, comparisons)) = self.choose_comparisons(
            state,
            &**generator,
            if is_large || number >= self.plan.workers as u32 {
                STEERED_COMPARISONS
            } else {
                FIRST_COMPARISONS
            },
        ) else {
            return Next::Wait;
        };
        let builds: HashSet<_> = comparisons.iter().flat_map(Comparison::builds).collect();
        let can_join =
            crate::language::batch::can_join(language) && !builds.iter().any(|build| build.links());
        let full = if is_large {
            1
        } else if !can_join {
            UNBATCHED
        } else {
            (BATCH_COMPILES / builds.len() as u64).clamp(*BATCH.start(), *BATCH.end())
        };
        let count = full
            .min(FIRST_BATCH << (number / self.plan.workers as u32).min(8))
            .min(left);
        state
            .members
            .entry(*row)
            .and_modify(|member| member.batches += 1);
        state.ordered += count;
        let cursor = state
            .cursors
            .entry(format!(
                "{} {} {}",
                generator.name(),
                self.seed.0,
                self.plan.shard
            ))
            .or_default();
        let seeds = (*cursor..*cursor + count)
            .map(|index| self.seed.nth(self.plan.shard.place(index)))
            .collect();
        *cursor += count;
        Next::Batch(Batch {
            row: *row,
            generator: Arc::clone(generator),
            seeds,
            language,
            comparisons,
            number,
            pins: state.pins.clone(),
        })
    }

    /// Those of one language.
    fn choose_comparisons(
        &self,
        state: &mut State,
        generator: &dyn Generator,
        most: usize,
    ) -> Option<(Language, Vec<Comparison>)> {
        let mut comparisons: Vec<Comparison> = state
            .live
            .comparisons
            .iter()
            .filter(|one| generator.has_work_for(one))
            .cloned()
            .collect();
        // C goes first, since its findings come soonest.
        let debt = |comparison: &Comparison| {
            state
                .debts
                .comparisons
                .get(&comparison.to_string())
                .copied()
                .unwrap_or(if comparison.language == Language::C {
                    0.0
                } else {
                    1.0
                })
        };
        let is_full = |comparison: &Comparison| {
            self.plan.steering && state.triage.unexplained.room(comparison) == 0
        };
        let in_hand = generator.languages_in_hand();
        let is_late = |comparison: &Comparison| {
            (!in_hand.contains(&comparison.language), is_full(comparison))
        };
        comparisons.sort_by(|a, b| {
            is_late(a)
                .cmp(&is_late(b))
                .then(debt(a).total_cmp(&debt(b)))
        });
        let language = comparisons.first()?.language;
        comparisons.retain(|comparison| comparison.language == language);
        // A model's programs cost too much to be judged under only some.
        if self.plan.steering
            && !generator
                .name()
                .starts_with(crate::llm::Instruction::PREFIX)
        {
            comparisons.truncate(most);
            // Until its cost is known, so that the next worker takes others.
            comparisons.iter().for_each(|comparison| {
                *state
                    .debts
                    .comparisons
                    .entry(comparison.to_string())
                    .or_default() += 1.0
            });
        }
        Some((language, comparisons))
    }

    fn next_job(&self, State { spent, triage, .. }: &mut State, left: Duration) -> Option<Job> {
        let of = |stage| spent.get(&stage).copied().unwrap_or(0.0);
        let (search, sorting) = (
            spent
                .range(..Stage::Validate)
                .map(|(_, cpu)| cpu)
                .sum::<f64>(),
            of(Stage::Validate) + of(Stage::Explain),
        );
        let reduction =
            match REDUCE_SHARES.map(|share| of(Stage::Reduce) <= (search + sorting) * share) {
                [_, true] => triage.next_to_reduce(),
                [true, _] => triage.next_known_to_reduce(),
                _ => None,
            };
        let explanation = |triage: &mut Triage| triage.next_to_explain(&self.comparisons, left);
        reduction.or_else(|| match sorting <= search * TRIAGE_SHARE {
            true if of(Stage::Validate) * 4.0 < of(Stage::Explain) => {
                triage.next_to_validate().or_else(|| explanation(triage))
            }
            true => explanation(triage).or_else(|| triage.next_to_validate()),
            false => None,
        })
    }

    /// What a worker does when no generator has work for it: triage, past its share.
    pub fn spare_job(&self) -> Option<Job> {
        let triage = &mut self.state().triage;
        let explanation = triage.next_to_explain(&self.comparisons, Duration::ZERO);
        explanation
            .or_else(|| triage.next_to_validate())
            .or_else(|| triage.next_to_reduce())
    }

    /// Counts CPU time against a comparison. One that pays less than the others runs up its debt faster.
    pub fn charge(&self, comparison: &Comparison, cpu: f64) {
        let (name, lab) = (comparison.to_string(), &self.plan.lab);
        self.comparisons.learn(&[&name], cpu, 0.0);
        let others = self.state().live.comparisons.clone();
        let is_superseded = lab.identify(&comparison.suspect).is_ok_and(|own| {
            let mut others = others
                .iter()
                .filter_map(|other| lab.identify(&other.suspect).ok());
            others.any(|other| {
                (other.family, other.machine()) == (own.family, own.machine())
                    && other.release() > own.release()
            })
        });
        let share = if is_superseded { SUPERSEDED } else { 1.0 };
        let share = if comparison.language == Language::C {
            share
        } else {
            share * OTHER_LANGUAGE
        };
        let share = share * kinds_share(comparison.kind);
        *self
            .state()
            .debts
            .comparisons
            .entry(name.clone())
            .or_default() += cpu / (share * self.comparisons.weight(&name));
    }
}

impl State {
    /// The generators that have work and may yet do it, each with whether it can now. One that has failed says so here.
    fn able_generators(&mut self) -> Vec<(usize, Arc<dyn Generator>, bool)> {
        let mut able = Vec::new();
        for (row, generator) in self.generators() {
            let what = match generator.readiness() {
                _ if matches!(self.live.generators[row].state, GeneratorState::Needs(_)) => {
                    continue;
                }
                Readiness::Needs(what) => what,
                Readiness::Spent(what) => {
                    self.notice(format!("{} has spent its {what}", generator.name()));
                    format!("more {what}")
                }
                Readiness::Failed(problem) => {
                    self.notice(problem.line());
                    format!("mending: {}", self.failure.insert(problem).line())
                }
                readiness => {
                    let has_work = self
                        .live
                        .comparisons
                        .iter()
                        .any(|comparison| generator.has_work_for(comparison));
                    able.push((
                        row,
                        generator,
                        has_work && matches!(readiness, Readiness::Ready),
                    ));
                    continue;
                }
            };
            self.live.generators[row].state = GeneratorState::Needs(what);
        }
        self.is_exhausted = able.is_empty();
        able
    }
}
