//! The border of a pane, with its title and the note in its lower right corner.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType};

use super::text::span;
use crate::tui::app::{App, Pane};
use crate::tui::theme::Ui;

/// The rows that a border takes: one above and one below.
pub const ROWS: u16 = 2;

/// The same on the left and on the right.
pub const COLUMNS: u16 = 2;

pub struct Border {
    ui: Ui,
    has_focus: bool,
    title: Line<'static>,
    corner: String,
}

impl Border {
    pub fn new(app: &App, pane: Pane, title: &str) -> Self {
        let title = span(format!(" {title} "), app.theme.ui.accent);
        Self::with_styled_title(app, pane, title.into())
    }

    pub fn with_styled_title(app: &App, pane: Pane, title: Line<'static>) -> Self {
        Self {
            ui: app.theme.ui,
            has_focus: app.focus == pane,
            title,
            corner: String::new(),
        }
    }

    pub fn corner(self, corner: String) -> Self {
        Self { corner, ..self }
    }

    /// Draws the border, and gives the room within.
    pub fn draw(self, frame: &mut Frame, area: Rect) -> Rect {
        // The focus shows in the line's weight too, for themes with no colour.
        let (weight, ink) = if self.has_focus {
            (BorderType::Thick, self.ui.accent)
        } else {
            (BorderType::Rounded, self.ui.border)
        };
        let block = Block::bordered()
            .border_type(weight)
            .border_style(ink)
            .title(self.title)
            .title_bottom(Line::from(span(self.corner, self.ui.dim)).right_aligned());

        let inner = block.inner(area);
        frame.render_widget(block, area);
        inner
    }
}

/// A note such as ` 3/27 ` for the corner of a pane. It is empty if all the rows fit.
pub fn position(row: usize, rows: usize, area: Rect) -> String {
    if rows + usize::from(ROWS) <= area.height.into() {
        return String::new();
    }

    let row = row.min(rows.saturating_sub(1));
    format!(" {}/{rows} ", row + 1)
}
