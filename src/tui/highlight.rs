//! Source text as coloured lines.

use std::sync::LazyLock;
use std::time::Duration;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use similar::{ChangeTag, TextDiff};
use syntect::easy::HighlightLines;
use syntect::highlighting::{self, Color, StyleModifier, ThemeItem};
use syntect::parsing::SyntaxSet;

use super::theme::Theme;
use crate::domain::{Program, printable};
use crate::process::Control;

/// A longer line is left plain, since its cost grows faster than its length.
const LONGEST_COLOURED: usize = 1000;

/// After this long, a diff settles for more changes than it needs.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

#[derive(Debug, Clone, PartialEq)]
pub struct SourceLine {
    /// This counts from 1, and is 0 for a line that a diff has deleted.
    pub number: usize,
    pub change: ChangeTag,
    pub text: Line<'static>,
}

/// Colours the first `most` lines. The rest, and all after a cancellation, are plain.
pub fn source(program: &Program, theme: &Theme, most: usize, control: &Control) -> Vec<SourceLine> {
    let palette = Palette::of(theme);
    let syntax = SYNTAXES
        .find_syntax_by_token(program.language().syntax())
        .unwrap_or_else(|| SYNTAXES.find_syntax_plain_text());
    let mut highlighter = HighlightLines::new(syntax, &palette.indices);

    let mut lines = Vec::new();
    for (index, line) in printable(&program.text()).split_inclusive('\n').enumerate() {
        let is_coloured = index < most && line.len() <= LONGEST_COLOURED && !control.is_cancelled();
        let text = if is_coloured && let Ok(pieces) = highlighter.highlight_line(line, &SYNTAXES) {
            palette.paint(&pieces)
        } else {
            Line::from(without_newline(line))
        };

        lines.push(SourceLine {
            number: index + 1,
            change: ChangeTag::Equal,
            text,
        });
    }
    lines
}

/// The whole of `new`, with the lines of `old` that are gone among its own.
pub fn diff(old: &Program, new: &[SourceLine], theme: &Theme) -> Vec<SourceLine> {
    let old_text = printable(&old.text());
    let old_lines: Vec<&str> = old_text.lines().collect();
    let new_texts: Vec<String> = new.iter().map(|line| line.text.to_string()).collect();
    let new_lines: Vec<&str> = new_texts.iter().map(String::as_str).collect();
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_slices(&old_lines, &new_lines);

    let mut lines = Vec::new();
    for change in diff.iter_all_changes() {
        lines.push(match change.new_index() {
            Some(index) => SourceLine {
                change: change.tag(),
                ..new[index].clone()
            },
            None => SourceLine {
                number: 0,
                change: ChangeTag::Delete,
                text: Span::styled(change.value().to_owned(), theme.ui.dim).into(),
            },
        });
    }
    lines
}

/// The theme's styles for syntax. syntect knows only RGB, so the "colour" that it is given for a
/// scope holds the index of a style, in its red part.
struct Palette {
    /// The first style is for plain text.
    styles: Vec<Style>,
    indices: highlighting::Theme,
}

impl Palette {
    fn of(theme: &Theme) -> Self {
        let mut styles = vec![Style::new()];
        let mut indices = highlighting::Theme::default();
        indices.settings.foreground = Some(index_as_colour(0));

        for (selector, ink) in &theme.syntax {
            if let Ok(scope) = selector.parse() {
                let style = StyleModifier {
                    foreground: Some(index_as_colour(styles.len())),
                    ..StyleModifier::default()
                };
                indices.scopes.push(ThemeItem { scope, style });
            }
            styles.push(ink.0);
        }
        Self { styles, indices }
    }

    fn paint(&self, pieces: &[(highlighting::Style, &str)]) -> Line<'static> {
        let mut line = Line::default();
        for (marked, text) in pieces {
            let index = usize::from(marked.foreground.r);
            let style = self.styles.get(index).copied().unwrap_or_default();
            line.push_span(Span::styled(without_newline(text), style));
        }
        line
    }
}

fn index_as_colour(index: usize) -> Color {
    Color {
        r: index as u8,
        ..Color::BLACK
    }
}

fn without_newline(text: &str) -> String {
    text.trim_end_matches('\n').to_owned()
}
