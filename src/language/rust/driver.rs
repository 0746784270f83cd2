//! Writes a driver that calls the exported functions of programs in Rust, and prints what they give.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::domain::Program;
use crate::language::syntax::{Source, children};

/// How many inputs a driver can make for a program.
pub const INPUTS: usize = 8;

/// The end of every driver. It makes the inputs, and hands each run to `call`.
const RUNTIME: &str = include_str!("runtime.rs.txt");

/// A type that the runtime can make and print, and that is the same in any crate.
static PLAIN_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:\b(?:[iu](?:8|16|32|64|128|size)|bool|Option|\d+)\b|[\[\]<>(),; ])+$";
    Regex::new(pattern).expect("a fixed pattern")
});

/// The part of a driver that is for one program.
pub struct Part {
    declarations: String,
    calls: String,
}

/// The argument that makes a driver call one of its programs on one input.
pub fn run_name(program: usize, input: usize) -> String {
    format!("{program}.{input}")
}

/// `None` if no exported function has types that the driver can make. `symbol` gives the name that
/// a function has in the object.
pub fn part(program: &Program, symbol: impl Fn(&str) -> String) -> Option<Part> {
    let source = Source::of(program)?;
    let exported = children(source.root())
        .into_iter()
        .filter(|&item| is_exported(&source, item));

    let parts: Vec<Part> = exported
        .filter_map(|function| part_for(&source, function, &symbol))
        .collect();
    (!parts.is_empty()).then(|| Part {
        declarations: parts
            .iter()
            .map(|part| part.declarations.as_str())
            .collect(),
        calls: parts.iter().map(|part| part.calls.as_str()).collect(),
    })
}

/// One driver for some numbered programs.
pub fn join(parts: &[(usize, Part)]) -> String {
    let mut text = String::from(
        "#![no_main]\n\nunsafe fn call(program: usize, values: &mut Values, seen: &mut String) {\n    match program {\n",
    );
    for (
        number,
        Part {
            declarations,
            calls,
        },
    ) in parts
    {
        text += &format!("        {number} => {{\n{declarations}{calls}        }}\n");
    }
    text + "        _ => {}\n    }\n}\n\n" + RUNTIME
}

fn is_exported(source: &Source, item: Node) -> bool {
    let earlier = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    let attributes: Vec<&str> = earlier
        .take_while(|node| node.kind() == "attribute_item")
        .map(|node| source.text(node))
        .collect();

    // The others may change how it is called, or whether it is there.
    let is_harmless = |text: &&str| {
        ["no_mangle", "inline", "allow", "cold"]
            .iter()
            .any(|word| text.contains(word))
    };
    item.kind() == "function_item"
        && attributes.iter().any(|text| text.contains("no_mangle"))
        && attributes.iter().all(is_harmless)
}

fn part_for(source: &Source, function: Node, symbol: impl Fn(&str) -> String) -> Option<Part> {
    let name = source.field_text(function, "name");
    let (before_name, _) = source.text(function).split_once("fn ")?;
    let convention = match before_name.trim_start_matches("pub").trim() {
        "" | "const" => "Rust",
        "extern \"C\"" => "C",
        _ => return None,
    };

    let result = match source.field_text(function, "return_type") {
        "" => "()",
        named => named,
    };
    if name == "main"
        || !PLAIN_TYPE.is_match(result)
        || function.child_by_field_name("type_parameters").is_some()
    {
        return None;
    }

    let mut declared = Vec::new();
    let mut arguments = Vec::new();
    let mut locals = String::new();
    let mut shown = String::from("result");
    for (number, parameter) in children(function.child_by_field_name("parameters")?)
        .into_iter()
        .enumerate()
    {
        let ty = source.field_text(parameter, "type");
        let (borrow, owned) = owner_of(ty)?;

        declared.push(format!("_: {ty}"));
        arguments.push(format!("{borrow}a{number}"));
        locals += &format!("            let mut a{number}: {owned} = Make::make(values);\n");
        shown += &format!(", &a{number}");
    }

    let symbol = symbol(name);
    let declared = declared.join(", ");
    let arguments = arguments.join(", ");
    Some(Part {
        declarations: format!(
            "            extern \"{convention}\" {{\n                #[link_name = \"{symbol}\"]\n                \
             fn tested_{name}({declared}) -> {result};\n            }}\n"
        ),
        calls: format!(
            "{locals}            let result = tested_{name}({arguments});\n            \
             *seen += &format!(\"{{:?}}\", ({shown}));\n"
        ),
    })
}

/// How a parameter of this type is borrowed, and the type of the variable that holds its value.
fn owner_of(ty: &str) -> Option<(&'static str, String)> {
    let (borrow, inner) = ["&mut ", "&", ""]
        .into_iter()
        .find_map(|borrow| Some((borrow, ty.strip_prefix(borrow)?.trim())))?;
    if borrow == "&" && inner == "str" {
        return Some((borrow, "String".to_owned()));
    }
    // The runtime makes no tuples.
    if !PLAIN_TYPE.is_match(inner) || inner.contains('(') {
        return None;
    }

    let element = inner
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    let after_element = |element: &&str| element.rsplit(']').next().unwrap_or_default().to_owned();
    let owned = match element.filter(|element| !after_element(element).contains(';')) {
        Some(element) => format!("Vec<{element}>"),
        None => inner.to_owned(),
    };
    Some((borrow, owned))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Language, Origin};

    #[test]
    fn a_borrowed_parameter_gets_an_owner() {
        for (ty, expected) in [
            ("u8", Some(("", "u8"))),
            ("&[u32]", Some(("&", "Vec<u32>"))),
            ("&[[u8; 2]]", Some(("&", "Vec<[u8; 2]>"))),
            ("&mut [u16; 8]", Some(("&mut ", "[u16; 8]"))),
            ("&str", Some(("&", "String"))),
            ("f32", None),
            ("&Pair", None),
            ("fn(u32) -> u32", None),
        ] {
            let owner = owner_of(ty);
            assert_eq!(
                owner
                    .as_ref()
                    .map(|(borrow, owned)| (*borrow, owned.as_str())),
                expected,
                "{ty}"
            );
        }
    }

    #[test]
    fn only_a_plain_exported_function_is_called() {
        let is_called = |source: &str| {
            let program = Program::single(Language::Rust, source, Origin::default());
            part(&program, str::to_owned).is_some()
        };

        assert!(is_called(
            "#[unsafe(no_mangle)]\n#[inline(never)]\npub fn f(mut a: u8) {}"
        ));
        assert!(!is_called("pub fn f(a: u8) {}"));
        assert!(!is_called("#[no_mangle]\npub unsafe fn f(a: u8) {}"));
        assert!(!is_called(
            "#[cfg(windows)]\n#[no_mangle]\npub fn f(a: u8) {}"
        ));
        assert!(!is_called(
            "#[no_mangle]\npub fn f(a: u8) -> Own { Own(a) }"
        ));
    }
}
