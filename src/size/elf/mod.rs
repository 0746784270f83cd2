//! The reader of ELF objects and images.

mod attribution;
mod calls;
mod lines;
mod objdump;
pub(super) mod symbols;

use std::collections::BTreeSet;

use object::{BinaryFormat, Object, ObjectKind, ObjectSection, SectionFlags, elf};

use super::machine::{self, assembly, text};
use super::reader::{Objdump, Reader};
use super::{Calls, Function, Lines, Share, Shell, ShellMeasure, Unmeasurable};
use crate::domain::{Class, Measure, Sizes};

pub(super) const SHELL: Shell = Shell {
    magic: &["^7f454c46"],
    sections: ShellMeasure {
        size_of: include_str!("size_of.sh"),
        command: "readelf -SW",
    },
    functions: Some(ShellMeasure {
        size_of: include_str!("size_of_functions.sh"),
        command: "readelf -sW",
    }),
};

/// The name that linker scripts give to the variables that are in no section yet.
pub(super) const COMMON: &str = "COMMON";

/// Flags can't tell these tables from constants, and their type differs between compilers.
const UNWIND_SECTIONS: [&str; 5] = [
    ".eh_frame",
    ".gcc_except_table",
    ".ARM.exidx",
    ".ARM.extab",
    ".sframe",
];

pub(super) struct Elf<'a>(object::File<'a>);

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Unmeasurable> {
        parse(bytes).map(Self)
    }
}

impl Reader for Elf<'_> {
    fn sizes(&self) -> Result<Sizes, Unmeasurable> {
        let file = &self.0;
        if file.symbol_by_name("__gnu_lto_slim").is_some() {
            return Err(Unmeasurable::Bitcode);
        }

        let mut sizes = Sizes::default();
        for section in file.sections() {
            if let Some(class) = class_of(&section) {
                sizes.add_section(text(section.name_bytes()), class, section.size());
            }
        }
        sizes.add_section(COMMON.to_owned(), Class::Bss, symbols::common_bytes(file));

        for function in symbols::definitions(file) {
            let symbol = function.symbol();
            for alias in function.aliases {
                sizes.aliases.insert(alias, symbol.clone());
            }
            sizes.functions.insert(symbol, function.bytes);
        }
        Ok(sizes)
    }

    fn code(&self) -> Vec<u8> {
        machine::code(&self.0, class_of)
    }

    fn functions(&self, measure: &Measure, objdump: &Objdump) -> Vec<Function> {
        functions(&self.0, measure, objdump)
    }

    fn read_objdump(&self, printed: &str, measure: &Measure) -> Objdump {
        objdump::lines(&self.0, printed, measure)
    }

    fn lines(&self, source: &str) -> Lines {
        lines::lines(&self.0, source)
    }

    fn is_linked(&self) -> bool {
        self.0.kind() != ObjectKind::Relocatable
    }

    fn symbols(&self) -> Vec<String> {
        machine::names(&self.0)
    }

    fn exports(&self) -> BTreeSet<String> {
        symbols::exports(&self.0)
    }

    fn calls(&self) -> Calls {
        calls::calls(&self.0)
    }

    fn shares(
        &self,
        programs: usize,
        measure: &Measure,
        owner: fn(&str) -> Option<usize>,
    ) -> Option<Vec<Share>> {
        // A linker has joined the sections by which the programs are told apart.
        (!self.is_linked()).then(|| attribution::attribute(&self.0, programs, measure, owner))
    }
}

fn parse(object: &[u8]) -> Result<object::File<'_>, Unmeasurable> {
    let file = object::File::parse(object).ok();
    let elf = file.filter(|file| file.format() == BinaryFormat::Elf);
    elf.ok_or_else(|| Unmeasurable::of(object))
}

fn functions(file: &object::File, measure: &Measure, objdump: &Objdump) -> Vec<Function> {
    assembly::functions(file, symbols::definitions(file), class_of, measure, objdump)
}

fn has_flag(section: &object::Section, flag: elf::SectionFlags) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.0 & flag.0 != 0)
}

/// `None` for a section that is not loaded, such as symbols and debug information.
pub(super) fn class_of(section: &object::Section) -> Option<Class> {
    let SectionFlags::Elf { sh_type, .. } = section.flags() else {
        return None;
    };
    if !has_flag(section, elf::SHF_ALLOC) {
        return None;
    }

    let name = section.name().unwrap_or_default();
    let class = if has_flag(section, elf::SHF_EXECINSTR) {
        Class::Code
    } else if UNWIND_SECTIONS.iter().any(|start| name.starts_with(start)) {
        Class::Unwind
    } else if sh_type == elf::SHT_NOBITS {
        Class::Bss
    } else if has_flag(section, elf::SHF_WRITE) {
        Class::Data
    } else if sh_type == elf::SHT_PROGBITS {
        Class::Rodata
    } else {
        Class::Other
    };
    Some(class)
}
