//! Mutations of the integer expressions that a program has already, so that each step builds on those before.

use std::collections::HashSet;

use rand::seq::{IndexedRandom, IteratorRandom};
use tree_sitter::Node;

use crate::domain::{Program, Seed};
use crate::language::phrases::Pen;
use crate::language::syntax::{Source, ancestors, children, descendants};
use crate::language::{Mutation, Patch, dialect};

pub const MUTATION: Mutation = Mutation {
    name: "rework",
    about: "more arithmetic within an integer expression",
    adds_dead_code: false,
    apply,
};

const INTEGERS: [&str; 11] = [
    "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "byte",
];
/// The expression is written several times over.
const LONGEST: usize = 160;

fn apply(_: &Mutation, program: &Program, seed: Seed) -> Option<Vec<u8>> {
    let (source, text, mut rng) = (Source::of(program)?, program.text(), seed.nth(1).rng());
    let constants: HashSet<&str> = source
        .nodes()
        .filter(|node| node.kind() == "const_spec")
        .flat_map(descendants)
        .map(|node| source.text(node))
        .collect();
    let sites: Vec<(Node, &str)> = source
        .nodes()
        .filter_map(|node| Some((node, converted(&source, node, &constants)?)))
        .collect();
    let &(site, own) = sites.choose(&mut rng)?;
    let mut pen = Pen::new(
        dialect(program.language())?.phrases?,
        seed,
        Vec::new(),
        &text,
    );
    let statement = statement_of(site)?;
    // Another of the same simple statement is in scope here too.
    let other = sites
        .iter()
        .filter(|(other, _)| statement_of(*other) == Some(statement));
    let other = other
        .filter(|_| {
            !descendants(statement).any(|node| ["block", "range_clause"].contains(&node.kind()))
        })
        .choose(&mut rng);
    pen.values = vec![source.text(site).to_owned()];
    pen.values
        .extend(other.map(|(other, _)| format!("{own}({})", source.text(*other))));
    pen.fixed.insert("T".to_owned(), own.to_owned());
    pen.fixed
        .insert("Old".to_owned(), source.text(site).to_owned());
    Some(Patch::new("", [(site.byte_range(), pen.expand("%T($reworked)"))]).apply(source.bytes))
}

fn statement_of(node: Node<'_>) -> Option<Node<'_>> {
    ancestors(node).find(|outer| {
        outer.kind().ends_with("_statement") || outer.kind().ends_with("_declaration")
    })
}

/// The type that a short conversion is to, if that is an integer and the value is surely no constant, which could overflow.
fn converted<'t>(source: &'t Source, node: Node<'t>, constants: &HashSet<&str>) -> Option<&'t str> {
    let own = source.text(node.child_by_field_name("function")?);
    let [argument] = children(node.child_by_field_name("arguments")?)[..] else {
        return None;
    };
    let names = || {
        descendants(argument)
            .filter(|inner| inner.kind() == "identifier")
            .map(|inner| source.text(inner))
    };
    let is_variable = |name: &str| {
        !constants.contains(name)
            && !INTEGERS.contains(&name)
            && !name.starts_with("float")
            && name != "uintptr"
    };
    let is_plain = node.byte_range().len() <= LONGEST
        && names().all(|name| !["len", "cap", "iota", "unsafe", "math"].contains(&name))
        && ancestors(node).any(|outer| outer.kind() == "block");
    (INTEGERS.contains(&own) && is_plain && names().any(is_variable)).then_some(own)
}
