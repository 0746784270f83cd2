//! The open dialog, in a box over the panes.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Clear, Padding};
use tui_input::Input;
use unicode_width::UnicodeWidthStr;

use super::text::{self, fit, plain, span, widest};
use super::{border, passes, stats};
use crate::domain::{Judgement, Measurement};
use crate::report;
use crate::report::stats::Stats;
use crate::tui::app::{App, Dialog, FlagsEditor, Item, Picker, Scroll, Topic};
use crate::tui::theme::{Ink, Ui};

const WIDEST_PAGE: u16 = 110;
const PROMPT_WIDTH: usize = 90;
const NARROWEST_PICKER: usize = 24;

/// The columns that a box takes for its border and its padding.
const MARGINS: u16 = 4;

pub fn draw(frame: &mut Frame, body: Rect, app: &mut App) {
    let ui = &app.theme.ui;
    let Some(dialog) = &mut app.dialog else {
        return;
    };

    match dialog {
        // The status line draws the filter.
        Dialog::Filter(_) => {}
        Dialog::Pick(picker) => draw_picker(frame, body, picker, ui),
        Dialog::Prompt { title, input, .. } => draw_prompt(frame, body, title, input, ui),
        Dialog::Stats { stats, scroll, .. } => draw_stats(frame, body, stats, scroll, ui),
        Dialog::Flags(editor) => draw_flags(frame, body, editor, ui),
        Dialog::Page {
            topic,
            title,
            lines,
            scroll,
        } => draw_page(frame, body, (title, topic), lines, scroll, ui),
        Dialog::Confirm {
            title,
            lines,
            scroll,
            ..
        } => {
            draw_page(frame, body, (title, &Topic::Other), lines, scroll, ui);
        }
    }
}

/// A box in the middle of the screen. Its width and height are those that its content wants.
struct Popup<'a> {
    title: &'a str,
    width: usize,
    height: usize,
    corner: String,
}

impl Popup<'_> {
    /// Clears the box and draws its border, and gives the room within.
    fn draw(self, frame: &mut Frame, body: Rect, ui: &Ui) -> Rect {
        let length = |wanted: usize| Length(u16::try_from(wanted).unwrap_or(u16::MAX));
        let width = self.width.max(self.title.width()) + usize::from(MARGINS);
        let leaves_a_sliver = width + usize::from(MARGINS) > usize::from(body.width);
        let width = if leaves_a_sliver {
            body.width.into()
        } else {
            width
        };
        let height = self.height + usize::from(border::ROWS);
        let area = body.centered(length(width), length(height));

        let block = Block::bordered()
            .border_type(BorderType::Thick)
            .border_style(ui.accent)
            .padding(Padding::horizontal(1))
            .title(span(format!(" {} ", self.title), ui.accent))
            .title_bottom(Line::from(self.corner).right_aligned());

        let inner = block.inner(area);
        frame.render_widget(Clear, area);
        frame.render_widget(block, area);
        inner
    }
}

fn draw_picker(frame: &mut Frame, body: Rect, picker: &mut Picker, ui: &Ui) {
    let items: Vec<Item> = picker.shown().into_iter().cloned().collect();
    let name_width = widest(items.iter().map(|item| item.name.width())) + 2;
    let width = widest(items.iter().map(|item| name_width + item.about.width()));

    let popup = Popup {
        title: &picker.title,
        width: width.max(NARROWEST_PICKER),
        height: items.len() + 1,
        corner: border::position(picker.scroll.cursor, items.len(), body),
    };
    let inner = popup.draw(frame, body, ui);
    let [typed, list] = Layout::vertical([Length(1), Fill(1)]).areas(inner);
    draw_input(frame, typed, "> ", &picker.typed, ui);

    let window = picker.scroll.list_window(items.len(), list.height);
    let lines = window.map(|row| {
        let item = &items[row];
        let line = Line::from(vec![
            plain(fit(&item.name, name_width)),
            span(&item.about, ui.dim),
        ]);
        text::selected_if(row == picker.scroll.cursor, line, ui)
    });
    text::put(frame, list, lines);
}

fn draw_prompt(frame: &mut Frame, body: Rect, title: &str, input: &Input, ui: &Ui) {
    let popup = Popup {
        title,
        width: PROMPT_WIDTH,
        height: 1,
        corner: String::new(),
    };
    let inner = popup.draw(frame, body, ui);
    draw_input(frame, inner, "", input, ui);
}

