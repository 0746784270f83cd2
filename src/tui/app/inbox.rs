//! The list of causes, and of one cause's findings: opening, filtering, sorting and ticking.

use std::collections::{HashMap, HashSet};

use strum::VariantArray;
use tui_input::Input;

use super::picker::Choice;
use super::{App, Dialog, Pane, Scroll, Slot};
use crate::commands::{Env, Filter, SortOrder, inbox};
use crate::domain::{Cause, CauseId, FindingRow};
use crate::tui::action::Action;

pub struct Inbox {
    pub causes: Vec<Cause>,
    /// For each row, the index of its cause in `causes`.
    pub shown: Vec<usize>,
    pub scroll: Scroll,
    pub filter: String,
    pub order: SortOrder,
    pub ticked: HashSet<CauseId>,
    pub opened: Option<OpenedCause>,
    /// Whether the detail was last asked for by selecting a row, and not by a step, a reduction or
    /// a file.
    pub follows: bool,
    /// A cause to select once it is in the list.
    pub(super) wanted: Option<CauseId>,
    /// The score that each cause had when it was first sorted, so that the rows keep their order.
    pub(super) scores: HashMap<CauseId, f64>,
}

/// A cause whose findings are listed in place of the causes.
pub struct OpenedCause {
    pub title: String,
    pub findings: Vec<FindingRow>,
    pub scroll: Scroll,
}

impl Default for Inbox {
    fn default() -> Self {
        Self {
            causes: Vec::new(),
            shown: Vec::new(),
            scroll: Scroll::default(),
            filter: String::new(),
            order: SortOrder::default(),
            ticked: HashSet::new(),
            opened: None,
            follows: true,
            wanted: None,
            scores: HashMap::new(),
        }
    }
}

impl Inbox {
    pub fn selected(&self) -> Option<&Cause> {
        let index = *self.shown.get(self.scroll.cursor)?;
        self.causes.get(index)
    }

    pub(super) fn selected_mut(&mut self) -> Option<&mut Cause> {
        let index = *self.shown.get(self.scroll.cursor)?;
        self.causes.get_mut(index)
    }

    pub(super) fn selected_id(&self) -> Option<CauseId> {
        self.selected().map(|cause| cause.id.clone())
    }

    /// The causes that pass the filter, in the order of their rows.
    pub fn shown_causes(&self) -> impl Iterator<Item = &Cause> {
        self.shown.iter().map(|&index| &self.causes[index])
    }

    pub(super) fn row_of(&self, id: &CauseId) -> Option<usize> {
        self.shown_causes().position(|cause| cause.id == *id)
    }

    /// Whether the cause has been read, even if the filter hides it.
    pub(super) fn contains(&self, id: &CauseId) -> bool {
        self.causes.iter().any(|cause| cause.id == *id)
    }

    /// The scroll of the list on the screen, whether that lists findings or causes.
    pub fn active_scroll(&self) -> &Scroll {
        match &self.opened {
            Some(opened) => &opened.scroll,
            None => &self.scroll,
        }
    }

    pub fn active_scroll_mut(&mut self) -> &mut Scroll {
        match &mut self.opened {
            Some(opened) => &mut opened.scroll,
            None => &mut self.scroll,
        }
    }

    /// How many rows the list on the screen has.
    pub fn row_count(&self) -> usize {
        match &self.opened {
            Some(opened) => opened.findings.len(),
            None => self.shown.len(),
        }
    }

    /// The row that the action would move the cursor to.
    pub fn target(&self, action: Action) -> usize {
        self.active_scroll().target(action, self.row_count())
    }

    /// Filters and sorts. The cursor goes to the wanted cause, or else to `keep`, if that is shown.
    pub(super) fn arrange(&mut self, keep: Option<CauseId>) {
        self.filter_and_sort();

        let wanted_row = self.wanted.as_ref().and_then(|id| self.row_of(id));
        if wanted_row.is_some() {
            self.wanted = None;
        }

        let last_row = self.shown.len().saturating_sub(1);
        let row = wanted_row
            .or_else(|| self.row_of(keep.as_ref()?))
            .unwrap_or(self.scroll.cursor.min(last_row));
        self.scroll.carry(row);
    }

    fn filter_and_sort(&mut self) {
        let filter = Filter::parse(&self.filter);
        let mut scored = Vec::new();
        for (index, cause) in self.causes.iter().enumerate() {
            if !filter.matches(cause) {
                continue;
            }
            let score = match self.scores.get(&cause.id) {
                Some(&score) => score,
                None => {
                    let score = self.order.score(cause);
                    self.scores.insert(cause.id.clone(), score);
                    score
                }
            };
            scored.push((index, score));
        }

        // The highest score comes first, and the ids break a tie.
        scored.sort_by(|&(left, left_score), &(right, right_score)| {
            let by_id = || self.causes[left].id.cmp(&self.causes[right].id);
            right_score.total_cmp(&left_score).then_with(by_id)
        });
        self.shown = scored.into_iter().map(|(index, _)| index).collect();
    }
}

impl App {
    /// Lists the findings of the selected cause. On a finding, it moves the focus to the tabs.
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
        let work = move |env: &Env| inbox::findings_of(&env.workspace, &cause.id);
        self.spawn(Slot::Findings, "reading", work, |app, findings| {
            app.inbox.opened = Some(OpenedCause {
                title,
                findings,
                scroll: Scroll::default(),
            });
            app.select_row(0);
        });
    }

    /// Goes back to the causes, and says whether one was open or being opened.
    pub(super) fn close_findings(&mut self) -> bool {
        let was_open = self.inbox.opened.take().is_some();
        let was_opening = self.jobs.cancel(Slot::Findings);
        if !was_open && !was_opening {
            return false;
        }

        self.follow_selection();
        true
    }

    pub(super) fn ask_filter(&mut self) {
        self.close_findings();
        self.focus = Pane::Inbox;
        self.dialog = Some(Dialog::Filter(Input::new(self.inbox.filter.clone())));
    }

    pub(super) fn set_filter(&mut self, text: &str) {
        if self.inbox.filter != text {
            text.clone_into(&mut self.inbox.filter);
            self.rearrange(self.inbox.selected_id());
        }
    }

    pub(super) fn ask_order(&mut self) {
        let choices = SortOrder::VARIANTS
            .iter()
            .map(|&order| Choice::new(order, order));
        let current_row = self.inbox.order as usize;

        self.pick_from_row("Sort by", choices, current_row, |app, order| {
            app.inbox.order = order;
            app.inbox.opened = None;
            app.rearrange(None);
        });
    }

    fn rearrange(&mut self, keep: Option<CauseId>) {
        self.inbox.scores.clear();
        self.inbox.scroll = Scroll::default();
        self.inbox.arrange(keep);
        self.follow_selection();
    }

    /// Ticks or unticks the selected cause, and moves to the next.
    pub(super) fn tick_row(&mut self) {
        let id = match self.inbox.selected_id() {
            Some(id) if self.inbox.opened.is_none() => id,
            _ => return self.refuse("only a cause can be ticked"),
        };

        if !self.inbox.ticked.remove(&id) {
            self.inbox.ticked.insert(id);
        }
        self.select_row(self.inbox.target(Action::Down));
    }

    pub(super) fn tick_all(&mut self) {
        let inbox = &mut self.inbox;
        if inbox.ticked.is_empty() {
            inbox.ticked = inbox.shown_causes().map(|cause| cause.id.clone()).collect();
        } else {
            inbox.ticked.clear();
        }
    }
}
