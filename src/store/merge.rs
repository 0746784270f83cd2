//! Merges other workspaces into this one. Most of the rules are in `merge.sql` and `settle.sql`.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::{Row, params};

use super::sql::{self, Json};
use super::{Key, Snapshot, Store, Writer};
use crate::domain::{CampaignStatus, CauseId, Cursor};

/// The size of SQLite's cache in a merge. Ids are hashes, so each row goes to another page of each
/// index, and a small cache would thrash.
const CACHE_KB: i64 = 32_000;

impl Store {
    /// Takes in all of a snapshot, or none of it. [`Store::settle`] must follow, once for any
    /// number of snapshots.
    pub fn absorb(&self, snapshot: &Snapshot) -> Result<()> {
        let other = &snapshot.store;
        other.list_own_counts()?;
        let other_cursors = other.get(Key::CURSORS)?.unwrap_or_default();

        self.read(|db| {
            // SQLite reads a negative size as KB, and a positive one as pages.
            db.pragma_update(None, "cache_size", -CACHE_KB)?;
            Ok(db.execute("ATTACH ? AS other", [other.db.path()])?)
        })?;

        let merged = self.write(|writer| {
            // The causes and their joins come first, since a join changes where findings go.
            writer.copy_causes()?;
            writer.copy_joins()?;
            writer.0.execute_batch(include_str!("merge.sql"))?;
            writer.advance_cursors(other_cursors)
        });

        self.read(|db| Ok(db.execute_batch("DETACH other")?))?;
        merged
    }

    /// Finishes a merge: sets the statuses right, and counts everything again.
    pub fn settle(&self) -> Result<()> {
        self.write(|writer| {
            writer.0.execute_batch(include_str!("settle.sql"))?;

            let query = "SELECT id FROM causes";
            for cause in sql::rows(&writer.0, query, [], |row| sql::id(row, "id"))? {
                writer.recount(&cause)?;
            }

            writer.add_up_merged_totals()
        })
    }

    /// How many findings the workspace has, kept or only counted.
    pub fn finding_count(&self) -> Result<u64> {
        Ok(self.causes()?.iter().map(|cause| cause.findings).sum())
    }

    /// Lists a snapshot's own counts among those of the workspaces that it has merged, so that
    /// `merge.sql` can treat them all alike. This is only ever done to a copy.
    fn list_own_counts(&self) -> Result<()> {
        let Some(identity) = self.get(Key::IDENTITY)? else {
            return Ok(());
        };

        let mut totals = CampaignStatus::default();
        totals.add(&self.get(Key::STATUS)?.unwrap_or_default());

        // Both numbers only grow, so a later snapshot of a workspace has a higher version.
        let revision = self.get(Key::REVISION)?.unwrap_or(0);
        let version = revision.saturating_add(totals.total().programs);

        self.write(|writer| {
            writer.run(
                "INSERT OR REPLACE INTO workspaces (identity, version, live) VALUES (?, ?, ?)",
                params![identity, version as i64, Json(&totals)],
            )?;

            let list_dropped = "
                INSERT OR REPLACE INTO counts (identity, cause, dropped)
                SELECT ?, id, dropped FROM causes WHERE dropped > 0";
            writer.run(list_dropped, [&identity])?;
            Ok(())
        })
    }
}

impl Writer<'_> {
    /// Adds the causes that only the other workspace has. `merge.sql` gives them their statuses.
    fn copy_causes(&self) -> Result<()> {
        let statement = r#"
            INSERT INTO causes (id, key, found_at, status, seen)
            SELECT id, key, found_at, '"open"', seen FROM other.causes WHERE true
            ON CONFLICT DO UPDATE SET
                found_at = min(found_at, excluded.found_at),
                seen = max(seen, excluded.seen)"#;
        Ok(self.0.execute_batch(statement)?)
    }

    /// Joins each pair of causes that the other workspace has joined.
    fn copy_joins(&self) -> Result<()> {
        let query = "
            SELECT id, folded_into FROM other.causes
            WHERE joined AND folded_into NOT NULL";
        let read = |row: &Row| Ok((sql::id(row, "id")?, sql::id(row, "folded_into")?));

        for (cause, joined_with) in sql::rows(&self.0, query, [], read)? {
            let first = self.after_joins(&cause)?;
            let second = self.after_joins(&joined_with)?;
            let (Some(first), Some(second)) = (first, second) else {
                continue;
            };

            // Two workspaces may have joined the same causes in opposite directions, so the lower
            // id is always the one that stays.
            if first < second {
                self.join_causes(&second, &first)?;
            } else if second < first {
                self.join_causes(&first, &second)?;
            }
        }
        Ok(())
    }

    /// The cause that this one is joined with, or else itself. `None` if there is no such cause.
    fn after_joins(&self, cause: &CauseId) -> Result<Option<CauseId>> {
        let query = "SELECT iif(joined, folded_into, id) AS home FROM main.causes WHERE id = ?";
        sql::first(&self.0, query, [cause.as_str()], |row| sql::id(row, "home"))
    }

    /// Moves each cursor up to the other workspace's, so that no program is drawn twice.
    fn advance_cursors(&self, other_cursors: BTreeMap<Cursor, u64>) -> Result<()> {
        self.update(Key::CURSORS, |cursors| {
            for (cursor, drawn_there) in other_cursors {
                let drawn = cursors.entry(cursor).or_default();
                *drawn = drawn_there.max(*drawn);
            }
        })
    }

    fn add_up_merged_totals(&self) -> Result<()> {
        let mut totals = CampaignStatus::default();

        let query = "SELECT live FROM workspaces ORDER BY identity";
        for status in sql::rows(&self.0, query, [], |row| sql::json(row, "live"))? {
            totals.add(&status);
        }
        self.set(Key::MERGED, &totals)
    }
}
