//! Copies a project, so that building it changes nothing of the user's.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use crate::domain::Hint;
use crate::process::Control;

/// A folder with one of these was made by a build system. What CMake and Meson keep there names the
/// user's own tree, and the compiler of an earlier build.
const SIGNS_OF_BUILD_FOLDER: [&str; 3] = ["CMakeCache.txt", "meson-private", "CACHEDIR.TAG"];

const WRITTEN_BY_CMAKE: [&str; 5] = [
    "CMakeCache.txt",
    "CMakeFiles",
    "cmake_install.cmake",
    "Makefile",
    "build.ninja",
];

/// What an earlier build may have left. A vendor's library looks the same, so these are not left
/// out, but made to look old enough for `make` to remake them if it can.
const SUFFIXES_OF_PRODUCTS: [&str; 7] = ["o", "obj", "lo", "a", "so", "gch", "pch"];
const LONG_AGO: Duration = Duration::from_secs(1);

pub fn copy(root: &Path, to: &Path, left_out: &Path, control: &Control) -> Result<()> {
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || !(entry.path() == left_out || is_of_build_system(entry))
    };

    for entry in WalkDir::new(root).into_iter().filter_entry(is_wanted) {
        control.check()?;
        let copied = entry
            .map_err(io::Error::from)
            .and_then(|entry| copy_entry(&entry, root, to));
        copied.hint(
            || format!("can't copy {}", root.display()),
            "check its permissions, and the space in TMPDIR",
        )?;
    }
    Ok(())
}

/// CMake can also have run among the sources, and then only its own files are left out.
fn is_of_build_system(entry: &DirEntry) -> bool {
    let has = |name: &&str| entry.path().join(name).exists();
    let is_build_folder = entry.file_type().is_dir()
        && SIGNS_OF_BUILD_FOLDER.iter().any(has)
        && !has(&"CMakeLists.txt");

    let is_among = |names: &[&str]| names.iter().any(|name| entry.file_name() == *name);
    let is_beside_cmakes_folder = || entry.path().with_file_name("CMakeFiles").is_dir();

    is_build_folder || (is_among(&WRITTEN_BY_CMAKE) && is_beside_cmakes_folder())
}

/// The products in a copy that still look old, by their paths within it.
pub fn not_rebuilt(copy: &Path) -> Vec<PathBuf> {
    let is_old = |entry: &DirEntry| {
        let modified = entry
            .metadata()
            .ok()
            .and_then(|metadata| metadata.modified().ok());
        is_product(entry) && modified == Some(SystemTime::UNIX_EPOCH + LONG_AGO)
    };

    let entries = WalkDir::new(copy).sort_by_file_name().into_iter().flatten();
    entries
        .filter(is_old)
        .filter_map(|entry| Some(entry.path().strip_prefix(copy).ok()?.to_owned()))
        .collect()
}

fn is_product(entry: &DirEntry) -> bool {
    let suffix = entry.path().extension().unwrap_or_default();
    SUFFIXES_OF_PRODUCTS
        .iter()
        .any(|product| suffix == *product)
}

fn copy_entry(entry: &DirEntry, root: &Path, to: &Path) -> io::Result<()> {
    let in_copy = |path: &Path| {
        path.strip_prefix(root)
            .ok()
            .map(|relative| to.join(relative))
    };
    let Some(copy) = in_copy(entry.path()) else {
        return Ok(());
    };

    let kind = entry.file_type();
    if kind.is_dir() {
        fs::create_dir_all(copy)
    } else if kind.is_symlink() {
        // A link within the project must lead into the copy, and any other to where it did.
        let written = fs::read_link(entry.path())?;
        let target = entry.path().canonicalize().unwrap_or(written);
        symlink(in_copy(&target).unwrap_or(target), copy)
    } else if kind.is_file() {
        fs::copy(entry.path(), &copy)?;
        File::open(copy)?.set_modified(age_in_copy(entry)?)
    } else {
        Ok(())
    }
}

fn age_in_copy(entry: &DirEntry) -> io::Result<SystemTime> {
    if is_product(entry) {
        Ok(SystemTime::UNIX_EPOCH + LONG_AGO)
    } else {
        entry.metadata()?.modified()
    }
}
