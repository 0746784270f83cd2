//! Turns the terminal's events into actions, and holds back the keys that come too early.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::{App, Dialog, Effect, Slot};
use crate::tui::Left;
use crate::tui::action::Action;

/// These actions work on the finding on the screen, so they wait while another is on its way.
const ON_FINDING: &[Action] = &[
    Action::Mutate,
    Action::ChooseMutation,
    Action::Explain,
    Action::Reduce,
    Action::ReduceWith,
    Action::Report,
    Action::Link,
    Action::Rerun,
    Action::RerunAll,
    Action::Edit,
    Action::Flags,
    Action::Parent,
    Action::Copy,
    Action::Undo,
    Action::Base,
    Action::Diff,
];

impl App {
    /// Handles an event, and says whether the screen may have changed.
    pub fn handle(&mut self, event: &Event) -> bool {
        match event {
            Event::Mouse(mouse) => return self.handle_mouse(*mouse),
            Event::Key(key) => {
                if key.kind == KeyEventKind::Release || self.skip_terminal_answer(*key) {
                    return false;
                }
                if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
                    self.effects.push_back(Effect::Leave(Left::Interrupted));
                } else {
                    self.handle_typing(event);
                }
            }
            Event::Paste(_) => self.handle_typing(event),
            _ => {}
        }
        true
    }

    /// Handles a key or a paste.
    fn handle_typing(&mut self, event: &Event) {
        let key = event.as_key_event();
        let action = match key {
            Some(key) if self.dialog.is_none() => self.keymap.action(key),
            _ => None,
        };

        if action == Some(Action::Back) {
            self.typed_ahead.clear();
        }
        if self.must_wait(action) {
            self.typed_ahead.push_back(event.clone());
        } else if let Some(key) = key
            && self.is_esc_and_key(key)
        {
            let without_alt = KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT);
            self.handle(&Event::Key(KeyCode::Esc.into()));
            self.handle(&Event::Key(without_alt));
        } else if self.dialog.is_some() {
            self.dialog_event(event);
        } else if let Some(action) = action {
            self.act(action);
        }
    }

    /// Esc and a key in quick succession arrive as Alt and that key. Alt is taken as it is only
    /// where it has a use: in a binding, or in a line that is being typed, where it moves by words.
    fn is_esc_and_key(&self, key: KeyEvent) -> bool {
        let is_typing = matches!(
            self.dialog,
            Some(Dialog::Prompt { .. } | Dialog::Filter(_) | Dialog::Flags(_))
        );
        let has_use_for_alt = is_typing || self.keymap.action(key).is_some();

        key.modifiers.contains(KeyModifiers::ALT) && !has_use_for_alt
    }

    /// An action on the finding waits for the finding that the keys before it lead to, and later
    /// keys wait behind it.
    fn must_wait(&self, action: Option<Action>) -> bool {
        if !self.typed_ahead.is_empty() || self.jobs.is_busy(Slot::Menu) {
            return true;
        }

        let is_loading = self.jobs.is_busy(Slot::Detail);
        match action {
            // A status is set while other work goes on, but only for a cause that the screen shows.
            Some(Action::Status) => is_loading,
            Some(action) if ON_FINDING.contains(&action) => {
                is_loading || self.jobs.is_busy(Slot::Act)
            }
            _ => false,
        }
    }

    /// Handles the keys that have waited. Those that must still wait are queued again.
    pub(super) fn replay_typed_ahead(&mut self) {
        for event in std::mem::take(&mut self.typed_ahead) {
            self.handle(&event);
        }
    }

    /// Whether the key is part of the terminal's answer about its colours. Over a slow link that
    /// answer comes late. It runs from `Esc ]` to `Esc \` or a bell.
    fn skip_terminal_answer(&mut self, key: KeyEvent) -> bool {
        let was_in_answer = self.in_terminal_answer;
        self.in_terminal_answer = match (key.code, key.modifiers) {
            (KeyCode::Char(']'), KeyModifiers::ALT) => self.last_input.is_none(),
            (KeyCode::Char(character), KeyModifiers::NONE | KeyModifiers::SHIFT) => {
                was_in_answer && (character.is_ascii_hexdigit() || ";:/rg".contains(character))
            }
            _ => false,
        };

        was_in_answer || self.in_terminal_answer
    }
}
