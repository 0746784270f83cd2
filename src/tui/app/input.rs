//! Keys and the mouse become actions, and each action goes to the part of the app that it is for.

use std::time::Instant;

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::{Position, Rect};
use strum::VariantArray;

use super::{App, Dialog, Effect, Pane, Slot, Tab};
use crate::tui::Left;
use crate::tui::action::Action;

impl App {
    /// Whether the screen may have changed.
    pub fn handle(&mut self, event: &Event) -> bool {
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release || self.is_reply(*key) => {
                return false;
            }
            Event::Key(KeyEvent {
                code: KeyCode::Char('c'),
                modifiers: KeyModifiers::CONTROL,
                ..
            }) => self.effects.push_back(Effect::Leave(Left::Interrupted)),
            Event::Mouse(mouse) => return self.mouse(*mouse),
            Event::Key(_) | Event::Paste(_) if self.must_wait(event) => {
                self.typed_ahead.push_back(event.clone())
            }
            // Esc and a key in quick succession arrive as Alt and that key.
            Event::Key(key)
                if key.modifiers.contains(KeyModifiers::ALT) && !self.has_use_for_alt(*key) =>
            {
                self.handle(&Event::Key(KeyCode::Esc.into()));
                self.handle(&Event::Key(KeyEvent::new(
                    key.code,
                    key.modifiers - KeyModifiers::ALT,
                )));
            }
            Event::Key(_) | Event::Paste(_) if self.dialog.is_some() => self.dialog_event(event),
            Event::Key(key) => self
                .keymap
                .action(*key)
                .into_iter()
                .for_each(|action| self.act(action)),
            _ => {}
        }
        true
    }

    /// In a line that is being typed, Alt moves by words.
    fn has_use_for_alt(&self, key: KeyEvent) -> bool {
        matches!(self.dialog, Some(Dialog::Prompt { .. } | Dialog::Filter(_)))
            || self.keymap.action(key).is_some()
    }

    /// An action on the finding waits until the one that the keys before it lead to is there, and later keys wait behind it.
    fn must_wait(&mut self, event: &Event) -> bool {
        use Action::*;
        let action = event
            .as_key_event()
            .filter(|_| self.dialog.is_none())
            .and_then(|key| self.keymap.action(key));
        if action == Some(Back) {
            self.typed_ahead.clear();
        }
        let is_on_finding = matches!(
            action,
            Some(
                Mutate
                    | ChooseMutation
                    | Explain
                    | Reduce
                    | ReduceWith
                    | Report
                    | Link
                    | Rerun
                    | RerunAll
                    | Edit
                    | Parent
                    | Copy
                    | Undo
                    | Base
                    | Diff
            )
        );
        let is_loading = [Slot::Act, Slot::Detail]
            .into_iter()
            .any(|slot| self.jobs.is_busy(slot));
        // A status is set while other work goes on, but only for a cause that the screen shows.
        let is_on_cause = action == Some(Status) && self.jobs.is_busy(Slot::Detail);
        !self.typed_ahead.is_empty()
            || self.jobs.is_busy(Slot::Menu)
            || (is_on_finding && is_loading)
            || is_on_cause
    }

    pub(super) fn catch_up(&mut self) {
        std::mem::take(&mut self.typed_ahead)
            .iter()
            .for_each(|event| _ = self.handle(event));
    }

    /// Over a slow link, the terminal's answer about its colours comes late, from `Esc ]` to `Esc \` or a bell.
    fn is_reply(&mut self, key: KeyEvent) -> bool {
        let was = self.in_reply;
        self.in_reply = match (key.code, key.modifiers) {
            (KeyCode::Char(']'), KeyModifiers::ALT) => self.last_input.is_none(),
            (KeyCode::Char(c), KeyModifiers::NONE | KeyModifiers::SHIFT) => {
                was && (c.is_ascii_hexdigit() || ";:/rg".contains(c))
            }
            _ => false,
        };
        was || self.in_reply
    }

    pub fn act(&mut self, action: Action) {
        self.last_input = Some(Instant::now());
        self.notice = None;
        if matches!(
            action,
            Action::Explain
                | Action::Reduce
                | Action::Report
                | Action::Mutate
                | Action::Edit
                | Action::Rerun
        ) {
            self.mark_seen();
        }
        match action {
            Action::Suspend => self.effects.push_back(Effect::Suspend),
            Action::Quit => self.effects.push_back(Effect::Leave(Left::Quit)),
            Action::Help => self.help(),
            Action::NextPane => self.focus = turn(Pane::VARIANTS, self.focus, 1),
            Action::PreviousPane => self.focus = turn(Pane::VARIANTS, self.focus, -1),
            Action::NextTab => self.open_tab(turn(Tab::VARIANTS, self.tab, 1)),
            Action::PreviousTab => self.open_tab(turn(Tab::VARIANTS, self.tab, -1)),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Back => self.back(),
            Action::Open => match self.focus {
                Pane::Pool => self.open_generator(),
                Pane::Inbox => self.open_row(),
                Pane::Source | Pane::Tabs => self.zoomed = !self.zoomed,
            },
            Action::Pause => self.pause(),
            Action::Heavier => self.reweigh(1),
            Action::Lighter => self.reweigh(-1),
            Action::Comparisons => self.list_comparisons(),
            Action::Filter => self.ask_filter(),
            Action::Sort => self.ask_order(),
            Action::Tick => self.tick_row(),
            Action::TickAll => self.tick_all(),
            Action::Status => self.ask_status(),
            Action::Undo => self.undo(),
            Action::Rerun => self.rerun(),
            Action::Explain => self.explain(),
            Action::Reduce => self.reduce(),
            Action::ReduceWith => self.ask_reducer(),
            Action::Report => self.report(),
            Action::ReportAll => self.report_all(),
            Action::Link => self.copy_link(),
            Action::Stats => self.open_stats(),
            Action::Corpus => self.ask_corpus(),
            Action::Scan => self.ask_scan(),
            Action::Cluster => self.cluster_menu(),
            Action::RerunAll => self.rerun_all(),
            Action::Copy => self.copy(),
            Action::Edit => self.edit(),
            Action::Mutate => self.mutate(),
            Action::ChooseMutation => self.ask_mutation(),
            Action::Parent => self.go_to_parent(),
            Action::Base => self.set_base(),
            Action::Diff => self.toggle_diff(),
            Action::Up
            | Action::Down
            | Action::Left
            | Action::Right
            | Action::PageUp
            | Action::PageDown
            | Action::Top
            | Action::Bottom => self.travel(self.focus, action),
        }
    }

    fn travel(&mut self, pane: Pane, action: Action) {
        match (pane, &mut self.detail) {
            (Pane::Pool, _) => {
                self.pool.scroll.cursor = self
                    .pool
                    .scroll
                    .target(action, self.pool.live.generators.len())
            }
            (Pane::Inbox, _) if action == Action::Right => self.open_row(),
            (Pane::Inbox, _) if action == Action::Left => drop(self.close_findings()),
            (Pane::Inbox, _) => self.select_row(self.inbox.target(action)),
            (Pane::Tabs, _) if self.tab == Tab::Chain => self.travel_chain(action),
            (Pane::Source, Some(detail)) => detail.source_scroll.pan(action),
            (Pane::Tabs, Some(detail)) => detail.tab_scroll.pan(action),
            (_, None) => {}
        }
    }

    /// Undoes the innermost thing that is under way. It never quits.
    fn back(&mut self) {
        if [Slot::Act, Slot::Matrix, Slot::Chain]
            .into_iter()
            .any(|slot| self.jobs.cancel(slot))
        {
            self.reply = Default::default();
            self.say("cancelled");
        } else if self.stop_reducing() {
            self.say("stopping");
        } else if self.zoomed {
            self.zoomed = false;
        } else if self.focus != Pane::Inbox {
            self.focus = Pane::Inbox;
        } else if self.inbox.opened.is_none() && self.jobs.cancel(Slot::Scan) {
            self.say("cancelled; the next scan goes on from there");
        } else if !self.close_findings() {
            if self.inbox.ticked.is_empty() {
                self.set_filter("")
            } else {
                self.inbox.ticked.clear()
            }
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) -> bool {
        let at = Position::new(mouse.column, mouse.row);
        let pane = under(&self.areas.panes, at).map(|(pane, _)| pane);
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => Action::Up,
            MouseEventKind::ScrollDown => Action::Down,
            MouseEventKind::ScrollLeft => Action::Left,
            MouseEventKind::ScrollRight => Action::Right,
            MouseEventKind::Down(MouseButton::Left) if self.dialog.is_none() => {
                self.focus = pane.unwrap_or(self.focus);
                self.click(at);
                return true;
            }
            _ => return false,
        };
        self.last_input = Some(Instant::now());
        match pane {
            _ if self.dialog.is_some() => self.dialog_travel(wheel),
            Some(pane @ (Pane::Source | Pane::Tabs))
                if self.tab != Tab::Chain || pane == Pane::Source =>
            {
                (0..3).for_each(|_| self.travel(pane, wheel))
            }
            Some(pane) if matches!(wheel, Action::Up | Action::Down) => self.travel(pane, wheel),
            _ => {}
        }
        true
    }

    fn click(&mut self, at: Position) {
        self.last_input = Some(Instant::now());
        if let Some((tab, _)) = under(&self.areas.tabs, at) {
            return self.open_tab(tab);
        }
        let Some((pane, area)) = under(&self.areas.rows, at) else {
            return;
        };
        let line = usize::from(at.y - area.y);
        match pane {
            Pane::Pool => self.pool.scroll.cursor = self.pool.scroll.top + line,
            Pane::Inbox => self.select_row(self.inbox.active_scroll().top + line),
            _ => self.go_to_step(self.chain.as_ref().map_or(0, |view| view.scroll.top) + line),
        }
    }
}

fn under<T: Copy>(areas: &[(T, Rect)], at: Position) -> Option<(T, Rect)> {
    areas.iter().copied().find(|(_, area)| area.contains(at))
}

fn turn<T: Copy + PartialEq>(all: &[T], from: T, by: isize) -> T {
    let at = all.iter().position(|&one| one == from).unwrap_or(0);
    all[(at as isize + by).rem_euclid(all.len() as isize) as usize]
}
