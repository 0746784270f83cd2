//! What `scan` has compiled, and what its unfinished searches have tried.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::params;

use super::sql::{Json, first, json, now};
use super::{Store, Writer};
use crate::domain::{FindingId, Measurement};

const KEPT_FOR: std::time::Duration = std::time::Duration::from_hours(30 * 24);

impl Store {
    /// What is in `place`, if it was made from these inputs, and no earlier than `since`.
    pub fn compiled(
        &self,
        place: &str,
        inputs: &str,
        since: jiff::Timestamp,
    ) -> Result<Option<Measurement>> {
        let sql =
            "SELECT measurement, object FROM compiled WHERE place = ? AND inputs = ? AND at >= ?";
        let read = |row: &rusqlite::Row| {
            Ok((
                json::<Measurement>(row, "measurement")?,
                row.get::<_, Vec<u8>>("object")?,
            ))
        };
        let found = self.read(|db| {
            first(
                db,
                sql,
                params![place, inputs, since.as_microsecond()],
                read,
            )
        })?;
        Ok(found.and_then(|(mut known, packed)| {
            known.artifact.bytes = super::programs::unpack(&packed)?.into();
            Some(known)
        }))
    }

    /// The sizes that a search for this finding's culprit saw before it was cut short.
    pub fn tried(&self, finding: &FindingId) -> Result<BTreeMap<String, Option<u64>>> {
        let sql = "SELECT sizes FROM tried WHERE finding = ?";
        Ok(self
            .read(|db| first(db, sql, [finding.as_str()], |row| json(row, "sizes")))?
            .unwrap_or_default())
    }
}

impl Writer<'_> {
    pub fn put_tried(
        &self,
        finding: &FindingId,
        tried: &BTreeMap<String, Option<u64>>,
    ) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO tried VALUES (?, ?)",
            params![finding.as_str(), Json(tried)],
        )
        .map(drop)
    }

    pub fn forget_tried(&self, finding: &FindingId) -> Result<()> {
        self.run("DELETE FROM tried WHERE finding = ?", [finding.as_str()])
            .map(drop)
    }

    /// A unit whose flags or path have changed leaves its old place behind.
    pub fn expire_compiled(&self) -> Result<()> {
        self.run(
            "DELETE FROM compiled WHERE at < ?",
            [now() - KEPT_FOR.as_micros() as i64],
        )
        .map(drop)
    }

    pub fn put_compiled(&self, place: &str, inputs: &str, measurement: &Measurement) -> Result<()> {
        let object = zstd::bulk::compress(&measurement.artifact.bytes, 1)?;
        self.run(
            "INSERT OR REPLACE INTO compiled VALUES (?, ?, ?, ?, ?)",
            params![place, inputs, now(), Json(measurement), object],
        )
        .map(drop)
    }
}
