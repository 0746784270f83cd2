//! Takes the code out of a model's reply.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// A part of a reply that may be the program.
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    pub code: String,
    /// Whether the reply may have ended in the middle of it, since no closing fence follows it.
    pub is_cut: bool,
}

/// The fenced blocks of a reply, other than those in the model's reasoning.
/// If there is none, the result is one block, with what looks like code.
pub fn blocks(reply: &str) -> Vec<Block> {
    let reply = reply.replace("\r\n", "\n");
    let mut answer = without_reasoning(&reply);

    // A model may start its code on the line of the fence, as in "```union {".
    if let Some(rest) = answer.trim_start().strip_prefix("```")
        && rest.lines().next().is_some_and(looks_like_code)
    {
        answer = format!("```\n{rest}").into();
    }

    let fenced = fenced_blocks(&answer);
    if !fenced.is_empty() {
        return fenced;
    }

    let code = unfenced_code(&answer).unwrap_or_else(|| answer.into_owned());
    vec![Block { code, is_cut: true }]
}

/// Removes what a model wrote between `<think>` and `</think>`, or between tags like those.
pub fn without_reasoning(reply: &str) -> Cow<'_, str> {
    static REASONING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?isx)
            # All up to the last closing tag. A server may have put the opening tag in the prompt.
            ^ .* </(?:think|thinking|reasoning)>
            # All after an opening tag that is never closed.
          | <(?:think|thinking|reasoning)> .*
        ";
        Regex::new(pattern).expect("a fixed pattern")
    });
    REASONING.replace_all(reply, "")
}

pub fn has_fence(reply: &str) -> bool {
    reply.contains("```")
}

fn fenced_blocks(answer: &str) -> Vec<Block> {
    static FENCED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?sx)
            # The opening fence, and the name of a language, such as c++.
            (?: ```+ | ~~~+ ) [\ \t]* [\w+\#.-]* [\ \t]* \n
            (?<code> .*? )
            # Tildes close a block only at the start of a line, since C has them as an operator.
            (?<closing_fence> ```+ | (?m:^) [\ \t]* ~~~+ | $ )
        ";
        Regex::new(pattern).expect("a fixed pattern")
    });

    let mut blocks = Vec::new();
    for found in FENCED.captures_iter(answer) {
        let code = found["code"].trim_end();
        if !code.is_empty() {
            blocks.push(Block {
                code: format!("{code}\n"),
                is_cut: found["closing_fence"].is_empty(),
            });
        }
    }
    blocks
}

/// All from the first line that looks like code to the last such line.
fn unfenced_code(answer: &str) -> Option<String> {
    let lines: Vec<&str> = answer.lines().collect();
    let first = lines.iter().position(|line| looks_like_code(line))?;
    let last = lines.iter().rposition(|line| looks_like_code(line))?;
    Some(lines[first..=last].join("\n") + "\n")
}

fn looks_like_code(line: &str) -> bool {
    let line = line.trim();
    let is_heading = line.starts_with("# ");
    let is_directive = line.starts_with('#') && !is_heading;
    let is_go_package = line.starts_with("package ");
    is_directive || is_go_package || line.ends_with([';', '{', '}', ')'])
}
