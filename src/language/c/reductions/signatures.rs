//! Changes the heads of functions: their names, their parameters and their results.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::functions::{Call, Function, named};
use super::names::Names;
use super::ranges::{with_blanks, with_comma};
use super::rename::rename;
use super::replace_file;
use crate::language::c::{Source, descendants, fields, function_name, types};
use crate::language::patch::{Edit, Patch, edited};
use crate::language::syntax::children_of_kind;

/// What `main` is renamed to.
const ENTRY: &str = "entry";
/// A larger source keeps its `main`.
const MAX_BYTES_TO_RENAME_MAIN: usize = 8 << 10;

/// Removes a parameter that is not used, or makes a function return nothing.
pub fn simplify(source: &Source, names: &Names) -> Vec<Patch> {
    let functions = Function::all(source);
    let function_names: BTreeSet<&str> = functions.iter().map(|function| function.name).collect();

    let mut patches = Vec::new();
    for name in function_names {
        let declarations: Vec<&Function> = named(&functions, name).collect();
        let calls = Call::all_of(names, name);
        patches.extend(remove_parameters(names, &declarations, &calls));
        if name != "main" {
            patches.extend(remove_result(source, &declarations));
        }
    }
    patches
}

/// One patch for each unused parameter, which removes it and its argument in every call.
fn remove_parameters(names: &Names, declarations: &[&Function], calls: &[Call]) -> Vec<Patch> {
    let parameter_lists = declarations.iter().map(|function| &function.parameters);
    let argument_lists = calls.iter().map(|call| &call.arguments);
    let all_lists = parameter_lists.clone().chain(argument_lists.clone());
    let longest = all_lists.map(Vec::len).max().unwrap_or(0);

    let mut patches = Vec::new();
    for position in 0..longest {
        let is_used = declarations
            .iter()
            .any(|function| uses_parameter(names, function, position));
        if is_used {
            continue;
        }

        let parameters = parameter_lists
            .clone()
            .filter_map(|list| remove_from_list(list, position, "void"));
        let arguments = argument_lists
            .clone()
            .filter_map(|list| remove_from_list(list, position, ""));
        patches.push(Patch::new("parameter", parameters.chain(arguments)));
    }
    patches
}

fn uses_parameter(names: &Names, function: &Function, position: usize) -> bool {
    let Some(body) = function.body else {
        return false;
    };
    let parameter = function.parameters.get(position);
    parameter.is_some_and(|&parameter| names.is_declaration_used(parameter, &body.byte_range()))
}

/// Removes one item of a list. If it is the only one, `when_empty` takes its place.
fn remove_from_list(
    list: &[Node],
    position: usize,
    when_empty: &'static str,
) -> Option<Edit<&'static str>> {
    if position >= list.len() {
        return None;
    }
    let replacement = if list.len() == 1 { when_empty } else { "" };
    Some((with_comma(list, position..position + 1), replacement))
}

/// `int f(void) { return g(); }` becomes `void f(void) { g(); }`.
fn remove_result(source: &Source, declarations: &[&Function]) -> Option<Patch> {
    let result_types: Vec<_> = declarations
        .iter()
        .filter_map(|function| make_void(source, function))
        .collect();
    if result_types.is_empty() {
        return None;
    }

    let return_keywords = declarations
        .iter()
        .filter_map(|function| function.body)
        .flat_map(descendants)
        .filter(|node| node.kind() == "return")
        .map(|keyword| (keyword.byte_range(), ""));
    Some(Patch::new("result", return_keywords.chain(result_types)))
}

/// Replaces the result's type and any stars before the name, unless it is `void` already.
fn make_void(source: &Source, function: &Function) -> Option<Edit<&'static str>> {
    let specifier = function.node.child_by_field_name("type")?;
    let name = function_name(function.node)?;
    let result_type = specifier.start_byte()..name.start_byte();

    let is_void = source.bytes.get(result_type.clone())?.trim_ascii() == b"void";
    (!is_void).then_some((result_type, "void "))
}

/// `int (f)(void)` becomes `int f(void)`, which the other passes take for a function.
pub fn unbracket_names(source: &Source, _: &Names) -> Vec<Patch> {
    let unbracket = |brackets: Node| {
        let name = brackets
            .named_child(0)
            .filter(|inner| inner.kind() == "identifier")?;
        let text = format!(" {}", source.text(name));
        Some((brackets.byte_range(), text))
    };

    let edits: Vec<_> = source
        .nodes_of_kind("parenthesized_declarator")
        .filter_map(unbracket)
        .collect();
    if edits.is_empty() {
        return Vec::new();
    }
    vec![replace_file(
        "brackets",
        source.bytes,
        edited(source.bytes, edits),
    )]
}

/// Renames `main`, since compilers treat it apart and a program that has it can't share a batch.
pub fn rename_main(source: &Source, names: &Names) -> Vec<Patch> {
    if source.bytes.len() > MAX_BYTES_TO_RENAME_MAIN {
        return Vec::new();
    }
    Vec::from_iter(rename("main", source, names, ["main", ENTRY]))
}

/// Gives definitions in the style of K&R a prototype, which the other passes and the driver can
/// read: `int f(a) char *a; { ... }` becomes `int f(char *a) { ... }`.
pub fn modernise(source: &Source, _: &Names) -> Vec<Patch> {
    let edits: Vec<_> = Function::all(source)
        .iter()
        .filter(|function| function.is_definition())
        .filter_map(|function| move_types_into_list(source, function))
        .flatten()
        .collect();
    if edits.is_empty() {
        return Vec::new();
    }

    let modern = edited(source.bytes, edits);
    vec![replace_file("prototype", source.bytes, modern)]
}

/// The edits for one function, if each of its parameters is declared before its body.
fn move_types_into_list(source: &Source, function: &Function) -> Option<Vec<Edit<String>>> {
    let declarations = children_of_kind(function.node, "declaration");

    let mut edits = Vec::new();
    for &parameter in &function.parameters {
        let name = source.text(parameter);
        let with_type = declarations
            .iter()
            .find_map(|&declaration| declaration_of(source, name, declaration))?;
        edits.push((parameter.byte_range(), with_type));
    }
    for declaration in declarations {
        edits.push((with_blanks(source, declaration), String::new()));
    }
    Some(edits)
}

/// The declaration of `name` alone: for `b` in `int a, *b;` it is `int *b`.
fn declaration_of(source: &Source, name: &str, declaration: Node) -> Option<String> {
    let declarators = fields(declaration, "declarator");
    let declarator = declarators.iter().find(|&&declarator| {
        types::declared_name(declarator).is_some_and(|declared| source.text(declared) == name)
    })?;

    let specifiers = &source.bytes[declaration.start_byte()..declarators.first()?.start_byte()];
    Some(String::from_utf8_lossy(specifiers).into_owned() + source.text(*declarator))
}
