//! Reads artifacts: their sizes, their code, and the shape of a difference between two.
//!
//! All that is particular to a format is behind [`Reader`]. To add a format, name it in
//! `domain::Format`, write its reader, and list that in [`reader`] and [`shell`].

mod elf;
pub mod go_listing;
mod instruction;
pub mod inventory;
mod mach_o;
mod machine;
mod names;
mod reader;
mod shape;
mod shell;
mod unmeasurable;
mod wasm;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

pub use instruction::Instruction;
pub use names::{demangle, short_name};
pub use reader::{Calls, Function, Lines, Share};
pub use shape::shape;
pub use shell::{Shell, ShellMeasure};
pub use unmeasurable::Unmeasurable;

use crate::domain::{Artifact, Format, Measure, Measurement, Sizes};
use reader::{Objdump, Reader};

fn reader(artifact: &Artifact) -> Result<Box<dyn Reader + '_>, Unmeasurable> {
    Ok(match artifact.format {
        Format::Elf => Box::new(elf::Elf::parse(&artifact.bytes)?),
        Format::MachO => Box::new(mach_o::MachO::parse(&artifact.bytes)?),
        Format::Wasm => Box::new(wasm::Wasm::parse(&artifact.bytes)?),
        Format::GoListing => Box::new(go_listing::Listing::parse(&artifact.bytes)),
    })
}

/// A file that a compiler has written. What is of no known format is left for ELF's reader to refuse.
pub fn artifact(bytes: impl Into<Arc<[u8]>>) -> Artifact {
    let bytes = bytes.into();
    let format = match *bytes {
        [0, b'a', b's', b'm', ..] => Format::Wasm,
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => Format::MachO,
        _ => Format::Elf,
    };
    Artifact::new(format, bytes)
}

pub fn shell(format: Format) -> &'static Shell {
    match format {
        Format::Elf => &elf::SHELL,
        Format::MachO => &mach_o::SHELL,
        Format::Wasm => &wasm::SHELL,
        Format::GoListing => &go_listing::SHELL,
    }
}

/// How a shell script gets the size that `measure` gives of this artifact.
pub fn shell_measure(artifact: &Artifact, measure: &Measure) -> &'static ShellMeasure {
    let shell = shell(artifact.format);
    match &shell.functions {
        Some(of_functions) if measure.function.is_some() => of_functions,
        _ => &shell.sections,
    }
}

/// Asks an artifact's reader. One that can't be read, such as the empty artifact of a compile that
/// failed, has nothing in it.
fn ask<T: Default>(artifact: &Artifact, question: impl FnOnce(&dyn Reader) -> T) -> T {
    reader(artifact)
        .map(|reader| question(&*reader))
        .unwrap_or_default()
}

pub fn measure(artifact: &Artifact) -> Result<Sizes, Unmeasurable> {
    reader(artifact)?.sizes()
}

/// Whether it is a whole image, and not an object.
pub fn is_linked(artifact: &Artifact) -> bool {
    ask(artifact, |reader| reader.is_linked())
}

/// All the bytes of its code. Two artifacts with the same code agree in this.
pub fn code(artifact: &Artifact) -> Vec<u8> {
    ask(artifact, |reader| reader.code())
}

/// The functions that `measure` covers. Code that we can't decode is shown as bytes.
pub fn disassemble(artifact: &Artifact, measure: &Measure) -> Vec<Function> {
    ask(artifact, |reader| {
        reader.functions(measure, &Objdump::new())
    })
}

/// Like [`disassemble`], but for a person to read: it uses the words of the toolchain's own
/// `objdump`, if that was run.
pub fn assembly(side: &Measurement, measure: &Measure) -> Vec<Function> {
    ask(&side.artifact, |reader| {
        reader.functions(measure, &side.objdump)
    })
}

/// Reads what the toolchain's `objdump` has `printed` for the artifact.
pub fn read_objdump(artifact: &Artifact, printed: &str, measure: &Measure) -> Objdump {
    ask(artifact, |reader| reader.read_objdump(printed, measure))
}

/// Which line of the file `source` each instruction comes from, if it has a line table.
pub fn lines(artifact: &Artifact, source: &str) -> Lines {
    ask(artifact, |reader| reader.lines(source))
}

/// Every name that it defines or needs.
pub fn symbols(artifact: &Artifact) -> Vec<String> {
    ask(artifact, |reader| reader.symbols())
}

/// The names that others may need from it, and that a correct build therefore can't drop.
pub fn exports(artifact: &Artifact) -> BTreeSet<String> {
    ask(artifact, |reader| reader.exports())
}

pub fn calls(artifact: &Artifact) -> Calls {
    ask(artifact, |reader| reader.calls())
}

/// Shares the artifact of a batch out among its programs, of which there are `programs`. `owner`
/// tells which of them a symbol belongs to. `None` if the artifact can't be shared out.
pub fn attribute(
    artifact: &Artifact,
    programs: usize,
    measure: &Measure,
    owner: fn(&str) -> Option<usize>,
) -> Option<Vec<Share>> {
    ask(artifact, |reader| reader.shares(programs, measure, owner))
}

/// Like [`code`], for what `measure` covers. A single function is taken without its padding, and
/// without the addresses of what it refers to.
pub fn judged_code(side: &Measurement, measure: &Measure) -> Vec<u8> {
    let (Some(sizes), Some(_)) = (&side.sizes, &measure.function) else {
        return code(&side.artifact);
    };

    let mut bytes = Vec::new();
    for function in disassemble(&side.artifact, measure) {
        let end = sizes.functions.get(&function.symbol).copied().unwrap_or(0);
        for instruction in function
            .instructions
            .iter()
            .take_while(|one| one.offset < end)
        {
            match instruction.relocation {
                Some(_) => bytes.extend(instruction.mnemonic.as_bytes()),
                None => bytes.extend(&instruction.bytes),
            }
        }
    }
    bytes
}

/// How many of its instructions only stop the program. Compilers put those where they have proved
/// the code undefined.
pub fn traps(artifact: &Artifact) -> usize {
    let functions = disassemble(artifact, &Measure::default());
    let instructions = functions.iter().flat_map(|function| &function.instructions);
    instructions
        .filter(|instruction| instruction.is_trap())
        .count()
}

/// For a program of one function, this can be compared with [`Share::code`].
pub fn code_hash(artifact: &Artifact) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(&code(artifact)[..])
}
