//! The top line, which says how the campaign is doing.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use strum::VariantArray;

use super::text::{self, clock, plain, span};
use crate::domain::counted;
use crate::tui::app::App;

/// The parts that give way when the line is short. The first here is the first to go.
#[derive(Clone, Copy, PartialEq, Eq, strum::VariantArray)]
enum Optional {
    Workspace,
    LastNewCause,
    Rate,
    ToolName,
    Programs,
}

struct Part {
    text: Span<'static>,
    /// This is `None` for a part that always stays.
    optional: Option<Optional>,
}

impl Part {
    fn essential(text: Span<'static>) -> Self {
        Self {
            text,
            optional: None,
        }
    }

    fn optional(kind: Optional, text: Span<'static>) -> Self {
        Self {
            text,
            optional: Some(kind),
        }
    }
}

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let mut parts = parts(app);
    for &kind in Optional::VARIANTS {
        if !fits(&parts, area.width) {
            parts.retain(|part| part.optional != Some(kind));
        }
    }

    let line: Line = parts
        .into_iter()
        .flat_map(|part| [plain(" "), part.text, plain(" ")])
        .collect();
    text::put_line(frame, area, line);
}

/// Each part has a space on either side, and the very last space may be cut off.
fn fits(parts: &[Part], width: u16) -> bool {
    let needed: usize = parts.iter().map(|part| part.text.width() + 2).sum();
    needed <= usize::from(width) + 1
}

fn parts(app: &App) -> Vec<Part> {
    let ui = &app.theme.ui;
    let status = &app.campaign.status;
    let is_searching = app.campaign.is_searching();

    let workspace = app.env.workspace.dir().to_string_lossy();
    let state = format!("{} {}", state(app), clock(status.seconds));
    let state_ink = if is_searching { ui.shrank } else { ui.warning };
    let programs = counted(status.total().programs, "program");
    let mut parts = vec![
        Part::optional(Optional::ToolName, span("bloathound", ui.accent)),
        Part::optional(Optional::Workspace, span(workspace, ui.dim)),
        Part::essential(span(state, state_ink)),
        Part::optional(Optional::Programs, plain(programs)),
    ];

    if is_searching {
        let rate = format!("{:.0}/s", status.rate());
        parts.push(Part::optional(Optional::Rate, plain(rate)));
    }
    let causes = counted(app.inbox.causes.len() as u64, "cause");
    parts.push(Part::essential(plain(causes)));
    if let Some(tasks) = app.cluster.summary() {
        parts.push(Part::essential(span(tasks, ui.accent)));
    }
    if let Some(found_at) = status.last_new {
        let words = format!("last new {} ago", clock(status.seconds - found_at));
        parts.push(Part::optional(Optional::LastNewCause, span(words, ui.dim)));
    }
    parts
}

fn state(app: &App) -> &'static str {
    let is_owner = app.owns_campaign();

    if !app.campaign.is_running {
        if is_owner { "starting" } else { "stopped" }
    } else if app.campaign.status.paused {
        "paused"
    } else if is_owner {
        "running"
    } else {
        "attached"
    }
}
