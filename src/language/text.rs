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

/// Runs of lines, and what lies between two brackets.
pub fn lines(_: Language, source: &[u8]) -> Vec<Patch> {
    let mut starts = vec![0];
    source.split_inclusive(|&byte| byte == b'\n').for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
    let mut patches: Vec<Patch> =
        runs(starts.len() - 1).map(|run| Patch::new("lines", [(starts[run.start]..starts[run.end], "")])).collect();
    // Each open bracket, with where the item that it belongs to starts.
    let (mut open, mut item) = (Vec::new(), 0);
    for token in tokens(source) {
        match source[token.start] {
            b'{' | b'(' | b'[' => open.push((token.end, std::mem::replace(&mut item, token.end))),
            closing @ (b'}' | b')' | b']') => {
                let Some((inside, outer)) = open.pop() else { continue };
                item = outer;
                patches.extend((inside < token.start).then(|| Patch::new("brackets", [(inside..token.start, "")])));
                patches.push(Patch::new("brackets", [(inside - 1..token.end, "")]));
                if closing == b'}' {
                    patches.push(Patch::new("block", [(std::mem::replace(&mut item, token.end)..token.end, "")]));
                }
            }
            b';' => patches.push(Patch::new("item", [(std::mem::replace(&mut item, token.end)..token.end, "")])),
            _ => {}
        }
    }
    patches
}

/// One, two or three tokens in a row.
pub fn few_tokens(_: Language, source: &[u8]) -> Vec<Patch> {
    let tokens = tokens(source);
    let windows = (1..=3).flat_map(|length| tokens.windows(length));
    windows.map(|window| Patch::new("tokens", [(window[0].start..window[window.len() - 1].end, "")])).collect()
}
