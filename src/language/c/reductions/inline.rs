//! Putting what a name stands for in its place. Each patch removes a declaration, so inlining comes to an end.

use tree_sitter::Node;

use super::declarations::{Head, calls, heads};
use super::names::Names;
use super::with_blanks;
use crate::language::c::{Source, children, fields, types};
use crate::language::patch::Patch;

/// More copies than this would make the program harder to read.
const MOST_CALLS: usize = 2;

pub fn all(source: &Source, names: &Names) -> Vec<Patch> {
    let heads = heads(source);
    let mut patches: Vec<Patch> = heads
        .iter()
        .filter_map(|head| call(source, names, &heads, head))
        .collect();
    for scope in source
        .nodes()
        .filter(|node| ["translation_unit", "compound_statement"].contains(&node.kind()))
    {
        patches.extend(
            children(scope)
                .into_iter()
                .filter_map(|item| alias(source, names, scope, item)),
        );
    }
    patches
}

fn bracketed(node: Node, text: &str) -> String {
    let binds_tightly = [
        "parenthesized_expression",
        "call_expression",
        "subscript_expression",
        "field_expression",
    ];
    if node.named_child_count() == 0 || binds_tightly.contains(&node.kind()) {
        text.to_owned()
    } else {
        format!("({text})")
    }
}

/// A typedef, or a variable that is used once or stands for one token.
fn alias(source: &Source, names: &Names, scope: Node, item: Node) -> Option<Patch> {
    let [declarator] = fields(item, "declarator")[..] else {
        return None;
    };
    let name = source.text(types::declared_name(declarator)?);
    let uses: Vec<Node> = names
        .uses(name, &(item.end_byte()..scope.end_byte()))
        .collect();
    let meaning = match item.kind() {
        "type_definition" if declarator.child_count() == 0 => {
            let named = item
                .child_by_field_name("type")
                .filter(|named| named.child_by_field_name("body").is_none());
            source.text(named?).to_owned()
        }
        "declaration" => {
            let value = declarator
                .child_by_field_name("value")
                .filter(|value| value.kind() != "initializer_list")?;
            (uses.len() == 1 || value.named_child_count() == 0)
                .then(|| bracketed(value, source.text(value)))?
        }
        _ => return None,
    };
    let edits = uses
        .iter()
        .map(|used| (used.byte_range(), meaning.as_str()));
    (!uses.is_empty()).then(|| {
        Patch::new(
            "inline",
            edits.chain([(with_blanks(source, item, item), "")]),
        )
    })
}

/// A function that only returns an expression, or one that is called once as a statement.
fn call(source: &Source, names: &Names, heads: &[Head], head: &Head) -> Option<Patch> {
    let (body, calls) = (head.body?, calls(source, names, head.name));
    if !(1..=MOST_CALLS).contains(&calls.len())
        || names.uses(head.name, &body.byte_range()).next().is_some()
    {
        return None;
    }
    let returned = match children(body)[..] {
        [only] if only.kind() == "return_statement" => only.named_child(0),
        _ => None,
    };
    let mut edits = Vec::new();
    for (call, arguments) in &calls {
        let statement = call
            .parent()
            .filter(|outer| outer.kind() == "expression_statement" && calls.len() == 1);
        let (place, code) = returned
            .map(|value| (*call, value))
            .or(statement.map(|outer| (outer, body)))?;
        let bound = head
            .parameters
            .iter()
            .zip(arguments)
            .flat_map(|(parameter, &argument)| {
                let declared = names.declared_within(&parameter.byte_range());
                let uses = declared
                    .iter()
                    .flat_map(|own| names.uses(own.name, &code.byte_range()));
                uses.map(move |used| {
                    let start = used.start_byte() - code.start_byte();
                    (
                        start..start + used.byte_range().len(),
                        bracketed(argument, source.text(argument)),
                    )
                })
            });
        let text = String::from_utf8(Patch::new("", bound).apply(&source.bytes[code.byte_range()]))
            .ok()?;
        edits.push((
            place.byte_range(),
            if code == body {
                text
            } else {
                bracketed(code, &text)
            },
        ));
    }
    let own = heads.iter().filter(|other| other.name == head.name);
    Some(Patch::new(
        "inline",
        own.map(|own| (with_blanks(source, own.item, own.item), String::new()))
            .chain(edits),
    ))
}
