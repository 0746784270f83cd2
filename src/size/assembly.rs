//! Disassembly, by function, with relocations and the targets of branches named.

use std::collections::BTreeMap;
use std::ops::Range;

use object::{Architecture, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use super::decoder::{Decoder, Mode};
use super::symbols::{Definition, definitions};
use super::{Instruction, class_of, parse, text};
use crate::domain::{Class, Measure, Measurement, ObjdumpLine};

#[derive(Debug, Clone, PartialEq)]
pub struct Function {
    pub symbol: String,
    /// They run up to the next function, so padding is among them.
    pub instructions: Vec<Instruction>,
    /// The functions of this object that it branches to with no relocation, once for each branch.
    pub(super) branches_to: Vec<String>,
}

/// A readable name for a symbol of C++ or Rust. Others stay as they are.
pub fn demangle(symbol: &str) -> String {
    let rust = || {
        rustc_demangle::try_demangle(symbol)
            .ok()
            .map(|name| format!("{name:#}"))
    };
    let cpp = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    let mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    mangled
        .then(|| rust().or_else(cpp))
        .flatten()
        .unwrap_or_else(|| symbol.to_owned())
}

/// The functions of an object that `measure` covers. Code that we can't decode is shown as bytes.
pub fn disassemble(object: &[u8], measure: &Measure) -> Vec<Function> {
    read(object, measure, &BTreeMap::new())
}

/// The same for a reader: in the words of the toolchain's `objdump`, where that was asked.
pub fn assembly(side: &Measurement, measure: &Measure) -> Vec<Function> {
    read(&side.object, measure, &side.objdump)
}

fn read(
    object: &[u8],
    measure: &Measure,
    objdump: &BTreeMap<String, Vec<ObjdumpLine>>,
) -> Vec<Function> {
    if let Some(listing) = super::listing::of(object) {
        return super::listing::functions(listing);
    }
    let Ok(file) = parse(object) else {
        return Vec::new();
    };

    let definitions = definitions(&file);
    let mut by_section: BTreeMap<usize, Vec<&Definition>> = BTreeMap::new();
    for definition in &definitions {
        by_section
            .entry(definition.section.0)
            .or_default()
            .push(definition);
    }
    let is_covered = |one: &Definition| {
        measure.covers(&one.name) || one.aliases.iter().any(|name| measure.covers(name))
    };

    let mut decoder = Decoder::new(&file);
    let mut functions = Vec::new();
    let modes = modes(&file);
    for section in file
        .sections()
        .filter(|section| class_of(section) == Some(Class::Code) && section.size() > 0)
    {
        let own = by_section.remove(&section.index().0).unwrap_or_default();
        // With a section for each function, reading the layout of every one would take long.
        if measure.function.is_some() && !own.iter().any(|one| is_covered(one)) {
            continue;
        }

        let layout = Layout::of(&file, &section, &own, modes.get(&section.index().0));
        let data = section.data().unwrap_or_default();
        let lines = objdump
            .get(&text(section.name_bytes()))
            .map_or(&[][..], Vec::as_slice);
        let ends = layout
            .starts
            .keys()
            .skip(1)
            .copied()
            .chain([data.len() as u64]);
        for ((&start, symbol), end) in layout.starts.iter().zip(ends) {
            if measure.covers(symbol)
                || own.iter().any(|one| one.offset == start && is_covered(one))
            {
                let code = Code {
                    data,
                    range: start..end.min(data.len() as u64),
                    layout: &layout,
                };
                functions.push(code.function(symbol, &mut decoder, lines));
            }
        }
    }
    functions
}

/// For each section, where its mapping symbols say that code and data begin.
fn modes(file: &object::File) -> BTreeMap<usize, BTreeMap<u64, Mode>> {
    let mut modes: BTreeMap<usize, BTreeMap<u64, Mode>> = BTreeMap::new();
    for symbol in file
        .symbols()
        .filter(|symbol| symbol.kind() != SymbolKind::Text)
    {
        let mode = match symbol.name_bytes().unwrap_or_default() {
            [b'$', b'a' | b'x', ..] => Mode::Code,
            [b'$', b't', ..] => Mode::Thumb,
            [b'$', b'd', ..] => Mode::Data,
            _ => continue,
        };
        if let Some(section) = symbol
            .section_index()
            .and_then(|index| file.section_by_index(index).ok())
        {
            modes
                .entry(section.index().0)
                .or_default()
                .insert(symbol.address().wrapping_sub(section.address()), mode);
        }
    }
    modes
}

/// What symbols and relocations say about one section, by offset.
struct Layout {
    architecture: Architecture,
    starts: BTreeMap<u64, String>,
    modes: BTreeMap<u64, Mode>,
    relocations: BTreeMap<u64, String>,
    /// RISC-V and AVR leave even their branches within a section to the linker. These are where they lead.
    labels: BTreeMap<u64, u64>,
}

impl Layout {
    fn of(
        file: &object::File,
        section: &object::Section,
        functions: &[&Definition],
        modes: Option<&BTreeMap<u64, Mode>>,
    ) -> Self {
        let mut starts = BTreeMap::from([(0, text(section.name_bytes()))]);
        starts.extend(
            functions
                .iter()
                .map(|function| (function.offset, function.name.clone())),
        );

        let mut relocations = BTreeMap::new();
        let mut labels = BTreeMap::new();
        for (at, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                continue;
            };
            let Ok(symbol) = file.symbol_by_index(index) else {
                continue;
            };

            let is_label = text(symbol.name_bytes()).starts_with(".L")
                || (symbol.kind() == SymbolKind::Section
                    && file.architecture() == Architecture::Avr);
            if is_label && symbol.section_index() == Some(section.index()) {
                labels.insert(
                    at,
                    symbol.address().wrapping_add_signed(relocation.addend()),
                );
            } else if let Some(name) = relocation_name(file, &symbol, &relocation) {
                relocations.insert(at, name);
            }
        }

        let modes = modes.cloned().unwrap_or_default();
        Self {
            architecture: file.architecture(),
            starts,
            modes,
            relocations,
            labels,
        }
    }
}

