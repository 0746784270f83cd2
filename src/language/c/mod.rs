//! C, and what C++ shares with it. Their tree-sitter grammars name most things alike.

pub mod addition;
pub mod coverage;
pub mod cut;
pub mod driver;
mod format;
pub mod loops;
pub mod mutations;
pub mod order;
pub mod reductions;
pub mod registers;
pub mod repair;
mod scope;
pub mod slot;
pub mod type_of;
mod types;
pub mod unused;
pub mod weakenings;

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::dialect::Dialect;
pub use super::syntax::Source;
use super::syntax::{ancestors, children, descendants, fields};
use super::tokens;
use crate::domain::Program;

pub(super) const DIALECT: Dialect = Dialect {
    title: "C",
    grammar: || tree_sitter_c::LANGUAGE.into(),
    functions: &["function_definition"],
    blocks: &["compound_statement"],
    parameter: r"\b(?:int|unsigned|long|short|char|u?int\d+_t) (\w+)[,)]",
    widened: "(unsigned)NAME",
    phrases: None,
    reductions: &reductions::PASSES,
    endless_loops: loops::endless,
    risk,
    sample: "int g(int);\n\
             int f(int);\n\
             static int h(int a) { return g(a); }\n\
             int f(int n) { int s = 0; while (g(s) < n) s += h(n); return s; }\n",
    how_to_export: "give one function external linkage (no `static` or `inline`), \
                    or pass the -D that it is under after `--`",
};

/// Library functions that compilers know by name, so that renaming one would change the code.
const LIBRARY: &str = "\
    abort abs calloc ceil exit fabs fabsf floor fmax fmin fprintf fputs free labs llabs malloc \
    memchr memcmp memcpy memmove memset pow printf putchar puts realloc snprintf sprintf sqrt \
    sqrtf strcat strchr strcmp strcpy strlen strncmp strncpy";

const RISKY_WORDS: [&str; 7] = [
    "asm",
    "__asm__",
    "setjmp",
    "alloca",
    "gets",
    "pthread_create",
    "reinterpret_cast",
];

/// The kinds of node within a type that give something a name.
const NAMING_KINDS: [&str; 4] = [
    "struct_specifier",
    "union_specifier",
    "enum_specifier",
    "enumerator",
];

/// Whether a name belongs to the C library or to the compiler.
pub fn is_library_function(name: &str) -> bool {
    name.starts_with("__") || LIBRARY.split_whitespace().any(|known| known == name)
}

/// The name that a function's definition gives it.
pub fn function_name(definition: Node<'_>) -> Option<Node<'_>> {
    types::declared_name(definition.child_by_field_name("declarator")?)
}

impl<'a> Source<'a> {
    /// Every name that could clash with another program's, but for those of the C library.
    pub fn file_scope_names(&self) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::new();
        for item in children(self.root()) {
            names.extend(self.declared_names(item));
            names.extend(self.tags_and_enumerators(item));
        }

        // A name that the parser has had to assume is empty.
        names.remove("");
        names
    }

    /// The names that an item declares. That of a library function counts only if it is defined.
    fn declared_names(&self, item: Node) -> impl Iterator<Item = &'a str> {
        let is_definition = item.kind() == "function_definition";

        fields(item, "declarator")
            .into_iter()
            .filter_map(types::declared_name)
            .map(|name| self.text(name))
            .filter(move |name| is_definition || !is_library_function(name))
    }

    fn tags_and_enumerators(&self, item: Node) -> impl Iterator<Item = &'a str> {
        let specifier = item.child_by_field_name("type").unwrap_or(item);

        descendants(specifier)
            .filter(|node| NAMING_KINDS.contains(&node.kind()))
            .filter_map(|node| node.child_by_field_name("name"))
            .map(|name| self.text(name))
    }
}

fn risk(program: &Program) -> Option<&'static str> {
    let source = program.source();
    let is_risky = |token: &[u8]| RISKY_WORDS.iter().any(|word| word.as_bytes() == token);

    let has_risky_word = tokens(source)
        .into_iter()
        .any(|range| is_risky(&source[range]));
    has_risky_word.then_some("it uses assembly, threads or raw memory")
}
