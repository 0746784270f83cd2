//! Expands a program's macros and inlines its headers, so that it stands alone.

use std::fs;

use anyhow::Result;

use super::{preprocessor_limits, system_headers};
use crate::domain::{Build, Change, File, Program};
use crate::language;
use crate::process::Scratch;
use crate::toolchain::{Lab, compile, family};

/// How the options start that only the preprocessor reads.
const PREPROCESSOR_OPTIONS: [&str; 4] = ["-I", "-D", "-U", "-i"];

/// The program as one file that needs no context. Its own headers are inlined, and the system's
/// stay included.
///
/// `None` if the program is flat already, or the compiler can't flatten it.
pub fn flatten(lab: &Lab, build: &Build, program: &Program) -> Result<Option<Program>> {
    let language = program.language();
    let family = lab.identify(build)?.family;
    let has_preprocessor = family::profile(family).is_like_cc && language::is_like_c(language);
    if !has_preprocessor || is_flat(program) {
        return Ok(None);
    }

    let folder = Scratch::holding(program)?;
    let command = compile::command(family, &build.with(&["-E", "-dI"]), program);
    lab.run(&command, &[], &folder, preprocessor_limits(lab))?;
    let Ok(expanded) = fs::read(folder.path().join(compile::OUTPUT)) else {
        return Ok(None);
    };

    let name = program.main().name.rsplit('/').next().unwrap_or_default();
    let source = language::after_expansion(language, system_headers::fold(&expanded));
    let main = File::new(name, source);

    let mut context = program.context().to_vec();
    context.retain(|word| !is_for_preprocessor(word));
    // The whole context has just been approved, so this part of it needs no accepting.
    lab.trust.note_typed(&context);

    let change = Change::Reduction("headers".to_owned());
    let origin = program.child([], change).origin;
    let flat = Program::new(language, main, Vec::new(), context, origin);
    Ok(Some(flat))
}

fn is_flat(program: &Program) -> bool {
    let needs_expanding =
        |line: &str| line.trim_start().starts_with('#') && !line.starts_with("#include <");

    program.headers().is_empty()
        && program.context().is_empty()
        && !program.text().lines().any(needs_expanding)
}

/// Whether a word of a context is a preprocessor's option, or the value of one.
fn is_for_preprocessor(word: &str) -> bool {
    let is_value = !word.starts_with('-');
    is_value
        || PREPROCESSOR_OPTIONS
            .iter()
            .any(|start| word.starts_with(start))
}
