//! Turns the warnings that a program is free of into errors, so that it stays free of them.

use anyhow::Result;

use crate::domain::{Build, Outcome, Program};
use crate::language;
use crate::toolchain::{Lab, diagnostics, family};

/// `build`, made to refuse undefined or sloppy code of any sort that it does not see in `program`.
pub fn strict(lab: &Lab, build: &Build, program: &Program) -> Result<Build> {
    let profile = family::profile(lab.identify(build)?.family);
    let warnings = profile.strict_warnings.concat();
    if warnings.is_empty() || !language::is_like_c(program.language()) {
        return Ok(build.clone());
    }

    let warning_flags: Vec<String> = warnings.iter().map(|name| format!("-W{name}")).collect();
    let printed = lab.compile(&build.with(&warning_flags), program)?.output;

    let mut error_flags = Vec::new();
    for name in &warnings {
        error_flags.push(format!("-Werror={name}"));
    }
    for name in diagnostics::warnings_in(&printed) {
        error_flags.push(format!("-Wno-error={name}"));
    }

    // Take the strictest build that still accepts the program.
    let with_errors = build.with(&error_flags);
    let pedantic = with_errors.with(&["-pedantic-errors"]);
    for candidate in [pedantic, with_errors] {
        if lab.compile(&candidate, program)?.outcome == Outcome::Compiled {
            return Ok(candidate);
        }
    }
    Ok(build.clone())
}
