//! Background work. In each slot the newest request wins, and the one before is cancelled.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{App, Effect};
use crate::commands::Env;
use crate::process::{Cancelled, Control};
use crate::tui::work::{Lane, Task};

/// Work that ends sooner shows no spinner.
const QUIET: Duration = Duration::from_millis(80);

/// A job with this label shows no progress, unless its work reports some.
pub const NO_LABEL: &str = "";

/// A slot runs one job at a time. The progress of an earlier slot hides that of a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// What the user asked for by a key.
    Act,
    /// A reduction goes on while the user looks at other things.
    Reduce,
    Scan,
    /// This job installs or removes compilers.
    Toolchains,
    Bisect,
    /// This job fetches the suite, or searches it for witnesses.
    Suite,
    /// This job compares two builds.
    Patch,
    History,
    Passes,
    Chain,
    Detail,
    Colour,
    /// This job finds the line of each instruction.
    Lines,
    /// This job compiles with the flags that are being typed.
    Flags,
    Findings,
    Stats,
    /// This job asks after the tasks on Slurm, and merges their snapshots.
    Gather,
    /// This job reads what a dialog is to offer. Keys wait for it.
    Menu,
    /// This job lasts as long as the campaign that this explorer owns.
    Campaign,
}

#[derive(Default)]
pub struct Jobs {
    running: BTreeMap<Slot, Job>,
    /// How many jobs have been started, which gives each its number.
    started: u64,
}

struct Job {
    number: u64,
    label: &'static str,
    control: Control,
    started_at: Instant,
}

/// What a job is doing, and for how long it has run.
pub struct Progress {
    pub words: String,
    pub elapsed: Duration,
}

impl Job {
    fn progress(&self) -> Option<Progress> {
        let reported = self.control.progress();
        let elapsed = self.started_at.elapsed();
        let has_words = !self.label.is_empty() || !reported.is_empty();
        if !has_words || elapsed <= QUIET {
            return None;
        }

        let words = format!("{} {reported}", self.label).trim().to_owned();
        Some(Progress { words, elapsed })
    }
}

impl Jobs {
    pub fn is_busy(&self, slot: Slot) -> bool {
        self.running.contains_key(&slot)
    }

    /// Cancels a job and drops its result. Says whether there was anything to cancel.
    pub fn cancel(&mut self, slot: Slot) -> bool {
        let Some(job) = self.running.remove(&slot) else {
            return false;
        };
        job.control.cancel();
        true
    }

    /// Asks a job to end, and still takes its result. Says whether it had yet to be asked.
    pub fn stop(&self, slot: Slot) -> bool {
        match self.running.get(&slot) {
            Some(job) if !job.control.is_cancelled() => {
                job.control.cancel();
                true
            }
            _ => false,
        }
    }

    /// The progress of the most important job that has any to show.
    pub fn progress(&self) -> Option<Progress> {
        self.running.values().find_map(Job::progress)
    }

    /// Records a new job in a slot, and gives its number.
    fn start(&mut self, slot: Slot, label: &'static str, control: Control) -> u64 {
        self.started += 1;
        let job = Job {
            number: self.started,
            label,
            control,
            started_at: Instant::now(),
        };

        self.running.insert(slot, job);
        self.started
    }

    /// Frees the slot, and says whether the job still held it, and so whether its result is wanted.
    fn finish(&mut self, slot: Slot, number: u64) -> bool {
        let is_current = self
            .running
            .get(&slot)
            .is_some_and(|job| job.number == number);
        if is_current {
            self.running.remove(&slot);
        }
        is_current
    }
}

impl App {
    /// Runs `work` on another thread, and gives its result to `done`.
    pub(super) fn attempt<T: Send + 'static>(
        &mut self,
        slot: Slot,
        label: &'static str,
        work: impl FnOnce(&Env) -> Result<T> + Send + 'static,
        done: impl FnOnce(&mut Self, Result<T>) + Send + 'static,
    ) {
        self.jobs.cancel(slot);
        let control = self.env.lab.control.child();
        let env = self.env.under(control.clone());
        let number = self.jobs.start(slot, label, control);

        let finish = move |app: &mut Self, result: Result<T>| {
            if !app.jobs.finish(slot, number) {
                return;
            }
            let was_cancelled = result.as_ref().is_err_and(|error| error.is::<Cancelled>());
            if !was_cancelled {
                done(app, result);
            }
            app.replay_typed_ahead();
        };

        let task = Task::new(Lane::Parallel, move || work(&env), finish);
        self.effects.push_back(Effect::Run(task));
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

    /// Makes a short write to the workspace. It is never cancelled, and keeps its place among the
    /// other writes.
    pub(super) fn write<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Env) -> Result<T> + Send + 'static,
        done: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let env = self.env.clone();
        let finish = |app: &mut Self, result| app.settle(result, done);

        let task = Task::new(Lane::InOrder, move || work(&env), finish);
        self.effects.push_back(Effect::Run(task));
    }

    fn settle<T>(&mut self, result: Result<T>, done: impl FnOnce(&mut Self, T)) {
        match result {
            Ok(value) => done(self, value),
            Err(error) => self.fail(&error),
        }
    }
}
