//! A driver for a program: a second file that calls its functions on a spread of inputs, supplies
//! what it only declares, and prints a hash of all that it does.
//!
//! The driver needs the program's types, so it holds a copy of the program, with the exported
//! names changed. Only the real program, compiled on its own, is called.

use std::collections::BTreeSet;
use std::fmt::Write;

use tree_sitter::Node;

use super::types::{self, Declared, Signature, Type, Types};
use super::{Source, children, fields, is_library_function};

/// The inputs below this keep signed parameters small, as most functions intend. The rest are extreme.
pub const MODEST_INPUTS: usize = 8;
pub const INPUTS: usize = 12;
/// A parameter with one of these names is given a length that fits the arrays.
pub const COUNTS: [&str; 6] = ["n", "len", "count", "size", "length", "num"];

const RUNTIME: &str = include_str!("driver.h");
/// How far pointers within inputs lead to more inputs before they are null.
const DEEPEST: usize = 3;
/// Records within records multiply the places that a driver must fill. Past so many, it gives up.
const MOST_PLACES: usize = 20_000;

/// One program's part of a driver.
pub struct Part {
    pub text: String,
    pub has_main: bool,
    /// Whether it defines anything that the program only declares.
    pub supplies: bool,
    /// Whether there is anything to call.
    pub can_run: bool,
}

/// The driver's source. Run with `PROGRAM:INPUT` arguments, it prints `PROGRAM:INPUT HASH` after each.
pub fn join(parts: &[(usize, &Part)]) -> String {
    let mut text = RUNTIME.to_owned();
    text.extend(parts.iter().map(|(_, part)| part.text.as_str()));
    if !parts.iter().any(|(_, part)| part.has_main) {
        let cases: String = parts
            .iter()
            .map(|(number, _)| format!("case {number}: bh_run{number}(); break;\n"))
            .collect();
        let _ = write!(
            text,
            "static void bh_run(int program) {{ switch (program) {{\n{cases}}} }}\nBH_MAIN\n"
        );
    }
    text
}

/// `linked` gives the symbol under which the linker knows one of the program's names.
pub fn part(bytes: &[u8], number: usize, linked: impl Fn(&str) -> String) -> Option<Part> {
    let source = Source::parse(bytes)?;
    let types = Types::of(&source);
    let items = Item::all(&source, &types);
    let defined: BTreeSet<&str> = items
        .iter()
        .filter(|item| item.defines)
        .map(|item| item.declared.name.as_str())
        .collect();
    let exported: BTreeSet<&str> = defined
        .iter()
        .copied()
        .filter(|&name| {
            !items
                .iter()
                .any(|item| item.declared.name == name && item.is_static)
        })
        .collect();

    let mut out = Out {
        text: String::new(),
        types: &types,
        number,
        serial: 0,
        places: 0,
    };
    let names: BTreeSet<&str> = source
        .file_scope_names()
        .union(&exported)
        .copied()
        .collect();
    for &name in &names {
        let own = if exported.contains(name) {
            format!("{name}__copy{number}")
        } else {
            linked(name)
        };
        out.line(format!("#define {name} {own}"));
    }
    out.line(crate::domain::source_text(bytes).trim_start_matches('\u{feff}'));
    let mut supplied = BTreeSet::new();
    for item in items.iter().filter(|item| {
        !defined.contains(item.declared.name.as_str()) && !is_library_function(&item.declared.name)
    }) {
        if supplied.insert(&item.declared.name) {
            out.supply(&source, item);
        }
    }
    let mut seen = BTreeSet::new();
    let outputs: Vec<&Item> = items
        .iter()
        .filter(|item| {
            item.defines
                && exported.contains(item.declared.name.as_str())
                && seen.insert(&item.declared.name)
        })
        .collect();
    for name in &exported {
        out.line(format!(
            "#undef {name}\nextern __typeof__({name}__copy{number}) {};",
            linked(name)
        ));
    }
    let has_main = exported.contains("main");
    let can_run = outputs.iter().any(|item| item.signature().is_some());
    if !has_main {
        let calls: Vec<String> = outputs
            .iter()
            .filter_map(|item| {
                Some(out.caller(
                    &source,
                    item,
                    item.signature()?,
                    &linked(&item.declared.name),
                ))
            })
            .collect();
        out.line(format!(
            "static void bh_run{number}(void) {{ {}",
            calls.concat()
        ));
        let variables = outputs.iter().copied().chain(
            items
                .iter()
                .filter(|item| supplied.contains(&item.declared.name)),
        );
        variables.for_each(|item| out.hash(&linked(&item.declared.name), &item.declared.ty, 0));
        out.line("}");
    }
    names
        .iter()
        .for_each(|name| out.line(format!("#undef {name}")));
    (out.places <= MOST_PLACES).then_some(Part {
        text: out.text,
        has_main,
        supplies: !supplied.is_empty(),
        can_run,
    })
}

/// One name declared at file scope.
struct Item<'t> {
    declaration: Node<'t>,
    declarator: Node<'t>,
    declared: Declared,
    defines: bool,
    is_static: bool,
}

