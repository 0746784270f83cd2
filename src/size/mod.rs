//! Reads object files: their sizes, their code, and the shape of a difference between two.

mod assembly;
mod attribution;
pub mod listing;
mod shape;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use object::elf;
use object::{Object, ObjectSection, ObjectSymbol, SectionFlags, SymbolKind};

pub use assembly::{Function, Instruction, demangle, disassemble};
pub use attribution::{Share, attribute};
pub use shape::shape;

use crate::domain::{Class, Measure, Measurement, Section, Sizes};

/// Why a compiler's output has no size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unmeasurable {
    #[error("the object holds LTO bitcode and no machine code")]
    Bitcode,
    #[error("the compiler's output is not an ELF object")]
    NotElf,
}

pub fn measure(object: &[u8]) -> Result<Sizes, Unmeasurable> {
    if object.starts_with(b"BC\xc0\xde") {
        return Err(Unmeasurable::Bitcode);
    }
    if let Some(listing) = listing::of(object) {
        return Ok(listing::measure(listing));
    }
    let file = parse(object)?;
    let mut sizes = Sizes::default();
    for section in file.sections().filter(|section| section.size() > 0) {
        if let Some(class) = class_of(&section) {
            let entry = sizes.sections.entry(text(section.name_bytes())).or_insert(Section { class, bytes: 0 });
            entry.bytes = entry.bytes.saturating_add(section.size());
        }
    }
    for symbol in file.symbols() {
        if symbol.name() == Ok("__gnu_lto_slim") {
            return Err(Unmeasurable::Bitcode);
        }
        if is_function(&symbol) {
            sizes.functions.insert(text(symbol.name_bytes()), symbol.size());
        }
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

    let Ok(file) = parse(object) else { return Vec::new() };
    let code = file.sections().filter(|section| class_of(section) == Some(Class::Code));
    code.flat_map(|section| section.data().unwrap_or_default()).copied().collect()
}

/// Like [`code`], for what `measure` covers. One function is taken without its padding and the addresses of what it names.
pub fn judged_code(side: &Measurement, measure: &Measure) -> Vec<u8> {
    let Some(sizes) = side.sizes.as_ref().filter(|_| measure.function.is_some()) else { return code(&side.object) };
    let own = |function: Function| {
        let end = sizes.functions.get(&function.symbol).copied().unwrap_or(0);
        function.instructions.into_iter().take_while(move |one| one.offset < end)
    };
    let instructions = disassemble(&side.object, measure).into_iter().flat_map(own);
    instructions.flat_map(|one| if one.relocation.is_some() { one.mnemonic.into_bytes() } else { one.bytes }).collect()
}

/// The names that the object defines and that others may need.
pub fn exports(object: &[u8]) -> std::collections::BTreeSet<String> {
    let Ok(file) = parse(object) else { return Default::default() };
    file.symbols()
        .filter(|symbol| symbol.is_global() && !symbol.is_weak() && symbol.is_definition())
        .map(|symbol| text(symbol.name_bytes()))
        .collect()
}

/// Every name that the object defines or needs.
pub fn symbols(object: &[u8]) -> Vec<String> {
    let Ok(file) = parse(object) else { return Vec::new() };
    file.symbols()
        .filter(|symbol| symbol.kind() != SymbolKind::File)
        .map(|symbol| text(symbol.name_bytes()))
        .filter(|name| !name.is_empty())
        .collect()
}

/// Comparable with [`Share::code`] for a program of one function.
pub fn code_hash(object: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(&code(object)[..])
}

fn parse(object: &[u8]) -> Result<object::File<'_>, Unmeasurable> {
    object::File::parse(object).map_err(|_| Unmeasurable::NotElf)
}

fn text(name: object::Result<&[u8]>) -> String {
    String::from_utf8_lossy(name.unwrap_or_default()).into_owned()
}

fn is_function(symbol: &object::Symbol) -> bool {
    symbol.kind() == SymbolKind::Text && symbol.section_index().is_some()
}

fn has_flag(section: &object::Section, flag: elf::SectionFlags) -> bool {
    matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.0 & flag.0 != 0)
}

/// `None` for a section that is not loaded, such as symbols and debug information.
fn class_of(section: &object::Section) -> Option<Class> {
    let SectionFlags::Elf { sh_type, .. } = section.flags() else { return None };
    // Flags can't tell unwinding tables from constants, and their type differs between compilers.
    let unwind = [".eh_frame", ".gcc_except_table", ".ARM.exidx", ".ARM.extab", ".sframe"];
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
