//! Disassembles an object by function, with its relocations and the targets of its branches named.
//!
//! `layout` reads what the symbols and relocations say about a section, and `code` lists one function in it.

mod code;
mod layout;

use std::collections::{BTreeMap, BTreeSet};

use object::{Object, ObjectSection};

use super::decoder::Decoder;
use super::symbols::{Definition, definitions};
use super::{Instruction, class_of, listing, parse, text};
use crate::domain::{Class, Measure, Measurement, ObjdumpLine};
use code::FunctionCode;
pub(super) use layout::addend;
use layout::{Layout, modes_by_section};

#[derive(Debug, Clone, PartialEq)]
pub struct Function {
    pub symbol: String,
    /// The instructions run up to the next function, so any padding is among them.
    pub instructions: Vec<Instruction>,
    /// The functions of this object that it branches to with no relocation, once for each branch.
    pub(super) branches_to: Vec<String>,
}

/// The functions of an object that `measure` covers. Code that we can't decode is shown as bytes.
pub fn disassemble(object: &[u8], measure: &Measure) -> Vec<Function> {
    read_functions(object, measure, &BTreeMap::new())
}

/// Like [`disassemble`], but for a person to read: it uses the words of the toolchain's own `objdump`, if that was run.
pub fn assembly(side: &Measurement, measure: &Measure) -> Vec<Function> {
    read_functions(&side.object, measure, &side.objdump)
}

/// A readable name for a symbol of C++ or Rust. Other symbols stay as they are.
pub fn demangle(symbol: &str) -> String {
    try_demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}

fn try_demangle(symbol: &str) -> Option<String> {
    let is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    if !is_mangled {
        return None;
    }

    // Rust goes first, since its older symbols are also valid C++. The `#` leaves out their hash.
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return Some(format!("{name:#}"));
    }
    cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
}

/// `objdump` holds that tool's lines by section. The functions that it lacks are decoded here.
fn read_functions(
    object: &[u8],
    measure: &Measure,
    objdump: &BTreeMap<String, Vec<ObjdumpLine>>,
) -> Vec<Function> {
    if let Some(listing) = listing::of(object) {
        return listing::functions(listing);
    }
    let Ok(file) = parse(object) else {
        return Vec::new();
    };

    let decoder = Decoder::new(&file);
    let mut definitions = definitions_by_section(&file);
    let mut modes = modes_by_section(&file);

    let mut functions = Vec::new();
    for section in file.sections().filter(has_code) {
        let index = section.index().0;
        let definitions = definitions.remove(&index).unwrap_or_default();
        let covered_starts = covered_starts(&definitions, measure);

        // With a section for each function, reading the layout of every one would take long.
        if measure.function.is_some() && covered_starts.is_empty() {
            continue;
        }

        let modes = modes.remove(&index).unwrap_or_default();
        let layout = Layout::new(&file, &section, &definitions, modes);
        let objdump_lines = objdump.get(&text(section.name_bytes()));
        let objdump_lines = objdump_lines.map(Vec::as_slice).unwrap_or_default();

        for (symbol, range) in layout.functions() {
            if measure.covers(symbol) || covered_starts.contains(&range.start) {
                let code = FunctionCode::new(&layout, range);
                functions.push(code.disassemble(symbol, &decoder, objdump_lines));
            }
        }
    }
    functions
}

fn has_code(section: &object::Section) -> bool {
    class_of(section) == Some(Class::Code) && section.size() > 0
}

/// The functions that an object defines, by the index of their section.
fn definitions_by_section(file: &object::File) -> BTreeMap<usize, Vec<Definition>> {
    let mut by_section: BTreeMap<usize, Vec<Definition>> = BTreeMap::new();
    for definition in definitions(file) {
        let index = definition.section.0;
        by_section.entry(index).or_default().push(definition);
    }
    by_section
}

/// The offsets of the functions that `measure` covers.
fn covered_starts(definitions: &[Definition], measure: &Measure) -> BTreeSet<u64> {
    definitions
        .iter()
        .filter(|definition| is_covered(definition, measure))
        .map(|definition| definition.offset)
        .collect()
}

/// Whether `measure` covers a function under any of its names.
pub(super) fn is_covered(definition: &Definition, measure: &Measure) -> bool {
    let mut aliases = definition.aliases.iter();
    measure.covers(&definition.name) || aliases.any(|alias| measure.covers(alias))
}
