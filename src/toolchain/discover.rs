//! Finds the compilers on `PATH`, and the comparisons worth making among them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{Lab, family};
use crate::domain::{Build, Comparison, Compiler, Family, Kind, Language};
use crate::process::Scratch;

/// A target prefix has a hyphen of its own, which rules out wrappers such as `c99-gcc` and `afl-gcc`.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<prefix>(?:avr|\w+(?:-[\w.]+)+)-)?(?<driver>gcc|g\+\+|clang|clang\+\+|cc|c\+\+)(?<version>-\d+(?:\.\d+)*)?$").expect("a fixed pattern")
});

#[derive(Debug, Clone, PartialEq)]
pub struct Installed {
    pub name: String,
    pub compiler: Compiler,
    pub levels: Vec<&'static str>,
}

impl Installed {
    pub fn at(&self, level: &str) -> Build {
        Build::from_words(
            [self.name.as_str(), level]
                .into_iter()
                .filter(|word| !word.is_empty())
                .map(String::from)
                .collect(),
        )
    }

    pub fn is_native(&self) -> bool {
        self.compiler.arch() == std::env::consts::ARCH
    }

    fn size_levels(&self) -> Vec<&'static str> {
        family::size_levels(self.compiler.family)
            .iter()
            .copied()
            .filter(|level| self.levels.contains(level))
            .collect()
    }

    /// The build that asks for the least code.
    fn smallest(&self) -> Build {
        self.at(self.size_levels().first().unwrap_or(&"-Os"))
    }
}

pub fn is_compiler_name(name: &str) -> bool {
    NAME.is_match(name) || ["rustc", "swiftc", "go"].contains(&name)
}

/// The drivers for `language`, without aliases: native ones first, and the newest of a family first.
pub fn discover(lab: &Lab, language: Language) -> Result<Vec<Installed>> {
    let probed = lab.map(
        &if language.is_c_family() {
            drivers(language)
        } else {
            releases(language)
        },
        |name| {
            let build = Build::from_words(vec![name.clone()]);
            let compiler = lab.identify(&build);
            lab.control.check()?;
            let Some(compiler) = compiler
                .ok()
                .filter(|compiler| compiler.family != Family::Other)
            else {
                return Ok(None);
            };
            let mut levels = [
                family::size_levels(compiler.family),
                family::other_levels(compiler.family),
            ]
            .concat();
            if compiler.family.is_like_cc() {
                let takes_oz = lab
                    .run(
                        &build,
                        &["-Oz", "-E", "-x", "c", "/dev/null"],
                        &Scratch::new()?,
                        lab.limits,
                    )?
                    .succeeded();
                levels = ["-O0", "-O1", "-O2", "-O3", "-Os"]
                    .into_iter()
                    .chain(takes_oz.then_some("-Oz"))
                    .collect();
            }
            Ok(Some(Installed {
                name: name.clone(),
                compiler,
                levels,
            }))
        },
    )?;
    let mut seen = HashSet::new();
    let mut installed: Vec<Installed> = probed.into_iter().flatten().collect();
    installed.retain(|one| {
        seen.insert((
            one.compiler.family,
            one.compiler.release(),
            one.compiler.machine(),
        ))
    });
    installed.sort_by_key(|one| {
        (
            !one.is_native(),
            one.compiler.machine(),
            one.compiler.family,
            std::cmp::Reverse(one.compiler.release()),
        )
    });
    Ok(installed)
}

/// One name for each binary on `PATH`, the best first: `gcc-12` still means the same after an upgrade.
/// A driver that another of its name hides, as conda's releases do each other, goes by its path.
fn drivers(language: Language) -> Vec<String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let entries = folders
        .filter_map(|folder| std::fs::read_dir(folder).ok())
        .flatten()
        .flatten();
    let names: BTreeSet<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| is_compiler_name(name))
        .collect();
    let mut ranked = Vec::new();
    for name in &names {
        let Some(parts) = NAME.captures(name) else {
            continue;
        };
        if parts["driver"].ends_with("++") == (language == Language::Cpp) {
            let part = |group| parts.name(group).map_or("", |part| part.as_str());
            let major_only = !part("version").is_empty() && !part("version").contains('.');
            let is_generic = parts["driver"].starts_with('c') && !name.contains("clang");
            let mut binaries = HashSet::new();
            let paths = which::which_all(name)
                .into_iter()
                .flatten()
                .filter(|path| path.is_absolute() && binaries.insert(path.canonicalize().ok()));
            for (at, path) in paths.enumerate() {
                let called = if at == 0 {
                    name.clone()
                } else {
                    path.to_string_lossy().into_owned()
                };
                ranked.push((
                    (
                        at > 0,
                        part("prefix").len(),
                        !major_only,
                        is_generic,
                        name.len(),
                    ),
                    called,
                    path,
                ));
            }
        }
    }
    ranked.sort();
    let mut seen = HashSet::new();
    let is_new = |(_, path): &(String, PathBuf)| {
        // Only gcc's binaries are one compiler each: clang and ccache act on the name that they are called by.
        let binary = path.canonicalize().ok().filter(|binary| {
            binary.file_name().is_some_and(|name| {
                ["gcc", "g++"]
                    .iter()
                    .any(|gcc| name.to_string_lossy().contains(gcc))
            })
        });
        binary.is_none_or(|binary| seen.insert(binary))
    };
    ranked
        .into_iter()
        .map(|(_, name, path)| (name, path))
        .filter(is_new)
        .map(|(name, _)| name)
        .collect()
}

