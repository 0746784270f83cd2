//! The generators that ask a model.
//!
//! No worker waits for one. A turn takes the replies that have come, and sends as many requests as there is room for.

use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::{Candidate, Fate, Generator, Habits, Harvest, Order, Readiness, Setup, chains};
use crate::domain::{Exchange, GeneratorLive, Language, Origin, Program, Seed, locked};
use crate::llm::{Closed, Fault, Gate, Instruction, Prompts, Question};
use crate::mutate::model;

/// Italiano and Cummins's method: one mutation after another, from a trivial seed.
pub const CHAIN: &str = "llm-chain";
pub const SINGLE: &str = "llm-single";
pub const COMPLETE: &str = "llm-complete";

struct Asker {
    method: &'static str,
    row: String,
    gate: Arc<Gate>,
    prompts: Prompts,
    seeds: Vec<Arc<Program>>,
    steps: usize,
    only: Option<String>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Chains that go on, each from its root to its last step.
    waiting: Vec<Vec<Arc<Program>>>,
    answered: Vec<(Request, Result<Exchange, Fault>)>,
    in_flight: usize,
}

struct Request {
    /// With any other method than chains, this is one seed, which gives the language.
    chain: Vec<Arc<Program>>,
    instruction: Instruction,
    ending: String,
    /// What follows the function that is to be completed.
    rest: String,
    seed: Seed,
}

impl Request {
    fn last(&self) -> &Program {
        &self.chain[self.chain.len() - 1]
    }
}

pub fn create(method: &'static str, gate: &Arc<Gate>, setup: &Setup) -> Arc<dyn Generator> {
    Arc::new(Asker {
        method,
        row: GeneratorLive::name_of(method, Some(&gate.model.name)),
        gate: Arc::clone(gate),
        prompts: setup.prompts.clone(),
        seeds: setup
            .seeds
            .iter()
            .map(|seed| chains::root(seed, method))
            .collect(),
        steps: setup.steps,
        only: setup
            .mutation
            .clone()
            .filter(|name| name.starts_with(Instruction::PREFIX)),
        state: Arc::default(),
    })
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    locked(state)
}

impl Asker {
    fn request(&self, order: &Order, seed: Seed) -> Result<(Request, Question)> {
        let (language, mut rng) = (order.language, seed.rng());
        let mut instructions = self.prompts.instructions(language);
        instructions.retain(|one| {
            self.only
                .as_ref()
                .map_or(self.method == CHAIN || !one.asks_for_dead_code(), |only| {
                    *only == one.name
                })
        });
        let instruction = instructions.choose(&mut rng).cloned().ok_or_else(|| {
            crate::domain::Problem::new(
                "there is no such mutation to ask a model for",
                "`bloathound mutate --list` names them",
            )
        })?;
        let resumed = lock(&self.state)
            .waiting
            .extract_if(.., |chain| chain[0].language() == language)
            .next();
        let fresh = self
            .seeds
            .iter()
            .filter(|seed| seed.language() == language)
            .choose(&mut rng)
            .map(|seed| vec![Arc::clone(seed)]);
        let queued = order
            .guide
            .filter(|_| self.method == COMPLETE)
            .and_then(|guide| guide.draw(seed));
        let chain = queued
            .map(|queued| vec![queued])
            .or(resumed)
            .or(fresh)
            .ok_or_else(|| anyhow::anyhow!("there is no seed in {language}"))?;
        let mut request = Request {
            chain,
            instruction,
            ending: String::new(),
            rest: String::new(),
            seed,
        };
        let source = request.last().text().into_owned();
        let render = |name| {
            self.prompts
                .render(language, name, &source, &request.instruction.text, seed)
        };
        let mut question = Question {
            prompt: String::new(),
            is_start: self.method == COMPLETE,
            grammar: None,
            seed,
        };
        question.prompt = match self.method {
            CHAIN => render("chain")?.unwrap_or_default(),
            SINGLE => render("single")?.unwrap_or_default(),
            _ => match render("start")? {
                Some(start) => {
                    question.grammar = self.prompts.get(language, "grammar").map(String::from);
                    request.ending = self
                        .prompts
                        .get(language, "ending")
                        .unwrap_or_default()
                        .to_owned();
                    start
                }
                None => {
                    let (start, rest) = crate::language::openings(request.last())
                        .into_iter()
                        .choose(&mut rng)
                        .unwrap_or_default();
                    let part = |bytes: &[u8]| crate::domain::source_text(bytes).into_owned();
                    request.rest = part(&request.last().source()[rest..]);
                    part(&request.last().source()[..start])
                }
            },
        };
        Ok((request, question))
    }

