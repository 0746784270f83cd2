//! A source as tree-sitter parses it, and ways to walk its tree.

use std::cell::RefCell;

use tree_sitter::{Node, Parser, Tree};

use crate::domain::{Language, Program};

/// A parsed file. Bytes that are not UTF-8 stay as they are.
pub struct Source<'a> {
    pub bytes: &'a [u8],
    tree: Tree,
}

impl<'a> Source<'a> {
    /// Parses `bytes` as C.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        Self::parse_as(Language::C, bytes)
    }

    /// Parses the program's main file.
    pub fn of(program: &'a Program) -> Option<Self> {
        Self::parse_as(program.language(), program.source())
    }

    /// Gives `None` for a language with no grammar. A source with syntax errors still has a tree.
    pub fn parse_as(language: Language, bytes: &'a [u8]) -> Option<Self> {
        thread_local! {
            static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
        }

        let grammar = (super::dialect(language)?.grammar)();
        let tree = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar).ok()?;
            parser.parse(bytes, None)
        })?;
        Some(Self { bytes, tree })
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    /// The node's text. It is empty if it is not UTF-8, which never happens to a name or a type.
    pub fn text(&self, node: Node) -> &'a str {
        node.utf8_text(self.bytes).unwrap_or_default()
    }

    /// The text of the child that the grammar calls `field`. It is empty if there is none.
    pub fn field_text(&self, node: Node, field: &str) -> &'a str {
        node.child_by_field_name(field)
            .map_or("", |child| self.text(child))
    }

    /// Every node, in the order of the source.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        descendants(self.root())
    }

    /// Every node of one kind, in the order of the source.
    pub fn nodes_of_kind(&self, kind: &'static str) -> impl Iterator<Item = Node<'_>> {
        self.nodes().filter(move |node| node.kind() == kind)
    }

    /// How much there is to the program: the number of its nodes, less comments and brackets.
    pub fn complexity(&self) -> usize {
        let counts = |node: &Node| {
            node.is_named()
                && !node.kind().ends_with("comment")
                && node.kind() != "parenthesized_expression"
        };
        self.nodes().filter(counts).count()
    }
}

/// `top` and all the nodes below it, in the order of the source.
///
/// The walk does not recurse, so no nesting is too deep for it.
pub fn descendants(top: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = top.walk();
    let mut is_done = false;

    std::iter::from_fn(move || {
        if is_done {
            return None;
        }

        let node = cursor.node();
        if !cursor.goto_first_child() {
            while !is_done && !cursor.goto_next_sibling() {
                is_done = !cursor.goto_parent();
            }
        }
        Some(node)
    })
}

/// The node's children, without punctuation, keywords and comments.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| child.kind() != "comment")
        .collect()
}

/// The node's named children of one kind.
pub fn children_of_kind<'t>(node: Node<'t>, kind: &str) -> Vec<Node<'t>> {
    node.named_children(&mut node.walk())
        .filter(|child| child.kind() == kind)
        .collect()
}

/// All the children that the grammar calls `name`: `int a, *b;` has two called `declarator`.
pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk())
        .collect()
}

/// Whether `child` is what the grammar calls `name` in `parent`, such as the `left` of `a = b`.
pub fn is_field(parent: Node, name: &str, child: Node) -> bool {
    parent.child_by_field_name(name) == Some(child)
}

/// The nodes that hold `node`, the nearest first.
pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}
