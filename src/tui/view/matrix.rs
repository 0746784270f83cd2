//! One program on every installed compiler and level.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::text::{fit, plain, span};
use crate::domain::{Measurement, Outcome};
use crate::toolchain::Levels;
use crate::tui::app::Detail;
use crate::tui::theme::{Ink, Ui};

pub fn draw(frame: &mut Frame, area: Rect, detail: &mut Detail, ui: &Ui) -> usize {
    let Some(matrix) = &detail.matrix else {
        return super::tabs::scrolled(
            frame,
            area,
            detail,
            &[span(
                "No sizes yet. If this was cancelled, open the tab again.",
                ui.dim,
            )
            .into()],
        );
    };
    let measure = &detail.finding.judgement.measure;
    let names = matrix
        .rows
        .iter()
        .map(|(name, _)| name.len())
        .max()
        .unwrap_or(0)
        + 1;
    let levels: std::collections::BTreeSet<String> = matrix
        .rows
        .iter()
        .flat_map(|(_, cells)| cells)
        .map(|cell| cell.build.level())
        .collect();
    let mut lines: Vec<Line> = vec![
        span(
            format!(
                "{:names$}{}",
                "",
                levels
                    .iter()
                    .map(|level| format!("{level:>7} "))
                    .collect::<String>()
            ),
            ui.dim,
        )
        .into(),
    ];
    let at_level = |row: usize, level: &str| {
        matrix
            .rows
            .get(row)?
            .1
            .iter()
            .find(|cell| cell.build.level() == level)
    };
    for (row, (name, _)) in matrix.rows.iter().enumerate() {
        let cell = |level: &str| {
            let Some(cell) = at_level(row, level) else {
                return span("      - ", ui.dim);
            };
            let same_line = |older: &&Measurement| {
                older.compiler.family == cell.compiler.family
                    && older.compiler.machine() == cell.compiler.machine()
            };
            let older = at_level(row + 1, level)
                .filter(same_line)
                .and_then(|older| older.size(measure));
            let (text, mark, ink) = match (cell.size(measure), older) {
                (Some(size), Some(older)) if size > older => (size.to_string(), '▲', ui.grew),
                (Some(size), Some(older)) if size < older => (size.to_string(), '▼', ui.shrank),
                (Some(size), _) => (size.to_string(), ' ', Ink::default()),
                (None, _) if cell.outcome == Outcome::Crashed => {
                    ("crash".to_owned(), ' ', ui.warning)
                }
                (None, _) if cell.outcome == Outcome::TimedOut => {
                    ("hang".to_owned(), ' ', ui.warning)
                }
                (None, _) => ("error".to_owned(), ' ', ui.dim),
            };
            span(format!("{text:>7}{mark}"), ink)
        };
        lines.push(
            [plain(fit(name, names))]
                .into_iter()
                .chain(levels.iter().map(|level| cell(level)))
                .collect(),
        );
    }
    lines.push(span("▲ larger, ▼ smaller than the version below it", ui.dim).into());
    super::tabs::scrolled(frame, area, detail, &lines)
}
