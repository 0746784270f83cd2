//! Finds the translation units in a `compile_commands.json`, a folder or files.

use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;

use super::precompiled::Precompiled;
use super::{Failure, flags};
use crate::domain::{Hint, Language, Problem, Unit};
use crate::toolchain::{self, options};

pub const DATABASE: &str = "compile_commands.json";
/// Chromium's is about half of this.
const LARGEST_DATABASE: u64 = 1 << 30;
const LARGEST_RESPONSE: u64 = 8 << 20;
/// For one entry, which also ends a loop of them.
const MOST_RESPONSES: usize = 64;

#[derive(Debug, Default)]
pub struct Units {
    pub units: Vec<Unit>,
    pub failures: Vec<Failure>,
    /// Entries in other languages than C and C++.
    pub skipped: u64,
    /// Flags that may change the code.
    pub left_out: BTreeSet<String>,
    /// The user's flags, for every unit.
    typed: Vec<String>,
    seen: HashSet<blake3::Hash>,
    precompiled: Precompiled,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: PathBuf,
    file: String,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Listed {
    Entry(Entry),
    Other(serde::de::IgnoredAny),
}

fn language_of(file: &Path) -> Option<Language> {
    let suffix = file.extension()?.to_str()?;
    crate::language::SCANNED
        .into_iter()
        .find(|language| language.has_suffix(suffix))
}

impl Units {
    /// `extra` are flags for every unit.
    pub fn find(paths: &[PathBuf], extra: &[String]) -> Result<Self> {
        let here = std::env::current_dir()?;
        let mut found = Self {
            typed: toolchain::anchor_arguments(extra, &here),
            ..Self::default()
        };
        for path in paths {
            path.metadata().hint(
                || format!("can't read {}", path.display()),
                "check the path",
            )?;
            let database = [path.join(DATABASE), path.join("build").join(DATABASE)]
                .into_iter()
                .find(|file| file.is_file());
            match database {
                Some(database) => found.read_database(&database)?,
                None if path.is_dir() => found.walk(&std::path::absolute(path)?),
                None if language_of(path).is_some() => found.add(
                    here.clone(),
                    path.to_string_lossy().into_owned(),
                    Ok(Vec::new()),
                ),
                None if path
                    .extension()
                    .is_some_and(|suffix| suffix.eq_ignore_ascii_case("json")) =>
                {
                    found.read_database(path)?
                }
                None => bail!(Problem::new(
                    format!("{} is not C or C++", path.display()),
                    format!(
                        "name a {DATABASE}, a folder or such files; `check` takes other languages"
                    )
                )),
            }
        }
        if found.units.is_empty() && found.failures.is_empty() {
            bail!(Problem::new(
                "found no C or C++ to scan",
                format!("name a {DATABASE} that lists some, which CMake and `bear` write")
            ));
        }
        Ok(found)
    }

