//! Which rows and columns of a text or a list are in view.

use std::ops::Range;

use crate::tui::action::Action;

/// A key moves a text sideways by so many columns.
const COLUMN_STEP: usize = 8;

/// A window onto rows. A list also has a cursor, which the window follows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Scroll {
    pub top: usize,
    pub left: usize,
    pub cursor: usize,
    /// How many rows were in view when it was last drawn.
    height: usize,
}

impl Scroll {
    pub fn starting_at(top: usize) -> Self {
        Self {
            top,
            ..Self::default()
        }
    }

    fn moved(&self, from: usize, action: Action) -> usize {
        let page = self.height.saturating_sub(1).max(1);
        match action {
            Action::Up => from.saturating_sub(1),
            Action::Down => from.saturating_add(1),
            Action::PageUp => from.saturating_sub(page),
            Action::PageDown => from.saturating_add(page),
            Action::Top => 0,
            Action::Bottom => usize::MAX,
            _ => from,
        }
    }

    /// Moves the window of a text. Drawing brings it back within bounds.
    pub fn pan(&mut self, action: Action) {
        self.top = self.moved(self.top, action);
        match action {
            Action::Left => self.left = self.left.saturating_sub(COLUMN_STEP),
            Action::Right => self.left += COLUMN_STEP,
            _ => {}
        }
    }

    /// Whether a row was in view when it was last drawn.
    pub fn shows(&self, row: usize) -> bool {
        (self.top..self.top + self.height).contains(&row)
    }

    /// Where the cursor of a list of `rows` would go.
    pub fn target(&self, action: Action, rows: usize) -> usize {
        self.moved(self.cursor, action).min(rows.saturating_sub(1))
    }

    /// Moves the cursor, and the window with it, so that it stays on its line of the screen.
    pub fn carry(&mut self, cursor: usize) {
        let line_on_screen = self.cursor.saturating_sub(self.top);
        self.top = cursor.saturating_sub(line_on_screen);
        self.cursor = cursor;
    }

    /// The rows of a text to draw.
    pub fn window(&mut self, rows: usize, height: u16) -> Range<usize> {
        self.height = height.into();
        self.top = self.top.min(rows.saturating_sub(self.height));
        self.top..rows.min(self.top + self.height)
    }

    /// The rows of a list to draw.
    pub fn list_window(&mut self, rows: usize, height: u16) -> Range<usize> {
        self.cursor = self.cursor.min(rows.saturating_sub(1));

        let top_with_cursor_last = (self.cursor + 1).saturating_sub(height.max(1).into());
        self.top = self.top.clamp(top_with_cursor_last, self.cursor);
        self.window(rows, height)
    }
}
