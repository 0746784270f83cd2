//! Finds loops that can be seen never to end, once they are entered.

use tree_sitter::Node;

use super::order::is_indirect_access;
use super::{Source, descendants};

/// How many loops have no way out of their body, and a condition that nothing in them can change.
pub fn endless(source: &Source) -> usize {
    source
        .nodes()
        .filter(|&node| is_loop(node) && is_endless(source, node))
        .count()
}

fn is_loop(node: Node) -> bool {
    matches!(
        node.kind(),
        "for_statement" | "while_statement" | "do_statement"
    )
}

fn is_endless(source: &Source, statement: Node) -> bool {
    let condition_text = source.field_text(statement, "condition");
    if matches!(condition_text.trim_matches(['(', ')', ' ']), "0" | "false") {
        return false;
    }

    let condition = statement.child_by_field_name("condition");
    let condition_nodes: Vec<Node> = condition.into_iter().flat_map(descendants).collect();

    // The initialiser of a `for` runs only once, so it can't end the loop.
    let initialiser = statement.child_by_field_name("initializer");
    let repeats_from = initialiser.map_or(0, |initialiser| initialiser.end_byte());
    !descendants(statement)
        .filter(|node| node.start_byte() >= repeats_from)
        .any(|node| may_end_loop(source, node, &condition_nodes))
}

/// Whether `node` leaves the loop, or may change what its condition reads.
fn may_end_loop(source: &Source, node: Node, condition_nodes: &[Node]) -> bool {
    let writes_to_condition = |field| {
        node.child_by_field_name(field)
            .is_some_and(|target| may_read(source, condition_nodes, target))
    };

    match node.kind() {
        "break_statement" | "return_statement" | "goto_statement" => true,
        "assignment_expression" => writes_to_condition("left"),
        "update_expression" => writes_to_condition("argument"),
        // A call may change any variable.
        "call_expression" => condition_nodes
            .iter()
            .any(|read| read.kind() == "identifier"),
        _ => false,
    }
}

/// Whether a condition may read what is stored in `target`.
fn may_read(source: &Source, condition_nodes: &[Node], target: Node) -> bool {
    let mut reads = condition_nodes.iter().copied();
    if target.kind() == "identifier" {
        reads.any(|read| source.text(read) == source.text(target))
    } else {
        reads.any(is_indirect_access)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_endless_if_nothing_can_end_it() {
        let cases = [
            ("for (int i = 0; i < n;) s++;", 1),
            ("for (;;) g();", 1),
            ("while (1) p[s++] = 0;", 1),
            ("for (int i = 0; i < n; i++);", 0),
            ("while (*p) p++;", 0),
            ("while (g());", 0),
            ("do s++; while (0);", 0),
            ("for (;;) if (s++) break;", 0),
        ];

        for (code, expected) in cases {
            let text = format!("void f(void) {{ {code} }}");
            let source = Source::parse(text.as_bytes()).unwrap();
            assert_eq!(endless(&source), expected, "{code}");
        }
    }
}
