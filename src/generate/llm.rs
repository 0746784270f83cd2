//! The generators that ask a model.
//!
//! No worker waits for a model. A turn takes the replies that have come, and sends as many new
//! requests as there is room for.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::chains::{self, Steps};
use super::{
    Assignment, Candidate, Feedback, Generator, GeneratorTraits, Generators, NO_SANDBOX, Output,
    Readiness, SeedQueue, Setup, Unavailable,
};
use crate::domain::{
    Exchange, GeneratorId, GeneratorStatus, Language, Program, ProgramId, Seed, source_text,
};
use crate::language;
use crate::llm::{Closed, Fault, Gate, Instruction, Prompts, Question};
use crate::mutate::{MutationChoice, model};

/// A model may have to write the whole program again for each step of a chain, so it starts from none that is longer.
const LONGEST_TO_REWRITE: usize = 800;

/// It has only to read the program that it completes.
const LONGEST_TO_COMPLETE: usize = 4000;

/// So many of the latest real functions are kept to start from.
const REAL_FUNCTIONS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Italiano and Cummins's method: one mutation after another, from a trivial seed.
    Chain,
    /// A whole program from one prompt.
    Single,
    /// Gu's method: the model finishes one function of a program.
    Complete,
}

impl Method {
    pub const ALL: [Self; 3] = [Self::Chain, Self::Single, Self::Complete];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Chain => "llm-chain",
            Self::Single => "llm-single",
            Self::Complete => "llm-complete",
        }
    }
}

/// One generator for each model.
pub fn create(method: Method, gates: &[Arc<Gate>], setup: &Setup) -> Generators {
    if gates.is_empty() {
        return vec![Unavailable::because(method.name(), Readiness::NeedsModel)];
    }
    if !setup.is_guarded {
        return vec![Unavailable::needing(method.name(), NO_SANDBOX)];
    }

    let create = |gate| Arc::new(ModelGenerator::new(method, gate, setup)) as Arc<dyn Generator>;
    gates.iter().map(create).collect()
}

struct ModelGenerator {
    method: Method,
    traits: GeneratorTraits,
    gate: Arc<Gate>,
    prompts: Prompts,
    seeds: Vec<Arc<Program>>,
    most_steps: usize,
    most_retries: usize,
    /// The name of the only instruction to use.
    only: Option<String>,
    /// The threads that wait for replies share it.
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The chains that are to go on.
    waiting: Vec<Steps>,
    /// How often the model has tried again from each step that a chain now ends at.
    retries: HashMap<ProgramId, usize>,
    answered: Vec<(Request, Result<Exchange, Fault>)>,
    in_flight: usize,
    queue: SeedQueue,
    real_functions: VecDeque<Arc<Program>>,
}

/// What is needed to make a program of a reply.
struct Request {
    /// With any method but chains, this is a single program.
    chain: Steps,
    instruction: Instruction,
    /// The text that closes a function which the model leaves open.
    ending: String,
    /// The text that follows the function which is to be completed.
    rest: String,
    seed: Seed,
}

impl Request {
    fn last(&self) -> &Program {
        &self.chain[self.chain.len() - 1]
    }
}

impl ModelGenerator {
    fn new(method: Method, gate: &Arc<Gate>, setup: &Setup) -> Self {
        let id = GeneratorId::asking(method.name(), &gate.model.name);
        let languages = setup.seeds.iter().map(Program::language);
        let traits = GeneratorTraits {
            // What it costs is the model's time, so it gets all the CPU that it can use.
            weight: GeneratorStatus::HEAVIEST,
            is_costly: true,
            adds_dead_code: method == Method::Chain,
            is_doubtful: true,
            ..GeneratorTraits::new(id, languages)
        };

        // No model wrote a seed, so the root of a chain is credited to the method alone.
        let author_of_roots = GeneratorId::new(method.name());
        Self {
            method,
            traits,
            gate: Arc::clone(gate),
            prompts: setup.prompts.clone(),
            seeds: setup
                .seeds
                .iter()
                .map(|seed| Arc::new(chains::root(seed, &author_of_roots)))
                .collect(),
            most_steps: setup.steps,
            most_retries: setup.retries,
            only: setup
                .mutation
                .as_ref()
                .and_then(MutationChoice::of_model)
                .map(String::from),
            state: Arc::default(),
        }
    }

    /// Whether the model is to go on from a text, and not to answer in a chat.
    fn completes(&self) -> bool {
        self.method == Method::Complete
    }

    fn draw_instruction(&self, language: Language, rng: &mut ChaCha8Rng) -> Result<Instruction> {
        let mut instructions = self.prompts.instructions(language);
        instructions.retain(|instruction| match &self.only {
            Some(only) => instruction.name == *only,
            None => self.method == Method::Chain || !instruction.adds_dead_code,
        });

        let state = self.state.lock();
        let weight = |instruction: &Instruction| state.queue.weight(&instruction.name);
        let drawn = instructions.choose_weighted(rng, weight).ok().cloned();
        Ok(drawn.ok_or_else(Instruction::unknown)?)
    }

