use anyhow::{Context, Result};
use rusqlite::{Connection, params};

use super::record::Stored;
use super::sql::{Json, author, first, id, json, now, rows, time};
use super::{Store, Writer};
use crate::domain::{
    Author, Cause, CauseId, CauseKey, Culprit, Explanation, Family, GeneratorId, Mark, Status,
};

const SELECT: &str = "SELECT c.id, c.key, c.status, c.note, c.seen, c.found_at, c.best, c.real, c.generated, c.kept + c.dropped + c.elsewhere AS findings,
    f.builds, f.gap, f.percent, f.source_bytes, f.merit, f.validity, f.recheck, f.generator, f.reduced FROM causes c JOIN findings f ON f.id = c.best";

#[derive(Debug, Clone, PartialEq)]
pub struct LogEntry {
    pub at: jiff::Timestamp,
    pub text: String,
}

pub(super) struct Standing {
    pub kept: u64,
    pub best_merit: Option<f64>,
    pub status: Status,
}

impl Writer<'_> {
    /// The cause that findings of this key go to. It is made if it is new.
    pub(super) fn home(&self, key: &CauseKey) -> Result<CauseId> {
        let own = key.id();
        self.run(
            "INSERT OR IGNORE INTO causes (id, key, found_at, status) VALUES (?, ?, ?, ?)",
            params![own.as_str(), Json(key), now(), Json(&Status::Open)],
        )?;
        let joined = first(
            &self.0,
            "SELECT folded_into FROM causes WHERE id = ? AND joined",
            [own.as_str()],
            |row| id(row, "folded_into"),
        )?;
        Ok(joined.unwrap_or(own))
    }

    pub(super) fn standing(&self, id: &CauseId) -> Result<Standing> {
        let sql = "SELECT kept, status, (SELECT merit FROM findings WHERE id = best) AS merit FROM causes WHERE id = ?";
        let read = |row: &rusqlite::Row| {
            Ok(Standing {
                kept: row.get::<_, i64>("kept")? as u64,
                best_merit: row.get("merit")?,
                status: json(row, "status")?,
            })
        };
        first(&self.0, sql, [id.as_str()], read)?.context("a cause went missing")
    }

    /// Counts a cause's findings, and picks its best, again.
    pub(super) fn recount(&self, cause: &CauseId) -> Result<()> {
        let sql = "UPDATE causes SET kept = (SELECT count(*) FROM findings WHERE cause = ?1),
            best = (SELECT id FROM findings WHERE cause = ?1 ORDER BY merit DESC, id LIMIT 1),
            real = EXISTS (SELECT 1 FROM findings WHERE cause = ?1 AND generator = ?2),
            generated = EXISTS (SELECT 1 FROM findings WHERE cause = ?1 AND generator != ?2) WHERE id = ?1";
        self.run(sql, params![cause.as_str(), Author::RealCode.to_record()])?;
        self.run(
            "UPDATE causes SET folded_into = NULL WHERE id = ? AND kept > 0",
            [cause.as_str()],
        )?;
        self.touch()
    }

    /// Two causes are one: `to` takes all the findings of `from`, and those that are still to come.
    pub(super) fn fold(&self, from: &CauseId, to: &CauseId) -> Result<()> {
        let ids = [from.as_str(), to.as_str()];
        self.run("UPDATE findings SET cause = ?2 WHERE cause = ?1", ids)?;
        self.run(
            "UPDATE causes SET (dropped, elsewhere) = (SELECT causes.dropped + dropped, causes.elsewhere + elsewhere FROM causes AS other WHERE id = ?1) WHERE id = ?2",
            ids,
        )?;
        self.run("UPDATE causes SET joined = 1, folded_into = ?2 WHERE id = ?1 OR (joined AND folded_into = ?1)", ids)?;
        [from, to]
            .into_iter()
            .try_for_each(|cause| self.recount(cause))?;

        self.follow(from, to)
    }

    /// A finding has moved. Its status follows it, and a cause left empty leads to where it went.
    pub(super) fn follow(&self, from: &CauseId, to: &CauseId) -> Result<()> {
        let word = |cause: &CauseId| {
            let read = |row: &rusqlite::Row| {
                Ok((
                    row.get::<_, i64>("status_at")?,
                    json::<Status>(row, "status")?,
                    row.get::<_, String>("note")?,
                ))
            };
            first(
                &self.0,
                "SELECT * FROM causes WHERE id = ?",
                [cause.as_str()],
                read,
            )
        };
        // A step that was in no cause has no status to bring.
        let (Some(moved), Some(own)) = (word(from)?, word(to)?) else {
            return Ok(());
        };
        let (later, earlier) = if moved.0 > own.0 {
            (&moved, &own)
        } else {
            (&own, &moved)
        };
        self.run(
            "UPDATE causes SET status_at = ?, status = ?, note = ? WHERE id = ?",
            params![later.0, Json(&later.1), later.2, to.as_str()],
        )?;
        if earlier.0 > 0 && earlier.0 != later.0 {
            self.log(
                to,
                &format!(
                    "a finding came from {}: {} stands over the earlier {}",
                    from.short(),
                    later.1,
                    describe(earlier.1, &earlier.2)
                ),
            )?;
        }
        // What it only counted can't be sorted into the new causes.
        self.run(
            "UPDATE causes SET folded_into = ?, dropped = 0 WHERE id = ? AND kept = 0",
            [to.as_str(), from.as_str()],
        )
        .map(drop)
    }

    /// A new finding reopens its cause, and the same cause on any older compiler, if that was marked `fixed`. Gives its cause's status.
    pub(super) fn reopen_if_fixed(&self, key: &CauseKey, status: Status) -> Result<Status> {
        let read = |row: &rusqlite::Row| {
            Ok((json::<CauseKey>(row, "key")?, row.get::<_, String>("note")?))
        };
        for (fixed, note) in rows(
            &self.0,
            r#"SELECT key, note FROM causes WHERE status = '"fixed"'"#,
            [],
            read,
        )? {
            let same = CauseKey {
                versions: key.versions.clone(),
                ..fixed.clone()
            } == *key;
            if same && key.release() >= fixed.release() {
                self.log(
                    &fixed.id(),
                    &format!("found again on {} {}", key.family, key.versions[0]),
                )?;
                self.mark(&Mark {
                    cause: fixed.id(),
                    status: Status::Open,
                    note,
                })?;
                self.run(
                    "UPDATE causes SET seen = 0 WHERE id = ?",
                    [fixed.id().as_str()],
                )?;
            }
        }
        Ok(if status == Status::Fixed {
            Status::Open
        } else {
            status
        })
    }

    pub fn mark(&self, mark: &Mark) -> Result<()> {
        let text = format!("marked {}", describe(mark.status, &mark.note));
        let values = params![
            mark.cause.as_str(),
            now(),
            text,
            Json(&mark.status),
            mark.note
        ];
        self.run(
            "UPDATE causes SET status_at = ?2, status = ?4, note = ?5, seen = 1 WHERE id = ?1",
            values,
        )?;
        self.run(
            "INSERT OR REPLACE INTO marks SELECT id, ?2, ?4, ?5, ?3 FROM findings WHERE cause = ?1",
            values,
        )?;
        self.run("INSERT OR IGNORE INTO log VALUES (?, ?, ?)", &values[..3])?;
        self.touch()
    }

    pub fn mark_seen(&self, cause: &CauseId) -> Result<()> {
        self.run("UPDATE causes SET seen = 1 WHERE id = ?", [cause.as_str()])?;
        self.touch()
    }

    pub(super) fn log(&self, cause: &CauseId, text: &str) -> Result<()> {
        self.run(
            "INSERT OR IGNORE INTO log VALUES (?, ?, ?)",
            params![cause.as_str(), now(), text],
        )?;
        self.touch()
    }
}

