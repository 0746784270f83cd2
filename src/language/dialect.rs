//! What differs from one built-in language to the next.

use std::sync::LazyLock;

use tree_sitter::Node;

use super::phrases::Phrases;
use super::syntax::Source;
use super::{Pass, c, cpp, go, rust, swift, tokens};
use crate::domain::{Language, Program};

pub struct Dialect {
    pub title: &'static str,
    pub grammar: fn() -> tree_sitter::Language,
    /// The kinds of node that define a function, and of those whose children are statements.
    pub functions: &'static [&'static str],
    pub blocks: &'static [&'static str],
    /// Finds the name of each integer parameter in a function's head.
    pub parameter: &'static str,
    /// Such a name, at `NAME`, as an unsigned integer of 32 bits.
    pub widened: &'static str,
    /// What `builtin` and the mutations write.
    pub phrases: Option<&'static LazyLock<Phrases>>,
    pub reductions: &'static [Pass],
    pub endless_loops: fn(&Source) -> usize,
    pub risk: fn(&Program) -> Option<&'static str>,
    pub sample: &'static str,
    pub how_to_export: &'static str,
}

pub const C: Dialect = Dialect {
    title: "C",
    grammar: || tree_sitter_c::LANGUAGE.into(),
    functions: &["function_definition"],
    blocks: &["compound_statement"],
    parameter: r"\b(?:int|unsigned|long|short|char|u?int\d+_t) (\w+)[,)]",
    widened: "(unsigned)NAME",
    phrases: None,
    reductions: &c::reductions::PASSES,
    endless_loops: c::loops::endless,
    risk: |program| {
        has_word(
            program,
            &[
                "asm",
                "__asm__",
                "setjmp",
                "alloca",
                "gets",
                "pthread_create",
                "reinterpret_cast",
            ],
        )
        .then_some("it uses assembly, threads or raw memory")
    },
    sample: "int g(int);\nint f(int);\nstatic int h(int a) { return g(a); }\nint f(int n) { int s = 0; while (g(s) < n) s += h(n); return s; }\n",
    how_to_export: "give one function external linkage (no `static` or `inline`), or pass the -D that it is under after `--`",
};

pub fn dialect(language: Language) -> Option<&'static Dialect> {
    match language {
        Language::C => Some(&C),
        Language::Cpp => Some(&cpp::DIALECT),
        Language::Rust => Some(&rust::DIALECT),
        Language::Swift => Some(&swift::DIALECT),
        Language::Go => Some(&go::DIALECT),
        Language::Custom(_) => None,
    }
}

impl Dialect {
    /// One that is only declared is none.
    pub fn is_function(&self, node: Node) -> bool {
        self.functions.contains(&node.kind()) && node.child_by_field_name("body").is_some()
    }
}

pub fn has_word(program: &Program, words: &[&str]) -> bool {
    tokens(program.source()).into_iter().any(|token| {
        words
            .iter()
            .any(|word| *word.as_bytes() == program.source()[token.clone()])
    })
}

/// How many loops have nothing in them that assigns, calls or leaves. `head` ends a loop that ends by itself.
pub fn idle_loops(source: &Source, kinds: &[&str], head: &str) -> usize {
    let is_idle = |text: &str| {
        let (front, body) = text.split_once('{').unwrap_or_default();
        !front.contains(head)
            && !["=", "++", "--", "break", "return"]
                .iter()
                .any(|sign| body.contains(sign))
    };
    source
        .nodes()
        .filter(|node| kinds.contains(&node.kind()) && is_idle(source.text(*node)))
        .count()
}
