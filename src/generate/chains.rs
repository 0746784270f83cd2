//! The `mutate` generator: chains of mutations, from trivial programs, findings, real functions,
//! models' programs, and those that reached something new of the compiler.
//!
//! Many chains advance side by side, one step to a batch, so they are screened like any programs.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use rand::RngExt;
use rand::seq::IteratorRandom;

use super::{
    Assignment, Candidate, Feedback, Generator, GeneratorTraits, Output, Readiness, SeedQueue,
    Setup,
};
use crate::domain::{CauseId, Finding, GeneratorId, Language, Program, Seed, Verdict};
use crate::language::Mutation;
use crate::mutate::{self, MutationChoice};

pub const NAME: &str = "mutate";

/// Chains may start from so many of the latest findings.
const ROOTS: usize = 200;

/// A longer finding would give chains that nobody wants to read.
const LONGEST_ROOT: usize = 2000;

/// A real function comes with its types, and a model's program with its comments.
const LONGEST_REAL_ROOT: usize = 8000;

/// So many chains start from each program of a model's, ahead of all others.
const CHAINS_FOR_A_MODELS_PROGRAM: usize = 8;

/// A model that is faster than the chains loses those that have waited longest.
const MOST_PROMISED: usize = 4000;

/// A chain, from its root to its last step.
pub(super) type Steps = Vec<Arc<Program>>;

pub struct Chains {
    traits: GeneratorTraits,
    seeds: Vec<Arc<Program>>,
    most_steps: usize,
    only: Option<MutationChoice>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The chains that are to go on.
    waiting: Vec<Steps>,
    roots: VecDeque<Root>,
    /// The models' programs, each once for every chain that has yet to start from it.
    promised: VecDeque<Arc<Program>>,
    queue: SeedQueue,
}

/// The program of a finding, or one that was offered, as the start of chains.
struct Root {
    program: Arc<Program>,
    /// The causes that it has itself. A chain from it goes on past those.
    causes: HashSet<CauseId>,
}

impl Chains {
    pub fn new(setup: &Setup) -> Result<Self> {
        let only = setup.mutation.clone();
        if let Some(MutationChoice::BuiltIn(name)) = &only {
            ensure_some_seed_has(name, &setup.seeds)?;
        }

        let takes_a_step = |seed: &&Program| {
            let allowed = |mutation: &Mutation| f64::from(is_allowed(only.as_ref(), mutation));
            (0..8).any(|attempt| mutate::any(seed, Seed(attempt), allowed).is_some())
        };
        let id = GeneratorId::new(NAME);
        let seeds: Vec<_> = setup
            .seeds
            .iter()
            .filter(takes_a_step)
            .map(|seed| Arc::new(root(seed, &id)))
            .collect();

        let languages = seeds.iter().map(|seed| seed.language());
        let traits = GeneratorTraits {
            weight: 2,
            adds_dead_code: true,
            ..GeneratorTraits::new(id, languages)
        };
        Ok(Self {
            traits,
            seeds,
            most_steps: setup.steps,
            only,
            state: Mutex::default(),
        })
    }

    /// A chain that is waiting, or else the start of a new one.
    fn next_chain(&self, seed: Seed, language: Language) -> Option<Steps> {
        let mut state = self.state.lock();
        let is_in_language = |program: &&Arc<Program>| program.language() == language;

        let waiting = state
            .waiting
            .iter()
            .rposition(|chain| chain.first().filter(is_in_language).is_some());
        if let Some(at) = waiting {
            return Some(state.waiting.swap_remove(at));
        }
        if let Some(at) = state
            .promised
            .iter()
            .position(|program| is_in_language(&program))
        {
            return Some(Vec::from_iter(state.promised.remove(at)));
        }

        // One new chain in three starts from a finding, or from what was offered.
        let mut rng = seed.nth(0).rng();
        let roots = state.roots.iter().map(|root| &root.program);
        if let Some(root) = roots.filter(is_in_language).choose(&mut rng)
            && rng.random_ratio(1, 3)
        {
            return Some(vec![Arc::clone(root)]);
        }

        let queued = state
            .queue
            .draw(seed, |program| program.language() == language);
        let fresh = || {
            self.seeds
                .iter()
                .filter(is_in_language)
                .choose(&mut rng)
                .cloned()
        };
        Some(vec![queued.or_else(fresh)?])
    }

