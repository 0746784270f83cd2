//! The tree of steps, and the gap along the path to the selected one.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::text::{self, fit, plain, span};
use crate::commands::{Chain, ChainStep};
use crate::domain::{Finding, signed};
use crate::tui::app::{App, ChainView, Pane};
use crate::tui::theme::Ui;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let (ui, here) = (
        app.theme.ui,
        app.detail
            .as_ref()
            .map(|detail| detail.finding.program.id()),
    );
    let Some(view) = app
        .chain
        .as_mut()
        .filter(|view| here.is_some_and(|here| view.chain.position(here).is_some()))
    else {
        return;
    };
    let plot_height = if area.height >= 16 {
        (area.height / 3).min(12)
    } else {
        1
    };
    let compared = comparison(view, &ui);
    let [heading, list, versus, plot] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(compared.iter().len() as u16),
        Constraint::Length(plot_height),
    ])
    .areas(area);
    let name = usize::from(area.width).saturating_sub(20).min(44);
    text::put(
        frame,
        heading,
        [span(format!("{:name$}  ref. susp.   gap", ""), ui.dim).into()],
    );

    let window = view.scroll.list_window(view.chain.steps.len(), list.height);
    let (chain, base, branches) = (
        &view.chain,
        view.base().map(|step| step.program.id()),
        branches(&view.chain),
    );
    let row = |at: usize| {
        let step = &chain.steps[at];
        let mark = if Some(step.program.id()) == base {
            '◆'
        } else if step.judged.as_ref().is_some_and(Finding::is_found) {
            '●'
        } else {
            '○'
        };
        let label = plain(fit(
            &format!(
                "{}{mark} {}",
                branches[at],
                crate::report::step_name(&step.program)
            ),
            name,
        ));
        let figures = match step.judged.as_ref().map(|judged| &judged.judgement) {
            None => span("     …", ui.dim),
            Some(judgement) => match (judgement.sizes(), judgement.gap()) {
                (Some((ours, theirs)), Some(gap)) => span(
                    format!("{theirs:>6}{ours:>6}{:>6}", signed(gap)),
                    ui.growth(gap),
                ),
                _ => span(
                    format!(
                        "{:>18}",
                        judgement
                            .failed()
                            .or(judgement.rejection())
                            .map(|side| side.outcome.to_string())
                            .unwrap_or_default()
                    ),
                    ui.warning,
                ),
            },
        };
        let line = Line::from(vec![label, figures]);
        if at == view.scroll.cursor {
            text::selected(line, ui.selection)
        } else {
            line
        }
    };
    text::put(frame, list, window.map(row));
    text::put(frame, versus, compared);

    let is_reduction = chain
        .steps
        .get(view.scroll.cursor)
        .is_some_and(|step| step.program.origin.is_reduction());
    let figure = |step: &ChainStep| {
        if is_reduction {
            Some(step.program.source().len() as i64)
        } else {
            gap(step)
        }
    };
    let title = if is_reduction {
        "Source bytes"
    } else {
        "Gap along the path"
    };
    let path = chain.path(view.scroll.cursor).into_iter();
    let gaps: Vec<f64> = path
        .filter_map(|at| figure(chain.steps.get(at)?))
        .map(|figure| figure as f64)
        .collect();
    if plot_height > 1 {
        let points: Vec<(f64, f64)> = gaps
            .iter()
            .enumerate()
            .map(|(step, &gap)| (step as f64, gap))
            .collect();
        super::monitor::plot(
            frame,
            plot,
            title,
            &points,
            [
                "start".to_owned(),
                format!("step {}", gaps.len().saturating_sub(1)),
            ],
            &ui,
        );
    } else {
        let width = gaps.len().min(usize::from(plot.width).saturating_sub(19));
        text::put(
            frame,
            plot,
            [vec![
                span(format!("{} ", title.to_lowercase()), ui.dim),
                span(text::sparkline(&gaps, width), ui.accent),
            ]
            .into()],
        );
    }
    app.areas.rows.push((Pane::Tabs, list));
}

fn gap(step: &ChainStep) -> Option<i64> {
    step.judged.as_ref()?.judgement.gap()
}

/// How the selected step differs from the one that the user chose to compare with.
fn comparison(view: &ChainView, ui: &Ui) -> Option<Line<'static>> {
    let sizes = |step: &ChainStep| step.judged.as_ref()?.judgement.sizes();
    let (old, new) = (
        sizes(view.base()?)?,
        sizes(view.chain.steps.get(view.scroll.cursor)?)?,
    );
    let (suspect, reference) = (new.0 as i64 - old.0 as i64, new.1 as i64 - old.1 as i64);
    Some(
        span(
            format!(
                "from ◆: ref. {}, susp. {}, gap {}",
                signed(reference),
                signed(suspect),
                signed(suspect - reference)
            ),
            ui.accent,
        )
        .into(),
    )
}

/// What goes before each step. Only a fork indents, so a long chain stays in view.
fn branches(chain: &Chain) -> Vec<String> {
    // For each step, its own lead and the one that its children continue.
    let mut leads: Vec<(String, String)> = Vec::new();
    for (at, step) in chain.steps.iter().enumerate() {
        let above = step
            .parent
            .map(|parent| leads[parent].1.clone())
            .unwrap_or_default();
        let is_sibling = |other: &ChainStep| other.parent == step.parent;
        let (earlier, later) = (
            chain.steps[..at].iter().any(is_sibling),
            chain.steps[at + 1..].iter().any(is_sibling),
        );
        let (own, below) = if later {
            ("├", "│")
        } else if earlier {
            ("╰", " ")
        } else {
            ("", "")
        };
        leads.push((format!("{above}{own}"), format!("{above}{below}")));
    }
    leads.into_iter().map(|(own, _)| own).collect()
}
