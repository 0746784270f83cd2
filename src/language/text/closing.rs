//! Ends code that a model wrote, which may run on past its function or stop in the middle of it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::tokens;

/// The closing braces that are added are indented by no more levels than this.
const MAX_INDENT: usize = 8;

/// Gives `text` up to the end of the outermost block that is open at `from`.
///
/// If the text is cut off before that, its blocks are closed after its last whole statement.
/// `ending` then becomes the last statement of the outermost block, unless that returns already.
pub fn closed(text: &str, from: usize, ending: &str) -> String {
    match find_end(text, from) {
        End::OfBlock(end) => format!("{}\n", &text[..end]),
        End::OfStatement(last) if last.open_blocks > 0 => close_after(text, &last, ending),
        End::OfStatement(_) | End::NotFound => text.to_owned(),
    }
}

/// The best place at which to end a text.
enum End {
    /// The outermost block closes at this offset.
    OfBlock(usize),
    /// The text is cut off, and this is its last whole statement.
    OfStatement(Statement),
    NotFound,
}

struct Statement {
    end: usize,
    open_blocks: usize,
    /// Whether the outermost block has had a `return` of its own so far.
    has_returned: bool,
}

fn find_end(text: &str, from: usize) -> End {
    let code = blank_out_comments(text);
    // In Go and Swift a line break ends a statement.
    let has_semicolons = text.contains(";\n");

    let mut open_brackets = Vec::new();
    let mut has_returned = false;
    let mut best = End::NotFound;
    for token in tokens(&code) {
        let word = &code[token.clone()];
        match word {
            b"{" | b"(" | b"[" => open_brackets.push(word[0]),
            b"}" | b")" | b"]" => {
                open_brackets.pop();
            }
            b"return" if open_brackets.len() == 1 && token.start >= from => has_returned = true,
            _ => {}
        }

        if word == b"}" && open_brackets.is_empty() && token.end > from {
            return End::OfBlock(token.end);
        }

        let ends_line = code.get(token.end) == Some(&b'\n') && word != b",";
        let ends_statement = word == b";" || word == b"}" || (ends_line && !has_semicolons);
        if ends_statement && open_brackets.iter().all(|&bracket| bracket == b'{') {
            best = End::OfStatement(Statement {
                end: token.end,
                open_blocks: open_brackets.len(),
                has_returned,
            });
        }
    }
    best
}

/// Comments become spaces, so that their brackets do not count and all offsets stay the same.
fn blank_out_comments(text: &str) -> Cow<'_, [u8]> {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"//.*|(?s:/\*.*?\*/)").expect("a fixed pattern"));
    COMMENT.replace_all(text.as_bytes(), |comment: &Captures| {
        vec![b' '; comment[0].len()]
    })
}

fn close_after(text: &str, last: &Statement, ending: &str) -> String {
    let mut closed = format!("{}\n", &text[..last.end]);
    for level in (1..last.open_blocks).rev() {
        closed += &"  ".repeat(level.min(MAX_INDENT));
        closed += "}\n";
    }

    if !last.has_returned {
        closed += ending;
    }
    closed + "}\n"
}
