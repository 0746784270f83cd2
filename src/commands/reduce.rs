//! Reducing by hand.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::{Hound, Target, refuse_if_rejected};
use crate::domain::{Build, Finding, Threshold, locked};
use crate::guard::{Job, Step};
use crate::reduce::external::Tool;
use crate::store::{Keep, Store};
use crate::{explain, toolchain, validate};

/// How a reduction ended.
pub struct Reduction {
    pub start: Finding,
    /// The smallest so far. It is stored.
    pub best: Finding,
    /// Why it did not run to its end, if it did not.
    pub stopped: Option<anyhow::Error>,
}

impl Hound {
    /// `cvise`, `creduce`, or a command that the user has just typed. `builtin` is none.
    pub fn reducer(&self, command: &str) -> Result<Option<Tool>> {
        let build = toolchain::anchor(Build::parse(command)?, Path::new("."));
        Ok((command.trim() != "builtin").then(|| Tool::new(build, self.settings.jobs())))
    }

    /// The one finding that a target stands for: its own, or a file's best.
    pub fn finding_of(&self, target: &Target) -> Result<Finding> {
        let program = match target {
            Target::Finding(finding) if !self.overrides_stored() => {
                return Ok(Finding::clone(finding));
            }
            Target::Finding(finding) => &finding.program,
            Target::Program(program) => program,
        };
        let mut judged = self.check(program, None)?;
        // Wrong code shows only when it is run.
        self.validate(&mut judged)?;
        let best = super::chain::most_telling(judged).context("there is no comparison to make")?;
        refuse_if_rejected(&best)?;
        Ok(best)
    }

    /// With the verdict that running it gives, and with no culprit that a stranger's workspace could have made up.
    fn fit_to_reduce(&self, stored: &Finding) -> Result<Finding> {
        let mut finding = stored.clone();
        if !explain::has_known_flags(&self.lab, &finding)? {
            finding.explanation = None;
        }

        if !validate::is_pending(&finding) {
            return Ok(finding);
        }

        self.lab.control.report("running it");
        if finding.program.origin.is_real() {
            return Ok(self.as_wrong_code(&finding)?.unwrap_or(finding));
        }
        self.validate(std::slice::from_mut(&mut finding))?;
        Ok(finding)
    }

    /// Stores each step as it is reached, and tells `on_step` of it. It is an `Err` only if there was no step.
    pub fn reduce(
        &self,
        finding: &Finding,
        tool: Option<&Tool>,
        on_step: &(dyn Fn(&Finding) + Sync),
    ) -> Result<Reduction> {
        let parent = self.parent_of(finding)?;
        let finding = &self.fit_to_reduce(finding)?;
        let (lab, host) = (
            self.lab.measuring(finding.judgement.measure.clone()),
            self.host(finding.program.language())?,
        );
        let comparison = &finding.judgement.comparison;
        // Any growth is reported on a file, and a gap of one byte is no report.
        let threshold = match comparison.threshold {
            Threshold::ANY_GROWTH => self
                .settings
                .threshold(Threshold::for_campaign(comparison.kind), None),
            own => own,
        };
        let latest: Mutex<Option<Finding>> = Mutex::new(None);
        // It is made at the first step, and kept open so that its deletion is noticed.
        let store: Mutex<Option<Store>> = Mutex::new(None);
        let store_step = |step: &Step| {
            self.keep_typed();
            let mut latest = locked(&latest);
            let mut store = locked(&store);
            let store = match &mut *store {
                Some(store) => store,
                unopened => unopened.insert(Store::create(self.dir())?),
            };
            store.write(|writer| {
                writer.put_finding(finding, Keep::IfNew)?;
                step.parent
                    .iter()
                    .try_for_each(|parent| writer.put_program(parent))?;
                writer.put_finding(&step.finding, Keep::Always)?;
                // Only the latest step counts in the inbox.
                latest
                    .iter()
                    .filter(|before| before.id() != step.finding.id())
                    .try_for_each(|before| writer.demote(before))
            })?;
            on_step(&step.finding);
            *latest = Some(step.finding.clone());
            Ok(())
        };
        let known = self.known_culprits()?;
        let mut start = Step {
            finding: finding.clone(),
            parent,
        };
        let job = Job {
            lab: &lab,
            host: &host,
            threshold,
            known: &known,
            tool,
            on_step: &store_step,
        };
        let ended = job.run(&mut start).and_then(|result| store_step(&result));
        let Some(best) = latest.into_inner().unwrap_or_else(PoisonError::into_inner) else {
            return Err(ended.err().context("the reduction left nothing")?);
        };
        let store = locked(&store)
            .take()
            .context("the reduction stored nothing")?;
        store.write(|writer| {
            if start.finding.id() != best.id() {
                writer.put_finding(&start.finding, Keep::Always)?;
            }
            writer.join(&start.finding, &best)
        })?;
        Ok(Reduction {
            start: start.finding,
            best: store.finding(&best.id())?,
            stopped: ended.err(),
        })
    }
}
