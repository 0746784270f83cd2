//! The Sections tab: the size diff, by class, section and function.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::plot;
use super::text::{self, fit, paragraph, span, widest};
use crate::domain::{Verdict, signed};
use crate::report::{self, SizeRow};
use crate::tui::app::Detail;
use crate::tui::theme::{Ink, Ui};

/// Only so many rows are measured for the width of the names, so that a long list is quick to draw.
const MEASURED_ROWS: usize = 500;
const NARROWEST_NAME: usize = 8;

/// The builds' names head their columns only if that leaves so many columns for the rest.
const BESIDE_BUILD_NAMES: usize = 32;

/// The width of a column of sizes whose heading is `ref.` or `susp.`.
const NARROW_SIZE_WIDTH: usize = 7;

/// The width of a row's growth, with the space after it.
const GROWTH_WIDTH: usize = 7;
const NARROWEST_BAR: usize = 4;

const NOT_JUDGED: &str = "not judged";

/// Draws the tab, and gives how many rows it has.
pub fn draw(frame: &mut Frame, area: Rect, detail: &mut Detail, ui: &Ui) -> usize {
    let table = Table::new(detail, area.width, ui);
    let above = lines_above(detail, &table, area.width, ui);
    let below = lines_below(detail, area.width, ui);

    let table_start = above.len();
    let table_end = table_start + detail.sizes.len();
    let rows = table_end + below.len();

    let lines = detail.tab_scroll.window(rows, area.height).map(|row| {
        if row < table_start {
            above[row].clone()
        } else if row < table_end {
            let is_total = row == table_start;
            table.row(&detail.sizes[row - table_start], is_total)
        } else {
            below[row - table_end].clone()
        }
    });
    text::put(frame, area, lines);
    rows
}

/// The culprit, the headline if the sizes don't tell the story, and the table's heading.
fn lines_above(detail: &Detail, table: &Table, width: u16, ui: &Ui) -> Vec<Line<'static>> {
    let finding = &detail.finding;
    let has_sizes = !detail.sizes.is_empty();
    let mut lines = Vec::new();

    if let Some(culprit) = finding.culprit() {
        lines.push(span(format!("culprit: {}", culprit.name), ui.accent).into());
    }
    if !has_sizes || finding.judgement.verdict == Verdict::WrongCode {
        lines.extend(paragraph(&report::headline(finding), width, ui.warning));
    }
    if has_sizes {
        lines.push(table.heading());
    }
    lines
}

fn lines_below(detail: &Detail, width: u16, ui: &Ui) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for remark in &detail.remarks {
        lines.push(Line::default());
        lines.extend(paragraph(remark, width, ui.warning));
    }
    lines
}

/// The table of sizes, fitted to the width of its pane.
struct Table<'a> {
    ui: &'a Ui,
    reference_heading: String,
    suspect_heading: String,
    name_width: usize,
    size_width: usize,
    bar_width: usize,
    /// The growth or shrinkage that fills a bar.
    largest_change: u64,
}

impl<'a> Table<'a> {
    fn new(detail: &Detail, width: u16, ui: &'a Ui) -> Self {
        let width = usize::from(width);
        let [mut suspect_heading, mut reference_heading] = report::side_names(&detail.finding);
        let heading_width = suspect_heading.width().max(reference_heading.width());

        let size_width = if 2 * heading_width + BESIDE_BUILD_NAMES <= width {
            heading_width.max(6) + 2
        } else {
            suspect_heading = "susp.".to_owned();
            reference_heading = "ref.".to_owned();
            NARROW_SIZE_WIDTH
        };
        let figures_width = 2 * size_width + GROWTH_WIDTH;

        let measured = detail.sizes.iter().take(MEASURED_ROWS);
        let widest_name = widest(measured.map(|row| row.name.width() + row.kind.indent()));
        let name_room = width.saturating_sub(figures_width + NARROWEST_BAR);
        let name_width = (widest_name + 1).min(name_room.max(NARROWEST_NAME));

        let judged = detail.sizes.iter().filter(|row| row.judged);
        let changes = judged.map(|row| row.growth().unsigned_abs());
        Self {
            ui,
            reference_heading,
            suspect_heading,
            name_width,
            size_width,
            bar_width: width.saturating_sub(name_width + figures_width),
            largest_change: changes.fold(1, u64::max),
        }
    }

    fn heading(&self) -> Line<'static> {
        let heading = self.in_columns("", &self.reference_heading, &self.suspect_heading);
        span(heading, self.ui.dim).into()
    }

    fn row(&self, row: &SizeRow, is_total: bool) -> Line<'static> {
        let ink = if !row.judged {
            self.ui.dim
        } else if is_total {
            self.ui.accent
        } else {
            Ink::default()
        };

        let name = " ".repeat(row.kind.indent()) + &row.name;
        let size = |bytes: Option<u64>| bytes.map_or("-".to_owned(), |bytes| bytes.to_string());
        let sizes = self.in_columns(&name, &size(row.reference), &size(row.suspect));
        Line::from(vec![span(sizes, ink), self.growth(row)])
    }

    fn in_columns(&self, name: &str, reference: &str, suspect: &str) -> String {
        let name = fit(name, self.name_width);
        let width = self.size_width;
        format!("{name}{reference:>width$}{suspect:>width$}")
    }

    fn growth(&self, row: &SizeRow) -> Span<'static> {
        let growth = row.growth();
        let figure = if growth == 0 {
            String::new()
        } else {
            signed(growth)
        };
        let ink = if row.judged {
            self.ui.growth(growth)
        } else {
            self.ui.dim
        };
        span(format!("{figure:>6} {}", self.bar(row)), ink)
    }

    /// A heading that is not judged says so in place of a bar.
    fn bar(&self, row: &SizeRow) -> String {
        if row.judged {
            let share = row.growth().unsigned_abs() as f64 / self.largest_change as f64;
            plot::bar(share, self.bar_width)
        } else if !row.kind.is_heading() {
            String::new()
        } else if self.bar_width >= NOT_JUDGED.len() {
            NOT_JUDGED.to_owned()
        } else {
            "n/j".to_owned()
        }
    }
}
