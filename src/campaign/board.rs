//! What the workers and the dispatcher share: whose turn it is, and the running totals.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::lore::Lore;
use super::triage::{Job, Triage};
use super::{Plan, has_work};
use crate::domain::{Comparison, GeneratorLive, GeneratorState, Kind, Live, Request, Sample, Seed, Stage, Tally};
use crate::generate::{self, Steering};
use crate::process;
use crate::toolchain::Lab;

/// A first batch is small, so that the first finding comes at once.
const FIRST_BATCH: u64 = 12;
/// A batch costs about this many compiles of one program, within the bounds below.
const BATCH_COMPILES: u64 = 800;
const BATCH: std::ops::RangeInclusive<u64> = 64..=200;
/// Explaining and validating get up to this much CPU time for each second of search.
const TRIAGE_SHARE: f64 = 2.0;
/// Reducing gets up to this much for each second of all else.
const REDUCE_SHARE: f64 = 0.4;
/// With steering, a batch is screened under only so many comparisons: those that are owed the most CPU time.
const STEERED_COMPARISONS: usize = 2;
/// The share of a `pipeline` comparison on a compiler that has a newer release in the campaign.
const SUPERSEDED: f64 = 0.25;
const KEPT_RATES: usize = 120;
const KEPT_SAMPLES: usize = 240;
const KEPT_TEXTS: usize = 5;

pub struct Board {
    pub plan: Plan,
    /// By feature, mutation and generator, for each program.
    pub steering: Steering,
    /// By comparison, for each CPU second.
    pub comparisons: Steering,
    seed: Seed,
    state: Mutex<State>,
}

pub struct State {
    pub live: Live,
    pub cursors: BTreeMap<String, u64>,
    /// This run alone.
    pub tally: Tally,
    /// What the dispatcher has yet to pass on.
    pub notices: Vec<String>,
    pub triage: Triage,
    pub lore: Lore,
    /// CPU seconds of this run.
    spent: BTreeMap<Stage, f64>,
    /// By comparison: CPU time over weight.
    debts: HashMap<String, f64>,
    ordered: u64,
    turns: HashMap<String, Turn>,
}

#[derive(Default)]
struct Turn {
    /// CPU time over weight. The lowest goes next.
    debt: f64,
    batches: u32,
    /// Programs screened since the last sample, with parts of a batch counted as they pass.
    pace: f64,
}

pub struct Batch {
    pub generator: usize,
    pub seeds: Vec<Seed>,
    pub comparisons: Vec<Comparison>,
    /// How many batches its generator has had before.
    pub number: u32,
}

pub enum Next {
    Batch(Batch),
    Triage(Box<Job>),
    Wait,
    Done,
}

