//! Where a statement can be added, and which variables it may use there.

use std::collections::HashSet;

use tree_sitter::Node;

use super::types::{self, Declared, Types};
use super::{Source, ancestors, children, descendants, fields};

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
    /// Whether it surely has a value.
    pub is_set: bool,
}

/// The functions that parsed whole, and that may be given side effects.
pub fn functions<'t>(source: &'t Source) -> Vec<Node<'t>> {
    let is_open = |function: &Node| {
        let head = function
            .child_by_field_name("body")
            .map_or(0, |body| body.start_byte());
        let head = String::from_utf8_lossy(
            source
                .bytes
                .get(function.start_byte()..head)
                .unwrap_or_default(),
        );
        !function.has_error()
            && !["pure", "const))", "naked"]
                .iter()
                .any(|promise| head.contains("__attribute__") && head.contains(promise))
    };
    let at_file_scope = |function: &Node| {
        function.parent().is_some_and(|parent| {
            parent.kind() == "translation_unit" || parent.kind().starts_with("preproc_")
        })
    };
    source
        .nodes()
        .filter(|node| node.kind() == "function_definition")
        .filter(at_file_scope)
        .filter(is_open)
        .collect()
}

/// The places in `function` that control can reach from the statement before.
pub fn sites(function: Node<'_>) -> Vec<Site<'_>> {
    let holds_statements = |block: &Node| {
        let parent = block.parent().map_or("", |parent| parent.kind());
        parent != "switch_statement"
            && (parent.ends_with("_statement")
                || ["function_definition", "else_clause"].contains(&parent))
    };
    let mut sites = Vec::new();
    for block in descendants(function)
        .filter(|node| node.kind() == "compound_statement")
        .take(2000)
        .filter(holds_statements)
    {
        let mut previous = "";
        for next in children(block)
            .into_iter()
            .chain(block.child(block.child_count().saturating_sub(1)))
        {
            let blocked = [
                "return_statement",
                "break_statement",
                "continue_statement",
                "goto_statement",
                "preproc_call",
            ]
            .contains(&previous);
            if !blocked && !next.kind().starts_with("preproc") {
                sites.push(Site { function, next });
            }
            previous = next.kind();
        }
    }
    sites
}

/// What each name means just before `place`, the innermost first.
pub fn variables(source: &Source, types: &Types, function: Node, place: Node) -> Vec<Variable> {
    // A jump can pass over an initialiser.
    let jumps = descendants(function).any(|node| node.kind() == "goto_statement");
    let (mut names, mut found) = (HashSet::new(), Vec::new());
    for scope in ancestors(place) {
        let is_function = scope.kind() == "function_definition";
        let is_outside = scope.start_byte() <= function.start_byte()
            && scope.end_byte() >= function.end_byte()
            && !is_function;
        let earlier = match scope.child_by_field_name("declarator") {
            Some(declarator) if is_function => types::parameter_nodes(declarator),
            _ => children(scope)
                .into_iter()
                .filter(|node| node.end_byte() <= place.start_byte())
                .collect(),
        };
        // What one case of a switch declares is in scope in the next, with no value.
        let nested = earlier
            .iter()
            .filter(|node| node.kind() == "case_statement")
            .flat_map(|&case| children(case));
        let declarations: Vec<(Node, bool)> = earlier
            .iter()
            .map(|&node| (node, scope.kind() != "case_statement"))
            .chain(nested.map(|node| (node, false)))
            .collect();
        for (declaration, is_passed) in declarations
            .into_iter()
            .rev()
            .filter(|(node, _)| node.kind().ends_with("declaration"))
        {
            for (declarator, declared) in fields(declaration, "declarator")
                .into_iter()
                .zip(types.declared(declaration))
            {
                let lasting =
                    is_outside || is_function || types::has_storage(source, declaration, "static");
                let is_set =
                    lasting || (declarator.kind() == "init_declarator" && is_passed && !jumps);
                if !declared.name.is_empty() && names.insert(declared.name.clone()) {
                    found.push(Variable { declared, is_set });
                }
            }
        }
    }
    found
}
