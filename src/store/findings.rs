use anyhow::{Context, Result, bail};
use rusqlite::{Connection, params};

use super::{Json, Store, Writer, first, id, json, now, programs, rows};
use crate::domain::{CauseId, Finding, FindingId, Judgement, Problem, ProgramId, Recheck, Status, Validity};

/// Past this, a cause counts new findings and keeps only those better than its best.
pub const KEPT_PER_CAUSE: u64 = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// The user asked for it.
    Always,
    IfRoom,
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

/// A finding as a list shows it.
#[derive(Debug, Clone, PartialEq)]
pub struct FindingRow {
    pub id: FindingId,
    pub builds: String,
    pub gap: Option<i64>,
    pub percent: Option<f64>,
    pub source_bytes: u64,
    pub validity: Validity,
    pub generator: Option<String>,
}

impl Writer<'_> {
    /// Stores a finding or a step. Of one that is there already, it stores what triage has learnt.
    pub fn put_finding(&self, finding: &Finding, keep: Keep) -> Result<Filed> {
        let id = finding.id();
        if let Some(mut stored) = self::finding(&self.0, &id)? {
            let before = stored.clone();
            stored.explanation = finding.explanation.clone().or(stored.explanation);
            if finding.validation != Default::default() {
                stored.validation = finding.validation.clone();
            }
            return if stored == before {
                Ok(Filed { is_kept: true, ..Filed::default() })
            } else {
                self.revise(&before, &stored)
            };
        }
        let mut filed = Filed { is_new: true, is_kept: true, ..Filed::default() };
        let cause = finding.is_found().then(|| finding.key().id());
        if let Some(cause) = &cause {
            let standing = self.enter(&finding.key())?;
            (filed.opened_cause, filed.status) =
                (standing.kept == 0, self.reopen_if_fixed(&finding.key(), standing.status)?);
            filed.is_best = standing.best_merit.is_none_or(|best| finding.merit() > best);
            if keep == Keep::IfRoom && standing.kept >= KEPT_PER_CAUSE && !filed.is_best {
                self.run("UPDATE causes SET dropped = dropped + 1 WHERE id = ?", [cause.as_str()])?;
                self.touch()?;
                return Ok(Filed { is_kept: false, ..filed });
            }
        }
        self.put_program(&finding.program)?;
        let judgement = &finding.judgement;
        for words in finding.commands() {
            self.run("INSERT OR IGNORE INTO commands VALUES (?)", [Json(words)])?;
        }
        let objects = [self.put_blob(&judgement.suspect.object)?, self.put_blob(&judgement.reference.object)?];
        self.run(
            "INSERT INTO findings (id, program, cause, found_at, merit, gap, percent, source_bytes, builds, validity, generator, objects, validation, explanation, judgement)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id.as_str(), finding.program.id().as_str(), cause.as_ref().map(CauseId::as_str), now(), finding.merit(), judgement.gap(), judgement.percent(),
                finding.program.source().len() as i64, finding.builds_label(), Json(finding.validation.validity), finding.program.origin.generator,
                Json(objects), Json(&finding.validation), Json(&finding.explanation), Json(judgement)
            ],
        )?;
        cause.map_or_else(|| self.touch(), |cause| self.recount(&cause, 1))?;
        Ok(filed)
    }

    /// A finding moves to another cause when triage learns its culprit.
    fn revise(&self, before: &Finding, after: &Finding) -> Result<Filed> {
        let mut filed = Filed { is_kept: true, ..Filed::default() };
        let (from, to) = (before.key().id(), after.key().id());
        self.run(
            "UPDATE findings SET cause = ?, merit = ?, validity = ?, validation = ?, explanation = ? WHERE id = ?",
            params![
                after.is_found().then_some(to.as_str()),
                after.merit(),
                Json(after.validation.validity),
                Json(&after.validation),
                Json(&after.explanation),
                after.id().as_str()
            ],
        )?;
        if !after.is_found() {
            self.touch()?;
        } else if from == to {
            self.recount(&to, 0)?;
            filed.is_best = self.enter(&after.key())?.best_merit.is_some_and(|best| after.merit() >= best);
        } else {
            let standing = self.enter(&after.key())?;
            (filed.opened_cause, filed.is_best) =
                (standing.kept == 0, standing.best_merit.is_none_or(|best| after.merit() > best));
            self.recount(&to, 1)?;
            self.recount(&from, -1)?;
            self.follow(&from, &to)?;
            filed.status = self.reopen_if_fixed(&after.key(), self.enter(&after.key())?.status)?;
        }
        Ok(filed)
    }

    pub fn note_recheck(&self, finding: &Finding, recheck: Recheck, words: &str) -> Result<()> {
        self.run("UPDATE findings SET recheck = ? WHERE id = ?", params![Json(recheck), finding.id().as_str()])?;
        self.log(&finding.key().id(), &format!("re-ran {}: {words}", finding.id().short()))
    }
}

