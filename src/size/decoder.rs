//! Turns bytes into instructions with Capstone, and leaves as bytes what Capstone would get wrong.
//!
//! Extensions that Capstone does not know can reuse the encodings of others: RISC-V's `cm.push` has the bits of
//! `c.fsdsp`. So the object's attributes decide which of its answers are believed.

use capstone::arch::{self, BuildsCapstone, BuildsCapstoneExtraMode, BuildsCapstoneSyntax};
use capstone::{Capstone, Endian};
use object::read::elf::{AttributesSection, FileHeader};
use object::{Architecture, Endianness, Object, ObjectSection, elf};

use super::Instruction;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Code,
    Thumb,
    Data,
}

pub(super) struct Decoder {
    architecture: Architecture,
    is_little_endian: bool,
    arm: ArmProfile,
    /// Such as `rv32i2p1_m2p0_zcmp1p0`.
    riscv_isa: Option<String>,
    /// For `Code` and for `Thumb`, each made when first needed.
    made: [Option<Option<Capstone>>; 2],
}

#[derive(Default)]
struct ArmProfile {
    is_microcontroller: bool,
    /// Armv8.1-M, whose vector and loop instructions take the place of others.
    is_v8_1_m: bool,
}

impl Decoder {
    pub fn new(file: &object::File) -> Self {
        let attributes = |name| file.section_by_name(name)?.data().ok();
        Self {
            architecture: file.architecture(),
            is_little_endian: file.is_little_endian(),
            arm: attributes(".ARM.attributes")
                .and_then(|data| arm_profile(file.endianness(), data))
                .unwrap_or_default(),
            riscv_isa: attributes(".riscv.attributes").and_then(riscv_isa),
            made: [None, None],
        }
    }

    /// Whether Capstone knows the target at all.
    pub fn knows_target(&self) -> bool {
        self.capstone(Mode::Code).is_some()
    }

    /// As many instructions as decode from the start of `bytes`, or else some of it as bytes. `bytes` is not empty.
    pub fn decode(&mut self, bytes: &[u8], offset: u64, mode: Mode) -> Vec<Instruction> {
        if mode == Mode::Data {
            return vec![Instruction::data(offset, &bytes[..bytes.len().min(4)])];
        }

        let slot = usize::from(mode == Mode::Thumb);
        if self.made[slot].is_none() {
            self.made[slot] = Some(self.capstone(mode));
        }
        let capstone = self.made[slot].as_ref().and_then(Option::as_ref);
        let decoded = capstone.and_then(|capstone| capstone.disasm_all(bytes, offset).ok());

        let instruction = |one: &capstone::Insn| {
            let mnemonic = one.mnemonic().unwrap_or("?");
            if self.is_believed(one.bytes(), mnemonic, mode) {
                Instruction::new(
                    one.address(),
                    one.bytes(),
                    mnemonic,
                    one.op_str().unwrap_or(""),
                )
            } else {
                Instruction::undecoded(one.address(), one.bytes())
            }
        };
        match decoded.filter(|decoded| !decoded.is_empty()) {
            Some(decoded) => decoded.iter().map(instruction).collect(),
            None => self.skip(bytes, offset, mode),
        }
    }

    /// The unknown instruction at the start of `bytes`. Where its length can't be told, decoding would go on from its
    /// middle and invent the next, so all the rest is left as bytes.
    fn skip(&self, bytes: &[u8], offset: u64, mode: Mode) -> Vec<Instruction> {
        let length = match self.architecture {
            Architecture::Riscv32 | Architecture::Riscv64 if bytes[0] & 0b11 != 0b11 => 2,
            Architecture::Riscv32 | Architecture::Riscv64 if bytes[0] & 0b1_1111 != 0b1_1111 => 4,
            Architecture::Arm if mode == Mode::Thumb && self.halfword(bytes, 0) < 0xe800 => 2,
            Architecture::Arm | Architecture::Aarch64 => 4,
            _ => bytes.len(),
        };
        let pieces = bytes[..length.min(bytes.len())]
            .chunks(4)
            .zip((offset..).step_by(4));
        pieces
            .map(|(piece, offset)| Instruction::undecoded(offset, piece))
            .collect()
    }

    fn halfword(&self, bytes: &[u8], number: usize) -> u16 {
        let Some(&[first, second]) = bytes.get(2 * number..2 * number + 2) else {
            return 0;
        };
        if self.is_little_endian {
            u16::from_le_bytes([first, second])
        } else {
            u16::from_be_bytes([first, second])
        }
    }

