//! Removing items from lists, and putting a statement in the place of the one that holds it.

use tree_sitter::Node;

use super::names::Names;
use super::{with_blanks, with_comma};
use crate::language::c::{Source, children, fields};
use crate::language::patch::{Patch, runs};

pub fn all(source: &Source, _: &Names) -> Vec<Patch> {
    let comments = source.nodes().filter(|node| node.kind() == "comment");
    let mut patches = vec![Patch::remove(
        "comments",
        comments.map(|comment| comment.byte_range()),
    )];
    for node in source.nodes() {
        let mut remove = |what, items: &[Node]| {
            let range = |run: std::ops::Range<usize>| {
                with_blanks(source, items[run.start], items[run.end - 1])
            };
            patches.extend(runs(items.len()).map(|run| Patch::remove(what, [range(run)])));
        };
        let head = ["name", "condition", "value"]
            .into_iter()
            .find_map(|field| node.child_by_field_name(field));
        let body = || {
            children(node)
                .into_iter()
                .filter(|child| Some(*child) != head)
                .collect::<Vec<_>>()
        };
        match node.kind() {
            "translation_unit" | "declaration_list" => remove("declarations", &children(node)),
            "preproc_if" | "preproc_ifdef" | "preproc_else" | "preproc_elif" => {
                remove("declarations", &body())
            }
            "compound_statement" => remove("statements", &children(node)),
            "case_statement" => remove("statements", &body()),
            "field_declaration_list" => remove("fields", &children(node)),
            "else_clause" => remove("statements", &[node]),
            "initializer_list" | "enumerator_list" | "field_initializer_list" => {
                let items = children(node);
                patches.extend(runs(items.len()).map(|run| match run.len() == items.len() {
                    true if node.kind() == "initializer_list" => {
                        Patch::new("elements", [(node.byte_range(), "{0}")])
                    }
                    _ => Patch::remove("elements", [with_comma(&items, run)]),
                }));
            }
            "declaration" | "field_declaration" => {
                let items = fields(node, "declarator");
                let one = |at| Patch::remove("declarations", [with_comma(&items, at..at + 1)]);
                patches.extend((0..items.len()).filter(|_| items.len() > 1).map(one));
            }
            _ => {}
        }
        hoist(source, node, &mut patches);
    }
    patches
}

fn hoist(source: &Source, node: Node, patches: &mut Vec<Patch>) {
    let is_statement =
        |node: &Node| node.kind().ends_with("_statement") || node.kind() == "for_range_loop";
    if !is_statement(&node) && node.kind() != "else_clause" {
        return;
    }
    let inner = children(node)
        .into_iter()
        .flat_map(|child| match child.kind() {
            "else_clause" => children(child),
            _ => vec![child],
        });
    for child in inner.filter(is_statement) {
        let items = children(child);
        match (node.kind(), child.kind(), &items[..]) {
            ("compound_statement" | "case_statement", "compound_statement", [first, .., last]) => {
                patches.push(Patch::hoist(
                    "braces",
                    child.byte_range(),
                    first.start_byte()..last.end_byte(),
                ))
            }
            (parent, "compound_statement", [only])
                if parent != "switch_statement" && only.kind() != "declaration" =>
            {
                patches.push(Patch::hoist(
                    "braces",
                    child.byte_range(),
                    only.byte_range(),
                ))
            }
            _ => {}
        }
        if !matches!(
            node.kind(),
            "compound_statement" | "case_statement" | "else_clause"
        ) {
            patches.push(Patch::hoist("hoist", node.byte_range(), child.byte_range()));
            patches.extend(
                (source.text(child) != ";")
                    .then(|| Patch::new("statements", [(child.byte_range(), ";")])),
            );
        }
    }
    if node.kind() == "for_statement" {
        let parts = ["initializer", "update"]
            .into_iter()
            .filter_map(|field| node.child_by_field_name(field));
        let parts = parts.filter(|part| part.kind() != "declaration");
        patches.extend(parts.map(|part| Patch::remove("statements", [part.byte_range()])));
    }
}
