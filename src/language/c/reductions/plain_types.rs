//! Makes types plainer.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::names::{Mention, Names, Role};
use crate::language::c::Source;
use crate::language::patch::Patch;

/// The plainest types, in order. Each may become one that comes before it.
const PLAINEST: [&str; 5] = ["int", "unsigned", "char", "long", "short"];

/// Types from the standard headers, and how to spell each without its header.
const STANDARD_TYPES: [(&str, &str); 10] = [
    ("int8_t", "signed char"),
    ("uint8_t", "unsigned char"),
    ("int16_t", "short"),
    ("uint16_t", "unsigned short"),
    ("int32_t", "int"),
    ("uint32_t", "unsigned"),
    ("int64_t", "long long"),
    ("uint64_t", "unsigned long long"),
    ("size_t", "unsigned long"),
    ("bool", "_Bool"),
];

/// Removes a qualifier or the like, or replaces a type with a plainer one: `const long a` becomes
/// `long a` or `const int a`.
pub fn simplify(source: &Source, _: &Names) -> Vec<Patch> {
    let mut patches = Vec::new();
    for node in source.nodes() {
        match node.kind() {
            "type_qualifier"
            | "storage_class_specifier"
            | "attribute_specifier"
            | "attribute_declaration"
            | "bitfield_clause"
            | "base_class_clause"
            | "noexcept" => patches.push(Patch::remove("qualifier", [node.byte_range()])),
            "declaration"
            | "function_definition"
            | "parameter_declaration"
            | "field_declaration"
            | "type_descriptor" => {
                let Some(specifier) = node.child_by_field_name("type") else {
                    continue;
                };
                for &plainer in plainer_types(source, specifier) {
                    patches.push(Patch::replace("type", specifier.byte_range(), plainer));
                }
            }
            _ => {}
        }
    }
    patches
}

fn plainer_types(source: &Source, specifier: Node) -> &'static [&'static str] {
    let text = source.text(specifier);
    if text == "void" {
        return &[];
    }

    let is_built_in = matches!(specifier.kind(), "primitive_type" | "sized_type_specifier");
    match PLAINEST.iter().position(|&plain| plain == text) {
        Some(rank) => &PLAINEST[..rank],
        None if is_built_in => &PLAINEST,
        None => &["int"],
    }
}

/// Every `uint8_t` becomes `unsigned char`, and so on. With none of them left, the header can go.
pub fn spell_out_standard_types(_: &Source, names: &Names) -> Vec<Patch> {
    let mut patches = Vec::new();
    for (name, spelling) in STANDARD_TYPES {
        let mentions = names.mentions(name);
        let is_from_header = mentions.iter().all(Mention::is_use);
        if is_from_header {
            let ranges = mentions.iter().map(|mention| mention.node.byte_range());
            patches.push(Patch::new("type", ranges.map(|range| (range, spelling))));
        }
    }
    patches
}

/// An array loses a dimension, or a pointer a star, wherever it is named: `int a[4]; a[i] = 1;`
/// becomes `int a; a = 1;`.
pub fn remove_indirection(source: &Source, names: &Names) -> Vec<Patch> {
    let variables: BTreeSet<&str> = names
        .declarations()
        .iter()
        .filter(|declared| declared.declares == Some(Role::Variable))
        .map(|declared| declared.name)
        .collect();

    variables
        .into_iter()
        .filter_map(|name| unwrap_all(source, names.mentions(name)))
        .collect()
}

/// Removes a star or a subscript from every mention, if each has one.
fn unwrap_all(source: &Source, mentions: &[Mention]) -> Option<Patch> {
    let mut removed = Vec::new();
    for mention in mentions {
        let wrapper = indirection_around(source, mention.node)?;
        let unwrap = Patch::hoist("", wrapper.byte_range(), mention.node.byte_range());
        removed.extend(unwrap.ranges().cloned());
    }
    Some(Patch::remove("scalar", removed))
}

/// The `*a` or `a[i]` around the name `a`, in a declarator or an expression.
fn indirection_around<'t>(source: &Source, name: Node<'t>) -> Option<Node<'t>> {
    let parent = name.parent()?;
    let is_indirection = matches!(
        parent.kind(),
        "array_declarator" | "pointer_declarator" | "subscript_expression" | "pointer_expression"
    );
    // The grammar calls `&a` a pointer expression too.
    let takes_address = source.text(parent).starts_with('&');
    let is_operand = parent.named_child(0) == Some(name);

    (is_indirection && is_operand && !takes_address).then_some(parent)
}
