//! The Chain tab: the tree of steps, and the gap along the path to the selected one.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::plot;
use super::text::{self, fit, plain, span};
use crate::commands::{Chain, ChainStep};
use crate::domain::{Finding, signed};
use crate::report;
use crate::tui::app::{App, ChainView, Pane};
use crate::tui::theme::Ui;

/// From this height of the tab, the path gets a plot in place of a sparkline.
const PLOTS_FROM: u16 = 16;
const TALLEST_PLOT: u16 = 12;

/// The columns that are kept for a step's sizes and gap, with a margin.
const FIGURES_WIDTH: usize = 20;
const WIDEST_NAME: usize = 44;

/// The columns that are kept for the words before the sparkline.
const SPARKLINE_TITLE_WIDTH: usize = 19;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let ui = app.theme.ui;
    let shown = app.shown_program().cloned();
    let Some(view) = &mut app.chain else { return };
    if !shown.is_some_and(|program| view.contains(&program)) {
        return;
    }

    let difference = difference_from_base(view, &ui);
    let difference_height = u16::from(difference.is_some());
    let path_height = if area.height >= PLOTS_FROM {
        (area.height / 3).min(TALLEST_PLOT)
    } else {
        1
    };
    let heights = [
        Length(1),
        Fill(1),
        Length(difference_height),
        Length(path_height),
    ];
    let [heading, list, difference_area, path] = Layout::vertical(heights).areas(area);

    draw_steps(frame, heading, list, view, &ui);
    text::put(frame, difference_area, difference);
    if path_height > 1 {
        Path::to_selected(view).draw_plot(frame, path, &ui);
    } else {
        Path::to_selected(view).draw_sparkline(frame, path, &ui);
    }
    app.areas.rows.push((Pane::Tabs, list));
}

fn draw_steps(frame: &mut Frame, heading: Rect, list: Rect, view: &mut ChainView, ui: &Ui) {
    let name_width = usize::from(heading.width)
        .saturating_sub(FIGURES_WIDTH)
        .min(WIDEST_NAME);
    let titles = format!("{:name_width$}  ref. susp.   gap", "");
    text::put_line(frame, heading, span(titles, ui.dim));

    let window = view.scroll.list_window(view.chain.steps.len(), list.height);
    let branches = branches(&view.chain);
    let base = view.base();
    let lines = window.map(|row| {
        let step = &view.chain.steps[row];
        let name = report::step_name(&step.program);
        let label = format!("{}{} {name}", branches[row], mark(step, base));

        let line = Line::from(vec![plain(fit(&label, name_width)), figures(step, ui)]);
        text::selected_if(row == view.scroll.cursor, line, ui)
    });
    text::put(frame, list, lines);
}

fn mark(step: &ChainStep, base: Option<&ChainStep>) -> char {
    if base.is_some_and(|base| base.program.id() == step.program.id()) {
        '◆'
    } else if step.judged.as_ref().is_some_and(Finding::is_found) {
        '●'
    } else {
        '○'
    }
}

/// The step's sizes and gap, or why it has none.
fn figures(step: &ChainStep, ui: &Ui) -> Span<'static> {
    let Some(Finding { judgement, .. }) = &step.judged else {
        return span("     …", ui.dim);
    };

    if let Some((suspect, reference)) = judgement.sizes()
        && let Some(gap) = judgement.gap()
    {
        let figures = format!("{reference:>6}{suspect:>6}{:>6}", signed(gap));
        return span(figures, ui.growth(gap));
    }

    let failed = judgement.failed().or(judgement.rejection());
    let outcome = failed
        .map(|side| side.outcome.to_string())
        .unwrap_or_default();
    span(format!("{outcome:>18}"), ui.warning)
}

/// How the selected step differs from the one that the user chose to compare with.
fn difference_from_base(view: &ChainView, ui: &Ui) -> Option<Line<'static>> {
    let sizes = |step: &ChainStep| step.judged.as_ref()?.judgement.sizes();
    let (old_suspect, old_reference) = sizes(view.base()?)?;
    let (new_suspect, new_reference) = sizes(view.selected()?)?;

    let suspect = new_suspect as i64 - old_suspect as i64;
    let reference = new_reference as i64 - old_reference as i64;
    let words = format!(
        "from ◆: ref. {}, susp. {}, gap {}",
        signed(reference),
        signed(suspect),
        signed(suspect - reference)
    );
    Some(span(words, ui.accent).into())
}

/// The lines of the tree that go before each step. Only a fork indents, so that a long chain stays
/// in view.
fn branches(chain: &Chain) -> Vec<String> {
    let mut branches = Vec::new();
    // For each step, this holds the lines that go before its children.
    let mut indents: Vec<String> = Vec::new();

    for (index, step) in chain.steps.iter().enumerate() {
        let is_sibling = |other: &ChainStep| other.parent == step.parent;
        let (branch, below) = if chain.steps[index + 1..].iter().any(is_sibling) {
            ("├", "│")
        } else if chain.steps[..index].iter().any(is_sibling) {
            ("╰", " ")
        } else {
            ("", "")
        };

        let indent = step.parent.map_or("", |parent| &indents[parent]);
        branches.push(format!("{indent}{branch}"));
        indents.push(format!("{indent}{below}"));
    }
    branches
}

/// A figure for each step from the start of the chain to the selected one.
struct Path {
    title: &'static str,
    values: Vec<f64>,
}

impl Path {
    /// The figure is the length of the source in a reduction, and otherwise the gap.
    fn to_selected(view: &ChainView) -> Self {
        let indices = view.chain.path(view.scroll.cursor).into_iter();
        let steps = indices.filter_map(|index| view.chain.steps.get(index));
        let is_reduction = view
            .selected()
            .is_some_and(|step| step.program.origin.is_reduction());

        if is_reduction {
            Self {
                title: "Source bytes",
                values: steps
                    .map(|step| step.program.source().len() as f64)
                    .collect(),
            }
        } else {
            let gaps = steps.filter_map(|step| step.judged.as_ref()?.judgement.gap());
            Self {
                title: "Gap along the path",
                values: gaps.map(|gap| gap as f64).collect(),
            }
        }
    }

    fn draw_plot(&self, frame: &mut Frame, area: Rect, ui: &Ui) {
        let numbered = self.values.iter().enumerate();
        let points: Vec<_> = numbered
            .map(|(step, &value)| (step as f64, value))
            .collect();

        let last_step = self.values.len().saturating_sub(1);
        let ends = ["start".to_owned(), format!("step {last_step}")];
        plot::draw(frame, area, self.title, &points, ends, ui);
    }

    fn draw_sparkline(&self, frame: &mut Frame, area: Rect, ui: &Ui) {
        let room = usize::from(area.width).saturating_sub(SPARKLINE_TITLE_WIDTH);
        let sparkline = plot::sparkline(&self.values, self.values.len().min(room));

        let title = span(format!("{} ", self.title.to_lowercase()), ui.dim);
        text::put_line(frame, area, vec![title, span(sparkline, ui.accent)]);
    }
}
