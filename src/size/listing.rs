//! What Go's compiler prints under `-S`. Its objects are not ELF, so this stands in for one.

use super::{Function, Instruction};
use crate::domain::{Class, Section, Sizes};

const MARK: &str = "# go listing\n";

/// The listing as an object, without the lines that depend on where it was compiled or say nothing of its size.
pub fn wrap(printed: &str) -> Vec<u8> {
    let kept = symbols(printed).filter(|symbol| symbol.class().is_some());
    let lines = kept
        .flat_map(|symbol| [symbol.head].into_iter().chain(symbol.lines))
        .map(
            |line| match line.split_once(" (").zip(line.split_once(")\t")) {
                Some(((offset, _), (_, instruction))) => format!("{offset} ()\t{instruction}\n"),
                None => format!("{line}\n"),
            },
        );
    [MARK.to_owned()]
        .into_iter()
        .chain(lines)
        .collect::<String>()
        .into_bytes()
}

pub fn of(object: &[u8]) -> Option<&str> {
    std::str::from_utf8(object.strip_prefix(MARK.as_bytes())?).ok()
}

struct Symbol<'a> {
    head: &'a str,
    lines: Vec<&'a str>,
}

impl Symbol<'_> {
    /// The rest of Go's data describes its types and its stack frames.
    fn class(&self) -> Option<(Class, &str, u64)> {
        let (front, rest) = self.head.rsplit_once(" size=")?;
        let size = rest.split(' ').next()?.parse().ok()?;
        let code = front
            .rsplit_once(" STEXT")
            .map(|(name, _)| (Class::Code, name, size));
        code.or_else(|| {
            front
                .rsplit_once(" SRODATA")
                .filter(|(name, _)| name.contains(".jump"))
                .map(|(name, _)| (Class::Rodata, name, size))
        })
    }
}

fn symbols(listing: &str) -> impl Iterator<Item = Symbol<'_>> {
    let mut lines = listing.lines().peekable();
    std::iter::from_fn(move || {
        Some(Symbol {
            head: lines.next()?,
            lines: std::iter::from_fn(|| lines.next_if(|line| line.starts_with('\t'))).collect(),
        })
    })
}

pub(super) fn measure(listing: &str) -> Sizes {
    let mut sizes = Sizes::default();
    for symbol in symbols(listing) {
        let Some((class, name, bytes)) = symbol.class() else {
            continue;
        };
        let section = sizes
            .sections
            .entry(
                if class == Class::Code {
                    "STEXT"
                } else {
                    "jump tables"
                }
                .to_owned(),
            )
            .or_insert(Section { class, bytes: 0 });
        section.bytes = section.bytes.saturating_add(bytes);
        if class == Class::Code {
            sizes.functions.insert(name.to_owned(), bytes);
        }
    }
    sizes
}

pub(super) fn functions(listing: &str) -> Vec<Function> {
    let function = |symbol: Symbol| {
        let (_, name, _) = symbol.class().filter(|(class, ..)| *class == Class::Code)?;
        let dumped = symbol
            .lines
            .iter()
            .filter(|line| line.starts_with("\t0x") && !line.contains(" ()\t"));
        let bytes: Vec<u8> = dumped
            .flat_map(|line| {
                line.split(' ')
                    .skip(1)
                    .take(16)
                    .map_while(|byte| u8::from_str_radix(byte, 16).ok())
            })
            .collect();
        let mut instructions: Vec<Instruction> = symbol
            .lines
            .iter()
            .filter_map(|line| instruction(line))
            .collect();
        let mut end = bytes.len();
        for one in instructions.iter_mut().rev() {
            one.bytes = bytes
                .get(one.offset as usize..end)
                .unwrap_or_default()
                .to_vec();
            end = one.offset as usize;
        }
        // Directives take no bytes.
        instructions.retain(|one| !one.bytes.is_empty());
        Some(Function {
            symbol: name.to_owned(),
            instructions,
            branches_to: Vec::new(),
        })
    };
    symbols(listing).filter_map(function).collect()
}

fn instruction(line: &str) -> Option<Instruction> {
    let (offsets, text) = line.split_once(" ()\t")?;
    let (mnemonic, operands) = text.split_once('\t').unwrap_or((text, ""));
    let target: Option<u64> = operands.parse().ok();
    let is_directive = ["TEXT", "PCDATA", "FUNCDATA"].contains(&mnemonic);
    Some(Instruction {
        offset: offsets
            .rsplit(' ')
            .next()?
            .parse()
            .ok()
            .filter(|_| !is_directive)?,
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
        let object = wrap(printed);
        let (sizes, functions) = (
            crate::size::measure(&object).unwrap(),
            crate::size::disassemble(&object, &Default::default()),
        );
        assert_eq!(
            (sizes.judged(&Default::default()), sizes.functions["main.F"]),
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
