//! What the workers and the dispatcher share: the pool, and the running totals.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;

use super::lore::Lore;
use super::schedule::Debts;
use super::triage::Triage;
use super::{Plan, Pool};
use crate::domain::{
    Comparison, GeneratorLive, GeneratorState, Live, Problem, Request, Sample, Seed, Stage, Tally,
    locked,
};
use crate::generate::{self, Generator, Readiness, Steering};
use crate::process;
use crate::toolchain::{Lab, Pins, Replaced};

/// The debt that a generator of large programs starts with, so that the first findings don't wait for it.
const LATE_START: f64 = 3.0;
const KEPT_RATES: usize = 120;
const KEPT_SAMPLES: usize = 240;
const KEPT_TEXTS: usize = 5;

pub struct Board {
    pub started: std::time::Instant,
    pub plan: Plan,
    /// By feature and mutation, for each program.
    pub steering: Steering,
    /// By comparison, for each CPU second.
    pub comparisons: Steering,
    /// By generator, for each CPU second.
    pub generators: Steering,
    pub seed: Seed,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub live: Live,
    pub cursors: BTreeMap<String, u64>,
    /// This run alone.
    pub tally: Tally,
    /// What the dispatcher has yet to pass on.
    pub notices: Vec<String>,
    pub triage: Triage,
    pub lore: Lore,
    /// For the batches to come.
    pub pins: Pins,
    /// CPU seconds of this run.
    pub spent: BTreeMap<Stage, f64>,
    pub debts: Debts,
    pub ordered: u64,
    /// The generators of this run, by row of the pool.
    pub members: BTreeMap<usize, Member>,
    /// Why the latest generator to fail did, and whether none is left.
    pub failure: Option<Problem>,
    pub is_exhausted: bool,
}

pub struct Member {
    generator: Arc<dyn Generator>,
    pub batches: u32,
    /// Programs screened since the last sample, with parts of a batch counted as they pass.
    pace: f64,
}

impl State {
    pub fn generators(&self) -> Vec<(usize, Arc<dyn Generator>)> {
        self.members
            .iter()
            .map(|(row, member)| (*row, Arc::clone(&member.generator)))
            .collect()
    }

    pub fn notice(&mut self, text: String) {
        if !self.live.notices.contains(&text) {
            push(&mut self.live.notices, text.clone(), KEPT_TEXTS);
            self.notices.push(text);
        }
    }

    /// Gives each generator its row, unless it is at work there. A row that has never had a program is for the taking.
    fn enrol(&mut self, pool: &Pool, is_equal: bool) {
        for generator in pool {
            let (name, habits, rows) = (
                generator.name(),
                generator.habits(),
                &mut self.live.generators,
            );
            let stands_in = |row: &GeneratorLive| {
                name.starts_with(&format!("{}/", row.name))
                    && row.state == GeneratorState::Needs(generate::AN_ENDPOINT.to_owned())
            };
            let row = rows
                .iter()
                .position(|row| row.name == name)
                .or_else(|| rows.iter().position(stands_in))
                .unwrap_or(rows.len());
            rows.resize_with(rows.len().max(row + 1), GeneratorLive::default);
            let live = &mut rows[row];
            if self.members.contains_key(&row) && !matches!(live.state, GeneratorState::Needs(_)) {
                continue;
            }
            live.weight = if is_equal {
                1
            } else if live.tally.programs == 0 {
                habits.weight
            } else {
                live.weight
            };
            live.name = name.to_owned();
            live.state = match generator.readiness() {
                Readiness::Needs(what) => GeneratorState::Needs(what),
                _ => GeneratorState::Running,
            };
            self.members.insert(
                row,
                Member {
                    generator: Arc::clone(generator),
                    batches: 0,
                    pace: 0.0,
                },
            );
            self.debts.generators.insert(
                row,
                if habits.is_large && !is_equal {
                    LATE_START
                } else {
                    0.0
                },
            );
        }
    }
}

