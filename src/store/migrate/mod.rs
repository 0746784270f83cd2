//! Brings a workspace of an older format up to the current one.
//!
//! All the steps and the new format's number go into one transaction. A process that is killed on
//! the way therefore leaves the workspace as it was, and the next start tries again.

mod from_1;

use anyhow::Result;
use rusqlite::Connection;

use super::{Store, Writer};

/// The step at index 0 turns format 1 into format 2, and so on.
///
/// A new column, a new or changed record, or a change to the id of anything stored needs a new
/// step here. A step works on raw rows and JSON, so that it stays right when the records move on.
const STEPS: &[fn(&Writer) -> Result<()>] = &[from_1::migrate];

pub const FORMAT: i64 = STEPS.len() as i64 + 1;

pub(super) fn format(db: &Connection) -> Result<i64> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

impl Store {
    /// Says whether the workspace now has the current format. It is left alone while `is_in_use`,
    /// since a campaign of an older release would go on writing the old one.
    pub(super) fn migrate(&self, is_in_use: impl FnOnce() -> bool) -> Result<bool> {
        self.write(|writer| {
            // Another process may have migrated it while this one waited for its turn to write.
            let from = format(&writer.0)?;
            if from >= FORMAT {
                return Ok(true);
            }
            if is_in_use() {
                return Ok(false);
            }

            tracing::info!(from, to = FORMAT, workspace = %self.dir.display(), "migrating");
            let done = usize::try_from(from - 1).unwrap_or(0);
            for step in &STEPS[done..] {
                step(writer)?;
            }
            writer.0.pragma_update(None, "user_version", FORMAT)?;
            writer.derive_all()?;
            Ok(true)
        })
    }
}
