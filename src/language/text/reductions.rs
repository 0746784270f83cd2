//! Reduction passes that need no grammar, and so work on a source that does not parse.

use std::ops::Range;

use super::tokens;
use crate::domain::Language;
use crate::language::patch::{Patch, runs};

/// [`few_tokens`] removes up to this many tokens in a row.
const MAX_TOKENS_REMOVED: usize = 3;

/// Removes runs of lines, and the pieces that brackets and semicolons mark off.
pub fn lines(_: Language, source: &[u8]) -> Vec<Patch> {
    let mut patches = remove_lines(source);
    patches.extend(remove_delimited(source));
    patches
}

fn remove_lines(source: &[u8]) -> Vec<Patch> {
    // Line `n` lies between the offsets `bounds[n]` and `bounds[n + 1]`.
    let mut bounds = vec![0];
    let mut offset = 0;
    for line in source.split_inclusive(|&byte| byte == b'\n') {
        offset += line.len();
        bounds.push(offset);
    }

    runs(bounds.len() - 1)
        .map(|run| removal("lines", bounds[run.start]..bounds[run.end]))
        .collect()
}

struct OpenBracket {
    token: Range<usize>,
    /// Where the statement or declaration that holds the bracket starts.
    item_start: usize,
}

/// Removes what brackets hold, the same with its brackets, and each item that `;` or `}` ends.
fn remove_delimited(source: &[u8]) -> Vec<Patch> {
    let mut patches = Vec::new();
    let mut open_brackets = Vec::new();
    let mut item_start = 0;

    for token in tokens(source) {
        match source[token.start] {
            b'{' | b'(' | b'[' => {
                let inner_start = token.end;
                open_brackets.push(OpenBracket { token, item_start });
                item_start = inner_start;
            }
            closing @ (b'}' | b')' | b']') => {
                let Some(opening) = open_brackets.pop() else {
                    continue;
                };
                item_start = opening.item_start;

                let contents = opening.token.end..token.start;
                if !contents.is_empty() {
                    patches.push(removal("brackets", contents));
                }
                patches.push(removal("brackets", opening.token.start..token.end));
                if closing == b'}' {
                    patches.push(removal("block", item_start..token.end));
                    item_start = token.end;
                }
            }
            b';' => {
                patches.push(removal("item", item_start..token.end));
                item_start = token.end;
            }
            _ => {}
        }
    }
    patches
}

/// Removes one, two or three tokens in a row.
pub fn few_tokens(_: Language, source: &[u8]) -> Vec<Patch> {
    let tokens = tokens(source);
    let mut patches = Vec::new();
    for length in 1..=MAX_TOKENS_REMOVED {
        for run in tokens.windows(length) {
            patches.push(removal("tokens", run[0].start..run[length - 1].end));
        }
    }
    patches
}

/// Removes all empty lines, and the blanks at the ends of the others.
pub fn without_empty_lines(_: Language, source: &[u8]) -> Vec<Patch> {
    let mut tidy = Vec::new();
    for line in source.split(|&byte| byte == b'\n') {
        let line = line.trim_ascii_end();
        if !line.is_empty() {
            tidy.extend_from_slice(line);
            tidy.push(b'\n');
        }
    }

    if tidy == source {
        return Vec::new();
    }
    vec![Patch::replace("format", 0..source.len(), tidy)]
}

fn removal(what: &'static str, range: Range<usize>) -> Patch {
    Patch::remove(what, [range])
}
