//! What differs from one built-in language to the next.

use std::sync::LazyLock;

use tree_sitter::Node;

use super::phrases::Phrases;
use super::syntax::Source;
use super::{Pass, c, cpp, go, rust, swift};
use crate::domain::{Language, Origin, Program};

/// The facts about one language.
pub struct Dialect {
    /// Its name as people write it in a sentence.
    pub title: &'static str,
    pub grammar: fn() -> tree_sitter::Language,
    /// The kinds of node that define a function.
    pub functions: &'static [&'static str],
    /// The kinds of node whose children are statements.
    pub blocks: &'static [&'static str],
    /// A pattern that finds the name of each integer parameter in a function's head.
    pub parameter: &'static str,
    /// How to turn such a parameter, which stands at `NAME`, into an unsigned integer of 32 bits.
    pub widened: &'static str,
    /// The grammar that `builtin` and the mutations write from.
    pub phrases: Option<&'static LazyLock<Phrases>>,
    /// Ways to make a program smaller, from the coarsest to the finest.
    pub reductions: &'static [Pass],
    /// Counts the loops that look as if they never end.
    pub endless_loops: fn(&Source) -> usize,
    /// Says what in a program could be undefined, or have no one meaning.
    pub risk: fn(&Program) -> Option<&'static str>,
    /// A small program that any build takes.
    pub sample: &'static str,
    /// The hint for a program whose functions all vanish from its object.
    pub how_to_export: &'static str,
}

impl Dialect {
    /// Whether a node defines a function, and does not just declare one.
    pub fn is_function(&self, node: Node) -> bool {
        self.functions.contains(&node.kind()) && node.child_by_field_name("body").is_some()
    }
}

/// `None` for a language that has no grammar here, and is handled as plain text.
pub fn dialect(language: Language) -> Option<&'static Dialect> {
    match language {
        Language::C => Some(&c::DIALECT),
        Language::Cpp => Some(&cpp::DIALECT),
        Language::Rust => Some(&rust::DIALECT),
        Language::Swift => Some(&swift::DIALECT),
        Language::Go => Some(&go::DIALECT),
        Language::LlvmIr | Language::Custom(_) => None,
    }
}

/// A program's syntax tree, with the dialect that says what its nodes are.
pub fn parse(program: &Program) -> Option<(Source<'_>, &'static Dialect)> {
    Source::of(program).zip(dialect(program.language()))
}

/// A small program with a loop and a call, which any build takes.
pub fn sample(language: Language) -> Option<Program> {
    let text = dialect(language)?.sample;
    Some(Program::single(language, text, Origin::default()))
}

/// Counts the loops of these kinds that have nothing in them that assigns or leaves. A loop
/// with `self_ending_sign` in its head ends by itself, and does not count.
pub fn idle_loops(source: &Source, kinds: &[&str], self_ending_sign: &str) -> usize {
    const SIGNS_OF_PROGRESS: [&str; 5] = ["=", "++", "--", "break", "return"];

    let is_idle = |text: &str| {
        let (head, body) = text.split_once('{').unwrap_or_default();
        let ends_by_itself = head.contains(self_ending_sign);
        let makes_progress = SIGNS_OF_PROGRESS.iter().any(|sign| body.contains(sign));
        !ends_by_itself && !makes_progress
    };

    let loops = source.nodes().filter(|node| kinds.contains(&node.kind()));
    loops.filter(|node| is_idle(source.text(*node))).count()
}
