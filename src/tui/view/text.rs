//! Text fitted to columns. All foreign text passes through here, or was made printable when it was
//! read.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::domain::printable;
use crate::tui::app::Scroll;
use crate::tui::theme::{Ink, Ui};

/// A span is cut after so many bytes, since no row of a list or a title needs more.
const LONGEST: usize = 2000;

/// The text as one printable line.
pub fn span(text: impl AsRef<str>, style: impl Into<Style>) -> Span<'static> {
    let text = text.as_ref();
    let start = &text[..text.floor_char_boundary(LONGEST)];
    Span::styled(printable(start).replace('\n', " "), style)
}

pub fn plain(text: impl AsRef<str>) -> Span<'static> {
    span(text, Style::new())
}

/// The text in exactly `width` columns: padded, or cut with an ellipsis.
pub fn fit(text: &str, width: usize) -> String {
    if width == 0 {
        return String::new();
    }

    let mut fitted = plain(text).content.into_owned();
    if fitted.width() > width {
        fitted = cut(&fitted, 0, width - 1).text + "…";
    }

    let padding = width.saturating_sub(fitted.width());
    fitted + &" ".repeat(padding)
}

struct Cut {
    text: String,
    /// How many columns of the whole text were read.
    columns_read: usize,
}

/// The part of `text` that starts at column `left` and is at most `width` wide.
fn cut(text: &str, left: usize, width: usize) -> Cut {
    let mut part = String::new();
    let mut end = 0;

    for character in text.chars() {
        let start = end;
        end += character.width().unwrap_or(0);
        if end > left + width {
            break;
        }

        if start >= left {
            part.push(character);
        } else if end > left {
            // The left edge runs through a wide character.
            part.push(' ');
        }
    }

    Cut {
        text: part,
        columns_read: end,
    }
}

/// What is in view of a line that is scrolled sideways. It reads no further than that.
pub fn slice(line: &Line, left: usize, width: usize) -> Vec<Span<'static>> {
    let right = left + width;
    let mut spans = Vec::new();
    let mut column = 0;

    for span in &line.spans {
        if column >= right {
            break;
        }
        let hidden = left.saturating_sub(column);
        let part = cut(&span.content, hidden, right - column.max(left));

        spans.push(Span::styled(part.text, span.style));
        column += part.columns_read;
    }
    spans
}

/// Breaks text at spaces where it can. It cuts nothing, since a command must be seen whole to be
/// accepted.
pub fn wrap(text: &str, width: u16) -> Vec<String> {
    // A line must have room for a wide character.
    let width = usize::from(width).max(2);
    let text = printable(text).replace('\n', " ");
    let mut rest = text.as_str();
    let mut lines = Vec::new();

    loop {
        let fitting = cut(rest, 0, width).text;
        if fitting.len() == rest.len() {
            lines.push(fitting);
            return lines;
        }

        let end = match fitting.rfind(' ') {
            Some(space) if space > fitting.len() / 2 => space + 1,
            _ => fitting.len(),
        };
        lines.push(rest[..end].to_owned());
        rest = &rest[end..];
    }
}

pub fn paragraph(words: &str, width: u16, ink: Ink) -> impl Iterator<Item = Line<'static>> + use<> {
    let lines = wrap(words, width).into_iter();
    lines.map(move |line| span(line, ink).into())
}

/// Draws as many of the lines as fit.
pub fn put<'a>(frame: &mut Frame, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (line, row) in lines.into_iter().zip(area.rows()) {
        frame.render_widget(line, row);
    }
}

pub fn put_line<'a>(frame: &mut Frame, area: Rect, line: impl Into<Line<'a>>) {
    put(frame, area, [line.into()]);
}

/// Draws the part of the lines that the scroll has in view.
pub fn put_scrolled(frame: &mut Frame, area: Rect, scroll: &mut Scroll, lines: &[Line]) {
    let window = scroll.window(lines.len(), area.height);
    let in_view = |line| Line::from(slice(line, scroll.left, area.width.into()));
    put(frame, area, lines[window].iter().map(in_view));
}

/// A selected row has one style throughout, so that it can be read in every theme.
pub fn selected_if<'a>(is_selected: bool, line: Line<'a>, ui: &Ui) -> Line<'a> {
    if is_selected {
        Line::styled(line.to_string(), ui.selection)
    } else {
        line
    }
}

/// The largest of some widths, or 0 if there are none.
pub fn widest(widths: impl Iterator<Item = usize>) -> usize {
    widths.max().unwrap_or(0)
}

/// A time such as `4:12` or `1:04:12`.
pub fn clock(seconds: f64) -> String {
    let whole = seconds as u64;
    let hours = whole / 3600;
    let minutes = whole / 60 % 60;
    let seconds = whole % 60;

    if hours > 0 {
        format!("{hours}:{minutes:02}:{seconds:02}")
    } else {
        format!("{minutes}:{seconds:02}")
    }
}

/// A number in at most four characters, such as `999`, `12k` or `3M`.
pub fn brief(number: u64) -> String {
    match number {
        ..10_000 => number.to_string(),
        10_000..1_000_000 => format!("{}k", number / 1000),
        _ => format!("{}M", number / 1_000_000),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn wrapping_drops_nothing() {
        let command = format!("cc {} ; evil", "-DX ".repeat(900));
        assert_eq!(super::wrap(&command, 70).concat(), command);
    }
}
