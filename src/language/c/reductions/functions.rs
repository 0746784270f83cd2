//! Finds a file's functions and their calls, for the reductions that change them.

use tree_sitter::Node;

use super::names::Names;
use crate::language::c::{Source, children, types};
use crate::language::syntax::is_field;

/// A function's definition, or one of its prototypes.
pub struct Function<'t> {
    /// The whole definition or declaration.
    pub node: Node<'t>,
    pub name: &'t str,
    /// The parameters. `f(void)` has none.
    pub parameters: Vec<Node<'t>>,
    pub body: Option<Node<'t>>,
}

impl<'t> Function<'t> {
    /// The definitions and prototypes at file scope, in the order of the source.
    pub fn all(source: &'t Source) -> Vec<Self> {
        children(source.root())
            .into_iter()
            .filter(|node| node.kind() != "type_definition")
            .filter_map(|node| Self::at(source, node))
            .collect()
    }

    fn at(source: &'t Source, node: Node<'t>) -> Option<Self> {
        let declarator = node.child_by_field_name("declarator")?;
        let mut parameters = children(types::own_parameters(declarator)?);
        parameters.retain(|&parameter| source.text(parameter) != "void");

        Some(Self {
            node,
            name: source.text(types::declared_name(declarator)?),
            parameters,
            body: node.child_by_field_name("body"),
        })
    }

    pub fn is_definition(&self) -> bool {
        self.body.is_some()
    }
}

/// The definition and all the prototypes of the function `name`.
pub fn named<'a, 't>(
    functions: &'a [Function<'t>],
    name: &'a str,
) -> impl Iterator<Item = &'a Function<'t>> {
    functions
        .iter()
        .filter(move |function| function.name == name)
}

pub struct Call<'t> {
    pub node: Node<'t>,
    pub arguments: Vec<Node<'t>>,
}

impl<'t> Call<'t> {
    /// The calls of the function `name`, in the order of the source.
    pub fn all_of(names: &Names<'t>, name: &str) -> Vec<Self> {
        names
            .mentions(name)
            .iter()
            .filter(|mention| mention.is_use())
            .filter_map(|mention| Self::with_callee(mention.node))
            .collect()
    }

    fn with_callee(callee: Node<'t>) -> Option<Self> {
        let node = callee.parent()?;
        if !is_field(node, "function", callee) {
            return None;
        }
        let arguments = children(node.child_by_field_name("arguments")?);
        Some(Self { node, arguments })
    }
}
