//! A dead-code finding is two programs. The code that never runs stays word for word, and the rest shrinks.

use anyhow::{Result, bail};
use similar::{DiffTag, TextDiff};

use crate::domain::{Origin, Program};
use crate::language;

/// The lines that a step added to its parent.
#[derive(Clone)]
pub struct DeadCode(Vec<String>);

impl DeadCode {
    pub fn between(parent: &Program, program: &Program) -> Result<Self> {
        let (before, after) = (parent.text(), program.text());
        let lines: Vec<&str> = after.split_inclusive('\n').collect();
        let diff = TextDiff::from_lines(&*before, &*after);
        let changes: Vec<_> = diff
            .ops()
            .iter()
            .filter(|change| change.tag() != DiffTag::Equal)
            .collect();
        // Only a mutation's code is dead whatever is around it.
        let is_proven = (language::is_dead_step(program) && program.origin.exchange.is_none())
            || program.origin.is_reduction();
        if !is_proven || changes.iter().any(|change| change.tag() != DiffTag::Insert) {
            bail!(super::unfit(
                "nothing shows that its dead code would stay dead in a smaller program",
                "only dead code that a mutation added, on lines of its own, can be reduced"
            ));
        }
        Ok(Self(
            changes
                .iter()
                .map(|change| lines[change.new_range()].concat())
                .collect(),
        ))
    }

    /// The candidate's parent. `None` if the dead code has been touched.
    pub fn without(&self, candidate: &Program) -> Option<Program> {
        let remove = |text: String, dead: &String| {
            text.contains(dead.as_str())
                .then(|| text.replacen(dead.as_str(), "", 1))
        };
        let mut parent = candidate.with_source(
            self.0
                .iter()
                .try_fold(candidate.text().into_owned(), remove)?,
        );
        parent.origin = Origin {
            author: candidate.origin.author.clone(),
            ..Origin::default()
        };
        Some(parent)
    }
}
