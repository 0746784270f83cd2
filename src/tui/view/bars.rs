//! The header, the status line and the footer.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::text::{self, plain, span};
use crate::domain::counted;
use crate::report;
use crate::tui::action::Action;
use crate::tui::app::{App, Dialog, Pane, Tab};

pub fn header(frame: &mut Frame, area: Rect, app: &App) {
    let (ui, live) = (&app.theme.ui, &app.pool.live);
    let searching = app.pool.is_running && !live.paused;
    let state = match (app.pool.is_running, app.owns_campaign()) {
        (false, true) => "starting",
        (false, false) => "stopped",
        _ if live.paused => "paused",
        (true, true) => "running",
        (true, false) => "attached",
    };
    // Each with how soon it gives way when the line is short.
    let mut parts: Vec<(u8, Span)> = vec![
        (2, span("bloathound", ui.accent)),
        (5, span(app.env.workspace.dir().to_string_lossy(), ui.dim)),
        (
            0,
            span(
                format!("{state} {}", text::clock(live.seconds)),
                if searching { ui.shrank } else { ui.warning },
            ),
        ),
        (1, plain(counted(live.total().programs, "program"))),
    ];
    parts.extend(searching.then(|| (3, plain(format!("{:.0}/s", live.rate())))));
    parts.push((0, plain(counted(app.inbox.causes.len() as u64, "cause"))));
    parts.extend(app.cluster.words().map(|words| (0, span(words, ui.accent))));
    parts.extend(live.last_new.map(|at| {
        (
            4,
            span(
                format!("last new {} ago", text::clock(live.seconds - at)),
                ui.dim,
            ),
        )
    }));
    for least_needed in (1..=5).rev() {
        if parts
            .iter()
            .map(|(_, part)| part.width() + 2)
            .sum::<usize>()
            > usize::from(area.width) + 1
        {
            parts.retain(|(need, _)| *need != least_needed);
        }
    }
    text::put(
        frame,
        area,
        [parts
            .into_iter()
            .flat_map(|(_, part)| [plain(" "), part, plain(" ")])
            .collect::<Line>()],
    );
}

/// An error is given the lines that it needs, since its hint comes last.
pub fn status_height(app: &App, width: u16) -> u16 {
    app.notice
        .as_ref()
        .filter(|notice| notice.is_error)
        .map_or(1, |notice| {
            text::wrap(&notice.text, width.saturating_sub(2))
                .len()
                .min(4) as u16
        })
}

pub fn status(frame: &mut Frame, area: Rect, app: &App) {
    let ui = &app.theme.ui;
    let line = |text: String, ink| Line::from(span(format!(" {text}"), ink));
    let lines = match (&app.dialog, &app.notice, app.jobs.progress()) {
        (Some(Dialog::Filter(input)), ..) => {
            return super::dialog::input(frame, area, " / ", input, ui);
        }
        (_, Some(notice), _) if notice.is_error => {
            text::wrap(&notice.text, area.width.saturating_sub(2))
                .into_iter()
                .map(|text| line(text, ui.warning))
                .collect()
        }
        (_, None, Some((words, time))) => {
            let spinner =
                ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧'][(time.as_millis() / 100 % 8) as usize];
            vec![line(
                format!(
                    "{spinner} {words} ({} cancels)",
                    app.keymap.label(Action::Back)
                ),
                ui.accent,
            )]
        }
        (_, Some(notice), progress) => {
            let meanwhile = progress
                .map(|(words, _)| format!(" ({words})"))
                .unwrap_or_default();
            vec![line(format!("{}{meanwhile}", notice.text), ui.accent)]
        }
        _ => app
            .detail
            .iter()
            .map(|detail| line(report::headline(&detail.finding), Default::default()))
            .collect(),
    };
    text::put(frame, area, lines);
}

pub fn footer(frame: &mut Frame, area: Rect, app: &App) {
    use Action::*;
    let hints: Vec<(&str, &str)> = match &app.dialog {
        Some(Dialog::Confirm { .. }) => vec![("y", "yes"), ("n", "no")],
        Some(Dialog::Page { .. } | Dialog::Stats { .. }) => {
            vec![
                ("↑↓", "scroll"),
                (app.keymap.label(Copy), "copy"),
                ("esc", "close"),
            ]
        }
        Some(Dialog::Pick(_)) => vec![
            ("↑↓", "move"),
            ("enter", "choose"),
            ("esc", "cancel"),
            ("", "type to narrow"),
        ],
        Some(Dialog::Prompt { .. }) => vec![("enter", "done"), ("esc", "cancel")],
        Some(Dialog::Filter(_)) => {
            vec![
                ("enter", "keep"),
                ("esc", "clear"),
                ("", "words, -words, a status, new, undefined, all"),
            ]
        }
        None => {
            let mut actions = match app.focus {
                Pane::Pool => vec![
                    Pause,
                    Heavier,
                    Lighter,
                    Open,
                    Stats,
                    Zoom,
                    Comparisons,
                    NextPane,
                ],
                Pane::Tabs if app.tab == Tab::Chain => {
                    vec![
                        Mutate,
                        ChooseMutation,
                        Reduce,
                        Parent,
                        Base,
                        Edit,
                        Undo,
                        Diff,
                        NextTab,
                        Zoom,
                        NextPane,
                    ]
                }
                Pane::Inbox => vec![
                    Mutate,
                    Reduce,
                    Report,
                    Status,
                    Filter,
                    Explain,
                    Rerun,
                    Edit,
                    NextTab,
                    Pause,
                    Open,
                    Sort,
                    Tick,
                    Undo,
                    Copy,
                    Comparisons,
                    NextPane,
                    Zoom,
                ],
                _ => vec![
                    Mutate, Reduce, Report, Copy, Explain, Rerun, Edit, NextTab, Zoom, Diff,
                    Status, NextPane, Back,
                ],
            };
            let hint = |action: &Action| (app.keymap.label(*action), action.entry().name);
            let width = |actions: &[Action]| {
                actions
                    .iter()
                    .chain(&[Help, Quit])
                    .map(hint)
                    .map(|(key, name)| key.len() + name.len() + 3)
                    .sum::<usize>()
            };
            while width(&actions) > usize::from(area.width) + 1 && actions.pop().is_some() {}
            actions
                .iter()
                .chain(&[Help, Quit])
                .map(hint)
                .filter(|(key, _)| !key.is_empty())
                .collect()
        }
    };
    let ui = &app.theme.ui;
    text::put(
        frame,
        area,
        [hints
            .into_iter()
            .flat_map(|(key, name)| {
                [
                    span(format!(" {key}"), ui.accent),
                    span(format!(" {name} "), ui.dim),
                ]
            })
            .collect::<Line>()],
    );
}
