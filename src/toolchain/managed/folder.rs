//! Changes the folder of toolchains, so that no reader ever sees half of one.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::{EXACT_LINKS, MAJOR_LINKS, Toolchain, installed, root};
use crate::domain::Hint;
use crate::process::{Control, Scratch};
use crate::toolchain::family;

/// This file is written last in each change.
pub(super) const STAMP: &str = "changed";

const LOCK: &str = "lock";
const PARTIAL: &str = "partial";
const LOCK_POLL: Duration = Duration::from_millis(100);

/// The right to change the folder, which one process has at a time.
pub(super) struct Locked {
    /// It comes first, so that it is removed before the lock is given up.
    partial: Scratch,
    _lock: File,
}

impl Locked {
    pub fn wait(control: &Control) -> Result<Self> {
        let lock = writing(|| {
            fs::create_dir_all(root())?;
            File::create(root().join(LOCK))
        })?;
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return writing(|| Err(error)),
                Err(TryLockError::WouldBlock) => {
                    control.report("waiting for another installation");
                    control.sleep(LOCK_POLL)?;
                }
            }
        }

        // A machine that lost power may have left files behind, or a toolchain with no links.
        let partial = root().join(PARTIAL);
        let _ = fs::remove_dir_all(&partial);
        writing(|| fs::create_dir_all(&partial))?;

        let locked = Self {
            partial: Scratch::within(&partial)?,
            _lock: lock,
        };
        writing(|| locked.renew_links())?;
        Ok(locked)
    }

    /// A place beside the toolchains, which is removed however this process ends.
    pub fn partial(&self, name: &str) -> PathBuf {
        self.partial.path().join(name)
    }

    /// Gives a complete installation its place and its names.
    pub fn add(&self, toolchain: &Toolchain, complete: &Path) -> Result<()> {
        writing(|| {
            fs::rename(complete, toolchain.folder())?;
            self.renew_links()
        })
    }

    pub fn remove(&self, toolchain: &Toolchain) -> Result<()> {
        writing(|| {
            fs::rename(toolchain.folder(), self.partial(&toolchain.name()))?;
            self.renew_links()
        })
    }

    /// Makes the links agree with what is installed.
    fn renew_links(&self) -> io::Result<()> {
        let mut exact = BTreeMap::new();
        let mut major = BTreeMap::new();

        // The newest of a major release comes last, and so gets its short name.
        for toolchain in installed() {
            for (name, path) in programs(&toolchain, &toolchain.folder()) {
                exact.insert(format!("{name}-{}", toolchain.version), path.clone());
                major.insert(format!("{name}-{}", toolchain.major()), path);
            }
        }

        let changes = self.set_links(&root().join(EXACT_LINKS), &exact)?
            + self.set_links(&root().join(MAJOR_LINKS), &major)?;
        if changes > 0 {
            fs::write(root().join(STAMP), jiff::Timestamp::now().to_string())?;
        }
        Ok(())
    }

    /// Gives how many links it has changed. One that is in use is replaced in a single step.
    fn set_links(&self, folder: &Path, links: &BTreeMap<String, PathBuf>) -> io::Result<usize> {
        fs::create_dir_all(folder)?;
        let mut changes = 0;

        for entry in folder.read_dir()? {
            let entry = entry?;
            let is_wanted = links.contains_key(&*entry.file_name().to_string_lossy());
            if entry.path().is_symlink() && !is_wanted {
                fs::remove_file(entry.path())?;
                changes += 1;
            }
        }

        for (name, target) in links {
            let link = folder.join(name);
            if link.read_link().ok().as_ref() != Some(target) {
                let new_link = self.partial("link");
                std::os::unix::fs::symlink(target, &new_link)?;
                fs::rename(new_link, link)?;
                changes += 1;
            }
        }
        Ok(changes)
    }
}

/// The name and the path of each compiler that an installation in `folder` has.
pub(super) fn programs(toolchain: &Toolchain, folder: &Path) -> Vec<(&'static str, PathBuf)> {
    let Some(package) = family::profile(toolchain.family).package else {
        return Vec::new();
    };
    let entries = folder
        .join("bin")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let mut files: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    files.sort();

    let find = |pattern: &str| {
        files.iter().find(|file| match pattern.strip_prefix('*') {
            Some(end) => file.ends_with(end),
            None => *file == pattern,
        })
    };
    let with_path = |&(name, pattern)| Some((name, folder.join("bin").join(find(pattern)?)));
    package.programs.iter().filter_map(with_path).collect()
}

pub(super) fn writing<T>(change: impl FnOnce() -> io::Result<T>) -> Result<T> {
    change().hint(
        || format!("can't write to {}", root().display()),
        "free some space there, or set XDG_DATA_HOME to another folder",
    )
}