    fn candidate(&self, order: &Order, request: &Request, exchange: Exchange) -> Result<Candidate> {
        let (parent, name) = (request.last(), &self.gate.model.name);
        let blank = Program::single(parent.language(), "", parent.origin.clone());
        let mut program = match self.method {
            CHAIN => model::step(parent, name, &request.instruction.name, exchange),
            SINGLE => model::step(&blank, name, "", exchange),
            _ => model::completion(&blank, name, [&request.ending, &request.rest], exchange),
        };
        (program.origin.generator, program.origin.seed) =
            (Some(self.method.to_owned()), Some(request.seed));
        if self.method != CHAIN {
            program.origin = Origin {
                parent: None,
                mutation: None,
                ..program.origin
            };
            return Ok(Candidate::new(program, Vec::new()));
        }
        let objection = model::objection(parent, &program);
        if objection.is_none() {
            model::check_dead_code(
                order.lab,
                order.host,
                &request.instruction,
                parent,
                &mut program,
            )?;
        }
        Ok(Candidate {
            ancestors: request.chain.clone(),
            objection,
            ..Candidate::new(program, Vec::new())
        })
    }
}

impl Generator for Asker {
    fn name(&self) -> &str {
        &self.row
    }

    fn writes(&self, language: Language) -> bool {
        self.seeds.iter().any(|seed| seed.language() == language)
    }

    fn habits(&self) -> Habits {
        // The model's time is what it costs, so it gets all the CPU that it can use.
        Habits {
            weight: GeneratorLive::HEAVIEST,
            adds_dead_code: self.method == CHAIN,
            is_doubtful: true,
            ..Habits::default()
        }
    }

    fn languages_in_hand(&self) -> Vec<Language> {
        lock(&self.state)
            .answered
            .iter()
            .map(|(request, _)| request.last().language())
            .collect()
    }

    fn readiness(&self) -> Readiness {
        let state = lock(&self.state);
        match self.gate.enter(self.method == COMPLETE) {
            _ if !state.answered.is_empty() => Readiness::Ready,
            Ok(_) => Readiness::Ready,
            Err(Closed::Spent) if state.in_flight == 0 => Readiness::Spent("tokens"),
            Err(Closed::ForGood(problem)) => Readiness::Failed(problem),
            Err(_) => Readiness::Waiting,
        }
    }

    fn generate(&self, order: &Order) -> Result<Harvest> {
        let mut harvest = Harvest::default();
        let is_its = |(request, _): &mut (Request, _)| request.last().language() == order.language;
        let answered: Vec<_> = lock(&self.state)
            .answered
            .extract_if(.., is_its)
            .take(order.seeds.len())
            .collect();
        for (request, answer) in answered {
            match answer {
                Ok(exchange) => {
                    harvest.cost.tokens += exchange.prompt_tokens + exchange.reply_tokens;
                    harvest.cost.model_seconds += exchange.seconds;
                    harvest
                        .candidates
                        .push(self.candidate(order, &request, exchange)?);
                }
                Err(fault) => {
                    harvest.errors.push(fault.to_string());
                    if let Fault::NoAnswer(_, tokens) = fault {
                        harvest.cost.tokens += tokens;
                    }
                    if matches!(fault, Fault::Passing(..)) && request.chain.len() > 1 {
                        lock(&self.state).waiting.push(request.chain);
                    }
                }
            }
        }
        // A chain's next request waits for the verdict on its last step.
        let seeds = if harvest.candidates.is_empty() {
            order.seeds
        } else {
            &[]
        };
        for (&seed, ticket) in seeds.iter().zip(std::iter::from_fn(|| {
            self.gate.enter(self.method == COMPLETE).ok()
        })) {
            let ((request, question), state, control) = (
                self.request(order, seed)?,
                Arc::clone(&self.state),
                order.lab.control.clone(),
            );
            lock(&state).in_flight += 1;
            std::thread::Builder::new().spawn(move || {
                let answer = ticket.ask(question, &control);
                let state = &mut *lock(&state);
                state.in_flight -= 1;
                state.answered.push((request, answer));
            })?;
        }
        Ok(harvest)
    }

    fn hear(&self, candidate: &Candidate, fate: &Fate) {
        let goes_on = fate.compiled && candidate.objection.is_none() && fate.findings.is_empty();
        if goes_on && (1..self.steps).contains(&candidate.ancestors.len()) {
            lock(&self.state).waiting.push(candidate.chain());
        }
    }
}
