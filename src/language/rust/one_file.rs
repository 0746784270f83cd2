//! Turns a crate into one file that compiles alone, and that exports one of its functions.

use std::fs;
use std::ops::Range;
use std::path::Path;

use tree_sitter::Node;

use crate::domain::Language;
use crate::language::LARGEST_SOURCE;
use crate::language::syntax::{Source, ancestors, children, descendants};

/// Links can lead a crate's modules round in a circle.
const DEEPEST_MODULE: usize = 16;

/// The crate's root file, with the text of each module in place of its `mod name;`. A module whose
/// file is not where its name says is left empty.
pub fn with_modules(root: &Path) -> Option<String> {
    let mut room = LARGEST_SOURCE;
    read_module(root, root.parent()?, 0, &mut room)
}

/// `folder` is where the files of this one's modules are.
fn read_module(file: &Path, folder: &Path, depth: usize, room: &mut usize) -> Option<String> {
    let size = usize::try_from(file.metadata().ok()?.len()).ok()?;
    *room = room.checked_sub(size).filter(|_| depth <= DEEPEST_MODULE)?;

    let text = fs::read_to_string(file).ok()?;
    let text = text.trim_start_matches('\u{feff}');
    let source = parse(text)?;

    let mut edits = Vec::new();
    for module in source.nodes_of_kind("mod_item") {
        if module.child_by_field_name("body").is_some() {
            continue;
        }
        let mut own_folder = folder.to_owned();
        own_folder.extend(modules_around(&source, module));
        own_folder.push(source.field_text(module, "name").trim_start_matches("r#"));

        let files = [own_folder.with_extension("rs"), own_folder.join("mod.rs")];
        let body = files
            .iter()
            .find_map(|file| read_module(file, &own_folder, depth + 1, room));

        let semicolon = module.child(module.child_count().checked_sub(1)?)?;
        edits.push((
            semicolon.byte_range(),
            format!(" {{\n{}\n}}", body.unwrap_or_default()),
        ));
    }
    Some(apply(text, edits))
}

/// The text without the items that hold these lines, which count from 1.
pub fn without_items_at(text: &str, lines: &[usize]) -> String {
    let Some(source) = parse(text) else {
        return text.to_owned();
    };

    let items = lines
        .iter()
        .filter_map(|line| item_at(source.root(), line.checked_sub(1)?));
    apply(
        text,
        items
            .map(|item| (with_attributes(item), String::new()))
            .collect(),
    )
}

