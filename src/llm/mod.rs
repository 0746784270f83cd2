//! Asks language models, behind any OpenAI-compatible endpoint.
//!
//! [`Model::ask`], in `client`, sends one question and waits for its reply. A campaign asks through a [`Gate`], which
//! adds a budget and backs off from a failing server. [`Prompts`] makes the questions, and [`reply`] takes the code
//! out of the answers.

mod address;
mod client;
mod fault;
mod gate;
mod http;
mod prompts;
pub mod reply;
mod request;
mod response;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

pub use address::Base;
pub use fault::Fault;
pub use gate::{Closed, Gate, Ticket};
pub use prompts::{Instruction, Prompts};
pub use request::Question;

use crate::process::Secret;

/// The address at which Ollama listens unless it is told otherwise.
pub const OLLAMA: &str = "http://localhost:11434/v1";

/// A model on a server, with the user's settings for it.
#[derive(Clone)]
pub struct Model {
    pub name: String,
    pub url: Base,
    pub key: Option<Secret>,
    /// The environment variable that the key comes from.
    pub key_variable: String,
    /// The most tokens in one reply.
    pub reply_tokens: u64,
    pub temperature: f64,
    /// Whether it is so small that it completes only a made-up start, and is held to a grammar.
    pub needs_grammar: bool,
    /// The longest wait for the next part of a reply.
    pub patience: Duration,
    /// The most requests that may wait for their replies at once.
    pub in_flight: usize,
    /// The most tokens for one run of a campaign.
    pub tokens: u64,
    /// The fields of a request that the server has refused, and that are no longer sent.
    pub refused_fields: Arc<Mutex<HashSet<&'static str>>>,
}

impl Model {
    /// Hides the key in a text that came from the server.
    fn scrub(&self, text: &str) -> String {
        match &self.key {
            Some(key) => key.scrub(text),
            None => text.to_owned(),
        }
    }
}
