//! The generators compared, as a bar chart for each measure.

use std::collections::HashSet;

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::plot;
use super::text::{fit, paragraph, plain, span, widest};
use crate::report::stats::{Measure, Stats};
use crate::tui::theme::Ui;

const NARROWEST_CHART: usize = 37;
const MOST_SIDE_BY_SIDE: usize = 3;

/// The columns between two charts.
const SPACING: usize = 2;

/// The spans of each line of a chart.
type Chart = Vec<Vec<Span<'static>>>;

pub fn charts(stats: &Stats, width: u16, ui: &Ui) -> Vec<Line<'static>> {
    let room = usize::from(width) + SPACING;
    let side_by_side = (room / (NARROWEST_CHART + SPACING)).clamp(1, MOST_SIDE_BY_SIDE);
    let chart_width = (room / side_by_side).saturating_sub(SPACING);

    let mut lines = Vec::new();
    for measures in stats.measures().chunks(side_by_side) {
        // A chart has a line for its title, and one for each generator.
        let mut band = vec![Line::default(); 1 + stats.rows.len()];
        for measure in measures {
            for (line, spans) in band.iter_mut().zip(chart(stats, measure, chart_width, ui)) {
                line.spans.extend(spans);
                line.push_span(plain(" ".repeat(SPACING)));
            }
        }

        lines.extend(band);
        lines.push(Line::default());
    }

    for remark in &stats.remarks {
        lines.extend(paragraph(remark, width, ui.dim));
    }
    lines
}

/// A title and a line for each generator, each `width` wide.
fn chart(stats: &Stats, measure: &Measure, width: usize, ui: &Ui) -> Chart {
    let labels = labels(stats);
    let values = stats.rows.iter().filter_map(measure.value);
    let largest = values.fold(f64::MIN_POSITIVE, f64::max);

    let label_width = widest(labels.iter().map(|label| label.width())).min(width / 2) + 1;
    let figure_width = widest(stats.rows.iter().map(|row| measure.words(row).width())) + 1;
    let bar_width = width.saturating_sub(label_width + figure_width);

    let mut chart = vec![vec![span(fit(measure.title, width), ui.new)]];
    for (row, label) in stats.rows.iter().zip(labels) {
        let value = (measure.value)(row).unwrap_or(0.0);
        let bar = plot::bar(value / largest, bar_width);
        chart.push(vec![
            plain(fit(&label, label_width)),
            span(fit(&bar, bar_width), ui.accent),
            plain(format!("{:>figure_width$}", measure.words(row))),
        ]);
    }
    chart
}

/// A generator's label names its model only if there is more than one model.
fn labels(stats: &Stats) -> Vec<String> {
    let models: HashSet<_> = stats
        .rows
        .iter()
        .filter_map(|row| row.model.as_ref())
        .collect();

    if models.len() > 1 {
        stats.rows.iter().map(|row| row.name()).collect()
    } else {
        stats.rows.iter().map(|row| row.generator.clone()).collect()
    }
}
