//! The inbox pane: the causes, or the findings of the cause that is open.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

use super::border::{self, Border};
use super::cause_row::CauseRows;
use super::text::{self, paragraph, plain, span};
use crate::commands::SortOrder;
use crate::domain::{FindingRow, counted};
use crate::report;
use crate::tui::app::{App, Inbox, Pane};
use crate::tui::theme::Ui;

const HEADING_ROWS: u16 = 1;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let ui = &app.theme.ui;
    let count = app.inbox.row_count();
    let scroll = app.inbox.active_scroll_mut();
    let window = scroll.list_window(
        count,
        area.height.saturating_sub(border::ROWS + HEADING_ROWS),
    );
    let cursor = scroll.cursor;

    let inbox = &app.inbox;
    let inner = Border::new(app, Pane::Inbox, &title(inbox))
        .corner(border::position(
            cursor,
            count,
            Rect {
                height: area.height.saturating_sub(HEADING_ROWS),
                ..area
            },
        ))
        .draw(frame, area);
    if count == 0 {
        return text::put(frame, inner, paragraph(why_empty(app), inner.width, ui.dim));
    }

    let cause_rows = CauseRows::new(inbox, inner.width, ui);
    let [heading, list] = Layout::vertical([Length(HEADING_ROWS), Fill(1)]).areas(inner);
    let headings = match inbox.opened {
        Some(_) => finding_headings(),
        None => cause_rows.headings(),
    };
    text::put_line(frame, heading, span(format!(" {headings}"), ui.dim));

    let lines = window.map(|row| {
        let mut line = match &inbox.opened {
            Some(opened) => finding_row(&opened.findings[row], ui),
            None => cause_rows.row(&inbox.causes[inbox.shown[row]]),
        };

        let is_selected = row == cursor && app.shows_selection();
        let mark = if is_selected {
            "▶"
        } else if row == cursor {
            // The hollow mark only says where the next move starts from.
            "▷"
        } else {
            " "
        };
        line.spans.insert(0, plain(mark));
        text::selected_if(is_selected, line, ui)
    });
    text::put(frame, list, lines);
    app.areas.rows.push((Pane::Inbox, list));
}

fn title(inbox: &Inbox) -> String {
    if let Some(opened) = &inbox.opened {
        let findings = counted(opened.findings.len() as u64, "finding");
        return format!("{}, {findings} kept", opened.title);
    }

    let is_filtered = !inbox.filter.trim().is_empty();
    let filter = if is_filtered { &inbox.filter } else { "open" };
    let mut title = format!("Inbox: {filter}");

    let new = inbox.shown_causes().filter(|cause| cause.is_new).count();
    if new > 0 {
        title += &format!(", {new} new");
    }
    if !inbox.ticked.is_empty() {
        title += &format!(", {} ticked", inbox.ticked.len());
    }
    if inbox.order != SortOrder::Rank {
        title += &format!(", by {}", inbox.order);
    }
    title
}

fn why_empty(app: &App) -> &'static str {
    if !app.inbox.causes.is_empty() {
        "No cause matches. The filter `all` shows every one."
    } else if app.campaign.is_searching() {
        "Searching. Nothing found yet."
    } else {
        "Nothing found yet."
    }
}

fn finding_headings() -> String {
    format!(
        "{:<8}{:>8}{:>19}  {:<10}{:<8} builds",
        "finding", "gap", "source", "validity", "by"
    )
}

fn finding_row(finding: &FindingRow, ui: &Ui) -> Line<'static> {
    let (gap, percent) = report::gap_words(finding.gap, finding.percent);
    let facts = format!(
        "{:>6} chars  {:<10}{:<8} {}",
        finding.source_bytes,
        finding.validity,
        finding.author.label().as_deref().unwrap_or("you"),
        finding.builds
    );

    Line::from(vec![
        plain(finding.id.short()),
        span(format!("{gap:>8}{percent:>7}"), ui.grew),
        span(facts, ui.dim),
    ])
}
