//! Mutations for the languages that have phrases. Each grafts one statement into a function.
//!
//! The new code reads the function's integer parameters, computes in a variable of its own, and
//! hands that to something that the compiler can't see through. So the old code does as it did.

use std::collections::HashMap;
use std::sync::LazyLock;

use rand::seq::IteratorRandom;
use regex::Regex;
use tree_sitter::Node;

use super::patch::{Edit, edited};
use super::phrases::{Phrases, Writer};
use super::syntax::{Source, ancestors, children};
use super::text::Indentation;
use super::{Dialect, Mutation, dialect, go};
use crate::domain::{Language, Program, Seed};

/// Only the first so many blocks of a file are searched for a place to graft.
const MAX_BLOCKS: usize = 2000;

/// A language's mutations: one for each tag that its rule `about` lists.
pub fn catalogue(language: Language) -> &'static [Mutation] {
    static CATALOGUES: LazyLock<HashMap<Language, Vec<Mutation>>> = LazyLock::new(|| {
        Language::BUILT_IN
            .into_iter()
            .filter_map(|language| Some((language, list_mutations(language)?)))
            .collect()
    });
    CATALOGUES.get(&language).map_or(&[], Vec::as_slice)
}

fn list_mutations(language: Language) -> Option<Vec<Mutation>> {
    let phrases = dialect(language)?.phrases?;
    let mut mutations: Vec<Mutation> = phrases
        .features()
        .map(|feature| Mutation {
            name: feature.tag,
            about: feature.about,
            adds_dead_code: feature.is_dead_code(),
            apply,
        })
        .collect();

    if language == Language::Go {
        mutations.push(go::rework::MUTATION);
    }
    Some(mutations)
}

fn apply(mutation: &Mutation, program: &Program, seed: Seed) -> Option<Vec<u8>> {
    let source = Source::of(program)?;
    let dialect = dialect(program.language())?;
    let phrases = dialect.phrases?;
    let site = sites(&source, dialect).choose(&mut seed.nth(1).rng())?;

    // The new code computes in the type `%T`, from the parameters or else from an outside input.
    let text = program.text();
    let mut writer = Writer::new(phrases, seed, vec![mutation.name], &text);
    let word_type = writer.expand("$word");
    let mut values = readable_parameters(&source, dialect, site, &word_type)?;
    if values.is_empty() {
        values.push(writer.expand("%Input"));
    }
    for value in values {
        writer.add_value(value);
    }
    writer.define("T", word_type);

    let rule = if mutation.adds_dead_code {
        "$dead"
    } else {
        "$graft"
    };
    let statement = writer.expand(rule);
    let declarations = phrases.indent(&writer.declarations(), "");

    let mut edits = Vec::new();
    let declarations_at = declarations_offset(&source, program.language(), site)?;
    if !declarations.is_empty() {
        edits.push(insert_lines(&source, declarations_at, &declarations));
    }
    edits.push(insert_statement(&source, phrases, site, &statement));
    Some(edited(source.bytes, edits))
}

/// A place where a statement can be added.
#[derive(Clone, Copy)]
struct Site<'t> {
    function: Node<'t>,
    /// The statement that the new one goes before.
    next: Node<'t>,
}

fn sites<'t>(source: &'t Source, dialect: &'t Dialect) -> impl Iterator<Item = Site<'t>> {
    source
        .nodes()
        .filter(|node| dialect.blocks.contains(&node.kind()))
        .take(MAX_BLOCKS)
        .filter_map(|block| sites_in_block(source, dialect, block))
        .flatten()
        .filter(|site| can_insert_before(site.next))
}

/// The place before each statement of `block`, unless the block can take no new statement.
fn sites_in_block<'t>(
    source: &Source,
    dialect: &Dialect,
    block: Node<'t>,
) -> Option<Vec<Site<'t>>> {
    let function = ancestors(block).find(|node| dialect.is_function(*node))?;
    let is_in_constant_or_closure = nodes_between(block, function)
        .any(|node| matches!(node.kind(), "const_item" | "const_block" | "lambda_literal"));
    let holds_cases = block.parent()?.kind() == "switch_statement";
    if !can_grow(source, function) || is_in_constant_or_closure || holds_cases {
        return None;
    }

    let statements = children(block).into_iter();
    Some(statements.map(|next| Site { function, next }).collect())
}

