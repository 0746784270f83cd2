//! All that is particular to a programming language.

pub mod batch;
pub mod c;
mod cpp;
mod dialect;
mod facts;
mod go;
mod grafts;
pub mod harness;
mod load;
mod patch;
pub mod phrases;
mod prune;
mod rust;
mod swift;
mod syntax;
mod text;

use std::collections::BTreeSet;

pub use c::unused::differ_only_in_unused;
use dialect::{Dialect, dialect};
pub use facts::{
    SCANNED, blames_sample, compiles_fast, has_internal_import, how_to_export, imports, is_like_c,
    is_safe, of_compiler_name, settle_standard, title,
};
pub use load::{LARGEST_SOURCE, load};
pub use patch::{Pass, Patch};
use syntax::Source;
pub use text::{closed, runs_of_tokens, tokens};

use crate::domain::{Language, Origin, Program, Seed};

#[derive(Debug)]
pub struct Mutation {
    pub name: &'static str,
    pub about: &'static str,
    /// Whether all that it adds provably never runs.
    pub adds_dead_code: bool,
    /// The new main file, unless there is nothing to work on.
    pub apply: fn(&Mutation, &Program, Seed) -> Option<Vec<u8>>,
}

pub fn mutations(language: Language) -> &'static [Mutation] {
    if language == Language::C {
        c::mutations::CATALOGUE
    } else {
        grafts::catalogue(language)
    }
}

/// A small program with a loop and a call, which any build takes.
pub fn sample(language: Language) -> Option<Program> {
    Some(Program::single(
        language,
        dialect(language)?.sample,
        Origin::default(),
    ))
}

/// What in the program could be undefined, or have no one meaning, by its words alone.
pub fn risk(program: &Program) -> Option<&'static str> {
    (dialect(program.language())?.risk)(program)
}

/// Whether the program is its parent with dead code added.
pub fn is_dead_step(program: &Program) -> bool {
    program
        .origin
        .exchange
        .as_ref()
        .is_some_and(|exchange| exchange.adds_dead_code)
        || mutations(program.language()).iter().any(|mutation| {
            mutation.adds_dead_code && program.origin.mutation() == Some(mutation.name)
        })
}

/// Ways to make a program smaller, from the coarsest to the finest. What does not parse is cut as text too.
pub fn reductions(program: &Program) -> Vec<Pass> {
    /// Past this, there are too many tokens to try each.
    const FEW_TOKENS: usize = 4 << 10;
    let mut passes = dialect(program.language())
        .map_or(&[][..], |dialect| dialect.reductions)
        .to_vec();
    if !Flaws::of(program).parses {
        passes.insert(passes.len().min(2), text::lines);
        passes.extend((program.source().len() <= FEW_TOKENS).then_some::<Pass>(text::few_tokens));
    }
    passes
}

/// Ways to make a program that is as small as it gets easier to read.
pub fn polish(language: Language) -> &'static [Pass] {
    if is_like_c(language) {
        &c::reductions::POLISH
    } else {
        &[text::without_empty_lines]
    }
}

/// Cuts that leave only one of `functions`.
pub fn focus(program: &Program, functions: &[String]) -> Vec<Patch> {
    if is_like_c(program.language()) {
        c::reductions::focus(program.language(), program.source(), functions)
    } else {
        Vec::new()
    }
}

/// What can be seen to be wrong with a program without compiling it.
#[derive(Debug, Clone, Copy)]
pub struct Flaws {
    pub parses: bool,
    endless_loops: usize,
    is_safe: bool,
}

impl Flaws {
    pub fn of(program: &Program) -> Self {
        let source = Source::of(program);
        Self {
            parses: source
                .as_ref()
                .is_some_and(|source| !source.root().has_error()),
            endless_loops: source
                .as_ref()
                .zip(dialect(program.language()))
                .map_or(0, |(source, dialect)| (dialect.endless_loops)(source)),
            is_safe: is_safe(program.language()) && risk(program).is_none(),
        }
    }

    pub fn is_within(self, other: Self) -> bool {
        self.parses >= other.parses
            && self.is_safe >= other.is_safe
            && self.endless_loops <= other.endless_loops
    }
}

pub fn complexity(program: &Program) -> usize {
    Source::of(program).map_or_else(
        || tokens(program.source()).len(),
        |source| source.complexity(),
    )
}

