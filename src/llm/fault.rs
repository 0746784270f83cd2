//! The ways in which a request fails, sorted by whether it is worth asking again.

use std::error::Error;
use std::time::Duration;

use reqwest::{Response, StatusCode, header};
use serde_json::Value;

use super::request::Endpoint;
use super::{Model, response};
use crate::domain::Problem;

/// A server that asks for a longer wait than this gets this one.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// The most characters of a server's error that are shown.
const LONGEST_QUOTE: usize = 200;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Fault {
    /// The trouble may pass, as when the server is busy. The server may have said how long to wait.
    #[error("{0}")]
    Passing(String, Option<Duration>),
    /// This request can't be answered, but another may be.
    #[error("{message}")]
    Refused {
        message: String,
        /// Whether the server's own words suggest that it has no model of this name.
        blames_the_name: bool,
    },
    /// The server does not continue a text, though it may chat.
    #[error(transparent)]
    NoCompletions(Problem),
    /// No request will be answered, as when the key is wrong.
    #[error(transparent)]
    Lasting(Problem),
    /// The model spent its whole reply on reasoning, at the cost of this many tokens.
    #[error("{}", .0.line())]
    NoAnswer(Problem, u64),
    #[error("cancelled")]
    Cancelled,
}

impl Fault {
    /// A passing fault for which the server named no wait.
    pub(super) fn passing(message: String) -> Self {
        Self::Passing(message, None)
    }

    /// The fault for a connection that could not be made, broke, or fell silent.
    pub(super) fn from_connection(model: &Model, error: &(dyn Error + 'static)) -> Self {
        // Only the innermost error says what happened, such as "connection refused".
        let mut cause = error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }

        let cause = model.scrub(&cause.to_string());
        Self::passing(format!("can't hear from {}: {cause}", model.url))
    }

    /// The fault for a model that ran out of tokens before it began its answer.
    pub(super) fn no_answer(model: &Model, tokens_spent: u64) -> Self {
        let message = format!(
            "`{}` used all its {} tokens on reasoning, and wrote no answer",
            model.name, model.reply_tokens
        );
        let hint = "raise `reply-tokens` in its [[model]], or choose a model that does not reason";
        Self::NoAnswer(Problem::new(message, hint), tokens_spent)
    }
}

/// A response whose status is not a success.
pub(super) struct Rejection {
    status: StatusCode,
    retry_after: Option<Duration>,
    /// What the server said, fit to be shown.
    pub complaint: String,
}

impl Rejection {
    pub async fn read(model: &Model, response: Response) -> Self {
        let status = response.status();
        let retry_after = retry_after(&response);
        let body = response::read_body(model, response).await;
        Self {
            status,
            retry_after,
            complaint: quote_error(model, &body.unwrap_or_default()),
        }
    }

    /// `endpoint` is the one that was asked, if the request was a question.
    pub fn to_fault(&self, model: &Model, endpoint: Option<Endpoint>) -> Fault {
        let status = self.status;
        let message = format!(
            "{} answers {status} for `{}`: {}",
            model.url, model.name, self.complaint
        );

        let is_wrong_key = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let is_unsupported = matches!(
            status,
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED | StatusCode::NOT_IMPLEMENTED
        );
        let is_wrong_address = status == StatusCode::NOT_FOUND || status.is_redirection();
        let is_busy = matches!(
            status,
            StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT
        );

        if is_wrong_key {
            let hint = format!("set {} to the right key", model.key_variable);
            Fault::Lasting(Problem::new(message, hint))
        } else if is_unsupported && endpoint == Some(Endpoint::Completions) {
            let hint = "llm-complete needs a server with /v1/completions; if it has that, check the model's name";
            Fault::NoCompletions(Problem::new(message, hint))
        } else if is_wrong_address {
            let hint = "check the model's name, and that the address ends in /v1";
            Fault::Lasting(Problem::new(message, hint))
        } else if is_busy || status.is_server_error() {
            Fault::Passing(message, self.retry_after)
        } else {
            Fault::Refused {
                message,
                blames_the_name: self.blames_the_name(),
            }
        }
    }

    /// A complaint that speaks of the model is taken to mean a wrong name. One that speaks of the model's context is
    /// only about a prompt that was too long.
    fn blames_the_name(&self) -> bool {
        self.complaint.contains("model") && !self.complaint.contains("context")
    }
}

/// Finds the message in the body of a server's error, and makes it one short line that holds no key.
pub(super) fn quote_error(model: &Model, body: &str) -> String {
    // Servers differ in where they put the message, and some send plain text.
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [&json["error"]["message"], &json["error"], &json["message"]];
    let message = places.into_iter().find_map(Value::as_str).unwrap_or(body);

    let one_line = model.scrub(message).trim().replace('\n', " ");
    one_line.chars().take(LONGEST_QUOTE).collect()
}

/// Reads the `Retry-After` header, which holds either a number of seconds or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?;
    let seconds = match value.trim().parse() {
        Ok(seconds) => seconds,
        Err(_) => seconds_until(value)?,
    };

    let wait = Duration::try_from_secs_f64(seconds).ok()?;
    Some(wait.min(LONGEST_RETRY_AFTER))
}

fn seconds_until(date: &str) -> Option<f64> {
    let time = jiff::fmt::rfc2822::parse(date).ok()?.timestamp();
    Some(time.duration_since(jiff::Timestamp::now()).as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_words_can_blame_the_models_name() {
        let cases = [
            ("the model `x` does not exist", true),
            ("this model's context is 4096 tokens", false),
            ("bad request", false),
        ];

        for (complaint, expected) in cases {
            let rejection = Rejection {
                status: StatusCode::BAD_REQUEST,
                retry_after: None,
                complaint: complaint.to_owned(),
            };
            assert_eq!(rejection.blames_the_name(), expected, "{complaint}");
        }
    }
}
