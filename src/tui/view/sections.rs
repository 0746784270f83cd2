//! The size diff, by class, section and function.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::tabs::paragraph;
use super::text::{self, fit, span};
use crate::domain::{Verdict, signed};
use crate::report::{self, SizeRow};
use crate::tui::app::Detail;
use crate::tui::theme::{Ink, Ui};

pub fn draw(frame: &mut Frame, area: Rect, detail: &mut Detail, ui: &Ui) -> usize {
    let (finding, width) = (&detail.finding, usize::from(area.width));
    let [suspect, reference] = report::side_names(finding);
    let longest = detail
        .sizes
        .iter()
        .take(500)
        .map(|row| row.name.width() + row.kind.indent())
        .max()
        .unwrap_or(0);
    let column = if suspect.width().max(reference.width()) * 2 + 32 <= width {
        suspect.width().max(reference.width()).max(6) + 2
    } else {
        7
    };
    let name = (longest + 1).min(width.saturating_sub(2 * column + 11).max(8));
    let bars = width.saturating_sub(name + 2 * column + 7);

    let mut head: Vec<Line> = Vec::new();
    if detail.sizes.is_empty() || finding.judgement.verdict == Verdict::WrongCode {
        head.extend(paragraph(
            &report::headline(finding),
            area.width,
            ui.warning,
        ));
    }
    if !detail.sizes.is_empty() {
        let [left, right] = if column > 7 {
            [reference, suspect]
        } else {
            ["ref.", "susp."].map(String::from)
        };
        head.push(
            span(
                format!("{:name$}{left:>column$}{right:>column$}", ""),
                ui.dim,
            )
            .into(),
        );
    }
    let tail: Vec<Line> = detail
        .remarks
        .iter()
        .flat_map(|remark| {
            [Line::default()]
                .into_iter()
                .chain(paragraph(remark, area.width, ui.warning))
        })
        .collect();

    let lead = finding
        .culprit()
        .map(|culprit| span(format!("culprit: {}", culprit.name), ui.accent));
    head.splice(0..0, lead.map(Line::from));
    let largest = detail
        .sizes
        .iter()
        .filter(|row| row.judged)
        .map(|row| row.growth().unsigned_abs())
        .max()
        .unwrap_or(0)
        .max(1);
    let size_row = |(at, row): (usize, &SizeRow)| {
        let ink = if !row.judged {
            ui.dim
        } else if at == 0 {
            ui.accent
        } else {
            Ink::default()
        };
        let [left, right] = [row.reference, row.suspect]
            .map(|bytes| bytes.map_or("-".to_owned(), |bytes| bytes.to_string()));
        let (growth, change) = (
            if row.growth() == 0 {
                String::new()
            } else {
                signed(row.growth())
            },
            if row.judged {
                ui.growth(row.growth())
            } else {
                ui.dim
            },
        );
        let bar = match row.judged {
            true => text::bar(row.growth().unsigned_abs() as f64 / largest as f64, bars),
            false if !row.kind.is_heading() => String::new(),
            false => if bars >= 10 { "not judged" } else { "n/j" }.to_owned(),
        };
        Line::from(vec![
            span(
                format!(
                    "{}{left:>column$}{right:>column$}",
                    fit(&format!("{:1$}{2}", "", row.kind.indent(), row.name), name)
                ),
                ink,
            ),
            span(format!("{growth:>6} {bar}"), change),
        ])
    };
    let rows = head.len() + detail.sizes.len() + tail.len();
    let window = detail.tab_scroll.window(rows, area.height);
    let (first, after) = (head.len(), head.len() + detail.sizes.len());
    let line = |at: usize| match at {
        _ if at < first => head[at].clone(),
        _ if at < after => size_row((at - first, &detail.sizes[at - first])),
        _ => tail[at - after].clone(),
    };
    text::put(frame, area, window.map(line));
    rows
}
