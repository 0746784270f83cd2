//! The `mutate` generator: chains of mutations, from trivial programs and from findings.
//!
//! Many chains advance side by side, one step to a batch, so they are screened like any programs.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use rand::RngExt;
use rand::seq::IteratorRandom;

use super::{Candidate, Fate, Generator, Habits, Harvest, Order, Readiness, Setup};
use crate::domain::{CauseId, Finding, Language, Program, Seed, Verdict, locked};
use crate::mutate;

pub const NAME: &str = "mutate";
/// The latest findings that chains may start from.
const ROOTS: usize = 200;
/// A longer finding would give chains that nobody wants to read.
const LONGEST_ROOT: usize = 2000;
/// A real function comes with its types.
const LONGEST_REAL_ROOT: usize = 8000;

pub struct Chains {
    seeds: Vec<Arc<Program>>,
    steps: usize,
    only: Option<&'static str>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each from its root to its last step.
    waiting: Vec<Vec<Arc<Program>>>,
    roots: VecDeque<(Arc<Program>, HashSet<CauseId>)>,
}

impl Chains {
    pub fn new(setup: &Setup) -> Result<Self> {
        let named = |name: &str| {
            let mut found = setup.seeds.iter().map(|seed| mutate::find(seed, name));
            found
                .clone()
                .find(Result::is_ok)
                .or_else(|| found.next())
                .transpose()
        };
        // A model's mutation leaves this generator none.
        let only = match setup.mutation.as_deref() {
            Some(name) if name.starts_with(crate::llm::Instruction::PREFIX) => Some(""),
            name => name
                .map(named)
                .transpose()?
                .flatten()
                .map(|mutation| mutation.name),
        };
        let mut chains = Self {
            seeds: Vec::new(),
            steps: setup.steps,
            only,
            state: Mutex::default(),
        };
        let takes_a_step = |seed: &Program| {
            (0..8).any(|attempt| {
                mutate::any(seed, Seed(attempt), |mutation| chains.allows(mutation.name)).is_some()
            })
        };
        chains.seeds = setup
            .seeds
            .iter()
            .filter(|seed| takes_a_step(seed))
            .map(|seed| root(seed, NAME))
            .collect();
        Ok(chains)
    }

    fn allows(&self, mutation: &str) -> f64 {
        f64::from(self.only.is_none_or(|only| only == mutation))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    fn next_chain(&self, seed: Seed, order: &Order) -> Option<Vec<Arc<Program>>> {
        let (mut state, mut rng) = (self.state(), seed.nth(0).rng());
        let is_its = |program: &&Arc<Program>| program.language() == order.language;
        if let Some(at) = state
            .waiting
            .iter()
            .rposition(|chain| chain.first().filter(is_its).is_some())
        {
            return Some(state.waiting.swap_remove(at));
        }
        if let Some(queued) = order.guide.and_then(|guide| guide.draw(seed)) {
            return Some(vec![queued]);
        }
        let finding = state
            .roots
            .iter()
            .map(|(program, _)| program)
            .filter(is_its)
            .choose(&mut rng)
            .filter(|_| rng.random_ratio(1, 3));
        Some(vec![Arc::clone(finding.or_else(|| {
            self.seeds.iter().filter(is_its).choose(&mut rng)
        })?)])
    }
}

/// A seed as the start of one generator's chains.
pub fn root(seed: &Program, generator: &str) -> Arc<Program> {
    let mut root = seed.clone();
    root.origin.generator = Some(generator.to_owned());
    Arc::new(root)
}

impl Generator for Chains {
    fn name(&self) -> &str {
        NAME
    }

    fn writes(&self, language: Language) -> bool {
        self.seeds.iter().any(|seed| seed.language() == language)
    }

    fn habits(&self) -> Habits {
        Habits {
            weight: 2,
            adds_dead_code: true,
            ..Habits::default()
        }
    }

    fn readiness(&self) -> Readiness {
        if self.seeds.is_empty() {
            Readiness::Needs("a seed that its mutations apply to".to_owned())
        } else {
            Readiness::Ready
        }
    }

    fn generate(&self, order: &Order) -> Result<Harvest> {
        let step = |&seed: &Seed| {
            let ancestors = self.next_chain(seed, order)?;
            let (mut program, mutation) = mutate::any(ancestors.last()?, seed, |mutation| {
                self.allows(mutation.name)
                    * order.steering.weight(mutation.name)
                    * order.guide.map_or(1.0, |guide| guide.weight(mutation.name))
            })?;
            program.origin.generator = Some(NAME.to_owned());
            Some(Candidate {
                ancestors,
                ..Candidate::new(program, vec![mutation.name])
            })
        };
        Ok(order.seeds.iter().filter_map(step).collect())
    }

    fn hear(&self, candidate: &Candidate, fate: &Fate) {
        let mut state = self.state();
        let root = candidate.ancestors.first().and_then(|first| {
            state
                .roots
                .iter()
                .find(|(program, _)| program.id() == first.id())
        });
        let is_old =
            |finding: &Finding| root.is_some_and(|(_, causes)| causes.contains(&finding.cause()));
        if fate.compiled
            && candidate.ancestors.len() < self.steps
            && fate.findings.iter().all(is_old)
        {
            state.waiting.push(candidate.chain());
        }
    }

    fn offer(&self, finding: &Finding) {
        let program = &finding.program;
        if finding.judgement.verdict != Verdict::Size
            || !self.writes(program.language())
            || program.source().len()
                > if program.origin.is_real() {
                    LONGEST_REAL_ROOT
                } else {
                    LONGEST_ROOT
                }
        {
            return;
        }
        let roots = &mut self.state().roots;
        match roots.iter_mut().find(|(root, _)| root.id() == program.id()) {
            Some((_, causes)) => drop(causes.insert(finding.cause())),
            None => roots.push_back((Arc::clone(program), HashSet::from([finding.cause()]))),
        }
        if roots.len() > ROOTS {
            roots.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::Steering;

    /// How many ancestors each of a run of programs has, if each meets this fate.
    fn depths(compiled: bool) -> Vec<usize> {
        let seed = Program::single(
            Language::C,
            "int f(int a) {\n  return a;\n}\n",
            Default::default(),
        );
        let chains = Chains::new(&Setup {
            seeds: vec![seed],
            steps: 3,
            ..Setup::default()
        })
        .unwrap();
        let (steering, lab, host) = (
            &Steering::default(),
            &Default::default(),
            &crate::validate::Host::new(&[], Language::C),
        );
        let depth = |seed| {
            let candidate = chains
                .generate(&Order {
                    seeds: &[Seed(seed)],
                    language: Language::C,
                    steering,
                    lab,
                    host,
                    guide: None,
                })
                .unwrap()
                .candidates
                .remove(0);
            chains.hear(
                &candidate,
                &Fate {
                    compiled,
                    findings: &[],
                },
            );
            candidate.ancestors.len()
        };
        (0..5).map(depth).collect()
    }

    #[test]
    fn a_chain_ends_at_its_limit_or_at_a_step_that_does_not_compile() {
        assert_eq!(depths(true), [1, 2, 3, 1, 2]);
        assert_eq!(depths(false), [1; 5]);
    }
}
