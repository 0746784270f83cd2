//! Reads the commands in a `compile_commands.json`, and the response files that they name.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Failure;
use crate::domain::{BYTE_ORDER_MARK, Hint, Language};
use crate::language;

pub const DATABASE: &str = "compile_commands.json";

/// Chromium's database has about half of this many bytes.
const LARGEST_DATABASE: u64 = 1 << 30;

const LARGEST_RESPONSE_FILE: u64 = 8 << 20;

/// One entry may name this many response files. The limit also ends a loop of them.
const MOST_RESPONSE_FILES: usize = 64;

/// How one file is compiled.
pub struct CompileCommand {
    pub directory: PathBuf,
    pub file: String,
    /// The words of the command, or why they can't be read.
    pub words: Result<Vec<String>, String>,
}

/// Gives a command for each entry of a database, or a failure for an entry that is malformed.
pub fn read(path: &Path) -> Result<Vec<Result<CompileCommand, Failure>>> {
    let what = || format!("can't read {}", path.display());
    let text = read_text(path, LARGEST_DATABASE).hint(what, "check the file")?;
    let items: Vec<Item> = serde_json::from_str(&text).hint(
        what,
        "it must be a JSON list of entries with `directory`, `file`, and `command` or `arguments`",
    )?;
    drop(text);

    let absolute = std::path::absolute(path)?;
    let folder = absolute.parent().unwrap_or(Path::new("/"));

    let commands = items
        .into_iter()
        .enumerate()
        .map(|(index, item)| match item {
            Item::Entry(entry) => Ok(entry.into_command(folder)),
            Item::Malformed(_) => Err(malformed(index)),
        });
    Ok(commands.collect())
}

/// The language that a file's suffix stands for, if a scan takes that language.
pub fn language_of(file: &Path) -> Option<Language> {
    let suffix = file.extension()?.to_str()?;
    language::SCANNED
        .into_iter()
        .find(|language| language.has_suffix(suffix))
}

/// One malformed item of the list must not fail the others.
#[derive(Deserialize)]
#[serde(untagged)]
enum Item {
    Entry(Entry),
    Malformed(IgnoredAny),
}

fn malformed(index: usize) -> Failure {
    let reason = "it needs a `file` and a `command` that are strings, or a list of `arguments`";
    Failure {
        file: format!("entry {}", index + 1),
        reason: reason.to_owned(),
    }
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: PathBuf,
    file: String,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

impl Entry {
    /// `folder` is where the database is.
    fn into_command(self, folder: &Path) -> CompileCommand {
        let directory = folder.join(&self.directory);

        let words = if has_drive_letter(&self.directory) {
            Err("its paths are those of Windows; write the database on this machine".to_owned())
        } else if let Some(arguments) = self.arguments {
            Ok(arguments)
        } else if let Some(line) = &self.command {
            split(line)
        } else {
            Err("it has neither `command` nor `arguments`".to_owned())
        };
        let words = words.and_then(|words| expand_response_files(words, &directory));

        // `bear` makes `file` absolute, whatever the command says.
        let readable_words = words.as_deref().unwrap_or_default();
        let file = spelling_in(readable_words, &self.file, &directory).unwrap_or(self.file);

        CompileCommand {
            directory,
            file,
            words,
        }
    }
}

fn has_drive_letter(path: &Path) -> bool {
    matches!(path.to_string_lossy().get(1..3), Some(":\\" | ":/"))
}

/// The word by which a command names `file`.
fn spelling_in(words: &[String], file: &str, directory: &Path) -> Option<String> {
    let file = directory.join(file);

    words
        .iter()
        .filter(|word| language_of(Path::new(word)).is_some())
        .find(|word| is_same_file(&directory.join(word), &file))
        .cloned()
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    let Ok(first) = first.canonicalize() else {
        return false;
    };
    second.canonicalize().is_ok_and(|second| first == second)
}

fn split(line: &str) -> Result<Vec<String>, String> {
    shlex::split(&line.replace('\r', "")).ok_or_else(|| "its command has an open quote".to_owned())
}

/// Replaces each `@FILE` by the words in that file.
pub fn expand_response_files(
    mut words: Vec<String>,
    directory: &Path,
) -> Result<Vec<String>, String> {
    for _ in 0..=MOST_RESPONSE_FILES {
        let Some(index) = words.iter().position(|word| word.starts_with('@')) else {
            return Ok(words);
        };
        let name = &words[index][1..];
        let path = directory.join(name);

        // CMake lists these for C++20, and writes them only during the build. They hold nothing but
        // flags for modules.
        if name.ends_with(".modmap") && !path.exists() {
            words.remove(index);
            continue;
        }

        let text = read_text(&path, LARGEST_RESPONSE_FILE)
            .map_err(|error| format!("can't read its response file {name}: {error}"))?;
        words.splice(index..=index, split(&text)?);
    }

    Err(format!(
        "it has over {MOST_RESPONSE_FILES} response files, or one that names itself"
    ))
}

fn read_text(path: &Path, most_bytes: u64) -> Result<String, String> {
    let metadata = path.metadata().map_err(|error| error.to_string())?;
    if !metadata.is_file() || metadata.len() > most_bytes {
        let megabytes = most_bytes >> 20;
        return Err(format!("it is not a plain file of at most {megabytes} MB"));
    }

    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most_bytes).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.contains(&0) {
        return Err("it is UTF-16 or no text at all; save it as UTF-8".to_owned());
    }

    let mut text = match String::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
    };
    if text.starts_with(BYTE_ORDER_MARK) {
        text.remove(0);
    }
    Ok(text)
}
