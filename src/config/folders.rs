//! bloathound's folders in the user's home, where the XDG variables put them.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

/// Stands in for the folders of a user with no home, so that reading finds nothing and writing
/// fails.
const NOWHERE: &str = "/nonexistent";

/// Where the user's own themes, seeds and prompts are.
pub fn config_folder() -> Option<PathBuf> {
    folder_within(Xdg::config_dir)
}

/// Where the list of accepted commands and the installed compilers are kept.
pub fn data_folder() -> PathBuf {
    folder_within(Xdg::data_dir).unwrap_or_else(|| NOWHERE.into())
}

/// Where things that are built only once are kept.
pub fn cache_folder() -> PathBuf {
    folder_within(Xdg::cache_dir).unwrap_or_else(|| NOWHERE.into())
}

fn folder_within(base: fn(&Xdg) -> PathBuf) -> Option<PathBuf> {
    let folders = Xdg::new().ok()?;
    Some(base(&folders).join("bloathound"))
}
