//! Finds the parts of a declaration in the syntax tree.
//!
//! A declarator is what follows the type, and it has layers. In `int *f(void)` they are the pointer
//! `*f(void)`, the function `f(void)` and the name `f`.

use tree_sitter::Node;

use crate::language::c::{Source, children};

/// The layers of a declarator, from the outside in.
pub fn layers(declarator: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(declarator), |layer| match layer.kind() {
        "parenthesized_declarator"
        | "abstract_parenthesized_declarator"
        | "attributed_declarator"
        | "reference_declarator" => layer.named_child(0),
        _ => layer.child_by_field_name("declarator"),
    })
}

/// The name that a declarator declares, if it has one.
pub fn declared_name(declarator: Node<'_>) -> Option<Node<'_>> {
    let innermost = layers(declarator).last()?;
    // The grammar reads a name such as `size_t` as a primitive type, even in its own typedef.
    let is_name = matches!(
        innermost.kind(),
        "identifier" | "type_identifier" | "field_identifier" | "primitive_type"
    );
    is_name.then_some(innermost)
}

/// The parameter declarations of the function that `declarator` declares.
pub fn parameter_nodes(declarator: Node<'_>) -> Vec<Node<'_>> {
    // Any outer function layer belongs to the result, as in `int (*f(int a))(char)`.
    let innermost_function = layers(declarator)
        .filter(|layer| layer.kind() == "function_declarator")
        .last();
    innermost_function
        .map(listed_parameters)
        .unwrap_or_default()
}

/// What stands between the brackets of one function layer.
pub fn listed_parameters(function_layer: Node<'_>) -> Vec<Node<'_>> {
    function_layer
        .child_by_field_name("parameters")
        .map(children)
        .unwrap_or_default()
}

/// The list of parameters, if the declarator names a function, and not a pointer to one.
pub fn own_parameters(declarator: Node<'_>) -> Option<Node<'_>> {
    let layers: Vec<Node> = layers(declarator).collect();
    match layers[..] {
        [.., function, _name] if function.kind() == "function_declarator" => {
            function.child_by_field_name("parameters")
        }
        _ => None,
    }
}

/// Whether a declaration says `class`, which is `static`, `extern` or `inline`.
pub fn has_storage(source: &Source, declaration: Node, class: &str) -> bool {
    children(declaration)
        .iter()
        .any(|&child| child.kind() == "storage_class_specifier" && source.text(child) == class)
}
