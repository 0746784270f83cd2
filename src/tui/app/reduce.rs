//! Reduces the finding on the screen, and shows each step as it comes.

use std::sync::Arc;

use parking_lot::Mutex;

use super::picker::Choice;
use super::{App, Slot, Tab};
use crate::commands::{Env, Reduction, reduce};
use crate::domain::{Finding, Problem, ProgramId};
use crate::process::Cancelled;
use crate::reduce::external::Tool;
use crate::tui::action::Action;

/// How far the screen has followed the reduction that is under way.
#[derive(Default)]
pub struct LiveReduction {
    /// The latest step, until it is shown.
    latest: Arc<Mutex<Option<Finding>>>,
    /// The last step to be shown. The screen follows only while the user stays on it.
    shown: Option<ProgramId>,
}

/// An external reducer that the user can choose.
enum Reducer {
    Known(&'static str),
    Typed,
}

impl App {
    pub(super) fn reduce(&mut self) {
        if let Some(finding) = self.require_finding() {
            self.reduce_with(finding, None);
        }
    }

    pub(super) fn ask_reducer(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };
        let mut choices =
            Vec::from(Tool::KNOWN.map(|name| Choice::new(Reducer::Known(name), name)));
        choices.push(Choice::new(Reducer::Typed, "another").about("a command of your own"));

        let title = format!("Reduce with what: {}", self.shown_name());
        self.pick(title, choices, |app, reducer| match reducer {
            Reducer::Known(name) => app.reduce_with(finding, Some(name.to_owned())),
            Reducer::Typed => app.ask_reducer_command(finding),
        });
    }

    fn ask_reducer_command(&mut self, finding: Finding) {
        let title = "A command that takes {test} and {file}";
        self.prompt(title, String::new(), |app, command| {
            app.reduce_with(finding, Some(command));
        });
    }

    /// Without a command, the built-in reducer runs.
    fn reduce_with(&mut self, finding: Finding, command: Option<String>) {
        let Some(on_step) = self.begin_reduction(&finding) else {
            return;
        };
        self.open_tab(Tab::Chain);

        let work = move |env: &Env| {
            let tool = match command {
                Some(command) => reduce::reducer(env, &command)?,
                None => None,
            };
            reduce::reduce(env, &finding, tool.as_ref(), &on_step)
        };
        self.spawn(Slot::Reduce, "reducing", work, Self::receive_reduction);
    }

    fn receive_reduction(&mut self, reduction: Reduction) {
        let before = reduction.start.program.source().len();
        let after = reduction.best.program.source().len();
        let failure = reduction.stopped.filter(|error| !error.is::<Cancelled>());

        if let Some(error) = failure {
            self.refuse(Problem::of(&error).line());
        } else if reduction.best.is_reduced {
            let key = self.keymap.label(Action::Report);
            self.say(format!(
                "reduced from {before} to {after} bytes; {key} writes the report"
            ));
        } else {
            self.say(format!(
                "stopped at {after} of {before} bytes; every step is kept"
            ));
        }
        self.show_last_step(reduction.best);
    }

    /// Readies the screen to follow a reduction of `finding`, and gives the function to call with
    /// each step. It refuses while another reduction is under way.
    pub(super) fn begin_reduction(
        &mut self,
        finding: &Finding,
    ) -> Option<impl Fn(&Finding) + Send + Sync + use<>> {
        if self.jobs.is_busy(Slot::Reduce) {
            let key = self.keymap.label(Action::Back);
            self.refuse(format!("a reduction is under way; {key} stops it"));
            return None;
        }

        self.inbox.follows = false;
        self.reduction = LiveReduction {
            latest: Arc::default(),
            shown: Some(finding.program.id().clone()),
        };

        let latest = Arc::clone(&self.reduction.latest);
        Some(move |step: &Finding| *latest.lock() = Some(step.clone()))
    }

    /// Shows the latest step, once the one before it is laid out.
    pub(super) fn follow_reduction(&mut self) {
        if self.jobs.is_busy(Slot::Detail) {
            return;
        }

        let latest = self.reduction.latest.lock().take();
        if let Some(step) = latest {
            self.show_step_if_watching(step);
        }
    }

    /// The last step replaces any that has yet to be shown.
    pub(super) fn show_last_step(&mut self, step: Finding) {
        self.reduction.latest = Arc::default();
        self.show_step_if_watching(step);
    }

    fn show_step_if_watching(&mut self, step: Finding) {
        let is_watching = if self.jobs.is_busy(Slot::Detail) {
            // What is being laid out is an earlier step, or a row that the user has moved on to.
            !self.inbox.follows
        } else {
            self.shown_program() == self.reduction.shown.as_ref()
        };

        if is_watching {
            self.reduction.shown = Some(step.program.id().clone());
            self.show(step);
        }
    }
}
