//! Where a statement can be added, and which variables it may use there.

use std::collections::HashSet;

use tree_sitter::Node;

use super::types::{self, Declared, Types};
use super::{Source, ancestors, children, descendants};

/// Only the first so many blocks of a function are searched for sites.
const MAX_BLOCKS: usize = 2000;
/// A function with one of these attributes must not be given side effects. The brackets tell the
/// attribute `const` from the qualifier.
const RESTRICTING_ATTRIBUTES: [&str; 3] = ["pure", "const))", "naked"];

/// A place between two statements of a block.
#[derive(Debug, Clone, Copy)]
pub struct Site<'t> {
    pub function: Node<'t>,
    /// The statement that follows, or the closing brace.
    pub next: Node<'t>,
}

#[derive(Debug, Clone)]
pub struct Variable {
    pub declared: Declared,
    /// Whether the variable surely has a value.
    pub is_initialised: bool,
}

/// The functions that parsed whole, and that may be given side effects.
pub fn functions<'t>(source: &'t Source) -> Vec<Node<'t>> {
    source
        .nodes_of_kind("function_definition")
        .filter(|&function| is_at_file_scope(function))
        .filter(|&function| !function.has_error() && !is_restricted(source, function))
        .collect()
}

fn is_at_file_scope(function: Node) -> bool {
    let parent = parent_kind(function);
    parent == "translation_unit" || parent.starts_with("preproc_")
}

fn is_restricted(source: &Source, function: Node) -> bool {
    let Some(body) = function.child_by_field_name("body") else {
        return false;
    };

    let head = String::from_utf8_lossy(&source.bytes[function.start_byte()..body.start_byte()]);
    let has_attribute = |attribute: &&str| head.contains(attribute);
    head.contains("__attribute__") && RESTRICTING_ATTRIBUTES.iter().any(has_attribute)
}

/// The places in `function` that control can reach from the statement before.
pub fn sites(function: Node<'_>) -> Vec<Site<'_>> {
    let blocks = descendants(function)
        .filter(|node| node.kind() == "compound_statement")
        .take(MAX_BLOCKS)
        .filter(|&block| is_ordinary_block(block));

    let mut sites = Vec::new();
    for block in blocks {
        let closing_brace = block.child(block.child_count().saturating_sub(1));
        let mut is_blocked = false;
        for next in children(block).into_iter().chain(closing_brace) {
            if !is_blocked && !next.kind().starts_with("preproc") {
                sites.push(Site { function, next });
            }
            is_blocked = blocks_next_site(next);
        }
    }
    sites
}

/// The body of a `switch` holds cases, and the block of a statement expression has a value.
fn is_ordinary_block(block: Node) -> bool {
    match parent_kind(block) {
        "switch_statement" => false,
        "function_definition" | "else_clause" => true,
        parent => parent.ends_with("_statement"),
    }
}

/// Nothing runs after a jump, and a `#pragma` must stay next to the statement that it is for.
fn blocks_next_site(statement: Node) -> bool {
    matches!(
        statement.kind(),
        "return_statement"
            | "break_statement"
            | "continue_statement"
            | "goto_statement"
            | "preproc_call"
    )
}

fn parent_kind(node: Node<'_>) -> &str {
    node.parent().map_or("", |parent| parent.kind())
}

/// What each name means just before `place`, the innermost first.
pub fn variables(source: &Source, types: &Types, function: Node, place: Node) -> Vec<Variable> {
    // A jump can pass over an initialiser.
    let has_goto = descendants(function).any(|node| node.kind() == "goto_statement");

    let mut seen_names = HashSet::new();
    let mut variables = Vec::new();
    for scope in ancestors(place) {
        // The scope of a function holds its parameters, and any scope around that holds globals.
        let holds_locals = scope.kind() != "function_definition" && !encloses(scope, function);

        for declaration in declarations_before(place, scope).into_iter().rev() {
            let always_has_value =
                !holds_locals || types::has_storage(source, declaration.node, "static");
            let surely_ran = !declaration.is_in_case && !has_goto;

            for (declarator, declared) in types.declarators(declaration.node) {
                if declared.name.is_empty() || !seen_names.insert(declared.name.clone()) {
                    continue;
                }
                let has_initialiser = declarator.kind() == "init_declarator";
                variables.push(Variable {
                    declared,
                    is_initialised: always_has_value || (has_initialiser && surely_ran),
                });
            }
        }
    }
    variables
}

fn encloses(outer: Node, inner: Node) -> bool {
    outer.start_byte() <= inner.start_byte() && outer.end_byte() >= inner.end_byte()
}

struct Declaration<'t> {
    node: Node<'t>,
    /// What one case of a `switch` declares is in scope in the next, where it has no value.
    is_in_case: bool,
}

/// The declarations that `scope` itself brings into view at `place`.
fn declarations_before<'t>(place: Node, scope: Node<'t>) -> Vec<Declaration<'t>> {
    let earlier = match scope.child_by_field_name("declarator") {
        Some(declarator) if scope.kind() == "function_definition" => {
            types::parameter_nodes(declarator)
        }
        _ => children(scope)
            .into_iter()
            .filter(|node| node.end_byte() <= place.start_byte())
            .collect(),
    };

    let is_in_case = scope.kind() == "case_statement";
    let direct = earlier.iter().map(|&node| Declaration { node, is_in_case });
    let in_earlier_cases = earlier
        .iter()
        .filter(|node| node.kind() == "case_statement")
        .flat_map(|&case| children(case))
        .map(|node| Declaration {
            node,
            is_in_case: true,
        });

    direct
        .chain(in_earlier_cases)
        .filter(|candidate| candidate.node.kind().ends_with("declaration"))
        .collect()
}
