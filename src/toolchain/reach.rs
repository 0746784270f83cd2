//! The files that a build needs beyond the system's, for when it may read no others.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::domain::Build;

/// Of an installation's folders, those that hold a toolchain. It may be a home folder, with much else.
const FOLDERS: [&str; 6] = ["bin", "lib", "lib64", "libexec", "include", "pkg"];

pub fn readable(build: &Build) -> Result<Vec<PathBuf>> {
    let driver = super::probe::locate(build)?;
    // A build that runs in another folder has had its paths made absolute.
    let named = build.words().iter().flat_map(|word| {
        word.find('/')
            .map(|at| &word[at..])
            .filter(|_| !word.contains("./"))
    });
    let mut readable: Vec<PathBuf> = named
        .flat_map(|paths| paths.split(':'))
        .map(PathBuf::from)
        .collect();
    readable.extend(
        [driver.canonicalize()?, driver]
            .iter()
            .flat_map(|driver| installation(driver)),
    );
    readable.extend(
        std::env::var_os("LD_LIBRARY_PATH")
            .iter()
            .flat_map(std::env::split_paths),
    );
    readable.extend(
        super::family::DRIVERS
            .iter()
            .flat_map(|driver| driver.extra_folders()),
    );
    readable.retain(|path| path.parent().is_some());
    Ok(readable)
}

fn installation(driver: &Path) -> Vec<PathBuf> {
    let prefix = driver
        .parent()
        .filter(|folder| folder.ends_with("bin"))
        .and_then(Path::parent);
    let entries = prefix
        .and_then(|prefix| prefix.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    let name = driver.file_name().unwrap_or_default().to_string_lossy();
    // A cross compiler's headers are in a folder named for its target.
    let is_its = |folder: &str| {
        FOLDERS.contains(&folder)
            || (folder.contains('-') && name.starts_with(folder))
            || folder.contains("-linux-")
    };
    let folders = entries
        .filter(|entry| is_its(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path());
    folders.chain([driver.to_owned()]).collect()
}
