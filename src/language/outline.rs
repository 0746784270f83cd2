//! Finds a program's functions, and places within them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::c::{self, slot::Slot};
use super::dialect::parse;
use super::syntax::{Source, children, descendants};
use crate::domain::{Language, Program, source_text};

/// The names of the functions that a program defines.
pub fn functions(program: &Program) -> BTreeSet<String> {
    let Some((source, dialect)) = parse(program) else {
        return BTreeSet::new();
    };

    let mut names = BTreeSet::new();
    for function in source.nodes().filter(|node| dialect.is_function(*node)) {
        // In C and C++, the name is somewhere in the declarator.
        let name = function.child_by_field_name("name");
        if let Some(name) = name.or_else(|| c::function_name(function)) {
            names.insert(source.text(name).to_owned());
        }
    }
    names
}

/// The function that a model can be asked to rewrite by itself, since [`repaired`] puts the rest of
/// the program back.
pub fn function_to_rewrite(program: &Program) -> Option<String> {
    let source = parse_c(program)?;
    let name = c::function_name(c::slot::function_to_change(&source)?)?;
    Some(source.text(name).to_owned())
}

/// The place for which a model can be asked to write only new statements, since [`answered`] puts
/// them there.
pub fn slot(program: &Program) -> Option<Slot> {
    c::slot::slot(&parse_c(program)?)
}

fn parse_c(program: &Program) -> Option<Source<'_>> {
    Source::of(program).filter(|_| program.language() == Language::C)
}

/// As [`repaired`], for a reply that may hold only the statements for the parent's [`slot`].
pub fn answered(parent: &Program, reply: &str) -> Vec<u8> {
    let reply = c::slot::without_mark(reply);

    let grown = parse_c(parent)
        .and_then(|source| c::addition::added_to(&source, &reply))
        .map(|source| source_text(&source).into_owned());
    repaired(parent, grown.unwrap_or(reply))
}

/// The source that a model's `reply` stands for, where it was shown `parent`.
pub fn repaired(parent: &Program, reply: String) -> Vec<u8> {
    let is_c = parent.language() == Language::C;
    let repaired = is_c.then(|| c::repair::repaired(parent.source(), reply.as_bytes()));

    repaired.flatten().unwrap_or_else(|| reply.into_bytes())
}

pub fn defines_function(program: &Program) -> bool {
    let Some((source, dialect)) = parse(program) else {
        return false;
    };
    source.nodes().any(|node| dialect.is_function(node))
}

/// Where the function `name` is defined. Of several definitions it is the last, since the user's
/// own code comes after the headers.
pub fn definition(program: &Program, name: &str) -> Option<Range<usize>> {
    let (source, dialect) = parse(program)?;

    let last = source
        .nodes()
        .filter(|node| dialect.is_function(*node))
        .filter(|function| declares(source.field_text(*function, "declarator"), name))
        .last()?;
    Some(last.byte_range())
}

/// Whether a declarator such as `*Table::find(int key)` is that of the function `name`. The name is
/// the last word before a bracket, after any class.
fn declares(declarator: &str, name: &str) -> bool {
    declarator.split('(').any(|before_bracket| {
        let mut words = before_bracket.trim_end().rsplit([' ', ':', '*', '&', '\n']);
        let last_word = words.next().unwrap_or_default();
        last_word.trim_end_matches(')') == name
    })
}

/// The places from which a model can be left to write on, each with the place at which the program
/// resumes.
///
/// A model starts after a line that opens a block in a function, and the program resumes after that
/// function. If there is no such line, it starts after the first line, and nothing resumes.
pub fn openings(program: &Program) -> Vec<(usize, usize)> {
    let openings = openings_in_functions(program);
    if !openings.is_empty() {
        return openings;
    }

    let bytes = program.source();
    let first_newline = bytes.iter().position(|&byte| byte == b'\n');
    let second_line = first_newline.map_or(bytes.len(), |newline| newline + 1);
    vec![(second_line, bytes.len())]
}

fn openings_in_functions(program: &Program) -> Vec<(usize, usize)> {
    let Some((source, dialect)) = parse(program) else {
        return Vec::new();
    };
    let bytes = program.source();

    let mut openings = Vec::new();
    for item in children(source.root()) {
        if !dialect.is_function(item) {
            continue;
        }
        let body = item.child_by_field_name("body").unwrap_or(item);
        let resumption = past_line_ending(bytes, item.end_byte()).unwrap_or(item.end_byte());

        for brace in descendants(body).filter(|node| node.kind() == "{") {
            if let Some(start) = past_line_ending(bytes, brace.end_byte()) {
                openings.push((start, resumption));
            }
        }
    }
    openings
}

/// Where the next line starts, if a line ends at `offset`.
fn past_line_ending(bytes: &[u8], offset: usize) -> Option<usize> {
    match bytes[offset..] {
        [b'\n', ..] => Some(offset + 1),
        [b'\r', b'\n', ..] => Some(offset + 2),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Origin;

    #[test]
    fn a_model_goes_on_within_a_function_and_the_rest_stays() {
        let source = "package p\n// a {\ntype T struct {\n}\nfunc f() {\n\tg()\n}\nfunc g() {}\n";
        let program = Program::single(Language::Go, source, Origin::default());

        let [(start, resumption)] = openings(&program)[..] else {
            panic!("there should be one opening")
        };
        assert!(source[..start].ends_with("func f() {\n"));
        assert_eq!(&source[resumption..], "func g() {}\n");
    }
}
