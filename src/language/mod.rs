//! All that is particular to a programming language.

pub mod batch;
pub mod c;
mod load;

pub use load::{LARGEST_SOURCE, load};

use crate::domain::{Language, Program, Seed};

#[derive(Debug)]
pub struct Mutation {
    pub name: &'static str,
    pub about: &'static str,
    /// Whether all that it adds provably never runs.
    pub adds_dead_code: bool,
    /// The new main file, unless there is nothing to work on.
    pub apply: fn(&[u8], Seed) -> Option<Vec<u8>>,
}

pub fn mutations(language: Language) -> &'static [Mutation] {
    match language {
        Language::C => c::mutations::CATALOGUE,
        Language::Cpp => &[],
    }
}

/// Whether the program is its parent with dead code added.
pub fn is_dead_step(program: &Program) -> bool {
    mutations(program.language())
        .iter()
        .any(|mutation| mutation.adds_dead_code && program.origin.mutation.as_deref() == Some(mutation.name))
}

pub fn complexity(program: &Program) -> usize {
    c::Source::parse(program.source()).map_or(0, |source| source.complexity())
}

pub fn defines_function(program: &Program) -> bool {
    // The grammar of C reads enough of C++ for this.
    c::Source::parse(program.source())
        .is_some_and(|source| source.nodes().any(|node| node.kind() == "function_definition"))
}

/// Arguments that can't make a compiler run or write anything of a stranger's choosing.
pub fn is_plain_context(context: &[String]) -> bool {
    let mut words = context.iter();
    while let Some(word) = words.next() {
        match word.as_str() {
            "-D" | "-U" | "-I" | "-isystem" if words.next().is_some_and(|value| !value.starts_with('@')) => {}
            word if word.len() > 2
                && ["-D", "-U", "-I", "-std="]
                    .iter()
                    .any(|option| word.strip_prefix(option).is_some_and(|value| !value.starts_with('@'))) => {}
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
    c::Source::parse(program.source())
        .is_none_or(|source| c::order::may_depend_on_order(&source))
        .then_some("it may depend on the order of evaluation")
}
