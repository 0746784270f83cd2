//! Turns a question into the JSON of a request, without the fields that the server is known to refuse.

use serde_json::{Value, json};

use super::Model;
use crate::domain::Seed;

/// The seed in a request is below this, so that it fits a signed 32-bit integer.
const SEED_LIMIT: u64 = 1 << 31;

/// A completion stops here, at the end of the function that its prompt began.
const END_OF_FUNCTION: &str = "\n}\n";

/// The fields that a request can do without.
const OPTIONAL_FIELDS: [&str; 3] = ["temperature", "seed", "stream_options"];

/// Newer chat models refuse the usual name for the limit on tokens, and ask for the newer one. That can't be the
/// default, since `/completions` does not know it and Ollama ignores it.
const TOKEN_LIMIT: &str = "max_tokens";
const NEWER_TOKEN_LIMIT: &str = "max_completion_tokens";

#[derive(Debug, Clone)]
pub struct Question {
    pub prompt: String,
    /// Whether the prompt is the start of a text for the model to continue, and not a message for it to answer.
    pub is_start: bool,
    /// A grammar that the reply must follow. Not every server takes one.
    pub grammar: Option<String>,
    pub seed: Seed,
}

/// The two paths on which a server takes questions. It may answer on one and not on the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Endpoint {
    /// The model answers a message.
    Chat,
    /// The model continues a text.
    Completions,
}

impl Endpoint {
    /// The endpoint for a question with this [`Question::is_start`].
    pub fn for_question(is_start: bool) -> Self {
        if is_start {
            Self::Completions
        } else {
            Self::Chat
        }
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "chat/completions",
            Self::Completions => "completions",
        }
    }
}

impl Question {
    pub(super) fn endpoint(&self) -> Endpoint {
        Endpoint::for_question(self.is_start)
    }
}

/// The body of the request that asks `model` this question.
pub(super) fn body(model: &Model, question: &Question) -> Value {
    let refused = model.refused_fields.lock();
    let token_limit = match question.endpoint() {
        Endpoint::Chat if refused.contains(TOKEN_LIMIT) => NEWER_TOKEN_LIMIT,
        _ => TOKEN_LIMIT,
    };

    let mut body = json!({
        "model": model.name,
        token_limit: model.reply_tokens,
        "temperature": model.temperature,
        "seed": question.seed.0 % SEED_LIMIT,
        "stream": true,
        "stream_options": { "include_usage": true },
    });
    match question.endpoint() {
        Endpoint::Chat => {
            body["messages"] = json!([{ "role": "user", "content": question.prompt }]);
        }
        Endpoint::Completions => {
            body["prompt"] = json!(question.prompt);
            body["stop"] = json!([END_OF_FUNCTION]);
        }
    }
    if let Some(grammar) = &question.grammar {
        body["grammar"] = json!(grammar);
    }

    if let Some(fields) = body.as_object_mut() {
        for field in OPTIONAL_FIELDS {
            if refused.contains(field) {
                fields.remove(field);
            }
        }
    }
    body
}

/// The field of `body` that a server's complaint names, if the request can be sent again without it.
pub(super) fn refused_field(
    complaint: &str,
    endpoint: Endpoint,
    body: &Value,
) -> Option<&'static str> {
    let was_sent = |field: &str| !body[field].is_null();

    // A complaint also names the limit on tokens when its value is too large, which no other name would mend. So
    // only a complaint that suggests the newer name counts.
    let wants_newer_name = endpoint == Endpoint::Chat && complaint.contains(NEWER_TOKEN_LIMIT);
    if wants_newer_name && was_sent(TOKEN_LIMIT) {
        return Some(TOKEN_LIMIT);
    }

    OPTIONAL_FIELDS
        .into_iter()
        .find(|field| complaint.contains(field) && was_sent(field))
}
