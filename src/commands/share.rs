//! The user's own source goes to a model, or into a link, only once they have said that it may.

use anyhow::Result;
use parking_lot::Mutex;

use super::{Env, Workspace};
use crate::domain::{Change, Origin, Problem, Program};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Recipient {
    #[strum(to_string = "to the model")]
    Model,
    #[strum(to_string = "into a link, which sends it to Compiler Explorer when it is opened")]
    Link,
}

/// The error that lets the explorer ask the user, and then try again.
#[derive(Debug, Clone, thiserror::Error)]
#[error("this is your own source")]
pub struct Unshared(pub Recipient);

/// The recipients that the user has allowed, for as long as this process runs.
#[derive(Default)]
pub struct Permissions(Mutex<Vec<Recipient>>);

impl Permissions {
    pub fn allow(&self, recipient: Recipient) {
        self.0.lock().push(recipient);
    }

    fn allows(&self, recipient: Recipient) -> bool {
        self.0.lock().contains(&recipient)
    }
}

/// Fails with [`Unshared`] unless the program may go to `recipient`.
pub(super) fn ensure_shared(env: &Env, program: &Program, recipient: Recipient) -> Result<()> {
    let flags = &env.settings.flags;
    let is_generated = is_wholly_generated(&lineage(&env.workspace, program)?);
    // A command that names both a file and a server says where the file is to go.
    let is_implied = recipient == Recipient::Model && flags.llm_url.is_some() && !env.is_exploring;

    if is_generated || is_implied || flags.share || env.permissions.allows(recipient) {
        return Ok(());
    }

    let problem = Problem::new(format!("it would go {recipient}"), "add --share if it may");
    Err(anyhow::Error::new(problem).context(Unshared(recipient)))
}

/// Whether a generator wrote the root of a chain, and the user has edited no step of it.
fn is_wholly_generated(lineage: &[Origin]) -> bool {
    let has_generated_root = lineage
        .first()
        .is_some_and(|root| root.author.generator().is_some());
    let is_edited = lineage.iter().any(|step| step.change == Some(Change::Edit));

    let is_cut_from_own = lineage
        .iter()
        .flat_map(|step| &step.cut_from)
        .any(|function| function.is_own);

    has_generated_root && !is_edited && !is_cut_from_own
}

/// The origin of each step from the root of a program's chain to the program itself.
pub(super) fn lineage(workspace: &Workspace, program: &Program) -> Result<Vec<Origin>> {
    let mut origins = Vec::new();

    if let Some(store) = workspace.open()?
        && let Some(parent) = &program.origin.parent
    {
        let tree = store.tree(parent)?;
        if let Some(place) = tree.iter().position(|link| link.id == *parent) {
            origins.extend(tree.into_iter().take(place + 1).map(|link| link.origin));
        }
    }

    origins.push(program.origin.clone());
    Ok(origins)
}
