//! Picks the new statements out of a model's reply, and puts them into the parent's slot.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::slot::{site, statements_of, with_lines};
use super::types::Types;
use super::{Source, children, descendants, function_name, scope};
use crate::language::patch::edited;
use crate::language::text::Indentation;
use crate::language::tokens;

/// A statement that starts with one of these words prints. Models use C++'s in C too.
const PRINTERS: [&str; 6] = ["printf", "fprintf", "puts", "putchar", "cout", "std::cout"];

/// The tokens of a statement.
type Words<'a> = Vec<&'a [u8]>;

/// The parent, with those statements of `reply` that are new to it.
///
/// `None` if the reply neither adds nor repeats one, or is best taken as it is: it has the function
/// with all its old statements, or is another program.
pub fn added_to(parent: &Source, reply: &str) -> Option<Vec<u8>> {
    let site = site(parent)?;
    let name = parent.text(function_name(site.function)?);
    let old_statements = statements_of(site.function);
    let old_words: HashSet<_> = old_statements
        .iter()
        .map(|&old| words(parent, old))
        .collect();

    let text = as_one_function(reply, name, &old_words)?;
    let text = without_noise(&Source::parse(text.as_bytes())?, name);
    let reply = Source::parse(&text)?;

    // The reply may have been cut off.
    let mut statements = statements_of(reply.nodes_of_kind("function_definition").next()?);
    statements.pop_if(|last| last.has_error());

    let is_old = |statement: Node| old_words.contains(&words(&reply, statement));
    let repeats = |&statement: &Node| statement.kind() != "return_statement" && is_old(statement);
    let has_repeated = statements.iter().any(repeats);

    // Models make their lines stand alone. They declare the function's variables again, and return.
    let in_scope = scope::variables(parent, &Types::of(parent), site.function, site.next);
    let is_in_scope = |name: &&str| in_scope.iter().any(|one| one.declared.name == *name);
    let declares_again = |statement: Node| {
        let names: Vec<&str> = reply.declared_names(statement).collect();
        !names.is_empty() && names.iter().all(is_in_scope)
    };
    statements.retain(|&statement| {
        !matches!(statement.kind(), "return_statement" | "preproc_include")
            && !declares_again(statement)
            && !is_old(statement)
    });

    let mut missing = undeclared(&reply, &statements);
    missing.retain(|name| !is_in_scope(name));
    let declarations = Vec::from_iter(missing.iter().map(|name| format!("int {name} = 0;")));

    let mut lines: Vec<&str> = declarations.iter().map(String::as_str).collect();
    lines.extend(statements.iter().flat_map(|&new| lines_of(&reply, new)));

    if lines.is_empty() {
        return has_repeated.then(|| parent.bytes.to_vec());
    }
    Some(with_lines(parent, site, &lines))
}

/// The variables that `statements` write to and do not declare, such as a loop's counter.
fn undeclared<'a>(source: &Source<'a>, statements: &[Node]) -> BTreeSet<&'a str> {
    let nodes = || {
        statements
            .iter()
            .flat_map(|&statement| descendants(statement))
    };
    let declared: HashSet<&str> = nodes()
        .flat_map(|node| source.declared_names(node))
        .collect();

    let targets = nodes().filter_map(|node| match node.kind() {
        "assignment_expression" => node.child_by_field_name("left"),
        "update_expression" => node.child_by_field_name("argument"),
        _ => None,
    });
    targets
        .filter(|target| target.kind() == "identifier")
        .map(|target| source.text(target))
        .filter(|name| !declared.contains(name))
        .collect()
}

/// A function whose body has the reply's statements. They may stand alone, in a `main`, or in a
/// version of the function `name` that has lost some of its old statements.
fn as_one_function(reply: &str, name: &str, old_words: &HashSet<Words>) -> Option<String> {
    let source = Source::parse(reply.as_bytes())?;
    let functions: Vec<Node> = source.nodes_of_kind("function_definition").collect();
    let [function] = functions[..] else {
        return functions
            .is_empty()
            .then(|| format!("void f(void) {{\n{reply}\n}}\n"));
    };

    let statements = statements_of(function).into_iter();
    let own_words: HashSet<Words> = statements.map(|own| words(&source, own)).collect();
    let has_other_items = children(source.root())
        .iter()
        .any(|item| *item != function && !matches!(item.kind(), "preproc_include" | "comment"));

    let own_name = source.text(function_name(function)?);
    let is_lossy = own_name == name && !own_words.is_superset(old_words);
    let is_to_be_opened = (is_lossy || own_name == "main") && !has_other_items;
    is_to_be_opened.then(|| source.text(function).to_owned())
}

