//! What a compiler can say of a source: which warnings it is free of, and what it is with its macros expanded.

use anyhow::Result;

use super::{Lab, Levels, compile, diagnostics, family};
use crate::domain::{Author, Build, Change, File, Origin, Outcome, Program, Unit};
use crate::language::{self, LARGEST_SOURCE};
use crate::process::{End, Limits, Scratch};

/// How a unit's preprocessed source is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// With line markers, so that errors name the real files, and system headers keep their liberties.
    Marked,
    /// The system's headers stay included, since one family of compilers can't read them as another has expanded them.
    Portable,
}

/// A unit as one file, or why the preprocessor refuses it. It runs where the unit is built, and writes nothing there.
pub fn preprocess(
    lab: &Lab,
    build: &Build,
    unit: &Unit,
    form: Form,
) -> Result<Result<Program, String>> {
    let scratch = Scratch::new()?;
    let output = scratch.path().join(compile::OUTPUT);
    let asking: &[&str] = match form {
        Form::Plain => &["-E", "-P"],
        Form::Marked => &["-E"],
        Form::Portable => &["-E", "-dI"],
    };
    // For its first `-include`, clang takes a precompiled header that lies beside it, whichever build made that.
    let includes_file = unit
        .includes
        .iter()
        .any(|flag| flag.starts_with("-include"));
    let decoy: &[&str] = if includes_file {
        &["-include", "/dev/null"]
    } else {
        &[]
    };
    let leveled = build.bare_at_level();
    let command = leveled
        .with(&unit.context)
        .with(decoy)
        .with(&unit.includes)
        .with(asking);
    let file = compile::as_argument(&unit.file);
    let arguments = [
        "-w",
        "-x",
        unit.language.name(),
        &file,
        "-o",
        &output.to_string_lossy(),
    ];
    let limits = Limits {
        cpu: lab.limits.cpu * 3,
        file: LARGEST_SOURCE as u64,
        ..lab.limits
    };
    let command = lab.trust.approve(command.with(&arguments))?;
    let finished = lab.start(&command, &unit.directory, &scratch, limits)?;
    if output
        .metadata()
        .is_ok_and(|file| file.len() >= limits.file)
        || finished.text().contains("File size limit")
    {
        return Ok(Err(format!(
            "preprocessed, it is past the limit of {} MB",
            LARGEST_SOURCE >> 20
        )));
    }
    let (true, Ok(mut text)) = (finished.succeeded(), std::fs::read(&output)) else {
        return Ok(Err(match finished.end {
            End::Stopped(limit) => format!("the preprocessor {}", limits.describe(limit)),
            _ => super::first_error(&finished.text()),
        }));
    };
    let mut context = unit.context.clone();
    if form == Form::Portable {
        // These choose what the system's headers declare.
        context.extend(
            unit.includes
                .iter()
                .filter(|flag| flag.starts_with("-D_"))
                .cloned(),
        );
        text = own_text(&text);
    }
    let name = unit.path().with_extension(unit.language.suffix());
    let main = File::new(name.file_name().unwrap_or_default().to_string_lossy(), text);
    let origin = Origin {
        author: Author::RealCode,
        file: Some(unit.file.clone()),
        ..Origin::default()
    };
    Ok(Ok(Program::new(
        unit.language,
        main,
        Vec::new(),
        context,
        origin,
    )))
}

/// What to do where clang has failed with `error` for want of the C library that the unit's own cross gcc brings.
pub fn missing_headers_hint(
    lab: &Lab,
    build: &Build,
    unit: &Unit,
    error: &str,
) -> Result<Option<String>> {
    let is_cross_gcc = |name: &&String| family::is_cross_compiler_name(name);
    let own = unit
        .compiler
        .as_ref()
        .filter(is_cross_gcc)
        .map(|name| Build::from_outside(name.clone(), vec![name.clone()]));
    let compiler = lab.identify(build)?;
    let is_cross = own.is_some() || !compiler.is_native();
    if !family::profile(compiler.family).has_every_target
        || !is_cross
        || !error.contains("file not found")
    {
        return Ok(None);
    }

    let mut flags = Vec::new();
    if let Some(gcc) = own.filter(|gcc| lab.is_installed(gcc)) {
        let specs: Vec<&String> = unit
            .includes
            .iter()
            .filter(|flag| flag.starts_with("--specs="))
            .collect();
        let gcc = gcc.with(&unit.flags).with(&specs);
        let printed = lab.ask(&gcc, &["-E", "-v", "-x", unit.language.name(), "/dev/null"])?;
        flags.extend(library_folders(&printed).flat_map(|folder| ["-isystem".to_owned(), folder]));
    }
    let flags = if flags.is_empty() {
        "-isystem FOLDER".to_owned()
    } else {
        Build::quote(&flags)
    };
    Ok(Some(format!(
        "clang does not know a gcc toolchain's headers, so name them at the end of the command: -- {flags}"
    )))
}