impl<'t> Item<'t> {
    fn all(source: &'t Source, types: &Types) -> Vec<Self> {
        let mut items = Vec::new();
        for declaration in children(source.root())
            .into_iter()
            .filter(|node| matches!(node.kind(), "declaration" | "function_definition"))
        {
            let storage = |class| types::has_storage(source, declaration, class);
            for (declarator, declared) in fields(declaration, "declarator")
                .into_iter()
                .zip(types.declared(declaration))
            {
                let defines = match declared.ty {
                    Type::Function(_) => declaration.kind() == "function_definition",
                    _ => !storage("extern") || declarator.kind() == "init_declarator",
                };
                items.push(Self {
                    declaration,
                    declarator,
                    declared,
                    defines,
                    is_static: storage("static") || (storage("inline") && !storage("extern")),
                });
            }
        }
        items.retain(|item| !item.declared.name.is_empty());
        items
    }

    fn signature(&self) -> Option<&Signature> {
        match &self.declared.ty {
            Type::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// The parameters as a definition needs them, and their names.
    fn parameters(&self, source: &Source, signature: &Signature) -> (String, Vec<String>) {
        let nodes = types::parameter_nodes(self.declarator);
        let named =
            nodes
                .iter()
                .zip(&signature.parameters)
                .enumerate()
                .map(|(at, (node, parameter))| match parameter.name.as_str() {
                    "" => (
                        format!("__typeof__({}) bh_a{at}", source.text(*node)),
                        format!("bh_a{at}"),
                    ),
                    name => (source.text(*node).to_owned(), name.to_owned()),
                });
        let (mut declared, names): (Vec<String>, Vec<String>) = named.unzip();
        declared.extend(signature.variadic.then(|| "...".to_owned()));
        (declared.join(", "), names)
    }
}

struct Out<'a> {
    text: String,
    types: &'a Types<'a>,
    number: usize,
    serial: usize,
    places: usize,
}

impl Out<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn fresh(&mut self) -> String {
        self.serial += 1;
        format!("bh_{}_{}", self.number, self.serial)
    }

    /// Defines an outside function or variable.
    fn supply(&mut self, source: &Source, item: &Item) {
        let name = &item.declared.name;
        let Some(signature) = item.signature() else {
            return match source.text(item.declarator).ends_with("[]") {
                true => self.line(format!("__typeof__({name}[0]) {name}[BH_ELEMENTS];")),
                false => self.line(format!("__typeof__({name}) {name};")),
            };
        };
        let (parameters, names) = item.parameters(source, signature);
        // Its result has the type of a call to it, on arguments that are never evaluated.
        let blanks: Vec<String> = types::parameter_nodes(item.declarator)
            .iter()
            .zip(&signature.parameters)
            .map(|(node, parameter)| match parameter.ty {
                Type::Record(_) | Type::Vector(_) => {
                    format!(
                        "*({} *)0",
                        node.child_by_field_name("type")
                            .map_or("", |ty| source.text(ty))
                    )
                }
                _ => "0".to_owned(),
            })
            .collect();
        let result = format!("__typeof__({name}({}))", blanks.join(", "));
        self.line(format!(
            "{result} {name}({parameters}) {{ bh_mix({});",
            item.declarator.start_byte()
        ));
        names
            .iter()
            .zip(&signature.parameters)
            .for_each(|(name, parameter)| self.hash(name, &parameter.ty, 0));
        if source
            .text(item.declaration)
            .to_lowercase()
            .contains("noreturn")
        {
            self.line("bh_leave();");
        } else if signature.result != Type::Void {
            self.line(format!("{result} *bh_result = bh_new(sizeof *bh_result);"));
            self.settle("(*bh_result)", &signature.result, 0);
            self.line("return *bh_result;");
        }
        self.line("}");
    }

    /// Writes a function with the same parameters, which overwrites them with inputs and passes them on. Returns a call to it.
    fn caller(
        &mut self,
        source: &Source,
        item: &Item,
        signature: &Signature,
        symbol: &str,
    ) -> String {
        let ((parameters, names), caller) = (item.parameters(source, signature), self.fresh());
        self.line(format!("static void {caller}({parameters}) {{"));
        let mut arguments = Vec::new();
        for (name, parameter) in names.iter().zip(&signature.parameters) {
            let input = self.fresh();
            let is_count = COUNTS.contains(&name.as_str());
            if parameter.ty == Type::Integer {
                self.line(format!("__typeof__({name}) {input}_value = bh_integer((__typeof__({name}))-1 < 0 && sizeof {name} >= sizeof(int), {}), *{input} = &{input}_value;", u8::from(is_count)));
            } else {
                self.line(format!(
                    "__typeof__({name}) *{input} = bh_new(sizeof {name});"
                ));
                self.settle(&format!("(*{input})"), &parameter.ty, 0);
            }
            arguments.push(format!("(*{input})"));
        }
        let call = format!("{symbol}({})", arguments.join(", "));
        if signature.result == Type::Void {
            self.line(format!("{call};"));
        } else {
            self.line(format!("__typeof__({call}) bh_result = {call};"));
            self.hash("bh_result", &signature.result, 0);
        }
        for (argument, parameter) in arguments.iter().zip(&signature.parameters) {
            if let (Type::Pointer(pointee), false) = (&parameter.ty, parameter.is_const) {
                self.each(argument, "BH_ELEMENTS", |out, element| {
                    out.hash(element, pointee, 1)
                });
            }
        }
        self.line("}");
        let blanks = types::parameter_nodes(item.declarator)
            .into_iter()
            .zip(&signature.parameters)
            .map(|(node, parameter)| match parameter.ty {
                Type::Record(_) | Type::Vector(_) | Type::Unknown
                    if node
                        .child_by_field_name("declarator")
                        .is_none_or(|own| own.kind() == "identifier") =>
                {
                    format!(
                        "({}){{0}}",
                        node.child_by_field_name("type")
                            .map_or("", |ty| source.text(ty))
                    )
                }
                _ => "0".to_owned(),
            });
        // Each function's inputs start afresh, so that they stay the same when a reduction removes another function.
        format!(
            "bh_state = bh_input + 1; {caller}({}); ",
            blanks.collect::<Vec<_>>().join(", ")
        )
    }