impl Board {
    pub fn new(plan: Plan, seed: Seed, mut live: Live, cursors: BTreeMap<String, u64>) -> Self {
        let earlier = std::mem::take(&mut live.generators);
        for generator in &plan.generators {
            let name = generator.name();
            let fresh = || GeneratorLive {
                name: name.to_owned(),
                weight: if name == generate::builtin::NAME { 4 } else { 1 },
                ..GeneratorLive::default()
            };
            let known = earlier.iter().find(|known| known.name == name).cloned().unwrap_or_else(fresh);
            live.generators.push(GeneratorLive {
                state: generator.needs().map_or(GeneratorState::Running, GeneratorState::Needs),
                rates: Vec::new(),
                ..known
            });
        }
        // Those left out of this run keep their totals.
        let absent =
            earlier.into_iter().filter(|known| plan.generators.iter().all(|generator| generator.name() != known.name));
        let needs = |known: &GeneratorLive| GeneratorState::Needs(format!("--generator {}", known.name));
        live.generators.extend(absent.map(|known| GeneratorLive { state: needs(&known), rates: Vec::new(), ..known }));
        live = Live {
            paused: plan.paused,
            workers: plan.workers,
            comparisons: plan.comparisons.clone(),
            notices: Vec::new(),
            ..live
        };
        plan.lab.control.pause(plan.paused);
        let state = State {
            live,
            cursors,
            tally: Tally::default(),
            notices: Vec::new(),
            triage: Triage::default(),
            lore: Lore::default(),
            spent: BTreeMap::new(),
            debts: HashMap::new(),
            ordered: 0,
            turns: HashMap::new(),
        };
        let board = Self {
            steering: Steering::new(plan.steering),
            comparisons: Steering::new(plan.steering),
            seed,
            state: Mutex::new(state),
            plan,
        };
        board.plan.notices.iter().for_each(|notice| board.notice(notice.clone()));
        board
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn next(&self) -> Next {
        let state = &mut *self.state();
        if let Some(job) = self.next_job(state) {
            return Next::Triage(Box::new(job));
        }
        let left = self.plan.until.programs.map_or(u64::MAX, |most| most.saturating_sub(state.ordered));
        if left == 0 {
            return Next::Done;
        }
        let comparisons = state.live.comparisons.clone();
        let running = state.live.generators.iter().enumerate().filter(|(_, generator)| {
            generator.state == GeneratorState::Running && has_work(&generator.name, &comparisons)
        });
        let debt = |generator: &GeneratorLive| state.turns.get(&generator.name).map_or(0.0, |turn| turn.debt);
        let Some((generator, live)) = running.min_by(|a, b| debt(a.1).total_cmp(&debt(b.1))) else { return Next::Wait };

        let turn = state.turns.entry(live.name.clone()).or_default();
        let mut comparisons: Vec<Comparison> = comparisons
            .iter()
            .filter(|&comparison| has_work(&live.name, std::slice::from_ref(comparison)))
            .cloned()
            .collect();
        // The first batches are small, and show that every comparison works.
        if self.plan.steering && turn.batches >= self.plan.workers as u32 {
            let debt = |comparison: &Comparison| state.debts.get(&comparison.to_string()).copied().unwrap_or(0.0);
            let is_full = |comparison: &Comparison| state.triage.room(comparison) == 0;
            comparisons.sort_by(|a, b| is_full(a).cmp(&is_full(b)).then(debt(a).total_cmp(&debt(b))));
            comparisons.truncate(STEERED_COMPARISONS);
            // Until its cost is known, so that the next worker takes others.
            comparisons.iter().for_each(|comparison| *state.debts.entry(comparison.to_string()).or_default() += 1.0);
        }
        let builds: HashSet<_> = comparisons.iter().flat_map(Comparison::builds).collect();
        let full = (BATCH_COMPILES / builds.len() as u64).clamp(*BATCH.start(), *BATCH.end());
        let count = full.min(FIRST_BATCH << (turn.batches / self.plan.workers as u32).min(8)).min(left);
        turn.batches += 1;
        state.ordered += count;
        let cursor = state.cursors.entry(format!("{} {}", live.name, self.seed.0)).or_default();
        let seeds = (*cursor..*cursor + count).map(|index| self.seed.nth(index)).collect();
        *cursor += count;
        Next::Batch(Batch { generator, seeds, comparisons, number: turn.batches - 1 })
    }

    fn next_job(&self, State { spent, triage, .. }: &mut State) -> Option<Job> {
        let of = |stage| spent.get(&stage).copied().unwrap_or(0.0);
        let (search, sorting) =
            (spent.range(..Stage::Validate).map(|(_, cpu)| cpu).sum::<f64>(), of(Stage::Validate) + of(Stage::Explain));
        let reduction =
            (of(Stage::Reduce) <= (search + sorting) * REDUCE_SHARE).then(|| triage.next_to_reduce()).flatten();
        reduction.or_else(|| match sorting <= search * TRIAGE_SHARE {
            true if of(Stage::Validate) * 4.0 < of(Stage::Explain) => {
                triage.next_to_validate().or_else(|| triage.next_to_explain(&self.comparisons))
            }
            true => triage.next_to_explain(&self.comparisons).or_else(|| triage.next_to_validate()),
            false => None,
        })
    }

    /// Counts CPU time against a comparison. One that pays less than the others runs up its debt faster.
    pub fn charge(&self, comparison: &Comparison, cpu: f64) {
        let (name, lab) = (comparison.to_string(), &self.plan.lab);
        self.comparisons.learn(&[&name], cpu, 0.0);
        let others = self.state().live.comparisons.clone();
        let is_superseded = lab.identify(&comparison.suspect).is_ok_and(|own| {
            let mut others = others.iter().filter_map(|other| lab.identify(&other.suspect).ok());
            others.any(|other| {
                (other.family, other.machine()) == (own.family, own.machine()) && other.release() > own.release()
            })
        });
        let share = if is_superseded && comparison.kind == Kind::Pipeline { SUPERSEDED } else { 1.0 };
        *self.state().debts.entry(name.clone()).or_default() += cpu / (share * self.comparisons.weight(&name));
    }

    /// Takes back the places in a batch that its generator left empty.
    pub fn give_back(&self, count: usize) {
        self.state().ordered -= count as u64;
    }

    /// Runs `work`, and charges its CPU time to a stage and, if there is one, to a generator.
    pub fn timed<T>(&self, stage: Stage, generator: Option<usize>, work: impl FnOnce(&Lab) -> Result<T>) -> Result<T> {
        let (lab, before) = (self.plan.lab.under(self.plan.lab.control.child()), process::thread_cpu());
        let result = work(&lab);
        let children = lab.control.cpu().as_secs_f64();
        let cpu = children + process::thread_cpu().saturating_sub(before).as_secs_f64();
        {
            let State { live, spent, .. } = &mut *self.state();
            *spent.entry(stage).or_default() += cpu;
            *live.stages.entry(stage).or_default() += cpu;
            live.children_cpu += children;
        }
        generator.into_iter().for_each(|generator| self.count(generator, Tally { cpu, ..Tally::default() }));
        result
    }

    pub fn count(&self, generator: usize, tally: Tally) {
        let lean = self.steering.weight(self.plan.generators[generator].name());
        let state = &mut *self.state();
        let live = &mut state.live.generators[generator];
        live.tally += tally;
        state.tally += tally;
        state.turns.entry(live.name.clone()).or_default().debt += tally.cpu / (f64::from(live.weight.max(1)) * lean);
    }

    /// Replaces an earlier count of a batch's programs.
    pub fn recount(&self, generator: usize, before: Tally, now: Tally) {
        let State { live, tally, .. } = &mut *self.state();
        for tally in [tally, &mut live.generators[generator].tally] {
            tally.programs = tally.programs + now.programs - before.programs;
            tally.compiled = tally.compiled + now.compiled - before.compiled;
        }
    }

    pub fn pace(&self, generator: usize, programs: f64) {
        self.state().turns.entry(self.plan.generators[generator].name().to_owned()).or_default().pace += programs;
    }

    pub fn remember(&self, generator: usize, choose: fn(&mut GeneratorLive) -> &mut Vec<String>, text: &str) {
        let state = &mut *self.state();
        push(choose(&mut state.live.generators[generator]), text.chars().take(2000).collect(), KEPT_TEXTS);
    }

    pub fn notice(&self, text: String) {
        let state = &mut *self.state();
        if !state.live.notices.contains(&text) {
            push(&mut state.live.notices, text.clone(), KEPT_TEXTS);
            state.notices.push(text);
        }
    }

    pub fn obey(&self, mut request: Request) {
        if let Request::Comparisons(comparisons) = &mut request {
            comparisons.retain(|comparison| (self.plan.is_trusted)(comparison));
        }
        let state = &mut *self.state();
        if let Request::Pause(paused) = request {
            state
                .notices
                .push(if paused { "paused from the explorer, where Space resumes it" } else { "resumed" }.to_owned());
        }
        state.live.obey(&request);
        self.plan.lab.control.pause(state.live.paused);
        // Time spent paused, or at another weight, earns no turns.
        state.turns.values_mut().for_each(|turn| turn.debt = 0.0);
        state.debts.clear();
    }

    /// Moves the clock on, and adds a point to each plot.
    pub fn sample(&self, seconds: f64, causes: u64) {
        let State { live, turns, .. } = &mut *self.state();
        live.seconds += seconds;
        for generator in &mut live.generators {
            let pace = turns.get_mut(&generator.name).map_or(0.0, |turn| std::mem::take(&mut turn.pace));
            push(&mut generator.rates, (pace / seconds * 10.0).round() / 10.0, KEPT_RATES);
        }
        let sample = Sample { seconds: live.seconds, findings: live.total().findings, causes };
        // The last point is always the present. The others thin out as the campaign ages.
        let spacing = live.seconds / KEPT_SAMPLES as f64;
        if let [.., before, last] = live.timeline[..]
            && last.seconds - before.seconds < spacing
        {
            live.timeline.pop();
        }
        live.timeline.push(sample);
        if live.timeline.len() > 2 * KEPT_SAMPLES {
            live.timeline = live.timeline.iter().copied().step_by(2).collect();
        }
    }
}

fn push<T>(latest: &mut Vec<T>, item: T, kept: usize) {
    latest.push(item);
    latest.drain(..latest.len().saturating_sub(kept));
}
