//! Reduction passes that need only a syntax tree, whatever the language.
//!
//! The grammars name their nodes differently, so a node is known by how the name of its kind ends.

use std::ops::Range;

use tree_sitter::Node;

use super::patch::{Pass, Patch, runs};
use super::syntax::{Source, descendants};
use crate::domain::Language;

/// The passes, from the coarsest to the finest.
pub const PASSES: [Pass; 3] = [
    |language, bytes| propose(language, bytes, remove_items),
    |language, bytes| propose(language, bytes, hoist),
    |language, bytes| propose(language, bytes, simplify),
];

/// How many of a node's descendants are considered for its place.
const MAX_HOIST_CANDIDATES: usize = 40;

/// Nodes whose children are declarations or statements.
const LISTS: &[&str] = &[
    "source_file",
    "block",
    "statements",
    "_list",
    "_body",
    "_block",
    "_statement",
];
const EXPRESSIONS: &[&str] = &["_expression", "identifier", "_literal"];
const REPLACEABLE_BY_CONSTANT: &[&str] = &["_expression", "_literal"];
const WITH_OPTIONAL_PARTS: &[&str] = &["arguments", "parameters", "declaration", "_item"];

/// Proposes patches for one node.
type Proposer = fn(&Source, Node) -> Vec<Patch>;

fn propose(language: Language, bytes: &[u8], proposer: Proposer) -> Vec<Patch> {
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

/// Removes declarations and statements.
fn remove_items(source: &Source, node: Node) -> Vec<Patch> {
    if is_one_of(node, LISTS) {
        remove_children(source, node, "statements")
    } else {
        Vec::new()
    }
}

/// Replaces an expression with one within it, and a statement with what one of its blocks holds:
/// `f(a + b)` becomes `a + b`, and `if a { b(); }` becomes `b();`.
fn hoist(_: &Source, node: Node) -> Vec<Patch> {
    let is_statement = node.parent().is_some_and(|parent| is_one_of(parent, LISTS));
    let is_expression = is_one_of(node, EXPRESSIONS);

    let replacement = |inner: Node| {
        if is_statement && is_one_of(inner, LISTS) {
            contents(inner)
        } else if is_expression && can_stand_alone(inner) {
            Some(inner.byte_range())
        } else {
            None
        }
    };

    descendants(node)
        .skip(1)
        .filter(Node::is_named)
        .take(MAX_HOIST_CANDIDATES)
        .filter_map(replacement)
        .map(|range| Patch::hoist("hoist", node.byte_range(), range))
        .collect()
}

/// Whether the node is an expression, and not a field: the `b` of `a.b` means nothing alone.
fn can_stand_alone(node: Node) -> bool {
    is_one_of(node, EXPRESSIONS) && !node.kind().starts_with("field")
}

/// What a list holds, without its brackets.
fn contents(list: Node) -> Option<Range<usize>> {
    let first = list.named_child(0)?;
    let last = list.named_children(&mut list.walk()).last()?;
    Some(first.start_byte()..last.end_byte())
}

/// Turns expressions into constants, and removes arguments, parameters and the like.
fn simplify(source: &Source, node: Node) -> Vec<Patch> {
    if is_one_of(node, REPLACEABLE_BY_CONSTANT) {
        vec![
            Patch::replace("constant", node.byte_range(), "0"),
            Patch::replace("constant", node.byte_range(), "1"),
        ]
    } else if is_one_of(node, WITH_OPTIONAL_PARTS) {
        remove_children(source, node, "part")
    } else {
        Vec::new()
    }
}

/// Removes runs of the node's children, each with the blanks before it and the comma after it.
fn remove_children(source: &Source, node: Node, what: &'static str) -> Vec<Patch> {
    let children: Vec<Node> = node.named_children(&mut node.walk()).collect();

    let remove_run = |run: Range<usize>| {
        let first = children[run.start];
        let last = children[run.end - 1];
        let comma = last.next_sibling().filter(|next| next.kind() == ",");

        let start = source.bytes[..first.start_byte()].trim_ascii_end().len();
        let end = comma.unwrap_or(last).end_byte();
        Patch::replace(what, start..end, "")
    };
    runs(children.len()).map(remove_run).collect()
}

fn is_one_of(node: Node, kind_endings: &[&str]) -> bool {
    let kind = node.kind();
    kind_endings.iter().any(|ending| kind.ends_with(ending))
}
