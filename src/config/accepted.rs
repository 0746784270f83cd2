//! The command lines that this user has typed or accepted. The list is kept outside any
//! repository, so that a stranger's config or workspace can't vouch for itself.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::folders;
use crate::domain::Hint;

/// Each accepted command, as its words. What can't be read counts as not accepted.
pub fn read() -> HashSet<Vec<String>> {
    let text = fs::read_to_string(path()).unwrap_or_default();
    text.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

/// Adds the commands that are not on the list yet.
pub fn add<'a>(commands: impl IntoIterator<Item = &'a [String]>) -> Result<()> {
    let mut known = read();

    let mut new_lines = String::new();
    for words in commands {
        if known.insert(words.to_vec()) {
            new_lines += &format!("{}\n", json!(words));
        }
    }
    if new_lines.is_empty() {
        return Ok(());
    }

    let path = path();
    append(&path, &new_lines).hint(
        || format!("can't write {}", path.display()),
        "set XDG_DATA_HOME to a folder of yours",
    )
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }

    let mut file = File::options().create(true).append(true).open(path)?;
    file.write_all(text.as_bytes())
}

fn path() -> PathBuf {
    folders::data_folder().join("accepted.jsonl")
}