fn relocation_name(
    file: &object::File,
    symbol: &object::Symbol,
    relocation: &object::Relocation,
) -> Option<String> {
    let section = symbol
        .section_index()
        .and_then(|index| file.section_by_index(index).ok());
    let name = match &section {
        Some(section) if symbol.kind() == SymbolKind::Section => text(section.name_bytes()),
        _ => demangle(&text(symbol.name_bytes())),
    };
    let addend = addend(file, relocation);
    (!name.is_empty()).then(|| {
        if addend == 0 {
            name
        } else {
            format!("{name}{addend:+}")
        }
    })
}

/// How far past its symbol a relocation points.
pub(super) fn addend(file: &object::File, relocation: &object::Relocation) -> i64 {
    // An x86 displacement counts from the end of the instruction, which takes up to 8 off the addend.
    let is_displacement = file.architecture() == Architecture::X86_64
        && relocation.kind() != object::RelocationKind::Absolute;
    if is_displacement {
        relocation.addend().saturating_add(4).max(0)
    } else {
        relocation.addend()
    }
}

/// One function's part of its section.
struct Code<'a> {
    data: &'a [u8],
    range: Range<u64>,
    layout: &'a Layout,
}

/// An instruction and, if it is a direct branch, where in the section it leads. Its operands then lack that place.
type Decoded = (Instruction, Option<u64>);