fn draw_stats(frame: &mut Frame, body: Rect, stats: &Stats, scroll: &mut Scroll, ui: &Ui) {
    let lines = stats::charts(stats, body.width.saturating_sub(MARGINS), ui);
    let window = scroll.window(lines.len(), body.height.saturating_sub(border::ROWS));

    let popup = Popup {
        title: "The generators compared",
        width: body.width.into(),
        height: body.height.into(),
        corner: border::position(window.end.saturating_sub(1), lines.len(), body),
    };
    let inner = popup.draw(frame, body, ui);
    text::put(frame, inner, lines[window].iter().cloned());
}

fn draw_page(
    frame: &mut Frame,
    body: Rect,
    (title, topic): (&str, &Topic),
    lines: &[String],
    scroll: &mut Scroll,
    ui: &Ui,
) {
    let width = WIDEST_PAGE.min(body.width.saturating_sub(MARGINS));
    let mut rows: Vec<Line> = Vec::new();
    for line in lines {
        let ink = match topic {
            Topic::Help if !line.starts_with(' ') => ui.accent,
            Topic::Diff | Topic::Listings => passes::ink_of_diff(line, ui),
            _ => Ink::default(),
        };
        rows.extend(
            text::wrap(line, width)
                .into_iter()
                .map(|row| Line::styled(row, ink)),
        );
    }

    let window = scroll.window(rows.len(), body.height.saturating_sub(border::ROWS));

    let popup = Popup {
        title,
        width: widest(rows.iter().map(|row| row.width())),
        height: rows.len(),
        corner: border::position(window.end.saturating_sub(1), rows.len(), body),
    };
    let inner = popup.draw(frame, body, ui);
    text::put(frame, inner, rows[window].iter().cloned());
}

fn draw_flags(frame: &mut Frame, body: Rect, editor: &FlagsEditor, ui: &Ui) {
    const SIZE_WIDTH: u16 = 10;
    const OUTCOME_ROWS: u16 = 2;

    let popup = Popup {
        title: "Flags of the suspect and the reference",
        width: PROMPT_WIDTH,
        height: editor.inputs.len() + usize::from(OUTCOME_ROWS),
        corner: String::new(),
    };
    let inner = popup.draw(frame, body, ui);
    let rows: [Rect; 3] = Layout::vertical([Length(1), Length(1), Fill(1)]).areas(inner);

    // The input that is drawn last gets the terminal's cursor.
    for place in [1 - editor.row, editor.row] {
        let [line, size] = Layout::horizontal([Fill(1), Length(SIZE_WIDTH)]).areas(rows[place]);
        let compiler = &editor.compilers[place];
        let prefix = format!("{} ", compiler.rsplit('/').next().unwrap_or(compiler));
        draw_input(frame, line, &prefix, &editor.inputs[place], ui);

        if let Ok(judgement) = &editor.outcome {
            let figure = size_or_outcome(judgement, judgement.sides()[place]);
            text::put_line(frame, size, Line::from(figure).right_aligned());
        }
    }

    let (words, ink) = match &editor.outcome {
        Ok(judgement) => outcome_of(judgement, ui),
        Err(why) => (why.clone(), ui.warning),
    };
    text::put(frame, rows[2], text::paragraph(&words, inner.width, ink));
}

fn size_or_outcome(judgement: &Judgement, side: &Measurement) -> String {
    let size = side.size(&judgement.measure);
    size.map_or(side.outcome.to_string(), |bytes| format!("{bytes} B"))
}

/// The gap, or the message of a build that gives no size.
fn outcome_of(judgement: &Judgement, ui: &Ui) -> (String, Ink) {
    if let Some(message) = judgement
        .sides()
        .into_iter()
        .find_map(|side| side.message.clone())
    {
        return (message, ui.warning);
    }

    let (gap, percent) = report::gap_words(judgement.gap(), judgement.percent());
    (
        format!("gap {gap} {percent}"),
        ui.growth(judgement.gap().unwrap_or(0)),
    )
}

/// Draws a line that is being typed, after `prefix`, and puts the terminal's cursor in it.
pub fn draw_input(frame: &mut Frame, area: Rect, prefix: &str, input: &Input, ui: &Ui) {
    // The last column is kept for the cursor.
    let room = usize::from(area.width).saturating_sub(prefix.len() + 1);
    let left = input.visual_scroll(room);

    let mut spans = vec![span(prefix, ui.accent)];
    spans.extend(text::slice(&plain(input.value()).into(), left, room + 1));
    text::put_line(frame, area, spans);

    if room > 0 && area.height > 0 {
        let column = prefix.len() + input.visual_cursor().saturating_sub(left).min(room);
        frame.set_cursor_position((area.x + column as u16, area.y));
    }
}
