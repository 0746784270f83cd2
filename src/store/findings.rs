use anyhow::{Context, Result, bail};
use rusqlite::{Connection, params};

use super::{Json, Store, Writer, first, id, json, now, programs, rows};
use crate::domain::{
    CauseId, Finding, FindingId, Judgement, Problem, ProgramId, Recheck, Status, Validity,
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
                    params![cause.as_str(), finding.program.origin.row()],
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
        self.put_program(&finding.program)?;
        let judgement = &finding.judgement;
        for words in finding.commands() {
            self.run("INSERT OR IGNORE INTO commands VALUES (?)", [Json(words)])?;
        }
        let objects = [
            self.put_blob(&judgement.suspect.object)?,
            self.put_blob(&judgement.reference.object)?,
        ];
        self.run(
            "INSERT INTO findings (id, program, cause, found_at, merit, gap, percent, source_bytes, builds, validity, generator, reduced, objects, validation, explanation, judgement)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id.as_str(), finding.program.id().as_str(), cause.as_ref().map(CauseId::as_str), now(), finding.merit(), judgement.gap(), judgement.percent(),
                finding.program.source().len() as i64, finding.builds_label(), Json(finding.validation.validity), finding.program.origin.row(), finding.is_reduced, Json(objects), Json(&finding.validation), Json(&finding.explanation), Json(judgement)
            ],
        )?;
        cause.map_or_else(|| self.touch(), |cause| self.recount(&cause))?;
        Ok(filed)
    }

    /// A finding moves to another cause when triage learns its culprit.
    fn revise(&self, before: &Finding, after: &Finding) -> Result<Filed> {
        self.run(
            "UPDATE findings SET merit = ?, validity = ?, validation = ?, explanation = ?, reduced = ? WHERE id = ?",
            params![
                after.merit(),
                Json(after.validation.validity),
                Json(&after.validation),
                Json(&after.explanation),
                after.is_reduced,
                after.id().as_str()
            ],
        )?;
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

    fn shift(&self, finding: &FindingId, from: &CauseId, to: &CauseId) -> Result<()> {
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

    /// Sets the causes right after a reduction has led from `start` to `result`, both of which are stored.
    pub fn join(&self, start: &Finding, result: &Finding) -> Result<()> {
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
            params![Json(recheck), finding.id().as_str()],
        )?;
        self.log(
            &finding.cause(),
            &format!("re-ran {}: {words}", finding.id().short()),
        )
    }
}

fn finding(db: &Connection, id: &FindingId) -> Result<Option<Finding>> {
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
            super::id::<ProgramId>(row, "program")?,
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
    judgement.suspect.object = programs::blob(db, &objects[0])?.into();
    judgement.reference.object = programs::blob(db, &objects[1])?.into();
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

    /// Those that a scan found in whole files, the largest gap first.
    pub fn real_findings(&self, cause: &CauseId, most: u32) -> Result<Vec<Finding>> {
        let sql = "SELECT f.id FROM findings f JOIN programs p ON p.id = program
            WHERE cause = ? AND generator = ? AND parent IS NULL ORDER BY gap DESC, f.id LIMIT ?";
        let ids = self.read(|db| {
            rows(
                db,
                sql,
                params![cause.as_str(), crate::domain::Origin::SCAN, most],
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

    /// The whole id that starts with `prefix`, among causes, findings and programs.
    pub fn complete(&self, prefix: &str) -> Result<String> {
        let prefix = &prefix.trim().to_lowercase();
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
                format!(
                    "more than one id starts with `{prefix}`, such as {}",
                    found.join(" and ")
                ),
                "give more of it"
            )),
            _ => bail!(Problem::new(
                format!("nothing in {} has the id `{prefix}`", self.dir.display()),
                "`bloathound list` shows the ids"
            )),
        }
    }
}
