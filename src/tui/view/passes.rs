//! The Passes tab: the size of the code after each pass in both builds, and what the selected one does.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::text::{self, fit, paragraph, plain, span};
use crate::domain::PassRun;
use crate::report::PassRow;
use crate::tui::app::{App, Pane, PassesView};
use crate::tui::theme::{Ink, Ui};

/// From this width, the diff is shown beside the list.
const ROOMY: u16 = 70;
const WIDEST_LIST: u16 = 46;

/// The columns of the parting's mark and of both sizes.
const FIGURES_WIDTH: usize = 12;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let ui = app.theme.ui;
    let view = match app
        .detail
        .as_mut()
        .and_then(|detail| detail.passes.as_mut())
    {
        Some(Ok(view)) => view,
        Some(Err(why)) => return text::put(frame, area, paragraph(why, area.width, ui.dim)),
        None => return,
    };

    let list_width = if area.width >= ROOMY {
        (area.width * 9 / 20).min(WIDEST_LIST)
    } else {
        area.width
    };
    let [left, right] = Layout::horizontal([Length(list_width), Fill(1)])
        .spacing(1)
        .areas(area);
    let [heading, list] = Layout::vertical([Length(1), Fill(1)]).areas(left);

    text::put_line(
        frame,
        heading,
        span("  ref  sus  instructions after", ui.dim),
    );
    draw_list(frame, list, view, &ui);
    text::put(
        frame,
        right,
        view.diff
            .iter()
            .map(|line| span(line, ink_of_diff(line, &ui)).into()),
    );
    app.areas.rows.push((Pane::Tabs, list));
}

fn draw_list(frame: &mut Frame, area: Rect, view: &mut PassesView, ui: &Ui) {
    let window = view.scroll.list_window(view.rows.len(), area.height);

    let lines = window.map(|place| {
        let line = row(&view.rows[place], area.width, ui);
        text::selected_if(place == view.scroll.cursor, line, ui)
    });
    text::put(frame, area, lines);
}

fn row(row: &PassRow, width: u16, ui: &Ui) -> Line<'static> {
    let [reference, suspect] = row.runs.each_ref().map(|run| size(run.as_ref(), ui));
    let name = fit(
        &row.heading(),
        usize::from(width).saturating_sub(FIGURES_WIDTH),
    );

    let (mark, name) = if row.is_parting {
        ("◆", span(name, ui.accent))
    } else {
        (" ", plain(name))
    };
    Line::from(vec![
        span(mark, ui.accent),
        reference,
        suspect,
        plain(" "),
        name,
    ])
}

fn size(run: Option<&PassRun>, ui: &Ui) -> Span<'static> {
    let Some(run) = run else {
        return span(format!("{:>4} ", "-"), ui.dim);
    };

    let [before, after] = [&run.before, &run.after].map(|code| code.operations.total() as i64);
    span(format!("{after:>4} "), ui.growth(after - before))
}

pub fn ink_of_diff(line: &str, ui: &Ui) -> Ink {
    match line.chars().next() {
        Some('+') => ui.grew,
        Some('-') => ui.shrank,
        Some('#') => ui.accent,
        Some('@') => ui.dim,
        _ => Ink::default(),
    }
}
