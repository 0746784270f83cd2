//! What `scan` has compiled.

use anyhow::Result;
use rusqlite::params;

use super::{Json, Store, Writer, first, json, now};
use crate::domain::Measurement;

impl Store {
    /// What is in `place`, if it was made from these inputs, and no earlier than `since`.
    pub fn compiled(&self, place: &str, inputs: &str, since: jiff::Timestamp) -> Result<Option<Measurement>> {
        let sql = "SELECT measurement, object FROM compiled WHERE place = ? AND inputs = ? AND at >= ?";
        let read =
            |row: &rusqlite::Row| Ok((json::<Measurement>(row, "measurement")?, row.get::<_, Vec<u8>>("object")?));
        let found = self.read(|db| first(db, sql, params![place, inputs, since.as_microsecond()], read))?;
        Ok(found.and_then(|(known, object)| {
            Some(Measurement { object: zstd::decode_all(&object[..]).ok()?.into(), ..known })
        }))
    }
}

impl Writer<'_> {
    pub fn put_compiled(&self, place: &str, inputs: &str, measurement: &Measurement) -> Result<()> {
        let object = zstd::bulk::compress(&measurement.object, 1)?;
        self.run(
            "INSERT OR REPLACE INTO compiled VALUES (?, ?, ?, ?, ?)",
            params![place, inputs, now(), Json(measurement), object],
        )
        .map(drop)
    }
}
