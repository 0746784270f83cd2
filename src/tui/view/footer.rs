//! The bottom line, which hints at the keys that are of use just now.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::text::{self, span};
use crate::tui::action::{Action, Keymap};
use crate::tui::app::{App, Dialog, Pane, Tab};

/// A key, and what it does.
type Hint<'a> = (&'a str, &'static str);

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let ui = &app.theme.ui;
    let hints = match &app.dialog {
        Some(dialog) => dialog_hints(dialog, &app.keymap),
        None => pane_hints(app, area.width),
    };

    let mut line = Line::default();
    for (key, meaning) in hints {
        line.push_span(span(format!(" {key}"), ui.accent));
        line.push_span(span(format!(" {meaning} "), ui.dim));
    }
    text::put_line(frame, area, line);
}

fn dialog_hints<'a>(dialog: &Dialog, keymap: &'a Keymap) -> Vec<Hint<'a>> {
    match dialog {
        Dialog::Confirm { .. } => vec![("y", "yes"), ("n", "no")],
        Dialog::Page { .. } | Dialog::Stats { .. } => vec![
            ("↑↓", "scroll"),
            (keymap.label(Action::Copy), "copy"),
            ("esc", "close"),
        ],
        Dialog::Pick(_) => vec![
            ("↑↓", "move"),
            ("enter", "choose"),
            ("esc", "cancel"),
            ("", "type to narrow"),
        ],
        Dialog::Flags(_) => vec![
            ("tab", "other build"),
            ("enter", "keep as a finding"),
            ("esc", "cancel"),
        ],
        Dialog::Prompt { .. } => vec![("enter", "done"), ("esc", "cancel")],
        Dialog::Filter(_) => vec![
            ("enter", "keep"),
            ("esc", "clear"),
            ("", "words, -words, a status, new, undefined, all"),
        ],
    }
}

/// As many of the pane's actions as fit, and then always help and quit.
fn pane_hints(app: &App, width: u16) -> Vec<Hint<'_>> {
    let hint = |action: &Action| (app.keymap.label(*action), action.entry().name);
    let mut hints: Vec<Hint> = actions(app.focus, app.tab).iter().map(hint).collect();
    let always = [hint(&Action::Help), hint(&Action::Quit)];

    // The very last space may be cut off.
    let room = usize::from(width) + 1;
    while !hints.is_empty() && columns(&hints) + columns(&always) > room {
        hints.pop();
    }

    hints.extend(always);
    hints.retain(|(key, _)| !key.is_empty());
    hints
}

/// A hint is drawn with three spaces: before, between and after its two words.
fn columns(hints: &[Hint]) -> usize {
    hints
        .iter()
        .map(|(key, name)| key.len() + name.len() + 3)
        .sum()
}

/// The actions to hint at, the most useful first.
#[rustfmt::skip]
fn actions(focus: Pane, tab: Tab) -> &'static [Action] {
    use Action::*;

    match focus {
        Pane::Generators => &[Pause, Heavier, Lighter, Open, Stats, Zoom, Comparisons, Toolchains, NextPane],
        Pane::Inbox => &[
            Mutate, Reduce, Report, Status, Filter, Explain, Rerun, Edit, Flags, NextTab, Pause, Open,
            Sort, Tick, Undo, Copy, Comparisons, History, Toolchains, NextPane, Zoom,
        ],
        Pane::Tabs if tab == Tab::Chain => &[
            Mutate, ChooseMutation, Reduce, Parent, Base, Edit, Undo, Diff, NextTab, Zoom, NextPane,
        ],
        Pane::Tabs if tab == Tab::Passes => &[
            Open, Explain, Flags, Report, Copy, NextTab, Zoom, NextPane, Back,
        ],
        Pane::Tabs if tab == Tab::History => &[
            History, Toolchains, Reduce, Report, Copy, NextTab, Zoom, NextPane, Back,
        ],
        Pane::Source | Pane::Tabs => &[
            Mutate, Reduce, Report, Copy, Explain, Flags, Rerun, Edit, NextTab, Zoom, Diff, Status,
            NextPane, Back,
        ],
    }
}
