//! Themes, seeds and prompts: built into the binary, and overridden by name from the user's own folder.

use std::collections::BTreeMap;

use etcetera::BaseStrategy;
use include_dir::{Dir, include_dir};

use crate::domain::Language;

static THEMES: Dir = include_dir!("$CARGO_MANIFEST_DIR/themes");
static SEEDS: Dir = include_dir!("$CARGO_MANIFEST_DIR/seeds");

static PROMPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

pub fn prompts() -> BTreeMap<String, Vec<u8>> {
    gather(Some(&PROMPTS), "prompts", "txt")
}

pub fn themes() -> BTreeMap<String, Vec<u8>> {
    gather(Some(&THEMES), "themes", "toml")
}

pub fn seeds(language: Language) -> Vec<Vec<u8>> {
    let folder = language.suffix();
    gather(
        SEEDS.get_dir(folder),
        &format!("seeds/{folder}"),
        language.suffix(),
    )
    .into_values()
    .collect()
}

/// Files by their stems.
fn gather(built_in: Option<&Dir>, folder: &str, suffix: &str) -> BTreeMap<String, Vec<u8>> {
    let ours = built_in
        .into_iter()
        .flat_map(Dir::files)
        .map(|file| (file.path().to_owned(), file.contents().to_vec()));
    let listed = super::user_folder(BaseStrategy::config_dir)
        .and_then(|own| std::fs::read_dir(own.join(folder)).ok());
    let paths = listed
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|own| own == suffix));
    let theirs = paths
        .filter_map(|path| Some((std::fs::read(&path).ok()?, path)))
        .map(|(bytes, path)| (path, bytes));
    ours.chain(theirs)
        .filter_map(|(path, bytes)| Some((path.file_stem()?.to_string_lossy().into_owned(), bytes)))
        .collect()
}
