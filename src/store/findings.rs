use anyhow::{Context, Result, bail};
use rusqlite::{Connection, params};

use super::record::Stored;
use super::sql::{Json, author, first, id, json, now, rows};
use super::{Store, Writer, programs};
use crate::domain::{
    AnyId, Author, CauseId, Finding, FindingId, FindingRow, Judgement, Problem, ProgramId, Recheck,
    Status,
};

/// Past this, a cause counts new findings and keeps only those better than its best.
pub const KEPT_PER_CAUSE: u64 = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// The user asked for it.
    Always,
    IfRoom,
    /// Like `Always`, but one that is there stays as it is.
    IfNew,
    /// Only as a step of its chain, with no place in the inbox.
    AsStep,
}

/// What became of a finding that was given to the store.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Filed {
    /// It was not stored before.
    pub is_new: bool,
    pub is_kept: bool,
    pub is_best: bool,
    pub opened_cause: bool,
    pub status: Status,
}

impl Writer<'_> {
    /// Stores a finding or a step. Of one that is there already, it stores what triage has learnt.
    pub fn put_finding(&self, finding: &Finding, keep: Keep) -> Result<Filed> {
        let id = finding.id();
        if let Some(mut stored) = self::finding(&self.0, &id)? {
            let before = stored.clone();
            // What was learnt at the end of a reduction stands over what another knows on its way, or by another way.
            let stands =
                stored.is_reduced && (!finding.is_reduced || finding.key() != stored.key());
            if !stands && matches!(keep, Keep::Always | Keep::IfRoom) {
                stored.is_reduced |= finding.is_reduced;
                stored.explanation = finding.explanation.clone().or(stored.explanation);
                if finding.validation != Default::default() {
                    stored.validation = finding.validation.clone();
                }
            }
            return if stored == before {
                Ok(Filed {
                    is_kept: true,
                    ..Filed::default()
                })
            } else {
                self.revise(&before, &stored)
            };
        }
        let mut filed = Filed {
            is_new: true,
            is_kept: true,
            ..Filed::default()
        };
        let cause = (finding.is_found() && keep != Keep::AsStep)
            .then(|| self.home(&finding.key()))
            .transpose()?;
        if let Some(cause) = &cause {
            let standing = self.standing(cause)?;
            (filed.opened_cause, filed.status) = (
                standing.kept == 0,
                self.reopen_if_fixed(&finding.key(), standing.status)?,
            );
            filed.is_best = standing
                .best_merit
                .is_none_or(|best| finding.merit() > best);
            // Each generator that finds a cause leaves a finding there, which is how they are compared.
            let has_its_like = || {
                first(
                    &self.0,
                    "SELECT 1 FROM findings WHERE cause = ? AND generator IS ?",
                    params![cause.as_str(), finding.program.origin.author.to_record()],
                    |_| Ok(()),
                )
            };
            if keep == Keep::IfRoom
                && standing.kept >= KEPT_PER_CAUSE
                && !filed.is_best
                && has_its_like()?.is_some()
            {
                self.run(
                    "UPDATE causes SET dropped = dropped + 1 WHERE id = ?",
                    [cause.as_str()],
                )?;
                self.touch()?;
                return Ok(Filed {
                    is_kept: false,
                    ..filed
                });
            }
        }
        self.insert(&id, finding, cause.as_ref())?;
        cause.map_or_else(|| self.touch(), |cause| self.recount(&cause))?;
        Ok(filed)
    }

    fn insert(&self, id: &FindingId, finding: &Finding, cause: Option<&CauseId>) -> Result<()> {
        self.put_program(&finding.program)?;
        for words in finding.commands() {
            self.run(
                "INSERT OR IGNORE INTO commands VALUES (?)",
                [Json(&words.to_vec())],
            )?;
        }

        let judgement = &finding.judgement;
        let artifacts = [
            self.put_blob(&judgement.suspect.artifact.bytes)?,
            self.put_blob(&judgement.reference.artifact.bytes)?,
        ];

        // The last four columns are only filled in here. `put_derived` gives them their values.
        let sql = "INSERT INTO findings (
                id, program, cause, found_at, reduced, objects, validation, explanation, judgement,
                merit, source_bytes, builds, validity)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, '', '')";
        let program = finding.program.id();
        let values = params![
            id.as_str(),
            program.as_str(),
            cause.map(CauseId::as_str),
            now(),
            finding.is_reduced,
            Json(&artifacts),
            Json(&finding.validation),
            Json(&finding.explanation),
            Json(judgement),
        ];
        self.run(sql, values)?;
        self.put_derived(id, finding)
    }

    /// A finding moves to another cause when triage learns its culprit.
    fn revise(&self, before: &Finding, after: &Finding) -> Result<Filed> {
        let id = after.id();
        self.run(
            "UPDATE findings SET validation = ?, explanation = ?, reduced = ? WHERE id = ?",
            params![
                Json(&after.validation),
                Json(&after.explanation),
                after.is_reduced,
                id.as_str()
            ],
        )?;
        self.put_derived(&id, after)?;

        if !after.is_found() {
            return self.touch().map(|()| Filed {
                is_kept: true,
                ..Filed::default()
            });
        }
        let from = before.cause();
        let to = before
            .joined
            .clone()
            .filter(|_| before.key() == after.key())
            .map_or_else(|| self.home(&after.key()), Ok)?;
        let opened_cause = self.standing(&to)?.kept == 0;
        self.shift(&after.id(), &from, &to)?;
        let standing = self.standing(&to)?;
        let status = if from == to {
            standing.status
        } else {
            self.reopen_if_fixed(&after.key(), standing.status)?
        };
        let is_best = standing
            .best_merit
            .is_some_and(|best| after.merit() >= best);
        Ok(Filed {
            is_new: false,
            is_kept: true,
            is_best,
            opened_cause,
            status,
        })
    }

    pub(super) fn shift(&self, finding: &FindingId, from: &CauseId, to: &CauseId) -> Result<()> {
        self.run(
            "UPDATE findings SET cause = ? WHERE id = ?",
            [to.as_str(), finding.as_str()],
        )?;
        self.recount(to)?;
        if from == to {
            Ok(())
        } else {
            self.recount(from).and_then(|()| self.follow(from, to))
        }
    }

    /// Takes a step that a reduction has gone on from out of the inbox. It stays in its chain.
    pub fn demote(&self, step: &Finding) -> Result<()> {
        let Some(stored) = finding(&self.0, &step.id())?.filter(|stored| !stored.is_reduced) else {
            return Ok(());
        };
        self.run(
            "UPDATE findings SET cause = NULL WHERE id = ?",
            [step.id().as_str()],
        )?;
        self.recount(&stored.cause())
    }

    /// Stores where a reduction has led, and what it has learnt of its start on the way.
    pub fn put_reduction(&self, start: &Finding, result: &Finding) -> Result<Filed> {
        let filed = self.put_finding(result, Keep::Always)?;

        if start.id() != result.id() {
            self.put_finding(start, Keep::Always)?;
            self.join(start, result)?;
        }
        Ok(filed)
    }

    /// Sets the causes right after a reduction has led from `start` to `result`, both of which are stored.
    fn join(&self, start: &Finding, result: &Finding) -> Result<()> {
        let (Some(start), Some(stored)) = (
            finding(&self.0, &start.id())?,
            finding(&self.0, &result.id())?,
        ) else {
            return Ok(());
        };
        match (start.cause(), stored.cause()) {
            (from, to) if from == to => Ok(()),
            // Another cause was reduced to this very program before.
            (from, to) if stored.key() != result.key() && start.key() == result.key() => {
                self.log(
                    &to,
                    &format!(
                        "joined with {}, which reduces to the same program",
                        from.short()
                    ),
                )?;
                self.fold(&from, &to)
            }
            // A shape changes as a program shrinks, and that makes no new cause.
            (own, other) if start.culprit().is_none() && stored.culprit().is_none() => {
                self.shift(&stored.id(), &other, &own)
            }
            _ => Ok(()),
        }
    }

    pub fn note_recheck(&self, finding: &Finding, recheck: Recheck, words: &str) -> Result<()> {
        self.run(
            "UPDATE findings SET recheck = ? WHERE id = ?",
            params![Json(&recheck), finding.id().as_str()],
        )?;
        self.log(
            &finding.cause(),
            &format!("re-ran {}: {words}", finding.id().short()),
        )
    }
}

