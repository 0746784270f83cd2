//! Finds the translation units in a `compile_commands.json`, a folder or files.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::{DirEntry, WalkDir};

use super::database::{self, CompileCommand, DATABASE, language_of};
use super::precompiled::Precompiled;
use super::{Failure, flags};
use crate::domain::{Hint, Language, Problem, Unit};
use crate::toolchain::{self, options};

/// The files of a folder that has no database are compiled with these flags.
const FOLDER_FLAGS: [&str; 3] = ["-iquote", ".", "-Iinclude"];

#[derive(Debug, Default)]
pub struct Units {
    pub units: Vec<Unit>,
    pub failures: Vec<Failure>,
    /// How many entries are in other languages than C and C++.
    pub skipped: u64,
    /// The flags that were left out, though they may change the code.
    pub left_out: BTreeSet<String>,
    /// The user's flags, which every unit gets.
    typed_flags: Vec<String>,
    /// The identity of each of `units`.
    seen: HashSet<blake3::Hash>,
    precompiled: Precompiled,
}

impl Units {
    /// `extra` are flags for every unit.
    pub fn find(paths: &[PathBuf], extra: &[String]) -> Result<Self> {
        let current_folder = std::env::current_dir()?;
        let mut found = Self {
            typed_flags: toolchain::anchor_arguments(extra, &current_folder),
            ..Self::default()
        };

        for path in paths {
            found.add_path(path, &current_folder)?;
        }

        if found.units.is_empty() && found.failures.is_empty() {
            bail!(Problem::new(
                "found no C or C++ to scan",
                format!("name a {DATABASE} that lists some, which CMake and `bear` write")
            ));
        }
        Ok(found)
    }

    /// The units of the commands that a build has run.
    pub(super) fn of_commands(commands: Vec<CompileCommand>) -> Self {
        let mut found = Self::default();
        for command in commands {
            found.add(command);
        }
        found
    }

    fn add_path(&mut self, path: &Path, current_folder: &Path) -> Result<()> {
        let what = || format!("can't read {}", path.display());
        path.metadata().hint(what, "check the path")?;

        let is_json = path
            .extension()
            .is_some_and(|suffix| suffix.eq_ignore_ascii_case("json"));

        if let Some(database) = database_within(path) {
            self.add_database(&database)?;
        } else if path.is_dir() {
            self.add_folder(&std::path::absolute(path)?);
        } else if language_of(path).is_some() {
            self.add(CompileCommand {
                directory: current_folder.to_owned(),
                file: path.to_string_lossy().into_owned(),
                words: Ok(Vec::new()),
            });
        } else if is_json {
            self.add_database(path)?;
        } else {
            bail!(Problem::new(
                format!("{} is not C or C++", path.display()),
                format!("name a {DATABASE}, a folder or such files; `check` takes other languages")
            ));
        }
        Ok(())
    }

    fn add_folder(&mut self, root: &Path) {
        let entries = WalkDir::new(root).sort_by_file_name().into_iter();

        for entry in entries.filter_entry(|entry| !is_hidden(entry)) {
            let path = match entry {
                Ok(entry) => entry.into_path(),
                Err(error) => {
                    self.failures.push(Failure {
                        file: error.path().unwrap_or(root).display().to_string(),
                        reason: error.to_string(),
                    });
                    continue;
                }
            };

            if language_of(&path).is_some() && !path.is_dir() {
                let relative = path.strip_prefix(root).unwrap_or(&path);
                self.add(CompileCommand {
                    directory: root.to_owned(),
                    file: relative.to_string_lossy().into_owned(),
                    words: Ok(FOLDER_FLAGS.map(String::from).to_vec()),
                });
            }
        }
    }

    fn add_database(&mut self, path: &Path) -> Result<()> {
        // The precompiled headers are noted first, since one can be listed after the units that
        // use it.
        let mut commands = Vec::new();
        for entry in database::read(path)? {
            let command = match entry {
                Ok(command) => command,
                Err(failure) => {
                    self.failures.push(failure);
                    continue;
                }
            };

            let flags = options::parse(command.words.as_deref().unwrap_or_default());
            let is_header = self
                .precompiled
                .note(&flags, &command.directory, &command.file);
            if !is_header {
                commands.push(command);
            }
        }

        for command in commands {
            self.add(command);
        }
        Ok(())
    }

    fn add(&mut self, command: CompileCommand) {
        let Some(language) = language_of_command(&command) else {
            self.skipped += 1;
            return;
        };
        let mut unit = Unit {
            directory: command.directory,
            file: command.file,
            language,
            ..Unit::default()
        };

        let words = match command.words {
            Ok(words) => words,
            Err(reason) => return self.add_failure(unit, reason),
        };
        let left_out = flags::keep(&mut unit, &words, &self.precompiled);
        self.left_out.extend(left_out);
        flags::keep_typed(&mut unit, &self.typed_flags);

        let path = match real_path(&unit) {
            Ok(path) => path,
            Err(reason) => return self.add_failure(unit, reason),
        };
        let is_new = self.seen.insert(identity(&unit, &path));
        if is_new {
            self.units.push(unit);
        }
    }

    fn add_failure(&mut self, unit: Unit, reason: String) {
        let file = unit.file;
        self.failures.push(Failure { file, reason });
    }
}

fn database_within(folder: &Path) -> Option<PathBuf> {
    let usual_places = [folder.join(DATABASE), folder.join("build").join(DATABASE)];
    usual_places.into_iter().find(|file| file.is_file())
}

/// The folder that the user named does not count as hidden, whatever its name.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// The language by the file's suffix, or else by `-x`.
fn language_of_command(command: &CompileCommand) -> Option<Language> {
    if let Some(language) = language_of(Path::new(&command.file)) {
        return Some(language);
    }

    let words = command.words.as_ref().ok()?;
    options::parse(words).iter().find_map(flags::language_named)
}

/// Where a unit's file really is, or why it can't be compiled.
fn real_path(unit: &Unit) -> Result<PathBuf, String> {
    if !unit.directory.is_dir() {
        let directory = unit.directory.display();
        return Err(format!("its directory {directory} is missing"));
    }

    match unit.path().canonicalize() {
        Ok(path) if path.is_file() => Ok(path),
        Ok(_) => Err("it is not a plain file".to_owned()),
        Err(error) => Err(error.to_string()),
    }
}

/// The flags are part of a unit's identity, so the same file with other flags is another unit.
fn identity(unit: &Unit, real_path: &Path) -> blake3::Hash {
    let includes = toolchain::anchor_arguments(&unit.includes, &unit.directory);
    let key = format!("{:?}", (real_path, includes, &unit.flags, unit.language));
    blake3::hash(key.as_bytes())
}
