//! Reads what GNU's or LLVM's `objdump -d` prints.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use object::{Architecture, Object, ObjectSection};
use regex::Regex;

use super::{Instruction, parse, text};
use crate::domain::{Measure, ObjdumpLine};

/// A function's listing runs up to the next function, which is at most so many bytes further.
const PADDING: u64 = 64;

/// GNU's takes a Cortex-M's `mcr` and `mrc` for instructions of the FPA, XScale and Maverick coprocessors. These are their registers.
static OLD_COPROCESSOR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(f[0-7]|acc\d|mv[fd]x?\d+|mvax\d|dspsc|wr\d+|wc[a-z]+\d*)\b"));

/// The lines of the functions that `measure` covers, by section and in the order of their offsets.
pub fn lines(
    object: &[u8],
    printed: &str,
    measure: &Measure,
) -> BTreeMap<String, Vec<ObjdumpLine>> {
    let Ok(file) = parse(object) else {
        return BTreeMap::new();
    };
    let definitions = super::symbols::definitions(&file);

    let mut sections = BTreeMap::new();
    for part in printed.split("Disassembly of section ").skip(1) {
        let Some((name, body)) = part.split_once(":\n") else {
            continue;
        };
        // Lines are found by their section's name, so that must be of one section only.
        let named: Vec<_> = file
            .sections()
            .filter(|section| text(section.name_bytes()) == name)
            .collect();
        let [section] = &named[..] else { continue };

        let is_covered = |one: &&super::symbols::Definition| {
            one.section == section.index()
                && one
                    .aliases
                    .iter()
                    .chain([&one.name])
                    .any(|name| measure.covers(name))
        };
        let covered: Vec<_> = definitions
            .iter()
            .filter(is_covered)
            .map(|one| one.offset..one.offset.saturating_add(one.bytes).saturating_add(PADDING))
            .collect();

        let mut lines: Vec<ObjdumpLine> = body
            .lines()
            .filter_map(|text| line(text, section.address()))
            .collect();
        lines.retain(|line| {
            measure.function.is_none() || covered.iter().any(|range| range.contains(&line.offset))
        });
        if file.architecture() == Architecture::Arm {
            lines
                .iter_mut()
                .filter(|line| OLD_COPROCESSOR.is_match(&line.operands))
                .for_each(|line| line.mnemonic.clear());
        }
        lines.sort_by_key(|line| line.offset);
        if !lines.is_empty() {
            sections.insert(name.to_owned(), lines);
        }
    }
    sections
}

/// The address, what follows its colon, the bytes, the mnemonic and the operands.
static LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ *([0-9a-f]+):(\s)([0-9a-f ]+)\t(\S+)\s*(.*)$"));
static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s+(;|@|#|//)\s.*$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

fn line(printed: &str, section_start: u64) -> Option<ObjdumpLine> {
    let parts = LINE.captures(printed)?;
    let address = u64::from_str_radix(&parts[1], 16).ok()?;
    let is_gnu = &parts[2] == "\t";
    let length = parts[3].replace(' ', "").len() as u64 / 2;
    let operands = COMMENT.replace(&parts[5], "").replace('\t', " ");

    // What it does not know is `<unknown>`, `(bad)` or a directive such as `.insn`.
    let is_known = parts[4].starts_with(|first: char| first.is_ascii_alphabetic())
        && !operands.contains("(bad)");
    let mnemonic = if is_known { &parts[4] } else { "" };

    // It names the symbol at an address, which before linking is often the wrong one.
    let (operands, names_symbol) = match operands.split_once(" <") {
        Some((before, _)) => (before, true),
        None => (operands.trim_end(), false),
    };
    let (head, last) = operands.split_at(operands.rfind([' ', ',']).map_or(0, |at| at + 1));
    let is_branch = Instruction::new(0, &[], mnemonic, "").is_branch() && mnemonic != "jalr";

    let destination = match (last.strip_prefix('.'), last.strip_prefix("0x")) {
        // AVR's `.+4` counts from the end of the instruction.
        (Some(distance), _) => distance
            .parse()
            .ok()
            .map(|distance| address.wrapping_add(length).wrapping_add_signed(distance)),
        (_, Some(hex)) if names_symbol || is_branch => u64::from_str_radix(hex, 16).ok(),
        // Only GNU's leaves the `0x` out. In LLVM's, `a0` is a register.
        _ if (is_gnu && names_symbol) || (is_branch && last == "0") => {
            u64::from_str_radix(last, 16).ok()
        }
        _ => None,
    };
    Some(ObjdumpLine {
        offset: address.checked_sub(section_start)?,
        length,
        mnemonic: mnemonic.to_owned(),
        operands: if destination.is_some() {
            head
        } else {
            operands
        }
        .to_owned(),
        destination: destination.map(|address| address.wrapping_sub(section_start)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tools_are_read() {
        let cases = [
            (
                "       0: b862         \tcm.push\t{ra, s0-s1}, -0x10",
                (0, 2, "cm.push", "{ra, s0-s1}, -0x10", None),
            ),
            (
                "      1a: fe0518e3     \tbnez\ta0, 0xa <f+0xa>",
                (0x1a, 4, "bnez", "a0, ", Some(0xa)),
            ),
            (
                "   4:\t0e 94 00 00 \tcall\t0\t; 0x0 <f>",
                (4, 4, "call", "", Some(0)),
            ),
            (
                "   8:\t01 f4       \tbrne\t.-4      \t; 0x6 <f+0x6>",
                (8, 2, "brne", "", Some(6)),
            ),
            (
                "   2:\tf3ef 8310 \tmrs\tr3, PRIMASK",
                (2, 4, "mrs", "r3, PRIMASK", None),
            ),
            (
                "   6:\t2001      \tmovs\tr0, #1\t@ 0x1",
                (6, 2, "movs", "r0, #1", None),
            ),
            (
                "   c:\t8502                \tjr\ta0",
                (0xc, 2, "jr", "a0", None),
            ),
            (
                "      1c: 000080e7     \tjalr\tra <f+0x18>",
                (0x1c, 4, "jalr", "ra", None),
            ),
            (
                "  10:\tc501                \tbeqz\ta0,a8 <.L3>",
                (0x10, 2, "beqz", "a0,", Some(0xa8)),
            ),
            ("       e: 9c61         \t<unknown>", (0xe, 2, "", "", None)),
        ];
        for (printed, expected) in cases {
            let read = line(printed, 0).unwrap();
            assert_eq!(
                (
                    read.offset,
                    read.length,
                    &*read.mnemonic,
                    &*read.operands,
                    read.destination
                ),
                expected
            );
        }
    }
}
