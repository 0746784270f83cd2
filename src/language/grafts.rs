//! Mutations for the languages that have phrases. Each grafts one statement into a function.
//!
//! The new code reads the function's integer parameters, computes in a variable of its own, and hands that to
//! something that the compiler can't see through. So the old code does as it did.

use std::collections::HashMap;
use std::sync::LazyLock;

use rand::seq::IteratorRandom;
use regex::Regex;
use tree_sitter::Node;

use super::phrases::Pen;
use super::syntax::{Source, ancestors, children};
use super::{Dialect, Mutation, Patch, dialect};
use crate::domain::{Language, Program, Seed};

/// Each tag of the rule `about` is one.
pub fn catalogue(language: Language) -> &'static [Mutation] {
    static ALL: LazyLock<HashMap<Language, Vec<Mutation>>> = LazyLock::new(|| {
        let of = |language| {
            let listed = dialect(language)?
                .phrases?
                .rule("about")
                .iter()
                .filter_map(|choice| Some((choice.tag?, choice.text)));
            Some((
                language,
                listed
                    .map(|(name, about)| Mutation {
                        name,
                        about,
                        adds_dead_code: name.starts_with("dead-"),
                        apply,
                    })
                    .chain((language == Language::Go).then_some(super::go::rework::MUTATION))
                    .collect(),
            ))
        };
        Language::BUILT_IN.into_iter().filter_map(of).collect()
    });
    ALL.get(&language).map_or(&[], Vec::as_slice)
}

fn apply(mutation: &Mutation, program: &Program, seed: Seed) -> Option<Vec<u8>> {
    let (source, dialect, text) = (
        Source::of(program)?,
        dialect(program.language())?,
        program.text(),
    );
    let (function, next) = sites(&source, dialect).choose(&mut seed.nth(1).rng())?;
    let mut pen = Pen::new(dialect.phrases?, seed, vec![mutation.name], &text);
    let (head, body) = source.text(function).split_once('{')?;
    let parameter = Regex::new(dialect.parameter).ok()?;
    // A name that is declared again may have another type.
    let is_plain = |name: &&str| {
        !["let ", "let mut ", "var ", ""].iter().any(|word| {
            body.contains(&format!(
                "{word}{name}{}",
                if word.is_empty() { " :=" } else { " " }
            ))
        })
    };
    let is_nested = ancestors(next)
        .take_while(|node| *node != function)
        .any(|node| node.kind().contains("lambda"));
    let word = pen.expand("$word");
    let value = |found: regex::Captures| {
        let name = Some(found.get(1)?.as_str())
            .filter(is_plain)
            .filter(|_| !is_nested)?;
        Some(if found[0].contains(&word) {
            name.to_owned()
        } else {
            dialect.widened.replace("NAME", name)
        })
    };
    pen.values = parameter.captures_iter(head).filter_map(value).collect();
    if pen.values.is_empty() {
        let input = pen.expand("%Input");
        pen.values.push(input);
    }
    pen.fixed.insert("T".to_owned(), word);
    let code = pen.expand(if mutation.adds_dead_code {
        "$dead"
    } else {
        "$graft"
    });
    let line = source.bytes[..next.start_byte()]
        .rsplit(|&byte| byte == b'\n')
        .next()?;
    let margin: String = line
        .iter()
        .take_while(|byte| b" \t".contains(byte))
        .map(|&byte| char::from(byte))
        .collect();
    let statement = format!(
        "{}{}\n{margin}",
        if margin.len() == line.len() { "" } else { "\n" },
        pen.indented(&code, &margin)
    );
    // C++ needs its declarations first. Elsewhere attributes and comments belong to the item that follows them.
    let top = ancestors(next).find(|node| node.parent() == Some(source.root()))?;
    let at = if program.language() == Language::Cpp {
        top.start_byte()
    } else {
        source.bytes.len()
    };
    let lead = if source.bytes[..at].last().is_none_or(|&byte| byte == b'\n') {
        ""
    } else {
        "\n"
    };
    let declarations = pen.indented(&pen.declarations(), "");
    let declared = (!declarations.is_empty()).then(|| (at..at, format!("{lead}{declarations}\n")));
    Some(
        Patch::new(
            "",
            declared
                .into_iter()
                .chain([(next.start_byte()..next.start_byte(), statement)]),
        )
        .apply(source.bytes),
    )
}

/// Each statement that another can go before, with its function.
fn sites<'t>(
    source: &'t Source,
    dialect: &'t Dialect,
) -> impl Iterator<Item = (Node<'t>, Node<'t>)> {
    let within = move |block: Node<'t>| {
        let function = ancestors(block).find(|node| dialect.is_function(*node))?;
        let (head, body) = source.text(function).split_once('{')?;
        // A constant function may do little, and in Swift one that is a lone expression returns that.
        let is_closed = function.has_error()
            || head.contains("const fn")
            || head.contains("constexpr")
            || (head.contains("func ") && head.contains("->") && !body.contains("return"));
        let is_fixed = ancestors(block)
            .take_while(|node| *node != function)
            .any(|node| ["const_item", "const_block", "lambda_literal"].contains(&node.kind()));
        let is_switch = block.parent()?.kind() == "switch_statement";
        (!is_closed && !is_fixed && !is_switch).then(|| {
            children(block)
                .into_iter()
                .map(move |next| (function, next))
        })
    };
    let follows_attribute = |next: &Node| {
        next.prev_named_sibling()
            .is_some_and(|before| before.kind() == "attribute_item")
    };
    let blocks = source
        .nodes()
        .filter(|node| dialect.blocks.contains(&node.kind()))
        .take(2000);
    blocks
        .filter_map(within)
        .flatten()
        .filter(move |(_, next)| {
            !next.kind().contains("comment")
                && !next.kind().contains("label")
                && !follows_attribute(next)
        })
}
