//! The pane of generators: a table of them, and a summary of the campaign.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::border::Border;
use super::plot;
use super::text::{self, brief, fit, plain, span, widest};
use crate::domain::{CampaignStatus, GeneratorState, GeneratorStatus, counted};
use crate::toolchain::label;
use crate::tui::app::{App, Pane};
use crate::tui::theme::Ui;

/// From this width, the summary takes one line and the comparisons are listed.
const ROOMY: u16 = 44;

/// The mark of a generator's state, and the space after it.
const MARK_WIDTH: usize = 2;
const NARROWEST_NAME: usize = 13;

/// What a generator needs is left out if it would get fewer columns than this.
const NARROWEST_NEED: usize = 12;

struct Column {
    heading: &'static str,
    width: usize,
    /// The width of the narrowest pane that shows the column.
    shown_from: u16,
}

#[rustfmt::skip]
const COLUMNS: [Column; 6] = [
    Column { heading: "per s", width: 6, shown_from: 0 },
    Column { heading: "valid", width: 6, shown_from: 47 },
    Column { heading: "found", width: 6, shown_from: 28 },
    Column { heading: "new",   width: 5, shown_from: 33 },
    Column { heading: "cpu",   width: 5, shown_from: 47 },
    Column { heading: "wt",    width: 3, shown_from: 47 },
];

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let inner = Border::new(app, Pane::Generators, "Generators").draw(frame, area);
    let rest = draw_table(frame, inner, app);

    let lines = summary(&app.campaign.status, inner.width, rest.height);
    let ink = app.theme.ui.dim;
    text::put(frame, rest, lines.iter().map(|line| span(line, ink).into()));
}

fn summary(status: &CampaignStatus, width: u16, height: u16) -> Vec<String> {
    let is_roomy = width >= ROOMY;
    let counts = [
        counted(status.total().findings, "finding"),
        counted(status.comparisons.len() as u64, "comparison"),
        counted(status.workers as u64, "worker"),
    ];

    let mut lines = if is_roomy {
        vec![format!(" {}", counts.join(", "))]
    } else {
        counts.iter().map(|count| format!(" {count}")).collect()
    };
    if usize::from(height) > lines.len() {
        lines.insert(0, String::new());
    }

    if is_roomy {
        for comparison in &status.comparisons {
            let builds = label::comparison(comparison);
            lines.push(format!("  {:<10}{builds}", comparison.kind));
        }
    }
    lines
}

/// Draws the table at the top of `area`, and gives the rest of the area.
pub fn draw_table(frame: &mut Frame, area: Rect, app: &mut App) -> Rect {
    let count = app.campaign.status.generators.len();
    let [heading, list, rest] =
        Layout::vertical([Length(1), Length(count as u16), Fill(1)]).areas(area);
    app.areas.rows.push((Pane::Generators, list));
    let window = app.campaign.scroll.list_window(count, list.height);

    let table = Table::new(app, area.width);
    text::put_line(frame, heading, table.heading());

    let lines = window.map(|row| {
        let is_selected = row == app.campaign.scroll.cursor && app.focus == Pane::Generators;
        let line = table.row(&table.status.generators[row]);
        text::selected_if(is_selected, line, table.ui)
    });
    text::put(frame, list, lines);
    rest
}

/// The table, fitted to the width of its pane.
struct Table<'a> {
    status: &'a CampaignStatus,
    is_searching: bool,
    ui: &'a Ui,
    width: u16,
    name_width: usize,
    sparkline_width: usize,
}

impl<'a> Table<'a> {
    fn new(app: &'a App, width: u16) -> Self {
        let status = &app.campaign.status;
        let room = usize::from(width).saturating_sub(MARK_WIDTH + headings(width).len() + 1);

        // A model's name shows where there is room for it.
        let full_names = status
            .generators
            .iter()
            .map(|generator| generator.id.to_string());
        let wanted = widest(full_names.map(|name| name.len() + 1));
        let name_width = wanted.min(room * 2 / 3).max(NARROWEST_NAME);

        Self {
            status,
            is_searching: app.campaign.is_searching(),
            ui: &app.theme.ui,
            width,
            name_width,
            sparkline_width: room.saturating_sub(name_width),
        }
    }

    fn heading(&self) -> Span<'static> {
        let indent = " ".repeat(MARK_WIDTH + self.name_width + self.sparkline_width);
        span(indent + &headings(self.width), self.ui.dim)
    }

    fn row(&self, generator: &GeneratorStatus) -> Line<'static> {
        let mut line = Line::from(vec![self.mark(&generator.state), self.name(generator)]);

        if let Some(what) = generator.state.lack() {
            line.push_span(span(self.need(&generator.state, what), self.ui.dim));
        } else {
            let sparkline = plot::sparkline(&generator.rates, self.sparkline_width);
            line.push_span(span(sparkline, self.ui.accent));
            line.push_span(plain(self.figures(generator)));
        }
        line
    }

    fn mark(&self, state: &GeneratorState) -> Span<'static> {
        match state {
            GeneratorState::Running if self.is_searching => span("● ", self.ui.shrank),
            GeneratorState::Idle | GeneratorState::NeedsModel | GeneratorState::Needs(_) => {
                span("○ ", self.ui.dim)
            }
            _ => span("◐ ", self.ui.warning),
        }
    }

    fn name(&self, generator: &GeneratorStatus) -> Span<'static> {
        if self.name_width > NARROWEST_NAME {
            plain(fit(&generator.id.to_string(), self.name_width))
        } else {
            plain(fit(&generator.id.name, self.name_width))
        }
    }

    fn need(&self, state: &GeneratorState, what: &str) -> String {
        let room = usize::from(self.width).saturating_sub(MARK_WIDTH + self.name_width);
        if room < NARROWEST_NEED {
            return String::new();
        }

        let mut words = format!("needs {what}");
        if *state == GeneratorState::NeedsModel {
            words += ": press Enter";
        }
        fit(&words, room)
    }

    fn figures(&self, generator: &GeneratorStatus) -> String {
        let tally = generator.tally;
        let cells = [
            self.rate(generator),
            percentage(tally.compiled as f64, tally.programs as f64),
            brief(tally.findings),
            brief(tally.causes),
            percentage(tally.cpu, self.status.total().cpu),
            generator.weight.to_string(),
        ];
        in_columns(cells, self.width)
    }

    fn rate(&self, generator: &GeneratorStatus) -> String {
        let rate = generator.rate();

        if generator.state == GeneratorState::Paused {
            "off".to_owned()
        } else if !self.is_searching {
            "-".to_owned()
        } else if rate < 10.0 {
            format!("{rate:.1}")
        } else {
            format!("{rate:.0}")
        }
    }
}

fn headings(pane_width: u16) -> String {
    in_columns(COLUMNS.map(|column| column.heading.to_owned()), pane_width)
}

/// Aligns the cells of the columns that the pane has room for.
fn in_columns(cells: [String; COLUMNS.len()], pane_width: u16) -> String {
    let mut line = String::new();
    for (cell, column) in cells.iter().zip(COLUMNS) {
        if pane_width >= column.shown_from {
            line += &format!("{cell:>width$}", width = column.width);
        }
    }
    line
}

/// The share is rounded down, so that 100% means all.
fn percentage(part: f64, whole: f64) -> String {
    if whole > 0.0 {
        format!("{}%", (part * 100.0 / whole).floor())
    } else {
        "-".to_owned()
    }
}
