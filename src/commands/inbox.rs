//! The inbox: finding things by id, and marking them.

use anyhow::{Result, bail};

use super::{Hound, Target};
use crate::domain::{Cause, CauseId, Finding, Origin, Problem, ProgramId, Status};
use crate::judge::Judge;
use crate::report;
use crate::store::{FindingRow, Mark, Store};

impl Hound {
    /// A cause stands for its best finding, and so does a program that has any.
    pub fn stored(&self, prefix: &str) -> Result<Target> {
        let store = self.store()?;
        let id = store.complete(prefix)?;
        let finding = if id.starts_with(CauseId::LETTER) {
            store.finding(&store.cause(&id.into())?.best)?
        } else if id.starts_with(ProgramId::LETTER) {
            let id = ProgramId::from(id);
            let Some(finding) = store.judged(&id)?.into_iter().next() else {
                return Ok(Target::Program(store.program(&id)?));
            };
            finding
        } else {
            store.finding(&id.into())?
        };
        Ok(Target::Finding(Box::new(finding)))
    }

    pub fn finding(&self, prefix: &str) -> Result<Finding> {
        match self.stored(prefix)? {
            Target::Finding(finding) => Ok(*finding),
            Target::Program(program) => bail!(Problem::new(
                format!("the program {} has not been judged alone", program.id()),
                format!("`bloathound open {prefix}` judges it")
            )),
        }
    }

    /// Like [`Hound::finding`], but a step that was only screened is judged now, and not stored.
    pub fn judged(&self, prefix: &str) -> Result<Finding> {
        let Target::Program(program) = self.stored(prefix)? else {
            return self.finding(prefix);
        };
        let store = self.store()?;
        // A later step of its chain tells under which comparison it is of interest.
        for link in store.tree(program.id())? {
            if let Some(later) = store.judged(&link.id)?.first() {
                return self.judge_step(
                    &mut Judge::default(),
                    &program,
                    program
                        .origin
                        .parent
                        .as_ref()
                        .map(|id| store.program(id))
                        .transpose()?
                        .as_deref(),
                    later,
                );
            }
        }
        self.finding(prefix)
    }

    /// The cause that an id is, or is in.
    pub fn cause(&self, prefix: &str) -> Result<Cause> {
        let finding = self.finding(prefix)?;
        if !finding.is_found() {
            bail!(Problem::new(
                format!("`{prefix}` is a step with the verdict none, and has no cause"),
                "`bloathound list` shows the causes"
            ));
        }
        self.store()?.cause(&finding.cause())
    }

    /// Whether `--kind`, `--min-bytes`, `--min-percent`, `--generator` and `--language` let a cause into a list. Its gap is the
    /// one that its row shows. Any of its findings may have the generator and the language.
    pub fn lists_cause(&self, store: &Store, cause: &Cause) -> Result<bool> {
        let flags = &self.settings.flags;
        if !self.lists_gap(cause, cause.gap, cause.percent) {
            return Ok(false);
        }
        if flags.generators.is_empty() && flags.language.is_none() {
            return Ok(true);
        }

        for row in store.findings_of(&cause.id)? {
            if self.lists_origin(store, &row)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Those of `--generator` that are neither built in, nor in the config, nor in the workspace.
    pub fn unknown_generators(&self, store: &Store) -> Result<Vec<String>> {
        let mut unknown = self.settings.flags.generators.clone();
        unknown.retain(|name| {
            !crate::generate::NAMES.contains(&name.as_str()) && name != Origin::SCAN
        });
        unknown.retain(|name| {
            self.settings
                .file
                .generator
                .iter()
                .all(|entry| entry.name != *name)
        });
        if !unknown.is_empty() {
            let stored = store.causes_by_generator()?;
            unknown.retain(|name| stored.iter().all(|(generator, ..)| generator != name));
        }
        Ok(unknown)
    }

    /// The same for one finding of `cause`.
    pub fn lists_finding(&self, store: &Store, cause: &Cause, row: &FindingRow) -> Result<bool> {
        Ok(self.lists_gap(cause, row.gap, row.percent) && self.lists_origin(store, row)?)
    }

    fn lists_gap(&self, cause: &Cause, gap: Option<i64>, percent: Option<f64>) -> bool {
        let flags = &self.settings.flags;
        let bytes = gap.and_then(|gap| u64::try_from(gap).ok());
        // Against a reference of no bytes, any gap is more than every share.
        let percent = percent.or(bytes.map(|_| f64::MAX));
        flags.kind.is_none_or(|kind| kind == cause.key.kind)
            && flags
                .min_bytes
                .is_none_or(|least| bytes.is_some_and(|bytes| bytes >= least.0))
            && flags
                .min_percent
                .is_none_or(|least| percent.is_some_and(|percent| percent >= least.into()))
    }

    fn lists_origin(&self, store: &Store, row: &FindingRow) -> Result<bool> {
        let generators = &self.settings.flags.generators;
        // The row of a model's generator ends in the model's name.
        let is_its = |name: &String| {
            row.generator
                .as_ref()
                .is_some_and(|own| own == name || own.starts_with(&format!("{name}/")))
        };
        if !generators.is_empty() && !generators.iter().any(is_its) {
            return Ok(false);
        }
        match self.settings.only_language {
            Some(language) => Ok(store.finding(&row.id)?.program.language() == language),
            None => Ok(true),
        }
    }

    /// Sets a status and, if one is given, a note. Returns the marks that would undo it.
    pub fn mark(
        &self,
        causes: &[CauseId],
        status: Status,
        note: Option<&str>,
    ) -> Result<Vec<Mark>> {
        let store = self.store()?;
        let now = |id| {
            store.cause(id).map(|cause| Mark {
                cause: cause.id,
                status: cause.status,
                note: cause.note,
            })
        };
        let before: Vec<Mark> = causes.iter().map(now).collect::<Result<_>>()?;
        let after: Vec<Mark> = before
            .iter()
            .map(|old| Mark {
                cause: old.cause.clone(),
                status,
                note: note.unwrap_or(&old.note).to_owned(),
            })
            .collect();
        self.restore(&after)?;
        Ok(before)
    }

    /// The exact commands, what they printed, and what has happened to the finding's cause.
    pub fn history(&self, store: &Store, finding: &Finding) -> Result<Vec<String>> {
        let entries = if finding.is_found() {
            store.log(&finding.cause())?
        } else {
            Vec::new()
        };
        let events = entries
            .iter()
            .map(|entry| format!("# {} {}", entry.at.strftime("%F %R UTC"), entry.text));
        Ok(report::transcript(finding)
            .into_iter()
            .chain(events)
            .chain(report::parting(finding))
            .collect())
    }

    pub fn mark_seen(&self, cause: &CauseId) -> Result<()> {
        if self.is_read_only() {
            return Ok(());
        }
        self.store()?.write(|writer| writer.mark_seen(cause))
    }

    pub fn restore(&self, marks: &[Mark]) -> Result<()> {
        self.store()?
            .write(|writer| marks.iter().try_for_each(|mark| writer.mark(mark)))
    }
}
