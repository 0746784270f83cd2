//! What is particular to Rust.

pub mod driver;
pub mod one_file;

use std::sync::LazyLock;

use super::dialect::{Dialect, idle_loops};
use super::phrases::Phrases;
use super::prune;
use crate::domain::Program;

pub static DIALECT: Dialect = Dialect {
    title: "Rust",
    grammar: || tree_sitter_rust::LANGUAGE.into(),
    functions: &["function_item"],
    blocks: &["block"],
    parameter: r"\b([a-z]\w*): [iu](?:\d+|size)[,)]",
    widened: "(NAME as u32)",
    phrases: Some(&PHRASES),
    reductions: &prune::PASSES,
    endless_loops: |source| idle_loops(source, &["while_expression", "loop_expression"], "let "),
    risk,
    sample: SAMPLE,
    how_to_export: "rustc drops what is not exported by name: put #[no_mangle] on one function, \
                    or #[unsafe(no_mangle)] in edition 2024",
};

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::parse(include_str!("phrases.txt")));

const SAMPLE: &str = "\
#[no_mangle]
pub fn f(s: &[u32], g: fn(u32) -> u32) -> u32 {
    s.iter().fold(0, |sum, &x| sum ^ g(x))
}
";

fn risk(program: &Program) -> Option<&'static str> {
    // An attribute such as `#[unsafe(no_mangle)]` is no unsafe code.
    let code = program.text().replace("#[unsafe(", "");
    code.contains("unsafe").then_some("it uses `unsafe`")
}

/// Why two correct builds may give a safe program different output, if they may.
pub fn leaves_open(program: &Program) -> Option<&'static str> {
    const OF_ADDRESSES: [&str; 6] = [":p}", "_ptr", "ptr::", "*const", "*mut", "addr"];
    const OF_THE_BUILD: [&str; 7] = [
        "cfg",
        "debug_assert",
        "type_name",
        "TypeId",
        "size_of",
        "align_of",
        "capacity",
    ];
    const OF_FLOATS: [&str; 2] = ["f32", "f64"];

    let text = program.text();
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));

    if has_any(&OF_ADDRESSES) || has_any(&OF_THE_BUILD) {
        return Some("it asks about its compiler or about an address");
    }
    has_any(&OF_FLOATS)
        .then_some("Rust leaves the bits of a NaN open, and the precision of some functions")
}
