//! The list of causes, and of one cause's findings.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use strum::VariantArray;
use tui_input::Input;

use super::{App, Dialog, Pane, Scroll, Slot};
use crate::commands;
use crate::commands::{Filter, SortOrder};
use crate::domain::FindingRow;
use crate::domain::{Cause, CauseId};
use crate::tui::action::Action;

/// Rows keep their order while the user works. They are sorted again after this long without a key.
const SETTLES_AFTER: Duration = Duration::from_secs(30);

pub struct Inbox {
    pub causes: Vec<Cause>,
    /// Places in `causes`.
    pub shown: Vec<usize>,
    pub scroll: Scroll,
    pub filter: String,
    pub order: SortOrder,
    pub ticked: HashSet<CauseId>,
    pub opened: Option<Opened>,
    /// Whether the detail was last asked for by selecting a row, and not by a step, a reduction or a file.
    pub follows: bool,
    /// A cause to select once it is in the list.
    pub(super) wanted: Option<CauseId>,
    scores: HashMap<CauseId, f64>,
}

pub struct Opened {
    pub title: String,
    pub findings: Vec<FindingRow>,
    pub scroll: Scroll,
}

impl Default for Inbox {
    fn default() -> Self {
        let (causes, shown, scroll, filter, order, ticked, scores) = Default::default();
        Self {
            causes,
            shown,
            scroll,
            filter,
            order,
            ticked,
            opened: None,
            follows: true,
            wanted: None,
            scores,
        }
    }
}

impl Inbox {
    pub fn selected(&self) -> Option<&Cause> {
        self.causes.get(*self.shown.get(self.scroll.cursor)?)
    }

    pub fn active_scroll(&self) -> &Scroll {
        self.opened
            .as_ref()
            .map_or(&self.scroll, |opened| &opened.scroll)
    }

    pub fn target(&self, action: Action) -> usize {
        self.active_scroll().target(
            action,
            self.opened
                .as_ref()
                .map_or(self.shown.len(), |opened| opened.findings.len()),
        )
    }

    /// Filters and sorts, and keeps the cause `keep` selected if it is still shown.
    fn arrange(&mut self, keep: Option<CauseId>) {
        let (filter, order) = (Filter::parse(&self.filter), self.order);
        let mut scored: Vec<(usize, f64)> = Vec::new();
        for (at, cause) in self
            .causes
            .iter()
            .enumerate()
            .filter(|(_, cause)| filter.matches(cause))
        {
            let known = self.scores.get(&cause.id).copied();
            scored.push((
                at,
                known.unwrap_or_else(|| {
                    *self
                        .scores
                        .entry(cause.id.clone())
                        .or_insert(order.score(cause))
                }),
            ));
        }
        scored.sort_by(|a, b| {
            b.1.total_cmp(&a.1)
                .then_with(|| self.causes[a.0].id.cmp(&self.causes[b.0].id))
        });
        self.shown = scored.into_iter().map(|(at, _)| at).collect();
        let find = |id: &CauseId| self.shown.iter().position(|&at| self.causes[at].id == *id);
        let wanted = self.wanted.as_ref().and_then(find);
        let row = wanted.or_else(|| keep.as_ref().and_then(find));
        self.scroll
            .carry(row.unwrap_or(self.scroll.cursor.min(self.shown.len().saturating_sub(1))));
        self.wanted.take_if(|_| wanted.is_some());
    }
}

impl App {
    /// Whether the panes show the selected row, or are about to. Only then is it marked as selected, so the two never disagree.
    /// They do not while they show a step that is no finding, or one whose cause the filter hides.
    pub fn shows_selection(&self) -> bool {
        if self.inbox.follows && self.jobs.is_busy(Slot::Detail) {
            return true;
        }
        let Some(detail) = &self.detail else {
            return false;
        };
        match &self.inbox.opened {
            Some(opened) => opened
                .findings
                .get(opened.scroll.cursor)
                .is_some_and(|row| row.id == detail.finding.id()),
            None => self
                .inbox
                .selected()
                .is_some_and(|cause| Some(&cause.id) == detail.cause.as_ref()),
        }
    }

    pub fn receive_causes(&mut self, causes: Vec<Cause>) {
        let before = self
            .inbox
            .selected()
            .cloned()
            .filter(|_| self.shows_selection());
        if self.idle_for(SETTLES_AFTER) {
            self.inbox.scores.clear();
        }
        let keep = self.inbox.selected().map(|cause| cause.id.clone());
        let wanted = self.inbox.wanted.clone();
        self.inbox.causes = causes;
        self.inbox.arrange(keep);

        if wanted.is_some() && self.inbox.wanted.is_none() {
            self.inbox.opened = None;
            return self.follow_selection();
        }
        let Some(before) = before else {
            return self.select_what_is_shown();
        };
        match self.inbox.selected() {
            // Triage has sorted its findings into other causes. The selection goes with the one on the screen.
            _ if self.inbox.causes.iter().all(|cause| cause.id != before.id) => {
                self.refresh_detail()
            }
            // It has been marked, and has left the list.
            Some(now) if now.id != before.id => self.follow_selection(),
            None => self.follow_selection(),
            // Once the user is reading, a better finding doesn't replace the one on the screen.
            Some(now)
                if now.best != before.best && self.last_input.is_none() && self.inbox.follows =>
            {
                self.follow_selection()
            }
            Some(now)
                if (&now.best, now.validity, now.merit)
                    != (&before.best, before.validity, before.merit) =>
            {
                self.refresh_detail()
            }
            Some(_) => {}
        }
    }

