//! A source as lines and tokens, for what no grammar can read.

mod closing;
mod reductions;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use similar::TextDiff;

pub use closing::closed;
pub use reductions::{few_tokens, lines, without_empty_lines};

use crate::domain::Program;

/// How many tokens go into each hash of [`runs_of_tokens`].
const RUN_LENGTH: usize = 5;

/// The words that [`runs_of_tokens`] tells apart. They come from all the built-in languages.
const KEYWORDS: [&str; 32] = [
    "if", "else", "for", "while", "do", "switch", "case", "match", "return", "break", "continue",
    "goto", "struct", "union", "enum", "static", "const", "volatile", "void", "char", "short",
    "int", "long", "unsigned", "float", "double", "sizeof", "let", "var", "fn", "func", "class",
];

/// The place that each line of a parent has in its child, if it is still there. Both count from 0.
pub fn lines_kept(parent: &Program, child: &Program) -> HashMap<usize, usize> {
    let (old, new) = (parent.text(), child.text());
    let diff = TextDiff::from_lines(&*old, &*new);

    let changes = diff.iter_all_changes();
    changes
        .filter_map(|change| change.old_index().zip(change.new_index()))
        .collect()
}

/// Where each token is, in any language that looks like C.
pub fn tokens(source: &[u8]) -> Vec<Range<usize>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#""(?:[^"\\\n]|\\.)*""#;
        let character = r"'(?:[^'\\\n]|\\.)'";
        let word = r"[\w\x80-\xff]+";
        let operator = r"->|::|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?";
        Regex::new(&format!(r"(?-u){string}|{character}|{word}|{operator}|\S"))
            .expect("a fixed pattern")
    });
    TOKEN.find_iter(source).map(|token| token.range()).collect()
}

/// A hash of each run of five tokens. Code that differs only in its names, numbers and strings
/// has the same hashes.
pub fn runs_of_tokens(source: &[u8]) -> Vec<u64> {
    let normalised: Vec<&[u8]> = tokens(source)
        .into_iter()
        .map(|token| normalise(&source[token]))
        .collect();
    normalised.windows(RUN_LENGTH).map(stable_hash).collect()
}

/// Every number becomes `0`, every string `"`, and every name that is no keyword `x`.
fn normalise(token: &[u8]) -> &[u8] {
    let is_keyword = || KEYWORDS.iter().any(|keyword| keyword.as_bytes() == token);
    match token.first() {
        Some(b'0'..=b'9') => b"0",
        Some(b'"') => b"\"",
        Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') if !is_keyword() => b"x",
        _ => token,
    }
}

/// These hashes are stored and merged, so they must be the same in every release.
fn stable_hash(run: &[&[u8]]) -> u64 {
    let hash = blake3::hash(&run.join(&b' '));
    hash.as_bytes()
        .first_chunk()
        .map_or(0, |start| u64::from_le_bytes(*start))
}

/// How a line is indented, as seen from an offset within it.
pub struct Indentation {
    /// The spaces and tabs that start the line.
    pub margin: String,
    /// Whether nothing but the margin comes before the offset.
    pub starts_line: bool,
}

impl Indentation {
    pub fn at(source: &[u8], offset: usize) -> Self {
        let line = source[..offset]
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let margin: String = line
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\t'))
            .map(|&byte| char::from(byte))
            .collect();

        Self {
            starts_line: margin.len() == line.len(),
            margin,
        }
    }
}
