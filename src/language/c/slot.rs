//! A place in a function for a model's new statements.
//!
//! A small model that is asked for a whole function rewrites it, and seldom adds to it. Asked for
//! only the new lines it does add, and it writes less.

use std::collections::HashSet;

use tree_sitter::Node;

use super::types::{Type, Types};
use super::{Source, children, descendants, function_name, scope};
use crate::language::Patch;
use crate::language::text::Indentation;

const MARK: &str = "/* NEW CODE GOES HERE */";

/// So many of the variables in scope are suggested to the model.
const MOST_VARIABLES: usize = 4;

/// What a model is told of the place.
#[derive(Debug, Default)]
pub struct Slot {
    /// The source, with a comment at the place.
    pub marked: String,
    /// Variables that have a value there, the oldest first.
    pub variables: Vec<String>,
}

/// The last function but `main`.
pub fn function_to_change<'s>(source: &'s Source) -> Option<Node<'s>> {
    let is_not_main =
        |function: &Node| function_name(*function).is_some_and(|name| source.text(name) != "main");
    scope::functions(source).into_iter().rfind(is_not_main)
}

pub fn slot(source: &Source) -> Option<Slot> {
    let site = site(source)?;
    let used: HashSet<&str> = descendants(site.function)
        .filter(|node| node.kind() == "identifier")
        .map(|node| source.text(node))
        .collect();

    let variables = scope::variables(source, &Types::of(source), site.function, site.next)
        .into_iter()
        .rev()
        .filter(|variable| variable.is_initialised)
        .filter(|variable| !matches!(variable.declared.ty, Type::Function(_)))
        .map(|variable| variable.declared.name)
        .filter(|name| used.contains(name.as_str()))
        .take(MOST_VARIABLES)
        .collect();

    let marked = with_lines(source, site, &[MARK]);
    Some(Slot {
        marked: String::from_utf8_lossy(&marked).into_owned(),
        variables,
    })
}

/// A reply that repeats the function may repeat the mark.
pub fn without_mark(reply: &str) -> String {
    let lines = reply.split_inclusive('\n');
    let kept: String = lines.filter(|line| line.trim() != MARK).collect();
    kept.replace(MARK, "")
}

pub(super) fn statements_of(function: Node) -> Vec<Node> {
    let mut statements = function
        .child_by_field_name("body")
        .map(children)
        .unwrap_or_default();
    statements.retain(|node| node.kind() != "comment");
    statements
}

/// The end of the function, before its last `return`.
pub(super) fn site<'s>(source: &'s Source) -> Option<scope::Site<'s>> {
    let function = function_to_change(source)?;
    let body = function.child_by_field_name("body")?;

    let last_statement = statements_of(function).pop();
    let last_return = last_statement.filter(|node| node.kind() == "return_statement");
    let closing_brace = body.child(body.child_count().saturating_sub(1));

    let next = last_return.or(closing_brace)?;
    Some(scope::Site { function, next })
}

pub(super) fn with_lines(source: &Source, site: scope::Site, lines: &[&str]) -> Vec<u8> {
    let offset = site.next.start_byte();
    let own = Indentation::at(source.bytes, offset);
    let is_indented = own.starts_line && !own.margin.is_empty();
    let margin = if is_indented { &own.margin } else { "  " };
    let text: String = lines
        .iter()
        .map(|line| format!("{margin}{line}\n"))
        .collect();

    let patch = if own.starts_line {
        let line_start = offset - own.margin.len();
        Patch::replace("", line_start..line_start, text)
    } else {
        Patch::replace("", offset..offset, format!("\n{text}"))
    };
    patch.apply(source.bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_is_before_the_last_return_and_names_what_has_a_value() {
        let head = "int total, other;\nvoid tick(void);\nint f(int a) {\n  int unset;\n  tick();\n";
        let text = format!("{head}  return total;\n}}\n");
        let slot = slot(&Source::parse(text.as_bytes()).unwrap()).unwrap();

        assert_eq!(
            slot.marked,
            format!("{head}  {MARK}\n  return total;\n}}\n")
        );
        assert_eq!(slot.variables, ["total", "a"]);
        assert_eq!(without_mark(&slot.marked), text);
    }
}
