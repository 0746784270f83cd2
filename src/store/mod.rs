//! The workspace: one folder with an SQLite file. Nothing else knows SQL.

mod campaign;
mod causes;
mod compiled;
mod findings;
mod lock;
mod merge;
mod programs;
mod snapshot;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, Transaction, TransactionBehavior};
use serde::{Serialize, de::DeserializeOwned};

pub use campaign::{Choice, Key};
pub use causes::{LogEntry, Mark};
pub use findings::{Filed, FindingRow, KEPT_PER_CAUSE, Keep};
pub use lock::{Lock, is_on_network, is_running};
pub use programs::Link;
pub use snapshot::{Snapshot, snapshot_time};

use crate::domain::{Hint, Problem};

/// A new column, a new value of a stored enum, or a change to the id of anything stored is a new format. It needs
/// a migration in `connect_as`, and a fixture in `tests/formats`.
pub const FORMAT: i64 = 1;
const APPLICATION: i32 = i32::from_be_bytes(*b"blhd");
const DATABASE: &str = "workspace.sqlite";
/// By name, since `--dir` may be a folder that holds other things.
const IGNORED: &str =
    "/.gitignore\n/workspace.sqlite*\n/campaign.lock\n/reports\n/corpus\n/shards\n/jobs\n";

pub struct Store {
    db: Connection,
    dir: PathBuf,
    /// The database's path, and the inode that was there when it was opened.
    file: (PathBuf, Option<u64>),
}

/// SQLite goes on writing to a file that has been deleted, and all of that is lost when it is closed.
#[derive(Debug, thiserror::Error)]
#[error("what was found since can't be stored")]
pub struct Deleted;

/// Whether there is a workspace in `dir` that this user may only read.
pub fn is_read_only(dir: &Path) -> bool {
    let is_writable = |path: &Path| rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    let file = dir.join(DATABASE);
    file.exists() && !(is_writable(dir) && is_writable(&file))
}

fn inode(file: &Path) -> Option<u64> {
    file.metadata().ok().map(|file| file.ino())
}

fn open_database(file: &Path) -> rusqlite::Result<Connection> {
    if !file.parent().is_some_and(is_read_only) {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
            | OpenFlags::SQLITE_OPEN_CREATE
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        return Connection::open_with_flags(file, flags);
    }

    // Even to read, SQLite makes its write-ahead log, unless it is told that the file can't change. Where the log is
    // there, its owner is at work or was killed, and it holds the latest findings.
    let has_log = file
        .with_file_name(format!("{DATABASE}-wal"))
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

impl Store {
    /// `None` if there is no workspace in `dir`. It creates nothing.
    pub fn open(dir: &Path) -> Result<Option<Self>> {
        dir.join(DATABASE)
            .exists()
            .then(|| Self::connect(dir))
            .transpose()
    }

    pub fn create(dir: &Path) -> Result<Self> {
        let (ignore, what) = (dir.join(".gitignore"), || {
            format!("can't make the workspace {}", dir.display())
        });
        let made = std::fs::create_dir_all(dir).and_then(|()| match ignore.metadata() {
            Ok(file) if file.len() > 0 => Ok(()),
            _ => std::fs::write(&ignore, IGNORED),
        });
        made.hint(
            what,
            "check for free space and permissions there, or choose another folder with --dir",
        )?;
        Self::connect(dir)
    }

    fn connect(dir: &Path) -> Result<Self> {
        Self::connect_as(dir, dir)
    }

    /// Errors name `dir`, of which `folder` may be a copy.
    fn connect_as(folder: &Path, dir: &Path) -> Result<Self> {
        let file = std::path::absolute(folder.join(DATABASE))?;
        let db = open_database(&file).map_err(|error| explain(dir, error.into()))?;
        let store = Self {
            db,
            dir: dir.to_owned(),
            file: (file.clone(), inode(&file)),
        };
        let format = |db: &Connection| {
            db.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))
        };
        let found = store.read(|db| {
            db.busy_timeout(Duration::from_secs(30))?;
            db.set_prepared_statement_cache_capacity(64);
            // A finding is announced as safely stored, so a commit waits for the disk.
            db.execute_batch("PRAGMA trusted_schema = OFF; PRAGMA synchronous = FULL")?;
            Ok(format(db)?)
        })?;
        let is_foreign =
            "SELECT 1 FROM sqlite_schema, pragma_application_id WHERE application_id != ?";
        if store
            .read(|db| first(db, is_foreign, [APPLICATION], |_| Ok(())))?
            .is_some()
        {
            bail!(Problem::new(
                format!("{} is some other database", dir.join(DATABASE).display()),
                "choose another folder with --dir"
            ));
        }
        if found > FORMAT {
            let message = format!(
                "the workspace {} has format {found}, from a newer release; this one reads format {FORMAT}",
                dir.display()
            );
            bail!(Problem::new(
                message,
                "upgrade bloathound, or choose another folder with --dir"
            ));
        }
        if found == 0 {
            store.read(|db| Ok(db.pragma_update(None, "journal_mode", "WAL")?))?;
            store.write(|writer| match format(&writer.0)? {
                0 => Ok(writer.0.execute_batch(&format!(
                    "{}PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT}",
                    include_str!("schema.sql")
                ))?),
                _ => Ok(()),
            })?;
        }
        Ok(store)
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(&self.db).map_err(|error| explain(&self.dir, error))
    }

    /// All of `work` is stored, or none of it.
    pub fn write<T>(&self, work: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        let written = self.read(|db| {
            let writer = Writer(Transaction::new_unchecked(
                db,
                TransactionBehavior::Immediate,
            )?);
            let result = work(&writer)?;
            writer.0.commit()?;
            Ok(result)
        });

        let (file, opened) = &self.file;
        if inode(file) != *opened {
            let message = format!(
                "the workspace {} was deleted or moved while it was in use",
                self.dir.display()
            );
            bail!(anyhow::Error::new(Deleted).context(message));
        }
        written
    }
}

