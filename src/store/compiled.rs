//! The caches of `scan`: what it has compiled, and what its unfinished searches have tried.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, named_params, params};

use super::sql::{self, Json};
use super::{Store, Writer, programs};
use crate::domain::{FindingId, Measurement};

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

impl Store {
    /// The measurement in `place`, if it was made from these inputs, and no earlier than `since`.
    pub fn compiled(
        &self,
        place: &str,
        inputs: &str,
        since: Timestamp,
    ) -> Result<Option<Measurement>> {
        let query = "
            SELECT measurement, object FROM compiled
            WHERE place = ? AND inputs = ? AND at >= ?";
        let values = params![place, inputs, since.as_microsecond()];
        let read = |row: &Row| {
            let mut measurement: Measurement = sql::json(row, "measurement")?;
            let packed: Vec<u8> = row.get("object")?;

            // A damaged object counts as a miss, so that the unit is compiled again.
            let Some(object) = programs::unpack(&packed) else {
                return Ok(None);
            };
            measurement.artifact.bytes = object.into();
            Ok(Some(measurement))
        };

        let found = self.read(|db| sql::first(db, query, values, read))?;
        Ok(found.flatten())
    }

    /// The sizes that a search for this finding's culprit saw before it was cut short.
    pub fn tried(&self, finding: &FindingId) -> Result<BTreeMap<String, Option<u64>>> {
        let query = "SELECT sizes FROM tried WHERE finding = ?";
        let read = |row: &Row| sql::json(row, "sizes");

        let sizes = self.read(|db| sql::first(db, query, [finding.as_str()], read))?;
        Ok(sizes.unwrap_or_default())
    }
}

impl Writer<'_> {
    pub fn put_compiled(&self, place: &str, inputs: &str, measurement: &Measurement) -> Result<()> {
        let object = programs::pack(&measurement.artifact.bytes)?;

        let statement = "
            INSERT OR REPLACE INTO compiled (place, inputs, at, measurement, object)
            VALUES (:place, :inputs, :at, :measurement, :object)";
        let values = named_params! {
            ":place": place,
            ":inputs": inputs,
            ":at": sql::now(),
            ":measurement": Json(measurement),
            ":object": object,
        };
        self.run(statement, values)?;
        Ok(())
    }

    /// Removes old measurements. A unit whose flags or path have changed gets a new place, and
    /// nothing else would clear its old one.
    pub fn expire_compiled(&self) -> Result<()> {
        let oldest_kept = sql::now() - KEPT_FOR.as_micros() as i64;
        self.run("DELETE FROM compiled WHERE at < ?", [oldest_kept])?;
        Ok(())
    }

    pub fn put_tried(
        &self,
        finding: &FindingId,
        tried: &BTreeMap<String, Option<u64>>,
    ) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO tried (finding, sizes) VALUES (?, ?)",
            params![finding.as_str(), Json(tried)],
        )?;
        Ok(())
    }

    pub fn forget_tried(&self, finding: &FindingId) -> Result<()> {
        self.run("DELETE FROM tried WHERE finding = ?", [finding.as_str()])?;
        Ok(())
    }
}
