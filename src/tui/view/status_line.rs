//! The line above the footer: a notice, the progress of a job, or the finding's headline.

use std::time::Duration;

use ratatui::Frame;
use ratatui::layout::Rect;

use super::dialog;
use super::text::{self, span};
use crate::report;
use crate::tui::action::Action;
use crate::tui::app::{App, Dialog};
use crate::tui::theme::Ink;

/// An error takes so many lines at most.
const MOST_LINES: usize = 4;

const SPINNER: [char; 8] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧'];
const SPINNER_STEP: Duration = Duration::from_millis(100);

/// An error is given the lines that it needs, since its hint comes last.
pub fn height(app: &App, width: u16) -> u16 {
    error_lines(app, width).map_or(1, |lines| lines.len().min(MOST_LINES) as u16)
}

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let ui = &app.theme.ui;
    if let Some(Dialog::Filter(input)) = &app.dialog {
        return dialog::draw_input(frame, area, " / ", input, ui);
    }

    let indented = |words: String, ink: Ink| span(format!(" {words}"), ink);
    if let Some(lines) = error_lines(app, area.width) {
        let lines = lines
            .into_iter()
            .map(|line| indented(line, ui.warning).into());
        text::put(frame, area, lines);
    } else if let Some(news) = news(app) {
        text::put_line(frame, area, indented(news, ui.accent));
    } else if let Some(detail) = &app.detail {
        let headline = report::headline(&detail.finding);
        text::put_line(frame, area, indented(headline, Ink::default()));
    }
}

fn error_lines(app: &App, width: u16) -> Option<Vec<String>> {
    let error = app.notice.as_ref().filter(|notice| notice.is_error)?;
    Some(text::wrap(&error.text, width.saturating_sub(2)))
}

/// The notice, the progress of a job, or both.
fn news(app: &App) -> Option<String> {
    match (&app.notice, app.jobs.progress()) {
        (Some(notice), Some(progress)) => Some(format!("{} ({})", notice.text, progress.words)),
        (Some(notice), None) => Some(notice.text.clone()),
        (None, Some(progress)) => {
            let spinner = spinner(progress.elapsed);
            let key = app.keymap.label(Action::Back);
            Some(format!("{spinner} {} ({key} cancels)", progress.words))
        }
        (None, None) => None,
    }
}

fn spinner(elapsed: Duration) -> char {
    let steps = elapsed.as_millis() / SPINNER_STEP.as_millis();
    SPINNER[steps as usize % SPINNER.len()]
}
