//! Stores where a reduction has led, and what that shows about the causes of its two ends.

use anyhow::Result;

use super::{Filed, Keep};
use crate::domain::Finding;
use crate::store::Writer;

impl Writer<'_> {
    /// Stores the result of a reduction, and what it has learnt of its start on the way.
    pub fn put_reduction(&self, start: &Finding, result: &Finding) -> Result<Filed> {
        let filed = self.put_finding(result, Keep::Always)?;

        if start.id() != result.id() {
            self.put_finding(start, Keep::Always)?;
            self.reconcile_causes(start, result)?;
        }
        Ok(filed)
    }

    /// Stores a step of the reduction of `start`. Steps are not dated, so those of a dated start
    /// wait in its cause, and don't open one of their own.
    pub fn put_step_of(&self, start: &Finding, step: &Finding) -> Result<()> {
        let is_new = super::finding(&self.0, &step.id())?.is_none();
        let dated_start = super::finding(&self.0, &start.id())?.filter(|one| one.history.is_some());

        match dated_start {
            Some(start) if is_new && step.history.is_none() => {
                self.insert_finding(&step.id(), step, Some(&start.cause()))?;
                self.recount(&start.cause())
            }
            _ => self.put_finding(step, Keep::Always).map(drop),
        }
    }

    /// Takes a step that a reduction has gone on from out of the inbox. It stays in its chain.
    pub fn demote(&self, step: &Finding) -> Result<()> {
        let id = step.id();
        let Some(stored) = super::finding(&self.0, &id)? else {
            return Ok(());
        };
        if stored.is_reduced {
            return Ok(());
        }

        self.run(
            "UPDATE findings SET cause = NULL WHERE id = ?",
            [id.as_str()],
        )?;
        self.recount(&stored.cause())
    }

    /// Brings the two stored ends of a reduction into one cause, unless they really have two.
    fn reconcile_causes(&self, start: &Finding, result: &Finding) -> Result<()> {
        let stored_start = super::finding(&self.0, &start.id())?;
        let stored_result = super::finding(&self.0, &result.id())?;
        let (Some(stored_start), Some(stored_result)) = (stored_start, stored_result) else {
            return Ok(());
        };

        let start_cause = stored_start.cause();
        let result_cause = stored_result.cause();
        if start_cause == result_cause {
            return Ok(());
        }

        // This reduction kept its key, and yet the result is stored under another. So another
        // cause was reduced to this very program before, and the two are one.
        let key = result.key();
        if stored_result.key().reason != key.reason && stored_start.key() == key {
            let text = format!(
                "joined with {}, which reduces to the same program",
                start_cause.short()
            );
            self.log(&result_cause, &text)?;
            return self.join_causes(&start_cause, &result_cause);
        }

        // With no culprit, a key rests on the shape of the code. That changes as a program
        // shrinks, which must not make a new cause.
        let has_no_culprit = stored_start.culprit().is_none() && stored_result.culprit().is_none();
        if has_no_culprit && stored_start.key().era == stored_result.key().era {
            self.shift(&stored_result.id(), &result_cause, &start_cause)?;
        }
        Ok(())
    }
}
