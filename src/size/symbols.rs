//! What an object's symbol table says: its functions, its COMMON variables, and what it exports.

use std::collections::{BTreeMap, BTreeSet};

use object::{Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind, elf};

use super::{has_flag, parse, text};

/// The code at one address, under every name that it has.
pub(super) struct Definition {
    pub name: String,
    pub aliases: Vec<String>,
    pub section: object::SectionIndex,
    /// From the start of its section.
    pub offset: u64,
    pub bytes: u64,
}

/// In the order of their sections and addresses.
pub(super) fn definitions(file: &object::File) -> Vec<Definition> {
    // The size is part of the key, because an empty function starts where the next one does.
    let mut places: BTreeMap<(usize, u64, u64), Vec<object::Symbol>> = BTreeMap::new();
    for symbol in file
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Text)
    {
        if let Some(section) = symbol.section_index() {
            places
                .entry((section.0, symbol.address(), symbol.size()))
                .or_default()
                .push(symbol);
        }
    }

    let mut definitions = Vec::new();
    for ((section, address, bytes), mut symbols) in places {
        // The name that the source defines is neither weak, nor made up by the compiler like `f.localalias`.
        symbols.sort_by_key(|symbol| (text(symbol.name_bytes()).contains('.'), symbol.is_weak()));
        let mut names = symbols.iter().map(|symbol| text(symbol.name_bytes()));

        let section = object::SectionIndex(section);
        let start = file
            .section_by_index(section)
            .map_or(0, |section| section.address());
        definitions.push(Definition {
            name: names.next().unwrap_or_default(),
            aliases: names.collect(),
            section,
            offset: code_address(file, address).wrapping_sub(start),
            bytes,
        });
    }
    definitions
}

/// Without the lowest bit, which on ARM only says that the code is Thumb.
pub(super) fn code_address(file: &object::File, address: u64) -> u64 {
    if file.architecture() == Architecture::Arm {
        address & !1
    } else {
        address
    }
}

/// The bytes of the variables that `-fcommon` leaves for the linker to put in `.bss`.
pub(super) fn common_bytes(file: &object::File) -> u64 {
    file.symbols()
        .filter(ObjectSymbol::is_common)
        .fold(0, |sum, symbol| sum.saturating_add(symbol.size()))
}

/// The names that others may need from it, so that a correct build can't drop them.
pub fn exports(object: &[u8]) -> BTreeSet<String> {
    let Ok(file) = parse(object) else {
        return BTreeSet::new();
    };
    let is_offered =
        |symbol: &object::Symbol| symbol.is_global() && !symbol.is_weak() && symbol.is_definition();
    let name = |symbol: object::Symbol| text(symbol.name_bytes());

    if file.kind() == ObjectKind::Relocatable {
        // Each object that needs a helper in a COMDAT group, such as `__x86.get_pc_thunk.bx`, brings its own.
        let is_in_group = |symbol: &object::Symbol| {
            let section = symbol
                .section_index()
                .and_then(|index| file.section_by_index(index).ok());
            section.is_some_and(|section| has_flag(&section, elf::SHF_GROUP))
        };
        return file
            .symbols()
            .filter(|symbol| is_offered(symbol) && !is_in_group(symbol))
            .map(name)
            .collect();
    }

    // A linked image has the symbols of its libraries too, and those come and go with the calls to them.
    let is_entry = |symbol: &object::Symbol| {
        symbol.kind() == SymbolKind::Text && symbol.address() == file.entry()
    };
    file.symbols()
        .filter(is_entry)
        .chain(file.dynamic_symbols())
        .filter(is_offered)
        .map(name)
        .collect()
}

/// Every name that the object defines or needs.
pub fn symbols(object: &[u8]) -> Vec<String> {
    let Ok(file) = parse(object) else {
        return Vec::new();
    };
    file.symbols()
        .filter(|symbol| symbol.kind() != SymbolKind::File)
        .map(|symbol| text(symbol.name_bytes()))
        .filter(|name| !name.is_empty())
        .collect()
}
