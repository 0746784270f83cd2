//! Removing declarations and their parts, and simplifying types.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use tree_sitter::Node;

use super::names::{Names, Role};
use super::{with_blanks, with_comma};
use crate::language::c::{Source, children, descendants, fields, types};
use crate::language::patch::Patch;

/// Each may become one that is earlier here.
const PLAINEST: [&str; 5] = ["int", "unsigned", "char", "long", "short"];
/// With none of these left, the header can go.
const SPELT_OUT: [(&str, &str); 10] = [
    ("int8_t", "signed char"),
    ("uint8_t", "unsigned char"),
    ("int16_t", "short"),
    ("uint16_t", "unsigned short"),
    ("int32_t", "int"),
    ("uint32_t", "unsigned"),
    ("int64_t", "long long"),
    ("uint64_t", "unsigned long long"),
    ("size_t", "unsigned long"),
    ("bool", "_Bool"),
];

/// A function's definition, or one of its prototypes.
pub struct Head<'t> {
    pub item: Node<'t>,
    pub name: &'t str,
    pub parameters: Vec<Node<'t>>,
    pub body: Option<Node<'t>>,
}

pub fn heads<'t>(source: &'t Source) -> Vec<Head<'t>> {
    let head = |item: Node<'t>| {
        let declarator = item.child_by_field_name("declarator")?;
        let mut parameters = children(types::own_parameters(declarator)?);
        parameters.retain(|&parameter| source.text(parameter) != "void");
        let name = source.text(types::declared_name(declarator)?);
        Some(Head {
            item,
            name,
            parameters,
            body: item.child_by_field_name("body"),
        })
    };
    children(source.root())
        .into_iter()
        .filter(|item| item.kind() != "type_definition")
        .filter_map(head)
        .collect()
}

/// The calls of a function, each with its arguments.
pub fn calls<'t>(source: &Source, names: &Names<'t>, name: &str) -> Vec<(Node<'t>, Vec<Node<'t>>)> {
    let call = |used: Node<'t>| {
        let call = used
            .parent()
            .filter(|call| call.child_by_field_name("function") == Some(used))?;
        Some((call, children(call.child_by_field_name("arguments")?)))
    };
    names
        .uses(name, &(0..source.bytes.len()))
        .filter_map(call)
        .collect()
}

/// `static` and `inline`.
fn storage(item: Node) -> impl Iterator<Item = (Range<usize>, &'static str)> {
    let words = children(item)
        .into_iter()
        .filter(|child| child.kind() == "storage_class_specifier");
    words.map(|word| {
        (
            word.start_byte()
                ..word
                    .next_sibling()
                    .map_or(word.end_byte(), |next| next.start_byte()),
            "",
        )
    })
}

/// The file's items that nothing leads to from the definitions that `is_root` picks.
fn unreached(source: &Source, names: &Names, is_root: impl Fn(&Head) -> bool) -> Vec<Range<usize>> {
    let (items, heads) = (children(source.root()), heads(source));
    let functions: HashMap<usize, &Head> =
        heads.iter().map(|head| (head.item.id(), head)).collect();
    let mut declaring: HashMap<&str, Vec<Node>> = HashMap::new();
    let mut open: Vec<Node> = Vec::new();
    for &item in &items {
        let own: Vec<&str> = match functions.get(&item.id()) {
            Some(head) => vec![head.name],
            None => names
                .declared_within(&item.byte_range())
                .iter()
                .map(|declared| declared.name)
                .collect(),
        };
        let is_kept = functions
            .get(&item.id())
            .is_some_and(|head| head.body.is_some() && is_root(head));
        let is_plain = item.kind() == "declaration"
            || item.kind() == "type_definition"
            || item.kind().ends_with("_specifier");
        open.extend(
            (is_kept || own.is_empty() || !(is_plain || functions.contains_key(&item.id())))
                .then_some(item),
        );
        own.into_iter()
            .for_each(|name| declaring.entry(name).or_default().push(item));
    }
    let mut reached = HashSet::new();
    while let Some(item) = open.pop() {
        if reached.insert(item.id()) {
            let mentioned = names.within(&item.byte_range()).iter();
            open.extend(
                mentioned
                    .filter_map(|mention| declaring.remove(mention.name))
                    .flatten(),
            );
        }
    }
    items
        .into_iter()
        .filter(|item| !reached.contains(&item.id()))
        .map(|item| with_blanks(source, item, item))
        .collect()
}

/// All that nothing uses, at once: at file scope, and within functions.
pub fn unused(source: &Source, names: &Names) -> Vec<Patch> {
    let outer = unreached(source, names, |head| {
        !types::has_storage(source, head.item, "static")
    });
    let mut inner = Vec::new();
    for block in source
        .nodes()
        .filter(|node| node.kind() == "compound_statement")
    {
        let is_unused = |item: &Node| {
            let rest = item.end_byte()..block.end_byte();
            names
                .declared_within(&item.byte_range())
                .iter()
                .all(|own| names.uses(own.name, &rest).next().is_none())
        };
        let declarations = children(block)
            .into_iter()
            .filter(|item| item.kind() == "declaration");
        inner.extend(
            declarations
                .filter(is_unused)
                .map(|item| with_blanks(source, item, item)),
        );
    }
    vec![
        Patch::remove("unused", outer),
        Patch::remove("unused", inner),
    ]
}

