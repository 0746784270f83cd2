//! Joining workspaces. The rules are in `merge.sql`.

use anyhow::Result;
use rusqlite::params;

use super::sql::{Json, first, id, json, rows};
use super::{Key, Snapshot, Store, Writer};
use crate::domain::{CampaignStatus, CauseId};

/// The causes come first, since a join changes where findings go.
const CAUSES: &str = "INSERT INTO causes (id, key, found_at, status, seen) SELECT id, key, found_at, '\"open\"', seen FROM other.causes WHERE true
    ON CONFLICT DO UPDATE SET found_at = min(found_at, excluded.found_at), seen = max(seen, excluded.seen)";

impl Store {
    /// Takes in all of it or none. [`Store::settle`] must follow, once for any number of them.
    pub fn absorb(&self, snapshot: &Snapshot) -> Result<()> {
        let other = &snapshot.store;
        other.list_itself()?;
        let cursors = other.get(Key::CURSORS)?.unwrap_or_default();
        self.read(|db| {
            // In KB. Ids are hashes, so each row goes to another page of each index.
            db.pragma_update(None, "cache_size", -32_000)?;
            Ok(db.execute("ATTACH ? AS other", [other.db.path()])?)
        })?;
        let merged = self.write(|writer| {
            writer.0.execute_batch(CAUSES)?;
            let joins = rows(
                &writer.0,
                "SELECT id, folded_into FROM other.causes WHERE joined AND folded_into NOT NULL",
                [],
                |row| Ok([id(row, "id")?, id(row, "folded_into")?]),
            )?;
            joins.iter().try_for_each(|pair| writer.unite(pair))?;
            writer.0.execute_batch(include_str!("merge.sql"))?;
            writer.update(Key::CURSORS, |own| {
                for (name, cursor) in cursors {
                    let own = own.entry(name).or_default();
                    *own = cursor.max(*own);
                }
            })
        });
        self.read(|db| Ok(db.execute_batch("DETACH other")?))
            .and(merged)
    }

    /// In a copy: puts its own counts among those of the workspaces that it has merged.
    fn list_itself(&self) -> Result<()> {
        let Some(identity) = self.get(Key::IDENTITY)? else {
            return Ok(());
        };
        let mut totals = CampaignStatus::default();
        totals.add(&self.get(Key::STATUS)?.unwrap_or_default());
        let version = self
            .get(Key::REVISION)?
            .unwrap_or(0)
            .saturating_add(totals.total().programs);
        self.write(|writer| {
            writer.run(
                "INSERT OR REPLACE INTO workspaces VALUES (?, ?, ?)",
                params![identity, version as i64, Json(&totals)],
            )?;
            writer
                .run("INSERT OR REPLACE INTO counts SELECT ?, id, dropped FROM causes WHERE dropped > 0", [&identity])
                .map(drop)
        })
    }

    /// Sets the statuses right, and counts everything again.
    pub fn settle(&self) -> Result<()> {
        self.write(|writer| {
            writer.0.execute_batch(include_str!("settle.sql"))?;
            for cause in rows(&writer.0, "SELECT id FROM causes", [], |row| id(row, "id"))? {
                writer.recount(&cause)?;
            }
            let mut totals = CampaignStatus::default();
            rows(
                &writer.0,
                "SELECT live FROM workspaces ORDER BY identity",
                [],
                |row| json(row, "live").map(|live| totals.add(&live)),
            )?;
            writer.set(Key::MERGED, &totals)
        })
    }

    /// How many findings it has, kept or only counted.
    pub fn finding_count(&self) -> Result<u64> {
        Ok(self.causes()?.iter().map(|cause| cause.findings).sum())
    }
}

impl Writer<'_> {
    /// Workspaces may have joined the same causes in opposite ways, so the lower id always stays.
    fn unite(&self, pair: &[CauseId; 2]) -> Result<()> {
        let sql = "SELECT iif(joined, folded_into, id) AS home FROM main.causes WHERE id = ?";
        let [one, other] = pair.each_ref().map(|cause| {
            first(&self.0, sql, [cause.as_str()], |row| {
                id::<CauseId>(row, "home")
            })
        });
        match one?.zip(other?) {
            Some((one, other)) if one != other => self.fold((&one).max(&other), (&one).min(&other)),
            _ => Ok(()),
        }
    }
}
