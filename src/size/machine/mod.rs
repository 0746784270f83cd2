//! Lists machine code, for the formats that hold it in sections with symbols. It is no format itself.

pub(super) mod assembly;
pub(super) mod decoder;

use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol};

use super::Instruction;
use crate::domain::{Class, Symbol};

/// The code at one address, under every name that it has.
pub(super) struct Definition {
    pub name: String,
    /// See [`Symbol::scope`].
    pub scope: Option<String>,
    pub aliases: Vec<String>,
    pub section: object::SectionIndex,
    /// From the start of its section.
    pub offset: u64,
    pub bytes: u64,
}

impl Definition {
    pub fn symbol(&self) -> Symbol {
        Symbol {
            name: self.name.clone(),
            scope: self.scope.clone(),
        }
    }
}

pub(super) fn text(name: object::Result<&[u8]>) -> String {
    String::from_utf8_lossy(name.unwrap_or_default()).into_owned()
}

/// The name as the source has it. Mach-O puts an underscore before each.
pub(super) fn symbol_name(file: &object::File, symbol: &object::Symbol) -> String {
    let name = text(symbol.name_bytes());

    match name.strip_prefix('_') {
        Some(plain) if file.format() == BinaryFormat::MachO => plain.to_owned(),
        _ => name,
    }
}

/// Every name that an object defines or needs.
pub(super) fn names(file: &object::File) -> Vec<String> {
    file.symbols()
        .filter(|symbol| symbol.kind() != object::SymbolKind::File)
        .map(|symbol| symbol_name(file, &symbol))
        .filter(|name| !name.is_empty())
        .collect()
}

/// The bytes of all sections of code.
pub(super) fn code(
    file: &object::File,
    class_of: fn(&object::Section) -> Option<Class>,
) -> Vec<u8> {
    let sections = file
        .sections()
        .filter(|section| class_of(section) == Some(Class::Code));
    sections
        .flat_map(|section| section.data().unwrap_or_default())
        .copied()
        .collect()
}