pub(super) fn finding(db: &Connection, id: &FindingId) -> Result<Option<Finding>> {
    let read = |row: &rusqlite::Row| {
        let judged = (
            json::<Judgement>(row, "judgement")?,
            json::<[String; 2]>(row, "objects")?,
        );
        let filed = (
            row.get("reduced")?,
            row.get::<_, Option<String>>("cause")?.map(CauseId::from),
        );
        Ok((
            super::sql::id::<ProgramId>(row, "program")?,
            judged,
            json(row, "validation")?,
            json(row, "explanation")?,
            filed,
        ))
    };
    let Some((program, (mut judgement, objects), validation, explanation, (is_reduced, cause))) =
        first(
            db,
            "SELECT * FROM findings WHERE id = ?",
            [id.as_str()],
            read,
        )?
    else {
        return Ok(None);
    };
    judgement.suspect.artifact.bytes = programs::blob(db, &objects[0])?.into();
    judgement.reference.artifact.bytes = programs::blob(db, &objects[1])?.into();
    let finding = Finding {
        validation,
        explanation,
        is_reduced,
        ..Finding::new(programs::program(db, &program)?, judgement)
    };
    Ok(Some(Finding {
        joined: cause.filter(|cause| *cause != finding.key().id()),
        ..finding
    }))
}

