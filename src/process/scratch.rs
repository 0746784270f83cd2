//! Temporary folders for children to work in.

use std::fs::DirBuilder;
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rustix::fs::{StatVfsMountFlags, statvfs};

use super::leftovers::{self, Leftover};
use crate::domain::{Hint, Problem, Program};

const NO_SPACE_HINT: &str = "free some space there, or set TMPDIR to another folder";
const OWNER_ONLY: u32 = 0o700;

/// With fewer bytes free than this, a child is believed when it says that the disk is full.
const LITTLE_SPACE: u64 = 64 << 20;

const REMOVAL_ATTEMPTS: usize = 5;
const PAUSE_BETWEEN_REMOVALS: Duration = Duration::from_millis(20);

/// A temporary folder. It is removed when this is dropped, or when the process ends.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    /// Whether it holds code that a model wrote.
    pub is_foreign: bool,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    /// A folder whose path needs no quoting, for a tool that pastes the path into a shell command.
    pub fn with_plain_path() -> Result<Self> {
        let is_plain = |symbol: char| symbol.is_ascii_alphanumeric() || "/._-".contains(symbol);

        let usual = std::env::temp_dir();
        if usual.to_string_lossy().chars().all(is_plain) {
            Self::within(&usual)
        } else {
            Self::within(Path::new("/tmp"))
        }
    }

    pub fn within(parent: &Path) -> Result<Self> {
        let name = format!("bloathound-{:016x}", rand::random::<u64>());
        let scratch = Self {
            path: std::path::absolute(parent.join(name))?,
            is_foreign: false,
        };

        // The folder is listed before it exists, so that there is no moment at which `kill -9` would leak it.
        leftovers::add(Leftover::Folder(scratch.path.clone()));

        let created = DirBuilder::new().mode(OWNER_ONLY).create(&scratch.path);
        created.hint(
            || format!("can't make a folder in {}", parent.display()),
            NO_SPACE_HINT,
        )?;
        Ok(scratch)
    }

    /// A folder with all the files of `program` in it.
    pub fn holding(program: &Program) -> Result<Self> {
        let mut scratch = Self::new()?;
        scratch.is_foreign = program.origin.model.is_some();
        for file in program.files() {
            scratch.write(&file.name, &file.bytes)?;
        }
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file in this folder, and returns its path.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        Ok(write_within(&self.path, name, bytes).map_err(write_problem)?)
    }

    /// The reason why programs can't be run from a temporary folder, or `None` if they can.
    pub fn bar_to_running() -> Option<Problem> {
        let folder = std::env::temp_dir();
        let file_system = statvfs(&folder).ok()?;
        if !file_system.f_flag.contains(StatVfsMountFlags::NOEXEC) {
            return None;
        }

        let folder = folder.display();
        Some(Problem::new(
            format!("the temporary folder {folder} is mounted noexec"),
            "set TMPDIR to a folder where programs may run",
        ))
    }

    /// Whether a child that has failed here, and printed `output`, did so for want of space.
    pub fn was_full(&self, output: &[u8]) -> bool {
        let Some(free) = self.free_bytes() else {
            return false;
        };

        // Free space alone does not tell, since the child may have removed its files as it failed. Nor does its
        // message alone, since the child may only be quoting a source.
        let says_so = || String::from_utf8_lossy(output).contains("No space left on device");
        free == 0 || (free < LITTLE_SPACE && says_so())
    }

    /// The error for a child that found the disk full.
    pub fn full() -> Problem {
        Problem::new(
            format!("no space is left in {}", std::env::temp_dir().display()),
            NO_SPACE_HINT,
        )
    }

    /// Returns `None` if the file system does not say, or has no limit.
    fn free_bytes(&self) -> Option<u64> {
        let file_system = statvfs(&self.path).ok()?;

        // A file system with no limit says that it has no blocks at all.
        let has_limit = file_system.f_blocks > 0;
        has_limit.then_some(file_system.f_bavail.saturating_mul(file_system.f_frsize))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_folder(&self.path);
        leftovers::remove(Leftover::Folder(std::mem::take(&mut self.path)));
    }
}

/// Writes a file under `folder`, makes the folders on the way to it, and returns its path.
///
/// A `name` that leads out of `folder` is refused, since names come from workspaces, which can be a stranger's.
pub fn write_within(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<PathBuf> {
    let stays_within = Path::new(name)
        .components()
        .all(|component| matches!(component, Component::Normal(_)));
    if !stays_within {
        let message = format!("the file name `{name}` leads out of its program's folder");
        return Err(std::io::Error::new(ErrorKind::InvalidFilename, message));
    }

    let path = folder.join(name);
    if let Some(parent) = path.parent()
        && !parent.is_dir()
    {
        std::fs::create_dir_all(parent)?;
    }
    std::fs::write(&path, bytes)?;
    Ok(path)
}

fn write_problem(error: std::io::Error) -> Problem {
    if error.kind() == ErrorKind::InvalidFilename {
        let hint = "this workspace is damaged; use another with --dir";
        return Problem::new(error.to_string(), hint);
    }

    let folder = std::env::temp_dir();
    let message = format!("can't write to {}: {error}", folder.display());
    Problem::new(message, NO_SPACE_HINT)
}

/// Removes a folder with all that is in it. It may take several attempts, since a child that was just killed can
/// still make one last file.
pub(super) fn remove_folder(folder: &Path) {
    for _ in 0..REMOVAL_ATTEMPTS {
        let removed = std::fs::remove_dir_all(folder);
        let has_new_file = removed.is_err_and(|error| error.kind() == ErrorKind::DirectoryNotEmpty);
        if !has_new_file {
            return;
        }
        std::thread::sleep(PAUSE_BETWEEN_REMOVALS);
    }
}
