//! A cause as a row of the inbox.

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::text::{brief, fit, plain, span, widest};
use crate::domain::{Cause, Recheck, Role, Status, Validity, Verdict};
use crate::report;
use crate::tui::app::Inbox;
use crate::tui::theme::{Ink, Ui};

/// From this width, a row has wider columns, and shows the gap as a percentage too.
const ROOMY: usize = 90;

/// From this width, a row has room to say that it is reduced.
const SHOWS_REDUCED: usize = 70;

/// Only so many rows are measured for the width of a column, so that a long list is quick to draw.
const MEASURED_ROWS: usize = 2000;

/// The columns for the cursor's mark, and for the space before the reason.
const MARGINS: usize = 2;

const SINCE_WIDTH: usize = 6;

/// The first bad release, `old` if no release that was tried is better, and nothing until it is dated.
fn since(cause: &Cause) -> &str {
    let Some(history) = &cause.history else {
        return "";
    };
    let first_bad = history.first_bad.as_deref();
    first_bad.map_or("old", |version| cause.key.family.major_of(version))
}

/// A regression has no class, so its words fill that column too.
fn borrowed_columns(cause: &Cause, class_width: usize) -> usize {
    if cause.is_size_regression() {
        class_width
    } else {
        0
    }
}

/// How the rows are laid out.
pub struct CauseRows<'a> {
    inbox: &'a Inbox,
    ui: &'a Ui,
    width: usize,
    is_roomy: bool,
    class_width: usize,
    builds_width: usize,
    /// It is 0 while no cause is dated.
    since_width: usize,
}

impl<'a> CauseRows<'a> {
    pub fn new(inbox: &'a Inbox, width: u16, ui: &'a Ui) -> Self {
        let width = usize::from(width);
        let is_roomy = width >= ROOMY;
        let measured = || inbox.shown_causes().take(MEASURED_ROWS);

        let widest_class = widest(measured().map(|cause| cause.class().len()));
        let class_width = if is_roomy {
            11
        } else {
            widest_class.max(8) + 1
        };
        let widest_builds = widest(measured().map(|cause| {
            let in_class_column = borrowed_columns(cause, class_width);
            cause.builds.width().saturating_sub(in_class_column)
        }));

        Self {
            inbox,
            ui,
            width,
            is_roomy,
            class_width,
            builds_width: widest_builds.min(if is_roomy { 26 } else { 15 }),
            since_width: if measured().any(|cause| cause.history.is_some()) {
                SINCE_WIDTH
            } else {
                0
            },
        }
    }

    pub fn headings(&self) -> String {
        let builds = fit("builds", self.builds_width);
        let gap = if self.is_roomy {
            format!("{:>8}{:>7}", "gap", "")
        } else {
            format!("{:>5}", "gap")
        };

        let start = format!(
            " {}{builds}{}{gap} ",
            fit("kind", self.class_width),
            self.since_cell("since")
        );
        let room = self.width.saturating_sub(1 + start.width());
        format!(
            "{start}{}found",
            fit("culprit", room.saturating_sub("found".len()))
        )
    }

    pub fn row(&self, cause: &Cause) -> Line<'static> {
        let mut line = Line::from(vec![
            span(self.mark(cause), self.ui.new),
            self.class(cause),
            plain(self.builds(cause)),
            plain(self.since_cell(since(cause))),
            span(self.gap(cause), self.ui.grew),
        ]);
        let count = format!(" ×{}", brief(cause.findings));

        let room = self
            .width
            .saturating_sub(MARGINS + line.width() + count.width());
        line.spans.extend(self.reason_and_remarks(cause, room));
        line.push_span(span(count, self.ui.dim));
        line
    }

    fn since_cell(&self, words: &str) -> String {
        fit(&format!("{words:>SINCE_WIDTH$}"), self.since_width)
    }

    fn mark(&self, cause: &Cause) -> &'static str {
        if self.inbox.ticked.contains(&cause.id) {
            "✓"
        } else if cause.is_new {
            "●"
        } else {
            " "
        }
    }

    fn builds(&self, cause: &Cause) -> String {
        let in_class_column = borrowed_columns(cause, self.class_width);
        fit(&cause.builds, in_class_column + self.builds_width)
    }

    fn class(&self, cause: &Cause) -> Span<'static> {
        if cause.is_size_regression() {
            return Span::default();
        }

        let class = fit(&cause.class(), self.class_width);
        if cause.key.verdict == Verdict::Size {
            plain(class)
        } else {
            span(class, self.ui.warning)
        }
    }

    fn gap(&self, cause: &Cause) -> String {
        let (gap, percent) = if cause.key.verdict == Verdict::Size {
            report::gap_words(cause.gap, cause.percent)
        } else {
            report::gap_words(None, None)
        };

        if self.is_roomy {
            format!("{gap:>8}{percent:>7}")
        } else if gap.is_empty() {
            String::new()
        } else {
            format!("{:>5}", gap.trim_end_matches(" B"))
        }
    }

    /// Fills `room` with the reason, and then the tags and the user's note. The reason gives way to
    /// the tags, but keeps a third of the room.
    fn reason_and_remarks(&self, cause: &Cause, room: usize) -> [Span<'static>; 2] {
        let tags = self.tags(cause);
        let reason = cause.key.label();
        let reason_room = room.saturating_sub(tags.width()).max(room / 3);
        let reason = fit(&reason, reason.width().min(reason_room));

        let remarks_room = room.saturating_sub(reason.width());
        let mut remarks = fit(&format!("{tags}  {}", cause.note), remarks_room);
        if remarks.trim() == "…" {
            remarks = " ".repeat(remarks.width());
        }

        let has_culprit = cause.key.reason.culprit().is_some();
        let ink = if has_culprit {
            self.ui.accent
        } else {
            Ink::default()
        };
        [span(format!(" {reason}"), ink), span(remarks, self.ui.dim)]
    }

    fn tags(&self, cause: &Cause) -> String {
        let mut tags = Vec::from_iter(
            cause
                .toll
                .map(|toll| format!("{} B real", brief(toll.bytes))),
        );
        tags.extend(cause.fix());
        if cause.intended.is_some() {
            tags.push("intended".to_owned());
        }
        if cause.role == Some(Role::Workaround) {
            tags.push(Role::Workaround.to_string());
        }
        if cause.commit.is_some() {
            tags.push("bisected".to_owned());
        }
        if let Some(place) = cause.seen_in() {
            tags.push(place.to_owned());
        }
        if cause.status != Status::Open {
            tags.push(cause.status.to_string());
        }
        if cause.is_reduced && self.width >= SHOWS_REDUCED {
            tags.push("reduced".to_owned());
        }
        if cause.validity == Validity::Undefined {
            tags.push(cause.validity.to_string());
        }
        if let Some(recheck) = cause.recheck
            && recheck != Recheck::Holds
        {
            tags.push(format!("re-run: {recheck}"));
        }

        tags.iter().map(|tag| format!(" [{tag}]")).collect()
    }
}