    fn is_believed(&self, bytes: &[u8], mnemonic: &str, mode: Mode) -> bool {
        if mode == Mode::Thumb && self.arm.is_v8_1_m && bytes.len() == 4 {
            return !is_reused_by_v8_1_m(self.halfword(bytes, 0), self.halfword(bytes, 1));
        }

        let Some(isa) = &self.riscv_isa else {
            return true;
        };
        let has = |extension: &str| {
            let version = |part: &str| part.strip_prefix(extension)?.chars().next();
            isa.split('_')
                .filter_map(version)
                .any(|first| first.is_ascii_digit())
        };
        match mnemonic {
            "c.fld" | "c.fsd" | "c.fldsp" | "c.fsdsp" => has("d") && !has("zcmp") && !has("zcmt"),
            "c.flw" | "c.fsw" | "c.flwsp" | "c.fswsp" => has("f") && !has("zclsd"),
            // With Zfinx the same bits name integer registers.
            _ if mnemonic.starts_with('f') && !mnemonic.starts_with("fence") => !has("zfinx"),
            _ => true,
        }
    }

    fn capstone(&self, mode: Mode) -> Option<Capstone> {
        let x86 = |width| {
            Capstone::new()
                .x86()
                .mode(width)
                .syntax(arch::x86::ArchSyntax::Intel)
                .build()
        };
        let riscv = |width| {
            Capstone::new()
                .riscv()
                .mode(width)
                .extra_mode([arch::riscv::ArchExtraMode::RiscVC].into_iter())
                .build()
        };
        let thumb = || {
            let microcontroller = self
                .arm
                .is_microcontroller
                .then_some(arch::arm::ArchExtraMode::MClass);
            let extras = [arch::arm::ArchExtraMode::V8]
                .into_iter()
                .chain(microcontroller);
            Capstone::new()
                .arm()
                .mode(arch::arm::ArchMode::Thumb)
                .extra_mode(extras)
                .build()
        };

        let built = match self.architecture {
            Architecture::X86_64 | Architecture::X86_64_X32 => x86(arch::x86::ArchMode::Mode64),
            Architecture::I386 => x86(arch::x86::ArchMode::Mode32),
            Architecture::Arm if mode == Mode::Thumb => thumb(),
            Architecture::Arm => Capstone::new().arm().mode(arch::arm::ArchMode::Arm).build(),
            Architecture::Aarch64 => Capstone::new()
                .arm64()
                .mode(arch::arm64::ArchMode::Arm)
                .build(),
            Architecture::Riscv32 => riscv(arch::riscv::ArchMode::RiscV32),
            Architecture::Riscv64 => riscv(arch::riscv::ArchMode::RiscV64),
            _ => return None,
        };
        let mut capstone = built.ok()?;

        // Of these targets, only 32-bit ARM stores its instructions in the order of its data.
        if !self.is_little_endian && self.architecture == Architecture::Arm {
            capstone.set_endian(Endian::Big).ok()?;
        }
        Some(capstone)
    }
}

fn is_reused_by_v8_1_m(first: u16, second: u16) -> bool {
    let is_vector_or_float = first & 0xec00 == 0xec00;
    let is_select_or_long_shift = first & 0xfff0 == 0xea50;
    let is_loop = first & 0xf800 == 0xf000 && second & 0xd000 == 0xc000;
    let is_pointer_authentication = matches!(first & 0xfff0, 0xfb50 | 0xfb60);
    let is_clear_registers = first == 0xe89f;
    is_vector_or_float
        || is_select_or_long_shift
        || is_loop
        || is_pointer_authentication
        || is_clear_registers
}

fn riscv_isa(attributes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(attributes);
    let start = text.find("rv32").or_else(|| text.find("rv64"))?;
    text[start..].split('\0').next().map(String::from)
}

fn arm_profile(endian: Endianness, attributes: &[u8]) -> Option<ArmProfile> {
    const CPU_RAW_NAME: u64 = 4;
    const CPU_NAME: u64 = 5;
    const CPU_ARCH: u64 = 6;
    const CPU_ARCH_PROFILE: u64 = 7;
    const CONFORMANCE: u64 = 67;
    const V8_1_M: u64 = 21;

    let mut reader = file_attributes::<elf::FileHeader32<Endianness>>(endian, attributes)?;
    let mut profile = ArmProfile::default();
    // These tags come before all others.
    loop {
        match reader.read_tag().ok()? {
            Some(CPU_RAW_NAME | CPU_NAME | CONFORMANCE) => drop(reader.read_string().ok()?),
            Some(CPU_ARCH) => profile.is_v8_1_m = reader.read_integer().ok()? == V8_1_M,
            Some(CPU_ARCH_PROFILE) => {
                profile.is_microcontroller = reader.read_integer().ok()? == u64::from(b'M')
            }
            _ => return Some(profile),
        }
    }
}

fn file_attributes<Elf: FileHeader>(
    endian: Elf::Endian,
    data: &[u8],
) -> Option<object::read::elf::AttributeReader<'_>> {
    let vendor = AttributesSection::<Elf>::new(endian, data)
        .ok()?
        .subsections()
        .ok()?
        .next()
        .ok()??;
    Some(vendor.subsubsections().next().ok()??.attributes())
}
