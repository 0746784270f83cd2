//! Parses one instruction as GNU's or LLVM's `objdump` prints it. The tests show a line of each kind.

use std::sync::LazyLock;

use regex::Regex;

use super::fixed_regex;
use crate::domain::ObjdumpLine;
use crate::size::instruction::may_name_destination;

static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?x)
        ^ \ * (?<address> [0-9a-f]+ ) :
        (?<separator> \s )
        (?<bytes> [0-9a-f\ ]+ ) \t
        (?<mnemonic> \S+ ) \s*
        (?<operands> .* ) $",
    )
});

/// Each target has its own sign for a comment. A space must follow it, since `#1` is an operand on ARM.
static COMMENT: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"\s+(;|@|#|//)\s.*$"));

/// Returns `None` for a line that is no instruction. `section_start` is the address of the line's section.
pub(super) fn parse(printed: &str, section_start: u64) -> Option<ObjdumpLine> {
    let columns = Columns::parse(printed)?;
    let destination = columns.destination();
    let operands = match destination {
        Some(_) => columns.before_last_operand(),
        None => &columns.operands,
    };

    Some(ObjdumpLine {
        offset: columns.address.checked_sub(section_start)?,
        length: columns.length,
        mnemonic: columns.mnemonic.clone(),
        operands: operands.to_owned(),
        destination: destination.map(|address| address.wrapping_sub(section_start)),
    })
}

#[derive(PartialEq)]
enum Tool {
    Gnu,
    Llvm,
}

/// What one line says.
struct Columns {
    tool: Tool,
    address: u64,
    length: u64,
    /// This is empty if the tool does not know the instruction.
    mnemonic: String,
    /// The operands, without the comment or the symbol after them.
    operands: String,
    /// Whether a symbol, such as `<f+0x6>`, followed the operands.
    had_symbol: bool,
}

impl Columns {
    fn parse(printed: &str) -> Option<Self> {
        let found = INSTRUCTION.captures(printed)?;
        let tool = match &found["separator"] {
            "\t" => Tool::Gnu,
            _ => Tool::Llvm,
        };
        let hex_digits = found["bytes"].replace(' ', "").len() as u64;
        let operands = COMMENT.replace(&found["operands"], "").replace('\t', " ");

        // What the tool does not know is `<unknown>`, `(bad)` or a directive such as `.insn`.
        let is_word = found["mnemonic"].starts_with(|first: char| first.is_ascii_alphabetic());
        let is_known = is_word && !operands.contains("(bad)");
        let mnemonic = if is_known { &found["mnemonic"] } else { "" };

        // The tool names the symbol at an address. Before linking that is often the wrong one, so it is dropped.
        let before_symbol = operands.split_once(" <").map(|(before, _)| before);

        Some(Self {
            tool,
            address: parse_hex(&found["address"])?,
            length: hex_digits / 2,
            mnemonic: mnemonic.to_owned(),
            operands: before_symbol.unwrap_or(operands.trim_end()).to_owned(),
            had_symbol: before_symbol.is_some(),
        })
    }

    /// The address that the last operand names, if it names one.
    fn destination(&self) -> Option<u64> {
        let last = self.last_operand();
        let is_branch = || may_name_destination(&self.mnemonic);

        // AVR's `.+4` counts from the end of the instruction.
        if let Some(distance) = last.strip_prefix('.') {
            let end = self.address.wrapping_add(self.length);
            return Some(end.wrapping_add_signed(distance.parse().ok()?));
        }
        if let Some(hex) = last.strip_prefix("0x") {
            return parse_hex(hex).filter(|_| self.had_symbol || is_branch());
        }

        // Only GNU's leaves the `0x` out. In LLVM's, `a0` is a register.
        let is_bare_address = self.tool == Tool::Gnu && self.had_symbol;
        let is_branch_to_zero = last == "0" && is_branch();
        if is_bare_address || is_branch_to_zero {
            parse_hex(last)
        } else {
            None
        }
    }

    fn last_operand(&self) -> &str {
        self.operands.rsplit([' ', ',']).next().unwrap_or_default()
    }

    fn before_last_operand(&self) -> &str {
        let length = self.operands.len() - self.last_operand().len();
        &self.operands[..length]
    }
}

fn parse_hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` is the offset, the length, the mnemonic, the operands and the destination.
    #[track_caller]
    fn check(printed: &str, expected: (u64, u64, &str, &str, Option<u64>)) {
        let line = parse(printed, 0).unwrap();
        let actual = (
            line.offset,
            line.length,
            line.mnemonic.as_str(),
            line.operands.as_str(),
            line.destination,
        );
        assert_eq!(actual, expected);
    }

    #[test]
    fn lines_of_llvm_are_read() {
        check(
            "       0: b862         \tcm.push\t{ra, s0-s1}, -0x10",
            (0, 2, "cm.push", "{ra, s0-s1}, -0x10", None),
        );
        check(
            "      1a: fe0518e3     \tbnez\ta0, 0xa <f+0xa>",
            (0x1a, 4, "bnez", "a0, ", Some(0xa)),
        );
        check(
            "      1c: 000080e7     \tjalr\tra <f+0x18>",
            (0x1c, 4, "jalr", "ra", None),
        );
        check("       e: 9c61         \t<unknown>", (0xe, 2, "", "", None));
    }

    #[test]
    fn lines_of_gnu_are_read() {
        check(
            "   4:\t0e 94 00 00 \tcall\t0\t; 0x0 <f>",
            (4, 4, "call", "", Some(0)),
        );
        check(
            "   8:\t01 f4       \tbrne\t.-4      \t; 0x6 <f+0x6>",
            (8, 2, "brne", "", Some(6)),
        );
        check(
            "   2:\tf3ef 8310 \tmrs\tr3, PRIMASK",
            (2, 4, "mrs", "r3, PRIMASK", None),
        );
        check(
            "   6:\t2001      \tmovs\tr0, #1\t@ 0x1",
            (6, 2, "movs", "r0, #1", None),
        );
        check(
            "   c:\t8502                \tjr\ta0",
            (0xc, 2, "jr", "a0", None),
        );
        check(
            "  10:\tc501                \tbeqz\ta0,a8 <.L3>",
            (0x10, 2, "beqz", "a0,", Some(0xa8)),
        );
    }
}
