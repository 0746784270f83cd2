//! The bytes to remove along with a node, so that what is left is tidy and still parses.

use std::ops::Range;

use tree_sitter::Node;

use crate::language::c::Source;

/// A node with the blanks before it, so that removing it leaves no empty line.
pub fn with_blanks(source: &Source, node: Node) -> Range<usize> {
    run_with_blanks(source, node, node)
}

/// The nodes from `first` to `last`, with the blanks before them.
pub fn run_with_blanks(source: &Source, first: Node, last: Node) -> Range<usize> {
    let before_blanks = |offset: usize| source.bytes[..offset].trim_ascii_end().len();

    // The semicolon of `struct S { ... };` lies outside the node.
    let semicolon = last
        .next_sibling()
        .filter(|next| next.kind() == ";" && last.kind().ends_with("_specifier"));

    // A directive's node holds the line break that ends it, and that must stay.
    let start = before_blanks(first.start_byte());
    let end = before_blanks(semicolon.unwrap_or(last).end_byte());
    start..end.max(first.start_byte())
}

/// A run of the items of a list, with the comma after it, or else with the comma before it.
pub fn with_comma(items: &[Node], run: Range<usize>) -> Range<usize> {
    let first = items[run.start];
    let last = items[run.end - 1];

    if let Some(next) = items.get(run.end) {
        first.start_byte()..next.start_byte()
    } else if let Some(previous) = items[..run.start].last() {
        previous.end_byte()..last.end_byte()
    } else {
        first.start_byte()..last.end_byte()
    }
}
