//! Generators and mutations that ask a language model, mostly tested against a mock server.

mod privacy;
mod replies;
mod servers;

use serde_json::Value;

use crate::check::SUM;
use crate::support::home::Home;
use crate::support::mock::{Request, streamed};

/// A reply that has `code` in a Markdown fence.
fn reply_with(code: &str) -> String {
    streamed(&format!("Here it is:\n```c\n{code}\n```"))
}

/// A reply that has the prompt's program, with `added` at the start of its first function.
fn reply_adding(request: &Request, added: &str) -> String {
    let source = match request.prompt().split("```").nth(1) {
        Some(fenced) => &fenced["c\n".len()..],
        None => SUM,
    };
    reply_with(&source.replacen("{\n", &format!("{{\n  {added}\n"), 1))
}

/// The row of `stats` for one generator.
fn stats_of(home: &Home, generator: &str) -> Value {
    let mut rows = home.json("stats").rows().into_iter();
    rows.find(|row| row["generator"] == generator).unwrap()
}
