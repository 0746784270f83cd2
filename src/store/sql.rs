//! Small helpers for queries, and for the columns that hold records, ids and times.

use anyhow::Result;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, Params, Row, ToSql};

use super::record::Stored;
use crate::domain::Author;

pub fn rows<T>(
    db: &Connection,
    sql: &str,
    values: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    let mut statement = db.prepare_cached(sql)?;
    let all = statement.query_map(values, read)?;
    Ok(all.collect::<rusqlite::Result<_>>()?)
}

pub fn first<T>(
    db: &Connection,
    sql: &str,
    values: impl Params,
    read: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Option<T>> {
    let mut statement = db.prepare_cached(sql)?;
    let mut all = statement.query_map(values, read)?;
    Ok(all.next().transpose()?)
}

/// A value on its way into a column that holds its record as JSON.
pub struct Json<'a, T>(pub &'a T);

impl<T: Stored> ToSql for Json<'_, T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        match serde_json::to_string(&self.0.to_record()) {
            Ok(text) => text.into_sql(column),
            Err(error) => Err(rusqlite::Error::ToSqlConversionFailure(error.into())),
        }
    }
}

/// Reads such a column.
pub fn json<T: Stored>(row: &Row, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Parsed(value)| value)
}

struct Parsed<T>(T);

impl<T: Stored> FromSql for Parsed<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        match serde_json::from_str(value.as_str()?) {
            Ok(record) => Ok(Self(T::from_record(record))),
            Err(error) => Err(FromSqlError::Other(error.into())),
        }
    }
}

pub fn id<T: From<String>>(row: &Row, column: &str) -> rusqlite::Result<T> {
    row.get::<_, String>(column).map(T::from)
}

/// The column `generator` holds an author's record as plain text, so that it can be indexed.
pub fn author(row: &Row) -> rusqlite::Result<Author> {
    row.get("generator").map(Author::from_record)
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

pub fn time(row: &Row, column: &str) -> rusqlite::Result<jiff::Timestamp> {
    let microseconds = row.get(column)?;
    Ok(jiff::Timestamp::from_microsecond(microseconds).unwrap_or_default())
}
