use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Clear, Padding};
use tui_input::Input;
use unicode_width::UnicodeWidthStr;

use super::text::{self, plain, span};
use crate::tui::app::{App, Dialog, Picker};
use crate::tui::theme::Ui;

const WIDEST: u16 = 110;

pub fn draw(frame: &mut Frame, body: Rect, app: &mut App) {
    let ui = app.theme.ui;
    match &mut app.dialog {
        None | Some(Dialog::Filter(_)) => {}
        Some(Dialog::Pick(picker)) => pick(frame, body, picker, &ui),
        Some(Dialog::Stats { stats, scroll, .. }) => {
            let lines = super::stats::charts(stats, body.width.saturating_sub(4), &ui);
            let rows = scroll.window(lines.len(), body.height.saturating_sub(2));
            let corner = super::position(rows.end.saturating_sub(1), lines.len(), body);
            let inner = open(
                frame,
                body,
                "The generators compared",
                (body.width.into(), body.height.into()),
                corner,
                &ui,
            );
            text::put(frame, inner, lines[rows].iter().cloned());
        }
        Some(Dialog::Prompt {
            title,
            input: typed,
            ..
        }) => {
            let inner = open(frame, body, title, (90, 1), String::new(), &ui);
            input(frame, inner, "", typed, &ui);
        }
        Some(
            Dialog::Page {
                title,
                lines,
                scroll,
            }
            | Dialog::Confirm {
                title,
                lines,
                scroll,
                ..
            },
        ) => {
            let width = WIDEST.min(body.width.saturating_sub(4));
            let wrapped: Vec<String> = lines
                .iter()
                .flat_map(|line| text::wrap(line, width))
                .collect();
            let widest = wrapped.iter().map(|line| line.width()).max().unwrap_or(0);
            let rows = scroll.window(wrapped.len(), body.height.saturating_sub(2));
            let inner = open(
                frame,
                body,
                title,
                (widest, wrapped.len()),
                super::position(rows.end.saturating_sub(1), wrapped.len(), body),
                &ui,
            );
            text::put(
                frame,
                inner,
                wrapped[rows].iter().map(|line| Line::from(line.as_str())),
            );
        }
    }
}

/// Clears a box in the middle with room for `size`, and gives that room.
fn open(
    frame: &mut Frame,
    body: Rect,
    title: &str,
    size: (usize, usize),
    corner: String,
    ui: &Ui,
) -> Rect {
    let length = |wanted: usize| Constraint::Length(wanted.min(u16::MAX.into()) as u16);
    let area = body.centered(length(size.0.max(title.width()) + 4), length(size.1 + 2));
    let block = Block::bordered()
        .border_type(BorderType::Thick)
        .border_style(ui.accent)
        .padding(Padding::horizontal(1));
    let block = block
        .title(span(format!(" {title} "), ui.accent))
        .title_bottom(Line::from(corner).right_aligned());
    let inner = block.inner(area);
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    inner
}

fn pick(frame: &mut Frame, body: Rect, picker: &mut Picker, ui: &Ui) {
    let shown: Vec<(String, String)> = picker
        .shown()
        .into_iter()
        .map(|(_, item)| item.clone())
        .collect();
    let names = shown
        .iter()
        .map(|(name, _)| name.width())
        .max()
        .unwrap_or(0);
    let width = shown
        .iter()
        .map(|(_, about)| names + 2 + about.width())
        .max()
        .unwrap_or(0)
        .max(24);
    let inner = open(
        frame,
        body,
        &picker.title,
        (width, shown.len() + 1),
        super::position(picker.scroll.cursor, shown.len(), body),
        ui,
    );
    let [typed, list] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(inner);
    input(frame, typed, "> ", &picker.typed, ui);
    let rows = picker
        .scroll
        .list_window(shown.len(), list.height)
        .map(|at| {
            let line = Line::from(vec![
                plain(text::fit(&shown[at].0, names + 2)),
                span(&shown[at].1, ui.dim),
            ]);
            if at == picker.scroll.cursor {
                text::selected(line, ui.selection)
            } else {
                line
            }
        });
    text::put(frame, list, rows);
}

pub fn input(frame: &mut Frame, area: Rect, lead: &str, input: &Input, ui: &Ui) {
    let room = usize::from(area.width).saturating_sub(lead.len() + 1);
    let left = input.visual_scroll(room);
    let typed = text::slice(&plain(input.value()).into(), left, room + 1);
    text::put(
        frame,
        area,
        [[span(lead, ui.accent)]
            .into_iter()
            .chain(typed)
            .collect::<Line>()],
    );
    if room > 0 && area.height > 0 {
        frame.set_cursor_position((
            area.x + (lead.len() + input.visual_cursor().saturating_sub(left).min(room)) as u16,
            area.y,
        ));
    }
}
