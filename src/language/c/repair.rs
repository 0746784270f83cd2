//! Mends the slips that models make most in C: they add a `main`, leave out what they have not
//! changed, and use the C library without its headers.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::{Source, children, function_name};
use crate::language::Patch;

/// The standard headers, each with those of its names that models use.
const HEADERS: [(&str, &str); 9] = [
    ("assert.h", "assert"),
    (
        "limits.h",
        "CHAR_BIT INT_MAX INT_MIN LONG_MAX UCHAR_MAX UINT_MAX ULLONG_MAX ULONG_MAX USHRT_MAX",
    ),
    ("math.h", "ceil fabs floor pow sqrt"),
    ("stdbool.h", "bool false true"),
    ("stddef.h", "NULL ptrdiff_t size_t"),
    (
        "stdint.h",
        "int8_t int16_t int32_t int64_t intptr_t uint8_t uint16_t uint32_t uint64_t uintptr_t UINT32_MAX UINT64_MAX",
    ),
    ("stdio.h", "fprintf printf putchar puts"),
    ("stdlib.h", "abs calloc exit free malloc rand"),
    (
        "string.h",
        "memcmp memcpy memmove memset strcmp strcpy strlen",
    ),
];

/// The program that a reply stands for, where the model was shown `parent`.
pub fn repaired(parent: &[u8], reply: &[u8]) -> Option<Vec<u8>> {
    let parent = Source::parse(parent)?;

    let without_main = without_new_main(&parent, &Source::parse(reply)?);
    let whole = with_unchanged_items(&parent, &Source::parse(&without_main)?);
    let includes = missing_includes(&parent, &Source::parse(&whole)?);
    Some([includes.as_bytes(), &whole].concat())
}

/// The functions that a file defines, each after its name.
fn definitions<'s>(source: &'s Source<'s>) -> Vec<(&'s str, Node<'s>)> {
    let items = children(source.root()).into_iter();

    items
        .filter(|item| item.kind() == "function_definition")
        .filter_map(|item| Some((source.text(function_name(item)?), item)))
        .collect()
}

/// A program with a `main` can't share a batch, and is run on only one input.
fn without_new_main(parent: &Source, reply: &Source) -> Vec<u8> {
    let defined = definitions(reply);
    let is_unasked = defined.len() > 1 && !parent.file_scope_names().contains("main");

    match defined.iter().find(|(name, _)| *name == "main") {
        Some((_, main)) if is_unasked => {
            let rest = Patch::remove("", [main.byte_range()]).apply(reply.bytes);
            [rest.trim_ascii(), b"\n"].concat()
        }
        _ => reply.bytes.to_vec(),
    }
}

/// If the reply has one of the parent's functions, it gets back each item whose names it lacks.
fn with_unchanged_items(parent: &Source, reply: &Source) -> Vec<u8> {
    let names = reply.file_scope_names();
    let Some((_, rewritten)) = definitions(parent)
        .into_iter()
        .find(|(name, _)| names.contains(name))
    else {
        return reply.bytes.to_vec();
    };

    let reply_text = String::from_utf8_lossy(reply.bytes);
    let is_missing = |item: Node| {
        let mut own_names = parent
            .declared_names(item)
            .chain(parent.tags_and_enumerators(item));
        let is_used_tag = |name: &&str| {
            !parent.text(item).contains('{') && parent.field_text(item, "type").ends_with(name)
        };

        !reply_text.contains(parent.text(item).trim())
            && !own_names.any(|name| names.contains(name) && !is_used_tag(&name))
    };

    // An item reaches to the next, since the `;` after a struct is no part of it.
    let items = children(parent.root());
    let ends = items
        .iter()
        .skip(1)
        .map(Node::start_byte)
        .chain([parent.bytes.len()]);

    let mut before = Vec::new();
    let mut after = Vec::new();
    for (&item, end) in items
        .iter()
        .zip(ends)
        .filter(|(item, _)| is_missing(**item))
    {
        let side = if item.start_byte() < rewritten.start_byte() {
            &mut before
        } else {
            &mut after
        };
        side.extend_from_slice(&parent.bytes[item.start_byte()..end]);
    }
    [&before, reply.bytes, &after].concat()
}

/// The parent has had its own way to declare each name that it uses, so only new names count.
fn missing_includes(parent: &Source, program: &Source) -> String {
    let old_words = words_in(parent);
    let own_names = program.file_scope_names();
    let words = words_in(program);
    let is_undeclared =
        |name: &str| words.contains(name) && !old_words.contains(name) && !own_names.contains(name);

    let text = String::from_utf8_lossy(program.bytes);
    HEADERS
        .iter()
        .filter(|(header, names)| {
            names.split(' ').any(is_undeclared) && !text.contains(&format!("<{header}>"))
        })
        .map(|(header, _)| format!("#include <{header}>\n"))
        .collect()
}

fn words_in<'a>(source: &Source<'a>) -> BTreeSet<&'a str> {
    let leaves = source.nodes().filter(|node| node.child_count() == 0);
    leaves.map(|leaf| source.text(leaf)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(parent: &str, reply: &str, expected: &str) {
        let program = repaired(parent.as_bytes(), reply.as_bytes()).unwrap();
        assert_eq!(String::from_utf8(program).unwrap(), expected);
    }

    #[test]
    fn what_the_reply_leaves_out_comes_back_in_its_place() {
        const BEFORE: &str =
            "#include <stdint.h>\nstruct s { int x; };\nstruct s total;\nvoid tick(void);\n";
        const AFTER: &str = "int g(void) { return f(1); }\n";
        const NEW: &str = "int f(int a) { tick(); return total.x; }\n";
        let parent = format!("{BEFORE}int f(int a) {{ return a; }}\n{AFTER}");
        let whole = format!("{BEFORE}{NEW}{AFTER}");

        check(&parent, NEW, &whole);
        check(&parent, &whole, &whole);

        // This is another program, and no step.
        check(
            &parent,
            "int other(void) { return 1; }\n",
            "int other(void) { return 1; }\n",
        );
    }

    #[test]
    fn a_new_main_goes_unless_it_is_all_there_is() {
        const F: &str = "int f(void) { return 1; }\n";
        const MAIN: &str = "int main(void) { return 0; }\n";
        let both = format!("{F}{MAIN}");

        check("", &both, F);
        check("", MAIN, MAIN);
        check(&both, &both, &both);
    }

    #[test]
    fn a_new_name_of_the_library_gets_its_header() {
        const USING: &str = "bool f(uint8_t *p) { memset(p, 0, 2); return p != NULL; }\n";
        let headers =
            ["stdbool", "stddef", "stdint", "string"].map(|name| format!("#include <{name}.h>\n"));
        check("", USING, &(headers.concat() + USING));

        const DECLARING: &str = "typedef int bool;\nbool f(void) { return 1; /* printf */ }\n";
        check("", DECLARING, DECLARING);
    }
}
