//! The command lines that this user has typed or accepted. The list is kept outside any
//! repository, so that a stranger's config or workspace can't vouch for itself.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use etcetera::BaseStrategy;

use crate::domain::Hint;

fn path() -> PathBuf {
    super::user_folder(BaseStrategy::data_dir)
        .unwrap_or_else(|| "/nonexistent".into())
        .join("accepted.jsonl")
}

/// Each as its words.
pub fn read() -> HashSet<Vec<String>> {
    std::fs::read_to_string(path())
        .unwrap_or_default()
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

pub fn add<'a>(commands: impl IntoIterator<Item = &'a [String]>) -> Result<()> {
    let mut known = read();
    let new = commands
        .into_iter()
        .filter(|words| known.insert(words.to_vec()));
    let lines: String = new
        .map(|words| format!("{}\n", serde_json::json!(words)))
        .collect();
    let path = path();
    let append = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(&path)?
            .write_all(lines.as_bytes())
    };
    if lines.is_empty() {
        Ok(())
    } else {
        append().hint(
            || format!("can't write {}", path.display()),
            "set XDG_DATA_HOME to a folder of yours",
        )
    }
}
