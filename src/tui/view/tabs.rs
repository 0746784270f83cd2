//! The pane of tabs: their labels, and the open one.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use strum::VariantArray;

use super::border::{self, Border};
use super::text::{self, span};
use super::{assembly, chain, history, log, passes, sections, witnesses};
use crate::tui::app::{App, Pane, Tab};
use crate::tui::theme::Ui;

/// From this width of the pane, each label has a space on both sides.
const ROOMY: u16 = 64;

/// Below this width, the tabs that are not open have short labels.
const NARROW: u16 = 57;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let ui = app.theme.ui;
    let labels = place_labels(area, app);
    let inner = Border::with_styled_title(app, Pane::Tabs, labels).draw(frame, area);
    let is_reading = matches!(app.focus, Pane::Source | Pane::Tabs);
    let Some(detail) = &mut app.detail else {
        return;
    };

    let rows = match app.tab {
        Tab::Sections => sections::draw(frame, inner, detail, &ui),
        Tab::Assembly => {
            let lit_line = detail.selected_line().filter(|_| is_reading);
            assembly::draw(frame, inner, detail, lit_line, &ui)
        }
        Tab::History => history::draw(frame, inner, detail, &app.keymap, &ui),
        Tab::Log => log::draw(frame, inner, detail, &ui),
        Tab::Chain => return chain::draw(frame, inner, app),
        Tab::Passes => return passes::draw(frame, inner, app),
        Tab::Witnesses => return witnesses::draw(frame, inner, app),
    };

    // The number of rows is known only now, so the position is drawn over the border.
    let last_in_view = (detail.tab_scroll.top + usize::from(inner.height)).saturating_sub(1);
    let position = span(border::position(last_in_view, rows, area), ui.dim);
    let bottom_edge = Rect {
        y: inner.bottom(),
        height: 1,
        ..inner
    };
    text::put_line(
        frame,
        bottom_edge.intersection(area),
        Line::from(position).right_aligned(),
    );
}

/// Gives the line of labels, and records where each can be clicked.
fn place_labels(area: Rect, app: &mut App) -> Line<'static> {
    let mut line = Line::default();
    let mut x = area.x + 1;

    for &tab in Tab::VARIANTS {
        let label = label(tab, app.tab, area.width, &app.theme.ui);
        let width = label.width() as u16;

        let place = Rect::new(x, area.y, width, 1).intersection(area);
        app.areas.tabs.push((tab, place));
        x = x.saturating_add(width);
        line.push_span(label);
    }
    line
}

/// In a narrow pane, a label has a space only on the side that faces the open tab.
fn label(tab: Tab, open: Tab, pane_width: u16, ui: &Ui) -> Span<'static> {
    let name = match tab {
        _ if pane_width >= NARROW => tab.to_string(),
        Tab::Sections => "Sect".to_owned(),
        Tab::Assembly => "Asm".to_owned(),
        Tab::History => "Hist".to_owned(),
        Tab::Passes => "Pass".to_owned(),
        Tab::Witnesses => "Wit".to_owned(),
        Tab::Chain | Tab::Log => tab.to_string(),
    };

    if tab == open {
        span(
            format!("[{tab}]"),
            ui.accent.0.patch(Style::new().reversed()),
        )
    } else if pane_width >= ROOMY {
        span(format!(" {name} "), ui.dim)
    } else if tab < open {
        span(format!("{name} "), ui.dim)
    } else {
        span(format!(" {name}"), ui.dim)
    }
}
