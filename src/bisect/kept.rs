//! Copies a work tree that has been built, so that its compiler outlasts the next build.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::process::Control;

/// The kept build that was made last, and so has most in common with the work tree.
pub(super) fn latest(builds: &Path) -> Option<PathBuf> {
    let entries = builds.read_dir().ok()?.flatten();
    let latest = entries.max_by_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
    latest.map(|entry| entry.path())
}

/// A file that is as it was in the `earlier` copy is shared with that one. None is shared with the
/// work tree, since the next build may write over it. If the work is cancelled, the copy is partial.
pub(super) fn copy(
    work_tree: &Path,
    to: &Path,
    earlier: Option<&Path>,
    control: &Control,
) -> io::Result<()> {
    for entry in WalkDir::new(work_tree).into_iter().filter_entry(is_needed) {
        if control.is_cancelled() {
            break;
        }
        let entry = entry?;
        let within = entry.path().strip_prefix(work_tree).unwrap_or(entry.path());
        let copy = to.join(within);

        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.file_type().is_symlink() {
            std::os::unix::fs::symlink(entry.path().read_link()?, copy)?;
        } else if entry.file_type().is_file() {
            let before = earlier.map(|earlier| earlier.join(within));
            copy_file(entry.path(), &copy, before.as_deref())?;
        }
    }
    Ok(())
}

/// Objects are most of a build's bytes, and a compiler needs only those that start a program.
fn is_needed(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_object = name.ends_with(".o") || name.ends_with(".dwo");

    name != ".git" && (!is_object || name.contains("crt"))
}

fn copy_file(original: &Path, copy: &Path, before: Option<&Path>) -> io::Result<()> {
    let now = original.metadata()?;
    let stamp = |file: &Metadata| (file.len(), file.modified().ok(), file.permissions());

    if let Some(before) = before
        && before
            .symlink_metadata()
            .is_ok_and(|then| stamp(&then) == stamp(&now))
        && fs::hard_link(before, copy).is_ok()
    {
        return Ok(());
    }

    fs::copy(original, copy)?;
    File::open(copy)?.set_modified(now.modified()?)
}
