//! The Log tab: the commands that were run for a finding, and what they printed.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::text::{self, paragraph};
use crate::tui::app::Detail;
use crate::tui::theme::{Ink, Ui};

/// Draws the tab, and gives how many rows it has.
pub fn draw(frame: &mut Frame, area: Rect, detail: &mut Detail, ui: &Ui) -> usize {
    let lines: Vec<Line> = detail
        .log
        .iter()
        .flat_map(|line| paragraph(line, area.width, ink(line, ui)))
        .collect();

    text::put_scrolled(frame, area, &mut detail.tab_scroll, &lines);
    lines.len()
}

/// The log reads like a shell session, in which `#` starts a comment and `$` a command.
fn ink(line: &str, ui: &Ui) -> Ink {
    if line.starts_with("# ") {
        ui.dim
    } else if line.starts_with("$ ") {
        ui.accent
    } else {
        Ink::default()
    }
}
