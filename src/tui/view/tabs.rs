//! The pane of tabs, and the Log.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use strum::VariantArray;

use super::text::{self, span};
use crate::tui::app::{App, Detail, Pane, Tab};
use crate::tui::theme::{Ink, Ui};

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let ui = app.theme.ui;
    let (mut title, mut x) = (Line::default(), area.x + 1);
    for &tab in Tab::VARIANTS {
        let label = match (tab == app.tab, area.width >= 44) {
            (true, _) => span(
                format!("[{tab}]"),
                ui.accent.0.patch(Style::new().reversed()),
            ),
            (false, true) => span(format!(" {tab} "), ui.dim),
            (false, false) => span(
                format!(
                    "{}{tab}{}",
                    if (tab as u8) < app.tab as u8 { "" } else { " " },
                    if (tab as u8) < app.tab as u8 { " " } else { "" }
                ),
                ui.dim,
            ),
        };
        app.areas.tabs.push((
            tab,
            Rect::new(x, area.y, label.width() as u16, 1).intersection(area),
        ));
        x = x.saturating_add(label.width() as u16);
        title.push_span(label);
    }
    let inner = super::frame_pane(frame, area, app, Pane::Tabs, title, String::new());
    let Some(detail) = &mut app.detail else {
        return;
    };
    let rows = match app.tab {
        Tab::Sections => super::sections::draw(frame, inner, detail, &ui),
        Tab::Assembly => super::assembly::draw(frame, inner, detail, &ui),
        Tab::Matrix => super::matrix::draw(frame, inner, detail, &ui),
        Tab::Log => log(frame, inner, detail, &ui),
        Tab::Chain => return super::chain::draw(frame, inner, app),
    };
    let last = detail.tab_scroll.top + usize::from(inner.height);
    let corner = Line::from(span(
        super::position(last.saturating_sub(1), rows, area),
        ui.dim,
    ))
    .right_aligned();
    text::put(
        frame,
        Rect {
            y: inner.bottom(),
            height: 1,
            ..inner
        }
        .intersection(area),
        [corner],
    );
}

/// Draws the lines that are in view, and gives how many there are.
pub fn scrolled(frame: &mut Frame, area: Rect, detail: &mut Detail, lines: &[Line]) -> usize {
    let (window, left) = (
        detail.tab_scroll.window(lines.len(), area.height),
        detail.tab_scroll.left,
    );
    text::put(
        frame,
        area,
        lines[window]
            .iter()
            .map(|line| text::slice(line, left, area.width.into()).into()),
    );
    lines.len()
}

pub fn paragraph(words: &str, width: u16, ink: Ink) -> impl Iterator<Item = Line<'static>> + use<> {
    text::wrap(words, width)
        .into_iter()
        .map(move |line| span(line, ink).into())
}

fn log(frame: &mut Frame, area: Rect, detail: &mut Detail, ui: &Ui) -> usize {
    let ink = |line: &str| match line.get(..2) {
        Some("# ") => ui.dim,
        Some("$ ") => ui.accent,
        _ => Ink::default(),
    };
    let lines: Vec<Line> = detail
        .log
        .iter()
        .flat_map(|line| paragraph(line, area.width, ink(line)))
        .collect();
    scrolled(frame, area, detail, &lines)
}
