//! What an object's symbol table says: its functions, its COMMON variables, and what it exports.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use object::{Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind, elf};

use super::{has_flag, text};
use crate::domain::Symbol;
use crate::size::machine::Definition;

/// One name of some code.
struct Name {
    text: String,
    is_weak: bool,
    /// The source file of a `static` function.
    file: Option<String>,
}

/// The functions of an artifact, in the order of their sections and addresses.
pub(super) fn definitions(file: &object::File) -> Vec<Definition> {
    let mut definitions = Vec::new();
    for ((section, address, bytes), mut names) in names_by_place(file) {
        // The name that the source defines is neither weak, nor made up by the compiler as
        // `f.localalias` is.
        names.sort_by_key(|name| (name.text.contains('.'), name.is_weak));
        let mut names = names.into_iter();
        let Some(first) = names.next() else { continue };

        let section = object::SectionIndex(section);
        let section_start = file
            .section_by_index(section)
            .map_or(0, |section| section.address());
        definitions.push(Definition {
            name: first.text,
            scope: first.file,
            aliases: names.map(|name| name.text).collect(),
            section,
            offset: code_address(file, address).wrapping_sub(section_start),
            bytes,
        });
    }

    keep_needed_scopes(&mut definitions);
    definitions
}

/// The names of functions by section, address and size. The size is part of the key because an
/// empty function starts where the next one does.
fn names_by_place(file: &object::File) -> BTreeMap<(usize, u64, u64), Vec<Name>> {
    let mut places: BTreeMap<_, Vec<Name>> = BTreeMap::new();

    // The table lists the local symbols of each source file after a symbol that names that file.
    let mut source_file = None;
    for symbol in file.symbols() {
        match (symbol.kind(), symbol.section_index()) {
            (SymbolKind::File, _) => source_file = Some(text(symbol.name_bytes())),
            (SymbolKind::Text, Some(section)) => {
                let place = (section.0, symbol.address(), symbol.size());
                places.entry(place).or_default().push(Name {
                    text: text(symbol.name_bytes()),
                    is_weak: symbol.is_weak(),
                    file: source_file
                        .clone()
                        .filter(|file| symbol.is_local() && !file.is_empty()),
                });
            }
            _ => {}
        }
    }
    places
}

/// Leaves a scope only on the functions that share a name, and makes each of those unique.
fn keep_needed_scopes(definitions: &mut [Definition]) {
    let mut namesakes: HashMap<String, usize> = HashMap::new();
    for function in definitions.iter() {
        *namesakes.entry(function.name.clone()).or_default() += 1;
    }

    let mut seen: HashMap<Symbol, usize> = HashMap::new();
    for function in definitions {
        if namesakes[&function.name] == 1 {
            function.scope = None;
            continue;
        }

        let count = seen.entry(function.symbol()).or_default();
        *count += 1;
        if *count > 1 {
            let file = function.scope.as_deref().unwrap_or_default();
            function.scope = Some(format!("{file}#{count}"));
        }
    }
}

/// Without the lowest bit, which on ARM only says that the code is Thumb.
pub(in crate::size) fn code_address(file: &object::File, address: u64) -> u64 {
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
pub(super) fn exports(file: &object::File) -> BTreeSet<String> {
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
