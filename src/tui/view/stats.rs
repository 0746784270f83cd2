//! The generators compared, as a bar chart for each measure.

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::text::{self, fit, plain, span};
use crate::report::stats::{MEASURES, Measure, Stats};
use crate::tui::theme::Ui;

const NARROWEST_CHART: usize = 37;
const GAP: usize = 2;

pub fn charts(stats: &Stats, width: u16, ui: &Ui) -> Vec<Line<'static>> {
    let columns = ((usize::from(width) + GAP) / (NARROWEST_CHART + GAP)).clamp(1, 3);
    let each = ((usize::from(width) + GAP) / columns).saturating_sub(GAP);
    let mut lines: Vec<Line> = Vec::new();
    for measures in MEASURES.chunks(columns) {
        let charts: Vec<_> = measures
            .iter()
            .map(|measure| chart(stats, measure, each, ui))
            .collect();
        let across = |row: usize| {
            charts
                .iter()
                .flat_map(|chart| chart[row].iter().cloned().chain([plain(" ".repeat(GAP))]))
                .collect::<Line>()
        };
        lines.extend((0..=stats.rows.len()).map(across).chain([Line::default()]));
    }
    lines.extend(
        stats
            .remarks
            .iter()
            .flat_map(|remark| super::tabs::paragraph(remark, width, ui.dim)),
    );
    lines
}

/// A title and a line for each generator, each `width` wide.
fn chart(stats: &Stats, measure: &Measure, width: usize, ui: &Ui) -> Vec<Vec<Span<'static>>> {
    let most = stats
        .rows
        .iter()
        .filter_map(measure.value)
        .fold(f64::MIN_POSITIVE, f64::max);
    let models: std::collections::HashSet<_> = stats
        .rows
        .iter()
        .filter_map(|row| row.model.as_ref())
        .collect();
    let label = |row: &crate::report::stats::Row| {
        if models.len() > 1 {
            row.name()
        } else {
            row.generator.clone()
        }
    };
    let names = stats
        .rows
        .iter()
        .map(|row| label(row).width())
        .max()
        .unwrap_or(0)
        .min(width / 2)
        + 1;
    let figures = stats
        .rows
        .iter()
        .map(|row| measure.words(row).width())
        .max()
        .unwrap_or(0)
        + 1;
    let room = width.saturating_sub(names + figures);
    let line = |row| {
        let bar = text::bar((measure.value)(row).unwrap_or(0.0) / most, room);
        vec![
            plain(fit(&label(row), names)),
            span(fit(&bar, room), ui.accent),
            plain(format!("{:>figures$}", measure.words(row))),
        ]
    };
    [vec![span(fit(measure.title, width), ui.new)]]
        .into_iter()
        .chain(stats.rows.iter().map(line))
        .collect()
}
