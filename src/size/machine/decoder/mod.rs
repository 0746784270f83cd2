//! Turns bytes into instructions with Capstone, and leaves as bytes what Capstone would get wrong.
//!
//! An extension that Capstone does not know can reuse the encodings of one that it does: RISC-V's `cm.push` has the
//! bits of `c.fsdsp`. So the object's attributes, which `arm` and `riscv` read, decide which answers are believed.

mod arm;
mod riscv;

use std::cell::OnceCell;

use capstone::arch::{self, BuildsCapstone, BuildsCapstoneExtraMode, BuildsCapstoneSyntax};
use capstone::{Capstone, CsResult, Endian, Insn};
use object::{Architecture, Object};

use super::Instruction;

/// Data, and code that can't be decoded, is shown this many bytes to a line.
const BYTES_PER_LINE: usize = 4;

/// What a stretch of a section holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::size) enum Mode {
    /// Instructions of the target's main instruction set.
    Code,
    /// Instructions of ARM's compact instruction set.
    Thumb,
    /// Constants among the code.
    Data,
}

/// Decodes the code of one object.
pub(in crate::size) struct Decoder {
    architecture: Architecture,
    is_little_endian: bool,
    arm: arm::Profile,
    riscv: Option<riscv::Isa>,
    /// Each Capstone is made when it is first needed, and is `None` if Capstone does not know the target.
    for_code: OnceCell<Option<Capstone>>,
    for_thumb: OnceCell<Option<Capstone>>,
}

impl Decoder {
    pub fn new(file: &object::File) -> Self {
        Self {
            architecture: file.architecture(),
            is_little_endian: file.is_little_endian(),
            arm: arm::Profile::of(file).unwrap_or_default(),
            riscv: riscv::Isa::of(file),
            for_code: OnceCell::new(),
            for_thumb: OnceCell::new(),
        }
    }

    /// Decodes as many instructions as it can from the start of `bytes`, which is not empty and lies at `offset` in
    /// its function. If it can decode none, it returns some of the bytes as they are, so it always makes progress.
    pub fn decode(&self, bytes: &[u8], offset: u64, mode: Mode) -> Vec<Instruction> {
        if mode == Mode::Data {
            let line = &bytes[..bytes.len().min(BYTES_PER_LINE)];
            return vec![Instruction::data(offset, line)];
        }

        if let Some(capstone) = self.capstone(mode)
            && let Ok(decoded) = capstone.disasm_all(bytes, offset)
            && !decoded.is_empty()
        {
            let to_instruction = |decoded| self.to_instruction(decoded, mode);
            return decoded.iter().map(to_instruction).collect();
        }
        self.skip_unknown(bytes, offset, mode)
    }

    /// Whether Capstone knows the target at all.
    pub fn knows_target(&self) -> bool {
        self.capstone(Mode::Code).is_some()
    }

    fn to_instruction(&self, decoded: &Insn, mode: Mode) -> Instruction {
        let offset = decoded.address();
        let bytes = decoded.bytes();
        let mnemonic = decoded.mnemonic().unwrap_or("?");
        let operands = decoded.op_str().unwrap_or_default();

        if self.may_be_misread(bytes, mnemonic, mode) {
            Instruction::undecoded(offset, bytes)
        } else {
            Instruction::new(offset, bytes, mnemonic, operands)
        }
    }

    /// Whether `bytes`, which Capstone calls `mnemonic`, may mean something else on this target.
    fn may_be_misread(&self, bytes: &[u8], mnemonic: &str, mode: Mode) -> bool {
        if mode == Mode::Thumb
            && let Some(first) = self.halfword(bytes, 0)
            && let Some(second) = self.halfword(bytes, 1)
        {
            return self.arm.reuses_encoding(first, second);
        }
        let riscv = self.riscv.as_ref();
        riscv.is_some_and(|isa| isa.reuses_encoding_of(mnemonic))
    }

