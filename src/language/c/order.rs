//! Finds code whose result may depend on the order of evaluation, which C leaves open.

use std::collections::{BTreeSet, HashSet};

use tree_sitter::Node;

use super::{Source, children, descendants, function_name};
use crate::language::syntax::children_of_kind;

/// Whether one operand of some expression calls a function with side effects, while another makes
/// a call too or reads memory that the first could change: `g + next()`. It errs toward yes.
pub fn may_depend_on_order(source: &Source) -> bool {
    let effects = Effects::of(source);
    source
        .nodes()
        .filter(|&node| leaves_order_open(source, node))
        .any(|node| effects.may_interfere(&children(node)))
}

/// Whether the node's children may be evaluated in any order.
fn leaves_order_open(source: &Source, node: Node) -> bool {
    match node.kind() {
        "argument_list" | "initializer_list" | "subscript_expression" => true,
        "binary_expression" => !matches!(source.field_text(node, "operator"), "&&" | "||"),
        "assignment_expression" => {
            // A plain store to a name comes after its value, whatever that calls.
            let is_plain = source.field_text(node, "operator") == "=";
            let target = node.child_by_field_name("left");
            let is_to_name = target.is_none_or(|target| target.kind() == "identifier");
            !(is_plain && is_to_name)
        }
        _ => false,
    }
}

/// Whether the node is like `*p`, `a[i]` or `s->f`, and so may reach memory that it does not name.
pub(super) fn is_indirect_access(node: Node) -> bool {
    matches!(
        node.kind(),
        "pointer_expression" | "subscript_expression" | "field_expression"
    )
}

/// What is known of the side effects in one file.
struct Effects<'s> {
    source: &'s Source<'s>,
    globals: BTreeSet<&'s str>,
    /// The functions that write only to their own locals, and call only others of the kind.
    pure_functions: HashSet<&'s str>,
}

impl<'s> Effects<'s> {
    fn of(source: &'s Source<'s>) -> Self {
        let mut effects = Self {
            source,
            globals: source.file_scope_names(),
            pure_functions: HashSet::new(),
        };

        // One pass is enough, because a call to a later function may safely count as an effect.
        for function in children_of_kind(source.root(), "function_definition") {
            let is_pure = !descendants(function).any(|node| effects.is_effect(node, function));
            if is_pure && let Some(name) = function_name(function) {
                effects.pure_functions.insert(source.text(name));
            }
        }
        effects
    }

    /// Whether `node` may change anything that outlives a call of `function`.
    fn is_effect(&self, node: Node, function: Node) -> bool {
        match node.kind() {
            "assignment_expression" => node
                .child_by_field_name("left")
                .is_some_and(|target| self.may_touch_shared_memory(target)),
            "update_expression" => self.may_touch_shared_memory(node),
            "call_expression" => self.is_impure_call(node),
            // A `static` local keeps its value between calls.
            "storage_class_specifier" => node.parent() != Some(function),
            _ => false,
        }
    }

    /// Whether one of the operands may change what another sees.
    fn may_interfere(&self, operands: &[Node]) -> bool {
        operands.iter().any(|&operand| {
            let mut others = operands.iter().filter(|&&other| other != operand);
            descendants(operand).any(|node| self.is_impure_call(node))
                && others.any(|&other| self.may_touch_shared_memory(other))
        })
    }

    fn may_touch_shared_memory(&self, expression: Node) -> bool {
        descendants(expression).any(|node| match node.kind() {
            "call_expression" => true,
            "identifier" => self.globals.contains(self.source.text(node)),
            _ => is_indirect_access(node),
        })
    }

    fn is_impure_call(&self, node: Node) -> bool {
        if node.kind() != "call_expression" {
            return false;
        }
        let callee = self.source.field_text(node, "function");
        !self.pure_functions.contains(callee) && !is_pure_builtin(callee)
    }
}

/// The starts of the names of builtins that only compute a value. Most of the C library has a
/// builtin form too, so any other may write or print.
const PURE_BUILTINS: &[&str] = &[
    "abs",
    "labs",
    "llabs",
    "fabs",
    "fmin",
    "fmax",
    "copysign",
    "bswap",
    "bitreverse",
    "rotate",
    "clz",
    "ctz",
    "clrsb",
    "ffs",
    "parity",
    "popcount",
    "expect",
    "constant_p",
    "assume",
    "unreachable",
    "shuffle",
    "convertvector",
    "isnan",
    "isinf",
    "isfinite",
    "signbit",
    "strlen",
    "strcmp",
    "strncmp",
    "strchr",
    "memcmp",
    "offsetof",
    "object_size",
];

fn is_pure_builtin(name: &str) -> bool {
    let Some(name) = name.strip_prefix("__builtin_") else {
        return false;
    };
    PURE_BUILTINS.iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_effects_beside_other_reads_count() {
        let start = "int g; int next(void) { return ++g; } \
            int twice(int a) { a *= 2; return a; } int use(int, int);";
        let cases = [
            ("use(next(), next())", true),
            ("g + next()", true),
            ("twice(g) + twice(1)", false),
            ("next() && g", false),
            ("use(next(), 1)", false),
            ("g + __builtin_popcountll(g)", false),
            ("g + __builtin_puts(0)", true),
            ("g + *__builtin_strcpy((char *)&g, 0)", true),
        ];

        for (code, expected) in cases {
            let text = format!("{start} int f(void) {{ return {code}; }}");
            let source = Source::parse(text.as_bytes()).unwrap();
            assert_eq!(may_depend_on_order(&source), expected, "{code}");
        }
    }
}
