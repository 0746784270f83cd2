//! Language models, behind any OpenAI-compatible endpoint. Nothing else opens a connection.

mod client;
mod gate;
mod prompts;
pub mod reply;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};
pub use client::{Fault, Question};
pub use gate::{Closed, Gate, Ticket};
pub use prompts::{Instruction, Prompts};

use crate::domain::{Hint, Problem};
use crate::process::Secret;

pub const OLLAMA: &str = "http://localhost:11434/v1";

#[derive(Clone)]
pub struct Model {
    pub name: String,
    pub url: Base,
    pub key: Option<Secret>,
    /// The variable that its key comes from.
    pub key_variable: String,
    pub reply_tokens: u64,
    pub temperature: f64,
    /// The longest wait for the next part of a reply.
    pub patience: Duration,
    pub in_flight: usize,
    /// The most for one run of a campaign.
    pub tokens: u64,
    /// The fields of a request that its server has refused, and that are no longer sent.
    pub refused_fields: Arc<Mutex<HashSet<&'static str>>>,
}

/// The address that an endpoint's paths start from.
#[derive(Debug, Clone, PartialEq)]
pub struct Base(reqwest::Url);

impl Base {
    /// It also takes an address with no scheme, with no `/v1`, or with the path of a request.
    pub fn parse(text: &str) -> Result<Self> {
        let (text, hint) = (text.trim(), "write it like http://localhost:11434/v1");
        if text.contains(['@', '?']) {
            bail!(Problem::new(
                "a model's address may hold no password and no query",
                "put the key in BLOATHOUND_LLM_KEY"
            ));
        }
        let whole = if text.contains("://") {
            text.to_owned()
        } else {
            format!("http://{text}")
        };
        let mut url =
            reqwest::Url::parse(&whole).hint(|| format!("`{text}` is no address"), hint)?;
        if !["http", "https"].contains(&url.scheme()) {
            bail!(Problem::new(format!("`{text}` is not HTTP"), hint));
        }
        let path = url
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/completions")
            .trim_end_matches("/chat")
            .to_owned();
        url.set_path(if path.is_empty() { "/v1" } else { &path });
        Ok(Self(url))
    }

    fn is_local(&self) -> bool {
        let host = self
            .0
            .host_str()
            .unwrap_or_default()
            .trim_matches(['[', ']']);
        host == "localhost"
            || host
                .parse::<std::net::IpAddr>()
                .is_ok_and(|address| address.is_loopback())
    }
}

impl std::fmt::Display for Base {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_as_people_type_them() {
        for typed in [
            "localhost:8080",
            " http://localhost:8080/v1/ ",
            "http://localhost:8080/v1/chat/completions",
        ] {
            assert_eq!(
                Base::parse(typed).unwrap().to_string(),
                "http://localhost:8080/v1"
            );
        }
        assert!(
            ["", "ftp://x", "http://me:secret@x/v1"]
                .iter()
                .all(|typed| Base::parse(typed).is_err())
        );
    }
}
