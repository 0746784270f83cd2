//! Finds which functions of an object call which.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, ObjectSymbol, Relocation, RelocationTarget};

use super::symbols::{code_address, definitions};
use super::{Calls, Objdump};
use crate::domain::Measure;
use crate::size::machine::assembly::addend;
use crate::size::machine::decoder::Decoder;

/// The name of each definition, by the number of its section and its offset there.
type Starts<'a> = BTreeMap<(usize, u64), &'a str>;

pub(super) fn calls(file: &object::File) -> Calls {
    let mut sites = relocated_calls(file);

    // A call that the assembler has resolved leaves no relocation, and shows only in the code.
    for function in super::functions(file, &Measure::default(), &Objdump::new()) {
        for callee in function.branches_to {
            sites.push((function.symbol.name.clone(), callee));
        }
    }

    Calls {
        sites,
        is_partial: !Decoder::new(file).knows_target(),
    }
}

/// The caller and the callee of each relocation that leads from one definition to another.
fn relocated_calls(file: &object::File) -> Vec<(String, String)> {
    let definitions = definitions(file);
    let mut starts = Starts::new();
    for definition in &definitions {
        starts.insert((definition.section.0, definition.offset), &definition.name);
    }

    let mut sites = Vec::new();
    for section in file.sections() {
        for (offset, relocation) in section.relocations() {
            if let Some(caller) = caller(&starts, section.index().0, offset)
                && let Some(callee) = callee(&starts, file, &relocation)
            {
                sites.push((caller.to_owned(), callee.to_owned()));
            }
        }
    }
    sites
}

/// The last definition of a section that starts at or before `offset`.
fn caller<'a>(starts: &Starts<'a>, section: usize, offset: u64) -> Option<&'a str> {
    let (_, name) = starts.range((section, 0)..=(section, offset)).next_back()?;
    Some(name)
}

/// The definition that starts exactly where a relocation points.
fn callee<'a>(
    starts: &Starts<'a>,
    file: &object::File,
    relocation: &Relocation,
) -> Option<&'a str> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        return None;
    };
    let symbol = file.symbol_by_index(index).ok()?;

    let address = symbol
        .address()
        .wrapping_add_signed(addend(file, relocation));
    let start = (symbol.section_index()?.0, code_address(file, address));
    starts.get(&start).copied()
}
