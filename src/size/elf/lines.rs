//! Reads which line of the source each instruction comes from, out of DWARF's line table.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use gimli::{AttributeValue, DebugLine, DebugLineOffset, EndianSlice, RunTimeEndian};
use object::{
    Architecture, Object, ObjectKind, ObjectSection, ObjectSymbol, Relocation, RelocationFlags,
    RelocationKind, RelocationTarget, SectionIndex, elf,
};

use super::class_of;
use super::symbols::definitions;
use crate::domain::Class;
use crate::size::Lines;

/// Where each stretch of code starts, and its line. That is `None` if it is in another file.
type Rows = BTreeMap<u64, Option<usize>>;

/// The address of each section of code.
type Bases = HashMap<SectionIndex, u64>;

pub(super) fn lines(file: &object::File, source: &str) -> Lines {
    let bases = bases(file);
    let rows = rows(file, &bases, source).unwrap_or_default();

    let mut lines = Lines::default();
    for function in definitions(file) {
        let Some(base) = bases.get(&function.section) else {
            continue;
        };
        let start = base.saturating_add(function.offset);

        let within = rows.range(start..start.saturating_add(function.bytes));
        let mut own: Rows = within
            .map(|(address, line)| (address - start, *line))
            .collect();
        own.insert(function.bytes, None);
        lines.0.insert(function.symbol(), own);
    }
    lines
}

/// In an object every section starts at 0, so they are laid out here as a linker would.
fn bases(file: &object::File) -> Bases {
    let mut bases = Bases::new();
    let mut next: u64 = 1;

    for section in file
        .sections()
        .filter(|section| class_of(section) == Some(Class::Code))
    {
        let is_placed = file.kind() != ObjectKind::Relocatable;
        bases.insert(
            section.index(),
            if is_placed { section.address() } else { next },
        );
        next = next.saturating_add(section.size()).saturating_add(1);
    }
    bases
}

fn rows(file: &object::File, bases: &Bases, source: &str) -> Option<Rows> {
    let endian = if file.is_little_endian() {
        RunTimeEndian::Little
    } else {
        RunTimeEndian::Big
    };
    let bytes = relocated_table(file, bases)?;
    let table = DebugLine::new(&bytes, endian);
    let address_size = if file.is_64() { 8 } else { 4 };

    let mut rows = Rows::new();
    let mut offset = 0;
    while let Ok(program) = table.program(DebugLineOffset(offset), address_size, None, None) {
        let header = program.header();
        offset += header.unit_length() + usize::from(header.format().initial_length_size());

        let mut steps = program.rows();
        while let Ok(Some((header, row))) = steps.next_row() {
            let is_in_source = row
                .file(header)
                .is_some_and(|entry| is_named(entry.path_name(), source));
            let line = row
                .line()
                .map(|line| line.get() as usize)
                .filter(|_| is_in_source);

            // Of several rows at one address the last counts, and an end never hides a start.
            if !row.end_sequence() {
                rows.insert(row.address(), line);
            }
        }
    }
    Some(rows)
}

/// Every family is asked for DWARF 4 or older, which has the names in the table itself.
fn is_named(path: AttributeValue<EndianSlice<RunTimeEndian>>, source: &str) -> bool {
    let AttributeValue::String(path) = path else {
        return false;
    };
    Path::new(&*path.to_string_lossy()).file_name() == Path::new(source).file_name()
}

fn relocated_table(file: &object::File, bases: &Bases) -> Option<Vec<u8>> {
    let section = file.section_by_name(".debug_line")?;
    let mut bytes = section.uncompressed_data().ok()?.into_owned();

    for (offset, relocation) in section.relocations() {
        let Some((width, change)) = change_by(file, &relocation, bases) else {
            continue;
        };
        let start = usize::try_from(offset).ok()?;
        let field = bytes.get_mut(start..start.checked_add(width)?)?;

        if !file.is_little_endian() {
            field.reverse();
        }
        let mut word = [0; 8];
        word[..width].copy_from_slice(field);

        let value = u64::from_le_bytes(word).wrapping_add(change);
        field.copy_from_slice(&value.to_le_bytes()[..width]);
        if !file.is_little_endian() {
            field.reverse();
        }
    }
    Some(bytes)
}

/// The bytes of the field that a relocation is for, and what it adds to that.
fn change_by(file: &object::File, relocation: &Relocation, bases: &Bases) -> Option<(usize, u64)> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        return None;
    };
    let symbol = file.symbol_by_index(index).ok()?;
    let base = bases.get(&symbol.section_index()?)?;
    let address = base
        .wrapping_add(symbol.address())
        .wrapping_add_signed(relocation.addend());

    // RISC-V's linker may shorten code, so each step of the table is the difference of two labels.
    let is_riscv = matches!(
        file.architecture(),
        Architecture::Riscv32 | Architecture::Riscv64
    );
    match relocation.flags() {
        RelocationFlags::Elf {
            r_type: elf::R_RISCV_ADD16,
        } if is_riscv => Some((2, address)),
        RelocationFlags::Elf {
            r_type: elf::R_RISCV_SUB16,
        } if is_riscv => Some((2, address.wrapping_neg())),
        _ if relocation.kind() == RelocationKind::Absolute => {
            Some((usize::from(relocation.size() / 8).min(8), address))
        }
        _ => None,
    }
}
