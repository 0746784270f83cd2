//! A source as lines and tokens, for what no grammar can read.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::patch::{Patch, runs};
use crate::domain::Language;

pub fn tokens(source: &[u8]) -> Vec<Range<usize>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|[\w\x80-\xff]+|->|::|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S"#)
            .expect("a fixed pattern")
    });
    TOKEN.find_iter(source).map(|token| token.range()).collect()
}

/// A hash of each run of five tokens. All numbers count as one, and so do names, but for the language's own words.
pub fn runs_of_tokens(source: &[u8]) -> Vec<u64> {
    const WORDS: [&str; 32] = [
        "if", "else", "for", "while", "do", "switch", "case", "match", "return", "break",
        "continue", "goto", "struct", "union", "enum", "static", "const", "volatile", "void",
        "char", "short", "int", "long", "unsigned", "float", "double", "sizeof", "let", "var",
        "fn", "func", "class",
    ];
    let plain = |token: Range<usize>| match &source[token] {
        [b'0'..=b'9', ..] => b"0",
        [b'"', ..] => b"\"",
        word @ [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]
            if WORDS.iter().all(|own| own.as_bytes() != word) =>
        {
            b"x"
        }
        token => token,
    };
    let plain: Vec<&[u8]> = tokens(source).into_iter().map(plain).collect();
    // They are stored and merged, so the hash must be the same in every release.
    let hash = |run: &[&[u8]]| {
        blake3::hash(&run.join(&b' '))
            .as_bytes()
            .first_chunk()
            .map_or(0, |start| u64::from_le_bytes(*start))
    };
    plain.windows(5).map(hash).collect()
}

/// `text` to where the block that is open at `from` ends. If it is cut off before that, it is closed after its
/// last whole statement, with `ending` as the last of the outermost block unless that returns already.
pub fn closed(text: &str, from: usize, ending: &str) -> String {
    static COMMENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"//.*|(?s:/\*.*?\*/)").expect("a fixed pattern"));
    let blanked = COMMENT.replace_all(text.as_bytes(), |found: &regex::bytes::Captures| {
        vec![b' '; found[0].len()]
    });
    let has_semicolons = text.contains(";\n");
    let (mut open, mut whole, mut returns) = (Vec::new(), None, false);
    for token in tokens(&blanked) {
        let word = &blanked[token.clone()];
        match word {
            b"{" | b"(" | b"[" => open.push(word[0]),
            b"}" | b")" | b"]" => drop(open.pop()),
            b"return" => returns |= open.len() == 1 && token.start >= from,
            _ => {}
        }
        if word == b"}" && open.is_empty() && token.end > from {
            return format!("{}\n", &text[..token.end]);
        }
        let ends_line = blanked.get(token.end) == Some(&b'\n') && word != b",";
        if (word == b";" || word == b"}" || (ends_line && !has_semicolons))
            && open.iter().all(|&bracket| bracket == b'{')
        {
            whole = Some((token.end, open.len(), returns));
        }
    }
    let Some((end, depth, returns)) = whole.filter(|(_, depth, _)| *depth > 0) else {
        return text.to_owned();
    };
    let inner: String = (1..depth)
        .rev()
        .map(|level| format!("{}}}\n", "  ".repeat(level.min(8))))
        .collect();
    format!(
        "{}\n{inner}{}}}\n",
        &text[..end],
        if returns { "" } else { ending }
    )
}

/// Runs of lines, and what lies between two brackets.
pub fn lines(_: Language, source: &[u8]) -> Vec<Patch> {
    let mut starts = vec![0];
    source
        .split_inclusive(|&byte| byte == b'\n')
        .for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
    let mut patches: Vec<Patch> = runs(starts.len() - 1)
        .map(|run| Patch::new("lines", [(starts[run.start]..starts[run.end], "")]))
        .collect();
    // Each open bracket, with where the item that it belongs to starts.
    let (mut open, mut item) = (Vec::new(), 0);
    for token in tokens(source) {
        match source[token.start] {
            b'{' | b'(' | b'[' => open.push((token.end, std::mem::replace(&mut item, token.end))),
            closing @ (b'}' | b')' | b']') => {
                let Some((inside, outer)) = open.pop() else {
                    continue;
                };
                item = outer;
                patches.extend(
                    (inside < token.start)
                        .then(|| Patch::new("brackets", [(inside..token.start, "")])),
                );
                patches.push(Patch::new("brackets", [(inside - 1..token.end, "")]));
                if closing == b'}' {
                    patches.push(Patch::new(
                        "block",
                        [(std::mem::replace(&mut item, token.end)..token.end, "")],
                    ));
                }
            }
            b';' => patches.push(Patch::new(
                "item",
                [(std::mem::replace(&mut item, token.end)..token.end, "")],
            )),
            _ => {}
        }
    }
    patches
}

pub fn without_empty_lines(_: Language, source: &[u8]) -> Vec<Patch> {
    let lines = source
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii_end)
        .filter(|line| !line.is_empty());
    let tidy: Vec<u8> = lines
        .flat_map(|line| [line, b"\n"])
        .flatten()
        .copied()
        .collect();
    if tidy == source {
        Vec::new()
    } else {
        vec![Patch::new("format", [(0..source.len(), tidy)])]
    }
}

/// One, two or three tokens in a row.
pub fn few_tokens(_: Language, source: &[u8]) -> Vec<Patch> {
    let tokens = tokens(source);
    let windows = (1..=3).flat_map(|length| tokens.windows(length));
    windows
        .map(|window| {
            Patch::new(
                "tokens",
                [(window[0].start..window[window.len() - 1].end, "")],
            )
        })
        .collect()
}