/// Whether a function can take another statement. A constant function may do too little, and a
/// Swift function that is a lone expression would no longer return it.
fn can_grow(source: &Source, function: Node) -> bool {
    let Some((head, body)) = source.text(function).split_once('{') else {
        return false;
    };

    let is_constant = head.contains("const fn") || head.contains("constexpr");
    let returns_implicitly =
        head.contains("func ") && head.contains("->") && !body.contains("return");
    !function.has_error() && !is_constant && !returns_implicitly
}

/// Comments and labels are no statements, and an attribute must stay next to its statement.
fn can_insert_before(next: Node) -> bool {
    if next.kind().contains("comment") || next.kind().contains("label") {
        return false;
    }
    next.prev_named_sibling()
        .is_none_or(|previous| previous.kind() != "attribute_item")
}

/// The nodes that hold `inner` and lie within `outer`.
fn nodes_between<'t>(inner: Node<'t>, outer: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    ancestors(inner).take_while(move |node| *node != outer)
}

/// The integer parameters that can be read at the site, each as an expression of `word_type`.
fn readable_parameters(
    source: &Source,
    dialect: &Dialect,
    site: Site,
    word_type: &str,
) -> Option<Vec<String>> {
    let (head, body) = source.text(site.function).split_once('{')?;
    let pattern = Regex::new(dialect.parameter).ok()?;

    // A lambda may not have captured the parameters.
    if nodes_between(site.next, site.function).any(|node| node.kind().contains("lambda")) {
        return Some(Vec::new());
    }

    let mut values = Vec::new();
    for parameter in pattern.captures_iter(head) {
        let Some(name) = parameter.get(1).map(|name| name.as_str()) else {
            continue;
        };
        // A name that is declared again may have another type at the site.
        if is_declared_in(body, name) {
            continue;
        }

        if parameter[0].contains(word_type) {
            values.push(name.to_owned());
        } else {
            values.push(dialect.widened.replace("NAME", name));
        }
    }
    Some(values)
}

fn is_declared_in(body: &str, name: &str) -> bool {
    let declarations = [
        format!("let {name} "),
        format!("let mut {name} "),
        format!("var {name} "),
        format!("{name} :="),
    ];
    declarations.iter().any(|text| body.contains(text))
}

/// Where new declarations go. C++ needs them before their use. In the other languages they go at
/// the end of the file, because attributes and comments belong to the item that follows them.
fn declarations_offset(source: &Source, language: Language, site: Site) -> Option<usize> {
    let top_item = ancestors(site.next).find(|node| node.parent() == Some(source.root()))?;
    if language == Language::Cpp {
        Some(top_item.start_byte())
    } else {
        Some(source.bytes.len())
    }
}

/// An edit that puts `lines` at `offset`, on lines of their own.
fn insert_lines(source: &Source, offset: usize, lines: &str) -> Edit<String> {
    let byte_before = source.bytes[..offset].last();
    let starts_line = byte_before.is_none_or(|&byte| byte == b'\n');
    let line_break = if starts_line { "" } else { "\n" };
    (offset..offset, format!("{line_break}{lines}\n"))
}

/// An edit that puts `statement` at the site, indented like the statement that follows.
fn insert_statement(
    source: &Source,
    phrases: &Phrases,
    site: Site,
    statement: &str,
) -> Edit<String> {
    let offset = site.next.start_byte();
    let Indentation {
        margin,
        starts_line,
    } = Indentation::at(source.bytes, offset);

    let line_break = if starts_line { "" } else { "\n" };
    let statement = phrases.indent(statement, &margin);
    (offset..offset, format!("{line_break}{statement}\n{margin}"))
}