/// `build`, made to refuse any undefined or sloppy code of a sort that it does not see in `program`.
pub fn strict(lab: &Lab, build: &Build, program: &Program) -> Result<Build> {
    let warnings = family::profile(lab.identify(build)?.family)
        .strict_warnings
        .concat();
    if warnings.is_empty() || !language::is_like_c(program.language()) {
        return Ok(build.clone());
    }
    let asking: Vec<String> = warnings.iter().map(|name| format!("-W{name}")).collect();
    let printed = lab.compile(&build.with(&asking), program)?.output;
    let seen = diagnostics::warnings_in(&printed);
    let errors = warnings.iter().map(|name| format!("-Werror={name}"));
    let lenient = build.with(
        &errors
            .chain(seen.iter().map(|name| format!("-Wno-error={name}")))
            .collect::<Vec<_>>(),
    );
    for strict in [lenient.with(&["-pedantic-errors"]), lenient] {
        if lab.compile(&strict, program)?.outcome == Outcome::Compiled {
            return Ok(strict);
        }
    }
    Ok(build.clone())
}

/// The program as one file that needs no context. Its own headers are inlined, and the system's stay included.
///
/// `None` if it is that already, or the compiler can't tell.
pub fn flatten(lab: &Lab, build: &Build, program: &Program) -> Result<Option<Program>> {
    let text = program.text();
    let has_macros = text
        .lines()
        .any(|line| line.trim_start().starts_with('#') && !line.starts_with("#include <"));
    let is_flat = !has_macros && program.headers().is_empty() && program.context().is_empty();
    let family = lab.identify(build)?.family;
    if is_flat || !family::profile(family).is_like_cc || !language::is_like_c(program.language()) {
        return Ok(None);
    }
    let scratch = Scratch::holding(program)?;
    let command = compile::command(family, &build.with(&["-E", "-dI"]), program);
    lab.run(
        &command,
        &[],
        &scratch,
        Limits {
            cpu: lab.limits.cpu * 3,
            ..lab.limits
        },
    )?;
    let Ok(expanded) = std::fs::read(scratch.path().join(compile::OUTPUT)) else {
        return Ok(None);
    };
    let main = File::new(
        program.main().name.rsplit('/').next().unwrap_or_default(),
        own_text(&expanded),
    );
    let is_for_preprocessor = |word: &&String| {
        ["-I", "-D", "-U", "-i"]
            .iter()
            .any(|start| word.starts_with(start))
            || !word.starts_with('-')
    };
    let context: Vec<String> = program
        .context()
        .iter()
        .filter(|word| !is_for_preprocessor(word))
        .cloned()
        .collect();
    // The whole context has just been approved, so this part of it needs no accepting.
    lab.trust.note_typed(&context);

    let origin = program
        .child([], Change::Reduction("headers".to_owned()))
        .origin;
    Ok(Some(Program::new(
        program.language(),
        main,
        Vec::new(),
        context,
        origin,
    )))
}

/// Of the search path that `gcc -E -v` prints, the folders of its libraries. Those of gcc itself do not suit clang.
fn library_folders(printed: &str) -> impl Iterator<Item = String> {
    let lines = printed
        .lines()
        .skip_while(|line| !line.starts_with("#include <...>"))
        .skip(1);
    let folders = lines
        .map_while(|line| line.strip_prefix(' '))
        .filter_map(|folder| std::fs::canonicalize(folder).ok());
    folders
        .map(|folder| folder.to_string_lossy().into_owned())
        .filter(|folder| !folder.contains("/lib/gcc"))
}

/// Of a preprocessor's output, the lines that came from no system header, and the `#include`s that led to one.
fn own_text(expanded: &[u8]) -> Vec<u8> {
    let (mut text, mut seen) = (Vec::new(), std::collections::HashSet::new());
    // For each file that is being read, whether it is the system's.
    let (mut open, mut include): (Vec<bool>, Option<&[u8]>) = (Vec::new(), None);
    for line in expanded.split_inclusive(|&byte| byte == b'\n') {
        let is_marker = line.starts_with(b"# ") && line.get(2).is_some_and(u8::is_ascii_digit);
        let flags = line
            .rsplit(|&byte| byte == b'"')
            .next()
            .filter(|_| is_marker)
            .unwrap_or_default();
        let is_ours = !open.contains(&true);
        if flags.contains(&b'1') {
            let is_system = flags.contains(&b'3');
            if let Some(line) = include
                .take()
                .filter(|line| is_system && is_ours && seen.insert(*line))
            {
                // clang adds a comment.
                let end = line
                    .windows(3)
                    .position(|three| three == b" /*")
                    .unwrap_or(line.trim_ascii_end().len());
                text.extend_from_slice(&[&line[..end], b"\n"].concat());
            }
            open.push(is_system);
        } else if flags.contains(&b'2') {
            open.pop();
        } else if line.starts_with(b"#include") {
            include = Some(line);
        } else if is_ours && !is_marker && !line.trim_ascii().is_empty() {
            text.extend_from_slice(line);
        }
    }
    text
}