fn finding(db: &Connection, id: &FindingId) -> Result<Option<Finding>> {
    let read = |row: &rusqlite::Row| {
        let judged = (json::<Judgement>(row, "judgement")?, json::<[String; 2]>(row, "objects")?);
        Ok((super::id::<ProgramId>(row, "program")?, judged, json(row, "validation")?, json(row, "explanation")?))
    };
    let Some((program, (mut judgement, objects), validation, explanation)) =
        first(db, "SELECT * FROM findings WHERE id = ?", [id.as_str()], read)?
    else {
        return Ok(None);
    };
    judgement.suspect.object = programs::blob(db, &objects[0])?.into();
    judgement.reference.object = programs::blob(db, &objects[1])?.into();
    Ok(Some(Finding { program: programs::program(db, &program)?, judgement, validation, explanation }))
}

impl Store {
    pub fn finding(&self, id: &FindingId) -> Result<Finding> {
        self.read(|db| finding(db, id)?.with_context(|| format!("the workspace has no finding {id}")))
    }

    /// The best first.
    pub fn findings_of(&self, cause: &CauseId) -> Result<Vec<FindingRow>> {
        let sql = "SELECT id, builds, gap, percent, source_bytes, validity, generator FROM findings WHERE cause = ? ORDER BY merit DESC";
        let read = |row: &rusqlite::Row| {
            Ok(FindingRow {
                id: id(row, "id")?,
                builds: row.get("builds")?,
                gap: row.get("gap")?,
                percent: row.get("percent")?,
                source_bytes: row.get::<_, i64>("source_bytes")? as u64,
                validity: json(row, "validity")?,
                generator: row.get("generator")?,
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

    /// Every build and context that a stored finding has.
    pub fn commands(&self) -> Result<Vec<Vec<String>>> {
        self.read(|db| rows(db, "SELECT words FROM commands", [], |row| json(row, "words")))
    }

    /// The whole id that starts with `prefix`, among causes, findings and programs.
    pub fn complete(&self, prefix: &str) -> Result<String> {
        let table = match prefix.chars().next() {
            Some(CauseId::LETTER) => "causes",
            Some(ProgramId::LETTER) => "programs",
            _ => "findings",
        };
        let sql = format!("SELECT id FROM {table} WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2");
        let mut found: Vec<String> = self.read(|db| rows(db, &sql, [prefix], |row| row.get(0)))?;
        match found.len() {
            1 if !prefix.is_empty() => Ok(found.remove(0)),
            2.. => bail!(Problem::new(
                format!("more than one id starts with `{prefix}`, such as {}", found.join(" and ")),
                "give more of it"
            )),
            _ => bail!(Problem::new(
                format!("nothing in {} has the id `{prefix}`", self.dir.display()),
                "`bloathound list` shows the ids"
            )),
        }
    }
}
