//! Gives short names in the order of the source, so that two programs of one form end as one text.

use std::collections::HashSet;

use super::names::{Mention, Names, Role};
use super::replace_file;
use crate::language::c::{Source, driver};
use crate::language::patch::{Patch, edited};
use crate::language::syntax::ancestors;

/// `main` has a meaning to compilers, and the usual loop counters are as plain as names get.
const KEPT_NAMES: [&str; 4] = ["main", "i", "j", "k"];

/// `int twice(int value)` becomes `int f(int a)`.
pub fn shorten_names(source: &Source, names: &Names) -> Vec<Patch> {
    let mut old_names = HashSet::new();
    let to_rename: Vec<&Mention> = names
        .declarations()
        .iter()
        .filter(|declared| can_rename(names, declared) && old_names.insert(declared.name))
        .collect();

    let mut new_names = HashSet::new();
    let mut edits = Vec::new();
    for declared in to_rename {
        let is_free = |name: &String| {
            let stays_in_source =
                !old_names.contains(name.as_str()) && !names.mentions(name).is_empty();
            !stays_in_source && !new_names.contains(name)
        };
        let new_name = short_names(declared.declares)
            .find(is_free)
            .unwrap_or_default();

        for mention in names.mentions(declared.name) {
            edits.push((mention.node.byte_range(), new_name.clone()));
        }
        new_names.insert(new_name);
    }

    let renamed = edited(source.bytes, edits);
    if renamed == source.bytes {
        return Vec::new();
    }
    vec![replace_file("rename", source.bytes, renamed)]
}

/// Gives every mention of `old` the name `new`. `None` if there is none, or `new` is taken.
pub fn rename(
    what: &'static str,
    source: &Source,
    names: &Names,
    [old, new]: [&str; 2],
) -> Option<Patch> {
    let mentions = names.mentions(old);
    if mentions.is_empty() || !names.mentions(new).is_empty() {
        return None;
    }

    let edits = mentions
        .iter()
        .map(|mention| (mention.node.byte_range(), new));
    Some(replace_file(
        what,
        source.bytes,
        edited(source.bytes, edits),
    ))
}

fn can_rename(names: &Names, declared: &Mention) -> bool {
    let name = declared.name;
    // The driver gives a parameter with a name such as `len` a value that fits the arrays.
    let is_count = driver::COUNTS.contains(&name) && names.mentions(name).iter().any(is_parameter);
    // A prototype that was cut from a system header has parameters such as `__stream`.
    let is_ours = is_in_parameter(declared) || !declared.is_standard();
    !is_count && !KEPT_NAMES.contains(&name) && is_ours
}

fn is_parameter(mention: &Mention) -> bool {
    let parent = mention.node.parent();
    parent.is_some_and(|parent| parent.kind() == "parameter_declaration")
}

/// As [`is_parameter`], but also behind stars or brackets.
fn is_in_parameter(mention: &Mention) -> bool {
    ancestors(mention.node).any(|node| node.kind() == "parameter_declaration")
}

/// An endless list of names for a role. For functions it is `f`, `g`, `h`, `f1`, `g1` and so on.
fn short_names(role: Option<Role>) -> impl Iterator<Item = String> {
    let letters = match role {
        Some(Role::Function) => "fgh",
        Some(Role::Type) => "STUV",
        Some(Role::Label) => "L",
        Some(Role::Variable) | None => "abcdepqrstuvwxyz",
    };

    let with_number = |number| {
        letters
            .chars()
            .map(move |letter| format!("{letter}{number}"))
    };
    let numbered = (1..).flat_map(with_number);
    letters.chars().map(String::from).chain(numbered)
}
