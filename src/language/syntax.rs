//! A source as tree-sitter reads it.

use std::cell::RefCell;

use tree_sitter::{Node, Parser, Tree};

use crate::domain::{Language, Program};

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

    /// Empty for a node that is not UTF-8, which no name or type is.
    pub fn text(&self, node: Node) -> &'a str {
        node.utf8_text(self.bytes).unwrap_or_default()
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        descendants(self.root())
    }

    /// How much there is to the program: its nodes, less comments and brackets.
    pub fn complexity(&self) -> usize {
        self.nodes()
            .filter(|node| {
                node.is_named()
                    && !node.kind().ends_with("comment")
                    && node.kind() != "parenthesized_expression"
            })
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
    node.named_children(&mut node.walk())
        .filter(|child| child.kind() != "comment")
        .collect()
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk())
        .collect()
}

/// The nodes that hold `node`, the nearest first.
pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(node.parent(), Node::parent)
}
