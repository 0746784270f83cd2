//! The Witnesses tab: the real functions that have the finding's fault.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

use super::text::{self, fit, paragraph, plain};
use crate::domain::{Finding, printable};
use crate::report::witnesses;
use crate::tui::action::{Action, Keymap};
use crate::tui::app::{App, Pane};
use crate::witness;

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let ui = app.theme.ui;
    let Some(detail) = &mut app.detail else {
        return;
    };
    let finding = &detail.finding;
    let all = finding.testimony().map_or(&[][..], |one| &one.witnesses);

    let ink = if all.is_empty() { ui.dim } else { ui.accent };
    let mut heading: Vec<Line> =
        paragraph(&witnesses::headline(finding), area.width, ink).collect();
    for remark in witnesses::net_effect(finding)
        .into_iter()
        .chain(advice(finding, &app.keymap))
    {
        heading.extend(paragraph(&remark, area.width, ui.dim));
    }

    let [top, list] = Layout::vertical([Length(heading.len() as u16), Fill(1)]).areas(area);
    text::put(frame, top, heading);

    let window = detail.tab_scroll.list_window(all.len(), list.height);
    let rows = window.map(|place| {
        let row = fit(&printable(&witnesses::row(&all[place])), list.width.into());
        text::selected_if(
            place == detail.tab_scroll.cursor,
            Line::from(plain(row)),
            &ui,
        )
    });
    text::put(frame, list, rows);
    app.areas.rows.push((Pane::Tabs, list));
}

fn advice(finding: &Finding, keymap: &Keymap) -> Option<String> {
    let is_unsearched = finding.testimony().is_none() && witness::obstacle(finding).is_none();

    is_unsearched.then(|| {
        format!(
            "{} fetches the suite, and {} searches it",
            keymap.label(Action::Suite),
            keymap.label(Action::Witness)
        )
    })
}