    /// Shows the unknown instruction at the start of `bytes` as bytes.
    fn skip_unknown(&self, bytes: &[u8], offset: u64, mode: Mode) -> Vec<Instruction> {
        // Where its length can't be told, decoding would go on from its middle and invent the next instruction.
        // So all the rest is left as bytes.
        let length = self.instruction_length(bytes, mode).unwrap_or(bytes.len());
        let unknown = &bytes[..length.min(bytes.len())];

        let offsets = (offset..).step_by(BYTES_PER_LINE);
        std::iter::zip(offsets, unknown.chunks(BYTES_PER_LINE))
            .map(|(offset, line)| Instruction::undecoded(offset, line))
            .collect()
    }

    /// The length of the instruction at the start of `bytes`, on targets where it can be told without decoding it.
    fn instruction_length(&self, bytes: &[u8], mode: Mode) -> Option<usize> {
        match self.architecture {
            Architecture::Riscv32 | Architecture::Riscv64 => {
                riscv::instruction_length(*bytes.first()?)
            }
            Architecture::Arm if mode == Mode::Thumb => {
                Some(arm::thumb_instruction_length(self.halfword(bytes, 0)?))
            }
            Architecture::Arm | Architecture::Aarch64 => Some(arm::INSTRUCTION_LENGTH),
            _ => None,
        }
    }

    fn halfword(&self, bytes: &[u8], index: usize) -> Option<u16> {
        let (halfwords, _) = bytes.as_chunks();
        let halfword = *halfwords.get(index)?;
        if self.is_little_endian {
            Some(u16::from_le_bytes(halfword))
        } else {
            Some(u16::from_be_bytes(halfword))
        }
    }

    fn capstone(&self, mode: Mode) -> Option<&Capstone> {
        let cell = match mode {
            Mode::Thumb => &self.for_thumb,
            Mode::Code | Mode::Data => &self.for_code,
        };
        cell.get_or_init(|| self.build_capstone(mode)).as_ref()
    }

    fn build_capstone(&self, mode: Mode) -> Option<Capstone> {
        let built = match self.architecture {
            Architecture::X86_64 | Architecture::X86_64_X32 => for_x86(arch::x86::ArchMode::Mode64),
            Architecture::I386 => for_x86(arch::x86::ArchMode::Mode32),
            Architecture::Arm if mode == Mode::Thumb => for_thumb(&self.arm),
            Architecture::Arm => Capstone::new().arm().mode(arch::arm::ArchMode::Arm).build(),
            Architecture::Aarch64 => for_aarch64(),
            Architecture::Riscv32 => for_riscv(arch::riscv::ArchMode::RiscV32),
            Architecture::Riscv64 => for_riscv(arch::riscv::ArchMode::RiscV64),
            _ => return None,
        };
        let mut capstone = built.ok()?;

        // Of these targets, only 32-bit ARM stores its instructions in the byte order of its data.
        if self.architecture == Architecture::Arm && !self.is_little_endian {
            capstone.set_endian(Endian::Big).ok()?;
        }
        Some(capstone)
    }
}

fn for_x86(width: arch::x86::ArchMode) -> CsResult<Capstone> {
    let syntax = arch::x86::ArchSyntax::Intel;
    Capstone::new().x86().mode(width).syntax(syntax).build()
}

fn for_thumb(profile: &arm::Profile) -> CsResult<Capstone> {
    let mut extensions = vec![arch::arm::ArchExtraMode::V8];
    if profile.is_microcontroller {
        extensions.push(arch::arm::ArchExtraMode::MClass);
    }
    Capstone::new()
        .arm()
        .mode(arch::arm::ArchMode::Thumb)
        .extra_mode(extensions.into_iter())
        .build()
}

fn for_aarch64() -> CsResult<Capstone> {
    let mode = arch::arm64::ArchMode::Arm;
    Capstone::new().arm64().mode(mode).build()
}

fn for_riscv(width: arch::riscv::ArchMode) -> CsResult<Capstone> {
    let compressed = arch::riscv::ArchExtraMode::RiscVC;
    Capstone::new()
        .riscv()
        .mode(width)
        .extra_mode(std::iter::once(compressed))
        .build()
}
