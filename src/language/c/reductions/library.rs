//! Puts plain external functions in the place of the C library's.
//!
//! Compilers know what the library's functions do, and check their arguments. So their calls are
//! hard to shrink, and a reader must wonder whether that knowledge matters.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::functions::Function;
use super::names::{Mention, Names};
use super::rename::rename;
use crate::language::c::{Source, children, is_library_function};
use crate::language::patch::Patch;

/// The function that stands in for a call of a header's function.
const STAND_IN: &str = "opaque";

/// With fewer arguments, a call is no longer than the prototype of its stand-in.
const LEAST_ARGUMENTS: usize = 2;

/// Where the source declares `strlen` itself, that becomes `own_strlen`.
pub fn rename_declared(source: &Source, names: &Names) -> Vec<Patch> {
    let functions = Function::all(source).into_iter();
    let mut declared: BTreeSet<&str> = functions.map(|function| function.name).collect();
    declared.retain(|name| is_library_function(name));

    declared
        .into_iter()
        .filter_map(|name| rename("library", source, names, [name, &format!("own_{name}")]))
        .collect()
}

/// `printf("%d", a);` becomes `opaque();`, with a prototype. With no such call left, the header can go.
pub fn replace_calls(source: &Source, names: &Names) -> Vec<Patch> {
    let prototype = match names.mentions(STAND_IN) {
        [] => format!("void {STAND_IN}(void);\n"),
        _ => String::new(),
    };
    let replace = |call: Node| {
        let edits = [
            (0..0, prototype.clone()),
            (call.byte_range(), format!("{STAND_IN}()")),
        ];
        Patch::new(
            "library",
            edits.into_iter().filter(|(_, text)| !text.is_empty()),
        )
    };

    source
        .nodes_of_kind("expression_statement")
        .filter_map(|statement| statement.named_child(0))
        .filter(|&call| is_worth_replacing(source, names, call))
        .map(replace)
        .collect()
}

/// Whether `node` calls a function that only a header declares, with enough arguments.
fn is_worth_replacing(source: &Source, names: &Names, node: Node) -> bool {
    let Some(arguments) = node.child_by_field_name("arguments") else {
        return false;
    };
    let callee = source.field_text(node, "function");

    is_library_function(callee)
        && names.mentions(callee).iter().all(Mention::is_use)
        && children(arguments).len() >= LEAST_ARGUMENTS
}

#[cfg(test)]
mod tests {
    use super::super::Proposer;
    use super::*;

    fn check(proposer: Proposer, text: &str, expected: &[&str]) {
        let source = Source::parse(text.as_bytes()).unwrap();
        let patches = proposer(&source, &Names::of(&source));

        let apply = |patch: &Patch| String::from_utf8(patch.apply(source.bytes)).unwrap();
        assert_eq!(Vec::from_iter(patches.iter().map(apply)), expected);
    }

    #[test]
    fn a_function_of_the_library_that_the_source_declares_is_renamed() {
        check(
            rename_declared,
            "long strlen(char *); int f(char *s) { return strlen(s); }",
            &["long own_strlen(char *); int f(char *s) { return own_strlen(s); }"],
        );
    }

    #[test]
    fn a_call_of_a_function_from_a_header_gets_a_stand_in() {
        check(
            replace_calls,
            "void f(int a) { printf(\"%d\", a); abort(); f(a, a); }",
            &["void opaque(void);\nvoid f(int a) { opaque(); abort(); f(a, a); }"],
        );
        check(
            replace_calls,
            "void opaque(void); void f(int a) { printf(\"%d\", a); }",
            &["void opaque(void); void f(int a) { opaque(); }"],
        );
    }
}