    /// Whether this method can start from a program, and not only from its seeds.
    fn can_start_from(&self, program: &Program) -> bool {
        let length = program.source().len();

        match self.method {
            Method::Chain => length <= LONGEST_TO_REWRITE,
            Method::Complete => length <= LONGEST_TO_COMPLETE,
            Method::Single => false,
        }
    }

    /// A chain that is waiting. Or else a new one: from a real function one time in three, and
    /// otherwise from the queue or a seed.
    fn next_chain(&self, language: Language, seed: Seed, rng: &mut ChaCha8Rng) -> Result<Steps> {
        let is_in_language = |program: &&Arc<Program>| program.language() == language;
        let mut state = self.state.lock();

        let resumed = state
            .waiting
            .extract_if(.., |chain| is_in_language(&&chain[0]))
            .next();
        if let Some(chain) = resumed {
            return Ok(chain);
        }

        if let Some(real) = state
            .real_functions
            .iter()
            .filter(is_in_language)
            .choose(rng)
            && rng.random_ratio(1, 3)
        {
            return Ok(vec![Arc::clone(real)]);
        }

        let suits =
            |program: &Program| program.language() == language && self.can_start_from(program);
        let fresh = || {
            self.seeds
                .iter()
                .filter(is_in_language)
                .choose(rng)
                .cloned()
        };
        let queued = state.queue.draw(seed, suits);

        // The queue may hold the seeds too, and no other generator has written those.
        let as_own_seed = |queued: Arc<Program>| {
            let own = self.seeds.iter().find(|seed| seed.id() == queued.id());
            own.cloned().unwrap_or(queued)
        };
        let start = queued.map(as_own_seed).or_else(fresh);
        Ok(vec![start.with_context(|| {
            format!("there is no seed in {language}")
        })?])
    }

    fn request(&self, language: Language, seed: Seed) -> Result<(Request, Question)> {
        let mut rng = seed.rng();
        let mut request = Request {
            instruction: self.draw_instruction(language, &mut rng)?,
            chain: self.next_chain(language, seed, &mut rng)?,
            ending: String::new(),
            rest: String::new(),
            seed,
        };
        let mut question = Question {
            prompt: String::new(),
            is_start: self.completes(),
            grammar: None,
            seed,
        };

        let instruction = &request.instruction;
        let render = |name| {
            self.prompts
                .render(name, request.last(), &instruction.text, seed)
        };
        match self.method {
            Method::Chain => {
                question.prompt = self.prompts.step(request.last(), instruction, seed)?
            }
            Method::Single => question.prompt = render("single")?.unwrap_or_default(),
            Method::Complete => match render("start")?.filter(|_| self.gate.model.needs_grammar) {
                // A grammar knows only the variables of a start that was made up for it.
                Some(start) => {
                    question.prompt = start;
                    question.grammar = self.prompts.get(language, "grammar").map(String::from);
                    request.ending = self
                        .prompts
                        .get(language, "ending")
                        .unwrap_or_default()
                        .to_owned();

                    let author = GeneratorId::new(self.method.name());
                    let blank = Program::single(language, "", Default::default());
                    request.chain = vec![Arc::new(chains::root(&blank, &author))];
                }
                None => (question.prompt, request.rest) = cut_open(request.last(), &mut rng),
            },
        }
        Ok((request, question))
    }

