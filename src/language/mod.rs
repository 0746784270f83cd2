//! All that is particular to a programming language.

pub mod batch;
pub mod c;
mod load;
mod patch;
mod text;

pub use load::{LARGEST_SOURCE, load};
pub use patch::{Pass, Patch};
pub use text::{closed, runs_of_tokens, tokens};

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
    program.origin.exchange.as_ref().is_some_and(|exchange| exchange.adds_dead_code)
        || mutations(program.language())
            .iter()
            .any(|mutation| mutation.adds_dead_code && program.origin.mutation.as_deref() == Some(mutation.name))
}

/// Ways to make a program smaller, from the coarsest to the finest. What does not parse is cut as text too.
pub fn reductions(program: &Program) -> Vec<Pass> {
    /// Past this, there are too many tokens to try each.
    const FEW_TOKENS: usize = 4 << 10;
    let mut passes = c::reductions::PASSES.to_vec();
    if !Flaws::of(program).parses {
        passes.insert(2, text::lines);
        passes.extend((program.source().len() <= FEW_TOKENS).then_some::<Pass>(text::few_tokens));
    }
    passes
}

/// Ways to make a program that is as small as it gets easier to read.
pub fn polish(_: Language) -> &'static [Pass] {
    &c::reductions::POLISH
}

/// Cuts that leave only one of `functions`.
pub fn focus(program: &Program, functions: &[String]) -> Vec<Patch> {
    c::reductions::focus(program.language(), program.source(), functions)
}

/// What can be seen to be wrong with a program without compiling it.
#[derive(Debug, Clone, Copy)]
pub struct Flaws {
    pub parses: bool,
    endless_loops: usize,
}

impl Flaws {
    pub fn of(program: &Program) -> Self {
        let source = c::Source::of(program);
        Self {
            parses: source.as_ref().is_some_and(|source| !source.root().has_error()),
            endless_loops: source.as_ref().map_or(0, c::loops::endless),
        }
    }

    pub fn is_within(self, other: Self) -> bool {
        self.parses >= other.parses && self.endless_loops <= other.endless_loops
    }
}

pub fn complexity(program: &Program) -> usize {
    c::Source::of(program).map_or(0, |source| source.complexity())
}

/// The names of the functions that it defines.
pub fn functions(program: &Program) -> std::collections::BTreeSet<String> {
    c::Source::of(program).map(|source| source.functions()).unwrap_or_default()
}

pub fn defines_function(program: &Program) -> bool {
    c::Source::of(program).is_some_and(|source| source.nodes().any(|node| node.kind() == "function_definition"))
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
