//! Asks a toolchain's own `objdump` for the code that our decoder does not know.

use anyhow::Result;

use super::Lab;
use super::compile::OBJECT;
use crate::domain::{Build, Family, Judgement, Measurement};
use crate::process::Scratch;
use crate::size;

impl Lab {
    /// If either side has code that would be shown as bytes, gives both sides the lines of their `objdump`, so that the
    /// two listings spell alike. A side whose toolchain has no such tool keeps its bytes.
    pub fn add_objdump(&self, judgement: &mut Judgement) -> Result<()> {
        let measure = &judgement.measure;
        let has_undecoded = |side: &&Measurement| {
            let functions = size::disassemble(&side.object, measure);
            functions
                .iter()
                .flat_map(|function| &function.instructions)
                .any(|one| one.is_undecoded)
        };
        if !judgement.sides().iter().any(has_undecoded) {
            return Ok(());
        }

        for side in [&mut judgement.suspect, &mut judgement.reference] {
            let Some(objdump) = self.objdump_of(side)? else {
                continue;
            };
            let scratch = Scratch::new()?;
            scratch.write(OBJECT, &side.object)?;

            let finished = self.run(&objdump, &[OBJECT], &scratch, self.limits)?;
            if finished.succeeded() {
                side.objdump = size::objdump::lines(
                    &side.object,
                    &String::from_utf8_lossy(&finished.stdout),
                    measure,
                );
            }
        }
        Ok(())
    }

    fn objdump_of(&self, side: &Measurement) -> Result<Option<Build>> {
        let is_x86 = ["x86_64", "i386", "i686"].contains(&side.compiler.arch());
        let (name, options): (_, &[&str]) = match side.compiler.family {
            // GNU's would otherwise wrap the bytes of a long instruction.
            Family::Gcc => ("objdump", &["-d", "-z", "--insn-width=16"]),
            Family::Clang => ("llvm-objdump", &["-d", "-z"]),
            _ => return Ok(None),
        };

        let find = || {
            Ok(self
                .ask(&side.build.bare(), &[&format!("-print-prog-name={name}")])?
                .trim()
                .to_owned())
        };
        let path = self.probe(&side.build)?.objdump.get_or((), find)?;
        let objdump = Build::from_words(vec![path])
            .with(options)
            .with(is_x86.then_some("-Mintel").as_slice());
        Ok(self.is_installed(&objdump).then_some(objdump))
    }
}
