//! Guards the folders that the user names for output.

use std::path::Path;

use anyhow::{Result, bail};

use crate::domain::Problem;

/// The hint for any output that can't be written.
pub(super) const WRITE_HINT: &str = "check the path, and for free space";

/// Fails unless a folder is new, is empty, or holds our own earlier output, as `is_ours` tells.
pub(super) fn ensure_free(folder: &Path, is_ours: impl FnOnce(&Path) -> bool) -> Result<()> {
    let holds_files = folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some());

    if holds_files && !is_ours(folder) {
        bail!(Problem::new(
            format!("{} holds other files", folder.display()),
            "name a new or an empty folder"
        ));
    }
    Ok(())
}
