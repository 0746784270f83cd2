use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::text::{self, brief, fit, plain, span};
use crate::commands::SortOrder;
use crate::domain::FindingRow;
use crate::domain::{Cause, Recheck, Status, Validity, Verdict, counted};
use crate::report;
use crate::tui::app::{App, Inbox, Pane};
use crate::tui::theme::{Ink, Ui};

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let (ui, height) = (app.theme.ui, area.height.saturating_sub(2));
    let (title, count, window) = match &mut app.inbox.opened {
        Some(opened) => (
            format!(
                "{}, {} kept",
                opened.title,
                counted(opened.findings.len() as u64, "finding")
            ),
            opened.findings.len(),
            opened.scroll.list_window(opened.findings.len(), height),
        ),
        None => (
            title(&app.inbox),
            app.inbox.shown.len(),
            app.inbox.scroll.list_window(app.inbox.shown.len(), height),
        ),
    };
    let (inbox, cursor) = (&app.inbox, app.inbox.active_scroll().cursor);
    let inner = super::frame_pane(
        frame,
        area,
        app,
        Pane::Inbox,
        super::title(app, title),
        super::position(cursor, count, area),
    );
    if count == 0 {
        let words = match () {
            () if !inbox.causes.is_empty() => "No cause matches. The filter `all` shows every one.",
            () if app.pool.is_running && !app.pool.live.paused => "Searching. Nothing found yet.",
            () => "Nothing found yet.",
        };
        return text::put(
            frame,
            inner,
            text::wrap(words, inner.width)
                .into_iter()
                .map(|line| span(line, ui.dim).into()),
        );
    }
    let builds = inbox
        .shown
        .iter()
        .take(2000)
        .map(|&at| inbox.causes[at].builds.width())
        .max()
        .unwrap_or(0);
    let row = |at: usize| {
        let mut line = match &inbox.opened {
            Some(opened) => finding_row(&opened.findings[at], &ui),
            None => cause_row(
                &inbox.causes[inbox.shown[at]],
                inbox,
                builds,
                inner.width.into(),
                &ui,
            ),
        };
        let is_selected = at == cursor && app.shows_selection();
        // The hollow mark only says where the next move starts from.
        let mark = if is_selected {
            "▶"
        } else if at == cursor {
            "▷"
        } else {
            " "
        };
        line.spans.insert(0, plain(mark));
        if is_selected {
            text::selected(line, ui.selection)
        } else {
            line
        }
    };
    text::put(frame, inner, window.map(row));
    app.areas.rows.push((Pane::Inbox, inner));
}

fn title(inbox: &Inbox) -> String {
    let mut title = format!(
        "Inbox: {}",
        if inbox.filter.trim().is_empty() {
            "open"
        } else {
            &inbox.filter
        }
    );
    let new = inbox
        .shown
        .iter()
        .filter(|&&at| inbox.causes[at].is_new)
        .count();
    let extras = [
        (new > 0, format!("{new} new")),
        (
            !inbox.ticked.is_empty(),
            format!("{} ticked", inbox.ticked.len()),
        ),
        (
            inbox.order != SortOrder::Rank,
            format!("by {}", inbox.order),
        ),
    ];
    extras
        .iter()
        .filter(|(shown, _)| *shown)
        .for_each(|(_, words)| title += &format!(", {words}"));
    title
}

fn cause_row(cause: &Cause, inbox: &Inbox, builds: usize, width: usize, ui: &Ui) -> Line<'static> {
    let (gap, percent) = report::gap_words(
        cause.gap.filter(|_| cause.key.verdict == Verdict::Size),
        cause.percent.filter(|_| cause.key.verdict == Verdict::Size),
    );
    let (roomy, ticked) = (width >= 70, inbox.ticked.contains(&cause.id));
    let mut spans: Vec<Span> = vec![
        span(
            if ticked {
                "✓"
            } else if cause.is_new {
                "●"
            } else {
                " "
            },
            ui.new,
        ),
        span(
            fit(&cause.class(), 9 + usize::from(roomy) * 2),
            if cause.key.verdict == Verdict::Size {
                Ink::default()
            } else {
                ui.warning
            },
        ),
        plain(fit(&cause.builds, builds.min(if roomy { 26 } else { 15 }))),
    ];
    if roomy || !gap.is_empty() {
        spans.push(span(
            if roomy {
                format!("{gap:>8}{percent:>7}")
            } else {
                format!("{:>5}", gap.trim_end_matches(" B"))
            },
            ui.grew,
        ));
    }
    let tags = [
        cause.seen_in().map(String::from),
        (cause.status != Status::Open).then(|| cause.status.to_string()),
        (cause.is_reduced && width >= 70).then(|| "reduced".to_owned()),
        (cause.validity == Validity::Undefined).then(|| cause.validity.to_string()),
        cause
            .recheck
            .filter(|&recheck| recheck != Recheck::Holds)
            .map(|recheck| format!("re-run: {recheck}")),
    ];
    let tags: String = tags
        .into_iter()
        .flatten()
        .map(|tag| format!(" [{tag}]"))
        .collect();
    let count = format!(" ×{}", brief(cause.findings));
    let room =
        width.saturating_sub(2 + spans.iter().map(Span::width).sum::<usize>() + count.width());
    let reason = cause.key.label();
    let reason = fit(
        &reason,
        reason
            .width()
            .min(room.saturating_sub(tags.width()).max(room / 3)),
    );
    let rest = fit(
        &format!("{tags}  {}", cause.note),
        room.saturating_sub(reason.width()),
    );
    let ink = if cause.key.reason.culprit().is_some() {
        ui.accent
    } else {
        Ink::default()
    };
    spans.extend([
        span(format!(" {reason}"), ink),
        span(
            if rest.trim() == "…" {
                " ".repeat(rest.width())
            } else {
                rest
            },
            ui.dim,
        ),
        span(count, ui.dim),
    ]);
    spans.into()
}

fn finding_row(finding: &FindingRow, ui: &Ui) -> Line<'static> {
    let (gap, percent) = report::gap_words(finding.gap, finding.percent);
    let rest = format!(
        "{:>6} chars  {:<10}{:<8} {}",
        finding.source_bytes,
        finding.validity,
        finding.author.label().as_deref().unwrap_or("you"),
        finding.builds
    );
    vec![
        plain(finding.id.short()),
        span(format!("{gap:>8}{percent:>7}"), ui.grew),
        span(rest, ui.dim),
    ]
    .into()
}