fn describe(status: Status, note: &str) -> String {
    if note.is_empty() {
        status.to_string()
    } else {
        format!("{status}: {note}")
    }
}

fn cause(row: &rusqlite::Row) -> rusqlite::Result<Cause> {
    Ok(Cause {
        id: id(row, "id")?,
        key: json(row, "key")?,
        status: json(row, "status")?,
        note: row.get("note")?,
        findings: row.get::<_, i64>("findings")? as u64,
        is_new: !row.get::<_, bool>("seen")?,
        is_real: row.get("real")?,
        is_generated: row.get("generated")?,
        found_at: time(row, "found_at")?,
        best: id(row, "best")?,
        builds: row.get("builds")?,
        gap: row.get("gap")?,
        percent: row.get("percent")?,
        source_bytes: row.get::<_, i64>("source_bytes")? as u64,
        merit: row.get("merit")?,
        validity: json(row, "validity")?,
        is_reduced: row.get("reduced")?,
        recheck: json(row, "recheck")?,
        author: author(row)?,
        discount: 0.0,
    })
}

fn unfold(db: &Connection, id: &CauseId) -> Result<Option<Cause>> {
    let sql = format!(
        "WITH RECURSIVE way(id) AS (SELECT ? UNION SELECT folded_into FROM causes JOIN way USING (id)) {SELECT} WHERE c.id IN way"
    );
    first(db, &sql, [id.as_str()], cause)
}

