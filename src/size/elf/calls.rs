//! Which functions of an object call which.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::assembly::addend;
use super::decoder::Decoder;
use super::symbols::{code_address, definitions};
use super::{Calls, Objdump, assembly};
use crate::domain::Measure;

pub(super) fn calls(file: &object::File) -> Calls {
    let definitions = definitions(file);
    let starts: BTreeMap<(usize, u64), &str> = definitions
        .iter()
        .map(|one| ((one.section.0, one.offset), one.name.as_str()))
        .collect();

    let callee = |relocation: &object::Relocation| {
        let RelocationTarget::Symbol(index) = relocation.target() else {
            return None;
        };
        let symbol = file.symbol_by_index(index).ok()?;
        let offset = code_address(
            file,
            symbol
                .address()
                .wrapping_add_signed(addend(file, relocation)),
        );
        starts.get(&(symbol.section_index()?.0, offset)).copied()
    };

    let mut sites = Vec::new();
    for section in file.sections() {
        let number = section.index().0;
        for (at, relocation) in section.relocations() {
            let caller = starts
                .range((number, 0)..=(number, at))
                .next_back()
                .map(|(_, &name)| name);
            if let (Some(caller), Some(callee)) = (caller, callee(&relocation)) {
                sites.push((caller.to_owned(), callee.to_owned()));
            }
        }
    }

    for function in assembly::functions(file, &Measure::default(), &Objdump::new()) {
        sites.extend(
            function
                .branches_to
                .into_iter()
                .map(|callee| (function.symbol.name.clone(), callee)),
        );
    }
    Calls {
        sites,
        is_partial: !Decoder::new(file).knows_target(),
    }
}