/// Edits that leave a function only declared, as one from outside.
fn hollow<'a>(
    heads: &'a [Head],
    name: &'a str,
) -> impl Iterator<Item = (Range<usize>, &'static str)> + 'a {
    let own = heads.iter().filter(move |head| head.name == name);
    own.flat_map(|head| storage(head.item).chain(head.body.map(|body| (body.byte_range(), ";"))))
}

pub fn focus(source: &Source, names: &Names, function: &str) -> Vec<Patch> {
    let heads = heads(source);
    if !heads
        .iter()
        .any(|head| head.name == function && head.body.is_some())
    {
        return Vec::new();
    }
    let exported = heads
        .iter()
        .filter(|head| head.name == function)
        .flat_map(|head| storage(head.item));
    let rest = unreached(source, names, |head| head.name == function)
        .into_iter()
        .map(|range| (range, ""));
    let with_callees: Vec<_> = exported.chain(rest).collect();
    let others: BTreeSet<&str> = heads
        .iter()
        .map(|head| head.name)
        .filter(|&name| name != function)
        .collect();
    let alone = others
        .into_iter()
        .flat_map(|name| hollow(&heads, name))
        .chain(with_callees.clone());
    let patches = [
        Patch::new("focus", alone),
        Patch::new("focus", with_callees),
    ];
    patches
        .into_iter()
        .filter(|patch| !patch.is_empty())
        .collect()
}

/// A function loses its body, or is all that stays. A global loses its first value.
pub fn bodies(source: &Source, names: &Names) -> Vec<Patch> {
    /// Each focus reads the whole file.
    const FEW: usize = 16;
    let heads = heads(source);
    let defined: Vec<&Head> = heads.iter().filter(|head| head.body.is_some()).collect();
    let mut patches = Vec::new();
    for head in defined.iter().filter(|_| defined.len() > 1) {
        if names
            .uses(head.name, &(0..source.bytes.len()))
            .next()
            .is_some()
        {
            patches.push(Patch::new("body", hollow(&heads, head.name)));
        }
        patches.extend(
            (defined.len() <= FEW)
                .then(|| focus(source, names, head.name).pop())
                .flatten(),
        );
    }
    for declarator in children(source.root())
        .into_iter()
        .flat_map(|item| fields(item, "declarator"))
    {
        if let Some(inner) = declarator
            .child_by_field_name("declarator")
            .filter(|_| declarator.kind() == "init_declarator")
        {
            patches.push(Patch::hoist(
                "initialiser",
                declarator.byte_range(),
                inner.byte_range(),
            ));
        }
    }
    patches
}

/// A definition in the style of K&R gets a prototype, which the other passes and the driver can read.
pub fn old_style(source: &Source, _: &Names) -> Vec<Patch> {
    let modern = |head: &Head| {
        let declarations: Vec<Node> = children(head.item)
            .into_iter()
            .filter(|child| child.kind() == "declaration")
            .collect();
        let typed = |parameter: &Node| {
            declarations.iter().find_map(|&declaration| {
                let all = fields(declaration, "declarator");
                let is_its = |own: &&Node| {
                    types::declared_name(**own)
                        .is_some_and(|name| source.text(name) == source.text(*parameter))
                };
                let specifiers = &source.bytes[declaration.start_byte()..all.first()?.start_byte()];
                Some(
                    String::from_utf8_lossy(specifiers).into_owned()
                        + source.text(*all.iter().find(is_its)?),
                )
            })
        };
        let parameters = head
            .parameters
            .iter()
            .map(|parameter| Some((parameter.byte_range(), typed(parameter)?)));
        let removals = declarations.iter().map(|&declaration| {
            Some((with_blanks(source, declaration, declaration), String::new()))
        });
        parameters.chain(removals).collect::<Option<Vec<_>>>()
    };
    let edits = Patch::new(
        "",
        heads(source)
            .iter()
            .filter(|head| head.body.is_some())
            .filter_map(modern)
            .flatten(),
    );
    // The whole text is one edit, since declarations go and others come.
    (!edits.is_empty())
        .then(|| {
            Patch::new(
                "prototype",
                [(0..source.bytes.len(), edits.apply(source.bytes))],
            )
        })
        .into_iter()
        .collect()
}

/// Compilers treat `main` apart, and a program that has it can't share a batch.
pub fn without_main(source: &Source, names: &Names) -> Vec<Patch> {
    let renamed = Patch::new(
        "",
        names
            .mentions("main")
            .iter()
            .map(|main| (main.node.byte_range(), "entry")),
    );
    if renamed.is_empty() || !names.mentions("entry").is_empty() || source.bytes.len() > 8 << 10 {
        return Vec::new();
    }
    vec![Patch::new(
        "main",
        [(0..source.bytes.len(), renamed.apply(source.bytes))],
    )]
}

/// A parameter goes, with its argument in each call, or a function returns nothing.
pub fn signatures(source: &Source, names: &Names) -> Vec<Patch> {
    let (heads, mut patches) = (heads(source), Vec::new());
    for name in heads.iter().map(|head| head.name).collect::<BTreeSet<_>>() {
        let own: Vec<&Head> = heads.iter().filter(|head| head.name == name).collect();
        let calls = calls(source, names, name);
        let lists = own
            .iter()
            .map(|head| (&head.parameters, "void"))
            .chain(calls.iter().map(|(_, list)| (list, "")));
        for at in 0..lists.clone().map(|(list, _)| list.len()).max().unwrap_or(0) {
            let is_used = |head: &&Head| {
                let declared = head
                    .parameters
                    .get(at)
                    .map_or(&[][..], |own| names.declared_within(&own.byte_range()));
                let used = |body: Node| {
                    declared
                        .iter()
                        .any(|own| names.uses(own.name, &body.byte_range()).next().is_some())
                };
                head.body.is_some_and(used)
            };
            let edit = |(list, none): (&Vec<Node>, &'static str)| {
                (at < list.len()).then(|| {
                    (
                        with_comma(list, at..at + 1),
                        if list.len() == 1 { none } else { "" },
                    )
                })
            };
            patches.extend(
                (!own.iter().any(is_used))
                    .then(|| Patch::new("parameter", lists.clone().filter_map(edit))),
            );
        }
        let results = own.iter().filter_map(|head| {
            let (result, named) = (
                head.item.child_by_field_name("type")?,
                head.item.child_by_field_name("declarator")?,
            );
            let range = result.start_byte()..types::declared_name(named)?.start_byte();
            (source.bytes.get(range.clone())?.trim_ascii() != b"void").then_some((range, "void "))
        });
        let returns = own
            .iter()
            .filter_map(|head| head.body)
            .flat_map(descendants)
            .filter(|node| node.kind() == "return");
        let results: Vec<_> = results.collect();
        if !results.is_empty() && name != "main" {
            patches.push(Patch::new(
                "result",
                returns.map(|word| (word.byte_range(), "")).chain(results),
            ));
        }
    }
    patches
}

pub fn types(source: &Source, names: &Names) -> Vec<Patch> {
    let mut patches = Vec::new();
    for node in source.nodes() {
        match node.kind() {
            "type_qualifier"
            | "storage_class_specifier"
            | "attribute_specifier"
            | "attribute_declaration"
            | "bitfield_clause"
            | "base_class_clause"
            | "noexcept" => patches.push(Patch::remove("qualifier", [node.byte_range()])),
            "declaration"
            | "function_definition"
            | "parameter_declaration"
            | "field_declaration"
            | "type_descriptor" => {
                let Some(own) = node
                    .child_by_field_name("type")
                    .filter(|&own| source.text(own) != "void")
                else {
                    continue;
                };
                let is_scalar = ["primitive_type", "sized_type_specifier"].contains(&own.kind());
                let rank = PLAINEST.iter().position(|&plain| plain == source.text(own));
                let plainer =
                    &PLAINEST[..rank.unwrap_or(if is_scalar { PLAINEST.len() } else { 1 })];
                patches.extend(
                    plainer
                        .iter()
                        .map(|&plain| Patch::new("type", [(own.byte_range(), plain)])),
                );
            }
            _ => {}
        }
    }
    for (name, spelt) in SPELT_OUT.into_iter().filter(|(name, _)| {
        names
            .mentions(name)
            .iter()
            .all(|own| own.declares.is_none())
    }) {
        patches.push(Patch::new(
            "type",
            names
                .mentions(name)
                .iter()
                .map(|own| (own.node.byte_range(), spelt)),
        ));
    }
    // An array loses a dimension, or a pointer a star, wherever it is named.
    let variables = names
        .declared_within(&(0..source.bytes.len()))
        .iter()
        .filter(|own| own.declares == Some(Role::Variable));
    for name in variables.map(|own| own.name).collect::<BTreeSet<_>>() {
        let unwrapped = names.mentions(name).iter().map(|mention| {
            let (node, outer) = (mention.node, mention.node.parent()?);
            let wrappers = [
                "array_declarator",
                "pointer_declarator",
                "subscript_expression",
                "pointer_expression",
            ];
            let is_operand =
                outer.named_child(0) == Some(node) && !source.text(outer).starts_with('&');
            (wrappers.contains(&outer.kind()) && is_operand)
                .then(|| Patch::hoist("", outer.byte_range(), node.byte_range()))
        });
        if let Some(all) = unwrapped.collect::<Option<Vec<Patch>>>() {
            patches.push(Patch::remove(
                "scalar",
                all.iter().flat_map(Patch::ranges).cloned(),
            ));
        }
    }
    patches
}
