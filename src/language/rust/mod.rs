use std::sync::LazyLock;

use super::dialect::{Dialect, idle_loops};
use super::phrases::Phrases;

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::parse(include_str!("phrases.txt")));

pub static DIALECT: Dialect = Dialect {
    title: "Rust",
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    functions: &["function_item"],
    blocks: &["block"],
    parameter: r"\b([a-z]\w*): [iu](?:\d+|size)[,)]",
    widened: "(NAME as u32)",
    phrases: Some(&PHRASES),
    reductions: &super::prune::PASSES,
    endless_loops: |source| idle_loops(source, &["while_expression", "loop_expression"], "let "),
    risk: |program| {
        program
            .text()
            .replace("#[unsafe(", "")
            .contains("unsafe")
            .then_some("it uses `unsafe`")
    },
    sample: "#[no_mangle]\npub fn f(s: &[u32], g: fn(u32) -> u32) -> u32 {\n    s.iter().fold(0, |sum, &x| sum ^ g(x))\n}\n",
    how_to_export: "rustc drops what is not exported by name: put #[no_mangle] on one function, or #[unsafe(no_mangle)] in edition 2024",
};
