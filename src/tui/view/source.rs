//! The source pane: the finding's program or its diff, or a model's reply as that comes in.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use similar::ChangeTag;
use unicode_width::UnicodeWidthStr;

use super::border::{self, Border};
use super::text::{self, span};
use crate::domain::{Validity, signed};
use crate::report;
use crate::tui::app::{App, Detail, Pane, Slot};
use crate::tui::highlight::SourceLine;
use crate::tui::theme::Ui;

/// One line of the source takes so many rows at most.
const MOST_ROWS: usize = 6;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let reply = app.model_reply.lock().clone();
    if !reply.is_empty() && app.jobs.is_busy(Slot::Act) {
        let inner = Border::new(app, Pane::Source, "The model's reply").draw(frame, area);
        return draw_end_of_reply(frame, inner, &reply);
    }
    let Some(detail) = &mut app.detail else {
        Border::new(app, Pane::Source, "Source").draw(frame, area);
        return;
    };

    let rows = detail.lines().len();
    let height = area.height.saturating_sub(border::ROWS);
    let width = area.width.saturating_sub(border::COLUMNS);
    let shown = rows_in_view(detail, width, height, &app.theme.ui);

    let title = title(detail);
    let last_in_view = shown.last().map_or(0, |(place, _)| *place);
    let cursor = Some(detail.source_scroll.cursor).filter(|_| app.focus == Pane::Source);
    let mut corner = border::position(cursor.unwrap_or(last_in_view), rows, area);

    if let (Some(Err(why)), Some(_)) = (&detail.line_bytes, cursor) {
        corner.insert_str(0, &format!(" {why} "));
    } else if is_superseded(app) {
        corner.insert_str(0, " the cause has a better one ");
    }
    let inner = Border::new(app, Pane::Source, &title)
        .corner(corner)
        .draw(frame, area);

    app.areas.rows.push((Pane::Source, inner));
    app.areas.source_rows = shown.iter().map(|(place, _)| *place).collect();

    let ui = &app.theme.ui;
    let lines = shown
        .into_iter()
        .map(|(place, row)| text::selected_if(Some(place) == cursor, row, ui));
    text::put(frame, inner, lines);
}

/// The rows that fit, each with the place of its line. The window moves until the cursor's line is whole.
fn rows_in_view(
    detail: &mut Detail,
    width: u16,
    height: u16,
    ui: &Ui,
) -> Vec<(usize, Line<'static>)> {
    let line_count = detail.lines().len();
    let window = detail.source_scroll.list_window(line_count, height);
    let cursor = detail.source_scroll.cursor;

    let mut shown = Vec::new();
    for place in window {
        let rows = wrapped(&detail.lines()[place], detail, width, ui);
        shown.extend(rows.into_iter().map(|row| (place, row)));
    }

    let height = usize::from(height);
    while shown.get(height).is_some_and(|(place, _)| *place <= cursor) && shown[0].0 < cursor {
        let first = shown[0].0;
        shown.retain(|(place, _)| *place != first);
    }
    shown.truncate(height);
    shown
}

fn draw_end_of_reply(frame: &mut Frame, area: Rect, reply: &str) {
    let mut rows: Vec<Line> = reply
        .lines()
        .rev()
        .flat_map(|line| text::wrap(line, area.width).into_iter().rev())
        .take(area.height.into())
        .map(Line::from)
        .collect();

    rows.reverse();
    text::put(frame, area, rows);
}

fn title(detail: &Detail) -> String {
    let finding = &detail.finding;
    let mut facts = vec![report::provenance(finding)];

    let validity = finding.validation.validity;
    if validity != Validity::Unchecked {
        facts.push(validity.to_string());
    }
    if let Some(diff) = detail.shown_diff()
        && Some(diff.against.id()) != finding.program.origin.parent.as_ref()
    {
        facts.push(format!("against {}", diff.against.id().short()));
    }

    format!("{}  {}", detail.name, facts.join(", "))
}

/// Whether the selected cause has got a better finding than the one that the user is reading.
fn is_superseded(app: &App) -> bool {
    let Some((detail, cause)) = app.detail.as_ref().zip(app.inbox.selected()) else {
        return false;
    };

    let follows_cause = app.inbox.follows && app.shows_selection() && app.inbox.opened.is_none();
    follows_cause && cause.best.short() != detail.name && cause.id == detail.finding.cause()
}

/// A long line takes several rows. What is left of a very long one is reached by scrolling sideways.
fn wrapped(line: &SourceLine, detail: &Detail, width: u16, ui: &Ui) -> Vec<Line<'static>> {
    let digits = detail.source.len().max(1).ilog10() as usize + 1;
    let mut margin = Line::from(vec![
        bytes_gained(line, detail, ui),
        gutter(line, digits, ui),
    ]);
    let room = usize::from(width).saturating_sub(margin.width()).max(2);

    let mut left = detail.source_scroll.left;
    let mut rows = Vec::new();
    while rows.len() < MOST_ROWS {
        let piece = Line::from(text::slice(
            &line.text,
            left,
            up_to_a_space(&line.text, left, room),
        ));
        let piece_width = piece.width();
        if piece_width == 0 && !rows.is_empty() {
            break;
        }

        let continuation = format!("{:>1$}", "↪", margin.width());
        margin.extend(piece);
        rows.push(std::mem::replace(
            &mut margin,
            span(continuation, ui.dim).into(),
        ));
        left += piece_width;
    }
    rows
}

/// How many of `room` columns a row takes, so that it breaks no word if it can help that.
fn up_to_a_space(line: &Line, left: usize, room: usize) -> usize {
    let with_one_more = Line::from(text::slice(line, left, room + 1)).to_string();
    let first_row = text::wrap(&with_one_more, room as u16).swap_remove(0);

    first_row.width().max(1)
}

/// What a line has in the suspect more than in the reference. It is empty until that is known.
fn bytes_gained(line: &SourceLine, detail: &Detail, ui: &Ui) -> Span<'static> {
    let Some(Ok(bytes)) = &detail.line_bytes else {
        return Span::default();
    };

    let gained = bytes
        .get(&line.number)
        .map(|&[reference, suspect]| suspect as i64 - reference as i64);
    let figure = gained.map_or(String::new(), signed);
    span(format!("{figure:>4} "), ui.growth(gained.unwrap_or(0)))
}

fn gutter(line: &SourceLine, digits: usize, ui: &Ui) -> Span<'static> {
    match line.change {
        ChangeTag::Equal => span(format!("{:>digits$} ", line.number), ui.dim),
        ChangeTag::Insert => span(format!("{:>digits$}+", line.number), ui.new),
        ChangeTag::Delete => span(format!("{:>digits$}-", ""), ui.grew),
    }
}
