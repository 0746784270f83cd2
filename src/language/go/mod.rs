//! What is particular to Go.

pub(super) mod rework;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::dialect::{Dialect, idle_loops};
use super::phrases::Phrases;
use super::prune;
use super::syntax::Source;
use crate::domain::{Language, Program};

pub(super) static DIALECT: Dialect = Dialect {
    title: "Go",
    grammar: || tree_sitter_go::LANGUAGE.into(),
    functions: &["function_declaration", "method_declaration"],
    blocks: &["statement_list"],
    parameter: r"[(,] ?([a-zA-Z]\w*) (?:u?int\d*|byte)[,)]",
    widened: "uint32(NAME)",
    phrases: Some(&PHRASES),
    reductions: &prune::PASSES,
    endless_loops: |source| idle_loops(source, &["for_statement"], ":="),
    risk,
    sample: "package main\n\n\
             func F(n int) (s int) {\n\
             \tfor i := 0; i < n; i++ {\n\
             \t\ts += i\n\
             \t}\n\
             \treturn s\n\
             }\n",
    how_to_export: "give one function a name other than `_`, and no type parameters",
};

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::parse(include_str!("phrases.txt")));

/// Names that the `go` command reads as patterns for many packages.
const PACKAGE_PATTERNS: [&str; 5] = ["all", "std", "cmd", "tool", "work"];

/// The paths that a program in Go imports, sorted. A path that the `go` command would read as a
/// flag or a pattern is left out.
pub fn imports(program: &Program) -> Vec<String> {
    // Looking for the word first saves parsing most programs.
    if program.language() != Language::Go || !program.text().contains("import") {
        return Vec::new();
    }
    let Some(source) = Source::of(program) else {
        return Vec::new();
    };

    let paths: BTreeSet<&str> = source
        .nodes_of_kind("import_spec")
        .map(|import| source.field_text(import, "path").trim_matches(['"', '`']))
        .filter(|path| is_plain_path(path))
        .collect();
    paths.into_iter().map(String::from).collect()
}

fn is_plain_path(path: &str) -> bool {
    path.starts_with(char::is_alphabetic)
        && !path.contains('.')
        && !PACKAGE_PATTERNS.contains(&path)
}

fn risk(program: &Program) -> Option<&'static str> {
    let source = Source::of(program)?;
    let imports = imports(program);
    let has_import = |package: &str| imports.iter().any(|path| path == package);

    if has_import("unsafe") {
        Some("it uses `unsafe`")
    } else if has_import("C") {
        Some("it uses cgo")
    } else if source.nodes().any(|node| node.kind() == "go_statement") {
        Some("it starts goroutines, which may race")
    } else if ranges_over_map(&source, &program.text()) {
        Some("it may depend on the order of a map")
    } else {
        None
    }
}

/// Whether a loop ranges over a map's literal, or over a name that is declared somewhere as a map.
fn ranges_over_map(source: &Source, text: &str) -> bool {
    static MAP_DECLARATION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\w+)(?: :?= (?:make\()?| )map\[").expect("a fixed pattern"));

    let map_names: Vec<&str> = MAP_DECLARATION
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();

    source.nodes_of_kind("range_clause").any(|clause| {
        let collection = source.field_text(clause, "right");
        // Of `table.rows`, it is the field that was declared.
        let name = collection.rsplit('.').next().unwrap_or(collection);
        collection.starts_with("map[") || map_names.contains(&name)
    })
}
