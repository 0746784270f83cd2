//! Turns a unit of a real project into a program of one file.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::{preprocessor_limits, system_headers};
use crate::domain::{Author, Build, File, Origin, Program, Unit};
use crate::language::LARGEST_SOURCE;
use crate::process::{End, Finished, Limits, Scratch};
use crate::toolchain::{Lab, Levels, compile, first_error};

/// How a unit's preprocessed source is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// With line markers, so that errors name the real files, and system headers may still do what
    /// other code may not.
    Marked,
    /// With the system's headers still included, since one family of compilers can't read them as
    /// another has expanded them.
    Portable,
}

impl Form {
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Plain => &["-E", "-P"],
            Self::Marked => &["-E"],
            Self::Portable => &["-E", "-dI"],
        }
    }
}

/// A unit as one file, or why the preprocessor refuses it. The preprocessor runs where the unit is
/// built, and writes nothing there.
pub fn preprocess(
    lab: &Lab,
    build: &Build,
    unit: &Unit,
    form: Form,
) -> Result<Result<Program, String>> {
    let scratch = Scratch::new()?;
    let output = scratch.path().join(compile::OUTPUT);
    let limits = Limits {
        file: LARGEST_SOURCE as u64,
        ..preprocessor_limits(lab)
    };

    let approved = lab.trust.approve(command(build, unit, form, &output))?;
    let finished = lab.start(&approved, &unit.directory, &scratch, limits)?;

    let expanded = read_output(&finished, &output, limits);
    Ok(expanded.map(|text| as_program(unit, form, text)))
}

fn command(build: &Build, unit: &Unit, form: Form, output: &Path) -> Build {
    // For its first `-include`, clang takes a precompiled header that lies beside the file,
    // whichever build made that. So an empty file is included first.
    let includes_file = unit
        .includes
        .iter()
        .any(|flag| flag.starts_with("-include"));
    let decoy: &[&str] = if includes_file {
        &["-include", "/dev/null"]
    } else {
        &[]
    };

    let input = compile::as_argument(&unit.file);
    let output = output.to_string_lossy();
    build
        .bare_at_level()
        .with(&unit.context)
        .with(decoy)
        .with(&unit.includes)
        .with(form.flags())
        .with(&["-w", "-x", unit.language.name(), &input, "-o", &output])
}

/// What the preprocessor wrote, or why it failed.
fn read_output(finished: &Finished, output: &Path, limits: Limits) -> Result<Vec<u8>, String> {
    let fills_limit = output
        .metadata()
        .is_ok_and(|file| file.len() >= limits.file);
    if fills_limit || finished.text().contains("File size limit") {
        return Err(format!(
            "preprocessed, it is past the limit of {} MB",
            LARGEST_SOURCE >> 20
        ));
    }

    if finished.succeeded()
        && let Ok(text) = fs::read(output)
    {
        return Ok(text);
    }
    Err(match finished.end {
        End::Stopped(limit) => format!("the preprocessor {}", limits.describe(limit)),
        _ => first_error(&finished.text()),
    })
}

fn as_program(unit: &Unit, form: Form, mut text: Vec<u8>) -> Program {
    let mut context = unit.context.clone();
    if form == Form::Portable {
        // Macros such as `_GNU_SOURCE` choose what the system's headers declare.
        let feature_macros = unit.includes.iter().filter(|flag| flag.starts_with("-D_"));
        context.extend(feature_macros.cloned());
        text = system_headers::fold(&text);
    }

    let path = unit.path().with_extension(unit.language.suffix());
    let main = File::new(path.file_name().unwrap_or_default().to_string_lossy(), text);
    let origin = Origin {
        author: Author::RealCode,
        file: Some(unit.file.clone()),
        ..Origin::default()
    };
    Program::new(unit.language, main, Vec::new(), context, origin)
}
