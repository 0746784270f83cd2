//! Text fitted to columns. All foreign text passes through here or was made printable when it was read.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::domain::printable;

/// No row of a list or a title needs more.
const LONGEST: usize = 2000;

pub fn span(text: impl AsRef<str>, style: impl Into<Style>) -> Span<'static> {
    let text = text.as_ref();
    Span::styled(
        printable(&text[..text.floor_char_boundary(LONGEST)]).replace('\n', " "),
        style,
    )
}

pub fn plain(text: impl AsRef<str>) -> Span<'static> {
    span(text, Style::new())
}

/// Exactly `width` columns: padded, or cut with an ellipsis.
pub fn fit(text: &str, width: usize) -> String {
    let text = plain(text).content;
    let cut = if text.width() > width {
        format!("{}…", columns(&text, 0, width.saturating_sub(1)).0)
    } else {
        text.into_owned()
    };
    if width == 0 {
        String::new()
    } else {
        format!("{cut}{}", " ".repeat(width.saturating_sub(cut.width())))
    }
}

/// The part of `text` from column `left`, at most `width` wide, and how many columns were passed.
fn columns(text: &str, left: usize, width: usize) -> (String, usize) {
    let (mut out, mut column) = (String::new(), 0);
    for c in text.chars() {
        let end = column + c.width().unwrap_or(0);
        if end > left + width {
            return (out, end);
        }
        if column >= left {
            out.push(c);
        } else if end > left {
            out.push(' ');
        }
        column = end;
    }
    (out, column)
}

/// What is in view of a line that is scrolled sideways. It reads no further than that.
pub fn slice(line: &Line, left: usize, width: usize) -> Vec<Span<'static>> {
    let (mut spans, mut column) = (Vec::new(), 0);
    for span in line.spans.iter() {
        if column >= left + width {
            break;
        }
        let (text, passed) = columns(
            &span.content,
            left.saturating_sub(column),
            left + width - column.max(left),
        );
        spans.push(Span::styled(text, span.style));
        column += passed;
    }
    spans
}

/// Breaks at spaces where it can. It cuts nothing, since a command must be seen whole to be accepted.
pub fn wrap(text: &str, width: u16) -> Vec<String> {
    let text = printable(text).replace('\n', " ");
    let (mut lines, mut rest) = (Vec::new(), &*text);
    loop {
        let (head, _) = columns(rest, 0, usize::from(width).max(2));
        if head.len() == rest.len() {
            lines.push(head);
            return lines;
        }
        let end = head
            .rfind(' ')
            .filter(|&at| at > head.len() / 2)
            .map_or(head.len(), |at| at + 1);
        lines.push(rest[..end].to_owned());
        rest = &rest[end..];
    }
}

pub fn put<'a>(frame: &mut Frame, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (line, row) in lines.into_iter().zip(area.rows()) {
        frame.render_widget(line, row);
    }
}

/// A selected row has one style throughout, so that it can be read in every theme.
pub fn selected(line: Line<'_>, style: impl Into<Style>) -> Line<'static> {
    Line::styled(line.to_string(), style)
}

/// `share` of `width` columns, in eighths. Any share above 0 shows.
pub fn bar(share: f64, width: usize) -> String {
    let eighths = (share.clamp(0.0, 1.0) * width as f64 * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// The last `width` values.
pub fn sparkline(values: &[f64], width: usize) -> String {
    let values = &values[values.len().saturating_sub(width)..];
    let (low, high) = values
        .iter()
        .fold((0.0_f64, 0.0_f64), |(low, high), &value| {
            (low.min(value), high.max(value))
        });
    let level = |value: &f64| {
        ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█']
            [(((value - low) / (high - low).max(1e-9) * 7.0).round() as usize).min(7)]
    };
    format!("{:>width$}", values.iter().map(level).collect::<String>())
}

/// `4:12`, `1:04:12`
pub fn clock(seconds: f64) -> String {
    let whole = seconds as u64;
    if whole >= 3600 {
        format!("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
    } else {
        format!("{}:{:02}", whole / 60, whole % 60)
    }
}

/// At most four characters: `999`, `12k`, `3M`.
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
