//! Finds code whose result may depend on the order of evaluation, which C leaves open.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{Source, children, descendants, fields, types};

/// It errs toward yes: an operand calls a function with effects, and another calls one too or reads memory that it could change.
pub fn may_depend_on_order(source: &Source) -> bool {
    let shared = source.file_scope_names();
    let is_indirect = |node: Node| {
        matches!(
            node.kind(),
            "pointer_expression" | "subscript_expression" | "field_expression"
        )
    };
    let touches = |top: Node| {
        descendants(top).any(|node| {
            is_indirect(node)
                || node.kind() == "call_expression"
                || (node.kind() == "identifier" && shared.contains(source.text(node)))
        })
    };
    let callee = |call: Node| {
        call.child_by_field_name("function")
            .map_or("", |name| source.text(name))
    };
    let is_intrinsic = |name: &str| {
        name.starts_with("__builtin_") && !name.contains("mem") && !name.contains("overflow")
    };

    let mut pure = HashSet::new();
    for function in children(source.root())
        .into_iter()
        .filter(|node| node.kind() == "function_definition")
    {
        let has_effect = |node: Node| match node.kind() {
            "assignment_expression" => node.child_by_field_name("left").is_some_and(touches),
            "update_expression" => touches(node),
            "call_expression" => !pure.contains(callee(node)) && !is_intrinsic(callee(node)),
            "storage_class_specifier" => node.parent() != Some(function),
            _ => false,
        };
        if !descendants(function).any(has_effect) {
            pure.extend(
                function
                    .child_by_field_name("declarator")
                    .and_then(types::declared_name)
                    .map(|name| source.text(name)),
            );
        }
    }
    let acts = |top: Node| {
        descendants(top).any(|node| {
            node.kind() == "call_expression"
                && !pure.contains(callee(node))
                && !is_intrinsic(callee(node))
        })
    };
    source.nodes().any(|node| {
        let operator = node
            .child_by_field_name("operator")
            .map_or("", |operator| source.text(operator));
        let operands = match node.kind() {
            "argument_list" | "initializer_list" | "subscript_expression" => children(node),
            "binary_expression" if operator != "&&" && operator != "||" => children(node),
            // A plain store to a name comes after its value, whatever that calls.
            "assignment_expression"
                if operator != "="
                    || fields(node, "left")
                        .iter()
                        .any(|left| left.kind() != "identifier") =>
            {
                children(node)
            }
            _ => return false,
        };
        operands
            .iter()
            .any(|&one| acts(one) && operands.iter().any(|&other| other != one && touches(other)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_effects_beside_other_reads_count() {
        let start = "int g; int next(void) { return ++g; } int twice(int a) { a *= 2; return a; } int use(int, int);";
        for (code, open) in [
            ("use(next(), next())", true),
            ("g + next()", true),
            ("twice(g) + twice(1)", false),
            ("next() && g", false),
            ("use(next(), 1)", false),
        ] {
            let text = format!("{start} int f(void) {{ return {code}; }}");
            assert_eq!(
                may_depend_on_order(&Source::parse(text.as_bytes()).unwrap()),
                open,
                "{code}"
            );
        }
    }
}
