//! Asks a toolchain's own `objdump` for the code that our decoder does not know.

use anyhow::Result;
use target_lexicon::Architecture;

use super::{Lab, Levels, OUTPUT, family};
use crate::domain::{Build, Judgement, Measure, Measurement};
use crate::process::Scratch;
use crate::size;

/// If either side has code that would be shown as bytes, gives both sides the lines of their
/// `objdump`, so that the two listings spell alike. A side whose toolchain has no such tool keeps
/// its bytes.
pub fn add_listings(lab: &Lab, judgement: &mut Judgement) -> Result<()> {
    let measure = &judgement.measure;
    let sides = judgement.sides();
    if !sides.iter().any(|side| has_undecoded_code(side, measure)) {
        return Ok(());
    }

    add_listing(lab, &mut judgement.suspect, measure)?;
    add_listing(lab, &mut judgement.reference, measure)
}

fn has_undecoded_code(side: &Measurement, measure: &Measure) -> bool {
    size::disassemble(&side.artifact, measure)
        .iter()
        .flat_map(|function| &function.instructions)
        .any(|instruction| instruction.is_undecoded)
}

fn add_listing(lab: &Lab, side: &mut Measurement, measure: &Measure) -> Result<()> {
    let Some(objdump) = objdump_of(lab, side)? else {
        return Ok(());
    };

    let folder = Scratch::new()?;
    folder.write(OUTPUT, &side.artifact.bytes)?;
    let finished = lab.run(&objdump, &[OUTPUT], &folder, lab.limits)?;

    if finished.succeeded() {
        let printed = String::from_utf8_lossy(&finished.stdout);
        side.objdump = size::read_objdump(&side.artifact, &printed, measure);
    }
    Ok(())
}

/// The disassembler of a side's toolchain, with its options, if that is installed.
fn objdump_of(lab: &Lab, side: &Measurement) -> Result<Option<Build>> {
    let [name, options @ ..] = family::profile(side.compiler.family).objdump else {
        return Ok(None);
    };

    let build = &side.build;
    let question = build.bare().with(&[format!("-print-prog-name={name}")]);
    let path = lab.ask_once(build, &question, lab.limits)?;
    let mut objdump = build.derive(vec![path.trim().to_owned()]).with(options);

    let is_x86 = matches!(
        side.compiler.architecture(),
        Architecture::X86_64 | Architecture::X86_32(_)
    );
    if is_x86 {
        objdump = objdump.with(&["-Mintel"]);
    }
    Ok(lab.is_installed(&objdump).then_some(objdump))
}
