//! Makes a compiler show its work: the code after each pass, its remarks, and its line table.
//!
//! Each is a compile of its own with more flags. It counts only if those leave the code as it is.

use anyhow::Result;

use super::family::{self, Printed, Remark};
use super::{Lab, compile};
use crate::domain::{Artifact, Build, Class, Measurement, Program, Trace};
use crate::process::Limits;
use crate::size;

/// A compiler prints the whole program after each pass on each function, so a trace grows with the
/// square of the program. One is asked for only up to so many bytes of code.
const MOST_CODE: u64 = 8 << 10;

const MOST_PRINTED: usize = 64 << 20;

/// Why a build can't show its work on a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Hidden {
    #[error("its compiler does not show that")]
    NotShown,
    #[error("the program is too large")]
    TooLarge,
    #[error("the compiler fails")]
    Failed,
    #[error("the compiler gives other code when it is asked for that")]
    OtherCode,
}

/// What each pass does as `made`'s build compiles `program`.
pub fn trace(lab: &Lab, made: &Measurement, program: &Program) -> Result<Result<Trace, Hidden>> {
    let driver = family::driver(made.compiler.family);
    let code_bytes = made.sizes.as_ref().map(|sizes| sizes.class(Class::Code));
    if code_bytes.is_some_and(|bytes| bytes > MOST_CODE) {
        return Ok(Err(Hidden::TooLarge));
    }

    let shown = compile_alike(lab, made, program, driver.profile().trace_flags)?;
    Ok(shown.and_then(|(printed, _)| {
        let trace = driver.read_trace(&printed);
        let has_passes = !trace.runs.is_empty();
        has_passes.then_some(trace).ok_or(Hidden::NotShown)
    }))
}

/// What the passes say of their own work, the most telling first. It is empty if they can't be asked.
pub fn remarks(lab: &Lab, made: &Measurement, program: &Program) -> Result<Vec<Remark>> {
    let driver = family::driver(made.compiler.family);

    let shown = compile_alike(lab, made, program, driver.profile().remark_flags)?;
    Ok(shown.map_or(Vec::new(), |(printed, _)| driver.read_remarks(&printed)))
}

/// The same code as `made` has, in an artifact that says which line each instruction comes from.
pub fn with_lines(
    lab: &Lab,
    made: &Measurement,
    program: &Program,
) -> Result<Result<Artifact, Hidden>> {
    let flags = family::profile(made.compiler.family).line_flags;
    Ok(compile_alike(lab, made, program, flags)?.map(|(_, artifact)| artifact))
}

/// Compiles with more flags, and keeps all that the compiler prints and writes, whether it succeeds or not.
pub(super) fn compile_showing(
    lab: &Lab,
    build: &Build,
    program: &Program,
    flags: &[&str],
) -> Result<Printed> {
    let family = lab.identify(build)?.family;
    let command = compile::command(family, &build.with(flags), program);
    let folder = compile::folder_for(lab, family, build, program)?;
    let limits = Limits {
        output: MOST_PRINTED,
        ..compile::limits_for(lab.limits, program)
    };

    let finished = lab.run_to_artifact(family, &command, &folder, limits)?;
    Ok(Printed { finished, folder })
}

fn compile_alike(
    lab: &Lab,
    made: &Measurement,
    program: &Program,
    flags: &[&str],
) -> Result<Result<(Printed, Artifact), Hidden>> {
    if flags.is_empty() {
        return Ok(Err(Hidden::NotShown));
    }
    if made.sizes.is_none() {
        return Ok(Err(Hidden::Failed));
    }

    let printed = compile_showing(lab, &made.build, program, flags)?;
    if printed.was_stopped() {
        return Ok(Err(Hidden::TooLarge));
    }

    let driver = family::driver(made.compiler.family);
    let collected = driver.collect(&made.build, &printed.finished, printed.folder.path());
    Ok(match collected.artifact {
        Some(artifact) if size::code(&artifact) == size::code(&made.artifact) => {
            Ok((printed, artifact))
        }
        Some(_) => Err(Hidden::OtherCode),
        None => Err(Hidden::Failed),
    })
}
