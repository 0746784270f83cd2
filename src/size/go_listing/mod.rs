//! The reader of what Go's compiler prints under `-S`.
//!
//! Each symbol has a heading, then a line for each instruction, and then its bytes in hex:
//!
//! ```text
//! main.F STEXT nosplit size=3 args=0x8
//!     0x0000 00000 (f.go:2)  JLS  2
//!     0x0002 00002 (f.go:2)  RET
//!     0x0000 76 00 c3        v..
//! ```

use std::borrow::Cow;

use super::reader::{Objdump, Reader};
use super::{Function, Instruction, Shell, ShellMeasure, Unmeasurable};
use crate::domain::{Artifact, Class, Format, Measure, Section, Sizes};

pub(super) const SHELL: Shell = Shell {
    // These spell `!<arch>` and `go object`.
    magic: &["213c617263683e", "676f206f626a656374"],
    sections: ShellMeasure {
        size_of: include_str!("size_of.sh"),
        command: "go tool compile -S",
    },
    functions: None,
};

/// What stands between an instruction's offset and its text, once its place in the source is gone.
const NO_PLACE: &str = " ()\t";

const BYTES_A_LINE: usize = 16;

/// Makes an artifact of what the compiler printed. It drops what says nothing of the size, and
/// what depends on the folder in which the program was compiled.
pub fn artifact(printed: &str) -> Artifact {
    let mut kept = String::new();
    for entry in entries(printed) {
        for line in std::iter::once(entry.heading).chain(entry.lines) {
            kept += &without_place(line);
            kept.push('\n');
        }
    }
    Artifact::new(Format::GoListing, kept.into_bytes())
}

fn without_place(line: &str) -> Cow<'_, str> {
    match (line.split_once(" ("), line.split_once(")\t")) {
        (Some((offset, _)), Some((_, instruction))) => {
            format!("{offset}{NO_PLACE}{instruction}").into()
        }
        _ => line.into(),
    }
}

pub(super) struct Listing<'a>(Cow<'a, str>);

impl<'a> Listing<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        Self(String::from_utf8_lossy(bytes))
    }

    fn all_functions(&self) -> Vec<Function> {
        let code = entries(&self.0).filter(|entry| entry.class == Class::Code);
        code.map(|entry| entry.function()).collect()
    }
}

impl Reader for Listing<'_> {
    fn sizes(&self) -> Result<Sizes, Unmeasurable> {
        let mut sizes = Sizes::default();
        for Entry {
            class, name, bytes, ..
        } in entries(&self.0)
        {
            let section_name = if class == Class::Code {
                "STEXT"
            } else {
                "jump tables"
            };
            let section = sizes
                .sections
                .entry(section_name.to_owned())
                .or_insert(Section { class, bytes: 0 });
            section.bytes = section.bytes.saturating_add(bytes);

            if class == Class::Code {
                sizes.functions.insert(name.into(), bytes);
            }
        }
        Ok(sizes)
    }

    fn code(&self) -> Vec<u8> {
        let instructions = self
            .all_functions()
            .into_iter()
            .flat_map(|function| function.instructions);
        instructions
            .flat_map(|instruction| instruction.bytes)
            .collect()
    }

    fn functions(&self, _measure: &Measure, _objdump: &Objdump) -> Vec<Function> {
        self.all_functions()
    }
}

/// A function or a jump table. The rest of Go's data describes its types and its stack frames.
struct Entry<'a> {
    heading: &'a str,
    lines: Vec<&'a str>,
    class: Class,
    name: &'a str,
    bytes: u64,
}

fn entries(listing: &str) -> impl Iterator<Item = Entry<'_>> {
    let mut lines = listing.lines().peekable();

    let symbols = std::iter::from_fn(move || {
        let heading = lines.next()?;
        let indented = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('\t')));
        Some(Entry::new(heading, indented.collect()))
    });
    symbols.flatten()
}

impl<'a> Entry<'a> {
    /// `None` for a symbol that is not counted.
    fn new(heading: &'a str, lines: Vec<&'a str>) -> Option<Self> {
        let (front, rest) = heading.rsplit_once(" size=")?;
        let bytes = rest.split(' ').next()?.parse().ok()?;

        let (class, name) = match (front.rsplit_once(" STEXT"), front.rsplit_once(" SRODATA")) {
            (Some((name, _)), _) => (Class::Code, name),
            (None, Some((name, _))) if name.contains(".jump") => (Class::Rodata, name),
            _ => return None,
        };
        Some(Self {
            heading,
            lines,
            class,
            name,
            bytes,
        })
    }

    fn function(&self) -> Function {
        let code = self.dumped_bytes();
        let mut instructions: Vec<Instruction> = self
            .lines
            .iter()
            .filter_map(|line| instruction(line))
            .collect();

        // The bytes of an instruction run up to the next one.
        let mut end = code.len();
        for instruction in instructions.iter_mut().rev() {
            let start = instruction.offset as usize;
            instruction.bytes = code.get(start..end).unwrap_or_default().to_vec();
            end = start;
        }
        instructions.retain(|instruction| !instruction.bytes.is_empty());

        Function {
            symbol: self.name.into(),
            instructions,
            branches_to: Vec::new(),
        }
    }

    fn dumped_bytes(&self) -> Vec<u8> {
        let is_dump = |line: &&&str| line.starts_with("\t0x") && !line.contains(NO_PLACE);

        let mut bytes = Vec::new();
        for line in self.lines.iter().filter(is_dump) {
            let after_offset = line.split(' ').skip(1).take(BYTES_A_LINE);
            bytes.extend(after_offset.map_while(|byte| u8::from_str_radix(byte, 16).ok()));
        }
        bytes
    }
}

/// The instruction on a line, still without its bytes.
fn instruction(line: &str) -> Option<Instruction> {
    let (offsets, text) = line.split_once(NO_PLACE)?;
    let (mnemonic, operands) = text.split_once('\t').unwrap_or((text, ""));
    if ["TEXT", "PCDATA", "FUNCDATA"].contains(&mnemonic) {
        return None;
    }

    let decimal_offset = offsets.rsplit(' ').next()?;
    // A branch has the offset of its target as its only operand.
    let target: Option<u64> = operands.parse().ok();
    Some(Instruction {
        offset: decimal_offset.parse().ok()?,
        bytes: Vec::new(),
        mnemonic: mnemonic.to_lowercase(),
        operands: target.map_or_else(|| operands.to_owned(), |target| format!("{target:#x}")),
        relocation: None,
        target,
        is_undecoded: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_have_sizes_and_instructions() {
        let printed = "main.F STEXT nosplit size=3 args=0x8\n\t0x0000 00000 (/a b/f.go:2)\tTEXT\tmain.F(SB), $0-8\n\t0x0000 00000 (/a b/f.go:2)\tJLS\t2\n\
            \t0x0002 00002 (/a b/f.go:2)\tRET\n\t0x0000 76 00 c3        v..\nmain.F.arginfo1 SRODATA static dupok size=3\n\t0x0000 00 08 ff     ...\n";
        let object = artifact(printed);
        let (sizes, functions) = (
            crate::size::measure(&object).unwrap(),
            crate::size::disassemble(&object, &Default::default()),
        );
        assert_eq!(
            (
                sizes.judged(&Default::default()),
                sizes.functions[&"main.F".into()]
            ),
            (Some(3), 3)
        );
        assert_eq!(
            functions[0]
                .instructions
                .iter()
                .map(|one| (one.text(), one.bytes.len()))
                .collect::<Vec<_>>(),
            [("jls 0x2".to_owned(), 2), ("ret".to_owned(), 1)]
        );
    }
}