impl Board {
    pub fn new(plan: Plan, seed: Seed, mut live: Live, cursors: BTreeMap<String, u64>) -> Self {
        // Those left out of this run keep their totals, after the others.
        let place = |row: &GeneratorLive| {
            plan.generators
                .iter()
                .position(|generator| generator.name() == row.name)
        };
        let mut earlier = std::mem::take(&mut live.generators);
        earlier.retain(|row| row.tally.programs > 0);
        let named = plan
            .generators
            .iter()
            .filter(|generator| earlier.iter().all(|row| row.name != generator.name()));
        let mut rows: Vec<GeneratorLive> = named
            .map(|generator| GeneratorLive {
                name: generator.name().to_owned(),
                ..GeneratorLive::default()
            })
            .collect();
        rows.extend(earlier.into_iter().map(|row| GeneratorLive {
            state: GeneratorState::idle(),
            rates: Vec::new(),
            ..row
        }));
        rows.sort_by_key(|row| place(row).unwrap_or(usize::MAX));
        live = Live {
            generators: rows,
            paused: plan.paused,
            was_steered: live.was_steered || plan.steering,
            workers: plan.workers,
            comparisons: plan.comparisons.clone(),
            notices: Vec::new(),
            ..live
        };
        plan.lab.control.pause(plan.paused);
        let mut state = State {
            live,
            cursors,
            ..State::default()
        };
        state.enrol(&plan.generators, plan.is_equal);
        plan.notices
            .iter()
            .for_each(|notice| state.notice(notice.clone()));
        let [steering, comparisons, generators] = [(); 3].map(|()| Steering::new(plan.steering));
        Self {
            started: std::time::Instant::now(),
            steering,
            comparisons,
            generators,
            seed,
            state: Mutex::new(state),
            plan,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    /// What is left of work that failed. Work that a replaced compiler had begun is dropped, and one that has
    /// gone takes its own comparisons with it. Any other error ends the campaign.
    pub fn weather(
        &self,
        pins: &Pins,
        comparisons: &[Comparison],
        error: anyhow::Error,
    ) -> Result<()> {
        let state = &mut *self.state();
        if let Some(replaced) = error.downcast_ref::<Replaced>() {
            if pins.is_same(&state.pins) {
                state.pins = pins.renewed(replaced);
                state.lore.forget_counts();
                state.notice(format!(
                    "{replaced}; earlier findings keep the old one's figures"
                ));
            }
            return Ok(());
        }
        let is_gone = |comparison: &&Comparison| {
            !comparison
                .builds()
                .all(|build| self.plan.lab.is_installed(build))
        };
        let gone: Vec<&Comparison> = comparisons.iter().filter(is_gone).collect();
        if error.is::<process::Cancelled>() || gone.is_empty() {
            return Err(error);
        }
        state
            .live
            .comparisons
            .retain(|other| !gone.contains(&other));
        if state.live.comparisons.is_empty() {
            return Err(error);
        }
        gone.iter()
            .for_each(|comparison| state.notice(format!("dropped {comparison}: {error}")));
        Ok(())
    }

    /// Offers a finding to each generator.
    pub fn offer(&self, finding: &crate::domain::Finding) {
        let generators = self.state().generators();
        generators
            .iter()
            .for_each(|(_, generator)| generator.offer(finding));
    }

    /// Takes back the places in a batch that its generator left empty.
    pub fn give_back(&self, count: usize) {
        self.state().ordered -= count as u64;
    }

    /// Runs `work`, and charges its CPU time to a stage and, if there is one, to a generator.
    pub fn timed<T>(
        &self,
        pins: &Pins,
        stage: Stage,
        generators: impl IntoIterator<Item = usize>,
        work: impl FnOnce(&Lab) -> Result<T>,
    ) -> Result<T> {
        let (lab, before) = (
            self.plan
                .lab
                .under(self.plan.lab.control.child())
                .pinned(pins.clone()),
            process::thread_cpu(),
        );
        let result = work(&lab);
        let children = lab.control.cpu().as_secs_f64();
        let cpu = children + process::thread_cpu().saturating_sub(before).as_secs_f64();
        {
            let State { live, spent, .. } = &mut *self.state();
            *spent.entry(stage).or_default() += cpu;
            *live.stages.entry(stage).or_default() += cpu;
            live.children_cpu += children;
        }
        let generators: Vec<usize> = generators.into_iter().collect();
        let share = Tally {
            cpu: cpu / generators.len().max(1) as f64,
            ..Tally::default()
        };
        generators
            .into_iter()
            .for_each(|generator| self.count(generator, share));
        result
    }

    pub fn count(&self, generator: usize, tally: Tally) {
        let state = &mut *self.state();
        let live = &mut state.live.generators[generator];
        live.tally += tally;
        state.tally += tally;
        if tally.findings > 0 {
            live.first_finding.get_or_insert(live.tally.seconds());
        }
        self.generators.learn(&[&live.name], tally.cpu, 0.0);
        let cost = if self.plan.is_equal {
            tally.seconds()
        } else {
            tally.cpu
        };
        *state.debts.generators.entry(generator).or_default() +=
            cost / (f64::from(live.weight.max(1)) * self.generators.weight(&live.name));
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
        self.state()
            .members
            .entry(generator)
            .and_modify(|member| member.pace += programs);
    }

    pub fn remember(
        &self,
        generator: usize,
        choose: fn(&mut GeneratorLive) -> &mut Vec<String>,
        text: &str,
    ) {
        let state = &mut *self.state();
        push(
            choose(&mut state.live.generators[generator]),
            text.chars().take(2000).collect(),
            KEPT_TEXTS,
        );
    }

    pub fn obey(&self, mut request: Request) {
        if let Request::Comparisons(comparisons) = &mut request {
            comparisons.retain(|comparison| (self.plan.is_trusted)(comparison));
        }
        let more = (request == Request::Enrol).then(&self.plan.more_generators);
        let state = &mut *self.state();
        match more {
            Some(Ok(pool)) => state.enrol(&pool, self.plan.is_equal),
            Some(Err(error)) => state.notice(Problem::of(&error).line()),
            None => {}
        }
        if let Request::Pause(paused) = request {
            state.notices.push(
                if paused {
                    "paused from the explorer, where Space resumes it"
                } else {
                    "resumed"
                }
                .to_owned(),
            );
        }
        state.live.obey(&request);
        self.plan.lab.control.pause(state.live.paused);
        // Time spent paused, or at another weight, earns no turns.
        state.debts = Debts::default();
    }

    /// Moves the clock on, and adds a point to each plot.
    pub fn sample(&self, seconds: f64, causes: u64) {
        let State { live, members, .. } = &mut *self.state();
        live.seconds += seconds;
        live.coverage = self
            .plan
            .guide
            .as_ref()
            .map(|guide| guide.coverage())
            .or(live.coverage);
        for (row, generator) in live.generators.iter_mut().enumerate() {
            let Some(pace) = members
                .get_mut(&row)
                .map(|member| std::mem::take(&mut member.pace))
            else {
                continue;
            };
            push(
                &mut generator.rates,
                (pace / seconds * 10.0).round() / 10.0,
                KEPT_RATES,
            );
        }
        let sample = Sample {
            seconds: live.seconds,
            findings: live.total().findings,
            causes,
            covered: live.coverage.map_or(0, |coverage| coverage.covered),
        };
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
