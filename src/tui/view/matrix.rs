//! The Matrix tab: one program on every installed compiler and level.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::text::{self, fit, plain, span, widest};
use crate::commands::Matrix;
use crate::domain::{Measure, Measurement, Outcome};
use crate::toolchain::Levels;
use crate::tui::app::Detail;
use crate::tui::theme::{Ink, Ui};

const NO_SIZES: &str = "No sizes yet. If this was cancelled, open the tab again.";
const LEGEND: &str = "▲ larger, ▼ smaller than the version below it";

/// Draws the tab, and gives how many rows it has.
pub fn draw(frame: &mut Frame, area: Rect, detail: &mut Detail, ui: &Ui) -> usize {
    let lines = match &detail.matrix {
        Some(matrix) => table(matrix, &detail.finding.judgement.measure, ui),
        None => vec![span(NO_SIZES, ui.dim).into()],
    };

    text::put_scrolled(frame, area, &mut detail.tab_scroll, &lines);
    lines.len()
}

fn table(matrix: &Matrix, measure: &Measure, ui: &Ui) -> Vec<Line<'static>> {
    let name_width = widest(matrix.rows.iter().map(|(name, _)| name.len())) + 1;
    let measurements = matrix.rows.iter().flat_map(|(_, cells)| cells);
    let levels: BTreeSet<String> = measurements.map(|cell| cell.build.level()).collect();

    let mut heading = " ".repeat(name_width);
    for level in &levels {
        heading += &format!("{level:>7} ");
    }
    let mut lines = vec![span(heading, ui.dim).into()];

    for (row, (name, _)) in matrix.rows.iter().enumerate() {
        let mut line = Line::from(plain(fit(name, name_width)));
        for level in &levels {
            line.push_span(cell(matrix, row, level, measure, ui));
        }
        lines.push(line);
    }

    lines.push(span(LEGEND, ui.dim).into());
    lines
}

fn cell(matrix: &Matrix, row: usize, level: &str, measure: &Measure, ui: &Ui) -> Span<'static> {
    let Some(measurement) = find(matrix, row, level) else {
        return aligned("-", ' ', ui.dim);
    };
    let Some(size) = measurement.size(measure) else {
        return match measurement.outcome {
            Outcome::Crashed => aligned("crash", ' ', ui.warning),
            Outcome::TimedOut => aligned("hang", ' ', ui.warning),
            _ => aligned("error", ' ', ui.dim),
        };
    };

    let older_size = find(matrix, row + 1, level)
        .filter(|older| differ_only_in_version(older, measurement))
        .and_then(|older| older.size(measure));
    let figure = size.to_string();
    match older_size.map(|older| size.cmp(&older)) {
        Some(Ordering::Greater) => aligned(&figure, '▲', ui.grew),
        Some(Ordering::Less) => aligned(&figure, '▼', ui.shrank),
        Some(Ordering::Equal) | None => aligned(&figure, ' ', Ink::default()),
    }
}

fn find<'a>(matrix: &'a Matrix, row: usize, level: &str) -> Option<&'a Measurement> {
    let (_, cells) = matrix.rows.get(row)?;
    cells.iter().find(|cell| cell.build.level() == level)
}

fn differ_only_in_version(older: &Measurement, newer: &Measurement) -> bool {
    older.compiler.family == newer.compiler.family
        && older.compiler.machine() == newer.compiler.machine()
}

fn aligned(text: &str, mark: char, ink: Ink) -> Span<'static> {
    span(format!("{text:>7}{mark}"), ink)
}
