//! Reads what GNU's or LLVM's `objdump -d` prints.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use object::{Object, ObjectSection};
use regex::Regex;

use super::{Instruction, parse, text};
use crate::domain::{Measure, ObjdumpLine};

/// The lines of the functions that `measure` covers, by section and in the order of their offsets.
pub fn lines(object: &[u8], printed: &str, measure: &Measure) -> BTreeMap<String, Vec<ObjdumpLine>> {
    let Ok(file) = parse(object) else { return BTreeMap::new() };
    let definitions = super::symbols::definitions(&file);

    let mut sections = BTreeMap::new();
    for part in printed.split("Disassembly of section ").skip(1) {
        let Some((name, body)) = part.split_once(":\n") else { continue };
        // Lines are found by their section's name, so that must be of one section only.
        let named: Vec<_> = file.sections().filter(|section| text(section.name_bytes()) == name).collect();
        let [section] = &named[..] else { continue };

        let is_covered = |one: &&super::symbols::Definition| {
            one.section == section.index() && one.aliases.iter().chain([&one.name]).any(|name| measure.covers(name))
        };
        let covered: Vec<_> =
            definitions.iter().filter(is_covered).map(|one| one.offset..one.offset.saturating_add(one.bytes)).collect();

        let mut lines: Vec<ObjdumpLine> = body.lines().filter_map(|text| line(text, section.address())).collect();
        lines.retain(|line| measure.function.is_none() || covered.iter().any(|range| range.contains(&line.offset)));
        lines.sort_by_key(|line| line.offset);
        if !lines.is_empty() {
            sections.insert(name.to_owned(), lines);
        }
    }
    sections
}

fn line(printed: &str, section_start: u64) -> Option<ObjdumpLine> {
    let fixed = |pattern| Regex::new(pattern).expect("a fixed pattern");
    static PARTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^ *([0-9a-f]+):\s([0-9a-f ]+)\t(\S+)\s*(.*)$").expect("a fixed pattern"));
    static NOISE: std::sync::OnceLock<[Regex; 2]> = std::sync::OnceLock::new();
    let [comment, place] =
        NOISE.get_or_init(|| [r"\s+(;|@|#|//)\s.*$", r"(?:(?:0x)?([0-9a-f]+) <.*>|\.([+-]\d+))\s*$"].map(fixed));

    let parts = PARTS.captures(printed)?;
    let offset = u64::from_str_radix(&parts[1], 16).ok()?.checked_sub(section_start)?;
    let length = parts[2].replace(' ', "").len() as u64 / 2;
    let mut mnemonic = parts[3].to_owned();
    let mut operands = comment.replace(&parts[4], "").replace('\t', " ");

    // What it does not know is `<unknown>`, `(bad)` or a directive such as `.insn`.
    if !mnemonic.starts_with(|first: char| first.is_ascii_alphabetic()) || operands.contains("(bad)") {
        mnemonic.clear();
    }

    let is_branch = Instruction::new(0, &[], &mnemonic, "").is_branch();
    let mut destination = None;
    if let Some(found) = place.captures(&operands) {
        let address = found.get(1).and_then(|hex| u64::from_str_radix(hex.as_str(), 16).ok());
        // AVR's `.+4` counts from the end of the instruction.
        let distance = found.get(2).and_then(|number| number.as_str().parse::<i64>().ok());
        destination = address
            .map(|address| address.wrapping_sub(section_start))
            .or(distance.map(|distance| offset.wrapping_add(length).wrapping_add_signed(distance)));
        operands.truncate(found.get_match().start());
    } else if is_branch && let Ok(address) = u64::from_str_radix(operands.trim().trim_start_matches("0x"), 16) {
        // AVR's `call 0`. A register such as RISC-V's `a0` reads as a number too, so it must start with a digit.
        if operands.starts_with(|first: char| first.is_ascii_digit()) {
            destination = Some(address.wrapping_sub(section_start));
            operands.clear();
        }
    }
    Some(ObjdumpLine { offset, length, mnemonic, operands, destination })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tools_are_read() {
        let cases = [
            ("       0: b862         \tcm.push\t{ra, s0-s1}, -0x10", (0, 2, "cm.push", "{ra, s0-s1}, -0x10", None)),
            ("      1a: fe0518e3     \tbnez\ta0, 0xa <f+0xa>", (0x1a, 4, "bnez", "a0, ", Some(0xa))),
            ("   4:\t0e 94 00 00 \tcall\t0\t; 0x0 <f>", (4, 4, "call", "", Some(0))),
            ("   8:\t01 f4       \tbrne\t.-4      \t; 0x6 <f+0x6>", (8, 2, "brne", "", Some(6))),
            ("   2:\tf3ef 8310 \tmrs\tr3, PRIMASK", (2, 4, "mrs", "r3, PRIMASK", None)),
            ("   6:\t2001      \tmovs\tr0, #1\t@ 0x1", (6, 2, "movs", "r0, #1", None)),
            ("   c:\t8502                \tjr\ta0", (0xc, 2, "jr", "a0", None)),
            ("       e: 9c61         \t<unknown>", (0xe, 2, "", "", None)),
        ];
        for (printed, expected) in cases {
            let read = line(printed, 0).unwrap();
            assert_eq!((read.offset, read.length, &*read.mnemonic, &*read.operands, read.destination), expected);
        }
    }
}