/// The innermost item of a file, a module or an `impl` that holds a row.
fn item_at(list: Node<'_>, row: usize) -> Option<Node<'_>> {
    let holds_row =
        |node: &Node| (node.start_position().row..=node.end_position().row).contains(&row);

    let mut item = children(list).into_iter().find(holds_row)?;
    while let Some(body) = item
        .child_by_field_name("body")
        .filter(|body| body.kind() == "declaration_list")
        && let Some(inner) = children(body).into_iter().find(holds_row)
    {
        item = inner;
    }
    Some(item)
}

/// What stands before an item would otherwise pass to the next one.
fn with_attributes(item: Node) -> Range<usize> {
    if item.kind() == "attribute_item" {
        return item.byte_range();
    }

    let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    let own = before
        .take_while(|node| node.kind() == "attribute_item" || node.kind().ends_with("comment"));
    own.last().unwrap_or(item).start_byte()..item.end_byte()
}

/// The text with the function of this short name exported under that name. Only edition 2024 and later
/// call that unsafe.
pub fn exporting(text: &str, name: &str, is_unsafe: bool) -> Option<String> {
    let source = parse(text)?;
    let words: Vec<&str> = name
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
        .collect();

    let all = source.nodes_of_kind("function_item");
    let mut functions: Vec<Node> = all
        .filter(|function| is_named(&source, *function, &words))
        .collect();

    // Types of one name are told by their modules. What `cfg` chooses among is all in one.
    if functions.len() > 1 {
        functions.retain(|function| {
            let modules = modules_around(&source, *function);
            words[1..].starts_with(&modules)
                && words
                    .get(modules.len() + 1)
                    .is_some_and(|next| !is_module(&source, next))
        });
    }
    if functions.is_empty() {
        return None;
    }

    let attribute = match (words.len(), is_unsafe) {
        // Only a function that is exported already has no crate in its name.
        (1, _) => String::new(),
        (_, true) => format!("#[unsafe(export_name = {name:?})]\n"),
        (_, false) => format!("#[export_name = {name:?}]\n"),
    };
    let starts = functions.iter().map(Node::start_byte);
    Some(apply(
        text,
        starts
            .map(|start| (start..start, attribute.clone()))
            .collect(),
    ))
}

fn is_module(source: &Source, name: &str) -> bool {
    let mut modules = source.nodes_of_kind("mod_item");
    modules.any(|module| source.field_text(module, "name") == name)
}

/// A method's name has its type and its trait, and any other function's has its crate and its modules.
fn is_named(source: &Source, function: Node, words: &[&str]) -> bool {
    let Some((&last, path)) = words.split_last() else {
        return false;
    };
    if source.field_text(function, "name") != last {
        return false;
    }

    let Some(block) = ancestors(function).find(|node| node.kind() == "impl_item") else {
        return path.is_empty() || path[1..] == modules_around(source, function);
    };
    let is_in_path = |field: &str| {
        block.child_by_field_name(field).is_none_or(|node| {
            let name = descendants(node)
                .find(|part| matches!(part.kind(), "type_identifier" | "primitive_type"));
            name.is_some_and(|name| path.contains(&source.text(name)))
        })
    };
    is_in_path("type") && is_in_path("trait")
}

/// The outermost comes first.
fn modules_around<'a>(source: &Source<'a>, node: Node) -> Vec<&'a str> {
    let modules = ancestors(node).filter(|node| node.kind() == "mod_item");

    let mut names: Vec<&str> = modules
        .map(|module| source.field_text(module, "name"))
        .collect();
    names.reverse();
    names
}

fn parse(text: &str) -> Option<Source<'_>> {
    Source::parse_as(Language::Rust, text.as_bytes())
}

/// An edit within an earlier one is dropped.
fn apply(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));

    let mut edited = String::new();
    let mut done = 0;
    for (range, new) in edits {
        if let Some(before) = text.get(done..range.start) {
            edited += before;
            edited += &new;
            done = range.end;
        }
    }
    edited + text.get(done..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_are_found_in_both_layouts_and_a_missing_one_is_empty() {
        let folder = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("main.rs", "mod a; mod outer { pub mod b; } mod lost;"),
            ("a.rs", "mod deep;"),
            ("a/deep.rs", "fn one() {}"),
            ("outer/b/mod.rs", "fn two() {} // last"),
        ] {
            let path = folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        assert_eq!(
            with_modules(&folder.path().join("main.rs")).unwrap(),
            "mod a {\nmod deep {\nfn one() {}\n}\n} mod outer { pub mod b {\nfn two() {} // last\n} } mod lost {\n\n}"
        );
    }

    #[test]
    fn an_error_costs_only_its_own_item() {
        let text =
            "use other::X;\nimpl A {\n/// Doc.\n#[inline]\nfn bad() {\nX\n}\nfn good() {}\n}\n";

        assert_eq!(
            without_items_at(text, &[1, 6, 6, 0, 99]),
            "\nimpl A {\n\nfn good() {}\n}\n"
        );
    }

    #[test]
    fn a_function_is_told_from_its_namesakes() {
        let text = "fn run() {} mod a { fn run() {} } impl B { fn run() {} } impl Go for C { fn run() {} } \
            mod spi { impl B { fn run() {} } }";

        for (name, before) in [
            ("app::run", ""),
            ("app::a::run", "mod a { "),
            ("app::B::run", "} impl B { "),
            ("app::spi::B::run", "spi { impl B { "),
            ("<app::C as app::Go>::run", "for C { "),
        ] {
            let expected = format!("{before}#[export_name = \"{name}\"]\nfn run");
            let exported = exporting(text, name, false).unwrap();

            assert!(exported.contains(&expected), "{name}");
            assert_eq!(exported.matches("export_name").count(), 1, "{name}");
        }
        assert_eq!(exporting(text, "app::b::run", false), None);
    }
}
