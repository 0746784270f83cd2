//! Background work. In each slot the newest request wins, and the one before is cancelled.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{App, Effect};
use crate::commands::Env;
use crate::process::{Cancelled, Control};
use crate::tui::work::Task;

/// Work that ends sooner shows no spinner.
const QUIET: Duration = Duration::from_millis(80);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// What the user asked for by a key.
    Act,
    /// It goes on while the user looks at other things.
    Reduce,
    Scan,
    Matrix,
    Chain,
    Detail,
    Colour,
    Findings,
    Stats,
    /// It asks after the tasks on Slurm, and merges their snapshots.
    Gather,
    /// It reads what a dialog is to offer. Keys wait for it.
    Menu,
    /// It lasts as long as the campaign that this explorer owns.
    Campaign,
}

#[derive(Default)]
pub struct Jobs {
    running: BTreeMap<Slot, Job>,
    started: u64,
}

struct Job {
    number: u64,
    label: &'static str,
    control: Control,
    at: Instant,
}

impl Jobs {
    pub fn is_busy(&self, slot: Slot) -> bool {
        self.running.contains_key(&slot)
    }

    /// Whether there was anything to cancel.
    pub fn cancel(&mut self, slot: Slot) -> bool {
        self.running
            .remove(&slot)
            .inspect(|job| job.control.cancel())
            .is_some()
    }

    /// Asks a job to end, and still takes its result. Says whether it had yet to be asked.
    pub fn stop(&self, slot: Slot) -> bool {
        self.running
            .get(&slot)
            .filter(|job| !job.control.is_cancelled())
            .inspect(|job| job.control.cancel())
            .is_some()
    }

    /// What the most important job is doing, and for how long it has.
    pub fn progress(&self) -> Option<(String, Duration)> {
        let job = self.running.values().find(|job| {
            !(job.label.is_empty() && job.control.progress().is_empty()) && job.at.elapsed() > QUIET
        })?;
        Some((
            format!("{} {}", job.label, job.control.progress())
                .trim()
                .to_owned(),
            job.at.elapsed(),
        ))
    }
}

impl App {
    /// Runs `work` on another thread, and gives its result to `done`. An empty label shows no progress.
    pub(super) fn attempt<T: Send + 'static>(
        &mut self,
        slot: Slot,
        label: &'static str,
        work: impl FnOnce(&Env) -> Result<T> + Send + 'static,
        done: impl FnOnce(&mut Self, Result<T>) + Send + 'static,
    ) {
        self.jobs.cancel(slot);
        self.jobs.started += 1;
        let (number, control) = (self.jobs.started, self.env.lab.control.child());
        let env = self.env.under(control.clone());
        self.jobs.running.insert(
            slot,
            Job {
                number,
                label,
                control,
                at: Instant::now(),
            },
        );
        let work = Box::new(move || -> crate::tui::work::Update {
            let result = work(&env);
            Box::new(move |app| {
                if app
                    .jobs
                    .running
                    .get(&slot)
                    .is_some_and(|job| job.number == number)
                {
                    app.jobs.running.remove(&slot);
                    if !result.as_ref().is_err_and(anyhow::Error::is::<Cancelled>) {
                        done(app, result);
                    }
                    app.catch_up();
                }
            })
        });
        self.effects.push_back(Effect::Run(Task {
            work,
            in_order: false,
        }));
    }

    /// Like [`App::attempt`], with an error shown to the user.
    pub(super) fn spawn<T: Send + 'static>(
        &mut self,
        slot: Slot,
        label: &'static str,
        work: impl FnOnce(&Env) -> Result<T> + Send + 'static,
        done: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.attempt(slot, label, work, |app, result| app.settle(result, done));
    }

    /// A short write to the workspace. It is never cancelled, and keeps its place among the others.
    pub(super) fn write<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Env) -> Result<T> + Send + 'static,
        done: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let env = self.env.clone();
        let work = Box::new(move || -> crate::tui::work::Update {
            let result = work(&env);
            Box::new(move |app| app.settle(result, done))
        });
        self.effects.push_back(Effect::Run(Task {
            work,
            in_order: true,
        }));
    }

    fn settle<T>(&mut self, result: Result<T>, done: impl FnOnce(&mut Self, T)) {
        match result {
            Ok(value) => done(self, value),
            Err(error) => self.fail(&error),
        }
    }
}
