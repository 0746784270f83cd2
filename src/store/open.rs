//! Opens or makes a workspace, and brings an older one up to date.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags};

use super::migrate::{self, FORMAT};
use super::sql::first;
use super::{DATABASE, Store, is_running, with_hint};
use crate::domain::{Hint, Problem};
use crate::process::Scratch;

/// SQLite's mark for the program that a file belongs to.
const APPLICATION: i32 = i32::from_be_bytes(*b"blhd");

/// Where `BLOATHOUND_LOG` writes, within a workspace.
pub const LOG_FILE: &str = "bloathound.log";

/// Each file is ignored by its name, since `--dir` may be a folder that holds other things.
const GITIGNORE: &str = "\
/.gitignore
/workspace.sqlite*
/campaign.lock
/bloathound.log
/reports
/corpus
/shards
/jobs
";

/// How long to wait for another process that writes. A migration is the longest such write.
const BUSY_TIME: Duration = Duration::from_secs(30);

impl Store {
    /// `None` if there is no workspace in `dir`. It makes none.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        if dir.join(DATABASE).exists() {
            Self::connect(dir, dir).map(Some)
        } else {
            Ok(None)
        }
    }

    /// Opens the workspace in `dir`, which it makes if there is none.
    pub fn create(dir: &Path) -> Result<Self> {
        make_folder(dir).hint(
            || format!("can't make the workspace {}", dir.display()),
            "check for free space and permissions there, or choose another folder with --dir",
        )?;
        Self::connect(dir, dir)
    }

    /// Opens the database in `folder`. Errors name `dir`, of which `folder` may be a copy.
    pub(super) fn connect(folder: &Path, dir: &Path) -> Result<Self> {
        let store = Self::connect_as_it_is(folder, dir)?;

        let format = store.checked_format()?;
        if format == 0 {
            store.make_tables()?;
        } else if format < FORMAT
            && (is_read_only(folder) || !store.migrate(|| is_running(folder))?)
        {
            return store.migrated_copy();
        }

        if !is_read_only(folder) {
            store.derive_if_rules_changed()?;
        }
        Ok(store)
    }

    fn connect_as_it_is(folder: &Path, dir: &Path) -> Result<Self> {
        let file = std::path::absolute(folder.join(DATABASE))?;
        let db = open_database(&file).map_err(|error| with_hint(dir, error.into()))?;

        Ok(Self {
            db,
            dir: dir.to_owned(),
            inode: inode(&file),
            file,
            copy: None,
            intentions: Arc::default(),
        })
    }

    /// The format on disk, which is 0 for an empty file. Fails for one that this release can't read.
    fn checked_format(&self) -> Result<i64> {
        let format = self.read(migrate::format)?;

        let has_foreign_tables =
            "SELECT 1 FROM sqlite_schema, pragma_application_id WHERE application_id != ?";
        if self
            .read(|db| first(db, has_foreign_tables, [APPLICATION], |_| Ok(())))?
            .is_some()
        {
            bail!(Problem::new(
                format!(
                    "{} is some other database",
                    self.dir.join(DATABASE).display()
                ),
                "choose another folder with --dir"
            ));
        }

        if format > FORMAT {
            let message = format!(
                "the workspace {} has format {format}, from a newer release; \
                 this one reads format {FORMAT}",
                self.dir.display()
            );
            bail!(Problem::new(
                message,
                "upgrade bloathound, or choose another folder with --dir"
            ));
        }
        Ok(format)
    }

    fn make_tables(&self) -> Result<()> {
        self.read(|db| Ok(db.pragma_update(None, "journal_mode", "WAL")?))?;

        self.write(|writer| {
            // Another process may have made them while this one waited for its turn to write.
            if migrate::format(&writer.0)? == 0 {
                writer.0.execute_batch(include_str!("schema.sql"))?;
                writer
                    .0
                    .pragma_update(None, "application_id", APPLICATION)?;
                writer.0.pragma_update(None, "user_version", FORMAT)?;
                writer.derive_all()?;
            }
            Ok(())
        })
    }

    /// A migrated copy to read, for an old workspace that can't be changed.
    fn migrated_copy(&self) -> Result<Self> {
        // One command opens its workspace many times, so the latest copy is kept.
        static LATEST: Mutex<Option<(Version, Arc<Scratch>)>> = Mutex::new(None);

        let version = Version::of(&self.file);
        let mut latest = LATEST.lock();
        let folder = match &*latest {
            Some((copied, folder)) if *copied == version => Arc::clone(folder),
            _ => {
                let folder = Arc::new(Scratch::new()?);
                self.copy_to(&folder.path().join(DATABASE))?;
                Self::connect_as_it_is(folder.path(), &self.dir)?.migrate(|| false)?;
                *latest = Some((version, Arc::clone(&folder)));
                folder
            }
        };

        let copy = Self::connect_as_it_is(folder.path(), &self.dir)?;
        Ok(Self {
            copy: Some(folder),
            ..copy
        })
    }
}

/// Tells whether a database is as it was when it was copied.
#[derive(PartialEq)]
struct Version {
    file: PathBuf,
    /// When the database, and then its write-ahead log, were last written.
    times: [Option<SystemTime>; 2],
}

impl Version {
    fn of(file: &Path) -> Self {
        let modified = |path: &Path| path.metadata().ok()?.modified().ok();
        Self {
            file: file.to_owned(),
            times: [modified(file), modified(&write_ahead_log(file))],
        }
    }
}

/// Whether there is a workspace in `dir` that this user may only read.
pub fn is_read_only(dir: &Path) -> bool {
    let is_writable = |path: &Path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    let file = dir.join(DATABASE);

    file.exists() && !(is_writable(dir) && is_writable(&file))
}

pub(super) fn inode(file: &Path) -> Option<u64> {
    file.metadata().ok().map(|file| file.ino())
}

fn write_ahead_log(file: &Path) -> PathBuf {
    file.with_file_name(format!("{DATABASE}-wal"))
}

fn make_folder(dir: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(dir)?;

    let gitignore = dir.join(".gitignore");
    let has_one = gitignore.metadata().is_ok_and(|file| file.len() > 0);
    if has_one {
        Ok(())
    } else {
        std::fs::write(&gitignore, GITIGNORE)
    }
}

fn open_database(file: &Path) -> rusqlite::Result<Connection> {
    let db = if file.parent().is_some_and(is_read_only) {
        open_to_read(file)?
    } else {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
            | OpenFlags::SQLITE_OPEN_CREATE
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Connection::open_with_flags(file, flags)?
    };

    db.busy_timeout(BUSY_TIME)?;
    db.set_prepared_statement_cache_capacity(64);
    // A finding is announced as safely stored, so a commit waits for the disk.
    db.execute_batch("PRAGMA trusted_schema = OFF; PRAGMA synchronous = FULL")?;
    Ok(db)
}

/// SQLite makes its write-ahead log even to read, unless it is told that the file can't change.
/// It is not told so where a log is there already, since that holds the latest findings.
fn open_to_read(file: &Path) -> rusqlite::Result<Connection> {
    let has_log = write_ahead_log(file)
        .metadata()
        .is_ok_and(|log| log.len() > 0);
    let path: String =
        form_urlencoded::byte_serialize(file.as_os_str().as_encoded_bytes()).collect();
    let address = format!("file:{}?immutable={}", path.replace('+', "%20"), !has_log);

    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(address, flags)
}
