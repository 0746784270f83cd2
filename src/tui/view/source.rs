//! The source pane: the finding's program or its diff, or a model's reply as that comes in.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use similar::ChangeTag;

use super::border::{self, Border};
use super::text::{self, span};
use crate::domain::Validity;
use crate::report;
use crate::tui::app::{App, Detail, Pane, Slot};
use crate::tui::highlight::SourceLine;
use crate::tui::theme::Ui;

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
    let window = detail
        .source_scroll
        .window(rows, area.height.saturating_sub(border::ROWS));
    let title = title(detail);

    let mut corner = border::position(window.end.saturating_sub(1), rows, area);
    if is_superseded(app) {
        corner.insert_str(0, " the cause has a better one ");
    }
    let inner = Border::new(app, Pane::Source, &title)
        .corner(corner)
        .draw(frame, area);

    if let Some(detail) = &app.detail {
        let lines = detail.lines()[window].iter();
        let rows = lines.map(|line| row(line, detail, inner.width, &app.theme.ui));
        text::put(frame, inner, rows);
    }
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

fn row(line: &SourceLine, detail: &Detail, width: u16, ui: &Ui) -> Line<'static> {
    let digits = detail.source.len().max(1).ilog10() as usize + 1;

    let mut spans = vec![gutter(line, digits, ui)];
    spans.extend(text::slice(
        &line.text,
        detail.source_scroll.left,
        width.into(),
    ));
    spans.into()
}

fn gutter(line: &SourceLine, digits: usize, ui: &Ui) -> Span<'static> {
    match line.change {
        ChangeTag::Equal => span(format!("{:>digits$} ", line.number), ui.dim),
        ChangeTag::Insert => span(format!("{:>digits$}+", line.number), ui.new),
        ChangeTag::Delete => span(format!("{:>digits$}-", ""), ui.grew),
    }
}
