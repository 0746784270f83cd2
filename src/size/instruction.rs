//! One line of a function's listing.

use std::sync::LazyLock;

use regex::Regex;

/// The mnemonic of a line that shows plain bytes.
const BYTE_DIRECTIVE: &str = ".byte";

const TRAP_MNEMONICS: [&str; 10] = [
    "ud2", "ud1", "udf", "udf.w", "trap", "brk", "unimp", "c.unimp", "ebreak", "c.ebreak",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Instruction {
    /// Its distance in bytes from the start of its function.
    pub offset: u64,
    pub bytes: Vec<u8>,
    pub mnemonic: String,
    pub operands: String,
    /// The name of what the linker will fill in.
    pub relocation: Option<String>,
    /// The offset that it branches to, if that is in its own function.
    pub target: Option<u64>,
    /// Whether it is code that is shown as bytes, because the decoder does not know it.
    pub is_undecoded: bool,
}

impl Instruction {
    pub(super) fn new(offset: u64, bytes: &[u8], mnemonic: &str, operands: &str) -> Self {
        Self {
            offset,
            bytes: bytes.to_vec(),
            mnemonic: mnemonic.to_owned(),
            operands: operands.to_owned(),
            relocation: None,
            target: None,
            is_undecoded: false,
        }
    }

    /// A line for constants that lie among the code.
    pub(super) fn data(offset: u64, bytes: &[u8]) -> Self {
        let in_hex: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        Self::new(offset, bytes, BYTE_DIRECTIVE, &in_hex.join(","))
    }

    /// A line for code that could not be decoded.
    pub(super) fn undecoded(offset: u64, bytes: &[u8]) -> Self {
        Self {
            is_undecoded: true,
            ..Self::data(offset, bytes)
        }
    }

    /// Whether it is a jump or a call.
    pub fn is_branch(&self) -> bool {
        is_branch_mnemonic(&self.mnemonic)
    }

    /// Whether it stops the program on purpose, as `__builtin_trap` does.
    pub fn is_trap(&self) -> bool {
        TRAP_MNEMONICS.contains(&self.mnemonic.as_str())
    }

    /// The line as it is shown, such as `call <memcpy>`.
    pub fn text(&self) -> String {
        let code = format!("{} {}", self.mnemonic, self.operands);
        let code = code.trim_end();
        match &self.relocation {
            Some(name) => format!("{code} <{name}>"),
            None => code.to_owned(),
        }
    }
}

/// Whether a number at the end of such an instruction is the place that it branches to.
/// That holds for every branch but RISC-V's `jalr`, whose number counts from a register.
pub(super) fn may_name_destination(mnemonic: &str) -> bool {
    is_branch_mnemonic(mnemonic) && mnemonic != "jalr"
}

fn is_branch_mnemonic(mnemonic: &str) -> bool {
    static BRANCH: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)
            ^ (c\.)?  # RISC-V's compressed forms have this prefix.
            (
                # x86, and the jumps and calls of RISC-V and AVR
                j[a-z]* | r?callq? | rjmp | loop[a-z]*
                # AArch64
              | [ct]bn?z | b\.[a-z]+ | bl?r
                # ARM, with an optional condition and width
              | bl?x? (eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)? (\.[wn])?
                # RISC-V, with a condition
              | b (eq|ne|lt|ge|gt|le) [uz]
                # AVR, with a condition
              | br (eq|ne|cs|cc|sh|lo|mi|pl|ge|lt|vs|vc|ts|tc)
            ) $
        ";
        Regex::new(pattern).expect("a fixed pattern")
    });
    BRANCH.is_match(mnemonic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leading_b_does_not_make_a_branch() {
        let branches = "jne call b bl bls.w b.hi cbnz c.beqz bgeu jal rcall brne";
        for mnemonic in branches.split(' ') {
            assert!(is_branch_mnemonic(mnemonic), "{mnemonic}");
        }

        let others = "bkpt brk bic bswap blsr bseti bclri binv brev8 bti bld break";
        for mnemonic in others.split(' ') {
            assert!(!is_branch_mnemonic(mnemonic), "{mnemonic}");
        }
    }
}
