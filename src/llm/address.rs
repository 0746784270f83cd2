//! The address of a model's server, read from what a user typed.

use std::net::IpAddr;

use anyhow::{Result, bail};
use reqwest::Url;

use crate::domain::{Hint, Problem};

const FORMAT_HINT: &str = "write it like http://localhost:11434/v1";

/// The address that a server's paths start from, such as `http://localhost:11434/v1`.
///
/// It holds no password and no query, so it is safe to show.
#[derive(Debug, Clone, PartialEq)]
pub struct Base(Url);

impl Base {
    /// Reads an address. It may lack its scheme or its `/v1`, and it may end in the path of a request.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.contains(['@', '?']) {
            bail!(Problem::new(
                "a model's address may hold no password and no query",
                "put the key in BLOATHOUND_LLM_KEY"
            ));
        }

        let parsed = if text.contains("://") {
            Url::parse(text)
        } else {
            Url::parse(&format!("http://{text}"))
        };
        let mut url = parsed.hint(|| format!("`{text}` is no address"), FORMAT_HINT)?;
        if !matches!(url.scheme(), "http" | "https") {
            bail!(Problem::new(format!("`{text}` is not HTTP"), FORMAT_HINT));
        }

        let path = base_path(url.path()).to_owned();
        url.set_path(&path);
        Ok(Self(url))
    }

    pub(super) fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub(super) fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(super) fn is_loopback(&self) -> bool {
        // A URL has an IPv6 address in brackets.
        let host = self.host().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl std::fmt::Display for Base {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Takes the path of a request, such as `/chat/completions`, off the end of `path`.
fn base_path(path: &str) -> &str {
    let base = path
        .trim_end_matches('/')
        .trim_end_matches("/completions")
        .trim_end_matches("/chat");
    if base.is_empty() { "/v1" } else { base }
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
            let base = Base::parse(typed).unwrap();
            assert_eq!(base.to_string(), "http://localhost:8080/v1");
        }

        for typed in ["", "ftp://x", "http://me:secret@x/v1"] {
            assert!(Base::parse(typed).is_err(), "{typed}");
        }
    }
}
