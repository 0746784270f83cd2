//! An index of where each name is declared and used.
//!
//! Scopes are ignored, since a compile catches any patch that this gets wrong.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use crate::language::c::{Source, fields, is_library_function, types};
use crate::language::patch::Patch;

/// Every mention of a name in a file. Each list is in the order of the source.
#[derive(Default)]
pub struct Names<'t> {
    all: Vec<Mention<'t>>,
    declarations: Vec<Mention<'t>>,
    by_name: HashMap<&'t str, Vec<Mention<'t>>>,
}

/// One occurrence of a name, which either declares it or uses it.
#[derive(Debug, Clone, Copy)]
pub struct Mention<'t> {
    pub name: &'t str,
    pub node: Node<'t>,
    pub declares: Option<Role>,
}

/// What a name is declared as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Function,
    Type,
    Variable,
    Label,
}

impl Mention<'_> {
    pub fn is_use(&self) -> bool {
        self.declares.is_none()
    }

    /// Whether the name is one like `size_t` or `memcpy`, which a header may declare too.
    pub fn is_standard(&self) -> bool {
        self.node.kind() == "primitive_type" || is_library_function(self.name)
    }
}

impl<'t> Names<'t> {
    pub fn of(source: &'t Source) -> Self {
        let mut names = Self::default();
        // The walk meets a declaration before the names in it, so their roles wait here by node.
        let mut pending_roles = HashMap::new();

        for node in source.nodes() {
            for (name, role) in declared_by(node) {
                pending_roles.insert(name.id(), role);
            }
            if is_name(node) {
                names.add(Mention {
                    name: source.text(node),
                    node,
                    declares: pending_roles.remove(&node.id()),
                });
            }
        }
        names
    }

    fn add(&mut self, mention: Mention<'t>) {
        self.all.push(mention);
        self.by_name.entry(mention.name).or_default().push(mention);
        if !mention.is_use() {
            self.declarations.push(mention);
        }
    }

    pub fn mentions(&self, name: &str) -> &[Mention<'t>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn mentions_within(&self, range: &Range<usize>) -> &[Mention<'t>] {
        within(&self.all, range)
    }

    pub fn declarations(&self) -> &[Mention<'t>] {
        &self.declarations
    }

    pub fn declarations_within(&self, range: &Range<usize>) -> &[Mention<'t>] {
        within(&self.declarations, range)
    }

    pub fn uses_within(
        &self,
        name: &str,
        range: &Range<usize>,
    ) -> impl Iterator<Item = Node<'t>> + use<'_, 't> {
        within(self.mentions(name), range)
            .iter()
            .filter(|mention| mention.is_use())
            .map(|mention| mention.node)
    }

    pub fn is_used_within(&self, name: &str, range: &Range<usize>) -> bool {
        self.uses_within(name, range).next().is_some()
    }

    /// Whether anything that `declaration` declares is used within `range`.
    pub fn is_declaration_used(&self, declaration: Node, range: &Range<usize>) -> bool {
        self.declarations_within(&declaration.byte_range())
            .iter()
            .any(|declared| self.is_used_within(declared.name, range))
    }

    /// Whether the patch removes every declaration of a name that is still used.
    pub fn is_any_left_undeclared_by(&self, patch: &Patch) -> bool {
        let mut checked = HashSet::new();
        patch
            .ranges()
            .flat_map(|range| self.declarations_within(range))
            .filter(|removed| !removed.is_standard() && checked.insert(removed.name))
            .any(|removed| self.is_left_undeclared_by(patch, removed.name))
    }

    fn is_left_undeclared_by(&self, patch: &Patch, name: &str) -> bool {
        let survives = |mention: &&Mention| {
            let start = mention.node.start_byte();
            !patch.touches(&(start..start + 1))
        };

        let mut survivors = self.mentions(name).iter().filter(survives).peekable();
        survivors.peek().is_some() && survivors.all(Mention::is_use)
    }
}

/// The mentions that start within `range`.
fn within<'a, 't>(mentions: &'a [Mention<'t>], range: &Range<usize>) -> &'a [Mention<'t>] {
    let count_before =
        |offset: usize| mentions.partition_point(|mention| mention.node.start_byte() < offset);
    &mentions[count_before(range.start)..count_before(range.end)]
}

fn is_name(node: Node) -> bool {
    let has_kind_of_name = node.kind().ends_with("identifier") || node.kind() == "primitive_type";
    has_kind_of_name && node.child_count() == 0
}

/// The names that `node` itself declares.
fn declared_by(node: Node<'_>) -> Vec<(Node<'_>, Role)> {
    let name_in = |field, role| match node.child_by_field_name(field) {
        Some(name) => vec![(name, role)],
        None => Vec::new(),
    };

    match node.kind() {
        "declaration"
        | "function_definition"
        | "parameter_declaration"
        | "field_declaration"
        | "type_definition" => fields(node, "declarator")
            .into_iter()
            .filter_map(|declarator| name_and_role(node, declarator))
            .collect(),
        "struct_specifier" | "union_specifier" | "enum_specifier" | "class_specifier"
            if node.child_by_field_name("body").is_some() =>
        {
            name_in("name", Role::Type)
        }
        "enumerator" => name_in("name", Role::Variable),
        "labeled_statement" => name_in("label", Role::Label),
        _ => Vec::new(),
    }
}

fn name_and_role<'t>(declaration: Node, declarator: Node<'t>) -> Option<(Node<'t>, Role)> {
    let name = types::declared_name(declarator)?;
    let role = if declaration.kind() == "type_definition" {
        Role::Type
    } else if types::own_parameters(declarator).is_some() {
        Role::Function
    } else {
        Role::Variable
    };
    Some((name, role))
}
