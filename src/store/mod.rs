//! The workspace: one folder with an SQLite file. Nothing outside this module knows SQL.
//!
//! `schema.sql` describes the tables, `record` the JSON in them, and `migrate` how an older format
//! becomes this one.

mod campaign;
mod causes;
mod compiled;
mod derived;
mod findings;
mod lock;
mod merge;
mod migrate;
mod open;
mod programs;
mod record;
mod snapshot;
mod sql;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

pub use campaign::{Choice, Key};
pub use causes::LogEntry;
pub use derived::RULES;
pub use findings::{Filed, KEPT_PER_CAUSE, Keep};
pub use lock::{Lock, is_on_network, is_running};
pub use migrate::FORMAT;
pub use open::{LOG_FILE, is_read_only};
pub use programs::Link;
pub use snapshot::{Snapshot, snapshot_time};

use crate::domain::{Intentions, Problem};
use crate::process::Scratch;

const DATABASE: &str = "workspace.sqlite";

pub struct Store {
    db: Connection,
    /// The workspace as the user named it, for messages.
    dir: PathBuf,
    file: PathBuf,
    /// The inode that `file` had when it was opened.
    inode: Option<u64>,
    /// Set where the workspace has an older format and can't be migrated where it is. `file` is
    /// then a migrated copy in this folder, and can only be read.
    copy: Option<Arc<Scratch>>,
    /// What is read is labelled `intended` by this list.
    intentions: Arc<Intentions>,
}

/// SQLite goes on writing to a file that has been deleted, and all of that is lost when it is closed.
#[derive(Debug, thiserror::Error)]
#[error("what was found since can't be stored")]
pub struct Deleted;

impl Store {
    pub fn labelling(self, intentions: Arc<Intentions>) -> Self {
        Self { intentions, ..self }
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(&self.db).map_err(|error| with_hint(&self.dir, error))
    }

    /// Stores all of `work`, or none of it.
    pub fn write<T>(&self, work: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        let dir = self.dir.display();
        if self.copy.is_some() {
            let hint = if is_running(&self.dir) {
                "an older release runs a campaign in it; stop that first"
            } else {
                READ_ONLY
            };
            bail!(Problem::new(
                format!("can't change the workspace {dir}"),
                hint
            ));
        }

        let written = self.read(|db| {
            let writer = Writer(Transaction::new_unchecked(
                db,
                TransactionBehavior::Immediate,
            )?);
            let result = work(&writer)?;
            writer.0.commit()?;
            Ok(result)
        });

        if open::inode(&self.file) != self.inode {
            let message = format!("the workspace {dir} was deleted or moved while it was in use");
            bail!(anyhow::Error::new(Deleted).context(message));
        }
        written
    }
}

/// One transaction.
pub struct Writer<'a>(Transaction<'a>);

impl Writer<'_> {
    fn run(&self, sql: &str, values: impl rusqlite::Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(values)?)
    }
}

const READ_ONLY: &str =
    "it can only be read; `bloathound merge` copies it into one that can be changed";

/// Turns an error of SQLite's into one that tells the user what to do.
fn with_hint(dir: &std::path::Path, error: anyhow::Error) -> anyhow::Error {
    let Some(cause) = error.downcast_ref::<rusqlite::Error>() else {
        return error;
    };

    let hint = match cause.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "the disk may be full: free some space and run again; all that was announced is stored"
        }
        Some(ErrorCode::ReadOnly) => READ_ONLY,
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
