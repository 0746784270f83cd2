//! Decides when a campaign may send a model one more request.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::{Fault, Model, Question};
use crate::domain::{Exchange, Problem, locked};
use crate::process::Control;

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// So many requests refused in a row mean that none will be taken.
const MOST_REFUSALS: u32 = 5;

/// One for each model, shared by its generators.
pub struct Gate {
    pub model: Model,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    in_flight: usize,
    tokens: u64,
    /// Whether the latest request was answered. Until one is, they go one at a time.
    is_proven: bool,
    failures: u32,
    not_before: Option<Instant>,
    refuses_grammar: bool,
    chat: Endpoint,
    completions: Endpoint,
}

/// A server may answer on one of its paths and not on the other.
#[derive(Default)]
struct Endpoint {
    refusals: u32,
    lasting: Option<Problem>,
}

impl State {
    fn endpoint(&mut self, is_start: bool) -> &mut Endpoint {
        if is_start {
            &mut self.completions
        } else {
            &mut self.chat
        }
    }
}

pub enum Closed {
    ForNow,
    Spent,
    ForGood(Problem),
}

/// A place for one request. It is given up when this is dropped.
pub struct Ticket(Arc<Gate>);

impl Gate {
    pub fn new(model: Model) -> Arc<Self> {
        Arc::new(Self {
            model,
            state: Mutex::default(),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    /// `is_start` is that of the question to come.
    pub fn enter(self: &Arc<Self>, is_start: bool) -> Result<Ticket, Closed> {
        let (mut state, model) = (self.state(), &self.model);
        let promised = state.tokens + state.in_flight as u64 * model.reply_tokens;
        let is_full = state.in_flight >= if state.is_proven { model.in_flight } else { 1 };
        match state.endpoint(is_start).lasting.clone() {
            Some(problem) => Err(Closed::ForGood(problem)),
            None if state.tokens >= model.tokens => Err(Closed::Spent),
            None if is_full
                || promised >= model.tokens
                || state.not_before.is_some_and(|time| Instant::now() < time) =>
            {
                Err(Closed::ForNow)
            }
            None => {
                state.in_flight += 1;
                Ok(Ticket(Arc::clone(self)))
            }
        }
    }
}

impl Ticket {
    pub fn ask(self, mut question: Question, control: &Control) -> Result<Exchange, Fault> {
        question.grammar.take_if(|_| self.0.state().refuses_grammar);
        let answer = self.0.model.ask(&question, control, &|_| {});
        let state = &mut *self.0.state();
        state.is_proven = answer.is_ok();
        match &answer {
            Ok(exchange) => {
                state.tokens += exchange.prompt_tokens + exchange.reply_tokens;
                state.failures = 0;
                state.endpoint(question.is_start).refusals = 0;
            }
            Err(Fault::Passing(_, wait)) => {
                let wait = wait
                    .unwrap_or_default()
                    .max((FIRST_WAIT * (1 << state.failures.min(8))).min(LONGEST_WAIT));
                (state.failures, state.not_before) = (
                    state.failures + 1,
                    state.not_before.max(Some(Instant::now() + wait)),
                );
            }
            Err(Fault::Refused(_)) if question.grammar.is_some() => state.refuses_grammar = true,
            Err(Fault::Refused(message)) => {
                let endpoint = state.endpoint(question.is_start);
                endpoint.refusals += 1;
                if endpoint.refusals >= MOST_REFUSALS
                    || (message.contains("model") && !message.contains("context"))
                {
                    endpoint.lasting = Some(Problem::new(
                        message,
                        "check the model's name, its address and its `reply-tokens`",
                    ));
                }
            }
            Err(Fault::NoAnswer(problem, tokens)) => {
                state.tokens += tokens;
                let endpoint = state.endpoint(question.is_start);
                endpoint.refusals += 1;
                if endpoint.refusals >= MOST_REFUSALS {
                    endpoint.lasting = Some(problem.clone());
                }
            }
            Err(Fault::NoCompletions(problem)) => state.completions.lasting = Some(problem.clone()),
            Err(Fault::Lasting(problem)) => {
                state.chat.lasting = Some(problem.clone());
                state.completions.lasting = Some(problem.clone());
            }
            Err(Fault::Cancelled) => {}
        }
        answer
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.state().in_flight -= 1;
    }
}
