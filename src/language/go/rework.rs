//! A mutation of the integer expressions that a Go program has already, so that each step builds
//! on those before. For example, `uint32(a + b)` may become `uint32(uint32(a + b) >> 3)`.
//!
//! It works on conversions, because they are the expressions whose type can be read off the text.

use std::collections::HashSet;

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use tree_sitter::Node;

use crate::domain::{Program, Seed};
use crate::language::patch::edited;
use crate::language::phrases::Writer;
use crate::language::syntax::{Source, ancestors, children, descendants};
use crate::language::{Mutation, dialect};

pub const MUTATION: Mutation = Mutation {
    name: "rework",
    about: "more arithmetic within an integer expression",
    adds_dead_code: false,
    apply,
};

const INTEGER_TYPES: [&str; 11] = [
    "int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "byte",
];
/// An expression with one of these names may be a constant, even if it names a variable too.
const MAY_BE_CONSTANT: [&str; 5] = ["len", "cap", "iota", "unsafe", "math"];
/// A longer conversion is left alone, because the mutation may write it several times over.
const MAX_CONVERSION_BYTES: usize = 160;

/// A conversion of a value to an integer type, such as `uint32(a + b)`.
struct Conversion<'t> {
    node: Node<'t>,
    ty: &'t str,
}

fn apply(_: &Mutation, program: &Program, seed: Seed) -> Option<Vec<u8>> {
    let source = Source::of(program)?;
    let conversions = conversions(&source);

    let mut rng = seed.nth(1).rng();
    let chosen = conversions.choose(&mut rng)?;
    let statement = statement_of(chosen.node)?;
    let neighbour = choose_within(statement, &conversions, &mut rng);

    let text = program.text();
    let phrases = dialect(program.language())?.phrases?;
    let mut writer = Writer::new(phrases, seed, Vec::new(), &text);
    let old = source.text(chosen.node);
    writer.define("T", chosen.ty);
    writer.define("Old", old);
    writer.add_value(old);
    if let Some(neighbour) = neighbour {
        writer.add_value(format!("{}({})", chosen.ty, source.text(neighbour.node)));
    }

    let new = writer.expand("%T($reworked)");
    Some(edited(source.bytes, [(chosen.node.byte_range(), new)]))
}

/// Chooses a conversion whose variables are in scope throughout `statement`. That is sure only if
/// the statement opens no scope of its own.
fn choose_within<'c, 't>(
    statement: Node<'t>,
    conversions: &'c [Conversion<'t>],
    rng: &mut ChaCha8Rng,
) -> Option<&'c Conversion<'t>> {
    if descendants(statement).any(|node| matches!(node.kind(), "block" | "range_clause")) {
        return None;
    }

    conversions
        .iter()
        .filter(|conversion| statement_of(conversion.node) == Some(statement))
        .choose(rng)
}

fn statement_of(node: Node<'_>) -> Option<Node<'_>> {
    ancestors(node).find(|outer| {
        outer.kind().ends_with("_statement") || outer.kind().ends_with("_declaration")
    })
}

/// The conversions that the mutation can work on.
fn conversions<'t>(source: &'t Source) -> Vec<Conversion<'t>> {
    let constants: HashSet<&str> = source
        .nodes_of_kind("const_spec")
        .flat_map(descendants)
        .map(|node| source.text(node))
        .collect();

    source
        .nodes()
        .filter_map(|node| as_conversion(source, node, &constants))
        .collect()
}

/// Reads `node` as a short conversion within a function, of a value that is surely no constant.
/// New arithmetic on a constant could overflow, which Go rejects.
fn as_conversion<'t>(
    source: &'t Source,
    node: Node<'t>,
    constants: &HashSet<&str>,
) -> Option<Conversion<'t>> {
    let ty = source.text(node.child_by_field_name("function")?);
    let [argument] = children(node.child_by_field_name("arguments")?)[..] else {
        return None;
    };
    if !INTEGER_TYPES.contains(&ty) || node.byte_range().len() > MAX_CONVERSION_BYTES {
        return None;
    }

    let names: Vec<&str> = descendants(argument)
        .filter(|inner| inner.kind() == "identifier")
        .map(|inner| source.text(inner))
        .collect();
    let reads_variable = names
        .iter()
        .any(|name| !constants.contains(name) && !is_numeric_type(name));
    let may_be_constant = names.iter().any(|name| MAY_BE_CONSTANT.contains(name));
    let is_in_function = ancestors(node).any(|outer| outer.kind() == "block");

    (reads_variable && !may_be_constant && is_in_function).then_some(Conversion { node, ty })
}

fn is_numeric_type(name: &str) -> bool {
    INTEGER_TYPES.contains(&name) || name.starts_with("float") || name == "uintptr"
}
