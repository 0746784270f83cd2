//! Decides when a campaign may send a model one more request.
//!
//! The gate keeps to the model's budget of tokens and to its limit on requests in flight. It backs off from a server
//! that is in trouble, and closes for good on one that will never answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::request::Endpoint;
use super::{Fault, Model, Question};
use crate::domain::{Exchange, Problem};
use crate::process::{Control, scrub_for_log};

/// The wait after a passing fault starts at this, and doubles with each further one.
const FIRST_BACK_OFF: Duration = Duration::from_millis(500);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);

/// When this many requests in a row are refused, we take it that none will be answered.
const MOST_REFUSALS: u32 = 5;

/// Each model has one gate, which its generators share.
pub struct Gate {
    pub model: Model,
    state: Mutex<State>,
}

/// Why a gate gives no ticket.
pub enum Closed {
    /// Enough requests are in flight, or the server is being given a rest.
    ForNow,
    /// The budget of tokens is used up.
    Spent,
    ForGood(Problem),
}

/// The right to send one request. The request counts as in flight until this is dropped.
pub struct Ticket {
    gate: Arc<Gate>,
}

impl Gate {
    pub fn new(model: Model) -> Arc<Self> {
        Arc::new(Self {
            model,
            state: Mutex::default(),
        })
    }

    /// Asks for a ticket. `is_start` is the [`Question::is_start`] of the question to come.
    pub fn enter(self: &Arc<Self>, is_start: bool) -> Result<Ticket, Closed> {
        let mut state = self.state.lock();

        let endpoint = state.endpoint_mut(Endpoint::for_question(is_start));
        if let Some(problem) = &endpoint.closed_by {
            return Err(Closed::ForGood(problem.clone()));
        }
        if state.tokens_spent >= self.model.tokens {
            return Err(Closed::Spent);
        }
        if state.is_full(&self.model) || state.is_backing_off() {
            return Err(Closed::ForNow);
        }

        state.in_flight += 1;
        Ok(Ticket {
            gate: Arc::clone(self),
        })
    }
}

impl Ticket {
    /// Asks the model, and lets the gate learn from how that went.
    pub fn ask(self, mut question: Question, control: &Control) -> Result<Exchange, Fault> {
        let gate = &self.gate;
        if gate.state.lock().refuses_grammar {
            question.grammar = None;
        }

        let answer = gate.model.ask(&question, control, &|_| {});

        let mut state = gate.state.lock();
        state.last_was_answered = answer.is_ok();
        match &answer {
            Ok(exchange) => state.note_answer(&question, exchange),
            Err(fault) => state.note_fault(&gate.model, &question, fault),
        }
        answer
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.gate.state.lock().in_flight -= 1;
    }
}

#[derive(Default)]
struct State {
    in_flight: usize,
    tokens_spent: u64,
    /// Whether the latest request was answered. Until one is, requests go one at a time.
    last_was_answered: bool,
    /// How many passing faults there have been since the last answer.
    passing_faults: u32,
    back_off_until: Option<Instant>,
    refuses_grammar: bool,
    chat: EndpointState,
    completions: EndpointState,
}

#[derive(Default)]
struct EndpointState {
    /// How many requests were refused since the last answer.
    refusals: u32,
    /// The reason why this endpoint is asked no more, if there is one.
    closed_by: Option<Problem>,
}

impl State {
    fn endpoint_mut(&mut self, endpoint: Endpoint) -> &mut EndpointState {
        match endpoint {
            Endpoint::Chat => &mut self.chat,
            Endpoint::Completions => &mut self.completions,
        }
    }

    /// Whether as many requests are in flight as may be, or enough of them to use up the budget.
    fn is_full(&self, model: &Model) -> bool {
        let most_in_flight = if self.last_was_answered {
            model.in_flight
        } else {
            1
        };
        let tokens_reserved = self.in_flight as u64 * model.reply_tokens;
        self.in_flight >= most_in_flight || self.tokens_spent + tokens_reserved >= model.tokens
    }

    fn is_backing_off(&self) -> bool {
        self.back_off_until.is_some_and(|end| Instant::now() < end)
    }

    fn note_answer(&mut self, question: &Question, exchange: &Exchange) {
        self.tokens_spent += exchange.prompt_tokens + exchange.reply_tokens;
        self.passing_faults = 0;
        self.endpoint_mut(question.endpoint()).refusals = 0;
    }

    fn note_fault(&mut self, model: &Model, question: &Question, fault: &Fault) {
        match fault {
            Fault::Passing(_, requested_wait) => self.back_off(model, *requested_wait),
            Fault::Refused { .. } if question.grammar.is_some() => {
                self.refuses_grammar = true;
                tracing::debug!(
                    model = %scrub_for_log(&model.name),
                    "asking without a grammar from now on, since the server refused one"
                );
            }
            Fault::Refused {
                message,
                blames_the_name,
            } => {
                let hint = "check the model's name, its address and its `reply-tokens`";
                let problem = Problem::new(message, hint);

                let endpoint = self.endpoint_mut(question.endpoint());
                endpoint.count_refusal(&problem);
                if *blames_the_name {
                    endpoint.closed_by = Some(problem);
                }
            }
            Fault::NoAnswer(problem, tokens) => {
                self.tokens_spent += tokens;
                self.endpoint_mut(question.endpoint())
                    .count_refusal(problem);
            }
            Fault::NoCompletions(problem) => self.completions.closed_by = Some(problem.clone()),
            Fault::Lasting(problem) => {
                self.chat.closed_by = Some(problem.clone());
                self.completions.closed_by = Some(problem.clone());
            }
            Fault::Cancelled => {}
        }
    }

    /// Gives the server a rest, for at least as long as it has asked.
    fn back_off(&mut self, model: &Model, requested_wait: Option<Duration>) {
        let factor = 2_u32.saturating_pow(self.passing_faults);
        let own_wait = FIRST_BACK_OFF.saturating_mul(factor).min(LONGEST_BACK_OFF);
        let wait = own_wait.max(requested_wait.unwrap_or_default());

        self.passing_faults += 1;
        self.back_off_until = self.back_off_until.max(Some(Instant::now() + wait));

        tracing::debug!(
            model = %scrub_for_log(&model.name),
            faults = self.passing_faults,
            ?wait,
            "backing off from a model's server"
        );
    }
}

impl EndpointState {
    fn count_refusal(&mut self, problem: &Problem) {
        self.refusals += 1;
        if self.refusals >= MOST_REFUSALS {
            self.closed_by = Some(problem.clone());
        }
    }
}
