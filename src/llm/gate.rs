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
    refusals: u32,
    not_before: Option<Instant>,
    refuses_grammar: bool,
    lasting: Option<Problem>,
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
        Arc::new(Self { model, state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn enter(self: &Arc<Self>) -> Result<Ticket, Closed> {
        let (mut state, model) = (self.state(), &self.model);
        let promised = state.tokens + state.in_flight as u64 * model.reply_tokens;
        let is_full = state.in_flight >= if state.is_proven { model.in_flight } else { 1 };
        match &state.lasting {
            Some(problem) => Err(Closed::ForGood(problem.clone())),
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
                (state.tokens, state.failures, state.refusals) =
                    (state.tokens + exchange.prompt_tokens + exchange.reply_tokens, 0, 0)
            }
            Err(Fault::Passing(_, wait)) => {
                let wait = wait.unwrap_or_default().max((FIRST_WAIT * (1 << state.failures.min(8))).min(LONGEST_WAIT));
                (state.failures, state.not_before) =
                    (state.failures + 1, state.not_before.max(Some(Instant::now() + wait)));
            }
            Err(Fault::Refused(_)) if question.grammar.is_some() => state.refuses_grammar = true,
            Err(Fault::Refused(message)) => {
                state.refusals += 1;
                if state.refusals >= MOST_REFUSALS || (message.contains("model") && !message.contains("context")) {
                    state.lasting =
                        Some(Problem::new(message, "check the model's name, its address and its `reply-tokens`"));
                }
            }
            Err(Fault::Lasting(problem)) => state.lasting = Some(problem.clone()),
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
