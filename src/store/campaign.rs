//! The campaign's own state, and the requests that other processes leave for it.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::Result;
use rusqlite::{Connection, Row, params};

use super::record::Stored;
use super::sql::{self, Json};
use super::{Store, Writer};
use crate::domain::{
    CampaignStatus, Comparison, Cursor, GeneratorId, Program, Request, Seed, Submission,
    UnitsByPart,
};

/// Names one value of the campaign's state, and fixes its type.
pub struct Key<T> {
    name: &'static str,
    value_type: PhantomData<T>,
}

impl Key<()> {
    /// What the campaign is doing, and what it has counted so far.
    pub const STATUS: Key<CampaignStatus> = Key::named("live");

    /// The seed of runs that name none.
    pub const SEED: Key<Seed> = Key::named("seed");

    /// How many programs each generator has drawn from each seed, so that a campaign resumes with
    /// new ones.
    pub const CURSORS: Key<BTreeMap<Cursor, u64>> = Key::named("cursors");

    /// The comparisons that the user last chose.
    pub const CHOICE: Key<Choice> = Key::named("choice");

    /// The model of a local Ollama that the user chose in the explorer.
    pub const OLLAMA: Key<String> = Key::named("ollama");

    /// Tells this workspace's counts from those of others, and stays the same in its snapshots.
    pub(super) const IDENTITY: Key<String> = Key::named("identity");

    /// The totals of the workspaces that were merged in.
    pub(super) const MERGED: Key<CampaignStatus> = Key::named("merged");

    /// The jobs that were submitted to Slurm.
    pub const JOBS: Key<Vec<Submission>> = Key::named("jobs");

    /// For each finding or cause that `scan` has yet to finish, how often it ran out of time on it.
    pub const OVERRUNS: Key<BTreeMap<String, u32>> = Key::named("overruns");

    /// The version of the rules by which the derived columns were worked out.
    pub(super) const RULES: Key<u32> = Key::named("rules");

    /// Grows with every change to findings and causes.
    pub const REVISION: Key<u64> = Key::named("revision");
}

impl<T> Key<T> {
    const fn named(name: &'static str) -> Self {
        Self {
            name,
            value_type: PhantomData,
        }
    }
}

/// The comparisons that the user last chose, by flags or in the explorer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Choice {
    pub comparisons: Vec<Comparison>,
    /// The config's comparisons that the user changed into these. Once the config has any others,
    /// it beats the choice.
    pub over: Vec<Comparison>,
}

impl Store {
    pub fn get<T: Stored>(&self, key: Key<T>) -> Result<Option<T>> {
        self.read(|db| get(db, &key))
    }

    /// The campaign's status, with the totals of the merged workspaces added.
    pub fn live(&self) -> Result<CampaignStatus> {
        let mut status = self.get(Key::STATUS)?.unwrap_or_default();
        if let Some(merged) = self.get(Key::MERGED)? {
            status.add(&merged);
        }
        Ok(status)
    }

    /// The programs that raised a compiler's coverage, in the order in which they came. Each comes
    /// with the units of coverage that it added.
    pub fn queue(&self, compiler: &str) -> Result<Vec<(Arc<Program>, Vec<u32>)>> {
        let query = "SELECT program, units FROM queue WHERE compiler = ? ORDER BY rowid";
        let read = |row: &Row| Ok((sql::id(row, "program")?, sql::json(row, "units")?));
        let queued = self.read(|db| sql::rows(db, query, [compiler], read))?;

        queued
            .into_iter()
            .map(|(id, units)| Ok((self.program(&id)?, units)))
            .collect()
    }

    /// What each generator has reached of a compiler. A generator may come more than once.
    pub fn reached(&self, compiler: &str) -> Result<Vec<(GeneratorId, UnitsByPart)>> {
        let query = "SELECT generator, units FROM reached WHERE compiler = ? ORDER BY rowid";
        let read = |row: &Row| {
            let generator = GeneratorId::from_record(row.get("generator")?);
            Ok((generator, sql::json(row, "units")?))
        };
        self.read(|db| sql::rows(db, query, [compiler], read))
    }

    /// A number that changes whenever another connection has written.
    pub fn stamp(&self) -> Result<i64> {
        self.read(|db| Ok(db.pragma_query_value(None, "data_version", |row| row.get(0))?))
    }

    /// Removes the waiting requests and returns them, the oldest first. One that can't be read is
    /// dropped.
    pub fn take_requests(&self) -> Result<Vec<Request>> {
        let query = "SELECT number, request FROM requests ORDER BY number";
        let read = |row: &Row| {
            let number: i64 = row.get("number")?;
            let request: Option<Request> = sql::json(row, "request").ok();
            Ok((number, request))
        };
        let waiting = self.read(|db| sql::rows(db, query, [], read))?;

        if let Some((last, _)) = waiting.last() {
            self.write(|writer| writer.run("DELETE FROM requests WHERE number <= ?", [last]))?;
        }

        let readable = waiting.into_iter().filter_map(|(_, request)| request);
        Ok(readable.collect())
    }
}

impl Writer<'_> {
    pub fn set<T: Stored>(&self, key: Key<T>, value: &T) -> Result<()> {
        let statement = "INSERT OR REPLACE INTO meta (key, value) VALUES (?, ?)";
        self.run(statement, params![key.name, Json(value)])?;
        Ok(())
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

    /// Adds a program to the end of [`Store::queue`].
    pub fn enqueue(&self, compiler: &str, program: &Program, units: &[u32]) -> Result<()> {
        self.put_program(program)?;
        self.run(
            "INSERT INTO queue (compiler, program, units) VALUES (?, ?, ?)",
            params![compiler, program.id().as_str(), Json(&units.to_vec())],
        )?;
        Ok(())
    }

    /// Adds to [`Store::reached`].
    pub fn add_reached(
        &self,
        compiler: &str,
        generator: &GeneratorId,
        units: &UnitsByPart,
    ) -> Result<()> {
        self.run(
            "INSERT INTO reached (compiler, generator, units) VALUES (?, ?, ?)",
            params![compiler, generator.to_record(), Json(units)],
        )?;
        Ok(())
    }

    /// Leaves a request for the process that owns the campaign.
    pub fn request(&self, request: &Request) -> Result<()> {
        self.run("INSERT INTO requests (request) VALUES (?)", [Json(request)])?;
        Ok(())
    }

    /// Tells readers that a finding or a cause has changed.
    pub(super) fn raise_revision(&self) -> Result<()> {
        let statement = "
            INSERT INTO meta (key, value) VALUES (?, '1')
            ON CONFLICT DO UPDATE SET value = value + 1";
        self.run(statement, [Key::REVISION.name])?;
        Ok(())
    }
}

fn get<T: Stored>(db: &Connection, key: &Key<T>) -> Result<Option<T>> {
    let query = "SELECT value FROM meta WHERE key = ?";
    sql::first(db, query, [key.name], |row| sql::json(row, "value"))
}
