//! Disassembly, by function, with relocations named.

use std::collections::BTreeMap;
use std::ops::Range;

use capstone::arch::{self, BuildsCapstone, BuildsCapstoneExtraMode, BuildsCapstoneSyntax};
use capstone::{Capstone, Endian};
use object::{Architecture, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use super::{class_of, is_function, parse, text};
use crate::domain::{Class, Measure};

#[derive(Debug, Clone, PartialEq)]
pub struct Function {
    pub symbol: String,
    /// They run up to the next function, so padding is among them.
    pub instructions: Vec<Instruction>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Instruction {
    /// From the start of the function.
    pub offset: u64,
    pub bytes: Vec<u8>,
    pub mnemonic: String,
    pub operands: String,
    /// What the linker will fill in.
    pub relocation: Option<String>,
    /// Where in its own function it branches to.
    pub target: Option<u64>,
}

impl Instruction {
    pub fn is_branch(&self) -> bool {
        let name = self.mnemonic.trim_start_matches("c.");
        let not_branches =
            ["bic", "bfi", "bfc", "bfx", "bswap", "bsf", "bsr", "bt", "bsl", "bit", "bif", "blend", "bzhi", "bext"];
        let branches = ["j", "b", "cbz", "cbnz", "tbz", "tbnz", "call", "loop"];
        branches.iter().any(|start| name.starts_with(start))
            && !not_branches.iter().any(|start| name.starts_with(start))
    }

    pub fn text(&self) -> String {
        let code = format!("{} {}", self.mnemonic, self.operands);
        match &self.relocation {
            Some(name) => format!("{} <{name}>", code.trim_end()),
            None => code.trim_end().to_owned(),
        }
    }
}

/// A readable name for a symbol of C++ or Rust. Others stay as they are.
pub fn demangle(symbol: &str) -> String {
    let rust = || rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    let cpp = || cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
    let mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
    mangled.then(|| rust().or_else(cpp)).flatten().unwrap_or_else(|| symbol.to_owned())
}

/// The functions of an object that `measure` covers. Code of a target that we can't decode is shown as data.
pub fn disassemble(object: &[u8], measure: &Measure) -> Vec<Function> {
    if let Some(listing) = super::listing::of(object) {
        return super::listing::functions(listing);
    }

    let Ok(file) = parse(object) else { return Vec::new() };
    let mut decoders = Decoders { file: &file, made: [None, None] };
    let mut functions = Vec::new();
    // With a section for each function, reading the layout of every one would take long.
    let homes: Option<Vec<_>> = measure.function.as_ref().map(|_| {
        let own = file.symbols().filter(|symbol| measure.covers(&text(symbol.name_bytes())));
        own.filter_map(|symbol| symbol.section_index()).collect()
    });
    let code = file.sections().filter(|section| class_of(section) == Some(Class::Code) && section.size() > 0);
    for section in code.filter(|section| homes.as_ref().is_none_or(|homes| homes.contains(&section.index()))) {
        let layout = Layout::of(&file, &section);
        let data = section.data().unwrap_or_default();
        let ends = layout.starts.keys().skip(1).copied().chain([data.len() as u64]);
        for ((&start, symbol), end) in layout.starts.iter().zip(ends).filter(|((_, symbol), _)| measure.covers(symbol))
        {
            functions
                .push(Function { symbol: symbol.clone(), instructions: decoders.decode(data, start..end, &layout) });
        }
    }
    functions
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Mode {
    Code,
    Thumb,
    Data,
}

/// What symbols and relocations say about one section, by offset.
struct Layout {
    starts: BTreeMap<u64, String>,
    modes: BTreeMap<u64, Mode>,
    relocations: BTreeMap<u64, String>,
    /// RISC-V leaves even its branches to local labels to the linker. These are where they lead.
    labels: BTreeMap<u64, u64>,
}

impl Layout {
    fn of(file: &object::File, section: &object::Section) -> Self {
        let mut starts = BTreeMap::from([(0, text(section.name_bytes()))]);
        let mut modes = BTreeMap::new();
        for symbol in file.symbols().filter(|symbol| symbol.section_index() == Some(section.index())) {
            let name = text(symbol.name_bytes());
            let at = symbol.address().wrapping_sub(section.address());
            match name.get(..2) {
                // The lowest bit of an ARM function's address says that it is Thumb code.
                _ if is_function(&symbol) => {
                    drop(starts.insert(at & !u64::from(file.architecture() == Architecture::Arm), name))
                }
                Some("$a" | "$x") => drop(modes.insert(at, Mode::Code)),
                Some("$t") => drop(modes.insert(at, Mode::Thumb)),
                Some("$d") => drop(modes.insert(at, Mode::Data)),
                _ => {}
            }
        }
        let (mut relocations, mut labels) = (BTreeMap::new(), BTreeMap::new());
        for (at, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { continue };
            let Ok(symbol) = file.symbol_by_index(index) else { continue };
            if symbol.section_index() == Some(section.index()) && text(symbol.name_bytes()).starts_with(".L") {
                labels.insert(at, symbol.address());
            } else if let Some(name) = relocation_name(file, &symbol, &relocation) {
                relocations.insert(at, name);
            }
        }
        Self { starts, modes, relocations, labels }
    }
}

fn relocation_name(file: &object::File, symbol: &object::Symbol, relocation: &object::Relocation) -> Option<String> {
    let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
    let name = match &section {
        Some(section) if symbol.kind() == SymbolKind::Section => text(section.name_bytes()),
        _ => demangle(&text(symbol.name_bytes())),
    };
    // An x86 displacement counts from the end of the instruction, which takes up to 8 off the addend.
    let x86 = file.architecture() == Architecture::X86_64 && relocation.kind() != object::RelocationKind::Absolute;
    let addend = if x86 { relocation.addend().saturating_add(4).max(0) } else { relocation.addend() };
    (!name.is_empty()).then(|| if addend == 0 { name } else { format!("{name}{addend:+}") })
}

struct Decoders<'a> {
    file: &'a object::File<'a>,
    /// For `Code` and for `Thumb`, each made when first needed.
    made: [Option<Option<Capstone>>; 2],
}

impl Decoders<'_> {
    fn decode(&mut self, data: &[u8], range: Range<u64>, layout: &Layout) -> Vec<Instruction> {
        let mut instructions = Vec::new();
        let end = range.end.min(data.len() as u64);
        let mut at = range.start;
        while at < end {
            let mode = layout.modes.range(..=at).next_back().map_or(Mode::Code, |(_, &mode)| mode);
            let until = layout.modes.range(at + 1..).next().map_or(end, |(&next, _)| next.min(end));
            for mut instruction in self.stretch(&data[at as usize..until as usize], at - range.start, mode) {
                let next = at + instruction.bytes.len() as u64;
                instruction.relocation = layout.relocations.range(at..next).next().map(|(_, name)| name.clone());
                self.resolve(&mut instruction, &range, layout);
                instructions.push(instruction);
                at = next;
            }
        }
        instructions
    }

    /// As many instructions as decode from the start of `bytes`, or else one piece of data.
    fn stretch(&mut self, bytes: &[u8], offset: u64, mode: Mode) -> Vec<Instruction> {
        let file = self.file;
        let make = |offset, bytes: &[u8], mnemonic: &str, operands: &str| Instruction {
            offset,
            bytes: bytes.to_vec(),
            mnemonic: mnemonic.to_owned(),
            operands: operands.to_owned(),
            relocation: None,
            target: None,
        };
        let decoder = self.made[usize::from(mode == Mode::Thumb)].get_or_insert_with(|| decoder(file, mode));
        let decoded =
            decoder.as_ref().filter(|_| mode != Mode::Data).and_then(|decoder| decoder.disasm_all(bytes, offset).ok());
        if let Some(decoded) = decoded.filter(|decoded| !decoded.is_empty()) {
            let each = decoded
                .iter()
                .map(|one| make(one.address(), one.bytes(), one.mnemonic().unwrap_or("?"), one.op_str().unwrap_or("")));
            return each.collect();
        }
        let width = match file.architecture() {
            Architecture::X86_64 | Architecture::I386 => 1,
            Architecture::Riscv32 | Architecture::Riscv64 if bytes[0] & 3 != 3 => 2,
            _ if mode == Mode::Thumb => 2,
            _ => 4,
        };
        let piece = &bytes[..width.min(bytes.len())];
        let listed: Vec<String> = piece.iter().map(|byte| format!("{byte:#04x}")).collect();
        vec![make(offset, piece, ".byte", &listed.join(","))]
    }

    /// Turns a branch's number into a place in its function, or into the name of another.
    fn resolve(&self, instruction: &mut Instruction, function: &Range<u64>, layout: &Layout) {
        let last = instruction.operands.rsplit(' ').next().unwrap_or_default();
        let digits = last.trim_start_matches(['#', '-']);
        let number =
            digits.strip_prefix("0x").map_or_else(|| digits.parse().ok(), |hex| u64::from_str_radix(hex, 16).ok());
        let Some(number) = number.filter(|_| instruction.is_branch()) else { return };
        let mut place = if last.contains('-') { number.wrapping_neg() } else { number } as i32 as u64;
        if matches!(self.file.architecture(), Architecture::Riscv32 | Architecture::Riscv64) {
            let label = layout.labels.get(&(function.start + instruction.offset));
            place = label.map_or(place.wrapping_add(instruction.offset), |label| label.wrapping_sub(function.start));
        }
        let head = &instruction.operands[..instruction.operands.len() - last.len()];
        let inside = place < function.end - function.start;
        if instruction.relocation.is_none() && !inside {
            instruction.relocation = layout.starts.get(&function.start.wrapping_add(place)).map(|name| demangle(name));
        }
        if instruction.relocation.is_some() {
            instruction.operands = head.trim_end().to_owned();
        } else if inside {
            instruction.operands = format!("{head}@{place:x}");
            instruction.target = Some(place);
        }
    }
}

fn decoder(file: &object::File, mode: Mode) -> Option<Capstone> {
    let new = Capstone::new();
    let x86 = |width| Capstone::new().x86().mode(width).syntax(arch::x86::ArchSyntax::Intel).build();
    let riscv = |width| {
        Capstone::new().riscv().mode(width).extra_mode([arch::riscv::ArchExtraMode::RiscVC].into_iter()).build()
    };
    let mut decoder = match file.architecture() {
        Architecture::X86_64 | Architecture::X86_64_X32 => x86(arch::x86::ArchMode::Mode64),
        Architecture::I386 => x86(arch::x86::ArchMode::Mode32),
        Architecture::Arm if mode == Mode::Thumb => {
            new.arm().mode(arch::arm::ArchMode::Thumb).extra_mode([arch::arm::ArchExtraMode::V8].into_iter()).build()
        }
        Architecture::Arm => new.arm().mode(arch::arm::ArchMode::Arm).build(),
        Architecture::Aarch64 => new.arm64().mode(arch::arm64::ArchMode::Arm).build(),
        Architecture::Riscv32 => riscv(arch::riscv::ArchMode::RiscV32),
        Architecture::Riscv64 => riscv(arch::riscv::ArchMode::RiscV64),
        _ => return None,
    }
    .ok()?;
    // Of these targets, only 32-bit ARM stores its instructions in the order of its data.
    if !file.is_little_endian() && file.architecture() == Architecture::Arm {
        decoder.set_endian(Endian::Big).ok()?;
    }
    Some(decoder)
}