/// These have one name whatever their release, so all but the first on `PATH` go by their paths.
fn releases(language: Language) -> Vec<String> {
    let home = std::env::home_dir().unwrap_or_default();
    let rustup =
        std::env::var_os("RUSTUP_HOME").map_or_else(|| home.join(".rustup"), PathBuf::from);
    let (name, shelves) = match language {
        Language::Rust => ("rustc", vec![rustup.join("toolchains")]),
        Language::Go => ("go", vec![home.join("sdk"), "/usr/lib".into()]),
        Language::Swift => ("swiftc", Vec::new()),
        _ => return Vec::new(),
    };
    let on_path: Vec<PathBuf> = which::which_all(name)
        .into_iter()
        .flatten()
        .filter(|path| path.is_absolute())
        .collect();
    let shelved = shelves
        .iter()
        .filter(|_| !on_path.is_empty())
        .flat_map(|shelf| shelf.read_dir())
        .flatten()
        .flatten();
    let shelved = shelved
        .map(|entry| entry.path().join("bin").join(name))
        .filter(|path| path.is_file());
    let named = |(at, path): (usize, PathBuf)| {
        if at == 0 {
            name.to_owned()
        } else {
            path.to_string_lossy().into_owned()
        }
    };
    on_path
        .iter()
        .cloned()
        .chain(shelved)
        .enumerate()
        .map(named)
        .collect()
}

/// `installed` must be in the order that [`discover`] gives.
pub fn default_comparisons(installed: &[Installed], language: Language) -> Vec<Comparison> {
    let mut comparisons = Vec::new();
    let mut add = |kind, suspect, references| {
        comparisons.push(Comparison {
            language,
            ..Comparison::new(kind, suspect, references)
        })
    };
    let mut newest: BTreeMap<String, Vec<&Installed>> = BTreeMap::new();
    for line in installed.chunk_by(|a, b| {
        a.compiler.family == b.compiler.family && a.compiler.machine() == b.compiler.machine()
    }) {
        for (age, one) in line.iter().enumerate() {
            let sizes = one.size_levels();
            for (at, level) in sizes.iter().enumerate() {
                add(
                    Kind::Pipeline,
                    one.at(level),
                    sizes[at + 1..]
                        .iter()
                        .chain(family::other_levels(one.compiler.family))
                        .map(|level| one.at(level))
                        .collect(),
                );
            }
            let shared =
                |before: &Installed| sizes.iter().find(|level| before.levels.contains(level));
            if let Some((before, level)) = line
                .get(age + 1)
                .and_then(|before| Some((before, shared(before)?)))
            {
                add(Kind::Version, one.at(level), vec![before.at(level)]);
            }
        }
        // What was lost some releases ago, and is still lost.
        if let Some(level) = line[0].size_levels().first() {
            let older = line.iter().skip(2).filter(|one| one.levels.contains(level));
            let older: Vec<Build> = older.map(|one| one.at(level)).collect();
            if !older.is_empty() {
                add(Kind::Version, line[0].at(level), older);
            }
        }
        add(Kind::DeadCode, line[0].smallest(), vec![line[0].smallest()]);
        newest
            .entry(line[0].compiler.machine())
            .or_default()
            .push(&line[0]);
    }
    for rivals in newest.values() {
        for suspect in rivals {
            for reference in rivals.iter().filter(|other| other.name != suspect.name) {
                add(Kind::Cross, suspect.smallest(), vec![reference.smallest()]);
            }
        }
    }
    comparisons
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn driver_names() {
        for name in [
            "gcc",
            "cc",
            "gcc-12",
            "clang++-22",
            "arm-none-eabi-gcc-12.2.1",
            "x86_64-conda-linux-gnu-gcc",
            "avr-gcc",
        ] {
            assert!(is_compiler_name(name), "{name}");
        }
        for name in [
            "c99-gcc",
            "gcc-ar-12",
            "clang-format-15",
            "clang-cl-22",
            "git-clang-format",
            "afl-clang",
            "c++filt",
            "./gcc",
        ] {
            assert!(!is_compiler_name(name), "{name}");
        }
    }

    #[test]
    fn comparisons_stay_within_a_target() {
        let one = |name: &str, family, version: &str, target: &str| Installed {
            name: name.to_owned(),
            compiler: Compiler {
                family,
                version: Some(version.to_owned()),
                target: Some(target.to_owned()),
            },
            levels: vec!["-O1", "-O2", "-O3", "-Os", "-Oz"],
        };
        let installed = [
            one("gcc-12", Family::Gcc, "12.2.0", "x86_64-linux-gnu"),
            one("gcc-11", Family::Gcc, "11.3.0", "x86_64-linux-gnu"),
            one("clang-22", Family::Clang, "22.1.0", "x86_64-pc-linux-gnu"),
            one("avr-gcc", Family::Gcc, "5.4.0", "avr"),
        ];
        let lines: Vec<String> = default_comparisons(&installed, Language::C)
            .iter()
            .map(|one| format!("{} {one}", one.kind))
            .collect();
        let expected = [
            "pipeline gcc-12 -Os against -O2, -O1, -O3",
            "version gcc-12 -Os against gcc-11 -Os",
            "pipeline gcc-11 -Os against -O2, -O1, -O3",
            "dead-code gcc-12 -Os against the parent",
            "pipeline clang-22 -Oz against -Os, -O2, -O1, -O3",
            "pipeline clang-22 -Os against -O2, -O1, -O3",
            "dead-code clang-22 -Oz against the parent",
            "pipeline avr-gcc -Os against -O2, -O1, -O3",
            "dead-code avr-gcc -Os against the parent",
            "cross gcc-12 -Os against clang-22 -Oz",
            "cross clang-22 -Oz against gcc-12 -Os",
        ];
        assert_eq!(lines, expected);
    }
}
