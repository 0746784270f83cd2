//! C and C++, on tree-sitter. Their grammars name most things alike.

pub mod coverage;
pub mod driver;
mod format;
pub mod loops;
pub mod mutations;
pub mod order;
pub mod reductions;
mod scope;
mod types;

use std::cell::RefCell;
use std::collections::BTreeSet;

use tree_sitter::{Node, Parser, Tree};

use crate::domain::{Language, Program};

/// Library functions that compilers know by name, so that renaming one would change the code.
const LIBRARY: &str = "abort abs calloc ceil exit fabs fabsf floor fmax fmin fprintf fputs free labs llabs malloc memchr memcmp memcpy memmove \
    memset pow printf putchar puts realloc snprintf sprintf sqrt sqrtf strcat strchr strcmp strcpy strlen strncmp strncpy";

pub fn is_library_function(name: &str) -> bool {
    name.starts_with("__") || LIBRARY.split_whitespace().any(|known| known == name)
}

/// A parsed file. Bytes that are not UTF-8 stay as they are.
pub struct Source<'a> {
    pub bytes: &'a [u8],
    tree: Tree,
}

impl<'a> Source<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        Self::parse_as(Language::C, bytes)
    }

    pub fn of(program: &'a Program) -> Option<Self> {
        Self::parse_as(program.language(), program.source())
    }

    pub fn parse_as(language: Language, bytes: &'a [u8]) -> Option<Self> {
        thread_local! {
            static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
        }
        let grammar = if language == Language::C { tree_sitter_c::LANGUAGE } else { tree_sitter_cpp::LANGUAGE };
        let tree = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar.into()).ok()?;
            parser.parse(bytes, None)
        })?;
        Some(Self { bytes, tree })
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    /// Empty for a node that is not UTF-8, which no name or type is.
    pub fn text(&self, node: Node) -> &'a str {
        node.utf8_text(self.bytes).unwrap_or_default()
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        descendants(self.root())
    }

    /// Every name that could clash with another program's, but for those of the C library.
    pub fn file_scope_names(&self) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::new();
        for item in children(self.root()) {
            let declared =
                fields(item, "declarator").into_iter().filter_map(types::declared_name).map(|name| self.text(name));
            names.extend(declared.filter(|name| item.kind() == "function_definition" || !is_library_function(name)));
            let specifier = item.child_by_field_name("type").unwrap_or(item);
            let tagged = descendants(specifier).filter(|node| {
                matches!(node.kind(), "struct_specifier" | "union_specifier" | "enum_specifier" | "enumerator")
            });
            names.extend(tagged.filter_map(|node| node.child_by_field_name("name")).map(|name| self.text(name)));
        }
        names.remove("");
        names
    }

    pub fn functions(&self) -> BTreeSet<String> {
        let declarators = self
            .nodes()
            .filter(|node| node.kind() == "function_definition")
            .flat_map(|node| fields(node, "declarator"));
        declarators.filter_map(types::declared_name).map(|name| self.text(name).to_owned()).collect()
    }

    /// How much there is to the program: its nodes, less comments and brackets.
    pub fn complexity(&self) -> usize {
        self.nodes()
            .filter(|node| node.is_named() && !matches!(node.kind(), "comment" | "parenthesized_expression"))
            .count()
    }
}

/// `top` and all below it, in the order of the source. It does not recurse, so no nesting is too deep.
pub fn descendants(top: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = top.walk();
    let mut done = false;
    std::iter::from_fn(move || {
        let node = (!done).then(|| cursor.node())?;
        if !cursor.goto_first_child() {
            while !done && !cursor.goto_next_sibling() {
                done = !cursor.goto_parent();
            }
        }
        Some(node)
    })
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The nodes that hold `node`, the nearest first.
pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}
