//! Drawing. Each pane draws only the rows that are in view.

mod assembly;
mod bars;
mod chain;
mod dialog;
mod inbox;
mod matrix;
mod monitor;
mod pool;
mod sections;
mod source;
mod stats;
mod tabs;
mod text;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType};

use super::app::{App, Areas, Pane, Tab};

/// Below this there is room for only the pane that has the focus.
const SMALLEST_SPLIT: (u16, u16) = (60, 16);
/// Below this, a tab that needs width takes the source's place.
const WIDE: u16 = 130;

pub fn draw(frame: &mut Frame, app: &mut App) {
    app.areas = Areas::default();
    let status_height = bars::status_height(app, frame.area().width);
    let [header, body, status, footer] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(status_height),
        Constraint::Length(1),
    ])
    .areas(frame.area());
    bars::header(frame, header, app);
    for (pane, area) in arrange(body, app) {
        app.areas.panes.push((pane, area));
        match pane {
            Pane::Pool if app.zoomed => monitor::draw(frame, area, app),
            Pane::Pool => pool::draw(frame, area, app),
            Pane::Inbox => inbox::draw(frame, area, app),
            Pane::Source => source::draw(frame, area, app),
            Pane::Tabs => tabs::draw(frame, area, app),
        }
    }
    bars::status(frame, status, app);
    bars::footer(frame, footer, app);
    dialog::draw(frame, body, app);
}

fn arrange(body: Rect, app: &App) -> Vec<(Pane, Rect)> {
    if app.zoomed || body.width < SMALLEST_SPLIT.0 || body.height < SMALLEST_SPLIT.1 {
        return vec![(app.focus, body)];
    }
    let [top, bottom] = Layout::vertical([
        Constraint::Length((body.height * 2 / 5).clamp(6, 24)),
        Constraint::Fill(1),
    ])
    .areas(body);
    let pool_width = match body.width {
        WIDE.. => 58,
        _ if app.focus == Pane::Pool => 52.min(body.width - 20),
        100.. => 36,
        _ => 23,
    };
    let [pool, inbox] =
        Layout::horizontal([Constraint::Length(pool_width), Constraint::Fill(1)]).areas(top);
    let mut panes = vec![(Pane::Pool, pool), (Pane::Inbox, inbox)];
    let needs_width = matches!(app.tab, Tab::Assembly | Tab::Matrix | Tab::Log);
    if needs_width && body.width < WIDE && app.focus != Pane::Source {
        panes.push((Pane::Tabs, bottom));
    } else {
        let tabs_width = if needs_width && body.width >= WIDE {
            body.width * 3 / 5
        } else {
            body.width / 2
        };
        let [source, tabs] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(tabs_width)]).areas(bottom);
        panes.extend([(Pane::Source, source), (Pane::Tabs, tabs)]);
    }
    panes
}

/// Draws a pane's border, and gives the room within. Focus shows in the line's weight too, for themes with no colour.
fn frame_pane(
    frame: &mut Frame,
    area: Rect,
    app: &App,
    pane: Pane,
    title: Line,
    corner: String,
) -> Rect {
    let (ui, focused) = (&app.theme.ui, app.focus == pane);
    let block = Block::bordered()
        .border_type(if focused {
            BorderType::Thick
        } else {
            BorderType::Rounded
        })
        .border_style(if focused { ui.accent } else { ui.border })
        .title(title)
        .title_bottom(Line::from(text::span(corner, ui.dim)).right_aligned());
    let inner = block.inner(area);
    frame.render_widget(block, area);
    inner
}

fn title(app: &App, words: impl AsRef<str>) -> Line<'static> {
    text::span(format!(" {} ", words.as_ref()), app.theme.ui.accent).into()
}

/// ` 3/27 `, for a pane whose rows don't all fit.
fn position(at: usize, rows: usize, area: Rect) -> String {
    if rows + 2 > area.height.into() {
        format!(" {}/{rows} ", at.min(rows.saturating_sub(1)) + 1)
    } else {
        String::new()
    }
}