    fn candidate(
        &self,
        assignment: &Assignment,
        request: &Request,
        exchange: Exchange,
    ) -> Result<Candidate> {
        let parent = request.last();
        let model_name = &self.gate.model.name;
        let blank = Program::single(parent.language(), "", parent.origin.clone());

        let mut program = match self.method {
            Method::Chain => model::step(parent, model_name, &request.instruction.name, exchange),
            Method::Single => model::step(&blank, model_name, "", exchange),
            Method::Complete => model::completion(
                parent,
                model_name,
                [&request.ending, &request.rest],
                exchange,
            ),
        };
        program.origin.pass_to(&self.traits.id);
        program.origin.seed = Some(request.seed);

        if self.method != Method::Chain {
            program.origin.parent = None;
            program.origin.change = None;
            return Ok(Candidate::new(program, Vec::new()));
        }

        let objection = model::objection(parent, &program);
        if objection.is_none() {
            model::check_dead_code(
                assignment.lab,
                assignment.host,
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

    /// A chain ends at a finding, at its limit, or when its retries are used up.
    fn go_on_from(&self, step: &Candidate, counts: bool, is_finding: bool) {
        let place = step.ancestors.len();
        tracing::debug!(place, counts, "a model has taken a step");
        let Some(parent) = step.ancestors.last() else {
            return;
        };

        let mut state = self.state.lock();
        let retries = state.retries.remove(parent.id()).unwrap_or(0);
        // A chain with no step yet has nothing to lose.
        let may_retry = place > 1 && retries < self.most_retries;

        if counts && !is_finding && place < self.most_steps {
            state.waiting.push(step.chain());
        } else if !counts && may_retry {
            state.retries.insert(parent.id().clone(), retries + 1);
            state.waiting.push(step.ancestors.clone());
        }
    }

    /// Makes programs of the replies that have come.
    fn collect_replies(&self, assignment: &Assignment) -> Result<Output> {
        let is_in_language =
            |(request, _): &mut (Request, _)| request.last().language() == assignment.language;
        let answered: Vec<_> = self
            .state
            .lock()
            .answered
            .extract_if(.., is_in_language)
            .take(assignment.seeds.len())
            .collect();

        let mut output = Output::default();
        for (request, answer) in answered {
            match answer {
                Ok(exchange) => {
                    output.cost.tokens += exchange.prompt_tokens + exchange.reply_tokens;
                    output.cost.model_seconds += exchange.seconds;
                    output
                        .candidates
                        .push(self.candidate(assignment, &request, exchange)?);
                }
                Err(fault) => {
                    output.errors.push(fault.to_string());
                    match fault {
                        Fault::NoAnswer(_, tokens) => output.cost.tokens += tokens,
                        // A busy server should not cost a chain the steps that it has taken.
                        Fault::Passing(..) if request.chain.len() > 1 => {
                            self.state.lock().waiting.push(request.chain)
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(output)
    }

    /// Sends a request for each seed, for as long as the gate lets them through.
    fn send_requests(&self, assignment: &Assignment) -> Result<()> {
        // A quick server would otherwise get a whole batch before any chain has had a verdict.
        for &seed in assignment.seeds.iter().take(self.gate.model.in_flight) {
            let Ok(ticket) = self.gate.enter(self.completes()) else {
                break;
            };
            let (request, question) = self.request(assignment.language, seed)?;
            let state = Arc::clone(&self.state);
            let control = assignment.lab.control.clone();

            state.lock().in_flight += 1;
            std::thread::Builder::new().spawn(move || {
                let answer = ticket.ask(question, &control);

                let mut state = state.lock();
                state.in_flight -= 1;
                state.answered.push((request, answer));
            })?;
        }
        Ok(())
    }
}

/// The program's text up to a point within a function, and its text after that function.
fn cut_open(program: &Program, rng: &mut ChaCha8Rng) -> (String, String) {
    let (opening, resumption) = language::openings(program)
        .into_iter()
        .choose(rng)
        .unwrap_or_default();
    let source = program.source();

    (
        source_text(&source[..opening]).into_owned(),
        source_text(&source[resumption..]).into_owned(),
    )
}

impl Generator for ModelGenerator {
    fn traits(&self) -> &GeneratorTraits {
        &self.traits
    }

    fn languages_in_hand(&self) -> Vec<Language> {
        let state = self.state.lock();
        state
            .answered
            .iter()
            .map(|(request, _)| request.last().language())
            .collect()
    }

    fn readiness(&self) -> Readiness {
        let state = self.state.lock();
        if !state.answered.is_empty() {
            return Readiness::Ready;
        }

        match self.gate.enter(self.completes()) {
            Ok(_) => Readiness::Ready,
            Err(Closed::Spent) if state.in_flight == 0 => Readiness::Spent("tokens"),
            Err(Closed::ForGood(problem)) => Readiness::Failed(problem),
            Err(_) => Readiness::Waiting,
        }
    }

    fn generate(&self, assignment: &Assignment) -> Result<Output> {
        let output = self.collect_replies(assignment)?;

        // A chain's next request has to wait for the verdict on its last step.
        if output.candidates.is_empty() {
            self.send_requests(assignment)?;
        }
        Ok(output)
    }

    fn hear(&self, feedback: &Feedback) {
        match feedback {
            Feedback::Screened {
                candidate,
                compiled,
                findings,
            } if self.method == Method::Chain => {
                let counts = *compiled && candidate.objection.is_none();
                self.go_on_from(candidate, counts, !findings.is_empty());
            }
            Feedback::Covered { .. } => self.state.lock().queue.hear(feedback),
            // The user's own projects never go to a model unasked.
            Feedback::Offered { program, .. }
                if program.origin.is_real()
                    && program.origin.is_public_root()
                    && program.origin.model.is_none()
                    && self.can_start_from(program) =>
            {
                let functions = &mut self.state.lock().real_functions;
                functions.push_back(Arc::clone(program));
                functions.drain(..functions.len().saturating_sub(REAL_FUNCTIONS));
            }
            _ => {}
        }
    }
}
