//! The script that a build system calls as its compiler. It notes each call, and passes it on to a build.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::domain::Build;
use crate::process::Scratch;
use crate::scan::database::{self, CompileCommand};

/// The names of the wrappers. A unit's language is told by which of them has compiled it.
pub const CC: &str = "cc";
pub const CXX: &str = "c++";

/// The folder in which each process notes its call.
const CALLS: &str = "calls";
const EXECUTABLE: u32 = 0o700;

/// A call with one of these makes no code for the image.
const ONLY_ASKING: [&str; 5] = ["-E", "-M", "-MM", "-S", "-fsyntax-only"];

/// Flags that are added to a build.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Tuning {
    pub flags: Vec<String>,
    /// The files that get them, by their paths from the project's root. If there are none, all do.
    pub files: Vec<PathBuf>,
}

pub struct Wrapper<'a> {
    pub scratch: &'a Scratch,
    /// The copy of the project.
    pub root: &'a Path,
    pub tunings: &'a [Tuning],
}

pub fn path(scratch: &Scratch, name: &str) -> String {
    scratch
        .path()
        .join("bin")
        .join(name)
        .to_string_lossy()
        .into_owned()
}

impl Wrapper<'_> {
    /// Writes a wrapper, and gives its path.
    pub fn write(&self, name: &str, build: &Build) -> Result<String> {
        fs::create_dir_all(self.scratch.path().join(CALLS))?;

        let file = self
            .scratch
            .write(&format!("bin/{name}"), self.script(name, build).as_bytes())?;
        fs::set_permissions(file, Permissions::from_mode(EXECUTABLE))?;
        Ok(path(self.scratch, name))
    }

    /// The build's flags go after the project's, so that they win.
    fn script(&self, name: &str, build: &Build) -> String {
        let (driver, build_flags) = build.driver_and_flags();
        let calls = quote(self.scratch.path().join(CALLS));

        let mut lines = vec![
            "#!/bin/sh".to_owned(),
            format!(r#"printf '%s\0' "$#" "$PWD" {name} "$@" >>{calls}/$$"#),
            append(build_flags),
        ];
        for tuning in self.tunings {
            let is_its_file =
                |file: &PathBuf| format!(r#"[ "$word" -ef {} ]"#, quote(self.root.join(file)));
            let tests: Vec<String> = tuning.files.iter().map(is_its_file).collect();

            lines.push(if tests.is_empty() {
                append(&tuning.flags)
            } else {
                format!(
                    "for word; do if {}; then {}; break; fi; done",
                    tests.join(" || "),
                    append(&tuning.flags)
                )
            });
        }

        lines.push(format!("exec env {} \"$@\"\n", Build::quote(driver)));
        lines.join("\n")
    }
}

/// A command that adds words to the script's arguments.
fn append(words: &[String]) -> String {
    let quoted: Vec<String> = words.iter().map(quote).collect();
    format!(r#"set -- "$@" {}"#, quoted.join(" "))
}

fn quote(word: impl AsRef<Path>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy())
        .unwrap_or_default()
        .into_owned()
}

/// One call of a wrapper.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub directory: PathBuf,
    /// The first is the wrapper's name.
    pub words: Vec<String>,
}

pub fn calls(scratch: &Scratch) -> Vec<Call> {
    let mut calls = Vec::new();

    for file in fs::read_dir(scratch.path().join(CALLS))
        .into_iter()
        .flatten()
        .flatten()
    {
        let noted =
            String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).into_owned();
        let mut fields = noted.split('\0').map(String::from);

        // The number of a process can come up again, so a file may hold several calls.
        while let Some(count) = fields.next().and_then(|count| count.parse::<usize>().ok())
            && let Some(directory) = fields.next().map(PathBuf::from)
        {
            let words: Vec<String> = fields.by_ref().take(count + 1).collect();
            let words = database::expand_response_files(words.clone(), &directory).unwrap_or(words);
            calls.push(Call { directory, words });
        }
    }

    calls.sort();
    calls
}

/// A command for each source that a wrapper has compiled, in the order of their paths.
pub fn compiles(scratch: &Scratch, root: &Path) -> Vec<CompileCommand> {
    let of_call = |call: Call| compiles_of_call(&call.directory, call.words, root);
    let mut commands: Vec<CompileCommand> = calls(scratch).into_iter().flat_map(of_call).collect();

    commands
        .sort_by(|a, b| (&a.directory, &a.file, &a.words).cmp(&(&b.directory, &b.file, &b.words)));
    commands
}

fn compiles_of_call(directory: &Path, words: Vec<String>, root: &Path) -> Vec<CompileCommand> {
    if words
        .iter()
        .any(|word| ONLY_ASKING.contains(&word.as_str()))
    {
        return Vec::new();
    }

    // A build system tests its compiler on files of its own. It removes most of them, but CMake keeps some.
    let is_source = |word: &&String| {
        let path = directory.join(word);
        let is_cmakes = [directory, &path]
            .iter()
            .any(|path| path.iter().any(|part| part == "CMakeFiles"));
        database::language_of(&path).is_some() && path.is_file() && !is_cmakes
    };
    let command = |file: &String| CompileCommand {
        directory: directory.to_owned(),
        file: without_copy(Path::new(file), directory, root),
        words: Ok(words.clone()),
    };
    words.iter().filter(is_source).map(command).collect()
}

/// Spells a full path within the copy from `directory`, since the copy is gone when the user reads it.
fn without_copy(file: &Path, directory: &Path, root: &Path) -> String {
    let path = match (file.strip_prefix(root), directory.strip_prefix(root)) {
        (Ok(from_root), Ok(folder)) => {
            PathBuf::from("../".repeat(folder.components().count())).join(from_root)
        }
        _ => file.to_owned(),
    };
    path.to_string_lossy().into_owned()
}
