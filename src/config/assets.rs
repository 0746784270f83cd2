//! Themes, seeds and prompts. They are built into the binary, and a file in the user's own folder
//! adds to them, or replaces the one of its name.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::folders;
use crate::domain::Language;

static PROMPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");
static THEMES: Dir = include_dir!("$CARGO_MANIFEST_DIR/themes");
static SEEDS: Dir = include_dir!("$CARGO_MANIFEST_DIR/seeds");

/// The contents of files, by their names without the suffix.
type Assets = BTreeMap<String, Vec<u8>>;

pub fn prompts() -> Assets {
    gather(Some(&PROMPTS), "prompts", "txt")
}

pub fn themes() -> Assets {
    gather(Some(&THEMES), "themes", "toml")
}

/// A language's seeds, which are in a folder that is named for its suffix.
pub fn seeds(language: Language) -> Vec<Vec<u8>> {
    let suffix = language.suffix();
    let seeds = gather(SEEDS.get_dir(suffix), &format!("seeds/{suffix}"), suffix);
    seeds.into_values().collect()
}

/// The built-in files, and those with this suffix in the user's `folder`.
fn gather(built_in: Option<&Dir>, folder: &str, suffix: &str) -> Assets {
    let mut assets = Assets::new();
    let mut add = |path: &Path, bytes: Vec<u8>| {
        if let Some(stem) = path.file_stem() {
            assets.insert(stem.to_string_lossy().into_owned(), bytes);
        }
    };

    if let Some(built_in) = built_in {
        for file in built_in.files() {
            add(file.path(), file.contents().to_vec());
        }
    }
    for path in user_files(folder, suffix) {
        if let Ok(bytes) = fs::read(&path) {
            add(&path, bytes);
        }
    }
    assets
}

fn user_files(folder: &str, suffix: &str) -> Vec<PathBuf> {
    let Some(config_folder) = folders::config_folder() else {
        return Vec::new();
    };
    let Ok(entries) = fs::read_dir(config_folder.join(folder)) else {
        return Vec::new();
    };

    entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|found| found == suffix))
        .collect()
}
