//! Reads object files: their sizes, their code, and the shape of a difference between two.

mod assembly;
mod attribution;
mod calls;
mod decoder;
mod format;
mod instruction;
pub mod listing;
pub mod objdump;
mod shape;
mod symbols;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use object::elf;
use object::{Object, ObjectSection, SectionFlags};

pub use assembly::{Function, assembly, demangle, disassemble};
pub use attribution::{Share, attribute};
pub use calls::{Calls, calls};
pub use format::Unmeasurable;
pub use instruction::Instruction;
pub use shape::shape;
pub use symbols::{exports, symbols};

use crate::domain::{Class, Measure, Measurement, Section, Sizes};

/// The name that linker scripts give to the variables that are in no section yet.
const COMMON: &str = "COMMON";

pub fn measure(object: &[u8]) -> Result<Sizes, Unmeasurable> {
    if let Some(listing) = listing::of(object) {
        return Ok(listing::measure(listing));
    }
    let file = parse(object)?;
    if file.symbol_by_name("__gnu_lto_slim").is_some() {
        return Err(Unmeasurable::Bitcode);
    }

    let mut sizes = Sizes::default();
    let loaded = file.sections().filter_map(|section| {
        Some((
            text(section.name_bytes()),
            class_of(&section)?,
            section.size(),
        ))
    });
    let common = (COMMON.to_owned(), Class::Bss, symbols::common_bytes(&file));
    for (name, class, bytes) in loaded.chain([common]).filter(|(_, _, bytes)| *bytes > 0) {
        let section = sizes
            .sections
            .entry(name)
            .or_insert(Section { class, bytes: 0 });
        section.bytes = section.bytes.saturating_add(bytes);
    }

    for function in symbols::definitions(&file) {
        sizes.aliases.extend(
            function
                .aliases
                .into_iter()
                .map(|alias| (alias, function.name.clone())),
        );
        let bytes = sizes.functions.entry(function.name).or_default();
        *bytes = bytes.saturating_add(function.bytes);
    }
    Ok(sizes)
}

/// The bytes of every executable section: two objects with the same code agree in this.
pub fn code(object: &[u8]) -> Vec<u8> {
    if let Some(listing) = listing::of(object) {
        return listing::functions(listing)
            .into_iter()
            .flat_map(|function| function.instructions)
            .flat_map(|one| one.bytes)
            .collect();
    }

    let Ok(file) = parse(object) else {
        return Vec::new();
    };
    let code = file
        .sections()
        .filter(|section| class_of(section) == Some(Class::Code));
    code.flat_map(|section| section.data().unwrap_or_default())
        .copied()
        .collect()
}

/// Like [`code`], for what `measure` covers. One function is taken without its padding and the addresses of what it names.
pub fn judged_code(side: &Measurement, measure: &Measure) -> Vec<u8> {
    let Some(sizes) = side.sizes.as_ref().filter(|_| measure.function.is_some()) else {
        return code(&side.object);
    };
    let own = |function: Function| {
        let end = sizes.functions.get(&function.symbol).copied().unwrap_or(0);
        function
            .instructions
            .into_iter()
            .take_while(move |one| one.offset < end)
    };
    let instructions = disassemble(&side.object, measure).into_iter().flat_map(own);
    instructions
        .flat_map(|one| {
            if one.relocation.is_some() {
                one.mnemonic.into_bytes()
            } else {
                one.bytes
            }
        })
        .collect()
}

/// How many of its instructions only stop the program. Compilers put those where they have proved the code undefined.
pub fn traps(object: &[u8]) -> usize {
    let functions = disassemble(object, &Measure::default());
    functions
        .iter()
        .flat_map(|function| &function.instructions)
        .filter(|one| one.is_trap())
        .count()
}

/// Comparable with [`Share::code`] for a program of one function.
pub fn code_hash(object: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(&code(object)[..])
}

fn parse(object: &[u8]) -> Result<object::File<'_>, Unmeasurable> {
    object::File::parse(object).map_err(|_| Unmeasurable::of(object))
}

fn text(name: object::Result<&[u8]>) -> String {
    String::from_utf8_lossy(name.unwrap_or_default()).into_owned()
}

fn has_flag(section: &object::Section, flag: elf::SectionFlags) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.0 & flag.0 != 0)
}

/// `None` for a section that is not loaded, such as symbols and debug information.
fn class_of(section: &object::Section) -> Option<Class> {
    let SectionFlags::Elf { sh_type, .. } = section.flags() else {
        return None;
    };
    // Flags can't tell unwinding tables from constants, and their type differs between compilers.
    let unwind = [
        ".eh_frame",
        ".gcc_except_table",
        ".ARM.exidx",
        ".ARM.extab",
        ".sframe",
    ];
    let name = section.name().unwrap_or_default();
    Some(match sh_type {
        _ if !has_flag(section, elf::SHF_ALLOC) => return None,
        _ if has_flag(section, elf::SHF_EXECINSTR) => Class::Code,
        _ if unwind.iter().any(|prefix| name.starts_with(prefix)) => Class::Unwind,
        elf::SHT_NOBITS => Class::Bss,
        _ if has_flag(section, elf::SHF_WRITE) => Class::Data,
        elf::SHT_PROGBITS => Class::Rodata,
        _ => Class::Other,
    })
}
