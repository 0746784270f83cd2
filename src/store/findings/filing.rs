//! Stores a finding in its cause, and later what triage learns about it.

use anyhow::Result;
use rusqlite::{named_params, params};

use crate::domain::{CauseId, Explanation, Finding, FindingId, Recheck, Status, Validation};
use crate::store::Writer;
use crate::store::record::Stored;
use crate::store::sql::{self, Json};

/// Past this, a cause counts new findings and keeps only those better than its best.
pub const KEPT_PER_CAUSE: u64 = 200;

/// On what terms a finding is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// Even if its cause is full, since the user asked for it.
    Always,
    /// If its cause is full, it may be only counted. See [`KEPT_PER_CAUSE`].
    IfRoom,
    /// Like `Always`, but a finding that is stored already stays as it is.
    IfNew,
    /// Only as a step of its chain, with no place in the inbox.
    AsStep,
}

/// What became of a finding that was given to the store.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Filed {
    /// It was not stored before.
    pub is_new: bool,
    /// It is stored, and not only counted.
    pub is_kept: bool,
    /// It has just been filed as the best of its cause.
    pub is_best: bool,
    /// Its cause had no finding before it.
    pub opened_cause: bool,
    /// The status of its cause.
    pub status: Status,
}

impl Filed {
    /// It is stored, and no cause has changed.
    fn kept() -> Self {
        Self {
            is_kept: true,
            ..Self::default()
        }
    }
}

impl Writer<'_> {
    /// Stores a finding or a step. Of one that is there already, it stores what triage has learnt.
    pub fn put_finding(&self, finding: &Finding, keep: Keep) -> Result<Filed> {
        let id = finding.id();

        if let Some(stored) = super::finding(&self.0, &id)? {
            match keep {
                Keep::Always | Keep::IfRoom => self.update_finding(&stored, finding),
                Keep::IfNew | Keep::AsStep => Ok(Filed::kept()),
            }
        } else if finding.is_found() && keep != Keep::AsStep {
            self.add_finding(&id, finding, keep)
        } else {
            self.add_step(&id, finding)
        }
    }

    /// Stores what came of compiling a finding again, and logs it in these `words`.
    pub fn note_recheck(&self, finding: &Finding, recheck: Recheck, words: &str) -> Result<()> {
        let id = finding.id();
        self.run(
            "UPDATE findings SET recheck = ? WHERE id = ?",
            params![Json(&recheck), id.as_str()],
        )?;
        self.log(&finding.cause(), &format!("re-ran {}: {words}", id.short()))
    }

    fn add_step(&self, id: &FindingId, step: &Finding) -> Result<Filed> {
        self.insert_finding(id, step, None)?;
        self.raise_revision()?;

        Ok(Filed {
            is_new: true,
            ..Filed::kept()
        })
    }

    fn add_finding(&self, id: &FindingId, finding: &Finding, keep: Keep) -> Result<Filed> {
        let key = finding.key();
        let cause = self.home(&key)?;
        let state = self.cause_state(&cause)?;
        let status = self.reopen_if_fixed(finding, state.status)?;

        // Each generator that finds a cause leaves a finding there, even if the cause is full,
        // because that is how generators are compared.
        let is_best = state.best_merit.is_none_or(|best| finding.merit() > best);
        let has_no_room = keep == Keep::IfRoom && state.kept >= KEPT_PER_CAUSE;
        let is_dropped = has_no_room && !is_best && self.has_same_author(&cause, finding)?;

        if is_dropped {
            self.run(
                "UPDATE causes SET dropped = dropped + 1 WHERE id = ?",
                [cause.as_str()],
            )?;
            self.raise_revision()?;
        } else {
            self.insert_finding(id, finding, Some(&cause))?;
            self.recount(&cause)?;
        }

        Ok(Filed {
            is_new: true,
            is_kept: !is_dropped,
            is_best,
            opened_cause: state.kept == 0,
            status,
        })
    }

    /// Whether the cause already has a finding by the author of this one.
    fn has_same_author(&self, cause: &CauseId, finding: &Finding) -> Result<bool> {
        let query = "SELECT 1 FROM findings WHERE cause = ? AND generator IS ?";
        let author = finding.program.origin.author.to_record();

        let found = sql::first(&self.0, query, params![cause.as_str(), author], |_| Ok(()))?;
        Ok(found.is_some())
    }

    pub(super) fn insert_finding(
        &self,
        id: &FindingId,
        finding: &Finding,
        cause: Option<&CauseId>,
    ) -> Result<()> {
        // Each field is named, so that a new one can't be left unstored by mistake.
        let Finding {
            program,
            judgement,
            validation,
            explanation,
            history,
            commit,
            is_reduced,
            joined: _,
            intended: _,
        } = finding;

        self.put_program(program)?;
        for words in finding.commands() {
            self.run(
                "INSERT OR IGNORE INTO commands (words) VALUES (?)",
                [Json(&words.to_vec())],
            )?;
        }

        let object_hashes = [
            self.put_blob(&judgement.suspect.artifact.bytes)?,
            self.put_blob(&judgement.reference.artifact.bytes)?,
        ];

        // The last four columns can't be null, so they get placeholders until `put_derived`.
        let statement = "
            INSERT INTO findings (
                id, program, cause, found_at, reduced,
                objects, validation, explanation, history, bisected, judgement,
                merit, source_bytes, builds, validity
            ) VALUES (
                :id, :program, :cause, :found_at, :reduced,
                :objects, :validation, :explanation, :history, :bisected, :judgement,
                0, 0, '', ''
            )";
        let program = program.id();
        let values = named_params! {
            ":id": id.as_str(),
            ":program": program.as_str(),
            ":cause": cause.map(CauseId::as_str),
            ":found_at": sql::now(),
            ":reduced": is_reduced,
            ":objects": Json(&object_hashes),
            ":validation": Json(validation),
            ":explanation": Json(explanation),
            ":history": Json(history),
            ":bisected": Json(commit),
            ":judgement": Json(judgement),
        };
        self.run(statement, values)?;
        self.put_derived(id, finding)
    }

    /// Adds what triage has learnt about `incoming` to the same finding as it is `stored`.
    fn update_finding(&self, stored: &Finding, incoming: &Finding) -> Result<Filed> {
        let updated = with_triage_of(stored, incoming);
        if updated == *stored {
            return Ok(Filed::kept());
        }

        let id = updated.id();
        let statement = "
            UPDATE findings
            SET validation = :validation, explanation = :explanation, history = :history,
                bisected = :bisected, reduced = :reduced
            WHERE id = :id";
        let values = named_params! {
            ":id": id.as_str(),
            ":validation": Json(&updated.validation),
            ":explanation": Json(&updated.explanation),
            ":history": Json(&updated.history),
            ":bisected": Json(&updated.commit),
            ":reduced": updated.is_reduced,
        };
        self.run(statement, values)?;
        self.put_derived(&id, &updated)?;

        if updated.is_found() {
            self.refile(stored, &updated)
        } else {
            self.raise_revision()?;
            Ok(Filed::kept())
        }
    }

    /// Puts an updated finding in its cause, which is another one if triage has learnt its culprit
    /// or its date.
    fn refile(&self, before: &Finding, after: &Finding) -> Result<Filed> {
        let key = after.key();
        let from = before.cause();
        let to = match &before.joined {
            Some(joined) if before.key() == key => joined.clone(),
            _ => self.home(&key)?,
        };

        let opened_cause = self.cause_state(&to)?.kept == 0;
        self.shift(&after.id(), &from, &to)?;

        let state = self.cause_state(&to)?;
        let is_only_dated = before.key().reason == key.reason;
        if is_only_dated {
            // The user has read it, and nothing new has been found.
            self.pass_on_seen(&from, &to)?;
        }
        let status = if from == to || is_only_dated {
            state.status
        } else {
            self.reopen_if_fixed(after, state.status)?
        };

        Ok(Filed {
            is_new: false,
            is_kept: true,
            is_best: state.best_merit.is_some_and(|best| after.merit() >= best),
            opened_cause,
            status,
        })
    }
}

