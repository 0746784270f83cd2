//! Names what a compiler wrote, when it is nothing that we measure.

/// Why a compiler's output has no size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unmeasurable {
    #[error("the object holds LTO bitcode and no machine code")]
    Bitcode,
    #[error("the compiler's output is {0}, and bloathound reads only ELF, wasm and Mach-O")]
    OtherFormat(&'static str),
    #[error("the compiler's output is not an object")]
    Unknown,
}

impl Unmeasurable {
    /// For bytes that no reader takes, by their magic number.
    pub(super) fn of(output: &[u8]) -> Self {
        match output {
            // The second is the wrapper that Apple's targets put round bitcode.
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Self::Bitcode,
            [0xca, 0xfe, 0xba, 0xbe, ..] => Self::OtherFormat("a universal binary"),
            // COFF starts with its machine: x86-64, i386, AArch64 or Thumb.
            [0x64, 0x86 | 0xaa, ..] | [0x4c | 0xc4, 0x01, ..] | [b'M', b'Z', ..] => {
                Self::OtherFormat("COFF")
            }
            [0x01, 0xdf | 0xf7, ..] => Self::OtherFormat("XCOFF"),
            [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => Self::OtherFormat("an archive"),
            _ => Self::Unknown,
        }
    }
}
