//! The reader of Mach-O, the format of Apple's systems.

use std::collections::{BTreeMap, BTreeSet};

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SectionKind};

use super::inventory;
use super::machine::{self, Definition, assembly};
use super::reader::{Objdump, Reader};
use super::{Function, Shell, ShellMeasure, Unmeasurable};
use crate::domain::{Class, Measure, Sizes};

pub(super) const SHELL: Shell = Shell {
    magic: &["^(cf|ce)faedfe"],
    sections: ShellMeasure {
        size_of: include_str!("size_of.sh"),
        command: "llvm-objdump -h",
    },
    functions: None,
};

const UNWIND_SECTIONS: [&str; 4] = [
    "__eh_frame",
    "__unwind_info",
    "__compact_unwind",
    "__gcc_except_tab",
];

pub(super) struct MachO<'a> {
    bytes: &'a [u8],
    file: object::File<'a>,
}

impl<'a> MachO<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Unmeasurable> {
        let file = object::File::parse(bytes).map_err(|_| Unmeasurable::Unknown)?;
        Ok(Self { bytes, file })
    }

    /// A symbol has no size, so only the start of each function is given.
    fn definitions(&self) -> Vec<Definition> {
        let mut by_place: BTreeMap<(usize, u64), Vec<String>> = BTreeMap::new();
        for symbol in self.file.symbols().filter(|symbol| !is_label(symbol)) {
            if let Some(section) = symbol
                .section_index()
                .and_then(|index| self.file.section_by_index(index).ok())
            {
                let place = (
                    section.index().0,
                    symbol.address().wrapping_sub(section.address()),
                );
                by_place
                    .entry(place)
                    .or_default()
                    .push(machine::symbol_name(&self.file, &symbol));
            }
        }

        let definition = |((section, offset), mut names): ((usize, u64), Vec<String>)| {
            names.sort();
            Definition {
                name: names.remove(0),
                scope: None,
                aliases: names,
                section: object::SectionIndex(section),
                offset,
                bytes: 0,
            }
        };
        by_place.into_iter().map(definition).collect()
    }
}

impl Reader for MachO<'_> {
    fn sizes(&self) -> Result<Sizes, Unmeasurable> {
        inventory::sizes(self.bytes)
    }

    fn code(&self) -> Vec<u8> {
        machine::code(&self.file, class_of)
    }

    fn functions(&self, measure: &Measure, objdump: &Objdump) -> Vec<Function> {
        assembly::functions(&self.file, self.definitions(), class_of, measure, objdump)
    }

    fn is_linked(&self) -> bool {
        self.file.kind() != ObjectKind::Relocatable
    }

    fn symbols(&self) -> Vec<String> {
        machine::names(&self.file)
    }

    fn exports(&self) -> BTreeSet<String> {
        let is_offered = |symbol: &object::Symbol| {
            symbol.is_global() && !symbol.is_weak() && symbol.is_definition()
        };
        let offered = self.file.symbols().filter(is_offered);
        offered
            .map(|symbol| machine::symbol_name(&self.file, &symbol))
            .collect()
    }
}

/// The assembler for ARM marks the start of each section with such a symbol.
pub(super) fn is_label(symbol: &object::Symbol) -> bool {
    symbol.name().is_ok_and(|name| name.starts_with("ltmp"))
}

/// `None` for a section that is not loaded. `size_of.sh` has the same rules.
pub(super) fn class_of(section: &object::Section) -> Option<Class> {
    let name = section.name().unwrap_or_default();
    let segment = section.segment_name().ok().flatten().unwrap_or_default();
    let is_zeroed = matches!(
        section.kind(),
        SectionKind::UninitializedData | SectionKind::UninitializedTls
    );

    Some(match segment {
        _ if UNWIND_SECTIONS.contains(&name) => Class::Unwind,
        "__DWARF" | "__LLVM" => return None,
        "__TEXT" if name == "__text" || name == "__StaticInit" || name.starts_with("__stub") => {
            Class::Code
        }
        "__TEXT" => Class::Rodata,
        _ if is_zeroed => Class::Bss,
        _ if segment.starts_with("__DATA") => Class::Data,
        _ => Class::Other,
    })
}
