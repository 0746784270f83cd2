//! One line of a listing.

use std::sync::LazyLock;

use regex::Regex;

const BYTES: &str = ".byte";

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

    /// Constants among the code.
    pub(super) fn data(offset: u64, bytes: &[u8]) -> Self {
        let listed: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        Self::new(offset, bytes, BYTES, &listed.join(","))
    }

    pub(super) fn undecoded(offset: u64, bytes: &[u8]) -> Self {
        Self {
            is_undecoded: true,
            ..Self::data(offset, bytes)
        }
    }

    pub fn is_branch(&self) -> bool {
        static BRANCH: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?x) ^(c\.)?(
                  j[a-z]* | r?callq? | rjmp | loop[a-z]* | [ct]bn?z | b\.[a-z]+ | bl?r
                # With a condition: ARM, then RISC-V, then AVR.
                | bl?x?(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(\.[wn])?
                | b(eq|ne|lt|ge|gt|le)[uz]
                | br(eq|ne|cs|cc|sh|lo|mi|pl|ge|lt|vs|vc|ts|tc)
                )$";
            Regex::new(pattern).expect("a fixed pattern")
        });
        BRANCH.is_match(&self.mnemonic)
    }

    pub fn is_trap(&self) -> bool {
        let names = [
            "ud2", "ud1", "udf", "udf.w", "trap", "brk", "unimp", "c.unimp", "ebreak", "c.ebreak",
        ];
        names.contains(&self.mnemonic.as_str())
    }

    pub fn text(&self) -> String {
        let code = format!("{} {}", self.mnemonic, self.operands);
        match &self.relocation {
            Some(name) => format!("{} <{name}>", code.trim_end()),
            None => code.trim_end().to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leading_b_does_not_make_a_branch() {
        let is_branch = |mnemonic: &str| Instruction::new(0, &[], mnemonic, "").is_branch();
        for branch in [
            "jne", "call", "b", "bl", "bls.w", "b.hi", "cbnz", "c.beqz", "bgeu", "jal", "rcall",
            "brne",
        ] {
            assert!(is_branch(branch), "{branch}");
        }
        for other in [
            "bkpt", "brk", "bic", "bswap", "blsr", "bseti", "bclri", "binv", "brev8", "bti", "bld",
            "break",
        ] {
            assert!(!is_branch(other), "{other}");
        }
    }
}
