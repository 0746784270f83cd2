//! The tasks on Slurm, whose snapshots are merged as they come, and other workspaces.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::dialog::Topic;
use super::jobs::NO_LABEL;
use super::picker::Choice;
use super::{App, Dialog, Slot};
use crate::campaign::Until;
use crate::commands::{Env, Merged, Submit, TaskState, cluster, merge};
use crate::config;
use crate::domain::{JobId, counted};
use crate::toolchain::with_home;

const GATHER_EVERY: Duration = Duration::from_secs(10);

/// The prompt for a submission offers this until the user has typed another.
const EXAMPLE_SUBMISSION: &str = "8 1h --cpus-per-task=4";

#[derive(Default)]
pub struct Cluster {
    tasks: Vec<TaskState>,
    /// The jobs that are not over.
    running: Vec<JobId>,
    gathered_at: Option<Instant>,
    /// The latest error of a gathering, which is not shown again unless the user asks.
    last_error: String,
    /// What the user last typed at the prompt for a submission.
    last_submission: Option<String>,
}

enum Operation {
    ShowTasks,
    Submit,
    Cancel,
    Merge,
}

/// What made the explorer ask Slurm about the tasks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trigger {
    User,
    Timer,
}

impl Cluster {
    /// The state of the tasks in a few words, for the header.
    pub fn summary(&self) -> Option<String> {
        if self.tasks.is_empty() {
            return None;
        }
        let all = counted(self.tasks.len() as u64, "task");
        let running = self
            .tasks
            .iter()
            .filter(|task| task.state == "running")
            .count();
        let unfinished = self.tasks.iter().filter(|task| !task.has_ended()).count();

        Some(if unfinished == 0 {
            format!("{all} ended")
        } else if running == 0 {
            format!("{unfinished}/{all} pending")
        } else {
            format!("{running}/{all} running")
        })
    }

    fn table(&self) -> Vec<String> {
        let mut lines = vec![TaskState::HEADING.to_owned()];
        lines.extend(self.tasks.iter().map(TaskState::line));
        lines
    }
}

impl App {
    pub(super) fn cluster_menu(&mut self) {
        let choices = [
            Choice::new(Operation::ShowTasks, "tasks").about("their states, live"),
            Choice::new(Operation::Submit, "submit").about("this campaign to Slurm"),
            Choice::new(Operation::Cancel, "cancel").about("the tasks; each saves what it has"),
            Choice::new(Operation::Merge, "merge").about("other workspaces into this one"),
        ];

        self.pick("Cluster", choices, |app, operation| match operation {
            Operation::ShowTasks => app.gather(Trigger::User),
            Operation::Submit => app.ask_submit(),
            Operation::Cancel => app.ask_cancel(),
            Operation::Merge => app.ask_merge(),
        });
    }

    pub fn receive_jobs(&mut self, running: Vec<JobId>) {
        if running != self.cluster.running {
            self.cluster.running = running;
            self.cluster.gathered_at = None;
        }
    }

    /// Gathers from time to time, while a job is running.
    pub(super) fn follow_tasks(&mut self) {
        let gathered_at = self.cluster.gathered_at;
        let is_due = gathered_at.is_none_or(|time| time.elapsed() >= GATHER_EVERY);

        if is_due && !self.cluster.running.is_empty() && !self.jobs.is_busy(Slot::Gather) {
            self.gather(Trigger::Timer);
        }
    }

    fn gather(&mut self, trigger: Trigger) {
        let label = match trigger {
            Trigger::User => "asking Slurm",
            Trigger::Timer => NO_LABEL,
        };
        self.attempt(Slot::Gather, label, cluster::gather, move |app, tasks| {
            app.receive_tasks(tasks, trigger);
        });
    }

    fn receive_tasks(&mut self, tasks: Result<Vec<TaskState>>, trigger: Trigger) {
        self.cluster.gathered_at = Some(Instant::now());
        match tasks {
            Ok(tasks) => self.cluster.tasks = tasks,
            Err(error) => return self.fail_to_gather(&error, trigger),
        }

        match &mut self.dialog {
            Some(Dialog::Page {
                topic: Topic::Tasks,
                lines,
                ..
            }) => *lines = self.cluster.table(),
            None if trigger == Trigger::User => {
                self.page_about(Topic::Tasks, "Tasks", self.cluster.table());
            }
            _ => {}
        }
    }

    fn fail_to_gather(&mut self, error: &anyhow::Error, trigger: Trigger) {
        let message = error.to_string();
        let is_new = message != self.cluster.last_error;
        self.cluster.last_error = message;

        if is_new || trigger == Trigger::User {
            self.fail(error);
        }
    }

    fn ask_submit(&mut self) {
        let title = "Shards, the time for each, and options for sbatch";
        let last = self.cluster.last_submission.as_deref();
        let offered = last.unwrap_or(EXAMPLE_SUBMISSION).to_owned();
        self.prompt(title, offered, Self::submit_job);
    }

    fn submit_job(&mut self, typed: String) {
        let submit = parse_submission(&typed);
        self.cluster.last_submission = Some(typed);
        let Some(submit) = submit else {
            return self
                .refuse("write a number, a time and any options, such as: 8 1h --partition=short");
        };

        let work = move |env: &Env| cluster::submit(env, &submit);
        self.write(work, |app, submission| {
            let job = submission.job;
            app.say(format!(
                "submitted job {job}; its snapshots are merged as they come"
            ));
        });
    }

    fn ask_cancel(&mut self) {
        let running = &self.cluster.running;
        if running.is_empty() {
            return self.refuse("no job is running");
        }

        let lines = running.iter().map(|job| format!("job {job}")).collect();
        self.confirm("Cancel these?", lines, |app| {
            app.spawn(Slot::Act, "cancelling", cluster::cancel_jobs, |app, _| {
                app.say("cancelled; each task saves what it has");
            });
        });
    }

    fn ask_merge(&mut self) {
        let title = "Workspaces to merge, or none for this one's own shards";
        self.prompt(title, String::new(), |app, typed| app.merge(&typed));
    }

    fn merge(&mut self, typed: &str) {
        let Some(words) = shlex::split(typed) else {
            return self.refuse("that has an open quote");
        };

        let inputs: Vec<PathBuf> = words.iter().map(|word| with_home(word)).collect();
        let work = move |env: &Env| merge::merge(env, &inputs);
        self.spawn(Slot::Act, "merging", work, Self::receive_merge);
    }

    fn receive_merge(&mut self, merged: Merged) {
        if merged.skipped.is_empty() {
            self.say(merged.words());
        } else {
            let problems = merged.skipped.iter().map(|(_, problem)| problem.line());
            self.page(merged.words(), problems.collect());
        }
    }
}

/// Reads the number of shards, the time for each, and any options for sbatch.
fn parse_submission(typed: &str) -> Option<Submit> {
    let words = shlex::split(typed)?;
    let ([shards, time], options) = words.split_first_chunk()?;
    let options = options.strip_prefix(&["--".to_owned()]).unwrap_or(options);

    Some(Submit {
        shards: shards.parse().ok()?,
        until: Until {
            time: Some(config::duration(time).ok()?),
            programs: None,
        },
        every: Submit::EVERY,
        job_dir: None,
        options: options.to_vec(),
    })
}
