//! Reads what an object's symbols and relocations say about a section of code.

use std::collections::BTreeMap;
use std::ops::Range;

use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, Relocation, RelocationKind,
    RelocationTarget, SymbolKind,
};

use crate::size::demangle;
use crate::size::machine::decoder::Mode;
use crate::size::machine::{Definition, symbol_name, text};

/// The size in bytes of a displacement on x86-64.
const DISPLACEMENT_SIZE: i64 = 4;

/// One section of code. Every map is by offset from the start of the section.
pub(super) struct Layout<'data> {
    pub architecture: Architecture,
    pub data: &'data [u8],
    /// The symbol of each function. Code before the first function goes by the name of the section.
    pub function_starts: BTreeMap<u64, String>,
    /// Where code, Thumb code and data begin.
    pub modes: BTreeMap<u64, Mode>,
    /// What the linker will fill in, such as `table+8`.
    pub relocations: BTreeMap<u64, String>,
    /// RISC-V and AVR leave even their branches within a section to the linker. These are the offsets they lead to.
    pub local_branches: BTreeMap<u64, u64>,
}

impl<'data> Layout<'data> {
    pub fn new(
        file: &object::File,
        section: &object::Section<'data, '_>,
        functions: &[Definition],
        modes: BTreeMap<u64, Mode>,
    ) -> Self {
        let mut function_starts = BTreeMap::from([(0, text(section.name_bytes()))]);
        for function in functions {
            function_starts.insert(function.offset, function.name.clone());
        }

        let mut relocations = BTreeMap::new();
        let mut local_branches = BTreeMap::new();
        for (offset, relocation) in section.relocations() {
            let Some(symbol) = target_symbol(file, &relocation) else {
                continue;
            };

            let is_in_this_section = symbol.section_index() == Some(section.index());
            if is_in_this_section && is_label(file, &symbol) {
                let destination = symbol.address().wrapping_add_signed(relocation.addend());
                local_branches.insert(offset, destination);
            } else if let Some(name) = relocation_name(file, &symbol, &relocation) {
                relocations.insert(offset, name);
            }
        }

        Self {
            architecture: file.architecture(),
            data: section.data().unwrap_or_default(),
            function_starts,
            modes,
            relocations,
            local_branches,
        }
    }

    /// Each function's symbol, and its offsets. A function runs up to the next one, or to the end of the section.
    pub fn functions(&self) -> impl Iterator<Item = (&str, Range<u64>)> {
        let section_end = self.data.len() as u64;
        let later_starts = self.function_starts.keys().skip(1).copied();
        let ends = later_starts.chain([section_end]);

        std::iter::zip(&self.function_starts, ends)
            .map(move |((&start, symbol), end)| (symbol.as_str(), start..end.min(section_end)))
    }

    pub fn mode_at(&self, offset: u64) -> Mode {
        let latest = self.modes.range(..=offset).next_back();
        latest.map_or(Mode::Code, |(_, &mode)| mode)
    }

    /// The first offset after this one at which a mode begins.
    pub fn next_mode_start(&self, offset: u64) -> Option<u64> {
        let (&start, _) = self.modes.range(offset + 1..).next()?;
        Some(start)
    }
}

/// For each section, by its index, the offsets at which code and data begin.
///
/// ARM and RISC-V mark those with mapping symbols: `$a` or `$x` for code, `$t` for Thumb code, and `$d` for data.
pub(super) fn modes_by_section(file: &object::File) -> BTreeMap<usize, BTreeMap<u64, Mode>> {
    let mut by_section: BTreeMap<usize, BTreeMap<u64, Mode>> = BTreeMap::new();
    for symbol in file.symbols() {
        // A function may have a name that starts like a mapping symbol's.
        if symbol.kind() == SymbolKind::Text {
            continue;
        }
        let mode = match symbol.name_bytes().unwrap_or_default() {
            [b'$', b'a' | b'x', ..] => Mode::Code,
            [b'$', b't', ..] => Mode::Thumb,
            [b'$', b'd', ..] => Mode::Data,
            _ => continue,
        };
        let Some(section) = section_of(file, &symbol) else {
            continue;
        };

        let offset = symbol.address().wrapping_sub(section.address());
        let modes = by_section.entry(section.index().0).or_default();
        modes.insert(offset, mode);
    }
    by_section
}

/// How far past its symbol a relocation points.
pub(in crate::size) fn addend(file: &object::File, relocation: &Relocation) -> i64 {
    let is_displacement = file.architecture() == Architecture::X86_64
        && relocation.kind() != RelocationKind::Absolute;
    if !is_displacement {
        return relocation.addend();
    }

    // An x86 displacement counts from the end of its instruction. That takes its own size off the addend, and up to
    // four bytes more if an immediate follows it.
    relocation.addend().saturating_add(DISPLACEMENT_SIZE).max(0)
}

fn target_symbol<'data, 'file>(
    file: &'file object::File<'data>,
    relocation: &Relocation,
) -> Option<object::Symbol<'data, 'file>> {
    match relocation.target() {
        RelocationTarget::Symbol(index) => file.symbol_by_index(index).ok(),
        _ => None,
    }
}

fn section_of<'data, 'file>(
    file: &'file object::File<'data>,
    symbol: &object::Symbol,
) -> Option<object::Section<'data, 'file>> {
    file.section_by_index(symbol.section_index()?).ok()
}

/// Whether `symbol` stands for a place within some code. AVR's assembler writes that as the section plus an addend.
fn is_label(file: &object::File, symbol: &object::Symbol) -> bool {
    let is_local_label = symbol.name_bytes().unwrap_or_default().starts_with(b".L");
    let is_avr_section =
        file.architecture() == Architecture::Avr && symbol.kind() == SymbolKind::Section;
    is_local_label || is_avr_section
}

/// The name of what a relocation points to, such as `memcpy` or `.rodata+16`.
fn relocation_name(
    file: &object::File,
    symbol: &object::Symbol,
    relocation: &Relocation,
) -> Option<String> {
    let name = match section_of(file, symbol) {
        Some(section) if symbol.kind() == SymbolKind::Section => text(section.name_bytes()),
        _ => demangle(&symbol_name(file, symbol)),
    };
    if name.is_empty() {
        return None;
    }

    match addend(file, relocation) {
        0 => Some(name),
        addend => Some(format!("{name}{addend:+}")),
    }
}
