//! What is particular to Swift.

use std::sync::LazyLock;

use super::dialect::{Dialect, idle_loops};
use super::phrases::Phrases;
use super::prune;
use crate::domain::Program;

pub static DIALECT: Dialect = Dialect {
    title: "Swift",
    grammar: || tree_sitter_swift::LANGUAGE.into(),
    functions: &["function_declaration"],
    blocks: &["statements"],
    parameter: r"\b([a-z]\w*): U?Int\d*[,)]",
    widened: "UInt32(truncatingIfNeeded: NAME)",
    phrases: Some(&PHRASES),
    reductions: &prune::PASSES,
    endless_loops: |source| idle_loops(source, &LOOP_KINDS, "let "),
    risk,
    sample: "public func f(_ a: Int) -> Int {\n  return a &+ 1\n}\n",
    how_to_export: "make one function `public`",
};

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::parse(include_str!("phrases.txt")));

const LOOP_KINDS: [&str; 2] = ["while_statement", "repeat_while_statement"];

fn risk(program: &Program) -> Option<&'static str> {
    // The word comes in both cases, as in `UnsafePointer` and `unsafeBitCast`.
    let text = program.text().to_lowercase();
    text.contains("unsafe")
        .then_some("it uses unsafe pointers or casts")
}
