//! Drawing. Each pane draws only the rows that are in view.

mod assembly;
mod border;
mod cause_row;
mod chain;
mod dialog;
mod footer;
mod generators;
mod header;
mod history;
mod inbox;
mod log;
mod monitor;
mod passes;
mod plot;
mod sections;
mod source;
mod stats;
mod status_line;
mod tabs;
mod text;
mod witnesses;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::app::{App, Areas, Pane, Tab};

/// Below this size there is room for only the pane that has the focus.
const SPLIT_WIDTH: u16 = 60;
const SPLIT_HEIGHT: u16 = 16;

/// Below this width, the generators are shown only while they have the focus.
const MEDIUM: u16 = 100;

/// Below this width, a tab that needs width takes the source's place.
const WIDE: u16 = 130;

pub fn draw(frame: &mut Frame, app: &mut App) {
    app.areas = Areas::default();
    let status_height = status_line::height(app, frame.area().width);
    let [header, body, status, footer] =
        Layout::vertical([Length(1), Fill(1), Length(status_height), Length(1)])
            .areas(frame.area());

    header::draw(frame, header, app);
    for (pane, area) in arrange(body, app) {
        app.areas.panes.push((pane, area));
        match pane {
            Pane::Generators if app.zoomed => monitor::draw(frame, area, app),
            Pane::Generators => generators::draw(frame, area, app),
            Pane::Inbox => inbox::draw(frame, area, app),
            Pane::Source => source::draw(frame, area, app),
            Pane::Tabs => tabs::draw(frame, area, app),
        }
    }
    status_line::draw(frame, status, app);
    footer::draw(frame, footer, app);
    dialog::draw(frame, body, app);
}

/// Puts the generators and the inbox above the source and the tabs.
fn arrange(body: Rect, app: &App) -> Vec<(Pane, Rect)> {
    if app.zoomed || body.width < SPLIT_WIDTH || body.height < SPLIT_HEIGHT {
        return vec![(app.focus, body)];
    }
    let is_wide = body.width >= WIDE;

    // The selected line lights its instructions, so both must be in view, and the inbox gives way.
    if !is_wide && app.focus == Pane::Source && app.tab == Tab::Assembly {
        let [source, tabs] = Layout::vertical([Fill(2), Fill(3)]).areas(body);
        return vec![(Pane::Source, source), (Pane::Tabs, tabs)];
    }

    let [top, bottom] = Layout::vertical([Length(top_height(body, app)), Fill(1)]).areas(body);
    let left_width = generators_width(body.width, app.focus);
    let [generators, inbox] = Layout::horizontal([Length(left_width), Fill(1)]).areas(top);

    let mut panes = vec![(Pane::Generators, generators), (Pane::Inbox, inbox)];
    panes.retain(|(_, area)| !area.is_empty());

    let tab_needs_width = !matches!(app.tab, Tab::Sections | Tab::Chain);
    if tab_needs_width && !is_wide && app.focus != Pane::Source {
        panes.push((Pane::Tabs, bottom));
        return panes;
    }

    let tabs_width = if tab_needs_width && is_wide {
        body.width * 3 / 5
    } else {
        body.width / 2
    };
    let [source, tabs] = Layout::horizontal([Fill(1), Length(tabs_width)]).areas(bottom);
    panes.extend([(Pane::Source, source), (Pane::Tabs, tabs)]);
    panes
}

/// On a low screen the inbox takes more than its share while it has the focus and rows to fill that with.
fn top_height(body: Rect, app: &App) -> u16 {
    /// The border and the headings of the columns.
    const FRAME: usize = 3;
    const MOST_WHEN_LOW: usize = 12;

    let share = (body.height * 2 / 5).clamp(6, 24);
    if app.focus != Pane::Inbox {
        return share;
    }

    let wanted = (app.inbox.row_count() + FRAME).min(MOST_WHEN_LOW) as u16;
    share.max(wanted.min(body.height * 3 / 5))
}

fn generators_width(screen_width: u16, focus: Pane) -> u16 {
    if screen_width >= WIDE {
        58
    } else if focus == Pane::Generators {
        52.min(screen_width - 20)
    } else if screen_width >= MEDIUM {
        36
    } else {
        0
    }
}
