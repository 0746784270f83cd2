//! What lies over the panes and takes the keys: a list to pick from, a line to type, a page to read.

use crossterm::event::{Event, KeyCode};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::{App, Scroll};
use crate::domain::Build;
use crate::tui::action::{ACTIONS, Action};

type Then<T> = Box<dyn FnOnce(&mut App, T) + Send>;

pub enum Dialog {
    Pick(Picker),
    Prompt {
        title: String,
        input: Input,
        then: Then<String>,
    },
    /// Typed in the bottom line, so that the inbox can be seen to change.
    Filter(Input),
    Page {
        title: String,
        lines: Vec<String>,
        scroll: Scroll,
    },
    /// The generators compared, and when that was read.
    Stats {
        stats: crate::report::stats::Stats,
        read_at: std::time::Instant,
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

pub struct Picker {
    pub title: String,
    /// Each with a few words about it.
    items: Vec<(String, String)>,
    pub typed: Input,
    pub scroll: Scroll,
    then: Then<usize>,
}

impl Picker {
    /// The items whose names hold what was typed, those that start with it first.
    pub fn shown(&self) -> Vec<(usize, &(String, String))> {
        let mut shown: Vec<_> = self
            .items
            .iter()
            .enumerate()
            .filter(|(_, (name, _))| name.contains(self.typed.value()))
            .collect();
        shown.sort_by_key(|(_, (name, _))| !name.starts_with(self.typed.value()));
        shown
    }
}

impl App {
    pub(super) fn pick(
        &mut self,
        title: impl Into<String>,
        items: Vec<(String, String)>,
        selected: usize,
        then: impl FnOnce(&mut Self, usize) + Send + 'static,
    ) {
        let mut scroll = Scroll::default();
        scroll.cursor = selected;
        self.dialog = Some(Dialog::Pick(Picker {
            title: title.into(),
            items,
            typed: Input::default(),
            scroll,
            then: Box::new(then),
        }));
    }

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
        self.dialog = Some(Dialog::Page {
            title: title.into(),
            lines,
            scroll: Scroll::default(),
        });
    }

    pub(super) fn help(&mut self) {
        let lines = ACTIONS.iter().map(|entry| {
            format!(
                "{:<16}{:<14}{}",
                self.keymap.labels(entry.action).join(" "),
                entry.name,
                entry.about
            )
        });
        self.page("Help: key, name in [keys], action", lines.collect());
    }

    pub(super) fn ask_trust(
        &mut self,
        commands: Vec<Vec<String>>,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let intro = [
            "The config or the workspace holds commands that you have not accepted.",
            "They would run on this machine, as you.",
            "",
        ];
        let lines = intro
            .map(String::from)
            .into_iter()
            .chain(commands.iter().map(|words| Build::quote(words)))
            .collect();
        self.confirm("Run these commands?", lines, |app| {
            app.write(
                move |env| env.lab.trust.accept(&commands),
                |app, ()| then(app),
            )
        });
    }

    pub(super) fn confirm(
        &mut self,
        title: &str,
        lines: Vec<String>,
        then: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let then = Box::new(|app: &mut Self, ()| then(app));
        self.dialog = Some(Dialog::Confirm {
            title: title.to_owned(),
            lines,
            scroll: Scroll::default(),
            then,
        });
    }

    pub(super) fn dialog_travel(&mut self, action: Action) {
        match &mut self.dialog {
            Some(Dialog::Pick(picker)) => {
                picker.scroll.cursor = picker.scroll.target(action, picker.shown().len())
            }
            Some(
                Dialog::Page { scroll, .. }
                | Dialog::Confirm { scroll, .. }
                | Dialog::Stats { scroll, .. },
            ) => scroll.pan(action),
            Some(Dialog::Filter(_)) => self.select_row(self.inbox.target(action)),
            _ => {}
        }
    }

    pub(super) fn dialog_event(&mut self, event: &Event) {
        let Some(mut dialog) = self.dialog.take() else {
            return;
        };
        let (code, action) = (
            event.as_key_event().map(|key| key.code),
            event.as_key_event().and_then(|key| self.keymap.action(key)),
        );
        // While a line is being typed, letters are letters.
        let is_letter = event.as_key_event().is_none_or(|key| {
            !matches!(
                key.code,
                KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown
            )
        });
        let mut travel = None;
        match (&mut dialog, code) {
            (Dialog::Filter(_), Some(KeyCode::Esc)) => return self.set_filter(""),
            (_, Some(KeyCode::Esc)) | (Dialog::Confirm { .. }, Some(KeyCode::Char('n'))) => return,
            (Dialog::Confirm { .. }, Some(KeyCode::Char('y')))
            | (
                Dialog::Pick(_) | Dialog::Prompt { .. } | Dialog::Filter(_) | Dialog::Page { .. },
                Some(KeyCode::Enter),
            ) => return self.accept(dialog),
            (Dialog::Page { .. } | Dialog::Confirm { .. }, _)
                if matches!(action, Some(Action::Quit | Action::Help | Action::Back)) =>
            {
                return;
            }
            (Dialog::Page { lines, .. }, _) if action == Some(Action::Copy) => {
                self.send_to_clipboard("this page", lines.join("\n") + "\n")
            }
            (Dialog::Stats { .. }, _)
                if matches!(action, Some(Action::Quit | Action::Stats | Action::Open)) =>
            {
                return;
            }
            (Dialog::Stats { stats, .. }, _) if action == Some(Action::Copy) => {
                self.send_to_clipboard("the table", stats.table() + "\n")
            }
            (Dialog::Page { .. } | Dialog::Confirm { .. } | Dialog::Stats { .. }, _) => {
                travel = action
            }
            (Dialog::Pick(picker), _)
                if !is_letter
                    || (picker.typed.value().is_empty()
                        && matches!(action, Some(Action::Up | Action::Down))) =>
            {
                travel = action
            }
            (Dialog::Filter(_), _) if !is_letter => travel = action,
            (Dialog::Pick(picker), _) => {
                type_into(&mut picker.typed, event);
                picker.scroll.cursor = 0;
            }
            (Dialog::Prompt { input, .. }, _) => type_into(input, event),
            (Dialog::Filter(input), _) => {
                type_into(input, event);
                self.set_filter(input.value());
            }
        }
        self.dialog = Some(dialog);
        travel
            .into_iter()
            .for_each(|action| self.dialog_travel(action));
    }

    fn accept(&mut self, dialog: Dialog) {
        match dialog {
            Dialog::Pick(picker) => match picker
                .shown()
                .get(picker.scroll.cursor)
                .map(|&(item, _)| item)
            {
                Some(item) => (picker.then)(self, item),
                None => self.dialog = Some(Dialog::Pick(picker)),
            },
            Dialog::Prompt { input, then, .. } => then(self, input.value().trim().to_owned()),
            Dialog::Confirm { then, .. } => then(self, ()),
            Dialog::Filter(_) | Dialog::Page { .. } | Dialog::Stats { .. } => {}
        }
    }
}

fn type_into(input: &mut Input, event: &Event) {
    match event {
        Event::Paste(text) => text.chars().take(4000).for_each(|c| {
            _ = input.handle(InputRequest::InsertChar(if c.is_control() {
                ' '
            } else {
                c
            }))
        }),
        _ => drop(input.handle_event(event)),
    }
}