impl Code<'_> {
    fn function(&self, symbol: &str, decoder: &mut Decoder, objdump: &[ObjdumpLine]) -> Function {
        let mut function = Function {
            symbol: symbol.to_owned(),
            instructions: Vec::new(),
            branches_to: Vec::new(),
        };
        for (mut instruction, destination) in self
            .by_objdump(objdump)
            .unwrap_or_else(|| self.by_decoder(decoder))
        {
            let at = self.range.start + instruction.offset;
            let mut relocations = self
                .layout
                .relocations
                .range(at..at + instruction.bytes.len() as u64);
            instruction.relocation = relocations.next().map(|(_, name)| name.clone());

            // Until it is linked, the number in a relocated branch means nothing.
            if let Some(destination) = destination.filter(|_| instruction.relocation.is_none()) {
                let destination = self.layout.labels.get(&at).copied().unwrap_or(destination);
                function
                    .branches_to
                    .extend(self.aim(&mut instruction, destination));
            }
            instruction
                .operands
                .truncate(instruction.operands.trim_end().len());
            function.instructions.push(instruction);
        }
        function
    }

    /// Gives a branch its place in this function, or the name of another. Returns that other's symbol.
    fn aim(&self, branch: &mut Instruction, destination: u64) -> Option<String> {
        if self.range.contains(&destination) {
            let place = destination - self.range.start;
            branch.operands += &format!("@{place:x}");
            branch.target = Some(place);
            return None;
        }

        let callee = self.layout.starts.get(&destination);
        match callee {
            Some(symbol) => branch.relocation = Some(demangle(symbol)),
            None => {
                branch.operands += &format!(
                    ".{:+}",
                    destination.wrapping_sub(self.range.start + branch.offset) as i64
                )
            }
        }
        callee.cloned()
    }

    fn by_decoder(&self, decoder: &mut Decoder) -> Vec<Decoded> {
        let modes = &self.layout.modes;
        let mut decoded = Vec::new();
        let mut at = self.range.start;
        while at < self.range.end {
            let mode = modes
                .range(..=at)
                .next_back()
                .map_or(Mode::Code, |(_, &mode)| mode);
            let until = modes
                .range(at + 1..)
                .next()
                .map_or(self.range.end, |(&next, _)| next.min(self.range.end));
            for mut instruction in decoder.decode(
                &self.data[at as usize..until as usize],
                at - self.range.start,
                mode,
            ) {
                at += instruction.bytes.len() as u64;
                let destination = self.take_destination(&mut instruction);
                decoded.push((instruction, destination));
            }
        }
        decoded
    }

    /// Takes the number off the end of a direct branch, as Capstone prints it.
    fn take_destination(&self, instruction: &mut Instruction) -> Option<u64> {
        let last = instruction.operands.rsplit(' ').next()?;
        let digits = last.trim_start_matches(['#', '-']);
        let number = match digits.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok()?,
            None => digits.parse().ok()?,
        };
        // The number of a `jalr` counts from a register.
        if !instruction.is_branch() || instruction.mnemonic == "jalr" {
            return None;
        }

        let distance = if last.contains('-') {
            number.wrapping_neg()
        } else {
            number
        } as i32;
        let counts_from_itself = matches!(
            self.layout.architecture,
            Architecture::Riscv32 | Architecture::Riscv64
        );
        let base = self.range.start
            + if counts_from_itself {
                instruction.offset
            } else {
                0
            };
        instruction
            .operands
            .truncate(instruction.operands.len() - last.len());
        Some(base.wrapping_add_signed(distance.into()))
    }

    /// `None` if `objdump` has no line for the start of this function. What it left out is shown as bytes.
    fn by_objdump(&self, lines: &[ObjdumpLine]) -> Option<Vec<Decoded>> {
        let line_at =
            |at: u64| Some(&lines[lines.binary_search_by_key(&at, |line| line.offset).ok()?]);
        line_at(self.range.start)?;

        let mut decoded = Vec::new();
        let mut at = self.range.start;
        while at < self.range.end {
            let line = line_at(at);
            let end = at
                .saturating_add(line.map_or(1, |line| line.length.max(1)))
                .min(self.range.end);
            let bytes = &self.data[at as usize..end as usize];
            let offset = at - self.range.start;
            decoded.push(match line.filter(|line| !line.mnemonic.is_empty()) {
                Some(line) => (
                    Instruction::new(offset, bytes, &line.mnemonic, &line.operands),
                    line.destination,
                ),
                None => (Instruction::undecoded(offset, bytes), None),
            });
            at = end;
        }
        Some(decoded)
    }
}
