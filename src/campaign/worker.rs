//! One worker: it asks for a task, does it, and asks again.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use anyhow::Result;

use super::batch::Batch;
use super::coordinator::Coordinator;
use super::scheduler::Decision;
use super::task::{BatchTask, Found, Outbox, Report, TriageTask, timed};
use crate::domain::Finding;
use crate::explain::Care;
use crate::generate::Feedback;
use crate::guard::{Step, Unfit};
use crate::process::{self, Cancelled};
use crate::toolchain::{Lab, Replaced};
use crate::triage::{Case, Learnt, Triage, TriageStage};

/// How long a worker with nothing to do waits before it asks again.
const REST: Duration = Duration::from_millis(50);

/// Returns when the campaign is over. An error ends the other workers too.
pub fn work(coordinator: &Coordinator, findings: SyncSender<Found>) -> Result<()> {
    process::lower_priority();

    match (Worker {
        coordinator,
        findings,
    })
    .run()
    {
        Err(error) if !error.is::<Cancelled>() => {
            coordinator.plan.lab.control.cancel();
            Err(error)
        }
        _ => Ok(()),
    }
}

struct Worker<'a> {
    coordinator: &'a Coordinator,
    findings: SyncSender<Found>,
}

impl Worker<'_> {
    fn run(&self) -> Result<()> {
        loop {
            self.coordinator.plan.lab.control.proceed()?;

            match self.coordinator.next() {
                Decision::Batch(task) => self.search(&task)?,
                Decision::Triage(task) => self.triage(&task)?,
                Decision::Wait => std::thread::sleep(REST),
                Decision::Done => return Ok(()),
            }
        }
    }

    fn search(&self, task: &BatchTask) -> Result<()> {
        let plan = &self.coordinator.plan;
        let searched = (plan.host)(task.language).and_then(|host| {
            let batch = Batch {
                task,
                plan,
                lab: &plan.lab.pinned(task.pins.clone()),
                host: &host,
                generator: &*self.coordinator.generator(&task.generator)?,
                outbox: self,
            };
            batch.run()
        });

        match searched {
            Ok(setbacks) => setbacks.into_iter().try_for_each(|(comparison, error)| {
                self.coordinator.recover(&task.pins, &[comparison], error)
            }),
            Err(error) => self
                .coordinator
                .recover(&task.pins, &task.comparisons(), error),
        }
    }

    fn triage(&self, task: &TriageTask) -> Result<()> {
        let first = &task.findings[0];
        let lab = self.coordinator.plan.lab.pinned(first.pins.clone());
        let generators = task
            .findings
            .iter()
            .filter_map(|found| found.generator.clone())
            .collect();

        let done = timed(
            &lab,
            |report| self.report(report),
            task.stage.into(),
            generators,
            |lab| {
                self.run_stage(lab, task)?;

                // A comparison whose hits are hard to explain pays for that with fewer turns.
                if task.stage == TriageStage::Explain {
                    self.charge_comparisons(task, lab.control.cpu());
                }
                Ok(())
            },
        );

        match done {
            // A finding that can't be reduced is no reason to end the campaign.
            Err(error) if error.is::<Unfit>() || self.has_lost_an_input(&error, task) => {
                tracing::debug!(finding = %first.finding.id(), "left as it is: {error:#}");
                Ok(())
            }
            Err(error) => self
                .coordinator
                .recover(&first.pins, &task.comparisons(), error),
            Ok(()) => Ok(()),
        }
    }

    /// The comparison of each finding pays an equal part.
    fn charge_comparisons(&self, task: &TriageTask, cpu: Duration) {
        for found in &task.findings {
            self.report(Report::Charged {
                comparison: found.finding.judgement.comparison.id(),
                cpu: cpu.as_secs_f64() / task.findings.len() as f64,
            });
        }
    }

    /// A release or a project that is removed while a finding is tried on it costs only that answer.
    fn has_lost_an_input(&self, error: &anyhow::Error, task: &TriageTask) -> bool {
        matches!(task.stage, TriageStage::Date | TriageStage::Witness)
            && !error.is::<Cancelled>()
            && !error.is::<Replaced>()
    }

    fn run_stage(&self, lab: &Lab, task: &TriageTask) -> Result<()> {
        let host = (self.coordinator.plan.host)(task.findings[0].finding.program.language())?;
        let triage = Triage {
            lab,
            host: &host,
            suite: &self.coordinator.plan.suite,
            known: &task.known,
            care: Care::Routine,
            tool: None,
        };
        let cases: Vec<Case> = task
            .findings
            .iter()
            .map(|found| Case {
                hidden: found.hidden.as_ref(),
                ..Case::new(&found.finding, found.parent().cloned())
            })
            .collect();

        triage.run(task.stage, &cases, &|number, learnt| {
            let before = &task.findings[number];
            match learnt {
                Learnt::Finding(now) | Learnt::WrongCode { now, .. } => self.found(Found {
                    finding: now.clone(),
                    is_counted: before.finding.culprit().is_some(),
                    ..before.clone()
                }),
                // Only the last step is stored, so that the workspace grows with its causes.
                Learnt::Step { .. } => Ok(()),
                Learnt::Reduced { start, result } => self.found(reduced(before, start, result)),
            }
        })
    }
}

/// The result of a reduction, as a child of its start.
fn reduced(before: &Found, start: &Finding, result: &Step) -> Found {
    let mut found = Found {
        finding: result.finding.clone(),
        start: Some(Box::new(start.clone())),
        is_counted: false,
        ..before.clone()
    };

    if found.finding.program.id() != start.program.id() {
        Arc::make_mut(&mut found.finding.program).origin.parent = Some(start.program.id().clone());
    }
    found.candidate.ancestors.extend(result.parent.clone());
    found
}

impl Outbox for Worker<'_> {
    fn report(&self, report: Report) {
        self.coordinator.scheduler().record(report);
    }

    fn found(&self, found: Found) -> Result<()> {
        self.coordinator.scheduler().look_out_for(&found);
        Ok(self.findings.send(found).map_err(|_| Cancelled)?)
    }

    fn tell_generators(&self, feedback: &Feedback) {
        self.coordinator.tell_generators(feedback);
    }
}
