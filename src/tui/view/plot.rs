//! Numbers as pictures: line plots, sparklines and bars.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::symbols::Marker;
use ratatui::widgets::{Axis, Block, Chart, Dataset, GraphType};

use super::text::span;
use crate::tui::theme::Ui;

/// This stands in for a divisor of 0.
pub const TINY: f64 = 1e-9;

const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// The end of a bar, by how many eighths of a column it fills.
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// Draws a line through `points`, with 0 always on both axes. `ends` labels the x axis.
pub fn draw(
    frame: &mut Frame,
    area: Rect,
    title: &str,
    points: &[(f64, f64)],
    ends: [String; 2],
    ui: &Ui,
) {
    let right = points.last().map_or(1.0, |&(x, _)| x.max(1.0));
    let x_axis = Axis::default()
        .style(ui.dim)
        .bounds([0.0, right])
        .labels(ends);

    let low = points.iter().map(|&(_, y)| y).fold(0.0, f64::min);
    let high = points.iter().map(|&(_, y)| y).fold(1.0, f64::max);
    let y_axis = Axis::default()
        .style(ui.dim)
        .bounds([low, high])
        .labels([low.to_string(), high.to_string()]);

    let line = Dataset::default()
        .data(points)
        .graph_type(GraphType::Line)
        .marker(Marker::Braille)
        .style(ui.accent);
    let chart = Chart::new(vec![line])
        .block(Block::new().title(span(title, ui.accent)))
        .x_axis(x_axis)
        .y_axis(y_axis);
    frame.render_widget(chart, area);
}

/// The last `width` values, a column each, on a scale that includes 0.
pub fn sparkline(values: &[f64], width: usize) -> String {
    let values = &values[values.len().saturating_sub(width)..];
    let low = values.iter().copied().fold(0.0, f64::min);
    let high = values.iter().copied().fold(0.0, f64::max);
    let top_level = LEVELS.len() - 1;

    let mut line = String::new();
    for value in values {
        let share = (value - low) / (high - low).max(TINY);
        let level = (share * top_level as f64).round() as usize;
        line.push(LEVELS[level.min(top_level)]);
    }
    format!("{line:>width$}")
}

/// A bar that fills `share` of `width` columns. Any share above 0 shows.
pub fn bar(share: f64, width: usize) -> String {
    let eighths = (share.clamp(0.0, 1.0) * width as f64 * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}
