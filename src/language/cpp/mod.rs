//! What C++ does not share with C.

use std::sync::LazyLock;

use super::c::driver::Part;
use super::c::{self, function_name, is_library_function};
use super::dialect::Dialect;
use super::functions;
use super::phrases::Phrases;
use super::syntax::{Source, children};
use crate::domain::Program;

pub(super) static DIALECT: Dialect = Dialect {
    title: "C++",
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    phrases: Some(&PHRASES),
    ..c::DIALECT
};

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::parse(include_str!("phrases.txt")));

/// The end of every driver. It makes the calls that the macro `BH_CALLS` lists.
const DRIVER_TEMPLATES: &str = include_str!("driver.hpp");

/// A driver that calls the exported functions, with inputs that templates make from their types.
///
/// It holds a copy of the program. The linker must take the first definition of each name, which is
/// the real one.
pub fn driver(program: &Program) -> Option<Part> {
    let source = Source::of(program)?;
    let defined = functions(program);

    let mut stubs = String::new();
    let mut calls = String::new();
    for item in children(source.root()) {
        let Some(name) = function_name(item) else {
            continue;
        };
        let name = source.text(name);
        let text = source.text(item);

        let is_missing = !defined.contains(name) && !is_library_function(name);
        match item.kind() {
            "declaration" if is_prototype(text) && is_missing => stubs += &stub(text),
            "function_definition" if can_be_called(text, name) => {
                calls += &format!("bh::call({name}); ");
            }
            _ => {}
        }
    }

    let copy = program.text();
    let copy = copy.trim_start_matches('\u{feff}');
    Some(Part {
        text: format!("{copy}\n{stubs}#define BH_CALLS {calls}\n{DRIVER_TEMPLATES}"),
        has_main: defined.contains("main"),
        supplies: false,
        can_run: !calls.is_empty(),
    })
}

fn is_prototype(declaration: &str) -> bool {
    declaration.ends_with(");") && !declaration.contains('=')
}

/// A definition that does nothing, for a function that the program only declares.
fn stub(prototype: &str) -> String {
    let head = prototype.trim_end_matches(';');
    let body = if prototype.starts_with("void ") {
        ""
    } else {
        "return {};"
    };
    format!("{head} {{ {body} }}\n")
}

/// Whether a definition is of an exported function that can be called by its name alone.
fn can_be_called(definition: &str, name: &str) -> bool {
    let is_member = definition.contains(&format!("::{name}("));
    !definition.starts_with("static ") && !is_member
}
