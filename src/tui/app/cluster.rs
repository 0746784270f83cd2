//! The tasks on Slurm, whose snapshots are merged as they come, and other workspaces.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{App, Dialog, Slot};
use crate::campaign::Until;
use crate::commands;
use crate::commands::{Submit, TaskState};
use crate::domain::{JobId, Problem, counted};
use crate::toolchain::with_home;

const TITLE: &str = "Tasks";
const GATHER_EVERY: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Cluster {
    tasks: Vec<TaskState>,
    /// The jobs that are not over.
    running: Vec<JobId>,
    gathered_at: Option<Instant>,
    complaint: String,
    /// The latest answer to `submit`.
    typed: Option<String>,
}

impl Cluster {
    /// For the header.
    pub fn words(&self) -> Option<String> {
        let running = self
            .tasks
            .iter()
            .filter(|task| task.state == "running")
            .count();
        let all = counted(self.tasks.len() as u64, "task");
        match self.tasks.iter().filter(|task| !task.has_ended()).count() {
            _ if self.tasks.is_empty() => None,
            0 => Some(format!("{all} ended")),
            waiting if running == 0 => Some(format!("{waiting}/{all} pending")),
            _ => Some(format!("{running}/{all} running")),
        }
    }

    fn lines(&self) -> Vec<String> {
        [TaskState::HEADING.to_owned()]
            .into_iter()
            .chain(self.tasks.iter().map(TaskState::line))
            .collect()
    }
}

impl App {
    pub fn receive_jobs(&mut self, running: Vec<JobId>) {
        if running != self.cluster.running {
            (self.cluster.running, self.cluster.gathered_at) = (running, None);
        }
    }

    pub(super) fn follow_tasks(&mut self) {
        let is_due = self
            .cluster
            .gathered_at
            .is_none_or(|at| at.elapsed() >= GATHER_EVERY);
        if is_due && !self.cluster.running.is_empty() && !self.jobs.is_busy(Slot::Gather) {
            self.gather(false);
        }
    }

    fn gather(&mut self, is_asked: bool) {
        self.attempt(
            Slot::Gather,
            if is_asked { "asking Slurm" } else { "" },
            commands::cluster::gather,
            move |app, tasks| {
                app.cluster.gathered_at = Some(Instant::now());
                match tasks {
                    Ok(tasks) => app.cluster.tasks = tasks,
                    Err(error)
                        if std::mem::replace(&mut app.cluster.complaint, error.to_string())
                            != error.to_string()
                            || is_asked =>
                    {
                        return app.fail(&error);
                    }
                    Err(_) => return,
                }
                match &mut app.dialog {
                    Some(Dialog::Page { title, lines, .. }) if title == TITLE => {
                        *lines = app.cluster.lines()
                    }
                    None if is_asked => app.page(TITLE, app.cluster.lines()),
                    _ => {}
                }
            },
        );
    }

    pub(super) fn cluster_menu(&mut self) {
        type Choice = (&'static str, &'static str, fn(&mut App));
        const CHOICES: [Choice; 4] = [
            ("tasks", "their states, live", |app| app.gather(true)),
            ("submit", "this campaign to Slurm", App::ask_submit),
            (
                "cancel",
                "the tasks; each saves what it has",
                App::ask_cancel,
            ),
            ("merge", "other workspaces into this one", App::ask_merge),
        ];
        let items = CHOICES
            .iter()
            .map(|&(name, about, _)| (name.to_owned(), about.to_owned()))
            .collect();
        self.pick("Cluster", items, 0, |app, picked| CHOICES[picked].2(app));
    }

    fn ask_submit(&mut self) {
        self.prompt(
            "Shards, the time for each, and options for sbatch",
            self.cluster
                .typed
                .clone()
                .unwrap_or_else(|| "8 1h --cpus-per-task=4".to_owned()),
            |app, typed| {
                app.cluster.typed = Some(typed.clone());
                let read = |words: Vec<String>| {
                    let ([shards, time], options) = words.split_first_chunk()?;
                    let until = Until {
                        time: Some(crate::config::duration(time).ok()?),
                        programs: None,
                    };
                    Some(Submit {
                        shards: shards.parse().ok()?,
                        until,
                        every: Submit::EVERY,
                        job_dir: None,
                        options: options
                            .strip_prefix(&["--".to_owned()])
                            .unwrap_or(options)
                            .to_vec(),
                    })
                };
                let Some(submit) = shlex::split(&typed).and_then(read) else {
                    return app.refuse(
                        "write a number, a time and any options, such as: 8 1h --partition=short",
                    );
                };
                app.write(
                    move |env| commands::cluster::submit(env, &submit),
                    |app, job| {
                        app.say(format!(
                            "submitted job {}; its snapshots are merged as they come",
                            job.job
                        ))
                    },
                );
            },
        );
    }

    fn ask_cancel(&mut self) {
        if self.cluster.running.is_empty() {
            return self.refuse("no job is running");
        }
        let lines = self
            .cluster
            .running
            .iter()
            .map(|job| format!("job {job}"))
            .collect();
        self.confirm("Cancel these?", lines, |app| {
            app.spawn(
                Slot::Act,
                "cancelling",
                commands::cluster::cancel_jobs,
                |app, _| app.say("cancelled; each task saves what it has"),
            )
        });
    }

    fn ask_merge(&mut self) {
        self.prompt(
            "Workspaces to merge, or none for this one's own shards",
            String::new(),
            |app, typed| {
                let Some(words) = shlex::split(&typed) else {
                    return app.refuse("that has an open quote");
                };
                let inputs: Vec<PathBuf> = words.iter().map(|word| with_home(word)).collect();
                app.spawn(
                    Slot::Act,
                    "merging",
                    move |env| commands::merge::merge(env, &inputs),
                    |app, merged| match &merged.skipped[..] {
                        [] => app.say(merged.words()),
                        skipped => app.page(
                            merged.words(),
                            skipped
                                .iter()
                                .map(|(_, problem)| Problem::line(problem))
                                .collect(),
                        ),
                    },
                );
            },
        );
    }
}