/// The names of the functions that it defines.
pub fn functions(program: &Program) -> BTreeSet<String> {
    let Some((source, dialect)) = Source::of(program).zip(dialect(program.language())) else {
        return BTreeSet::new();
    };
    let defined = source.nodes().filter(|node| dialect.is_function(*node));
    defined
        .filter_map(|node| {
            node.child_by_field_name("name")
                .or_else(|| c::function_name(node))
        })
        .map(|name| source.text(name).to_owned())
        .collect()
}

/// Where the function `name` is defined. Of several, it is the last, since the user's own code comes after the headers.
pub fn definition(program: &Program, name: &str) -> Option<std::ops::Range<usize>> {
    let (source, dialect) = Source::of(program).zip(dialect(program.language()))?;
    // In C++ the name is the last word before the parameters, after any class.
    let is_named = |node: &tree_sitter::Node| {
        let head = node
            .child_by_field_name("declarator")
            .map_or("", |declarator| source.text(declarator));
        let mut before_brackets = head
            .split('(')
            .map(str::trim_end)
            .filter_map(|part| part.rsplit([' ', ':', '*', '&', '\n']).next());
        before_brackets.any(|word| word.trim_end_matches(')') == name)
    };
    source
        .nodes()
        .filter(|node| dialect.is_function(*node) && is_named(node))
        .last()
        .map(|node| node.byte_range())
}

pub fn defines_function(program: &Program) -> bool {
    Source::of(program)
        .zip(dialect(program.language()))
        .is_some_and(|(source, dialect)| source.nodes().any(|node| dialect.is_function(node)))
}

/// Arguments that can't make a compiler run or write anything of a stranger's choosing.
pub fn is_plain_context(context: &[String]) -> bool {
    let mut words = context.iter();
    while let Some(word) = words.next() {
        match word.as_str() {
            "-D" | "-U" | "-I" | "-isystem"
                if words.next().is_some_and(|value| !value.starts_with('@')) => {}
            word if word.len() > 2
                && ["-D", "-U", "-I", "-std="].iter().any(|option| {
                    word.strip_prefix(option)
                        .is_some_and(|value| !value.starts_with('@'))
                }) => {}
            _ => return false,
        }
    }
    true
}

/// Why two correct compilers may give the program different output, if they may.
pub fn leaves_open(program: &Program) -> Option<&'static str> {
    let asks = [
        "__clang",
        "__GNUC",
        "__OPTIMIZE",
        "__VERSION__",
        "__STDC_VERSION__",
        "__DATE__",
        "__TIME",
        "__builtin_constant_p",
        "__builtin_object_size",
        "__has_",
        "%p",
    ];
    if asks.iter().any(|word| program.text().contains(word)) {
        return Some("it asks about its compiler or prints an address");
    }
    Source::of(program)
        .is_none_or(|source| c::order::may_depend_on_order(&source))
        .then_some("it may depend on the order of evaluation")
}

/// Where a model can be left to go on: after each line that opens a block in a function, each with where the program
/// resumes after that function. With no such line, it is after the first, and nothing resumes.
pub fn openings(program: &Program) -> Vec<(usize, usize)> {
    let (bytes, mut openings) = (program.source(), Vec::new());
    let ends_line = |at: usize| {
        Some(
            at + ["\n", "\r\n"]
                .iter()
                .find(|end| bytes[at..].starts_with(end.as_bytes()))?
                .len(),
        )
    };
    if let Some((source, dialect)) = Source::of(program).zip(dialect(program.language())) {
        for function in syntax::children(source.root())
            .into_iter()
            .filter(|node| dialect.is_function(*node))
        {
            let (body, end) = (
                function.child_by_field_name("body").unwrap_or(function),
                function.end_byte(),
            );
            let braces = syntax::descendants(body).filter(|node| node.kind() == "{");
            openings.extend(braces.filter_map(|brace| {
                Some((ends_line(brace.end_byte())?, ends_line(end).unwrap_or(end)))
            }));
        }
    }
    let first_line = bytes
        .split_inclusive(|&byte| byte == b'\n')
        .next()
        .map_or(0, <[u8]>::len);
    if openings.is_empty() {
        vec![(first_line, bytes.len())]
    } else {
        openings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_goes_on_within_a_function_and_the_rest_stays() {
        let source = "package p\n// a {\ntype T struct {\n}\nfunc f() {\n\tg()\n}\nfunc g() {}\n";
        let [(start, rest)] =
            openings(&Program::single(Language::Go, source, Origin::default()))[..]
        else {
            panic!()
        };
        assert_eq!(
            (&source[start - 11..start], &source[rest..]),
            ("func f() {\n", "func g() {}\n")
        );
    }
}
