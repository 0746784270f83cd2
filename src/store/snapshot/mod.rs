//! Copies of a workspace: to merge from without touching it, and to pass through a shared folder.

mod verify;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, bail};

use super::{DATABASE, Key, Store, is_running};
use crate::domain::{Hint, Problem};
use crate::process::Scratch;

const CHECK_FOR_SPACE: &str = "check for free space and permissions there";
const COPY_AGAIN: &str = "copy it again from where it was made";

/// A checked copy of a workspace, on the local disk.
pub struct Snapshot {
    pub(super) store: Store,
    _folder: Scratch,
}

impl Snapshot {
    /// Copies the workspace in `dir`, and refuses it if it is damaged.
    pub fn of(dir: &Path) -> Result<Self> {
        let database = dir.join(DATABASE);
        if !database.is_file() {
            let message = format!("there is no workspace in {}", dir.display());
            bail!(Problem::new(message, "check the path"));
        }
        if database.metadata()?.len() == 0 {
            let message = format!("the workspace {} is an empty file", dir.display());
            bail!(Problem::new(message, COPY_AGAIN));
        }

        if is_running(dir) {
            return Store::connect(dir, dir)?.snapshot();
        }

        // The files are copied, because SQLite writes to a folder even to read from it. The
        // write-ahead log has what a killed campaign had not yet moved into the database.
        let folder = Scratch::new()?;
        let write_ahead_log = format!("{DATABASE}-wal");
        for name in [DATABASE, &write_ahead_log] {
            let file = dir.join(name);
            if file.is_file() {
                copy_file(&file, &folder.path().join(name))?;
            }
        }
        Self::open(folder, dir)
    }

    /// Opens and checks the copy in `folder`. Messages name the `original`.
    fn open(folder: Scratch, original: &Path) -> Result<Self> {
        let open_and_verify = || {
            let store = Store::connect(folder.path(), original)?;
            // The copy is thrown away afterwards, so it need not survive a crash.
            store.read(|db| Ok(db.pragma_update(None, "synchronous", "OFF")?))?;
            verify::verify(&store)?;
            anyhow::Ok(store)
        };

        let store = open_and_verify().map_err(|error| {
            let hint = format!("{COPY_AGAIN}, or merge it with the release that made it");
            Problem::new(format!("{error:#}"), hint)
        })?;
        Ok(Self {
            store,
            _folder: folder,
        })
    }

    /// Leaves the best finding of each cause, with the statuses, and no counts.
    pub fn keep_only_causes(&self) -> Result<()> {
        let prune = include_str!("../prune.sql");
        self.store
            .write(|writer| Ok(writer.0.execute_batch(prune)?))
    }

    pub fn publish(&self, dir: &Path) -> Result<()> {
        self.store.publish(dir)
    }
}

/// When the snapshot in `dir` was published.
pub fn snapshot_time(dir: &Path) -> Option<SystemTime> {
    dir.join(DATABASE).metadata().ok()?.modified().ok()
}

impl Store {
    pub fn snapshot(&self) -> Result<Snapshot> {
        let folder = Scratch::new()?;
        self.copy_to(&folder.path().join(DATABASE))?;
        Snapshot::open(folder, &self.dir)
    }

    /// Replaces the snapshot in `dir` at one stroke. SQLite never opens a file there, so the folder
    /// may be on a network.
    pub fn publish(&self, dir: &Path) -> Result<()> {
        let folder = Scratch::new()?;
        let local_copy = folder.path().join(DATABASE);
        self.copy_to(&local_copy)?;

        let failure = || format!("can't write to {}", dir.display());
        fs::create_dir_all(dir).hint(failure, CHECK_FOR_SPACE)?;

        let partial = dir.join(format!("{DATABASE}.part"));
        let file = copy_file(&local_copy, &partial)?;
        file.sync_all().hint(failure, CHECK_FOR_SPACE)?;
        fs::rename(&partial, dir.join(DATABASE)).hint(failure, CHECK_FOR_SPACE)
    }

    /// Makes the snapshot in `from` a workspace again, in the empty folder `dir`.
    pub fn restore(from: &Path, dir: &Path) -> Result<Self> {
        Snapshot::of(from)?.store.copy_to(&dir.join(DATABASE))?;

        let store = Self::create(dir)?;
        store.read(|db| Ok(db.pragma_update(None, "journal_mode", "WAL")?))?;
        Ok(store)
    }

    /// Makes a new workspace in `dir`, with the snapshot's findings and its choice of comparisons.
    pub fn start_from(snapshot: &Snapshot, dir: &Path) -> Result<Self> {
        let store = Self::create(dir)?;
        store.absorb(snapshot)?;
        store.settle()?;

        let choice = snapshot.store.get(Key::CHOICE)?.unwrap_or_default();
        store.write(|writer| writer.set(Key::CHOICE, &choice))?;
        Ok(store)
    }

    /// Writes a consistent copy of the database to a new file, even while a campaign runs.
    pub(super) fn copy_to(&self, file: &Path) -> Result<()> {
        self.read(|db| Ok(db.execute("VACUUM INTO ?", [file.to_string_lossy()])?))?;
        Ok(())
    }
}

/// Copies a file's bytes, but not its permissions. It returns the copy, still open.
fn copy_file(from: &Path, to: &Path) -> Result<File> {
    let failure = || format!("can't copy {} to {}", from.display(), to.display());

    let mut copy = File::create(to).hint(failure, CHECK_FOR_SPACE)?;
    let mut original = File::open(from).hint(failure, CHECK_FOR_SPACE)?;
    io::copy(&mut original, &mut copy).hint(failure, CHECK_FOR_SPACE)?;
    Ok(copy)
}
