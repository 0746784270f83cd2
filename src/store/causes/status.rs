//! The status of a cause, and the log of what has happened to it.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, named_params, params};

use crate::domain::{CauseId, CauseKey, Era, Finding, Mark, Status, version_numbers};
use crate::store::sql::{self, Json};
use crate::store::{Store, Writer};

/// One line of a cause's history.
#[derive(Debug, Clone, PartialEq)]
pub struct LogEntry {
    pub at: Timestamp,
    pub text: String,
}

/// A cause's status and note, with the time at which they were set.
pub(super) struct DatedStatus {
    /// In microseconds, or 0 if nobody has ever set them.
    set_at: i64,
    status: Status,
    note: String,
}

impl Store {
    /// A cause's history, the oldest entry first.
    pub fn log(&self, cause: &CauseId) -> Result<Vec<LogEntry>> {
        let query = "SELECT at, text FROM log WHERE cause = ? ORDER BY at, text";
        let read = |row: &Row| {
            Ok(LogEntry {
                at: sql::time(row, "at")?,
                text: row.get("text")?,
            })
        };

        self.read(|db| sql::rows(db, query, [cause.as_str()], read))
    }
}

impl Writer<'_> {
    /// Sets a cause's status and note, and logs that.
    pub fn mark(&self, mark: &Mark) -> Result<()> {
        let now = sql::now();
        let text = format!("marked {}", describe(mark.status, &mark.note));

        self.run(
            "UPDATE causes SET status_at = ?, status = ?, note = ?, seen = 1 WHERE id = ?",
            params![now, Json(&mark.status), mark.note, mark.cause.as_str()],
        )?;

        // Each finding remembers the mark, since a merge may put it in another cause.
        let mark_findings = "
            INSERT OR REPLACE INTO marks (finding, at, status, note, text)
            SELECT id, :at, :status, :note, :text FROM findings WHERE cause = :cause";
        let values = named_params! {
            ":cause": mark.cause.as_str(),
            ":at": now,
            ":status": Json(&mark.status),
            ":note": mark.note,
            ":text": text,
        };
        self.run(mark_findings, values)?;

        self.log_at(&mark.cause, now, &text)
    }

    pub fn mark_seen(&self, cause: &CauseId) -> Result<()> {
        self.run("UPDATE causes SET seen = 1 WHERE id = ?", [cause.as_str()])?;
        self.raise_revision()
    }

    /// `to` counts as read if `from` does.
    pub(in crate::store) fn pass_on_seen(&self, from: &CauseId, to: &CauseId) -> Result<()> {
        let statement = "
            UPDATE causes SET seen = 1
            WHERE id = ?2 AND (SELECT seen FROM causes WHERE id = ?1)";
        self.run(statement, [from.as_str(), to.as_str()]).map(drop)
    }

    /// Reopens the causes marked `fixed` that a new finding shows not to be: its own,
    /// and the same cause on any older compiler.
    ///
    /// It takes the status that the finding's cause had, and returns the one that it has now.
    pub(in crate::store) fn reopen_if_fixed(
        &self,
        finding: &Finding,
        status: Status,
    ) -> Result<Status> {
        // That an old release still has the fault is no news, if a newer one is known not to.
        if finding.is_mended() {
            return Ok(status);
        }

        let query = r#"SELECT key, note FROM causes WHERE status = '"fixed"'"#;
        let read = |row: &Row| Ok((sql::json::<CauseKey>(row, "key")?, row.get("note")?));

        for (fixed, note) in sql::rows(&self.0, query, [], read)? {
            if is_found_again(&fixed, finding) {
                self.reopen(&fixed.id(), note, finding)?;
            }
        }

        match status {
            Status::Fixed => Ok(Status::Open),
            other => Ok(other),
        }
    }

    /// Opens a cause again, and shows it as new. It keeps its note.
    fn reopen(&self, cause: &CauseId, note: String, found: &Finding) -> Result<()> {
        let compiler = &found.judgement.blamed().compiler;
        let text = format!("found again on {} {}", compiler.family, compiler.version());
        self.log(cause, &text)?;

        self.mark(&Mark {
            cause: cause.clone(),
            status: Status::Open,
            note,
        })?;
        self.run("UPDATE causes SET seen = 0 WHERE id = ?", [cause.as_str()])?;
        Ok(())
    }

    /// `None` if there is no such cause.
    pub(super) fn dated_status(&self, cause: &CauseId) -> Result<Option<DatedStatus>> {
        let query = "SELECT status_at, status, note FROM causes WHERE id = ?";
        let read = |row: &Row| {
            Ok(DatedStatus {
                set_at: row.get("status_at")?,
                status: sql::json(row, "status")?,
                note: row.get("note")?,
            })
        };

        sql::first(&self.0, query, [cause.as_str()], read)
    }

    /// Gives `to` the later of two statuses: the one that a finding has `brought` from `from`, and
    /// the one that was `present`. If the other had been set too, the log says what it was.
    pub(super) fn keep_later_status(
        &self,
        from: &CauseId,
        to: &CauseId,
        brought: &DatedStatus,
        present: &DatedStatus,
    ) -> Result<()> {
        let (later, earlier) = if brought.set_at > present.set_at {
            (brought, present)
        } else {
            (present, brought)
        };
        self.run(
            "UPDATE causes SET status_at = ?, status = ?, note = ? WHERE id = ?",
            params![later.set_at, Json(&later.status), later.note, to.as_str()],
        )?;

        let overrules_a_mark = earlier.set_at > 0 && earlier.set_at != later.set_at;
        if overrules_a_mark {
            let text = format!(
                "a finding came from {}: {} stands over the earlier {}",
                from.short(),
                later.status,
                describe(earlier.status, &earlier.note)
            );
            self.log(to, &text)?;
        }
        Ok(())
    }

    /// Adds a line to a cause's history.
    pub(in crate::store) fn log(&self, cause: &CauseId, text: &str) -> Result<()> {
        self.log_at(cause, sql::now(), text)
    }

    fn log_at(&self, cause: &CauseId, microseconds: i64, text: &str) -> Result<()> {
        self.run(
            "INSERT OR IGNORE INTO log (cause, at, text) VALUES (?, ?, ?)",
            params![cause.as_str(), microseconds, text],
        )?;
        self.raise_revision()
    }
}

/// Whether a finding is of the `fixed` cause or, if that is undated, of the same on a newer compiler.
fn is_found_again(fixed: &CauseKey, finding: &Finding) -> bool {
    let Era::Undated { kind, versions } = &fixed.era else {
        return finding.key() == *fixed;
    };
    let judgement = &finding.judgement;
    let in_same_era = CauseKey {
        era: fixed.era.clone(),
        ..finding.key()
    };

    in_same_era == *fixed
        && judgement.comparison.kind == *kind
        && judgement.suspect.compiler.release() >= version_numbers(&versions[0])
}

/// `reported`, or `reported: PR1` if there is a note.
fn describe(status: Status, note: &str) -> String {
    if note.is_empty() {
        status.to_string()
    } else {
        format!("{status}: {note}")
    }
}
