//! The reader of WebAssembly objects and modules.

use std::collections::{BTreeMap, BTreeSet};

use object::{
    Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind, SymbolKind,
};

use super::inventory;
use super::reader::{Objdump, Reader};
use super::{Function, Instruction, Shell, ShellMeasure, Unmeasurable, demangle, machine};
use crate::domain::{Class, Measure, Sizes};

pub(super) const SHELL: Shell = Shell {
    magic: &["^0061736d"],
    sections: ShellMeasure {
        size_of: include_str!("size_of.sh"),
        command: "wasm-objdump -h",
    },
    functions: None,
};

/// The section that wraps the segments of data.
pub(super) const DATA: &str = "<data>";

pub(super) struct Wasm<'a> {
    bytes: &'a [u8],
    file: object::File<'a>,
}

impl<'a> Wasm<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Unmeasurable> {
        let file = object::File::parse(bytes).map_err(|_| Unmeasurable::Unknown)?;
        Ok(Self { bytes, file })
    }

    fn code_section(&self) -> Option<object::Section<'a, '_>> {
        self.file
            .sections()
            .find(|section| section.kind() == SectionKind::Text)
    }

    /// The module as text, by the place in the file that each line is about.
    fn lines_of_text(&self) -> BTreeMap<u64, String> {
        let mut storage = String::new();
        let lines = wasmprinter::Config::new().offsets_and_lines(self.bytes, &mut storage);

        let placed = |(offset, line): (Option<u64>, &str)| Some((offset?, without_comments(line)));
        lines.into_iter().flatten().filter_map(placed).collect()
    }

    /// What the linker will fill in, by its offset in the section.
    fn relocations(&self, section: &object::Section) -> BTreeMap<u64, String> {
        let named = |(offset, relocation): (u64, object::Relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                return None;
            };
            Some((
                offset,
                demangle(self.file.symbol_by_index(index).ok()?.name().ok()?),
            ))
        };
        section.relocations().filter_map(named).collect()
    }
}

impl Reader for Wasm<'_> {
    fn sizes(&self) -> Result<Sizes, Unmeasurable> {
        inventory::sizes(self.bytes)
    }

    fn code(&self) -> Vec<u8> {
        machine::code(&self.file, class_of)
    }

    fn functions(&self, measure: &Measure, _objdump: &Objdump) -> Vec<Function> {
        let Some(section) = self.code_section() else {
            return Vec::new();
        };
        let (section_start, _) = section.file_range().unwrap_or_default();
        let listing = Listing {
            code: section.data().unwrap_or_default(),
            section_start,
            lines: self.lines_of_text(),
            relocations: self.relocations(&section),
        };

        let mut by_start = BTreeMap::new();
        for symbol in self
            .file
            .symbols()
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
        {
            let name = machine::symbol_name(&self.file, &symbol);
            if measure.covers(&name) {
                by_start
                    .entry(symbol.address())
                    .or_insert((name, symbol.size()));
            }
        }

        let function = |(start, (name, bytes)): (u64, (String, u64))| Function {
            symbol: name.as_str().into(),
            instructions: listing.instructions(start, start.saturating_add(bytes)),
            branches_to: Vec::new(),
        };
        by_start.into_iter().map(function).collect()
    }

    fn is_linked(&self) -> bool {
        self.file.kind() != ObjectKind::Relocatable
    }

    fn symbols(&self) -> Vec<String> {
        machine::names(&self.file)
    }

    fn exports(&self) -> BTreeSet<String> {
        let is_offered = |symbol: &object::Symbol| {
            symbol.is_global() && !symbol.is_weak() && !symbol.is_undefined()
        };
        let offered = self.file.symbols().filter(is_offered);
        offered
            .map(|symbol| machine::symbol_name(&self.file, &symbol))
            .collect()
    }
}

/// All that is known of the section of code.
struct Listing<'a> {
    code: &'a [u8],
    /// Its place in the file.
    section_start: u64,
    lines: BTreeMap<u64, String>,
    relocations: BTreeMap<u64, String>,
}

impl Listing<'_> {
    /// The body between two offsets of the section. It starts with its local variables.
    fn instructions(&self, start: u64, end: u64) -> Vec<Instruction> {
        let in_file =
            self.section_start.saturating_add(start)..self.section_start.saturating_add(end);
        let mut lines: Vec<(u64, &str)> = vec![(start, "locals")];
        for (place, line) in self.lines.range(in_file) {
            // The printer closes a function with a bracket, in place of its last `end`.
            match line.as_str() {
                ")" => lines.push((place - self.section_start, "end")),
                declaration if declaration.starts_with('(') => {}
                instruction => lines.push((place - self.section_start, instruction)),
            }
        }

        let ends = lines.iter().skip(1).map(|&(next, _)| next).chain([end]);
        let instruction = |(&(from, line), to): (&(u64, &str), u64)| {
            let bytes = self
                .code
                .get(from as usize..to as usize)
                .unwrap_or_default();
            let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
            let relocation = self
                .relocations
                .range(from..to)
                .next()
                .map(|(_, name)| name.clone());

            // Until it is linked, the number means nothing.
            let operands = if relocation.is_some() { "" } else { operands };
            Instruction {
                relocation,
                ..Instruction::new(from - start, bytes, mnemonic, operands)
            }
        };
        lines.iter().zip(ends).map(instruction).collect()
    }
}

/// Takes out what the printer adds, as in `block ;; label = @1` and `br 0 (;@1;)`.
fn without_comments(line: &str) -> String {
    let before_comment = line.split(";;").next().unwrap_or_default();
    let words = before_comment
        .split_whitespace()
        .filter(|word| !word.starts_with("(;"));
    words.collect::<Vec<_>>().join(" ")
}

/// `None` for a custom section, which is not loaded. wasm has no read-only memory, and an object
/// spells its zeros out, so all segments are data. `size_of.sh` has the same rules.
pub(super) fn class_of(section: &object::Section) -> Option<Class> {
    let name = section.name().unwrap_or_default();

    match section.kind() {
        SectionKind::Text => Some(Class::Code),
        _ if name == DATA => Some(Class::Data),
        _ if name.starts_with('<') => Some(Class::Other),
        SectionKind::Other | SectionKind::Linker | SectionKind::Unknown => None,
        _ => Some(Class::Data),
    }
}
