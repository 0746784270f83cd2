//! Reads what GNU's or LLVM's `objdump -d` prints, and keeps the lines of the functions that are measured.

mod line;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use object::{Architecture, Object, ObjectSection};
use regex::Regex;

use super::symbols::definitions;
use super::text;
use crate::domain::{Measure, ObjdumpLine};
use crate::size::machine::Definition;
use crate::size::machine::assembly::is_covered;

/// The name of the section and a colon follow this.
const SECTION_HEADING: &str = "Disassembly of section ";

/// A function's listing runs up to the next function, which starts at most this many bytes after its end.
const MOST_PADDING: u64 = 64;

/// Reads `printed`, which `objdump` printed for `file`.
/// Returns the lines of the functions that `measure` covers, by section and in the order of their offsets.
pub fn lines(
    file: &object::File,
    printed: &str,
    measure: &Measure,
) -> BTreeMap<String, Vec<ObjdumpLine>> {
    let definitions = definitions(file);

    let mut by_section = BTreeMap::new();
    for (name, listing) in listings_by_section(printed) {
        // Lines are later found by the name of their section, so a name that several share is of no use.
        let Some(section) = only_section_named(file, name) else {
            continue;
        };

        let mut lines: Vec<ObjdumpLine> = listing
            .lines()
            .filter_map(|printed| line::parse(printed, section.address()))
            .collect();
        if measure.function.is_some() {
            let covered = covered_ranges(&section, &definitions, measure);
            lines.retain(|line| covered.iter().any(|range| range.contains(&line.offset)));
        }
        if file.architecture() == Architecture::Arm {
            forget_old_coprocessor_instructions(&mut lines);
        }
        lines.sort_by_key(|line| line.offset);

        if !lines.is_empty() {
            by_section.insert(name.to_owned(), lines);
        }
    }
    by_section
}

/// Splits the output into the name and the listing of each section.
fn listings_by_section(printed: &str) -> impl Iterator<Item = (&str, &str)> {
    let after_each_heading = printed.split(SECTION_HEADING).skip(1);
    after_each_heading.filter_map(|part| part.split_once(":\n"))
}

fn only_section_named<'data, 'file>(
    file: &'file object::File<'data>,
    name: &str,
) -> Option<object::Section<'data, 'file>> {
    let mut named = file
        .sections()
        .filter(|section| text(section.name_bytes()) == name);
    let first = named.next()?;
    named.next().is_none().then_some(first)
}

/// The offsets in `section` of each function that `measure` covers, with room for its padding.
fn covered_ranges(
    section: &object::Section,
    definitions: &[Definition],
    measure: &Measure,
) -> Vec<Range<u64>> {
    let mut ranges = Vec::new();
    for definition in definitions {
        if definition.section == section.index() && is_covered(definition, measure) {
            let end = definition.offset.saturating_add(definition.bytes);
            ranges.push(definition.offset..end.saturating_add(MOST_PADDING));
        }
    }
    ranges
}

/// GNU's `objdump` takes a Cortex-M's `mcr` and `mrc` for instructions of the FPA, XScale and Maverick coprocessors.
/// A line that names one of their registers loses its mnemonic, and so is shown as bytes.
fn forget_old_coprocessor_instructions(lines: &mut [ObjdumpLine]) {
    static OLD_REGISTER: LazyLock<Regex> = LazyLock::new(|| {
        fixed_regex(r"\b(f[0-7]|acc\d|mv[fd]x?\d+|mvax\d|dspsc|wr\d+|wc[a-z]+\d*)\b")
    });

    for line in lines {
        if OLD_REGISTER.is_match(&line.operands) {
            line.mnemonic.clear();
        }
    }
}

fn fixed_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed pattern")
}
