//! What C++ does not share with C.

use std::sync::LazyLock;

use super::c::{driver::Part, function_name};
use super::dialect::{C, Dialect};
use super::phrases::Phrases;
use super::syntax::{Source, children};
use crate::domain::Program;

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::parse(include_str!("phrases.txt")));

pub(super) static DIALECT: Dialect = Dialect {
    title: "C++",
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    phrases: Some(&PHRASES),
    ..C
};

/// A driver that calls the exported functions, with inputs that templates make from their types. It holds a copy
/// of the program, and the linker is to take the first definition of each name, which is the real one.
pub fn driver(program: &Program) -> Option<Part> {
    let source = Source::of(program)?;
    let (items, defined) = (children(source.root()), super::functions(program));
    let (mut supplied, mut calls) = (String::new(), String::new());
    for &item in &items {
        let (text, Some(name)) = (
            source.text(item),
            function_name(item).map(|name| source.text(name)),
        ) else {
            continue;
        };
        let is_prototype = item.kind() == "declaration"
            && text.ends_with(");")
            && !text.contains('=')
            && !defined.contains(name);
        if is_prototype && !super::c::is_library_function(name) {
            supplied += &format!(
                "{} {{ {} }}\n",
                text.trim_end_matches(';'),
                if text.starts_with("void ") {
                    ""
                } else {
                    "return {};"
                }
            );
        } else if item.kind() == "function_definition"
            && !text.starts_with("static ")
            && !text.contains(&format!("::{name}("))
        {
            calls += &format!("bh::call({name}); ");
        }
    }
    let text = format!(
        "{}\n{supplied}#define BH_CALLS {calls}\n{}",
        program.text().trim_start_matches('\u{feff}'),
        include_str!("driver.hpp")
    );
    Some(Part {
        text,
        has_main: defined.contains("main"),
        supplies: false,
        can_run: !calls.is_empty(),
    })
}
