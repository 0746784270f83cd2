//! Reducing, live, and writing reports.

use std::sync::Arc;

use super::{App, Effect, Slot, Tab};
use parking_lot::Mutex;

use crate::commands;
use crate::commands::{Env, Reduction, Report};
use crate::domain::{Finding, Problem, ProgramId, counted};
use crate::reduce::external::Tool;
use crate::tui::action::Action;

#[derive(Default)]
pub struct Reducing {
    /// The latest step, until it is shown.
    latest: Arc<Mutex<Option<Finding>>>,
    /// The last of its programs to be shown. The screen follows only while the user stays on that.
    shown: Option<ProgramId>,
}

impl App {
    /// Readies the screen to follow a reduction of `finding`. Gives what is to hear of each step.
    fn begin(&mut self, finding: &Finding) -> Option<impl Fn(&Finding) + Send + Sync + use<>> {
        if self.jobs.is_busy(Slot::Reduce) {
            self.refuse(format!(
                "a reduction is under way; {} stops it",
                self.keymap.label(Action::Back)
            ));
            return None;
        }
        self.inbox.follows = false;
        self.reducing = Reducing {
            shown: Some(finding.program.id().clone()),
            ..Reducing::default()
        };
        let latest = Arc::clone(&self.reducing.latest);
        Some(move |step: &Finding| *latest.lock() = Some(step.clone()))
    }

    pub(super) fn follow_reduction(&mut self) {
        if !self.jobs.is_busy(Slot::Detail) {
            let step = self.reducing.latest.lock().take();
            step.into_iter().for_each(|step| self.show_step(step));
        }
    }

    fn show_step(&mut self, step: Finding) {
        let here = self
            .detail
            .as_ref()
            .map(|detail| detail.finding.program.id());
        // What is being laid out is either an earlier step, or a row that the user has moved on to.
        let is_watching = if self.jobs.is_busy(Slot::Detail) {
            !self.inbox.follows
        } else {
            here == self.reducing.shown.as_ref()
        };
        if is_watching {
            self.reducing.shown = Some(step.program.id().clone());
            self.show(step);
        }
    }

    /// The last step stands over any that has yet to be shown.
    fn show_end(&mut self, end: Finding) {
        self.reducing.latest = Arc::default();
        self.show_step(end);
    }

    pub(super) fn stop_reducing(&mut self) -> bool {
        self.jobs.stop(Slot::Reduce)
    }

    pub(super) fn reduce(&mut self) {
        self.subject()
            .into_iter()
            .for_each(|finding| self.reduce_with(finding, None));
    }

    fn reduce_with(&mut self, finding: Finding, command: Option<String>) {
        let Some(on_step) = self.begin(&finding) else {
            return;
        };
        self.open_tab(Tab::Chain);
        let work = move |env: &Env| {
            let tool = command
                .map(|command| commands::reduce::reducer(env, &command))
                .transpose()?
                .flatten();
            commands::reduce::reduce(env, &finding, tool.as_ref(), &on_step)
        };
        self.spawn(
            Slot::Reduce,
            "reducing",
            work,
            |app,
             Reduction {
                 start,
                 best,
                 stopped,
             }| {
                let [before, after] = [&start, &best].map(|finding| finding.program.source().len());
                match stopped.filter(|error| !error.is::<crate::process::Cancelled>()) {
                    Some(error) => app.refuse(Problem::of(&error).line()),
                    None if !best.is_reduced => app.say(format!(
                        "stopped at {after} of {before} bytes; every step is kept"
                    )),
                    None => app.say(format!(
                        "reduced from {before} to {after} bytes; {} writes the report",
                        app.keymap.label(Action::Report)
                    )),
                }
                app.show_end(best);
            },
        );
    }

    pub(super) fn ask_reducer(&mut self) {
        let Some(finding) = self.subject() else {
            return;
        };
        let own = ("another".to_owned(), "a command of your own".to_owned());
        let items = Tool::KNOWN
            .into_iter()
            .map(|name| (name.to_owned(), String::new()))
            .chain([own])
            .collect();
        self.pick(
            format!("Reduce with what: {}", self.subjects_name()),
            items,
            0,
            |app, picked| match Tool::KNOWN.get(picked) {
                Some(&name) => app.reduce_with(finding, Some(name.to_owned())),
                None => app.prompt(
                    "A command that takes {test} and {file}",
                    String::new(),
                    |app, command| app.reduce_with(finding, Some(command)),
                ),
            },
        );
    }

    pub(super) fn report(&mut self) {
        let Some(finding) = self.subject() else {
            return;
        };
        let Some(on_step) = self.begin(&finding) else {
            return;
        };
        let label = if finding.is_reduced {
            "writing the report"
        } else {
            "reducing for the report"
        };
        self.spawn(
            Slot::Reduce,
            label,
            move |env| commands::report::report(env, &finding, None, &on_step),
            |app, report| {
                let Report {
                    filing,
                    folder,
                    warning,
                } = report;
                match warning {
                    Some(warning) => {
                        app.refuse(format!("wrote {}, but {warning}", folder.display()))
                    }
                    None => app.say(format!("wrote {}", folder.display())),
                }
                // What the user has begun to type meanwhile stays.
                if app.dialog.is_none() {
                    app.page(
                        "Report",
                        filing
                            .text(filing.format())
                            .lines()
                            .map(String::from)
                            .collect(),
                    );
                }
                app.show_end(filing.finding);
            },
        );
    }

    pub(super) fn report_all(&mut self) {
        self.spawn(
            Slot::Act,
            "writing reports",
            |env| commands::report::report_all(env, None),
            |app, (index, count, unreduced)| {
                app.say(format!(
                    "wrote {}, of {}; not reduced: {unreduced}",
                    index.display(),
                    counted(count as u64, "report")
                ))
            },
        );
    }

    pub(super) fn copy_report(&mut self, finding: Finding) {
        self.spawn(
            Slot::Act,
            "writing the report",
            move |env| commands::report::filing(env, finding),
            |app, filing| app.send_to_clipboard("the report", filing.text(filing.format())),
        );
    }

    pub(super) fn copy_link(&mut self) {
        let Some(finding) = self.subject() else {
            return;
        };
        self.attempt(
            Slot::Act,
            "making the link",
            move |env| commands::report::link(env, finding),
            |app, link| match link {
                Ok(link) => app.send_to_clipboard("the link", link),
                Err(error) => app.fail_or_ask(&error, Self::copy_link),
            },
        );
    }

    pub(super) fn send_to_clipboard(&mut self, what: &str, text: String) {
        self.effects.push_back(Effect::Copy(text));
        self.say(format!("sent {what} to the terminal's clipboard"));
    }
}