pub struct Writer<'a>(Transaction<'a>);

impl Writer<'_> {
    fn run(&self, sql: &str, values: impl rusqlite::Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(values)?)
    }
}

fn rows<T>(
    db: &Connection,
    sql: &str,
    values: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(db
        .prepare_cached(sql)?
        .query_map(values, read)?
        .collect::<rusqlite::Result<_>>()?)
}

fn first<T>(
    db: &Connection,
    sql: &str,
    values: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> Result<Option<T>> {
    Ok(db
        .prepare_cached(sql)?
        .query_map(values, read)?
        .next()
        .transpose()?)
}

fn explain(dir: &Path, error: anyhow::Error) -> anyhow::Error {
    let Some(cause) = error.downcast_ref::<rusqlite::Error>() else {
        return error;
    };
    let hint = match cause.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "the disk may be full: free some space and run again; all that was announced is stored"
        }
        Some(ErrorCode::ReadOnly) => {
            "it can only be read; `bloathound merge` copies it into one that can be changed"
        }
        Some(ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            "check the folder's permissions and free space, or choose another with --dir"
        }
        Some(ErrorCode::DatabaseBusy) => "another program holds it; try again",
        _ => "it is damaged, or is no workspace: move it away, or choose another folder with --dir",
    };
    Problem::new(
        format!("can't use the workspace {}: {cause}", dir.display()),
        hint,
    )
    .into()
}

/// A column that holds a value as JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?)
            .map(Json)
            .map_err(|error| FromSqlError::Other(error.into()))
    }
}

fn json<T: DeserializeOwned>(row: &rusqlite::Row, column: &str) -> rusqlite::Result<T> {
    row.get::<_, Json<T>>(column).map(|json| json.0)
}

fn id<T: From<String>>(row: &rusqlite::Row, column: &str) -> rusqlite::Result<T> {
    row.get::<_, String>(column).map(T::from)
}

fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

fn time(row: &rusqlite::Row, column: &str) -> rusqlite::Result<jiff::Timestamp> {
    row.get(column)
        .map(|micros| jiff::Timestamp::from_microsecond(micros).unwrap_or_default())
}
