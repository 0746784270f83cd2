//! The user's own source goes to a model, or into a link, only once they have said that it may.

use anyhow::Result;
use parking_lot::Mutex;

use super::Env;
use super::Workspace;
use crate::domain::{Change, Origin, Problem, Program};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Recipient {
    #[strum(to_string = "to the model")]
    Model,
    #[strum(to_string = "into a link, which sends it to Compiler Explorer when it is opened")]
    Link,
}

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

/// The origin of each step from the root of its chain to it.
pub(super) fn lineage(workspace: &Workspace, program: &Program) -> Result<Vec<Origin>> {
    let store = workspace.open()?.zip(program.origin.parent.as_ref());
    let tree = store
        .map(|(store, parent)| store.tree(parent))
        .transpose()?
        .unwrap_or_default();
    let steps = tree
        .iter()
        .position(|link| Some(&link.id) == program.origin.parent.as_ref())
        .map_or(0, |at| at + 1);
    Ok(tree
        .into_iter()
        .take(steps)
        .map(|link| link.origin)
        .chain([program.origin.clone()])
        .collect())
}

pub(super) fn ensure_shared(env: &Env, program: &Program, recipient: Recipient) -> Result<()> {
    let (flags, lineage) = (&env.settings.flags, lineage(&env.workspace, program)?);
    let is_generated = lineage
        .first()
        .is_some_and(|root| root.author.generator().is_some())
        && lineage.iter().all(|step| step.change != Some(Change::Edit));
    // A command that names both a file and a server says where the file is to go.
    let is_implied = recipient == Recipient::Model && flags.llm_url.is_some() && !env.is_exploring;
    if is_generated || is_implied || flags.share || env.permissions.allows(recipient) {
        return Ok(());
    }
    Err(anyhow::Error::new(Problem::new(
        format!("it would go {recipient}"),
        "add --share if it may",
    ))
    .context(Unshared(recipient)))
}
