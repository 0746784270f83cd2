//! A driver for a program: a second file that calls its functions on a spread of inputs, supplies
//! what it only declares, and prints a hash of all that it does.
//!
//! The driver needs the program's types, so it holds a copy of the program, with the exported
//! names changed. Only the real program, compiled on its own, is called. The `bh_` functions that
//! the generated code uses are in `runtime.h`.

mod functions;
mod items;
mod values;
mod writer;

use std::collections::BTreeSet;

use super::Source;
use super::types::Types;
use crate::domain::source_text;
use items::{Interface, Item};
use writer::Writer;

/// How many inputs a driver can run a program on. They are numbered from 0.
pub const INPUTS: usize = 12;
/// The inputs below this keep signed parameters small, as most functions intend. The rest are
/// extreme.
pub const MODEST_INPUTS: usize = 8;
/// A parameter with one of these names is given a length that fits the arrays.
pub const COUNTS: [&str; 6] = ["n", "len", "count", "size", "length", "num"];

const RUNTIME: &str = include_str!("runtime.h");

/// One program's part of a driver.
pub struct Part {
    pub text: String,
    pub has_main: bool,
    /// Whether the part defines anything that the program only declares.
    pub supplies: bool,
    /// Whether the program exports a function to call.
    pub can_run: bool,
}

/// Joins numbered parts into a driver's source.
///
/// Run with `PROGRAM:INPUT` arguments, the driver prints `@PROGRAM:INPUT HASH` after each.
pub fn join(parts: &[(usize, &Part)]) -> String {
    let mut text = RUNTIME.to_owned();
    for (_, part) in parts {
        text += &part.text;
    }

    let has_main = parts.iter().any(|(_, part)| part.has_main);
    if !has_main {
        text += "static void bh_run(int program) { switch (program) {\n";
        for (number, _) in parts {
            text += &format!("case {number}: bh_run{number}(); break;\n");
        }
        text += "} }\nBH_MAIN\n";
    }
    text
}

/// Writes the part for the program with this source and number, unless its types are too large.
///
/// `linked` gives the symbol under which the linker knows one of the program's names.
pub fn part(bytes: &[u8], number: usize, linked: impl Fn(&str) -> String) -> Option<Part> {
    let source = Source::parse(bytes)?;
    let types = Types::of(&source);
    let items = Item::all(&source, &types);
    let interface = Interface::of(&items);

    let mut renamed = source.file_scope_names();
    renamed.extend(&interface.exported_names);
    let copy_of = |name: &str| format!("{name}__copy{number}");

    // Macros rename all that the copy declares, so that it clashes with no program or other copy.
    let mut writer = Writer::new(&source, &types, number);
    for &name in &renamed {
        let new_name = if interface.exported_names.contains(name) {
            copy_of(name)
        } else {
            linked(name)
        };
        writer.line(format!("#define {name} {new_name}"));
    }
    writer.line(source_text(bytes).trim_start_matches('\u{feff}'));
    supply_imports(&mut writer, &interface);

    // The real program's exports are declared with the types of their copies.
    for &name in &interface.exported_names {
        let copy = copy_of(name);
        writer.line(format!("#undef {name}"));
        writer.line(format!("extern __typeof__({copy}) {};", linked(name)));
    }

    let has_main = interface.exported_names.contains("main");
    if !has_main {
        write_run_function(&mut writer, &interface, number, &linked);
    }
    for name in &renamed {
        writer.line(format!("#undef {name}"));
    }

    Some(Part {
        text: writer.finish()?,
        has_main,
        supplies: !interface.imports.is_empty(),
        can_run: interface.exports_function(),
    })
}

/// Defines each name that the program only declares, once.
fn supply_imports(writer: &mut Writer, interface: &Interface) {
    let mut supplied = BTreeSet::new();
    for item in &interface.imports {
        if !supplied.insert(item.name()) {
            continue;
        }
        match item.signature() {
            Some(signature) => writer.supply_function(item, signature),
            None => writer.supply_variable(item),
        }
    }
}

/// Writes `bh_run<number>`, which calls each exported function and then hashes every variable
/// that the program shares with the driver.
fn write_run_function(
    writer: &mut Writer,
    interface: &Interface,
    number: usize,
    linked: impl Fn(&str) -> String,
) {
    let mut calls = String::new();
    for item in &interface.exports {
        if let Some(signature) = item.signature() {
            let call = writer.define_caller(item, signature, &linked(item.name()));
            // Each function's inputs start afresh, so that they stay the same when a reduction
            // removes another function.
            calls += &format!("bh_state = bh_input + 1; {call}; ");
        }
    }

    writer.line(format!("static void bh_run{number}(void) {{ {calls}"));
    for item in interface.exports.iter().chain(&interface.imports) {
        writer.hash(&linked(item.name()), &item.declared.ty);
    }
    writer.line("}");
}
