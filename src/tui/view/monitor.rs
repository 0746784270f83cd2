//! The generators, zoomed: findings and causes over time, and where the CPU goes.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;
use strum::VariantArray;

use super::border::Border;
use super::text::{self, plain, span};
use super::{generators, plot};
use crate::domain::{CampaignStatus, Sample, Stage, grouped};
use crate::tui::app::{App, Pane};
use crate::tui::theme::Ui;

/// The columns that are kept for a stage's name and percentage, before its bar.
const STAGE_LABEL_WIDTH: usize = 18;

/// A count that is plotted over time.
struct Series {
    title: &'static str,
    count: fn(&Sample) -> u64,
}

const FINDINGS: Series = Series {
    title: "Findings",
    count: |sample| sample.findings,
};
const CAUSES: Series = Series {
    title: "Causes",
    count: |sample| sample.causes,
};

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let inner = Border::new(app, Pane::Generators, "Campaign").draw(frame, area);
    let rest = generators::draw_table(frame, inner, app);
    let status = &app.campaign.status;
    let ui = &app.theme.ui;

    let cpu_lines = cpu_lines(status, rest.width, ui);
    let [plots, cpu] = Layout::vertical([Fill(1), Length(cpu_lines.len() as u16)]).areas(rest);
    draw_plots(frame, plots, status, ui);
    text::put(frame, cpu, cpu_lines);
}

fn draw_plots(frame: &mut Frame, area: Rect, status: &CampaignStatus, ui: &Ui) {
    let mut plotted = vec![FINDINGS, CAUSES];
    if let Some(coverage) = status.coverage {
        plotted.push(Series {
            title: coverage.counted.title(),
            count: |sample| sample.covered,
        });
    }
    let areas = Layout::horizontal(vec![Fill(1); plotted.len()])
        .spacing(2)
        .split(area);

    for (series, &area) in plotted.iter().zip(areas.iter()) {
        let point = |sample: &Sample| (sample.seconds, (series.count)(sample) as f64);
        let points: Vec<_> = status.timeline.iter().map(point).collect();
        let ends = [text::clock(0.0), text::clock(status.seconds)];
        plot::draw(frame, area, series.title, &points, ends, ui);
    }
}

/// A heading, and a bar for each stage that has had CPU time.
fn cpu_lines(status: &CampaignStatus, width: u16, ui: &Ui) -> Vec<Line<'static>> {
    let stages: Vec<(Stage, f64)> = Stage::VARIANTS
        .iter()
        .filter_map(|stage| Some((*stage, *status.stages.get(stage)?)))
        .collect();
    let total: f64 = stages.iter().map(|(_, seconds)| seconds).sum();
    let total = total.max(plot::TINY);

    let heading = format!(
        "CPU: {} s, {:.0}% of it in compilers and programs under test",
        grouped(total as u64),
        status.children_cpu * 100.0 / total
    );
    let mut lines = vec![span(heading, ui.accent).into()];

    let bar_width = usize::from(width).saturating_sub(STAGE_LABEL_WIDTH);
    for (stage, seconds) in stages {
        let label = format!(" {stage:<9}{:>5.1}% ", seconds * 100.0 / total);
        let bar = plot::bar(seconds / total, bar_width);
        lines.push(Line::from(vec![plain(label), span(bar, ui.accent)]));
    }
    lines
}
