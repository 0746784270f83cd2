//! C and C++, on tree-sitter. Their grammars name most things alike.

pub mod coverage;
pub mod driver;
mod format;
pub mod loops;
pub mod mutations;
pub mod order;
pub mod reductions;
pub mod registers;
mod scope;
mod types;
pub mod unused;

use std::collections::BTreeSet;

use tree_sitter::Node;

pub use super::syntax::Source;
use super::syntax::{ancestors, children, descendants, fields};

/// Library functions that compilers know by name, so that renaming one would change the code.
const LIBRARY: &str = "abort abs calloc ceil exit fabs fabsf floor fmax fmin fprintf fputs free labs llabs malloc memchr memcmp memcpy memmove \
    memset pow printf putchar puts realloc snprintf sprintf sqrt sqrtf strcat strchr strcmp strcpy strlen strncmp strncpy";

pub fn is_library_function(name: &str) -> bool {
    name.starts_with("__") || LIBRARY.split_whitespace().any(|known| known == name)
}

impl<'a> Source<'a> {
    /// Every name that could clash with another program's, but for those of the C library.
    pub fn file_scope_names(&self) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::new();
        for item in children(self.root()) {
            let declared = fields(item, "declarator")
                .into_iter()
                .filter_map(types::declared_name)
                .map(|name| self.text(name));
            names.extend(
                declared.filter(|name| {
                    item.kind() == "function_definition" || !is_library_function(name)
                }),
            );
            let specifier = item.child_by_field_name("type").unwrap_or(item);
            let tagged = descendants(specifier).filter(|node| {
                matches!(
                    node.kind(),
                    "struct_specifier" | "union_specifier" | "enum_specifier" | "enumerator"
                )
            });
            names.extend(
                tagged
                    .filter_map(|node| node.child_by_field_name("name"))
                    .map(|name| self.text(name)),
            );
        }
        names.remove("");
        names
    }
}

/// The name that a function's definition gives it.
pub fn function_name(definition: Node<'_>) -> Option<Node<'_>> {
    types::declared_name(definition.child_by_field_name("declarator")?)
}
