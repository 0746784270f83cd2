//! Reads findings. `filing` stores them, and `reduction` stores where a reduction has led.

mod filing;
mod reduction;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, Params, Row, params};

pub use filing::{Filed, KEPT_PER_CAUSE, Keep};

use super::record::Stored;
use super::{Store, programs, sql};
use crate::domain::{
    AnyId, Author, CauseId, Commit, Explanation, Finding, FindingId, FindingRow, History,
    Judgement, Problem, ProgramId, Validation,
};
use crate::toolchain::intended;

impl Store {
    pub fn finding(&self, id: &FindingId) -> Result<Finding> {
        let mut found = self
            .read(|db| finding(db, id))?
            .with_context(|| format!("the workspace has no finding {id}"))?;

        found.intended = intended::find(&self.intentions, &found).cloned();
        Ok(found)
    }

    /// What a list shows of each of a cause's findings, the best first.
    pub fn findings_of(&self, cause: &CauseId) -> Result<Vec<FindingRow>> {
        let query = "
            SELECT id, builds, gap, percent, source_bytes, validity, generator
            FROM findings
            WHERE cause = ?
            ORDER BY merit DESC, id";
        let read = |row: &Row| {
            Ok(FindingRow {
                id: sql::id(row, "id")?,
                builds: row.get("builds")?,
                gap: row.get("gap")?,
                percent: row.get("percent")?,
                source_bytes: row.get::<_, i64>("source_bytes")? as u64,
                validity: sql::json(row, "validity")?,
                author: sql::author(row)?,
            })
        };

        self.read(|db| sql::rows(db, query, [cause.as_str()], read))
    }

    /// Every finding of the inbox, in the order in which to date them.
    ///
    /// The causes that have a status go first, so that their new rows get it before anything else
    /// is found there. A cause's best goes last, since an emptied cause leads to where its last
    /// finding went.
    pub fn order_of_dating(&self) -> Result<Vec<FindingId>> {
        let query = "
            SELECT findings.id
            FROM causes
            JOIN findings AS best ON best.id = causes.best
            JOIN findings ON findings.cause = causes.id
            ORDER BY status_at > 0 DESC, best.merit DESC, causes.id, findings.merit, findings.id DESC";
        self.read(|db| sql::rows(db, query, [], |row| sql::id(row, "id")))
    }

    /// The program's findings, the best first, and then its steps.
    pub fn judged(&self, program: &ProgramId) -> Result<Vec<Finding>> {
        let query = "SELECT id FROM findings WHERE program = ? ORDER BY cause IS NULL, merit DESC";
        self.load_findings(query, [program.as_str()])
    }

    /// The findings of a cause that a scan found in whole files, the largest gap first.
    pub fn real_findings(&self, cause: &CauseId, most: u32) -> Result<Vec<Finding>> {
        let query = "
            SELECT findings.id
            FROM findings
            JOIN programs ON programs.id = findings.program
            WHERE cause = ? AND generator = ? AND parent IS NULL
            ORDER BY gap DESC, findings.id
            LIMIT ?";
        let real_code = Author::RealCode.to_record();
        self.load_findings(query, params![cause.as_str(), real_code, most])
    }

    /// Loads the findings whose ids `query` selects.
    fn load_findings(&self, query: &str, values: impl Params) -> Result<Vec<Finding>> {
        let ids = self.read(|db| sql::rows(db, query, values, |row| sql::id(row, "id")))?;
        ids.iter().map(|id| self.finding(id)).collect()
    }

    /// Every build and context that a stored finding has.
    pub fn commands(&self) -> Result<Vec<Vec<String>>> {
        let query = "SELECT words FROM commands";
        self.read(|db| sql::rows(db, query, [], |row| sql::json(row, "words")))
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
            several => {
                let examples = several.join(" and ");
                bail!(Problem::new(
                    format!("more than one id starts with `{typed}`, such as {examples}"),
                    "give more of it"
                ))
            }
        }
    }

    /// Two ids at most, which is enough to tell whether there is just one.
    fn ids_starting(&self, table: &str, start: &str) -> Result<Vec<String>> {
        // `~` sorts after every character of an id, and a range can use the index.
        let query = format!("SELECT id FROM {table} WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2");
        self.read(|db| sql::rows(db, &query, [start], |row| row.get(0)))
    }
}

/// Loads a whole finding or step, with its program and both objects. `None` if it is not stored.
///
/// It takes a connection, so that a transaction can call it and see its own changes.
pub(super) fn finding(db: &Connection, id: &FindingId) -> Result<Option<Finding>> {
    let query = "SELECT * FROM findings WHERE id = ?";
    let Some(stored) = sql::first(db, query, [id.as_str()], StoredFinding::read)? else {
        return Ok(None);
    };

    let mut judgement = stored.judgement;
    let [suspect_hash, reference_hash] = &stored.object_hashes;
    judgement.suspect.artifact.bytes = programs::blob(db, suspect_hash)?.into();
    judgement.reference.artifact.bytes = programs::blob(db, reference_hash)?.into();

    let mut finding = Finding {
        validation: stored.validation,
        explanation: stored.explanation,
        history: stored.history,
        commit: stored.commit,
        is_reduced: stored.is_reduced,
        ..Finding::new(programs::program(db, &stored.program)?, judgement)
    };
    finding.joined = stored.cause.filter(|cause| *cause != finding.key().id());
    Ok(Some(finding))
}

/// A row of `findings`, which only names its program and its objects.
struct StoredFinding {
    judgement: Judgement,
    /// The suspect's, and then the reference's.
    object_hashes: [String; 2],
    is_reduced: bool,
    /// `None` for a step.
    cause: Option<CauseId>,
    program: ProgramId,
    validation: Validation,
    explanation: Option<Explanation>,
    history: Option<History>,
    commit: Option<Commit>,
}

impl StoredFinding {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            judgement: sql::json(row, "judgement")?,
            object_hashes: sql::json(row, "objects")?,
            is_reduced: row.get("reduced")?,
            cause: row.get::<_, Option<String>>("cause")?.map(CauseId::from),
            program: sql::id(row, "program")?,
            validation: sql::json(row, "validation")?,
            explanation: sql::json(row, "explanation")?,
            history: sql::json(row, "history")?,
            commit: sql::json(row, "bisected")?,
        })
    }
}
