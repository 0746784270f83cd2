//! Finds what can be seen to be wrong with a program without compiling it.

use super::dialect::parse;
use super::syntax::Source;
use super::{c, dialect, is_safe, rust};
use crate::domain::{Language, Program};

/// Words by which a program can tell one compiler, or one run, from another.
const REVEALING_WORDS: [&str; 11] = [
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

/// The flaws that a change to a program must not add to.
#[derive(Debug, Clone, Copy)]
pub struct Flaws {
    pub parses: bool,
    endless_loops: usize,
    /// Whether its language rules out undefined behaviour in all that it uses.
    is_safe: bool,
}

impl Flaws {
    pub fn of(program: &Program) -> Self {
        let mut flaws = Self {
            parses: false,
            endless_loops: 0,
            is_safe: is_safe(program.language()) && risk(program).is_none(),
        };

        if let Some((source, dialect)) = parse(program) {
            flaws.parses = !source.root().has_error();
            flaws.endless_loops = (dialect.endless_loops)(&source);
        }
        flaws
    }

    /// Whether these are in no way worse than `other`.
    pub fn is_within(self, other: Self) -> bool {
        let stops_parsing = other.parses && !self.parses;
        let becomes_unsafe = other.is_safe && !self.is_safe;
        let gains_endless_loop = self.endless_loops > other.endless_loops;

        !stops_parsing && !becomes_unsafe && !gains_endless_loop
    }
}

/// What in the program could be undefined, or have no one meaning, to judge by its words alone.
pub fn risk(program: &Program) -> Option<&'static str> {
    let dialect = dialect(program.language())?;
    (dialect.risk)(program)
}

/// Why two correct compilers may give the program different output, if they may.
pub fn leaves_open(program: &Program) -> Option<&'static str> {
    if program.language() == Language::Rust {
        return rust::leaves_open(program);
    }

    let text = program.text();
    if REVEALING_WORDS.iter().any(|word| text.contains(word)) {
        return Some("it asks about its compiler or prints an address");
    }

    let may_depend_on_order =
        Source::of(program).is_none_or(|source| c::order::may_depend_on_order(&source));
    may_depend_on_order.then_some("it may depend on the order of evaluation")
}