/// Removes what shows the code off: comments, printing, and calls of the function `name` itself,
/// which would never return. Later steps would copy all that.
fn without_noise(source: &Source, name: &str) -> Vec<u8> {
    let is_noise = |node: &Node| {
        let first_word = source
            .text(*node)
            .split(['(', ' '])
            .next()
            .unwrap_or_default();
        let shows_off = first_word == name || PRINTERS.contains(&first_word);
        node.kind() == "comment" || (node.kind() == "expression_statement" && shows_off)
    };

    let mut edits: Vec<(Range<usize>, &str)> = Vec::new();
    for node in source.nodes().filter(is_noise) {
        let is_in_block = node
            .parent()
            .is_some_and(|parent| parent.kind() == "compound_statement");
        let is_needed = node.kind() != "comment" && !is_in_block;

        if edits
            .last()
            .is_none_or(|(last, _)| last.end <= node.start_byte())
        {
            edits.push((node.byte_range(), if is_needed { "{}" } else { "" }));
        }
    }
    edited(source.bytes, edits)
}

/// The lines of a statement, without the margin of its first.
fn lines_of<'a>(source: &Source<'a>, statement: Node) -> Vec<&'a str> {
    let margin = Indentation::at(source.bytes, statement.start_byte()).margin;
    let lines = source
        .text(statement)
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty());
    lines
        .map(|line| line.strip_prefix(&margin).unwrap_or(line))
        .collect()
}

fn words<'a>(source: &Source<'a>, statement: Node) -> Words<'a> {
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
    fn only_the_new_statements_of_a_reply_are_added() {
        let reply = "#include <stdio.h>\n    // Here we go.\n    int a = 5, b = 7;\n    \
                     int sum = a+b;\n    int c = 3;\n    while (c--) {\n      sum ^= a;\n    }\n    \
                     return sum;\n";
        let added = "  int c = 3;\n  while (c--) {\n    sum ^= a;\n  }\n  return";

        check(SUM, reply, &SUM.replace("  return", added));
        check(SUM, "int sum = a + b;", SUM);
        for nothing_new in ["return 0;", "gcc -c f.c", ""] {
            assert_eq!(added_to(&parsed(SUM), nothing_new), None, "{nothing_new}");
        }
    }

    #[test]
    fn a_function_that_has_lost_old_statements_gives_only_its_new_ones() {
        let grown = SUM.replace("  return", "  a *= 3;\n  return");

        check(SUM, "int f(int a, int b) {\n  a *= 3;\n}\n", &grown);
        check(
            SUM,
            "#include <stdio.h>\nint main() {\n  int a = 1;\n  a *= 3;\n  return 0;\n}\n",
            &grown,
        );
        for whole in [
            &grown,
            "int other(int a) { a *= 3; }",
            "int g;\nint f(int a, int b) { g++; }",
        ] {
            assert_eq!(added_to(&parsed(SUM), whole), None, "{whole}");
        }
    }

    #[test]
    fn printing_and_calls_of_the_function_itself_are_left_out() {
        let reply = "if (a) { // Here.\n  printf(\"%d\", /* one */ a);\n  b++;\n} else\n  f(1, 2);\ncout << b;";

        check(
            SUM,
            reply,
            &SUM.replace(
                "  return",
                "  if (a) {\n    b++;\n  } else\n    {}\n  return",
            ),
        );
    }

    #[test]
    fn a_counter_that_the_model_forgot_is_declared() {
        let reply = "for (i = 0; i < 3; i++) { int j; j = i; sum += j; }";

        check(
            SUM,
            reply,
            &SUM.replace("  return", &format!("  int i = 0;\n  {reply}\n  return")),
        );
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
