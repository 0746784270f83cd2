//! Looks up causes and findings by their ids, and marks them.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Env, Target, Workspace, chain};
use crate::domain::{
    AnyId, Cause, CauseId, Finding, FindingId, FindingRow, Mark, Problem, Program, Status,
};
use crate::report;

/// The finding that the start of an id stands for.
pub fn finding(workspace: &Workspace, prefix: &str) -> Result<Finding> {
    match stored(workspace, prefix)? {
        Target::Finding(finding) => Ok(*finding),
        Target::Program(program) => bail!(Problem::new(
            format!("the program {} has not been judged alone", program.id()),
            format!("`bloathound open {prefix}` judges it")
        )),
    }
}

/// What the start of an id names. A cause stands for its best finding, and so does a program that
/// has any.
pub(super) fn stored(workspace: &Workspace, prefix: &str) -> Result<Target> {
    let store = workspace.store()?;

    let finding = match store.complete(prefix)? {
        AnyId::Cause(id) => store.finding(&store.cause(&id)?.best)?,
        AnyId::Finding(id) => store.finding(&id)?,
        AnyId::Program(id) => match store.judged(&id)?.into_iter().next() {
            Some(finding) => finding,
            None => return Ok(Target::Program(store.program(&id)?)),
        },
    };
    Ok(Target::Finding(Box::new(finding)))
}

/// Like [`finding`], but a step that was only screened is judged now, and not stored.
pub fn judged(env: &Env, prefix: &str) -> Result<Finding> {
    if let Target::Program(program) = stored(&env.workspace, prefix)? {
        let store = env.workspace.store()?;

        // A later step of its chain tells under which comparison it is of interest.
        for link in store.tree(program.id())? {
            if let Some(later) = store.judged(&link.id)?.first() {
                return chain::judge_stored_step(&env.lab, &store, &program, later);
            }
        }
    }
    finding(&env.workspace, prefix)
}

/// The cause that an id names, or the cause of the finding that it names.
pub fn cause(workspace: &Workspace, prefix: &str) -> Result<Cause> {
    let finding = finding(workspace, prefix)?;
    if !finding.is_found() {
        bail!(Problem::new(
            format!("`{prefix}` is a step with the verdict none, and has no cause"),
            "`bloathound list` shows the causes"
        ));
    }
    workspace.store()?.cause(&finding.cause())
}

pub fn finding_by_id(workspace: &Workspace, id: &FindingId) -> Result<Finding> {
    workspace.store()?.finding(id)
}

/// The findings of a cause, the best first.
pub fn findings_of(workspace: &Workspace, cause: &CauseId) -> Result<Vec<FindingRow>> {
    workspace.store()?.findings_of(cause)
}

/// What a workspace knows around one finding.
pub struct Background {
    pub cause: Option<Cause>,
    /// The step before it in its chain.
    pub parent: Option<Arc<Program>>,
    /// The exact commands, what they printed, and what has happened to its cause.
    pub log: Vec<String>,
    /// The IR at which the builds part, which is shown after the log.
    pub parting: Vec<String>,
}

pub fn background(workspace: &Workspace, finding: &Finding) -> Result<Background> {
    let store = workspace.store()?;
    let parent_id = finding.program.origin.parent.as_ref();
    let parent = parent_id.and_then(|id| store.program(id).ok());

    let mut log = report::transcript(finding);
    let mut cause = None;
    if finding.is_found() {
        cause = store.cause(&finding.cause()).ok();
        for entry in store.log(&finding.cause())? {
            let time = entry.at.strftime("%F %R UTC");
            log.push(format!("# {time} {}", entry.text));
        }
    }

    Ok(Background {
        cause,
        parent,
        log,
        parting: report::parting(finding),
    })
}

/// Sets a status and, if one is given, a note. Returns the marks that would undo it.
pub fn mark(
    workspace: &Workspace,
    causes: &[CauseId],
    status: Status,
    note: Option<&str>,
) -> Result<Vec<Mark>> {
    let store = workspace.store()?;
    let mut old_marks = Vec::new();
    let mut new_marks = Vec::new();

    for id in causes {
        let cause = store.cause(id)?;
        new_marks.push(Mark {
            cause: cause.id.clone(),
            status,
            note: note.unwrap_or(&cause.note).to_owned(),
        });
        old_marks.push(Mark {
            cause: cause.id,
            status: cause.status,
            note: cause.note,
        });
    }

    restore(workspace, &new_marks)?;
    Ok(old_marks)
}

/// Gives each cause the status and the note of its mark.
pub fn restore(workspace: &Workspace, marks: &[Mark]) -> Result<()> {
    workspace.store()?.write(|writer| {
        for mark in marks {
            writer.mark(mark)?;
        }
        Ok(())
    })
}

pub fn mark_seen(workspace: &Workspace, cause: &CauseId) -> Result<()> {
    if workspace.is_read_only() {
        return Ok(());
    }
    workspace.store()?.write(|writer| writer.mark_seen(cause))
}
