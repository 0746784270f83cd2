//! The campaign's own state, and the requests left for it.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use anyhow::Result;
use rusqlite::params;

use super::record::Stored;
use super::sql::{Json, first, id, json, rows};
use super::{Store, Writer};
use crate::domain::{CampaignStatus, Comparison, Cursor, Program, Request, Seed, Submission};

/// Names one value of the campaign's state.
pub struct Key<T>(&'static str, PhantomData<T>);

impl Key<()> {
    pub const STATUS: Key<CampaignStatus> = Key("live", PhantomData);
    /// The seed of runs that name none.
    pub const SEED: Key<Seed> = Key("seed", PhantomData);
    /// How many programs each generator has drawn from each seed, so that a campaign resumes with new ones.
    pub const CURSORS: Key<BTreeMap<Cursor, u64>> = Key("cursors", PhantomData);
    pub const CHOICE: Key<Choice> = Key("choice", PhantomData);
    /// The model of a local Ollama that the user chose in the explorer.
    pub const OLLAMA: Key<String> = Key("ollama", PhantomData);
    /// Tells this workspace's counts from those of others, and stays the same in its snapshots.
    pub(super) const IDENTITY: Key<String> = Key("identity", PhantomData);
    /// The totals of the workspaces that were merged in.
    pub(super) const MERGED: Key<CampaignStatus> = Key("merged", PhantomData);
    pub const JOBS: Key<Vec<Submission>> = Key("jobs", PhantomData);
    /// For each finding or cause that `scan` has yet to finish, how often it ran out of time on it.
    pub const OVERRUNS: Key<BTreeMap<String, u32>> = Key("overruns", PhantomData);
    /// The version of the rules by which the derived columns were worked out.
    pub(super) const RULES: Key<u32> = Key("rules", PhantomData);
    /// Grows with every change to findings and causes.
    pub const REVISION: Key<u64> = Key("revision", PhantomData);
}

/// The comparisons that the user last chose, by flags or in the explorer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Choice {
    pub comparisons: Vec<Comparison>,
    /// The config's comparisons that the user changed into these. Any other config beats the choice.
    pub over: Vec<Comparison>,
}

fn get<T: Stored>(db: &rusqlite::Connection, key: &Key<T>) -> Result<Option<T>> {
    first(db, "SELECT value FROM meta WHERE key = ?", [key.0], |row| {
        json(row, "value")
    })
}

impl Store {
    pub fn get<T: Stored>(&self, key: Key<T>) -> Result<Option<T>> {
        self.read(|db| get(db, &key))
    }

    /// The campaign's state, with the totals of the merged workspaces added.
    pub fn live(&self) -> Result<CampaignStatus> {
        let mut live = self.get(Key::STATUS)?.unwrap_or_default();
        self.get(Key::MERGED)?
            .iter()
            .for_each(|merged| live.add(merged));
        Ok(live)
    }

    /// In the order in which they came, each with the units that it added.
    pub fn queue(&self, compiler: &str) -> Result<Vec<(std::sync::Arc<Program>, Vec<u32>)>> {
        let read = |row: &rusqlite::Row| Ok((id(row, "program")?, json(row, "units")?));
        let queued = self.read(|db| {
            rows(
                db,
                "SELECT * FROM queue WHERE compiler = ? ORDER BY rowid",
                [compiler],
                read,
            )
        })?;
        queued
            .into_iter()
            .map(|(id, units)| Ok((self.program(&id)?, units)))
            .collect()
    }

    /// It changes whenever another connection has written.
    pub fn stamp(&self) -> Result<i64> {
        self.read(|db| Ok(db.pragma_query_value(None, "data_version", |row| row.get(0))?))
    }

    pub fn take_requests(&self) -> Result<Vec<Request>> {
        let read = |row: &rusqlite::Row| {
            Ok((
                row.get::<_, i64>("number")?,
                json::<Request>(row, "request").ok(),
            ))
        };
        let requests =
            self.read(|db| rows(db, "SELECT * FROM requests ORDER BY number", [], read))?;
        if let Some((last, _)) = requests.last() {
            self.write(|writer| writer.run("DELETE FROM requests WHERE number <= ?", [last]))?;
        }
        Ok(requests
            .into_iter()
            .filter_map(|(_, request)| request)
            .collect())
    }
}

impl Writer<'_> {
    pub fn set<T: Stored>(&self, key: Key<T>, value: &T) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO meta VALUES (?, ?)",
            params![key.0, Json(value)],
        )
        .map(drop)
    }

    /// Changes a value that other processes may change too.
    pub fn update<T: Stored + Default>(
        &self,
        key: Key<T>,
        change: impl FnOnce(&mut T),
    ) -> Result<()> {
        let mut value = get(&self.0, &key)?.unwrap_or_default();
        change(&mut value);
        self.set(key, &value)
    }

    pub fn enqueue(&self, compiler: &str, program: &Program, units: &[u32]) -> Result<()> {
        self.put_program(program)?;
        self.run(
            "INSERT INTO queue VALUES (?, ?, ?)",
            params![compiler, program.id().as_str(), Json(&units.to_vec())],
        )
        .map(drop)
    }

    pub fn request(&self, request: &Request) -> Result<()> {
        self.run("INSERT INTO requests (request) VALUES (?)", [Json(request)])
            .map(drop)
    }

    pub(super) fn touch(&self) -> Result<()> {
        self.run(
            "INSERT INTO meta VALUES (?, '1') ON CONFLICT DO UPDATE SET value = value + 1",
            [Key::REVISION.0],
        )
        .map(drop)
    }
}