    fn follow_selection(&mut self) {
        if self.inbox.opened.is_none() {
            match self.inbox.selected().map(|cause| cause.best.clone()) {
                Some(best) => self.load(best),
                None => self.clear_detail(),
            }
        }
    }

    /// Moves the selection to the row of the finding on the screen. If that has none, and the user has not asked for it, the
    /// screen goes to the selection.
    pub(super) fn select_what_is_shown(&mut self) {
        if self.jobs.is_busy(Slot::Detail) {
            return;
        }
        let inbox = &mut self.inbox;
        let finding = self.detail.as_ref().map(|detail| detail.finding.id());
        let cause = self
            .detail
            .as_ref()
            .and_then(|detail| detail.cause.as_ref());

        if let Some(opened) = &mut inbox.opened
            && let Some(row) = opened
                .findings
                .iter()
                .position(|row| Some(&row.id) == finding.as_ref())
        {
            opened.scroll.cursor = row;
        }
        match inbox
            .shown
            .iter()
            .position(|&at| Some(&inbox.causes[at].id) == cause)
        {
            Some(row) => inbox.scroll.cursor = row,
            // A cause that is too new to be in the list will come with its next reading.
            None if cause.is_some_and(|id| inbox.causes.iter().all(|cause| cause.id != *id)) => {}
            None if inbox.follows => self.follow_selection(),
            None => {}
        }
    }

    pub(super) fn select_row(&mut self, row: usize) {
        self.inbox.wanted = None;
        if let Some(opened) = &mut self.inbox.opened {
            let Some(id) = opened.findings.get(row).map(|finding| finding.id.clone()) else {
                return;
            };
            opened.scroll.cursor = row;
            return self.load(id);
        }
        if row >= self.inbox.shown.len() {
            return;
        }
        self.mark_seen();
        self.inbox.scroll.cursor = row;
        self.follow_selection();
        self.mark_seen();
    }

    pub(super) fn mark_seen(&mut self) {
        if !self.shows_selection() {
            return;
        }
        let selected = self
            .inbox
            .shown
            .get(self.inbox.scroll.cursor)
            .map(|&at| &mut self.inbox.causes[at]);
        if let Some(cause) = selected.filter(|cause| cause.is_new) {
            cause.is_new = false;
            let id = cause.id.clone();
            self.write(
                move |env| commands::inbox::mark_seen(&env.workspace, &id),
                |_, ()| {},
            );
        }
    }

    pub(super) fn open_row(&mut self) {
        if self.inbox.opened.is_some() {
            self.focus = Pane::Tabs;
            return;
        }
        let Some(cause) = self.inbox.selected().cloned() else {
            return self.refuse("there is no cause to open yet");
        };
        self.mark_seen();
        let title = cause.label();
        self.spawn(
            Slot::Findings,
            "reading",
            move |env| commands::inbox::findings_of(&env.workspace, &cause.id),
            |app, findings| {
                app.inbox.opened = Some(Opened {
                    title,
                    findings,
                    scroll: Scroll::default(),
                });
                app.select_row(0);
            },
        );
    }

    /// Whether a cause was open.
    pub(super) fn close_findings(&mut self) -> bool {
        let was_open = self.inbox.opened.take().is_some() | self.jobs.cancel(Slot::Findings);
        if was_open {
            self.follow_selection();
        }
        was_open
    }

    pub(super) fn ask_filter(&mut self) {
        self.close_findings();
        self.focus = Pane::Inbox;
        self.dialog = Some(Dialog::Filter(Input::new(self.inbox.filter.clone())));
    }

    pub(super) fn set_filter(&mut self, text: &str) {
        if self.inbox.filter != text {
            text.clone_into(&mut self.inbox.filter);
            let keep = self.inbox.selected().map(|cause| cause.id.clone());
            self.rearrange(keep);
        }
    }

    fn rearrange(&mut self, keep: Option<CauseId>) {
        self.inbox.scores.clear();
        self.inbox.scroll = Scroll::default();
        self.inbox.arrange(keep);
        self.follow_selection();
    }

    pub(super) fn ask_order(&mut self) {
        let items = SortOrder::VARIANTS
            .iter()
            .map(|order| (order.to_string(), String::new()))
            .collect();
        self.pick(
            "Sort by",
            items,
            self.inbox.order as usize,
            |app, picked| {
                app.inbox.order = SortOrder::VARIANTS[picked];
                app.inbox.opened = None;
                app.rearrange(None);
            },
        );
    }

    pub(super) fn tick_row(&mut self) {
        let Some(id) = self
            .inbox
            .selected()
            .filter(|_| self.inbox.opened.is_none())
            .map(|cause| cause.id.clone())
        else {
            return self.refuse("only a cause can be ticked");
        };
        if !self.inbox.ticked.remove(&id) {
            self.inbox.ticked.insert(id);
        }
        self.select_row(self.inbox.target(Action::Down));
    }

    pub(super) fn tick_all(&mut self) {
        let inbox = &mut self.inbox;
        inbox.ticked = if inbox.ticked.is_empty() {
            inbox
                .shown
                .iter()
                .map(|&at| inbox.causes[at].id.clone())
                .collect()
        } else {
            HashSet::new()
        };
    }
}
