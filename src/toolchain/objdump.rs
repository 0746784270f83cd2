//! Asks a toolchain's own `objdump` for the code that our decoder does not know.

use anyhow::Result;

use target_lexicon::Architecture;

use super::{Lab, Levels, OUTPUT, family};
use crate::domain::{Build, Judgement, Measurement};
use crate::process::Scratch;
use crate::size;

/// If either side has code that would be shown as bytes, gives both sides the lines of their `objdump`, so that the
/// two listings spell alike. A side whose toolchain has no such tool keeps its bytes.
pub fn add_listings(lab: &Lab, judgement: &mut Judgement) -> Result<()> {
    let measure = &judgement.measure;
    let has_undecoded = |side: &&Measurement| {
        let functions = size::disassemble(&side.artifact, measure);
        functions
            .iter()
            .flat_map(|function| &function.instructions)
            .any(|one| one.is_undecoded)
    };
    if !judgement.sides().iter().any(has_undecoded) {
        return Ok(());
    }

    for side in [&mut judgement.suspect, &mut judgement.reference] {
        let Some(objdump) = objdump_of(lab, side)? else {
            continue;
        };
        let scratch = Scratch::new()?;
        scratch.write(OUTPUT, &side.artifact.bytes)?;

        let finished = lab.run(&objdump, &[OUTPUT], &scratch, lab.limits)?;
        if finished.succeeded() {
            side.objdump = size::elf::objdump::lines(
                &side.artifact.bytes,
                &String::from_utf8_lossy(&finished.stdout),
                measure,
            );
        }
    }
    Ok(())
}

/// The disassembler of a side's toolchain, with its options, if that is installed.
fn objdump_of(lab: &Lab, side: &Measurement) -> Result<Option<Build>> {
    let [name, options @ ..] = family::profile(side.compiler.family).objdump else {
        return Ok(None);
    };

    let question = side
        .build
        .bare()
        .with(&[format!("-print-prog-name={name}")]);
    let path = lab.ask_once(&side.build, &question, lab.limits)?;
    let mut objdump = side
        .build
        .derive(vec![path.trim().to_owned()])
        .with(options);

    if matches!(
        side.compiler.architecture(),
        Architecture::X86_64 | Architecture::X86_32(_)
    ) {
        objdump = objdump.with(&["-Mintel"]);
    }
    Ok(lab.is_installed(&objdump).then_some(objdump))
}
