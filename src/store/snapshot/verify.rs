//! Reads all that a merge would take from a snapshot, so that damage does not spread.

use anyhow::{Result, bail};
use rusqlite::{Connection, Row};

use super::COPY_AGAIN;
use crate::domain::{
    CampaignStatus, CauseKey, Explanation, Judgement, Language, Origin, Problem, Recheck, Status,
    Validation, Validity,
};
use crate::store::{Store, programs, sql};

/// Fails if anything in the workspace is damaged.
pub fn verify(store: &Store) -> Result<()> {
    let is_whole = store.read(|db| {
        parse_records(db)?;
        let causes_match = causes_match_their_ids(db)?;
        let blobs_match = blobs_match_their_hashes(db)?;

        Ok(causes_match && blobs_match && !has_dangling_reference(db)? && passes_quick_check(db)?)
    })?;
    if !is_whole {
        let message = format!("the workspace {} is damaged", store.dir.display());
        bail!(Problem::new(message, COPY_AGAIN));
    }

    // The campaign's totals are merged too, so they must be readable.
    store.live()?;
    Ok(())
}

/// Fails on the first record that can't be parsed.
fn parse_records(db: &Connection) -> Result<()> {
    read_table(db, "findings", |row| {
        sql::json::<Judgement>(row, "judgement")?;
        sql::json::<Option<Explanation>>(row, "explanation")?;
        sql::json::<Validation>(row, "validation")?;
        sql::json::<Validity>(row, "validity")?;
        sql::json::<Option<Recheck>>(row, "recheck")?;
        Ok(())
    })?;
    read_table(db, "programs", |row| {
        sql::json::<Language>(row, "language")?;
        sql::json::<Vec<String>>(row, "context")?;
        sql::json::<Origin>(row, "origin")?;
        Ok(())
    })?;
    read_table(db, "marks", |row| {
        sql::json::<Status>(row, "status")?;
        Ok(())
    })?;
    read_table(db, "commands", |row| {
        sql::json::<Vec<String>>(row, "words")?;
        Ok(())
    })?;
    read_table(db, "workspaces", |row| {
        sql::json::<CampaignStatus>(row, "live")?;
        Ok(())
    })?;
    Ok(())
}

fn causes_match_their_ids(db: &Connection) -> Result<bool> {
    let matches = read_table(db, "causes", |row| {
        sql::json::<Status>(row, "status")?;
        let key: CauseKey = sql::json(row, "key")?;
        Ok(key.id() == sql::id(row, "id")?)
    })?;
    Ok(!matches.contains(&false))
}

fn blobs_match_their_hashes(db: &Connection) -> Result<bool> {
    let matches = read_table(db, "blobs", |row| {
        let hash: String = row.get("hash")?;
        let packed: Vec<u8> = row.get("bytes")?;
        Ok(programs::unpack(&packed).is_some_and(|bytes| programs::hash(&bytes) == hash))
    })?;
    Ok(!matches.contains(&false))
}

/// Whether a row names a program, a cause or a blob that is missing.
fn has_dangling_reference(db: &Connection) -> Result<bool> {
    let query = "
        SELECT 1 FROM findings
        WHERE program NOT IN (SELECT id FROM programs) OR cause NOT IN (SELECT id FROM causes)
        UNION ALL
        SELECT 1 FROM findings, json_each(objects)
        WHERE value NOT IN (SELECT hash FROM blobs)
        UNION ALL
        SELECT 1 FROM programs, json_each(files)
        WHERE value ->> 1 NOT IN (SELECT hash FROM blobs)";
    Ok(sql::first(db, query, [], |_| Ok(()))?.is_some())
}

/// Whether SQLite finds nothing wrong with the file's own structure.
fn passes_quick_check(db: &Connection) -> Result<bool> {
    let verdict: Option<String> = sql::first(db, "PRAGMA quick_check(1)", [], |row| row.get(0))?;
    Ok(verdict.as_deref() == Some("ok"))
}

fn read_table<T>(
    db: &Connection,
    table: &str,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    sql::rows(db, &format!("SELECT * FROM {table}"), [], read)
}
