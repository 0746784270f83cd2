//! The inbox: finding things by id, and marking them.

use anyhow::{Result, bail};

use super::Workspace;
use super::{Env, Target};
use crate::commands;
use crate::domain::{
    AnyId, Cause, CauseId, Finding, FindingId, FindingRow, Mark, Problem, Program, Status,
};
use crate::judge::Judge;
use crate::report;

/// What a workspace knows around one finding.
pub struct Background {
    pub cause: Option<Cause>,
    /// The step before it in its chain.
    pub parent: Option<std::sync::Arc<Program>>,
    /// The exact commands, what they printed, and what has happened to its cause.
    pub log: Vec<String>,
}

/// A cause stands for its best finding, and so does a program that has any.
pub fn stored(workspace: &Workspace, prefix: &str) -> Result<Target> {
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

pub fn finding(workspace: &Workspace, prefix: &str) -> Result<Finding> {
    match stored(workspace, prefix)? {
        Target::Finding(finding) => Ok(*finding),
        Target::Program(program) => bail!(Problem::new(
            format!("the program {} has not been judged alone", program.id()),
            format!("`bloathound open {prefix}` judges it")
        )),
    }
}

/// Like [`finding`], but a step that was only screened is judged now, and not stored.
pub fn judged(env: &Env, prefix: &str) -> Result<Finding> {
    let Target::Program(program) = stored(&env.workspace, prefix)? else {
        return finding(&env.workspace, prefix);
    };
    let store = env.workspace.store()?;
    // A later step of its chain tells under which comparison it is of interest.
    for link in store.tree(program.id())? {
        if let Some(later) = store.judged(&link.id)?.first() {
            return commands::chain::judge_step(
                env,
                &mut Judge::for_reading(&later.judgement.measure),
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
    finding(&env.workspace, prefix)
}

/// The cause that an id is, or is in.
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

/// Sets a status and, if one is given, a note. Returns the marks that would undo it.
pub fn mark(
    workspace: &Workspace,
    causes: &[CauseId],
    status: Status,
    note: Option<&str>,
) -> Result<Vec<Mark>> {
    let store = workspace.store()?;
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
    restore(workspace, &after)?;
    Ok(before)
}

pub fn background(workspace: &Workspace, finding: &Finding) -> Result<Background> {
    let store = workspace.store()?;
    let parent = finding
        .program
        .origin
        .parent
        .as_ref()
        .and_then(|parent| store.program(parent).ok());

    let mut log = report::transcript(finding);
    let mut cause = None;
    if finding.is_found() {
        cause = store.cause(&finding.cause()).ok();
        for entry in store.log(&finding.cause())? {
            log.push(format!(
                "# {} {}",
                entry.at.strftime("%F %R UTC"),
                entry.text
            ));
        }
    }
    log.extend(report::parting(finding));

    Ok(Background { cause, parent, log })
}

pub fn mark_seen(workspace: &Workspace, cause: &CauseId) -> Result<()> {
    if workspace.is_read_only() {
        return Ok(());
    }
    workspace.store()?.write(|writer| writer.mark_seen(cause))
}

pub fn restore(workspace: &Workspace, marks: &[Mark]) -> Result<()> {
    workspace
        .store()?
        .write(|writer| marks.iter().try_for_each(|mark| writer.mark(mark)))
}
