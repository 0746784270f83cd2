//! Replacing an expression with a part of itself, or with a constant.

use tree_sitter::Node;

use super::names::Names;
use crate::language::c::{Source, children};
use crate::language::patch::Patch;

fn is_expression(node: &Node) -> bool {
    node.kind().ends_with("_expression")
        || ["identifier", "number_literal", "char_literal"].contains(&node.kind())
}

/// Each expression, with the node that holds it.
fn expressions<'t>(source: &'t Source) -> impl Iterator<Item = (Node<'t>, Node<'t>)> {
    source.nodes().flat_map(|parent| {
        children(parent)
            .into_iter()
            .filter(is_expression)
            .map(move |node| (parent, node))
    })
}

/// Whether a number could stand in its place.
fn is_value(source: &Source, parent: Node, node: Node) -> bool {
    let is = |field| parent.child_by_field_name(field) == Some(node);
    match parent.kind() {
        "assignment_expression" => !is("left"),
        "call_expression" | "field_expression" | "update_expression" | "pointer_expression" => {
            false
        }
        "subscript_expression" => !is("argument"),
        "expression_statement" | "function_declarator" | "pointer_declarator" => false,
        "if_statement" | "while_statement" | "do_statement" | "switch_statement" => false,
        _ => !is("declarator") && !is("name") && !source.text(node).is_empty(),
    }
}

fn constants(what: &'static str, node: Node, values: &[&str]) -> Vec<Patch> {
    values
        .iter()
        .map(|&value| Patch::new(what, [(node.byte_range(), value)]))
        .collect()
}

pub fn all(source: &Source, _: &Names) -> Vec<Patch> {
    let mut patches = Vec::new();
    for (parent, node) in
        expressions(source).filter(|(_, node)| node.kind().ends_with("_expression"))
    {
        let operands = match node.child_by_field_name("arguments") {
            Some(arguments) => children(arguments),
            None => children(node),
        };
        let is_condition = node.kind() == "parenthesized_expression"
            && parent.child_by_field_name("condition") == Some(node);
        for operand in operands.into_iter().filter(is_expression).filter(|_| {
            !is_condition
                || parent.kind() == "for_statement"
                || parent.kind() == "conditional_expression"
        }) {
            patches.push(Patch::hoist(
                "expression",
                node.byte_range(),
                operand.byte_range(),
            ));
        }
        if is_value(source, parent, node) {
            patches.extend(constants("constant", node, &["0", "1"]));
        }
        if let Some(operator) = node
            .child_by_field_name("operator")
            .filter(|_| node.kind() == "assignment_expression")
        {
            patches.extend(
                (source.text(operator) != "=")
                    .then(|| Patch::new("operator", [(operator.byte_range(), "=")])),
            );
        }
    }
    patches
}

/// Names become constants, and constants plainer ones.
pub fn leaves(source: &Source, _: &Names) -> Vec<Patch> {
    const PLAINEST: [&str; 3] = ["0", "1", "2"];
    let mut patches = Vec::new();
    for (parent, node) in
        expressions(source).filter(|(_, node)| !node.kind().ends_with("_expression"))
    {
        let text = source.text(node);
        if node.kind() == "identifier" {
            patches.extend(constants(
                "constant",
                node,
                if is_value(source, parent, node) {
                    &PLAINEST[..2]
                } else {
                    &[]
                },
            ));
            continue;
        }
        let plainer = PLAINEST
            .iter()
            .position(|&own| own == text)
            .unwrap_or(PLAINEST.len());
        // An array needs an element.
        let least = usize::from(parent.kind().ends_with("array_declarator")).min(plainer);
        patches.extend(constants("constant", node, &PLAINEST[least..plainer]));
        let bare = text.trim_end_matches(['u', 'U', 'l', 'L']);
        patches.extend((bare != text).then(|| Patch::new("constant", [(node.byte_range(), bare)])));
    }
    let strings = source
        .nodes()
        .filter(|node| node.kind() == "string_literal" && node.byte_range().len() > 2);
    patches.extend(strings.map(|node| Patch::new("constant", [(node.byte_range(), "\"\"")])));
    patches
}
