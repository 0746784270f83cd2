//! The user's own source goes to a model, or into a link, only once they have said that it may.

use anyhow::Result;

use super::Hound;
use crate::domain::{Origin, Problem, Program, locked};
use crate::store::Store;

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

impl Hound {
    /// It holds for as long as this process runs.
    pub fn share_with(&self, recipient: Recipient) {
        locked(&self.recipients).push(recipient);
    }

    /// The origin of each step from the root of its chain to it.
    pub(super) fn lineage(&self, program: &Program) -> Result<Vec<Origin>> {
        let store = Store::open(self.dir())?.zip(program.origin.parent.as_ref());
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

    pub(super) fn ensure_shared(&self, program: &Program, recipient: Recipient) -> Result<()> {
        let (flags, lineage) = (&self.settings.flags, self.lineage(program)?);
        let is_generated = lineage
            .first()
            .is_some_and(|root| root.generator.is_some() && !root.is_real())
            && lineage
                .iter()
                .all(|step| step.mutation.as_deref() != Some("edit"));
        // A command that names both a file and a server says where the file is to go.
        let is_implied =
            recipient == Recipient::Model && flags.llm_url.is_some() && !self.is_exploring;
        if is_generated
            || is_implied
            || flags.share
            || locked(&self.recipients).contains(&recipient)
        {
            return Ok(());
        }
        Err(anyhow::Error::new(Problem::new(
            format!("it would go {recipient}"),
            "add --share if it may",
        ))
        .context(Unshared(recipient)))
    }
}
