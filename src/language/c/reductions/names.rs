//! Where each name is declared and used. Scopes are ignored: a compile catches what that gets wrong.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use crate::language::c::{Source, driver, fields, is_library_function, types};
use crate::language::patch::Patch;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Function,
    Type,
    Variable,
    Label,
}

#[derive(Debug, Clone, Copy)]
pub struct Mention<'t> {
    pub name: &'t str,
    pub node: Node<'t>,
    pub declares: Option<Role>,
}

pub struct Names<'t> {
    /// In the order of the source.
    all: Vec<Mention<'t>>,
    declarations: Vec<Mention<'t>>,
    by_name: HashMap<&'t str, Vec<Mention<'t>>>,
}

impl<'t> Names<'t> {
    pub fn of(source: &'t Source) -> Self {
        let (mut roles, mut all) = (HashMap::new(), Vec::new());
        for node in source.nodes() {
            roles.extend(
                declared_by(node)
                    .into_iter()
                    .map(|(name, role)| (name.id(), role)),
            );
            let is_name = node.kind().ends_with("identifier") || node.kind() == "primitive_type";
            if is_name && node.child_count() == 0 {
                all.push(Mention {
                    name: source.text(node),
                    node,
                    declares: roles.remove(&node.id()),
                });
            }
        }
        let mut by_name: HashMap<&str, Vec<Mention>> = HashMap::new();
        all.iter()
            .for_each(|mention| by_name.entry(mention.name).or_default().push(*mention));
        Self {
            declarations: all
                .iter()
                .copied()
                .filter(|mention| mention.declares.is_some())
                .collect(),
            all,
            by_name,
        }
    }

    pub fn within(&self, range: &Range<usize>) -> &[Mention<'t>] {
        within(&self.all, range)
    }

    pub fn declared_within(&self, range: &Range<usize>) -> &[Mention<'t>] {
        within(&self.declarations, range)
    }

    pub fn mentions(&self, name: &str) -> &[Mention<'t>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn uses(
        &self,
        name: &str,
        range: &Range<usize>,
    ) -> impl Iterator<Item = Node<'t>> + use<'_, 't> {
        within(self.mentions(name), range)
            .iter()
            .filter(|mention| mention.declares.is_none())
            .map(|used| used.node)
    }

    /// Whether the patch removes every declaration of a name that is still used.
    pub fn is_orphaned_by(&self, patch: &Patch) -> bool {
        let ranges: Vec<&Range<usize>> = patch.ranges().collect();
        let is_kept = |mention: &&Mention| {
            let at = mention.node.start_byte();
            ranges
                .get(ranges.partition_point(|range| range.end <= at))
                .is_none_or(|range| !range.contains(&at))
        };
        let mut seen = HashSet::new();
        let removed = ranges.iter().flat_map(|range| self.declared_within(range));
        // A header may declare these too.
        let is_ours = |gone: &&Mention| {
            gone.node.kind() != "primitive_type" && !is_library_function(gone.name)
        };
        removed
            .filter(is_ours)
            .filter(|gone| seen.insert(gone.name))
            .any(|gone| {
                let mut kept = self.mentions(gone.name).iter().filter(is_kept).peekable();
                kept.peek().is_some() && kept.all(|mention| mention.declares.is_none())
            })
    }
}

fn within<'a, 't>(mentions: &'a [Mention<'t>], range: &Range<usize>) -> &'a [Mention<'t>] {
    let before = |at: usize| mentions.partition_point(|mention| mention.node.start_byte() < at);
    &mentions[before(range.start)..before(range.end)]
}

fn declared_by(node: Node<'_>) -> Vec<(Node<'_>, Role)> {
    let named = |field, role| {
        node.child_by_field_name(field)
            .map(|name| (name, role))
            .into_iter()
            .collect()
    };
    match node.kind() {
        "declaration"
        | "function_definition"
        | "parameter_declaration"
        | "field_declaration"
        | "type_definition" => {
            let one = |declarator| {
                let name = types::declared_name(declarator)?;
                let role = match types::own_parameters(declarator) {
                    _ if node.kind() == "type_definition" => Role::Type,
                    Some(_) => Role::Function,
                    None => Role::Variable,
                };
                Some((name, role))
            };
            fields(node, "declarator")
                .into_iter()
                .filter_map(one)
                .collect()
        }
        "struct_specifier" | "union_specifier" | "enum_specifier" | "class_specifier"
            if node.child_by_field_name("body").is_some() =>
        {
            named("name", Role::Type)
        }
        "enumerator" => named("name", Role::Variable),
        "labeled_statement" => named("label", Role::Label),
        _ => Vec::new(),
    }
}

/// Short names in the order of the source, so that two programs of one form end as one text.
pub fn rename(source: &Source, names: &Names) -> Vec<Patch> {
    // The driver and the compilers read something into these.
    let is_parameter = |mention: &Mention| {
        mention
            .node
            .parent()
            .is_some_and(|parent| parent.kind() == "parameter_declaration")
    };
    let is_fixed = |name: &str| {
        ["main", "i", "j", "k"].contains(&name)
            || is_library_function(name)
            || (driver::COUNTS.contains(&name) && names.mentions(name).iter().any(is_parameter))
    };
    let mut seen = HashSet::new();
    let own: Vec<&Mention> = names
        .declarations
        .iter()
        .filter(|declared| declared.node.kind() != "primitive_type" && !is_fixed(declared.name))
        .filter(|declared| seen.insert(declared.name))
        .collect();
    let (mut taken, mut edits) = (HashSet::new(), Vec::new());
    for declared in own {
        let stems = match declared.declares {
            Some(Role::Function) => "fgh",
            Some(Role::Type) => "STUV",
            Some(Role::Label) => "L",
            _ => "abcdepqrstuvwxyz",
        };
        let numbered =
            (1..).flat_map(|round| stems.chars().map(move |stem| format!("{stem}{round}")));
        let is_free = |name: &String| {
            (seen.contains(name.as_str()) || names.mentions(name).is_empty())
                && !taken.contains(name)
        };
        let name = stems
            .chars()
            .map(String::from)
            .chain(numbered)
            .find(is_free)
            .unwrap_or_default();
        edits.extend(
            names
                .mentions(declared.name)
                .iter()
                .map(|mention| (mention.node.byte_range(), name.clone())),
        );
        taken.insert(name);
    }
    // The whole text is one edit, since every declaration goes and another comes.
    let renamed = Patch::new("", edits).apply(source.bytes);
    if renamed == source.bytes {
        Vec::new()
    } else {
        vec![Patch::new("rename", [(0..source.bytes.len(), renamed)])]
    }
}
