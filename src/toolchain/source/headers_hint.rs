//! Says what to do when clang lacks the C library that a unit's own cross gcc brings.

use std::fs;

use anyhow::Result;

use crate::domain::{Build, Unit};
use crate::toolchain::{Lab, family};

/// A hint, if `build` has failed on `unit` with `error` for want of a cross toolchain's headers.
pub fn missing_headers_hint(
    lab: &Lab,
    build: &Build,
    unit: &Unit,
    error: &str,
) -> Result<Option<String>> {
    let cross_gcc = cross_gcc_of(unit);
    let compiler = lab.identify(build)?;

    let has_every_target = family::profile(compiler.family).has_every_target;
    let is_cross = cross_gcc.is_some() || !compiler.is_native();
    let lacks_headers = has_every_target && is_cross && error.contains("file not found");
    if !lacks_headers {
        return Ok(None);
    }

    let flags = match cross_gcc {
        Some(gcc) if lab.is_installed(&gcc) => header_flags(lab, &gcc, unit)?,
        _ => Vec::new(),
    };
    let flags = if flags.is_empty() {
        "-isystem FOLDER".to_owned()
    } else {
        Build::quote(&flags)
    };
    Ok(Some(format!(
        "clang does not know a gcc toolchain's headers, so name them at the end of the command: \
         -- {flags}"
    )))
}

/// The compiler that the project builds the unit with, if that is a cross compiler.
fn cross_gcc_of(unit: &Unit) -> Option<Build> {
    let name = unit.compiler.as_ref()?;
    family::is_cross_compiler_name(name)
        .then(|| Build::from_outside(name.clone(), vec![name.clone()]))
}

/// An `-isystem` for each folder in which `gcc` finds the unit's libraries.
fn header_flags(lab: &Lab, gcc: &Build, unit: &Unit) -> Result<Vec<String>> {
    let specs: Vec<&String> = unit
        .includes
        .iter()
        .filter(|flag| flag.starts_with("--specs="))
        .collect();
    let gcc = gcc.with(&unit.flags).with(&specs);
    let printed = lab.ask(&gcc, &["-E", "-v", "-x", unit.language.name(), "/dev/null"])?;

    let mut flags = Vec::new();
    for folder in search_path(&printed) {
        let Ok(folder) = fs::canonicalize(folder) else {
            continue;
        };
        let folder = folder.to_string_lossy().into_owned();

        // The headers of gcc itself do not suit clang.
        if !folder.contains("/lib/gcc") {
            flags.extend(["-isystem".to_owned(), folder]);
        }
    }
    Ok(flags)
}

/// The folders that `gcc -E -v` lists for `#include <...>`.
fn search_path(printed: &str) -> impl Iterator<Item = &str> {
    printed
        .lines()
        .skip_while(|line| !line.starts_with("#include <...>"))
        .skip(1)
        .map_while(|line| line.strip_prefix(' '))
}
