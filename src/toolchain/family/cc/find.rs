//! Finds the gccs and clangs on `PATH`, each under the best of its names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::domain::{Build, Language};
use crate::toolchain::{discover, launcher};

/// A target prefix has a hyphen of its own, which rules out wrappers such as `c99-gcc`.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^
        (?<prefix> (?: avr | \w+ (?: -[\w.]+ )+ ) - )?
        (?<driver> gcc | g\+\+ | clang | clang\+\+ | cc | c\+\+ )
        (?<version> - \d+ (?: \.\d+ )* )? $";
    Regex::new(pattern).expect("a fixed pattern")
});

pub fn is_compiler_name(name: &str) -> bool {
    NAME.is_match(name)
}

/// Whether it is the name of a gcc for another target, such as `arm-none-eabi-gcc`. Such a compiler
/// brings a C library of its own, whereas clang has none for any target.
pub fn is_cross_compiler_name(name: &str) -> bool {
    name.matches('-').count() > 1 && !name.contains("clang")
}

/// The same build with its compiler's driver for C++: `g++-13 -Os` for `gcc-13 -Os`.
pub fn with_cpp_driver(build: &Build) -> Build {
    let compiler = launcher::compiler_of(build);
    let name = launcher::file_name(compiler);
    let Some(driver) = NAME.captures(name).and_then(|parts| parts.name("driver")) else {
        return build.clone();
    };

    let for_cpp = match driver.as_str() {
        "gcc" => "g++",
        "clang" => "clang++",
        "cc" => "c++",
        already => already,
    };
    let folder = &compiler[..compiler.len() - name.len()];
    let (prefix, version) = (&name[..driver.start()], &name[driver.end()..]);
    launcher::with_compiler(build, &format!("{folder}{prefix}{for_cpp}{version}"))
}

/// One name for each binary, the best first.
pub fn find(language: Language) -> Vec<String> {
    let mut candidates = Vec::new();
    for name in discover::names_on_path(is_compiler_name) {
        if crate::language::of_compiler_name(&name) == language {
            candidates.extend(candidates_named(&name));
        }
    }
    candidates.sort();

    let mut seen = HashSet::new();
    candidates
        .retain(|candidate| gcc_binary(&candidate.path).is_none_or(|binary| seen.insert(binary)));
    candidates
        .into_iter()
        .map(|candidate| candidate.called)
        .collect()
}

/// One way to call a compiler. The fields are in the order in which they decide, and less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Whether another program of its name comes earlier on `PATH`, as with conda's releases.
    is_hidden: bool,
    prefix_length: usize,
    /// `gcc-12` is better than `gcc`, since it means the same after an upgrade.
    lacks_major_version: bool,
    /// Whether it is `cc` or `c++`, which say nothing of the family.
    is_generic: bool,
    name_length: usize,
    called: String,
    path: PathBuf,
}

fn candidates_named(name: &str) -> Vec<Candidate> {
    let Some(parts) = NAME.captures(name) else {
        return Vec::new();
    };
    let part = |group| parts.name(group).map_or("", |part| part.as_str());

    let mut binaries = HashSet::new();
    let paths = which::which_all(name).into_iter().flatten();
    let distinct =
        paths.filter(|path| path.is_absolute() && binaries.insert(path.canonicalize().ok()));

    let candidate = |(place, path): (usize, PathBuf)| {
        let is_hidden = place > 0;
        Candidate {
            is_hidden,
            prefix_length: part("prefix").len(),
            lacks_major_version: part("version").is_empty() || part("version").contains('.'),
            is_generic: matches!(part("driver"), "cc" | "c++"),
            name_length: name.len(),
            called: if is_hidden {
                path.to_string_lossy().into_owned()
            } else {
                name.to_owned()
            },
            path,
        }
    };
    distinct.enumerate().map(candidate).collect()
}

/// The file that `path` leads to, if that is a gcc. Two links to one gcc are one compiler, whereas
/// clang and ccache act on the name that they are called by.
fn gcc_binary(path: &Path) -> Option<PathBuf> {
    let binary = path.canonicalize().ok()?;
    let name = binary.file_name()?.to_string_lossy();

    (name.contains("gcc") || name.contains("g++")).then(|| binary.clone())
}
