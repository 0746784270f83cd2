//! Stores what triage learns, for the commands that run it outside a campaign.

use anyhow::Result;
use parking_lot::Mutex;

use super::Env;
use crate::domain::Finding;
use crate::store::{Keep, Store, Writer};
use crate::triage::Learnt;

/// Stores each thing as soon as it is learnt, so that work which is cut short can go on later.
pub(super) struct Notebook<'a> {
    env: &'a Env,
    /// It is opened at the first write, and kept open so that its deletion is noticed.
    store: Mutex<Option<Store>>,
    /// The last step of the reduction that is under way.
    latest_step: Mutex<Option<Finding>>,
}

impl<'a> Notebook<'a> {
    pub fn new(env: &'a Env) -> Self {
        Self {
            env,
            store: Mutex::default(),
            latest_step: Mutex::default(),
        }
    }

    pub fn note(&self, learnt: &Learnt) -> Result<()> {
        self.env.lab.trust.keep_typed();

        let mut store = self.store.lock();
        let store = match &mut *store {
            Some(store) => store,
            unopened => unopened.insert(self.env.workspace.create()?),
        };
        store.write(|writer| self.write(writer, learnt))
    }

    fn write(&self, writer: &Writer, learnt: &Learnt) -> Result<()> {
        match *learnt {
            Learnt::Finding(finding) => writer.put_finding(finding, Keep::Always).map(drop),
            Learnt::WrongCode { was, now } => {
                writer.put_finding(now, Keep::Always)?;
                writer.put_finding(was, Keep::Always)?;
                writer.demote(was)
            }
            Learnt::Step { start, step } => {
                writer.put_finding(start, Keep::IfNew)?;
                if let Some(parent) = &step.parent {
                    writer.put_program(parent)?;
                }
                writer.put_step_of(start, &step.finding)?;

                // Only the latest step counts in the inbox.
                match self.latest_step.lock().replace(step.finding.clone()) {
                    Some(before) if before.id() != step.finding.id() => writer.demote(&before),
                    _ => Ok(()),
                }
            }
            Learnt::Reduced { start, result } => {
                writer.put_reduction(start, &result.finding).map(drop)
            }
        }
    }
}
