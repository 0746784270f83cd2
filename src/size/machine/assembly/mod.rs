//! Disassembles an object by function, with its relocations and the targets of its branches named.
//!
//! `layout` reads what the symbols and relocations say about a section, and `code` lists one function in it.

mod code;
mod layout;

use std::collections::{BTreeMap, BTreeSet};

use object::{Object, ObjectSection};

use super::decoder::Decoder;
use super::{Definition, text};
use crate::domain::{Class, Measure};
use crate::size::Function;
use crate::size::reader::Objdump;
use code::FunctionCode;
pub(in crate::size) use layout::addend;
use layout::{Layout, modes_by_section};

/// `objdump` holds that tool's lines by section. The functions that it lacks are decoded here.
pub(in crate::size) fn functions(
    file: &object::File,
    definitions: Vec<Definition>,
    class_of: fn(&object::Section) -> Option<Class>,
    measure: &Measure,
    objdump: &Objdump,
) -> Vec<Function> {
    let decoder = Decoder::new(file);
    let mut definitions = by_section(definitions);
    let mut modes = modes_by_section(file);

    let has_code =
        |section: &object::Section| class_of(section) == Some(Class::Code) && section.size() > 0;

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
        let layout = Layout::new(file, &section, &definitions, modes);
        let objdump_lines = objdump.get(&text(section.name_bytes()));
        let objdump_lines = objdump_lines.map(Vec::as_slice).unwrap_or_default();

        let mut scopes = scopes_by_start(&definitions);

        for (symbol, range) in layout.functions() {
            if measure.covers(symbol) || covered_starts.contains(&range.start) {
                let start = range.start;
                let code = FunctionCode::new(&layout, range);
                let mut function = code.disassemble(symbol, &decoder, objdump_lines);
                function.symbol.scope = scopes.remove(&start);
                functions.push(function);
            }
        }
    }
    functions
}

/// The functions that an object defines, by the index of their section.
fn by_section(definitions: Vec<Definition>) -> BTreeMap<usize, Vec<Definition>> {
    let mut by_section: BTreeMap<usize, Vec<Definition>> = BTreeMap::new();
    for definition in definitions {
        let index = definition.section.0;
        by_section.entry(index).or_default().push(definition);
    }
    by_section
}

/// The scope of each function that shares its name with another, by its offset.
fn scopes_by_start(definitions: &[Definition]) -> BTreeMap<u64, String> {
    let with_scope = |function: &Definition| Some((function.offset, function.scope.clone()?));
    definitions.iter().filter_map(with_scope).collect()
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
pub(in crate::size) fn is_covered(definition: &Definition, measure: &Measure) -> bool {
    let mut aliases = definition.aliases.iter();
    measure.covers(&definition.name) || aliases.any(|alias| measure.covers(alias))
}