impl Store {
    pub fn finding(&self, id: &FindingId) -> Result<Finding> {
        self.read(|db| {
            finding(db, id)?.with_context(|| format!("the workspace has no finding {id}"))
        })
    }

    /// The best first.
    pub fn findings_of(&self, cause: &CauseId) -> Result<Vec<FindingRow>> {
        let sql = "SELECT id, builds, gap, percent, source_bytes, validity, generator FROM findings WHERE cause = ? ORDER BY merit DESC, id";
        let read = |row: &rusqlite::Row| {
            Ok(FindingRow {
                id: id(row, "id")?,
                builds: row.get("builds")?,
                gap: row.get("gap")?,
                percent: row.get("percent")?,
                source_bytes: row.get::<_, i64>("source_bytes")? as u64,
                validity: json(row, "validity")?,
                author: author(row)?,
            })
        };
        self.read(|db| rows(db, sql, [cause.as_str()], read))
    }

    /// The program's findings, the best first, and then its steps.
    pub fn judged(&self, program: &ProgramId) -> Result<Vec<Finding>> {
        let sql = "SELECT id FROM findings WHERE program = ? ORDER BY cause IS NULL, merit DESC";
        self.read(|db| rows(db, sql, [program.as_str()], |row| id(row, "id")))?
            .iter()
            .map(|id| self.finding(id))
            .collect()
    }

    /// Those that a scan found in whole files, the largest gap first.
    pub fn real_findings(&self, cause: &CauseId, most: u32) -> Result<Vec<Finding>> {
        let sql = "SELECT f.id FROM findings f JOIN programs p ON p.id = program
            WHERE cause = ? AND generator = ? AND parent IS NULL ORDER BY gap DESC, f.id LIMIT ?";
        let ids = self.read(|db| {
            rows(
                db,
                sql,
                params![cause.as_str(), Author::RealCode.to_record(), most],
                |row| id(row, "id"),
            )
        })?;
        ids.iter().map(|id| self.finding(id)).collect()
    }

    /// Every build and context that a stored finding has.
    pub fn commands(&self) -> Result<Vec<Vec<String>>> {
        self.read(|db| {
            rows(db, "SELECT words FROM commands", [], |row| {
                json(row, "words")
            })
        })
    }

    /// The whole id of the one cause, finding or program whose id starts with `typed`.
    pub fn complete(&self, typed: &str) -> Result<AnyId> {
        let ids = match AnyId::parse(typed) {
            Some(AnyId::Cause(start)) => self.ids_starting("causes", start.as_str())?,
            Some(AnyId::Finding(start)) => self.ids_starting("findings", start.as_str())?,
            Some(AnyId::Program(start)) => self.ids_starting("programs", start.as_str())?,
            None => Vec::new(),
        };

        let typed = typed.trim().to_lowercase();
        match &ids[..] {
            [id] => AnyId::parse(id).with_context(|| format!("the id {id} is damaged")),
            [] => bail!(Problem::new(
                format!("nothing in {} has the id `{typed}`", self.dir.display()),
                "`bloathound list` shows the ids"
            )),
            _ => bail!(Problem::new(
                format!(
                    "more than one id starts with `{typed}`, such as {}",
                    ids.join(" and ")
                ),
                "give more of it"
            )),
        }
    }

    /// Two at most, which is enough to tell whether there is just one.
    fn ids_starting(&self, table: &str, start: &str) -> Result<Vec<String>> {
        let sql = format!("SELECT id FROM {table} WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2");
        self.read(|db| rows(db, &sql, [start], |row| row.get(0)))
    }
}
