//! Copies of a workspace: to merge from without touching it, and to pass through a shared folder.

use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, bail};

use super::sql::{first, id, json, rows};
use super::{DATABASE, Key, Store, is_running, programs};
use crate::domain::{
    CauseKey, Explanation, Hint, Judgement, Language, Origin, Problem, Recheck, Status, Validation,
    Validity,
};
use crate::process::Scratch;

const NO_ROOM: &str = "check for free space and permissions there";

/// A checked copy of a workspace, on the local disk.
pub struct Snapshot {
    pub(super) store: Store,
    _folder: Scratch,
}

/// When the snapshot in `dir` was published.
pub fn snapshot_time(dir: &Path) -> Option<SystemTime> {
    dir.join(DATABASE).metadata().ok()?.modified().ok()
}

impl Snapshot {
    pub fn of(dir: &Path) -> Result<Self> {
        if !dir.join(DATABASE).is_file() {
            bail!(Problem::new(
                format!("there is no workspace in {}", dir.display()),
                "check the path"
            ));
        } else if dir.join(DATABASE).metadata()?.len() == 0 {
            bail!(Problem::new(
                format!("the workspace {} is an empty file", dir.display()),
                "copy it again from where it was made"
            ));
        } else if is_running(dir) {
            return Store::connect(dir, dir)?.snapshot();
        }
        // Even reading it would write there. The log has what a killed campaign had not yet moved into the file.
        let folder = Scratch::new()?;
        for name in [DATABASE.to_owned(), format!("{DATABASE}-wal")]
            .into_iter()
            .filter(|name| dir.join(name).is_file())
        {
            copy_file(&dir.join(&name), &folder.path().join(&name))?;
        }
        Self::within(folder, dir)
    }

    fn within(folder: Scratch, original: &Path) -> Result<Self> {
        let checked = Store::connect(folder.path(), original).and_then(|store| {
            store.read(|db| Ok(db.pragma_update(None, "synchronous", "OFF")?))?;
            store.verify().map(|()| store)
        });
        let store = checked.map_err(|error| {
            Problem::new(
                format!("{error:#}"),
                "copy it again from where it was made, or merge it with the release that made it",
            )
        })?;
        Ok(Self {
            store,
            _folder: folder,
        })
    }

    /// Leaves the best finding of each cause, with the statuses, and no counts.
    pub fn keep_only_causes(&self) -> Result<()> {
        self.store
            .write(|writer| Ok(writer.0.execute_batch(include_str!("prune.sql"))?))
    }

    pub fn publish(&self, dir: &Path) -> Result<()> {
        self.store.publish(dir)
    }
}

/// Its bytes, and not its permissions.
fn copy_file(from: &Path, to: &Path) -> Result<std::fs::File> {
    let copy = || {
        let mut file = std::fs::File::create(to)?;
        std::io::copy(&mut std::fs::File::open(from)?, &mut file).map(|_| file)
    };
    copy().hint(
        || format!("can't copy {} to {}", from.display(), to.display()),
        NO_ROOM,
    )
}

impl Store {
    pub(super) fn copy_to(&self, file: &Path) -> Result<()> {
        self.read(|db| {
            Ok(db
                .execute("VACUUM INTO ?", [file.to_string_lossy()])
                .map(drop)?)
        })
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let folder = Scratch::new()?;
        self.copy_to(&folder.path().join(DATABASE))?;
        Snapshot::within(folder, &self.dir)
    }

    /// Replaces the snapshot in `dir` at one stroke. SQLite never opens a file there.
    pub fn publish(&self, dir: &Path) -> Result<()> {
        let folder = Scratch::new()?;
        let (local, part) = (
            folder.path().join(DATABASE),
            dir.join(format!("{DATABASE}.part")),
        );
        let what = || format!("can't write to {}", dir.display());
        self.copy_to(&local)?;
        std::fs::create_dir_all(dir).hint(what, NO_ROOM)?;
        copy_file(&local, &part)?
            .sync_all()
            .and_then(|()| std::fs::rename(&part, dir.join(DATABASE)))
            .hint(what, NO_ROOM)
    }

    /// Goes on, in the empty folder `dir`, from the snapshot in `from`.
    pub fn restore(from: &Path, dir: &Path) -> Result<Self> {
        Snapshot::of(from)?.store.copy_to(&dir.join(DATABASE))?;
        let store = Self::create(dir)?;
        store.read(|db| Ok(db.pragma_update(None, "journal_mode", "WAL")?))?;
        Ok(store)
    }

    /// A new workspace in `dir` that knows what the snapshot does, and compares what that did.
    pub fn start_from(snapshot: &Snapshot, dir: &Path) -> Result<Self> {
        let store = Self::create(dir)?;
        store.absorb(snapshot)?;
        store.settle()?;
        let choice = snapshot.store.get(Key::CHOICE)?.unwrap_or_default();
        store.write(|writer| writer.set(Key::CHOICE, &choice))?;
        Ok(store)
    }

    /// Reads all that a merge would take, so that damage does not spread.
    fn verify(&self) -> Result<()> {
        let is_whole = self.read(|db| {
            rows(db, "SELECT * FROM findings", [], |row| {
                json::<Judgement>(row, "judgement")?;
                json::<Option<Explanation>>(row, "explanation")?;
                json::<Validation>(row, "validation")?;
                json::<Validity>(row, "validity")?;
                json::<Option<Recheck>>(row, "recheck").map(drop)
            })?;
            rows(db, "SELECT * FROM programs", [], |row| {
                json::<Language>(row, "language")?;
                json::<Vec<String>>(row, "context")?;
                json::<Origin>(row, "origin").map(drop)
            })?;
            rows(db, "SELECT * FROM marks", [], |row| json::<Status>(row, "status").map(drop))?;
rows(db, "SELECT * FROM commands", [], |row| json::<Vec<String>>(row, "words").map(drop))?;
            rows(db, "SELECT * FROM workspaces", [], |row| json::<crate::domain::CampaignStatus>(row, "live").map(drop))?;
            let causes = rows(db, "SELECT * FROM causes", [], |row| {
                json::<Status>(row, "status")?;
                Ok(json::<CauseKey>(row, "key")?.id() == id(row, "id")?)
            })?;
            let blobs = rows(db, "SELECT * FROM blobs", [], |row| {
                let (hash, packed): (String, Vec<u8>) = (row.get("hash")?, row.get("bytes")?);
                Ok(programs::unpack(&packed).is_some_and(|bytes| programs::hash(&bytes) == hash))
            })?;
            let dangling = "SELECT 1 FROM findings WHERE program NOT IN (SELECT id FROM programs) OR cause NOT IN (SELECT id FROM causes)
                UNION ALL SELECT 1 FROM findings, json_each(objects) WHERE value NOT IN (SELECT hash FROM blobs)
                UNION ALL SELECT 1 FROM programs, json_each(files) WHERE value ->> 1 NOT IN (SELECT hash FROM blobs)";
            Ok(!causes.contains(&false)
                && !blobs.contains(&false)
                && first(db, dangling, [], |_| Ok(()))?.is_none()
                && first(db, "PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))?.as_deref() == Some("ok"))
        })?;
        if !is_whole {
            bail!(Problem::new(
                format!("the workspace {} is damaged", self.dir.display()),
                "copy it again from where it was made"
            ));
        }
        self.live().map(drop)
    }
}
