//! Loops that can be seen never to end, once they are entered.

use tree_sitter::Node;

use super::{Source, descendants};

/// How many loops have no way out of their body, and a condition that nothing in them can change.
pub fn endless(source: &Source) -> usize {
    let is_endless = |whole: &Node| {
        let condition = whole.child_by_field_name("condition");
        let setup = whole
            .child_by_field_name("initializer")
            .map_or(0, |setup| setup.end_byte());
        let repeated = || descendants(*whole).filter(move |node| node.start_byte() >= setup);
        let tested = || condition.into_iter().flat_map(descendants);
        let is_indirect = |node: Node| {
            matches!(
                node.kind(),
                "pointer_expression" | "subscript_expression" | "field_expression"
            )
        };
        let may_change = |node: Node| {
            let written = match node.kind() {
                "assignment_expression" => node.child_by_field_name("left"),
                "update_expression" => node.child_by_field_name("argument"),
                "call_expression" => return tested().any(|read| read.kind() == "identifier"),
                kind => {
                    return ["break_statement", "return_statement", "goto_statement"]
                        .contains(&kind);
                }
            };
            written.is_some_and(|written| match written.kind() {
                "identifier" => tested().any(|read| source.text(read) == source.text(written)),
                _ => tested().any(is_indirect),
            })
        };
        let is_never = condition.is_some_and(|condition| {
            ["0", "false"].contains(&source.text(condition).trim_matches(['(', ')', ' ']))
        });
        !is_never && !repeated().any(may_change)
    };
    let loops = source.nodes().filter(|node| {
        matches!(
            node.kind(),
            "for_statement" | "while_statement" | "do_statement"
        )
    });
    loops.filter(is_endless).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_endless_if_nothing_can_end_it() {
        for (code, count) in [
            ("for (int i = 0; i < n;) s++;", 1),
            ("for (;;) g();", 1),
            ("while (1) p[s++] = 0;", 1),
            ("for (int i = 0; i < n; i++);", 0),
            ("while (*p) p++;", 0),
            ("while (g());", 0),
            ("do s++; while (0);", 0),
            ("for (;;) if (s++) break;", 0),
        ] {
            let text = format!("void f(void) {{ {code} }}");
            assert_eq!(
                endless(&Source::parse(text.as_bytes()).unwrap()),
                count,
                "{code}"
            );
        }
    }
}
