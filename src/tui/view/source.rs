use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use similar::ChangeTag;

use super::text::{self, span};
use crate::domain::Validity;
use crate::report;
use crate::tui::app::{App, Pane};
use crate::tui::highlight::SourceLine;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let reply = app.reply.lock().clone();
    if !reply.is_empty() && app.jobs.is_busy(crate::tui::app::Slot::Act) {
        let inner = super::frame_pane(
            frame,
            area,
            app,
            Pane::Source,
            super::title(app, "The model's reply"),
            String::new(),
        );
        let mut last: Vec<Line> = reply
            .lines()
            .rev()
            .take(inner.height.into())
            .flat_map(|line| text::wrap(line, inner.width).into_iter().rev())
            .take(inner.height.into())
            .map(Line::from)
            .collect();
        last.reverse();
        return text::put(frame, inner, last);
    }
    let window = app.detail.as_mut().map(|detail| {
        let rows = detail.lines().len();
        detail
            .source_scroll
            .window(rows, area.height.saturating_sub(2))
    });
    let Some((detail, window)) = app.detail.as_ref().zip(window) else {
        super::frame_pane(
            frame,
            area,
            app,
            Pane::Source,
            super::title(app, "Source"),
            String::new(),
        );
        return;
    };
    let (ui, finding, lines) = (&app.theme.ui, &detail.finding, detail.lines());
    let mut words = vec![report::provenance(finding)];
    words.extend(
        (finding.validation.validity != Validity::Unchecked)
            .then(|| finding.validation.validity.to_string()),
    );
    words.extend(
        detail
            .diff
            .as_ref()
            .filter(|(old, _)| {
                detail.shows_diff && Some(old.id()) != finding.program.origin.parent.as_ref()
            })
            .map(|(old, _)| format!("against {}", old.id().short())),
    );
    let superseded = app.inbox.follows
        && app.shows_selection()
        && app.inbox.opened.is_none()
        && app
            .inbox
            .selected()
            .is_some_and(|cause| cause.best.short() != detail.name && cause.id == finding.cause());
    let corner = format!(
        "{}{}",
        if superseded {
            " the cause has a better one "
        } else {
            ""
        },
        super::position(window.end.saturating_sub(1), lines.len(), area)
    );
    let inner = super::frame_pane(
        frame,
        area,
        app,
        Pane::Source,
        super::title(app, format!("{}  {}", detail.name, words.join(", "))),
        corner,
    );

    let digits = detail.source.len().max(1).ilog10() as usize + 1;
    let row = |line: &SourceLine| {
        let gutter = match line.change {
            ChangeTag::Equal => span(format!("{:>digits$} ", line.number), ui.dim),
            ChangeTag::Insert => span(format!("{:>digits$}+", line.number), ui.new),
            ChangeTag::Delete => span(format!("{:>digits$}-", ""), ui.grew),
        };
        [gutter]
            .into_iter()
            .chain(text::slice(
                &line.text,
                detail.source_scroll.left,
                inner.width.into(),
            ))
            .collect::<Line>()
    };
    text::put(frame, inner, lines[window].iter().map(row));
}
