//! The generators.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::text::{self, brief, plain, span};
use crate::domain::{GeneratorState, GeneratorStatus, counted};
use crate::tui::app::{App, Pane};

const NAME: usize = 13;

/// A heading, a width, and the narrowest pane that shows it.
const COLUMNS: [(&str, usize, u16); 6] = [
    ("per s", 6, 0),
    ("valid", 6, 47),
    ("found", 6, 28),
    ("new", 5, 33),
    ("cpu", 5, 47),
    ("wt", 3, 47),
];

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let inner = super::frame_pane(
        frame,
        area,
        app,
        Pane::Pool,
        super::title(app, "Generators"),
        String::new(),
    );
    let rest = table(frame, inner, app);
    let (live, ui) = (&app.pool.live, &app.theme.ui);
    let total = live.total();
    let summary = [
        counted(total.findings, "finding"),
        counted(live.comparisons.len() as u64, "comparison"),
        counted(live.workers as u64, "worker"),
    ];
    let mut lines: Vec<Line> = if inner.width >= 44 {
        vec![span(format!(" {}", summary.join(", ")), ui.dim).into()]
    } else {
        summary
            .map(|words| span(format!(" {words}"), ui.dim).into())
            .to_vec()
    };
    if usize::from(rest.height) > lines.len() {
        lines.insert(0, Line::default());
    }
    lines.extend(
        live.comparisons
            .iter()
            .filter(|_| inner.width >= 44)
            .map(|comparison| {
                span(
                    format!(
                        "  {:<10}{}",
                        comparison.kind,
                        crate::toolchain::label::comparison(comparison)
                    ),
                    ui.dim,
                )
                .into()
            }),
    );
    text::put(frame, rest, lines);
}

/// Draws the table at the top of `area`, and gives the rest.
pub fn table(frame: &mut Frame, area: Rect, app: &mut App) -> Rect {
    let count = app.pool.live.generators.len();
    let [heading, list, rest] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(count as u16),
        Constraint::Fill(1),
    ])
    .areas(area);
    app.areas.rows.push((Pane::Pool, list));
    let rows = app.pool.scroll.list_window(count, list.height);
    let (live, ui) = (&app.pool.live, &app.theme.ui);
    let shown = |at: &usize| area.width >= COLUMNS[*at].2;
    let cells = |cells: [String; 6]| {
        (0..6)
            .filter(shown)
            .map(|at| format!("{:>1$}", cells[at], COLUMNS[at].1))
            .collect::<String>()
    };
    let headings = cells(COLUMNS.map(|(name, ..)| name.to_owned()));
    // A model's name shows where there is room for it.
    let room = usize::from(area.width).saturating_sub(3 + headings.len());
    let name = live
        .generators
        .iter()
        .map(|generator| generator.id.to_string().len() + 1)
        .max()
        .unwrap_or(0)
        .clamp(NAME, (room * 2 / 3).max(NAME));
    let spark = room.saturating_sub(name);
    text::put(
        frame,
        heading,
        [span(format!("{:1$}{headings}", "", name + 2 + spark), ui.dim).into()],
    );

    let searching = app.pool.is_running && !live.paused;
    let row = |at: usize| {
        let generator: &GeneratorStatus = &live.generators[at];
        let tally = generator.tally;
        let full_name = generator.id.to_string();
        let (mark, ink) = match generator.state {
            GeneratorState::Running if searching => ("●", ui.shrank),
            GeneratorState::Idle | GeneratorState::NeedsModel | GeneratorState::Needs(_) => {
                ("○", ui.dim)
            }
            _ => ("◐", ui.warning),
        };
        let mut line = Line::from(vec![
            span(format!("{mark} "), ink),
            plain(text::fit(
                if name > NAME {
                    &full_name
                } else {
                    &generator.id.name
                },
                name,
            )),
        ]);
        if let Some(what) = generator.state.lack() {
            let offer = if generator.state == GeneratorState::NeedsModel {
                ": press Enter"
            } else {
                ""
            };
            let (words, room) = (
                format!("needs {what}{offer}"),
                usize::from(area.width).saturating_sub(name + 2),
            );
            line.push_span(span(
                if room < 12 {
                    String::new()
                } else {
                    text::fit(&words, room)
                },
                ui.dim,
            ));
        } else {
            let rate = match generator.rate() {
                _ if generator.state == GeneratorState::Paused => "off".to_owned(),
                _ if !searching => "-".to_owned(),
                rate => format!("{rate:.*}", usize::from(rate < 10.0)),
            };
            // Rounded down, so that 100% means all.
            let share = |part: f64, whole: f64| {
                if whole > 0.0 {
                    format!("{}%", (part * 100.0 / whole).floor())
                } else {
                    "-".to_owned()
                }
            };
            line.push_span(span(text::sparkline(&generator.rates, spark), ui.accent));
            line.push_span(plain(cells([
                rate,
                share(tally.compiled as f64, tally.programs as f64),
                brief(tally.findings),
                brief(tally.causes),
                share(tally.cpu, live.total().cpu),
                generator.weight.to_string(),
            ])));
        }
        if at == app.pool.scroll.cursor && app.focus == Pane::Pool {
            text::selected(line, ui.selection)
        } else {
            line
        }
    };
    text::put(frame, list, rows.map(row));
    rest
}