impl Store {
    /// What an engineer would read first comes first.
    pub fn causes(&self) -> Result<Vec<Cause>> {
        let mut causes = self.read(|db| rows(db, SELECT, [], cause))?;
        Cause::rank_all(&mut causes);
        Ok(causes)
    }

    /// The cause, or the one that it was folded into.
    pub fn cause(&self, id: &CauseId) -> Result<Cause> {
        self.read(|db| unfold(db, id)?.with_context(|| format!("the workspace has no cause {id}")))
    }

    /// The culprit of each cause that has one.
    pub fn culprits(&self) -> Result<Vec<(Family, Culprit)>> {
        let read = |row: &rusqlite::Row| {
            Ok((
                json::<CauseKey>(row, "key")?.family,
                json::<Option<Explanation>>(row, "explanation")?,
            ))
        };
        let best = self.read(|db| {
            rows(
                db,
                "SELECT key, explanation FROM causes JOIN findings ON findings.id = best",
                [],
                read,
            )
        })?;
        Ok(best
            .into_iter()
            .filter_map(|(family, explanation)| Some((family, explanation?.culprit()?.clone())))
            .collect())
    }

    /// Each generator with each cause in which it has a finding that is not undefined, and whether that has a culprit or a crash's title.
    pub fn causes_by_generator(&self) -> Result<Vec<(GeneratorId, CauseId, bool)>> {
        let sql = r#"SELECT generator, cause, key FROM (SELECT DISTINCT generator, cause FROM findings WHERE generator != 'scan' AND validity != '"undefined"') JOIN causes ON causes.id = cause"#;
        let read = |row: &rusqlite::Row| {
            let key: CauseKey = json(row, "key")?;
            Ok((
                GeneratorId::from_record(row.get("generator")?),
                id(row, "cause")?,
                key.is_known(),
            ))
        };
        self.read(|db| rows(db, sql, [], read))
    }

    pub fn cause_count(&self) -> Result<u64> {
        self.read(|db| {
            Ok(first(db, "SELECT count(best) FROM causes", [], |row| {
                row.get::<_, i64>(0)
            })?
            .unwrap_or(0) as u64)
        })
    }

    pub fn log(&self, cause: &CauseId) -> Result<Vec<LogEntry>> {
        let read = |row: &rusqlite::Row| {
            Ok(LogEntry {
                at: time(row, "at")?,
                text: row.get("text")?,
            })
        };
        self.read(|db| {
            rows(
                db,
                "SELECT at, text FROM log WHERE cause = ? ORDER BY at, text",
                [cause.as_str()],
                read,
            )
        })
    }
}
