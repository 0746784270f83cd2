//! The two builds' code, side by side.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::text::{self, fit, span};
use crate::report::{self, AssemblyRow, Cell};
use crate::tui::app::Detail;
use crate::tui::theme::{Ink, Ui};

/// From this width of a side, the bytes themselves are shown, and not only how many.
const SHOWS_BYTES: usize = 56;

pub fn draw(frame: &mut Frame, area: Rect, detail: &mut Detail, ui: &Ui) -> usize {
    let [heading, list] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let side = usize::from(area.width).saturating_sub(1) / 2;
    let pair = |[left, right]: [Vec<Span<'static>>; 2]| {
        [left, vec![span("│", ui.border)], right]
            .concat()
            .into_iter()
            .collect::<Line>()
    };
    let [suspect, reference] = report::side_names(&detail.finding);
    text::put(
        frame,
        heading,
        [pair([reference, suspect].map(|name| {
            vec![span(fit(&format!(" {name}"), side), ui.dim)]
        }))],
    );

    let (window, left) = (
        detail.tab_scroll.window(detail.assembly.len(), list.height),
        detail.tab_scroll.left,
    );
    let cell = |cell: &Option<Cell>, mark: char, ink: Ink| {
        let Some(cell) = cell else {
            return vec![text::plain(fit("", side))];
        };
        let bytes = match side {
            SHOWS_BYTES.. => fit(
                &cell
                    .bytes
                    .iter()
                    .map(|byte| format!("{byte:02x}"))
                    .collect::<String>(),
                if side >= 70 { 22 } else { 14 },
            ),
            _ => format!("{:>2}", cell.bytes.len()),
        };
        let lead = format!("{:>3x} {bytes}", cell.offset);
        let code: String = [if cell.differs { mark } else { ' ' }]
            .into_iter()
            .chain(cell.text.chars().skip(left))
            .collect();
        vec![
            span(&lead, ui.dim),
            span(
                fit(&code, side.saturating_sub(lead.chars().count())),
                if cell.differs { ink } else { Ink::default() },
            ),
        ]
    };
    let row = |row: &AssemblyRow| match row {
        AssemblyRow::Function(name, sizes) => pair(sizes.map(|size| {
            vec![span(
                fit(
                    &size
                        .map(|size| format!("{size:>4} B {name}"))
                        .unwrap_or_default(),
                    side,
                ),
                ui.accent,
            )]
        })),
        AssemblyRow::Code([reference, suspect]) => {
            pair([cell(reference, '-', ui.shrank), cell(suspect, '+', ui.grew)])
        }
    };
    text::put(frame, list, detail.assembly[window].iter().map(row));
    detail.assembly.len() + 1
}
