//! What clicks and the wheel do.

use std::time::Instant;

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::{App, Pane, Tab};
use crate::tui::action::Action;

/// A notch of the wheel moves a text so many steps. It moves a list by one row.
const TEXT_STEPS: usize = 3;

impl App {
    /// Handles the mouse, and says whether the screen may have changed.
    pub(super) fn handle_mouse(&mut self, mouse: MouseEvent) -> bool {
        let pointer = Position::new(mouse.column, mouse.row);

        match mouse.kind {
            MouseEventKind::ScrollUp => self.wheel(pointer, Action::Up),
            MouseEventKind::ScrollDown => self.wheel(pointer, Action::Down),
            MouseEventKind::ScrollLeft => self.wheel(pointer, Action::Left),
            MouseEventKind::ScrollRight => self.wheel(pointer, Action::Right),
            MouseEventKind::Down(MouseButton::Left) if self.dialog.is_none() => self.click(pointer),
            _ => return false,
        }
        true
    }

    fn wheel(&mut self, pointer: Position, direction: Action) {
        self.last_input = Some(Instant::now());
        if self.dialog.is_some() {
            return self.move_in_dialog(direction);
        }
        let Some((pane, _)) = under(&self.areas.panes, pointer) else {
            return;
        };

        let is_list = matches!(self.tab, Tab::Chain | Tab::Passes | Tab::Witnesses);
        let is_text = pane == Pane::Source || (pane == Pane::Tabs && !is_list);
        if is_text {
            for _ in 0..TEXT_STEPS {
                self.move_in(pane, direction);
            }
        } else if matches!(direction, Action::Up | Action::Down) {
            self.move_in(pane, direction);
        }
    }

    fn click(&mut self, pointer: Position) {
        self.last_input = Some(Instant::now());
        if let Some((pane, _)) = under(&self.areas.panes, pointer) {
            self.focus = pane;
            self.link_lines();
        }

        if let Some((tab, _)) = under(&self.areas.tabs, pointer) {
            self.open_tab(tab);
        } else if let Some((pane, list)) = under(&self.areas.rows, pointer) {
            self.click_list(pane, usize::from(pointer.y - list.y));
        }
    }

    /// `line` counts from the first row of the pane's list that is in view.
    fn click_list(&mut self, pane: Pane, line: usize) {
        match pane {
            Pane::Generators => self.campaign.scroll.cursor = self.campaign.scroll.top + line,
            Pane::Inbox => self.select_row(self.inbox.active_scroll().top + line),
            Pane::Source => {
                if let Some(&row) = self.areas.source_rows.get(line) {
                    self.select_line(row);
                }
            }
            Pane::Tabs if self.tab == Tab::Passes => {
                self.select_pass(|view| view.scroll.top + line)
            }
            Pane::Tabs if self.tab == Tab::Witnesses => {
                self.select_witness(|scroll, _| scroll.top + line)
            }
            Pane::Tabs => {
                let top = self.chain.as_ref().map_or(0, |view| view.scroll.top);
                self.go_to_step(top + line);
            }
        }
    }
}

fn under<T: Copy>(areas: &[(T, Rect)], pointer: Position) -> Option<(T, Rect)> {
    areas
        .iter()
        .copied()
        .find(|(_, area)| area.contains(pointer))
}
