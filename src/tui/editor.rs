//! Runs the user's editor on a copy of a program.

use std::{env, fs};

use anyhow::{Result, bail};

use crate::domain::{Hint, Problem, Program};
use crate::process::{self, Scratch};

/// Gives the main file as the editor left it.
pub fn edit(program: &Program) -> Result<Vec<u8>> {
    let editor = editor();
    let scratch = Scratch::holding(program)?;
    let path = scratch.path().join(&program.main().name);

    let succeeded = process::run_interactive(&editor, &path)?;
    let source = fs::read(&path).hint(
        || "can't read the edited file".to_owned(),
        "save it under the same name",
    )?;

    // Some editors report failure after a good save, so only an unchanged file makes it an error.
    if !succeeded && source == program.source() {
        bail!(Problem::new(
            format!("the editor `{editor}` failed"),
            "set $EDITOR"
        ));
    }
    Ok(source)
}

fn editor() -> String {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    variable("VISUAL")
        .or_else(|| variable("EDITOR"))
        .unwrap_or_else(|| "vi".to_owned())
}