/// The `stored` finding, with whatever triage has learnt about `incoming`.
fn with_triage_of(stored: &Finding, incoming: &Finding) -> Finding {
    // A copy that has waited in a queue may have been dated on fewer releases.
    let history = match (&stored.history, &incoming.history) {
        (Some(known), Some(new)) if known.knows_more_than(new) => Some(known.clone()),
        (known, new) => new.clone().or(known.clone()),
    };

    let commit = incoming.commit.clone().or(stored.commit.clone());

    // What was learnt at the end of a reduction is final. Another reduction may pass through the
    // same program, or end there with another culprit, and neither overrules it.
    // Only the passes can, if that reduction did not read them.
    let has_other_reason = incoming.key().reason != stored.key().reason;
    let sees_further = incoming.has_had_its_passes_read() && !stored.has_had_its_passes_read();
    if stored.is_reduced && (!incoming.is_reduced || (has_other_reason && !sees_further)) {
        return Finding {
            history,
            commit,
            ..stored.clone()
        };
    }

    let is_validated = incoming.validation != Validation::default();
    let validated = if is_validated { incoming } else { stored };

    Finding {
        program: stored.program.clone(),
        judgement: stored.judgement.clone(),
        validation: validated.validation.clone(),
        explanation: latest_explanation(stored, incoming),
        history,
        commit,
        is_reduced: stored.is_reduced || incoming.is_reduced,
        joined: stored.joined.clone(),
        intended: None,
    }
}

/// Explaining a finding again costs it no witnesses, if the culprit and the pass stay the same.
fn latest_explanation(stored: &Finding, incoming: &Finding) -> Option<Explanation> {
    let Some(mut explanation) = incoming.explanation.clone() else {
        return stored.explanation.clone();
    };

    let blames_the_same =
        stored.culprit() == incoming.culprit() && stored.key().reason == incoming.key().reason;
    let searched = |finding: &Finding| finding.testimony().map(|one| one.searched.len());

    // A campaign may still be on its way through projects that the user has had searched since.
    if blames_the_same && searched(stored) > searched(incoming) {
        explanation.testimony = stored.testimony().cloned();
    }
    Some(explanation)
}