    fn walk(&mut self, root: &Path) {
        let words = ["-iquote", ".", "-Iinclude"].map(String::from).to_vec();
        let walk = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        }) {
            match entry {
                Ok(entry) if language_of(entry.path()).is_some() && !entry.path().is_dir() => {
                    let file = entry.path().strip_prefix(root).unwrap_or(entry.path());
                    self.add(
                        root.to_owned(),
                        file.to_string_lossy().into_owned(),
                        Ok(words.clone()),
                    );
                }
                Ok(_) => {}
                Err(error) => self.failures.push(Failure {
                    file: error.path().unwrap_or(root).display().to_string(),
                    reason: error.to_string(),
                }),
            }
        }
    }

    fn read_database(&mut self, path: &Path) -> Result<()> {
        let what = || format!("can't read {}", path.display());
        let entries: Vec<Listed> = serde_json::from_str(&read(path, LARGEST_DATABASE).hint(what, "check the file")?)
            .hint(what, "it must be a JSON list of entries with `directory`, `file`, and `command` or `arguments`")?;
        let base = std::path::absolute(path)?
            .parent()
            .unwrap_or(Path::new("/"))
            .to_owned();
        let mut commands = Vec::new();
        for (number, entry) in entries.into_iter().enumerate() {
            let Listed::Entry(entry) = entry else {
                let reason =
                    "it needs a `file` and a `command` that are strings, or a list of `arguments`"
                        .to_owned();
                self.failures.push(Failure {
                    file: format!("entry {}", number + 1),
                    reason,
                });
                continue;
            };
            let directory = base.join(&entry.directory);
            let words = match (entry.arguments, entry.command) {
                _ if entry
                    .directory
                    .to_string_lossy()
                    .get(1..3)
                    .is_some_and(|start| [":\\", ":/"].contains(&start)) =>
                {
                    Err(
                        "its paths are those of Windows; write the database on this machine"
                            .to_owned(),
                    )
                }
                (Some(words), _) => Ok(words),
                (None, Some(line)) => split(&line),
                (None, None) => Err("it has neither `command` nor `arguments`".to_owned()),
            };
            let words = words.and_then(|words| expand(words, &directory));
            // `bear` makes `file` absolute, whatever the command says.
            let is_it = |word: &&String| {
                language_of(Path::new(word)).is_some()
                    && same_file(&directory.join(word), &directory.join(&entry.file))
            };
            let file = words
                .iter()
                .flatten()
                .find(is_it)
                .cloned()
                .unwrap_or(entry.file);
            let flags = options::parse(words.as_deref().unwrap_or_default());
            if !self.precompiled.note(&flags, &directory, &file) {
                commands.push((directory, file, words));
            }
        }

        // A header can be listed after the units that use it precompiled.
        for (directory, file, words) in commands {
            self.add(directory, file, words);
        }
        Ok(())
    }

    fn add(&mut self, directory: PathBuf, file: String, words: Result<Vec<String>, String>) {
        let named = || {
            words
                .iter()
                .flat_map(|words| options::parse(words))
                .find_map(|flag| flags::language_named(&flag))
        };
        let Some(language) = language_of(Path::new(&file)).or_else(named) else {
            return self.skipped += 1;
        };
        let mut unit = Unit {
            directory,
            file,
            language,
            ..Unit::default()
        };
        let read = words.and_then(|words| {
            self.left_out
                .extend(flags::keep(&mut unit, &words, &self.precompiled));
            flags::keep_typed(&mut unit, &self.typed);
            match unit.path().canonicalize() {
                _ if !unit.directory.is_dir() => Err(format!(
                    "its directory {} is missing",
                    unit.directory.display()
                )),
                Ok(path) if !path.is_file() => Err("it is not a plain file".to_owned()),
                path => path.map_err(|error| error.to_string()),
            }
        });
        match read {
            // With other flags, it is another unit.
            Ok(path) => {
                let includes = toolchain::anchor_arguments(&unit.includes, &unit.directory);
                let key = format!("{:?}", (path, includes, &unit.flags, unit.language));
                self.units.extend(
                    self.seen
                        .insert(blake3::hash(key.as_bytes()))
                        .then_some(unit),
                );
            }
            Err(reason) => self.failures.push(Failure {
                file: unit.file,
                reason,
            }),
        }
    }
}

fn same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize()
        .is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

fn read(path: &Path, most: u64) -> Result<String, String> {
    let file = path.metadata().map_err(|error| error.to_string())?;
    if !file.is_file() || file.len() > most {
        return Err(format!(
            "it is not a plain file of at most {} MB",
            most >> 20
        ));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.contains(&0) {
        return Err("it is UTF-16 or no text at all; save it as UTF-8".to_owned());
    }
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    Ok(text
        .strip_prefix('\u{feff}')
        .map(String::from)
        .unwrap_or(text))
}

fn split(line: &str) -> Result<Vec<String>, String> {
    shlex::split(&line.replace('\r', "")).ok_or_else(|| "its command has an open quote".to_owned())
}

/// With each `@FILE` replaced by the words in it.
fn expand(mut words: Vec<String>, directory: &Path) -> Result<Vec<String>, String> {
    for _ in 0..=MOST_RESPONSES {
        let Some(at) = words.iter().position(|word| word.starts_with('@')) else {
            return Ok(words);
        };
        let name = &words[at][1..];
        // CMake lists these for C++20, and writes them only during the build. They hold nothing but flags for modules.
        if name.ends_with(".modmap") && !directory.join(name).exists() {
            words.remove(at);
            continue;
        }
        let text = read(&directory.join(name), LARGEST_RESPONSE)
            .map_err(|error| format!("can't read its response file {name}: {error}"))?;
        words.splice(at..=at, split(&text)?);
    }
    Err(format!(
        "it has over {MOST_RESPONSES} response files, or one that names itself"
    ))
}
