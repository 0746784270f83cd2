use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rustix::fs::{StatVfsMountFlags, statvfs};

use super::leftovers::{self, Leftover};
use crate::domain::{Hint, Problem, Program};

const NO_ROOM: &str = "free some space there, or set TMPDIR to another folder";

/// A temporary folder, removed when this is dropped or the process ends.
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

    /// For a tool that pastes its folder's path into a shell command.
    pub fn with_plain_path() -> Result<Self> {
        let usual = std::env::temp_dir();
        let is_plain = usual
            .to_string_lossy()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        Self::within(if is_plain { &usual } else { Path::new("/tmp") })
    }

    pub fn within(folder: &Path) -> Result<Self> {
        // It is listed before it exists, so that no moment is left in which `kill -9` leaks it.
        let name = format!("bloathound-{:016x}", rand::random::<u64>());
        let scratch = Self {
            path: std::path::absolute(folder.join(name))?,
            is_foreign: false,
        };
        leftovers::add(&Leftover::Folder(scratch.path.clone()));
        let made = std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o700)
            .create(&scratch.path);
        made.hint(
            || format!("can't make a folder in {}", folder.display()),
            NO_ROOM,
        )?;
        Ok(scratch)
    }

    pub fn holding(program: &Program) -> Result<Self> {
        let mut scratch = Self::new()?;
        scratch.is_foreign = program.origin.model.is_some();
        program
            .files()
            .try_for_each(|file| scratch.write(&file.name, &file.bytes).map(drop))?;
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        write_within(&self.path, name, bytes).map_err(|error| {
            match error.kind() {
                ErrorKind::InvalidFilename => Problem::new(
                    error.to_string(),
                    "this workspace is damaged; use another with --dir",
                ),
                _ => Problem::new(
                    format!("can't write to {}: {error}", std::env::temp_dir().display()),
                    NO_ROOM,
                ),
            }
            .into()
        })
    }

    /// Why no program that is written to a temporary folder can run, if none can.
    pub fn bar_to_running() -> Option<Problem> {
        let folder = std::env::temp_dir();
        let is_barred =
            statvfs(&folder).is_ok_and(|system| system.f_flag.contains(StatVfsMountFlags::NOEXEC));
        let message = || {
            format!(
                "the temporary folder {} is mounted noexec",
                folder.display()
            )
        };
        is_barred.then(|| Problem::new(message(), "set TMPDIR to a folder where programs may run"))
    }

    /// Whether a child that has failed here, and printed `output`, did so for want of space.
    pub fn was_full(&self, output: &[u8]) -> bool {
        // It may have removed its files since, and it may only be quoting a source.
        const LITTLE: u64 = 64 << 20;
        // A file system with no limit says that it has no blocks at all.
        let system = statvfs(&self.path)
            .ok()
            .filter(|system| system.f_blocks > 0);
        let free = system.map_or(u64::MAX, |system| {
            system.f_bavail.saturating_mul(system.f_frsize)
        });

        free == 0
            || (free < LITTLE
                && String::from_utf8_lossy(output).contains("No space left on device"))
    }

    /// The error for a child that found the disk full.
    pub fn full() -> Problem {
        Problem::new(
            format!("no space is left in {}", std::env::temp_dir().display()),
            NO_ROOM,
        )
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
        leftovers::remove(&Leftover::Folder(std::mem::take(&mut self.path)));
    }
}

/// Writes a file, and makes the folders on its way.
pub fn write_within(folder: &Path, name: &str, bytes: &[u8]) -> std::io::Result<PathBuf> {
    // Names come from workspaces, and a workspace can be a stranger's.
    if !Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_)))
    {
        let message = format!("the file name `{name}` leads out of its program's folder");
        return Err(std::io::Error::new(ErrorKind::InvalidFilename, message));
    }
    let path = folder.join(name);
    path.parent()
        .filter(|own| !own.is_dir())
        .map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(&path, bytes).map(|()| path)
}

pub(super) fn remove(folder: &Path) {
    // A child that was just killed can still make one last file.
    for _ in 0..5 {
        match std::fs::remove_dir_all(folder) {
            Err(error) if error.kind() == std::io::ErrorKind::DirectoryNotEmpty => {
                std::thread::sleep(Duration::from_millis(20))
            }
            _ => return,
        }
    }
}
