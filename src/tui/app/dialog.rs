//! What lies over the panes and takes the keys: a list to pick from, a line to type, or a page.

use std::time::Instant;

use tui_input::Input;

use super::{App, FlagsEditor, Picker, Scroll};
use crate::commands::Env;
use crate::domain::Build;
use crate::report::stats::Stats;
use crate::tui::action::ACTIONS;

pub enum Dialog {
    Pick(Picker),
    Prompt {
        title: String,
        input: Input,
        then: Then<String>,
    },
    /// The filter is typed in the bottom line, so that the inbox can be seen to change.
    Filter(Input),
    Flags(FlagsEditor),
    Page {
        topic: Topic,
        title: String,
        lines: Vec<String>,
        scroll: Scroll,
    },
    /// The generators compared, and when that was read.
    Stats {
        stats: Stats,
        read_at: Instant,
        scroll: Scroll,
    },
    /// A page that `y` says yes to.
    Confirm {
        title: String,
        lines: Vec<String>,
        scroll: Scroll,
        then: Then<()>,
    },
}

/// What happens once the user has answered a dialog.
pub type Then<T> = Box<dyn FnOnce(&mut App, T) + Send>;

/// What a page is about.
pub enum Topic {
    /// The page of the tasks on Slurm is kept up to date while it is open.
    Tasks,
    Help,
    /// Its lines are coloured as those of a diff.
    Diff,
    /// The same for a function of two images. Closing it goes back to their tree.
    Listings,
    /// A report is shown plain. This is its text for the tracker, which is what is copied.
    Report(String),
    Other,
}

impl App {
    pub(super) fn prompt(
        &mut self,
        title: impl Into<String>,
        value: String,
        then: impl FnOnce(&mut Self, String) + Send + 'static,
    ) {
        self.dialog = Some(Dialog::Prompt {
            title: title.into(),
            input: Input::new(value),
            then: Box::new(then),
        });
    }

    pub(super) fn page(&mut self, title: impl Into<String>, lines: Vec<String>) {
        self.page_about(Topic::Other, title, lines);
    }

    pub(super) fn page_about(
        &mut self,
        topic: Topic,
        title: impl Into<String>,
        lines: Vec<String>,
    ) {
        self.dialog = Some(Dialog::Page {
            topic,
            title: title.into(),
            lines,
            scroll: Scroll::default(),
        });
    }

    pub(super) fn confirm(
        &mut self,
        title: &str,
        lines: Vec<String>,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        self.dialog = Some(Dialog::Confirm {
            title: title.to_owned(),
            lines,
            scroll: Scroll::default(),
            then: Box::new(|app, ()| then(app)),
        });
    }

    pub(super) fn help(&mut self) {
        let mut lines = Vec::new();
        for group in ACTIONS.chunk_by(|a, b| a.group == b.group) {
            lines.push(group[0].group.to_owned());

            for entry in group {
                let keys = self.keymap.labels(entry.action).join(" ");
                lines.push(format!(" {keys:<16}{:<14}{}", entry.name, entry.about));
            }
            lines.push(String::new());
        }

        lines.pop();
        self.page_about(Topic::Help, "Help: key, name in [keys], action", lines);
    }

    /// Asks the user to accept commands, and goes on once that is stored.
    pub(super) fn ask_trust(
        &mut self,
        commands: Vec<Vec<String>>,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let mut lines = vec![
            "The config or the workspace holds commands that you have not accepted.".to_owned(),
            "They would run on this machine, as you.".to_owned(),
            String::new(),
        ];
        lines.extend(commands.iter().map(|words| Build::quote(words)));

        let accept = move |env: &Env| env.lab.trust.accept(&commands);
        self.confirm("Run these commands?", lines, |app| {
            app.write(accept, |app, ()| then(app));
        });
    }
}
