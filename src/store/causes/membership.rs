//! Decides which cause a finding is in, and keeps each cause's counts in step with its findings.

use anyhow::{Context, Result};
use rusqlite::{Row, named_params, params};

use crate::domain::{Author, CauseId, CauseKey, Commit, FindingId, Status};
use crate::store::Writer;
use crate::store::record::Stored;
use crate::store::sql::{self, Json};

/// What the store must know of a cause to file a finding in it.
pub(in crate::store) struct CauseState {
    /// How many of its findings are stored.
    pub kept: u64,
    /// The merit of its best finding, if it has any.
    pub best_merit: Option<f64>,
    pub status: Status,
}

impl Writer<'_> {
    /// The cause that findings with this key belong in, which is made if it is new.
    ///
    /// That is the cause that the key names, unless a reduction has joined it with another.
    pub(in crate::store) fn home(&self, key: &CauseKey) -> Result<CauseId> {
        let named = key.id();
        self.run(
            "INSERT OR IGNORE INTO causes (id, key, found_at, status) VALUES (?, ?, ?, ?)",
            params![named.as_str(), Json(key), sql::now(), Json(&Status::Open)],
        )?;

        let query = "SELECT folded_into FROM causes WHERE id = ? AND joined";
        let read = |row: &Row| sql::id(row, "folded_into");
        let joined_with = sql::first(&self.0, query, [named.as_str()], read)?;
        Ok(joined_with.unwrap_or(named))
    }

    pub(in crate::store) fn cause_state(&self, cause: &CauseId) -> Result<CauseState> {
        let query = "
            SELECT kept, status, (SELECT merit FROM findings WHERE id = best) AS merit
            FROM causes
            WHERE id = ?";
        let read = |row: &Row| {
            Ok(CauseState {
                kept: row.get::<_, i64>("kept")? as u64,
                best_merit: row.get("merit")?,
                status: sql::json(row, "status")?,
            })
        };

        sql::first(&self.0, query, [cause.as_str()], read)?.context("a cause went missing")
    }

    /// Counts a cause's findings again, and picks its best. It must follow any change to them.
    pub(in crate::store) fn recount(&self, cause: &CauseId) -> Result<()> {
        let statement = "
            UPDATE causes SET
                kept = (SELECT count(*) FROM findings WHERE cause = :cause),
                best = (
                    SELECT id FROM findings WHERE cause = :cause ORDER BY merit DESC, id LIMIT 1
                ),
                real = EXISTS (
                    SELECT 1 FROM findings WHERE cause = :cause AND generator = :real_code
                ),
                generated = EXISTS (
                    SELECT 1 FROM findings 
                    WHERE cause = :cause AND generator NOT IN (:real_code, :suite)
                )
            WHERE id = :cause";
        let values = named_params! {
            ":cause": cause.as_str(),
            ":real_code": Author::RealCode.to_record(),
            ":suite": Author::SUITE,
        };
        self.run(statement, values)?;

        // A cause that has findings again no longer leads to another.
        self.run(
            "UPDATE causes SET folded_into = NULL WHERE id = ? AND kept > 0",
            [cause.as_str()],
        )?;
        self.raise_revision()
    }

    /// Moves a finding from one cause to another, and recounts both. The status of `from` goes
    /// with it, unless that of `to` was set later.
    ///
    /// The two may be the same cause, which is then only recounted.
    pub(in crate::store) fn shift(
        &self,
        finding: &FindingId,
        from: &CauseId,
        to: &CauseId,
    ) -> Result<()> {
        self.run(
            "UPDATE findings SET cause = ? WHERE id = ?",
            [to.as_str(), finding.as_str()],
        )?;
        self.recount(to)?;

        if from != to {
            self.recount(from)?;
            self.hand_over(from, to)?;
        }
        Ok(())
    }

    /// Joins the cause of a finding that has been bisected with each other cause that has its commit
    /// and its culprit, since one patch would mend them all.
    pub fn join_by_commit(&self, finding: &FindingId) -> Result<()> {
        let query = "
            SELECT DISTINCT other.cause, own.cause AS own_cause, own.bisected
            FROM findings AS own
            JOIN causes AS ours ON ours.id = own.cause
            JOIN findings AS other INDEXED BY findings_bisected
                ON other.bisected != 'null' AND other.bisected = own.bisected
            JOIN causes AS theirs ON theirs.id = other.cause
            WHERE own.id = ? AND theirs.id != ours.id
                AND theirs.key -> '$.reason.culprit' = ours.key -> '$.reason.culprit'
                AND theirs.key -> '$.verdict' = ours.key -> '$.verdict'";
        let read = |row: &Row| {
            let commit: Commit = sql::json(row, "bisected")?;
            Ok((sql::id(row, "cause")?, sql::id(row, "own_cause")?, commit))
        };

        let alike: Vec<(CauseId, CauseId, _)> =
            sql::rows(&self.0, query, [finding.as_str()], read)?;
        for (other, own, commit) in alike {
            let text = format!(
                "joined with {}, which also came with {commit}",
                other.short()
            );
            self.log(&own, &text)?;
            self.join_causes(&other, &own)?;
        }
        Ok(())
    }

    /// Makes two causes one: `to` takes the findings of `from`, and those that are still to come.
    pub(in crate::store) fn join_causes(&self, from: &CauseId, to: &CauseId) -> Result<()> {
        let move_findings = "UPDATE findings SET cause = :to WHERE cause = :from";
        let add_counts = "
            UPDATE causes SET (dropped, elsewhere) = (
                SELECT causes.dropped + source.dropped, causes.elsewhere + source.elsewhere
                FROM causes AS source
                WHERE source.id = :from
            )
            WHERE id = :to";
        // The causes that were joined with `from` lead to `to` as well, so one hop always suffices.
        let redirect = "
            UPDATE causes SET joined = 1, folded_into = :to
            WHERE id = :from OR (joined AND folded_into = :from)";

        for statement in [move_findings, add_counts, redirect] {
            let values = named_params! { ":from": from.as_str(), ":to": to.as_str() };
            self.run(statement, values)?;
        }

        self.recount(from)?;
        self.recount(to)?;
        self.hand_over(from, to)
    }

    /// Follows up a move of findings: their status goes with them, and if `from` is left empty,
    /// its id leads to `to` from now on.
    fn hand_over(&self, from: &CauseId, to: &CauseId) -> Result<()> {
        // A step that was in no cause has no status to bring.
        let (Some(brought), Some(present)) = (self.dated_status(from)?, self.dated_status(to)?)
        else {
            return Ok(());
        };
        self.keep_later_status(from, to, &brought, &present)?;

        // The findings that were only counted can't be sorted into the new causes.
        self.run(
            "UPDATE causes SET folded_into = ?, dropped = 0 WHERE id = ? AND kept = 0",
            [to.as_str(), from.as_str()],
        )?;
        Ok(())
    }
}