    /// A loop over elements, unless there is nothing to do with them. C89 has no declaration in a `for`.
    fn each(&mut self, array: &str, count: &str, body: impl FnOnce(&mut Self, &str)) {
        let (index, before) = (self.fresh(), self.text.len());
        self.line(format!(
            "{{ unsigned {index}; for ({index} = 0; {index} < {count}; {index}++) {{"
        ));
        let opened = self.text.len();
        body(self, &format!("{array}[{index}]"));
        if self.text.len() == opened {
            self.text.truncate(before)
        } else {
            self.line("} }")
        }
    }

    /// Applies `leaf` to each scalar and pointer within `place`. A union counts as its first member, or as nothing.
    fn walk(
        &mut self,
        place: &str,
        ty: &Type,
        depth: usize,
        into_unions: bool,
        leaf: &dyn Fn(&mut Self, &str, &Type, usize),
    ) {
        self.places += 1;
        match ty {
            _ if place.len() > 400 || self.places > MOST_PLACES => {}
            Type::Array(element) | Type::Vector(element) => {
                let count = format!("sizeof {place} / sizeof {place}[0]");
                // An element of a vector has no address of its own.
                let array = if matches!(ty, Type::Vector(_)) {
                    format!("((__typeof__({place}[0]) *)&{place})")
                } else {
                    place.to_owned()
                };
                self.each(&array, &count, |out, inner| {
                    out.walk(inner, element, depth, into_unions, leaf)
                });
            }
            Type::Record(key) => {
                let Some(record) = self.types.record(key) else {
                    return;
                };
                let count = if record.is_union {
                    usize::from(into_unions)
                } else {
                    record.fields.len()
                };
                for field in record
                    .fields
                    .iter()
                    .take(count)
                    .filter(|field| !field.name.is_empty())
                {
                    self.walk(
                        &format!("{place}.{}", field.name),
                        &field.ty,
                        depth,
                        into_unions,
                        leaf,
                    );
                }
            }
            _ => leaf(self, place, ty, depth),
        }
    }

    /// New memory holds random bytes, which suit integers. This gives all else a proper value.
    fn settle(&mut self, place: &str, ty: &Type, depth: usize) {
        self.walk(place, ty, depth, true, &|out, place, ty, depth| match ty {
            Type::Float => out.line(format!("bh_float((void *)&{place}, sizeof {place});")),
            Type::Bool | Type::Enum => {
                out.line(format!("bh_flag((void *)&{place}, sizeof {place});"))
            }
            Type::Pointer(pointee) => out.point(place, pointee, depth),
            _ => {}
        });
    }

    fn point(&mut self, place: &str, pointee: &Type, depth: usize) {
        let count = if depth == 0 { "BH_ELEMENTS" } else { "4" };
        let sized = !matches!(pointee, Type::Void | Type::Unknown)
            && !matches!(pointee, Type::Record(key) if self.types.record(key).is_none());
        let target = match pointee {
            Type::Function(_) => "(void *)bh_callback".to_owned(),
            _ if depth >= DEEPEST => "0".to_owned(),
            _ if sized => format!("bh_new({count} * sizeof *{place})"),
            _ => "bh_new(64 * BH_ELEMENTS)".to_owned(),
        };
        self.line(format!("bh_point((void *)&{place}, {target});"));
        if sized && depth < DEEPEST {
            self.each(place, count, |out, element| {
                out.settle(element, pointee, depth + 1)
            });
        }
    }

    /// Padding, unions and addresses may differ between correct builds, so they are left out.
    fn hash(&mut self, place: &str, ty: &Type, depth: usize) {
        self.walk(place, ty, depth, false, &|out, place, ty, _| match ty {
            Type::Integer | Type::Bool | Type::Enum => out.line(format!("bh_mix({place});")),
            Type::Float => out.line(format!("bh_mix_float({place});")),
            _ => {}
        });
    }
}