    fn step(&self, seed: Seed, assignment: &Assignment) -> Option<Candidate> {
        let ancestors = self.next_chain(seed, assignment.language)?;
        let weight = |mutation: &Mutation| {
            f64::from(is_allowed(self.only.as_ref(), mutation))
                * assignment.steering.weight(&mutation.name)
                * self.state.lock().queue.weight(mutation.name)
        };

        let (mut program, mutation) = mutate::any(ancestors.last()?, seed, weight)?;
        program.origin.pass_to(&self.traits.id);
        Some(Candidate {
            ancestors,
            ..Candidate::new(program, vec![mutation.name])
        })
    }

    /// A chain ends at its limit, or at the first cause that its root does not have already.
    fn go_on_from(&self, candidate: &Candidate, findings: &[Finding]) {
        let mut state = self.state.lock();
        let first = candidate.ancestors.first().map(|first| first.id());
        let root = state
            .roots
            .iter()
            .find(|root| Some(root.program.id()) == first);
        let is_inherited =
            |finding: &Finding| root.is_some_and(|root| root.causes.contains(&finding.cause()));

        if candidate.ancestors.len() < self.most_steps && findings.iter().all(is_inherited) {
            state.waiting.push(candidate.chain());
        }
    }

    fn take_offer(&self, program: &Arc<Program>, findings: &[Finding]) {
        self.consider_as_root(program, findings.iter().map(Finding::cause).collect());

        let mut state = self.state.lock();
        let is_a_root = state
            .roots
            .iter()
            .any(|root| root.program.id() == program.id());
        if is_a_root && program.origin.model.is_some() {
            state.promised.extend(std::iter::repeat_n(
                Arc::clone(program),
                CHAINS_FOR_A_MODELS_PROGRAM,
            ));

            let surplus = state.promised.len().saturating_sub(MOST_PROMISED);
            state.promised.drain(..surplus);
        }
    }

    fn consider_as_root(&self, program: &Arc<Program>, causes: HashSet<CauseId>) {
        let longest = if program.origin.is_real() || program.origin.model.is_some() {
            LONGEST_REAL_ROOT
        } else {
            LONGEST_ROOT
        };
        let suits = self.traits.languages.contains(&program.language())
            && program.source().len() <= longest;
        if !suits {
            return;
        }

        let roots = &mut self.state.lock().roots;
        match roots
            .iter_mut()
            .find(|root| root.program.id() == program.id())
        {
            Some(root) => root.causes.extend(causes),
            None => roots.push_back(Root {
                program: Arc::clone(program),
                causes,
            }),
        }
        if roots.len() > ROOTS {
            roots.pop_front();
        }
    }
}

impl Generator for Chains {
    fn traits(&self) -> &GeneratorTraits {
        &self.traits
    }

    fn readiness(&self) -> Readiness {
        if self.seeds.is_empty() {
            Readiness::Needs("a seed that its mutations apply to".to_owned())
        } else {
            Readiness::Ready
        }
    }

    fn generate(&self, assignment: &Assignment) -> Result<Output> {
        let seeds = assignment.seeds.iter();
        Ok(seeds
            .filter_map(|&seed| self.step(seed, assignment))
            .collect())
    }

    fn hear(&self, feedback: &Feedback) {
        match feedback {
            Feedback::Screened {
                candidate,
                compiled: true,
                findings,
            } => self.go_on_from(candidate, findings),
            Feedback::Screened { .. } => {}
            Feedback::BestOfCause(finding) if finding.judgement.verdict == Verdict::Size => {
                self.consider_as_root(&finding.program, HashSet::from([finding.cause()]));
            }
            Feedback::BestOfCause(_) => {}
            Feedback::Offered { program, findings } => self.take_offer(program, findings),
            Feedback::Covered { .. } => self.state.lock().queue.hear(feedback),
        }
    }
}

