//! The History tab: one program on each release of its compiler, and then on every installed
//! compiler and level.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::text::{self, fit, paragraph, plain, span, widest};
use crate::commands::Matrix;
use crate::domain::{History, Judgement, Measure, Measurement, Outcome};
use crate::report;
use crate::toolchain::Levels;
use crate::tui::action::{Action, Keymap};
use crate::tui::app::Detail;
use crate::tui::theme::{Ink, Ui};

const NO_SIZES: &str = "No sizes yet. If this was cancelled, open the tab again.";
const LEGEND: &str = "▲ larger, ▼ smaller than the version below it";

/// The columns of a release's name, and of what stands to the right of its bar.
const NAME_WIDTH: usize = 14;
const WORDS_WIDTH: usize = 34;
const WIDEST_PLOT: usize = 30;

/// Draws the tab, and gives how many rows it has.
pub fn draw(frame: &mut Frame, area: Rect, detail: &mut Detail, keymap: &Keymap, ui: &Ui) -> usize {
    let judgement = &detail.finding.judgement;
    let mut lines = match &detail.history {
        Some(Ok(history)) => plot(judgement, history, area.width, keymap, ui),
        Some(Err(why)) => paragraph(why, area.width, ui.dim).collect(),
        None => vec![span(NO_SIZES, ui.dim).into()],
    };

    if let Some(matrix) = &detail.matrix {
        lines.push(Line::default());
        lines.extend(table(matrix, &judgement.measure, ui));
    }

    text::put_scrolled(frame, area, &mut detail.tab_scroll, &lines);
    lines.len()
}

/// What the history shows comes first, so that it is in view however many releases there are.
fn plot(
    judgement: &Judgement,
    history: &History,
    width: u16,
    keymap: &Keymap,
    ui: &Ui,
) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for (place, remark) in report::history_remarks(judgement, history)
        .iter()
        .enumerate()
    {
        let ink = if place == 0 {
            ui.accent
        } else {
            Ink::default()
        };
        lines.extend(paragraph(remark, width, ink));
    }

    let family = judgement.blamed().compiler.family;
    if !history.is_informative() {
        let offer = format!(
            "{} installs other releases",
            keymap.label(Action::Toolchains)
        );
        lines.push(span(offer, ui.dim).into());
    } else if !history.missing(family).is_empty() {
        let offer = format!(
            "{} installs what was not tried",
            keymap.label(Action::History)
        );
        lines.push(span(offer, ui.dim).into());
    }

    let room = usize::from(width).saturating_sub(NAME_WIDTH + WORDS_WIDTH);
    for row in report::release_rows(judgement, history).iter().rev() {
        let ink = match row.is_bad {
            Some(true) => ui.grew,
            Some(false) => ui.shrank,
            None => ui.dim,
        };
        lines.push(Line::from(vec![
            plain(fit(&row.name, NAME_WIDTH)),
            span(row.bar(room.min(WIDEST_PLOT)), ink),
            plain(format!(" {} ", row.result)),
            span(row.turn, ui.accent),
        ]));
    }
    lines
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
