//! Ways to make a source smaller that need only its tree, whatever the language.

use tree_sitter::Node;

use super::patch::{Pass, Patch, runs};
use super::syntax::{Source, descendants};
use crate::domain::Language;

/// How far below a node its stand-in may be.
const DEEPEST: usize = 40;

pub const PASSES: [Pass; 3] = [
    |language, bytes| propose(language, bytes, items),
    |language, bytes| propose(language, bytes, hoists),
    |language, bytes| propose(language, bytes, details),
];

fn propose(
    language: Language,
    bytes: &[u8],
    proposer: fn(&Source, Node) -> Vec<Patch>,
) -> Vec<Patch> {
    let Some(source) = Source::parse_as(language, bytes) else {
        return Vec::new();
    };
    source
        .nodes()
        .filter(Node::is_named)
        .flat_map(|node| proposer(&source, node))
        .filter(|patch| patch.saving() > 0)
        .collect()
}

fn is_list(node: Node) -> bool {
    [
        "source_file",
        "block",
        "statements",
        "_list",
        "_body",
        "_block",
        "_statement",
    ]
    .iter()
    .any(|end| node.kind().ends_with(end))
}

fn is_expression(node: Node) -> bool {
    node.kind().ends_with("_expression")
        || node.kind().ends_with("identifier")
        || node.kind().ends_with("_literal")
}

/// Each child goes with the comma after it, and with the blanks before it.
fn removals(source: &Source, node: Node, what: &'static str) -> Vec<Patch> {
    let children: Vec<Node> = node.named_children(&mut node.walk()).collect();
    let removal = |run: std::ops::Range<usize>| {
        let last = children[run.end - 1];
        let end = last
            .next_sibling()
            .filter(|next| next.kind() == ",")
            .unwrap_or(last)
            .end_byte();
        let start = source.bytes[..children[run.start].start_byte()]
            .trim_ascii_end()
            .len();
        Patch::remove(what, std::iter::once(start..end))
    };
    runs(children.len()).map(removal).collect()
}

/// Declarations and statements.
fn items(source: &Source, node: Node) -> Vec<Patch> {
    if is_list(node) {
        removals(source, node, "statements")
    } else {
        Vec::new()
    }
}

/// An expression gives way to one within it, and a statement to what one of its blocks holds.
fn hoists(_: &Source, node: Node) -> Vec<Patch> {
    let inner = descendants(node)
        .skip(1)
        .filter(Node::is_named)
        .take(DEEPEST);
    let is_statement = node.parent().is_some_and(is_list);
    let stand_in = |inner: Node| match () {
        () if is_statement && is_list(inner) => Some(
            inner.named_child(0)?.start_byte()
                ..inner.named_children(&mut inner.walk()).last()?.end_byte(),
        ),
        () => (is_expression(node) && is_expression(inner) && !inner.kind().starts_with("field"))
            .then(|| inner.byte_range()),
    };
    inner
        .filter_map(stand_in)
        .map(|range| Patch::hoist("hoist", node.byte_range(), range))
        .collect()
}

/// Arguments, parameters and the like go, and expressions become constants.
fn details(source: &Source, node: Node) -> Vec<Patch> {
    if node.kind().ends_with("_expression") || node.kind().ends_with("_literal") {
        return ["0", "1"]
            .map(|constant| Patch::new("constant", [(node.byte_range(), constant)]))
            .to_vec();
    }
    let has_optional_parts = ["arguments", "parameters", "declaration", "_item"]
        .iter()
        .any(|end| node.kind().ends_with(end));
    if has_optional_parts {
        removals(source, node, "part")
    } else {
        Vec::new()
    }
}
