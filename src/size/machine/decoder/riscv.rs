//! What the decoder must know about RISC-V that Capstone does not tell it.

use object::{Object, ObjectSection};

/// The base and extensions that an object was compiled for, each with its version, as in `rv32i2p1_m2p0_zcmp1p0`.
pub(super) struct Isa(String);

impl Isa {
    /// Returns `None` if the object has no RISC-V attributes.
    pub fn of(file: &object::File) -> Option<Self> {
        let attributes = file.section_by_name(".riscv.attributes")?.data().ok()?;
        let text = String::from_utf8_lossy(attributes);

        let start = text.find("rv32").or_else(|| text.find("rv64"))?;
        let isa = text[start..].split('\0').next()?;
        Some(Self(isa.to_owned()))
    }

    /// Whether the bits that Capstone calls `mnemonic` may mean something else with these extensions.
    pub fn reuses_encoding_of(&self, mnemonic: &str) -> bool {
        let is_floating_point = mnemonic.starts_with('f') && !mnemonic.starts_with("fence");
        match mnemonic {
            "c.fld" | "c.fsd" | "c.fldsp" | "c.fsdsp" => {
                !self.has("d") || self.has("zcmp") || self.has("zcmt")
            }
            "c.flw" | "c.fsw" | "c.flwsp" | "c.fswsp" => !self.has("f") || self.has("zclsd"),
            // With Zfinx the same bits name integer registers.
            _ => is_floating_point && self.has("zfinx"),
        }
    }

    fn has(&self, extension: &str) -> bool {
        // A version must follow the name, since one name can be the start of another, as `zfh` is of `zfhmin`.
        self.0
            .split('_')
            .filter_map(|part| part.strip_prefix(extension))
            .any(|version| version.starts_with(|first: char| first.is_ascii_digit()))
    }
}

/// The length in bytes of the instruction that starts with `first_byte`, or `None` if it is longer than four.
pub(super) fn instruction_length(first_byte: u8) -> Option<usize> {
    // The length is encoded in how many of the lowest bits are set.
    match first_byte.trailing_ones() {
        0..2 => Some(2),
        2..5 => Some(4),
        _ => None,
    }
}
