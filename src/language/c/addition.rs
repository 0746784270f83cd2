//! A place in a function for a model's new statements.
//!
//! A small model that is asked for a whole function rewrites it, and seldom adds to it. Asked for
//! only the new lines it does add, and it writes less.

use std::collections::HashSet;

use tree_sitter::Node;

use super::types::{Type, Types};
use super::{Source, children, descendants, function_name, scope};
use crate::language::text::Indentation;
use crate::language::{Patch, tokens};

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
    let functions = source.nodes_of_kind("function_definition");
    functions.filter(is_not_main).last()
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

/// The parent, with those statements of `reply` that are new to it. `None` if there are none.
pub fn added_to(parent: &Source, reply: &str) -> Option<Vec<u8>> {
    let site = site(parent)?;
    let old_statements = children(site.function.child_by_field_name("body")?);
    let old_words: HashSet<_> = old_statements
        .iter()
        .map(|&old| words(parent, old))
        .collect();
    let in_scope: HashSet<String> =
        scope::variables(parent, &Types::of(parent), site.function, site.next)
            .into_iter()
            .map(|variable| variable.declared.name)
            .collect();

    let wrapped = format!("void f(void) {{\n{reply}\n}}\n");
    let reply = Source::parse(wrapped.as_bytes())?;
    let body = reply.nodes_of_kind("compound_statement").next()?;

    // Models make their lines stand alone. They declare the function's variables again, and return.
    let declares_again = |statement: Node| {
        let names: Vec<&str> = reply.declared_names(statement).collect();
        !names.is_empty() && names.iter().all(|&name| in_scope.contains(name))
    };
    let is_new = |&statement: &Node| {
        !matches!(
            statement.kind(),
            "return_statement" | "preproc_include" | "comment"
        ) && !declares_again(statement)
            && !old_words.contains(&words(&reply, statement))
    };

    // The reply may have been cut off.
    let mut statements = children(body);
    statements.pop_if(|last| last.has_error());

    let new_statements = statements.into_iter().filter(is_new);
    let lines: Vec<&str> = new_statements
        .flat_map(|new| lines_of(&reply, new))
        .collect();
    (!lines.is_empty()).then(|| with_lines(parent, site, &lines))
}

/// The end of the function, before its last `return`.
fn site<'s>(source: &'s Source) -> Option<scope::Site<'s>> {
    let function = function_to_change(source).filter(|function| !function.has_error())?;
    let body = function.child_by_field_name("body")?;

    let last_statement = children(body)
        .into_iter()
        .rfind(|node| node.kind() != "comment");
    let last_return = last_statement.filter(|node| node.kind() == "return_statement");
    let closing_brace = body.child(body.child_count().saturating_sub(1));

    let next = last_return.or(closing_brace)?;
    Some(scope::Site { function, next })
}

fn with_lines(source: &Source, site: scope::Site, lines: &[&str]) -> Vec<u8> {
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

/// The lines of a statement, without the margin of its first.
fn lines_of<'a>(source: &Source<'a>, statement: Node) -> Vec<&'a str> {
    let margin = Indentation::at(source.bytes, statement.start_byte()).margin;
    let lines = source.text(statement).lines();
    lines
        .map(|line| line.strip_prefix(&margin).unwrap_or(line))
        .collect()
}

fn words<'a>(source: &Source<'a>, statement: Node) -> Vec<&'a [u8]> {
    let text = source.text(statement).as_bytes();
    tokens(text).into_iter().map(|range| &text[range]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SUM: &str = "int f(int a, int b) {\n  int sum = a + b;\n  return sum;\n}\n";

    fn parsed(text: &str) -> Source<'_> {
        Source::parse(text.as_bytes()).unwrap()
    }

    fn check(parent: &str, reply: &str, expected: &str) {
        let program = added_to(&parsed(parent), reply).unwrap();
        assert_eq!(String::from_utf8(program).unwrap(), expected);
    }

    #[test]
    fn the_place_is_before_the_last_return_and_names_what_has_a_value() {
        let head = "int total, other;\nvoid tick(void);\nint f(int a) {\n  int unset;\n  tick();\n";
        let slot = slot(&parsed(&format!("{head}  return total;\n}}\n"))).unwrap();

        assert_eq!(
            slot.marked,
            format!("{head}  {MARK}\n  return total;\n}}\n")
        );
        assert_eq!(slot.variables, ["total", "a"]);
        assert_eq!(
            without_mark(&slot.marked),
            format!("{head}  return total;\n}}\n")
        );
    }

    #[test]
    fn only_the_new_statements_of_a_reply_are_added() {
        let reply = "#include <stdio.h>\n    // Here we go.\n    int a = 5, b = 7;\n    \
                     int sum = a+b;\n    int c = 3;\n    while (c--) {\n      sum ^= a;\n    }\n    \
                     return sum;\n";
        let added = "  int c = 3;\n  while (c--) {\n    sum ^= a;\n  }\n  return";

        check(SUM, reply, &SUM.replace("  return", added));
        for nothing_new in ["return 0;", "int sum = a + b;", "gcc -c f.c", ""] {
            assert_eq!(added_to(&parsed(SUM), nothing_new), None, "{nothing_new}");
        }
    }

    #[test]
    fn a_function_may_have_no_return_and_no_line_breaks() {
        check(
            "void f(int *p) {\n  p[0] = 1;\n}\n",
            "p[1] = 2;",
            "void f(int *p) {\n  p[0] = 1;\n  p[1] = 2;\n}\n",
        );
        check(
            "int f(int a) { return a; }\n",
            "a++;",
            "int f(int a) { \n  a++;\nreturn a; }\n",
        );
    }
}