/// A seed as the start of one generator's chains.
pub fn root(seed: &Program, generator: &GeneratorId) -> Program {
    let mut root = seed.clone();
    root.origin.author = generator.clone().into();
    root
}

/// If the user has chosen one of a model's mutations, no built-in one is allowed.
fn is_allowed(only: Option<&MutationChoice>, mutation: &Mutation) -> bool {
    match only {
        None => true,
        Some(MutationChoice::BuiltIn(name)) => name == mutation.name,
        Some(MutationChoice::OfModel(_)) => false,
    }
}

/// Fails if no language of these seeds has a mutation of this name.
fn ensure_some_seed_has(name: &str, seeds: &[Program]) -> Result<()> {
    if seeds.iter().any(|seed| mutate::find(seed, name).is_ok()) {
        return Ok(());
    }
    seeds
        .first()
        .map_or(Ok(()), |seed| mutate::find(seed, name).map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::Steering;
    use crate::toolchain::Lab;
    use crate::validate::Host;

    fn program(source: &str) -> Program {
        Program::single(Language::C, source, Default::default())
    }

    fn chains() -> Chains {
        let setup = Setup {
            seeds: vec![program("int f(int a) {\n  return a;\n}\n")],
            steps: 3,
            ..Setup::default()
        };
        Chains::new(&setup).unwrap()
    }

    fn next(chains: &Chains, seed: u64) -> Candidate {
        let assignment = Assignment {
            int_width: Default::default(),
            seeds: &[Seed(seed)],
            language: Language::C,
            steering: &Steering::new(false),
            lab: &Lab::for_tests(),
            host: &Host::new(&[], Language::C),
        };
        chains.generate(&assignment).unwrap().candidates.remove(0)
    }

    /// How many ancestors each of a run of programs has, if all or none of them compile.
    fn depths(compiled: bool) -> Vec<usize> {
        let chains = chains();
        let depth = |seed| {
            let candidate = &next(&chains, seed);
            chains.hear(&Feedback::Screened {
                candidate,
                compiled,
                findings: &[],
            });
            candidate.ancestors.len()
        };
        (0..5).map(depth).collect()
    }

    #[test]
    fn a_chain_ends_at_its_limit_or_at_a_step_that_does_not_compile() {
        assert_eq!(depths(true), [1, 2, 3, 1, 2]);
        assert_eq!(depths(false), [1; 5]);
    }

    #[test]
    fn chains_start_from_the_programs_that_reached_new_code() {
        let chains = chains();
        let novel = Arc::new(program("int novel(int a) {\n  return a;\n}\n"));
        let dull = Arc::new(program("int dull(int a) {\n  return a;\n}\n"));

        for (program, added) in [(&novel, 1_000_000), (&dull, 0)] {
            chains.hear(&Feedback::Covered {
                program,
                added,
                is_queued: added > 0,
                is_replay: false,
            });
        }

        let roots: Vec<_> = (0..100)
            .map(|seed| next(&chains, seed).ancestors.remove(0))
            .collect();
        let from_novel = roots.iter().filter(|root| **root == novel).count();
        assert!((5..50).contains(&from_novel), "{from_novel}");
        assert!(!roots.contains(&dull));
    }

    #[test]
    fn a_models_program_starts_the_next_chains_and_keeps_the_credit() {
        let chains = chains();
        let model = GeneratorId::asking("llm-single", "tiny");
        let mut written = program("int written(int a) {\n  return a;\n}\n");
        written.origin.pass_to(&model);
        written.origin.model = model.model.clone();

        chains.hear(&Feedback::Offered {
            program: &Arc::new(written),
            findings: &[],
        });

        for seed in 0..CHAINS_FOR_A_MODELS_PROGRAM {
            let origin = next(&chains, seed as u64).program.origin.clone();
            assert_eq!(origin.author, GeneratorId::new(NAME).into());
            assert_eq!(origin.seeded_by.as_ref(), Some(&model));
        }
    }
}
