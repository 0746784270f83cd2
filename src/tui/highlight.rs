//! Source text as coloured lines.

use std::sync::LazyLock;
use std::time::Duration;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use similar::ChangeTag;
use syntect::easy::HighlightLines;
use syntect::highlighting::{Color, StyleModifier, ThemeItem, ThemeSettings};
use syntect::parsing::SyntaxSet;

use super::theme::Theme;
use crate::domain::{Program, printable};
use crate::process::Control;

/// A longer line is left plain, since its cost grows faster than its length.
const LONGEST_COLOURED: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

#[derive(Debug, Clone, PartialEq)]
pub struct SourceLine {
    pub number: usize,
    pub change: ChangeTag,
    pub text: Line<'static>,
}

/// Colours the first `most` lines. The rest, and all after a cancellation, are plain.
pub fn source(program: &Program, theme: &Theme, most: usize, control: &Control) -> Vec<SourceLine> {
    // syntect knows only RGB, so its "colour" here is a place in the theme's own list.
    let inks: Vec<Style> = [Style::new()]
        .into_iter()
        .chain(theme.syntax.values().map(|ink| ink.0))
        .collect();
    let place = |at: usize| {
        Some(Color {
            r: at as u8,
            ..Color::BLACK
        })
    };
    let item = |(at, selector): (usize, &String)| {
        Some(ThemeItem {
            scope: selector.parse().ok()?,
            style: StyleModifier {
                foreground: place(at + 1),
                ..Default::default()
            },
        })
    };
    let scopes = theme.syntax.keys().enumerate().filter_map(item).collect();
    let places = syntect::highlighting::Theme {
        scopes,
        settings: ThemeSettings {
            foreground: place(0),
            ..Default::default()
        },
        ..Default::default()
    };
    let syntax = SYNTAXES
        .find_syntax_by_token(program.language().syntax())
        .unwrap_or_else(|| SYNTAXES.find_syntax_plain_text());
    let mut painter = HighlightLines::new(syntax, &places);

    let paint = |(at, line): (usize, &str)| {
        let coloured = at < most && line.len() <= LONGEST_COLOURED && !control.is_cancelled();
        let span = |(style, text): (syntect::highlighting::Style, &str)| {
            Span::styled(
                text.trim_end_matches('\n').to_owned(),
                inks.get(usize::from(style.foreground.r))
                    .copied()
                    .unwrap_or_default(),
            )
        };
        let spans = coloured
            .then(|| painter.highlight_line(line, &SYNTAXES).ok())
            .flatten();
        let text = spans.map_or_else(
            || Line::from(line.trim_end_matches('\n').to_owned()),
            |spans| spans.into_iter().map(span).collect(),
        );
        SourceLine {
            number: at + 1,
            change: ChangeTag::Equal,
            text,
        }
    };
    printable(&program.text())
        .split_inclusive('\n')
        .enumerate()
        .map(paint)
        .collect()
}

/// The whole of `new`, with the lines of `old` that are gone among its own.
pub fn diff(old: &Program, new: &[SourceLine], theme: &Theme) -> Vec<SourceLine> {
    let (before, after) = (
        printable(&old.text()),
        new.iter()
            .map(|line| line.text.to_string())
            .collect::<Vec<_>>(),
    );
    let (before, after): (Vec<&str>, Vec<&str>) = (
        before.lines().collect(),
        after.iter().map(String::as_str).collect(),
    );
    let changes = similar::TextDiff::configure()
        .timeout(Duration::from_millis(500))
        .diff_slices(&before, &after);
    let line = |change: similar::Change<&str>| match change.new_index() {
        Some(at) => SourceLine {
            change: change.tag(),
            ..new[at].clone()
        },
        None => SourceLine {
            number: 0,
            change: ChangeTag::Delete,
            text: Span::styled(change.value().to_owned(), theme.ui.dim).into(),
        },
    };
    changes.iter_all_changes().map(line).collect()
}
