//! Picks the ways to make a program smaller that suit its language.

use super::syntax::Source;
use super::{Flaws, Pass, Patch, c, dialect, is_like_c, text, tokens};
use crate::domain::{Language, Program};

/// How many of a language's own passes go before the one that cuts whole lines.
const PASSES_BEFORE_LINES: usize = 2;

/// A source of more bytes than this has too many tokens to try cutting each.
const LARGEST_FOR_TOKEN_CUTS: usize = 4 << 10;

/// Ways to make a program smaller, from the coarsest to the finest. A program that does not parse
/// is cut as plain text too.
pub fn reductions(program: &Program) -> Vec<Pass> {
    let mut passes = match dialect(program.language()) {
        Some(dialect) => dialect.reductions.to_vec(),
        None => Vec::new(),
    };

    if !Flaws::of(program).parses {
        passes.insert(passes.len().min(PASSES_BEFORE_LINES), text::lines);

        // Hardly any line of LLVM's IR is valid with a token less.
        let is_worth_cutting = program.language() != Language::LlvmIr;
        if is_worth_cutting && program.source().len() <= LARGEST_FOR_TOKEN_CUTS {
            passes.push(text::few_tokens);
        }
    }
    passes
}

/// Ways to make a program easier to read, once it is as small as it gets.
pub fn polish(language: Language) -> &'static [Pass] {
    if is_like_c(language) {
        &c::reductions::POLISH
    } else {
        &[text::without_empty_lines]
    }
}

/// Ways to take a generator's habits out of a program. None adds or removes a line.
pub fn plainer(language: Language) -> &'static [Pass] {
    if is_like_c(language) {
        &c::reductions::PLAINER
    } else {
        &[]
    }
}

/// A source that the preprocessor has written, in a form that the passes can read.
pub fn after_expansion(language: Language, source: Vec<u8>) -> Vec<u8> {
    if language == Language::C {
        c::type_of::with_auto_types(&source)
    } else {
        source
    }
}

/// Cuts that each leave only one of `functions`.
pub fn focus(program: &Program, functions: &[String]) -> Vec<Patch> {
    if is_like_c(program.language()) {
        c::reductions::focus(program.language(), program.source(), functions)
    } else {
        Vec::new()
    }
}

/// The name of each function of a preprocessed file, with a source of only that function and what it
/// needs. Only C can be cut like this.
pub fn cut_functions(preprocessed: &Program, most_bytes: usize) -> Vec<(String, String)> {
    if can_cut_functions(preprocessed.language()) {
        c::cut::functions(&preprocessed.text(), most_bytes)
    } else {
        Vec::new()
    }
}

pub fn can_cut_functions(language: Language) -> bool {
    language == Language::C
}

/// How much there is to a program: its nodes, or its tokens if its language has no grammar.
pub fn complexity(program: &Program) -> usize {
    match Source::of(program) {
        Some(source) => source.complexity(),
        None => tokens(program.source()).len(),
    }
}
