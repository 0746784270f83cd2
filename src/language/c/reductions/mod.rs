//! Ways to make C and C++ smaller. They only propose: the reducer's test decides.

mod declarations;
mod expressions;
mod inline;
mod names;
mod statements;

use std::ops::Range;

use tree_sitter::Node;

use super::Source;
use crate::domain::Language;
use crate::language::patch::{Pass, Patch};
use names::Names;

/// From the coarsest to the finest.
pub const PASSES: [Pass; 4] = [
    |language, bytes| {
        propose(
            language,
            bytes,
            &[declarations::without_main, declarations::old_style],
        )
    },
    |language, bytes| {
        propose(
            language,
            bytes,
            &[declarations::unused, declarations::bodies, statements::all],
        )
    },
    |language, bytes| {
        propose(
            language,
            bytes,
            &[expressions::all, declarations::signatures, inline::all],
        )
    },
    |language, bytes| propose(language, bytes, &[expressions::leaves, declarations::types]),
];

/// For a source that is as small as it gets.
pub const POLISH: [Pass; 2] = [
    |language, bytes| propose(language, bytes, &[names::rename]),
    |language, bytes| {
        let tidy =
            Source::parse_as(language, bytes).and_then(|source| super::format::format(&source));
        tidy.filter(|tidy| tidy != bytes)
            .map(|tidy| Patch::new("format", [(0..bytes.len(), tidy)]))
            .into_iter()
            .collect()
    },
];

/// Cuts that leave one of `functions`, with or without what it calls.
pub fn focus(language: Language, bytes: &[u8], functions: &[String]) -> Vec<Patch> {
    let Some(source) = Source::parse_as(language, bytes) else {
        return Vec::new();
    };
    let names = Names::of(&source);
    functions
        .iter()
        .flat_map(|function| declarations::focus(&source, &names, function))
        .collect()
}

type Proposer = fn(&Source, &Names) -> Vec<Patch>;

fn propose(language: Language, bytes: &[u8], proposers: &[Proposer]) -> Vec<Patch> {
    let Some(source) = Source::parse_as(language, bytes) else {
        return Vec::new();
    };
    let names = Names::of(&source);
    let proposed = proposers
        .iter()
        .flat_map(|proposer| proposer(&source, &names));
    proposed
        .filter(|patch| !patch.is_empty() && !names.is_orphaned_by(patch))
        .collect()
}

/// The nodes from `first` to `last` with the blanks before them, so that removing them leaves no empty line.
fn with_blanks(source: &Source, first: Node, last: Node) -> Range<usize> {
    let end = |at: usize| source.bytes[..at].trim_ascii_end().len();
    let whole = last
        .next_sibling()
        .filter(|next| next.kind() == ";" && last.kind().ends_with("_specifier"));
    end(first.start_byte())..end(whole.unwrap_or(last).end_byte()).max(first.start_byte())
}

/// A run of items that commas part, with one of its commas.
fn with_comma(items: &[Node], run: Range<usize>) -> Range<usize> {
    match (run.start.checked_sub(1), items.get(run.end)) {
        (_, Some(next)) => items[run.start].start_byte()..next.start_byte(),
        (Some(before), None) => items[before].end_byte()..items[run.end - 1].end_byte(),
        (None, None) => items[0].start_byte()..items[run.end - 1].end_byte(),
    }
}
