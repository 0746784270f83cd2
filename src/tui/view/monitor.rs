//! The generators, zoomed: findings and causes over time, and where the CPU goes.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::symbols::Marker;
use ratatui::text::Line;
use ratatui::widgets::{Axis, Block, Chart, Dataset, GraphType};
use strum::VariantArray;

use super::text::{self, plain, span};
use crate::domain::{Sample, Stage, grouped};
use crate::tui::app::{App, Pane};
use crate::tui::theme::Ui;

type Count = fn(&Sample) -> u64;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let inner = super::frame_pane(
        frame,
        area,
        app,
        Pane::Pool,
        super::title(app, "Campaign"),
        String::new(),
    );
    let rest = super::pool::table(frame, inner, app);
    let (live, ui) = (&app.pool.live, &app.theme.ui);
    let stages: Vec<(Stage, f64)> = Stage::VARIANTS
        .iter()
        .filter_map(|stage| Some((*stage, *live.stages.get(stage)?)))
        .collect();
    let [plots, cpu] = Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length(stages.len() as u16 + 1),
    ])
    .areas(rest);
    let counts: [(&str, Count); 3] = [
        ("Findings", |at| at.findings),
        ("Causes", |at| at.causes),
        ("Statements of Go's compiler", |at| at.covered),
    ];
    let areas = Layout::horizontal(vec![
        Constraint::Fill(1);
        2 + usize::from(live.coverage.is_some())
    ])
    .spacing(2)
    .split(plots);
    for ((name, count), &area) in counts.into_iter().zip(areas.iter()) {
        let points: Vec<(f64, f64)> = live
            .timeline
            .iter()
            .map(|sample| (sample.seconds, count(sample) as f64))
            .collect();
        plot(
            frame,
            area,
            name,
            &points,
            ["0:00".to_owned(), text::clock(live.seconds)],
            ui,
        );
    }

    let total = stages
        .iter()
        .map(|(_, seconds)| seconds)
        .sum::<f64>()
        .max(1e-9);
    let heading = format!(
        "CPU: {} s, {:.0}% of it in compilers and programs under test",
        grouped(total as u64),
        live.children_cpu * 100.0 / total
    );
    let row = |&(stage, seconds): &(Stage, f64)| {
        Line::from(vec![
            plain(format!(" {stage:<9}{:>5.1}% ", seconds * 100.0 / total)),
            span(
                text::bar(seconds / total, usize::from(cpu.width).saturating_sub(18)),
                ui.accent,
            ),
        ])
    };
    text::put(
        frame,
        cpu,
        [span(heading, ui.accent).into()]
            .into_iter()
            .chain(stages.iter().map(row)),
    );
}

/// A line through `points`, with 0 always on both axes.
pub fn plot(
    frame: &mut Frame,
    area: Rect,
    name: &str,
    points: &[(f64, f64)],
    ends: [String; 2],
    ui: &Ui,
) {
    let (low, high) = points
        .iter()
        .fold((0.0_f64, 1.0_f64), |(low, high), point| {
            (low.min(point.1), high.max(point.1))
        });
    let line = Dataset::default()
        .data(points)
        .graph_type(GraphType::Line)
        .marker(Marker::Braille)
        .style(ui.accent);
    let chart = Chart::new(vec![line])
        .block(Block::new().title(span(name, ui.accent)))
        .x_axis(
            Axis::default()
                .style(ui.dim)
                .bounds([0.0, points.last().map_or(1.0, |point| point.0.max(1.0))])
                .labels(ends),
        )
        .y_axis(
            Axis::default()
                .style(ui.dim)
                .bounds([low, high])
                .labels([format!("{low}"), format!("{high}")]),
        );
    frame.render_widget(chart, area);
}
