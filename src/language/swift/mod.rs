use std::sync::LazyLock;

use super::dialect::{Dialect, idle_loops};
use super::phrases::Phrases;

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::parse(include_str!("phrases.txt")));

pub static DIALECT: Dialect = Dialect {
    title: "Swift",
    grammar: || tree_sitter_swift::LANGUAGE.into(),
    functions: &["function_declaration"],
    blocks: &["statements"],
    parameter: r"\b([a-z]\w*): U?Int\d*[,)]",
    widened: "UInt32(truncatingIfNeeded: NAME)",
    phrases: Some(&PHRASES),
    reductions: &super::prune::PASSES,
    endless_loops: |source| {
        idle_loops(
            source,
            &["while_statement", "repeat_while_statement"],
            "let ",
        )
    },
    risk: |program| {
        program
            .text()
            .to_lowercase()
            .contains("unsafe")
            .then_some("it uses unsafe pointers or casts")
    },
    sample: "public func f(_ a: Int) -> Int {\n  return a &+ 1\n}\n",
    how_to_export: "make one function `public`",
};
