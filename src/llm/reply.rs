//! Takes the code out of a reply.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Something in a reply that may be the program.
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    pub code: String,
    /// Whether the reply ended within it.
    pub is_cut: bool,
}

pub fn without_reasoning(reply: &str) -> Cow<'_, str> {
    static REASONING: LazyLock<Regex> = LazyLock::new(|| {
        // A server may have put the opening tag in the prompt.
        Regex::new(r"(?is)^.*</(?:think|thinking|reasoning)>|<(?:think|thinking|reasoning)>.*")
            .expect("a fixed pattern")
    });
    REASONING.replace_all(reply, "")
}

/// The fenced blocks that are no part of the model's reasoning. With none, what looks like code.
pub fn blocks(reply: &str) -> Vec<Block> {
    static FENCED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)(?:```+|~~~+)[ \t]*[\w+#.-]*[ \t]*\n(.*?)(```+|(?m:^)[ \t]*~~~+|$)")
            .expect("a fixed pattern")
    });
    let reply = reply.replace("\r\n", "\n");
    let answer = without_reasoning(&reply);
    let fenced = FENCED.captures_iter(&answer).map(|found| Block {
        code: format!("{}\n", found[1].trim_end()),
        is_cut: found[2].is_empty(),
    });
    let fenced: Vec<Block> = fenced
        .filter(|block| !block.code.trim().is_empty())
        .collect();
    if !fenced.is_empty() {
        return fenced;
    }
    let is_code = |line: &&str| {
        let line = line.trim();
        line.starts_with('#') && !line.starts_with("# ")
            || line.starts_with("package ")
            || line.ends_with([';', '{', '}', ')'])
    };
    let lines: Vec<&str> = answer.lines().collect();
    let code = lines
        .iter()
        .position(is_code)
        .zip(lines.iter().rposition(is_code))
        .map(|(first, last)| lines[first..=last].join("\n") + "\n");
    vec![Block {
        code: code.unwrap_or_else(|| answer.into_owned()),
        is_cut: true,
    }]
}

pub fn has_fence(reply: &str) -> bool {
    reply.contains("```")
}
