//! What the keys do while a dialog is open.

use crossterm::event::{Event, KeyCode};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

use super::{App, Dialog, FlagsEditor, Picker, Topic};
use crate::report::stats::Stats;
use crate::tui::action::Action;

/// A paste is cut after so many characters.
const LONGEST_PASTE: usize = 4000;

/// What is to become of a dialog after a key.
enum Response {
    Stay,
    /// The dialog stays, and the action moves its cursor or its window.
    Move(Option<Action>),
    Accept,
    Close,
}

/// A key or a paste, with the action that it is bound to.
struct Keystroke<'a> {
    event: &'a Event,
    code: Option<KeyCode>,
    action: Option<Action>,
}

impl Keystroke<'_> {
    /// Whether it moves through a list even while a line is being typed, when letters are letters.
    fn always_moves(&self) -> bool {
        matches!(
            self.code,
            Some(KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown)
        )
    }

    fn closes_page(&self) -> bool {
        self.code == Some(KeyCode::Esc)
            || matches!(
                self.action,
                Some(Action::Quit | Action::Help | Action::Back)
            )
    }
}

impl App {
    pub(super) fn dialog_event(&mut self, event: &Event) {
        let Some(mut dialog) = self.dialog.take() else {
            return;
        };
        let pressed = event.as_key_event();
        let key = Keystroke {
            event,
            code: pressed.map(|key| key.code),
            action: pressed.and_then(|key| self.keymap.action(key)),
        };

        let response = match &mut dialog {
            Dialog::Pick(picker) => picker_key(picker, &key),
            Dialog::Prompt { input, .. } => prompt_key(input, &key),
            Dialog::Filter(input) => self.filter_key(input, &key),
            Dialog::Flags(editor) => self.flags_key(editor, &key),
            Dialog::Page { topic, lines, .. } => self.page_key(topic, lines, &key),
            Dialog::Stats { stats, .. } => self.stats_key(stats, &key),
            Dialog::Confirm { .. } => confirm_key(&key),
        };

        match response {
            Response::Stay | Response::Move(None) => self.dialog = Some(dialog),
            Response::Move(Some(action)) => {
                self.dialog = Some(dialog);
                self.move_in_dialog(action);
            }
            Response::Accept => self.accept(dialog),
            Response::Close => {}
        }
    }

    pub(super) fn move_in_dialog(&mut self, action: Action) {
        match &mut self.dialog {
            Some(Dialog::Pick(picker)) => {
                picker.scroll.cursor = picker.scroll.target(action, picker.shown().len());
            }
            Some(
                Dialog::Page { scroll, .. }
                | Dialog::Confirm { scroll, .. }
                | Dialog::Stats { scroll, .. },
            ) => scroll.pan(action),
            Some(Dialog::Filter(_)) => self.select_row(self.inbox.target(action)),
            Some(Dialog::Prompt { .. } | Dialog::Flags(_)) | None => {}
        }
    }

    fn accept(&mut self, dialog: Dialog) {
        match dialog {
            Dialog::Pick(picker) => self.accept_pick(picker),
            Dialog::Prompt { input, then, .. } => then(self, input.value().trim().to_owned()),
            Dialog::Confirm { then, .. } => then(self, ()),
            Dialog::Flags(editor) => self.keep_flags(editor),
            Dialog::Filter(_) | Dialog::Page { .. } | Dialog::Stats { .. } => {}
        }
    }

    fn filter_key(&mut self, input: &mut Input, key: &Keystroke) -> Response {
        match key.code {
            Some(KeyCode::Esc) => {
                self.set_filter("");
                Response::Close
            }
            Some(KeyCode::Enter) => Response::Accept,
            _ if key.always_moves() => Response::Move(key.action),
            _ => {
                type_into(input, key.event);
                self.set_filter(input.value());
                Response::Stay
            }
        }
    }

    fn flags_key(&mut self, editor: &mut FlagsEditor, key: &Keystroke) -> Response {
        if matches!(
            key.code,
            Some(KeyCode::Up | KeyCode::Down | KeyCode::Tab | KeyCode::BackTab)
        ) {
            editor.row = 1 - editor.row;
            return Response::Stay;
        }

        let input = &mut editor.inputs[editor.row];
        let before = input.value().to_owned();
        let response = prompt_key(input, key);
        if input.value() != before {
            self.try_flags(editor);
        }
        response
    }

    fn page_key(&mut self, topic: &Topic, lines: &[String], key: &Keystroke) -> Response {
        if key.closes_page() || key.code == Some(KeyCode::Enter) {
            if matches!(topic, Topic::Listings) {
                self.show_image_tree();
            }
            return Response::Close;
        }
        if key.action == Some(Action::Copy) {
            match topic {
                Topic::Report(text) => self.send_to_clipboard("the report", text.clone()),
                _ => self.send_to_clipboard("this page", lines.join("\n") + "\n"),
            }
            return Response::Stay;
        }
        Response::Move(key.action)
    }

    fn stats_key(&mut self, stats: &Stats, key: &Keystroke) -> Response {
        if key.code == Some(KeyCode::Esc) {
            return Response::Close;
        }
        match key.action {
            Some(Action::Quit | Action::Stats | Action::Open) => Response::Close,
            Some(Action::Copy) => {
                self.send_to_clipboard("the table", stats.table() + "\n");
                Response::Stay
            }
            action => Response::Move(action),
        }
    }
}

fn picker_key(picker: &mut Picker, key: &Keystroke) -> Response {
    // A letter such as `j` moves only until the user has begun to type.
    let is_up_or_down = matches!(key.action, Some(Action::Up | Action::Down));
    let moves = key.always_moves() || (is_up_or_down && picker.typed.value().is_empty());

    match key.code {
        Some(KeyCode::Esc) => Response::Close,
        Some(KeyCode::Enter) => Response::Accept,
        _ if moves => Response::Move(key.action),
        _ => {
            type_into(&mut picker.typed, key.event);
            picker.scroll.cursor = 0;
            Response::Stay
        }
    }
}

fn prompt_key(input: &mut Input, key: &Keystroke) -> Response {
    match key.code {
        Some(KeyCode::Esc) => Response::Close,
        Some(KeyCode::Enter) => Response::Accept,
        _ => {
            type_into(input, key.event);
            Response::Stay
        }
    }
}

fn confirm_key(key: &Keystroke) -> Response {
    match key.code {
        Some(KeyCode::Char('y')) => Response::Accept,
        Some(KeyCode::Char('n')) => Response::Close,
        _ if key.closes_page() => Response::Close,
        _ => Response::Move(key.action),
    }
}

fn type_into(input: &mut Input, event: &Event) {
    let Event::Paste(text) = event else {
        input.handle_event(event);
        return;
    };

    for pasted in text.chars().take(LONGEST_PASTE) {
        let character = if pasted.is_control() { ' ' } else { pasted };
        input.handle(InputRequest::InsertChar(character));
    }
}
