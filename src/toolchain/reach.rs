//! Lists the files that a build needs beyond the system's, for when it may read no others.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{family, probe};
use crate::domain::Build;

/// The folders of an installation that hold its toolchain. The whole installation is not opened,
/// since it may be a home folder.
const TOOLCHAIN_FOLDERS: [&str; 6] = ["bin", "lib", "lib64", "libexec", "include", "pkg"];

/// The files and folders that a confined build may read.
pub fn readable(build: &Build) -> Result<Vec<PathBuf>> {
    let compiler = probe::locate(build)?;

    let mut readable = Vec::new();
    for word in build.words() {
        readable.extend(paths_in(word));
    }

    // The compiler may be a link into another installation.
    readable.extend(installation(&compiler.canonicalize()?));
    readable.extend(installation(&compiler));

    if let Some(library_path) = env::var_os("LD_LIBRARY_PATH") {
        readable.extend(env::split_paths(&library_path));
    }
    for driver in family::DRIVERS {
        readable.extend(driver.extra_folders());
    }

    // The root would open everything.
    readable.retain(|path| path.parent().is_some());
    Ok(readable)
}

/// The paths in a word such as `-I/a` or `PATH=/a:/b`. Only absolute ones count, since a build that
/// runs in another folder has had its paths made absolute.
fn paths_in(word: &str) -> Vec<PathBuf> {
    match word.find('/') {
        Some(start) if !word.contains("./") => {
            word[start..].split(':').map(PathBuf::from).collect()
        }
        _ => Vec::new(),
    }
}

/// A compiler's file, and its toolchain's folders if it lies in a `bin`.
fn installation(compiler: &Path) -> Vec<PathBuf> {
    let compiler_name = compiler.file_name().unwrap_or_default().to_string_lossy();

    let mut paths = Vec::new();
    if let Some(folder) = compiler.parent()
        && folder.ends_with("bin")
        && let Some(prefix) = folder.parent()
        && let Ok(entries) = prefix.read_dir()
    {
        for entry in entries.flatten() {
            if is_toolchain_folder(&entry.file_name().to_string_lossy(), &compiler_name) {
                paths.push(entry.path());
            }
        }
    }
    paths.push(compiler.to_owned());
    paths
}

fn is_toolchain_folder(folder: &str, compiler_name: &str) -> bool {
    // A cross compiler's headers are in a folder that is named for its target.
    let is_compilers_target = folder.contains('-') && compiler_name.starts_with(folder);
    let is_linux_target = folder.contains("-linux-");

    TOOLCHAIN_FOLDERS.contains(&folder) || is_compilers_target || is_linux_target
}
