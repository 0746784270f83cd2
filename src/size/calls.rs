//! Which functions of an object call which.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::assembly::addend;
use super::decoder::Decoder;
use super::symbols::{code_address, definitions};
use super::{disassemble, parse};
use crate::domain::Measure;

#[derive(Debug, Default)]
pub struct Calls {
    /// The symbols of the caller and the callee, once for each call or other use of its address.
    pub sites: Vec<(String, String)>,
    /// Whether calls may be missing, because those that need no relocation could not be decoded.
    pub is_partial: bool,
}

pub fn calls(object: &[u8]) -> Calls {
    let Ok(file) = parse(object) else {
        return Calls::default();
    };
    let definitions = definitions(&file);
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
            &file,
            symbol
                .address()
                .wrapping_add_signed(addend(&file, relocation)),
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

    for function in disassemble(object, &Measure::default()) {
        sites.extend(
            function
                .branches_to
                .into_iter()
                .map(|callee| (function.symbol.clone(), callee)),
        );
    }
    Calls {
        sites,
        is_partial: !Decoder::new(&file).knows_target(),
    }
}
