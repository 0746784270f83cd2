use std::sync::LazyLock;

pub(super) mod rework;

use regex::Regex;

use super::dialect::{Dialect, idle_loops};
use super::phrases::Phrases;
use super::syntax::Source;
use crate::domain::{Language, Program};

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::parse(include_str!("phrases.txt")));

pub(super) static DIALECT: Dialect = Dialect {
    title: "Go",
    grammar: || tree_sitter_go::LANGUAGE.into(),
    functions: &["function_declaration", "method_declaration"],
    blocks: &["statement_list"],
    parameter: r"[(,] ?([a-zA-Z]\w*) (?:u?int\d*|byte)[,)]",
    widened: "uint32(NAME)",
    phrases: Some(&PHRASES),
    reductions: &super::prune::PASSES,
    endless_loops: |source| idle_loops(source, &["for_statement"], ":="),
    risk,
    sample: "package main\n\nfunc F(n int) (s int) {\n\tfor i := 0; i < n; i++ {\n\t\ts += i\n\t}\n\treturn s\n}\n",
    how_to_export: "give one function a name other than `_`, and no type parameters",
};

/// The paths that a program in Go imports. One that the `go` command would read as a flag or a pattern is left out.
pub fn imports(program: &Program) -> Vec<String> {
    let is_plain = |path: &&str| {
        path.starts_with(char::is_alphabetic)
            && !path.contains('.')
            && !["all", "std", "cmd", "tool", "work"].contains(path)
    };
    let source = (program.language() == Language::Go && program.text().contains("import"))
        .then(|| Source::of(program))
        .flatten();
    let Some(source) = source else {
        return Vec::new();
    };
    let paths = source
        .nodes()
        .filter(|node| node.kind() == "import_spec")
        .filter_map(|node| node.child_by_field_name("path"));
    let sorted: std::collections::BTreeSet<&str> = paths
        .map(|path| source.text(path).trim_matches(['"', '`']))
        .filter(is_plain)
        .collect();
    sorted.into_iter().map(String::from).collect()
}

fn risk(program: &Program) -> Option<&'static str> {
    static MAP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\w+)(?: :?= (?:make\()?| )map\[").expect("a fixed pattern"));
    let (source, text, imports) = (Source::of(program)?, program.text(), imports(program));
    let maps: Vec<&str> = MAP
        .captures_iter(&text)
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    let is_map = |ranged: &str| {
        ranged.starts_with("map[") || maps.contains(&ranged.rsplit('.').next().unwrap_or(ranged))
    };
    let mut ranged = source
        .nodes()
        .filter(|node| node.kind() == "range_clause")
        .filter_map(|node| node.child_by_field_name("right"));
    match () {
        () if imports.iter().any(|path| path == "unsafe") => Some("it uses `unsafe`"),
        () if imports.iter().any(|path| path == "C") => Some("it uses cgo"),
        () if source.nodes().any(|node| node.kind() == "go_statement") => {
            Some("it starts goroutines, which may race")
        }
        () if ranged.any(|node| is_map(source.text(node))) => {
            Some("it may depend on the order of a map")
        }
        () => None,
    }
}
