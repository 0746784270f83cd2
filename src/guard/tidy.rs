//! Makes a reduced `dead-code` finding read like code that a person wrote.
//!
//! The reducer must leave the dead code word for word, with the names and the casts that a mutation
//! gave it. Here those may change too, but only where the suspect's code stays the same, byte for
//! byte. What never ran then still never runs.

use std::collections::HashSet;

use anyhow::Result;

use super::dead::DeadCode;
use super::{Guard, Step};
use crate::domain::{Change, Program};
use crate::{language, size};

/// Each try is a full test.
const MOST_TRIES: usize = 16;

impl Guard<'_> {
    /// `None` if nothing could be changed. The guard must have been made from `start`.
    pub(super) fn tidy(&self, start: &Step) -> Result<Option<Step>> {
        let Some(parent) = &start.parent else {
            return Ok(None);
        };
        let live_lines = language::lines_kept(parent, start.program())
            .into_values()
            .collect();

        let mut best: Option<Step> = None;
        let mut tries = 0..MOST_TRIES;
        for pass in language::plainer(start.program().language()) {
            // A patch that is refused stays in the list, so the next one comes after it.
            let mut refused = 0;

            while tries.next().is_some() {
                let source = best.as_ref().unwrap_or(start).program().source();
                let Some(patch) = pass(start.program().language(), source)
                    .into_iter()
                    .nth(refused)
                else {
                    break;
                };

                let change = Change::Reduction("tidy".to_owned());
                let candidate = start.program().child(patch.apply(source), change);
                match self.with_the_same_code(&candidate, &live_lines)? {
                    Some(step) => best = Some(step),
                    None => refused += 1,
                }
            }
        }
        Ok(best)
    }

    /// No patch adds or removes a line, so the parent's keep their places.
    fn with_the_same_code(
        &self,
        candidate: &Program,
        live_lines: &HashSet<usize>,
    ) -> Result<Option<Step>> {
        let text = candidate.text();
        let lines = text.split_inclusive('\n').enumerate();
        let live: String = lines
            .filter(|(place, _)| live_lines.contains(place))
            .map(|(_, line)| line)
            .collect();

        let guard = Guard {
            dead_code: Some(DeadCode::between(&candidate.with_source(live), candidate)?),
            ..self.clone()
        };
        let is_the_same = |step: &Step| {
            let judgement = &step.finding.judgement;
            judgement.sizes() == self.start.sizes()
                && size::code(&judgement.suspect.artifact)
                    == size::code(&self.start.suspect.artifact)
        };
        Ok(guard.confirm(candidate)?.ok().filter(is_the_same))
    }
}
