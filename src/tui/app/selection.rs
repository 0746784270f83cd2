//! Keeps the selected row of the inbox and the finding in the panes in agreement.

use std::time::Duration;

use super::{App, Slot};
use crate::commands::{Env, inbox};
use crate::domain::Cause;

/// Rows keep their order while the user works. They are sorted again after this long without a key.
const SORTS_AGAIN_AFTER: Duration = Duration::from_secs(30);

impl App {
    /// Whether the panes show the selected row, or are about to. Only then is the row marked as
    /// selected, so the two never disagree. The panes may instead show a step that is no finding,
    /// or one whose cause the filter hides.
    pub fn shows_selection(&self) -> bool {
        if self.inbox.follows && self.jobs.is_busy(Slot::Detail) {
            return true;
        }
        let Some(detail) = &self.detail else {
            return false;
        };

        if let Some(opened) = &self.inbox.opened {
            let selected = opened.findings.get(opened.scroll.cursor);
            selected.is_some_and(|row| row.id == detail.finding.id())
        } else {
            let selected = self.inbox.selected();
            selected.is_some_and(|cause| Some(&cause.id) == detail.cause.as_ref())
        }
    }

    /// Takes a new reading of the causes.
    pub fn receive_causes(&mut self, causes: Vec<Cause>) {
        let selected = self.inbox.selected().cloned();
        let showed_selection = self.shows_selection();
        let was_waiting = self.inbox.wanted.is_some();

        if self.is_idle_for(SORTS_AGAIN_AFTER) {
            self.inbox.scores.clear();
        }
        let keep = self.inbox.selected_id();
        self.inbox.causes = causes;
        self.inbox.arrange(keep);

        let wanted_has_arrived = was_waiting && self.inbox.wanted.is_none();
        if wanted_has_arrived {
            self.inbox.opened = None;
            self.follow_selection();
        } else if showed_selection && let Some(before) = selected {
            self.update_shown_cause(&before);
        } else {
            self.select_what_is_shown();
        }
    }

    /// Brings the panes up to date. `before` is their cause as it was before the latest reading.
    fn update_shown_cause(&mut self, before: &Cause) {
        if !self.inbox.contains(&before.id) {
            // Triage has sorted its findings into other causes. The selection goes with the finding
            // on the screen.
            return self.refresh_detail();
        }
        let Some(now) = self.inbox.selected().filter(|now| now.id == before.id) else {
            // The cause has been marked, and has left the list.
            return self.follow_selection();
        };

        let has_new_best = now.best != before.best;
        let is_reassessed = now.validity != before.validity || now.merit != before.merit;
        // Once the user is reading, a better finding doesn't replace the one on the screen.
        let may_replace = self.last_input.is_none() && self.inbox.follows;

        if has_new_best && may_replace {
            self.follow_selection();
        } else if has_new_best || is_reassessed {
            self.refresh_detail();
        }
    }

    /// Shows the best finding of the selected cause, unless a cause's findings are listed.
    pub(super) fn follow_selection(&mut self) {
        if self.inbox.opened.is_some() {
            return;
        }
        match self.inbox.selected() {
            Some(cause) => self.load(cause.best.clone()),
            None => self.clear_detail(),
        }
    }

    /// Moves the selection to the row of the finding on the screen. If that has no row, and the
    /// user has not asked for it, the screen goes to the selection.
    pub(super) fn select_what_is_shown(&mut self) {
        if self.jobs.is_busy(Slot::Detail) {
            return;
        }

        if let Some(detail) = &self.detail {
            if let Some(opened) = &mut self.inbox.opened {
                let id = detail.finding.id();
                if let Some(row) = opened.findings.iter().position(|row| row.id == id) {
                    opened.scroll.cursor = row;
                }
            }

            if let Some(cause) = &detail.cause {
                if let Some(row) = self.inbox.row_of(cause) {
                    self.inbox.scroll.cursor = row;
                    return;
                }
                // A cause that is too new to be in the list will come with the next reading.
                if !self.inbox.contains(cause) {
                    return;
                }
            }
        }

        if self.inbox.follows {
            self.follow_selection();
        }
    }

    pub(super) fn select_row(&mut self, row: usize) {
        self.inbox.wanted = None;
        if row >= self.inbox.row_count() {
            return;
        }

        if let Some(opened) = &mut self.inbox.opened {
            opened.scroll.cursor = row;
            let id = opened.findings[row].id.clone();
            return self.load(id);
        }

        // The user has seen both the cause that is left and the one that is reached.
        self.mark_seen();
        self.inbox.scroll.cursor = row;
        self.follow_selection();
        self.mark_seen();
    }

    /// Records that the selected cause is no longer new, if the panes show it.
    pub(super) fn mark_seen(&mut self) {
        if !self.shows_selection() {
            return;
        }
        let Some(cause) = self.inbox.selected_mut().filter(|cause| cause.is_new) else {
            return;
        };

        cause.is_new = false;
        let id = cause.id.clone();
        let work = move |env: &Env| inbox::mark_seen(&env.workspace, &id);
        self.write(work, |_, ()| {});
    }
}
