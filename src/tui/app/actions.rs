//! Sends each action to the part of the app that it is for.

use std::sync::Arc;
use std::time::Instant;

use strum::VariantArray;

use super::{App, Effect, Pane, Slot, Tab};
use crate::tui::Left;
use crate::tui::action::Action;

/// These actions show that the user has looked at the selected cause.
const MARK_SEEN: &[Action] = &[
    Action::Explain,
    Action::History,
    Action::Reduce,
    Action::Witness,
    Action::Report,
    Action::Mutate,
    Action::Edit,
    Action::Rerun,
];

impl App {
    pub fn act(&mut self, action: Action) {
        self.last_input = Some(Instant::now());
        self.notice = None;
        if MARK_SEEN.contains(&action) {
            self.mark_seen();
        }

        match action {
            Action::Suspend => self.effects.push_back(Effect::Suspend),
            Action::Quit => self.effects.push_back(Effect::Leave(Left::Quit)),
            Action::Help => self.help(),
            Action::NextPane => self.focus = next(self.focus),
            Action::PreviousPane => self.focus = previous(self.focus),
            Action::NextTab => self.open_tab(next(self.tab)),
            Action::PreviousTab => self.open_tab(previous(self.tab)),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Back => self.back(),
            Action::Open => match self.focus {
                Pane::Generators => self.open_generator(),
                Pane::Inbox => self.open_row(),
                Pane::Tabs if self.tab == Tab::Passes => self.open_pass(),
                Pane::Tabs if self.tab == Tab::Witnesses => self.open_witness(),
                Pane::Source | Pane::Tabs => self.zoomed = !self.zoomed,
            },
            Action::Pause => self.toggle_pause(),
            Action::Heavier => self.change_weight(1),
            Action::Lighter => self.change_weight(-1),
            Action::Comparisons => self.list_comparisons(),
            Action::Filter => self.ask_filter(),
            Action::Sort => self.ask_order(),
            Action::Tick => self.tick_row(),
            Action::TickAll => self.tick_all(),
            Action::Status => self.ask_status(),
            Action::Undo => self.undo(),
            Action::Rerun => self.rerun(),
            Action::Explain => self.explain(),
            Action::History => self.ask_history(),
            Action::Toolchains => self.list_toolchains(),
            Action::Newest => self.install_newest(),
            Action::Reduce => self.reduce(),
            Action::ReduceWith => self.ask_reducer(),
            Action::Report => self.report(),
            Action::ReportAll => self.report_all(),
            Action::Link => self.copy_link(),
            Action::Stats => self.open_stats(),
            Action::Corpus => self.ask_corpus(),
            Action::Scan => self.ask_scan(),
            Action::Witness => self.seek_witnesses(),
            Action::Suite => self.list_suite(),
            Action::Patch => self.ask_patch(),
            Action::Project => self.ask_project(),
            Action::Images => self.ask_images(),
            Action::Cluster => self.cluster_menu(),
            Action::RerunAll => self.rerun_all(),
            Action::Copy => self.copy(),
            Action::Edit => self.edit(),
            Action::Flags => self.edit_flags(),
            Action::Mutate => self.mutate(),
            Action::ChooseMutation => self.ask_mutation(),
            Action::Parent => self.go_to_parent(),
            Action::Base => self.set_base(),
            Action::Diff => self.toggle_diff(),
            Action::Up
            | Action::Down
            | Action::Left
            | Action::Right
            | Action::PageUp
            | Action::PageDown
            | Action::Top
            | Action::Bottom => self.move_in(self.focus, action),
        }
        self.link_lines();
    }

    /// Moves the cursor or the window of a pane.
    pub(super) fn move_in(&mut self, pane: Pane, action: Action) {
        match pane {
            Pane::Generators => {
                let rows = self.campaign.status.generators.len();
                self.campaign.scroll.cursor = self.campaign.scroll.target(action, rows);
            }
            Pane::Inbox => match action {
                Action::Right => self.open_row(),
                Action::Left => _ = self.close_findings(),
                _ => self.select_row(self.inbox.target(action)),
            },
            Pane::Source => self.move_in_source(action),
            Pane::Tabs if self.tab == Tab::Passes => {
                self.select_pass(|view| view.scroll.target(action, view.rows.len()));
            }
            Pane::Tabs if self.tab == Tab::Chain => self.move_in_chain(action),
            Pane::Tabs if self.tab == Tab::Witnesses => {
                self.select_witness(|scroll, count| scroll.target(action, count))
            }
            Pane::Tabs => {
                if let Some(detail) = &mut self.detail {
                    detail.tab_scroll.pan(action);
                }
            }
        }
    }

    /// Undoes the innermost thing that is under way. It never quits.
    fn back(&mut self) {
        let cancelled = self.jobs.cancel(Slot::Act)
            || self.jobs.cancel(Slot::History)
            || self.jobs.cancel(Slot::Passes)
            || self.jobs.cancel(Slot::Chain);

        if cancelled {
            self.model_reply = Arc::default();
            self.say("cancelled");
        } else if self.jobs.stop(Slot::Reduce) {
            self.say("stopping");
        } else if self.zoomed {
            self.zoomed = false;
        } else if self.focus != Pane::Inbox {
            self.focus = Pane::Inbox;
        } else {
            self.back_in_inbox();
        }
    }

    fn back_in_inbox(&mut self) {
        if self.inbox.opened.is_none() && self.jobs.cancel(Slot::Scan) {
            return self.say("cancelled; the next scan goes on from there");
        }
        if self.inbox.opened.is_none() && self.jobs.cancel(Slot::Toolchains) {
            return self.say("cancelled; the toolchains that were complete stay");
        }
        if self.inbox.opened.is_none() && self.jobs.cancel(Slot::Bisect) {
            return self.say("cancelled; the next bisection goes on from there");
        }
        if self.inbox.opened.is_none()
            && (self.jobs.cancel(Slot::Suite) || self.jobs.cancel(Slot::Patch))
        {
            return self.say("cancelled; what was done so far is kept");
        }
        if self.close_findings() {
            return;
        }

        if self.inbox.ticked.is_empty() {
            self.set_filter("");
        } else {
            self.inbox.ticked.clear();
        }
    }
}

/// The next variant. The first comes after the last.
fn next<T: VariantArray + Copy + PartialEq>(variant: T) -> T {
    T::VARIANTS[(index_of(variant) + 1) % T::VARIANTS.len()]
}

fn previous<T: VariantArray + Copy + PartialEq>(variant: T) -> T {
    let count = T::VARIANTS.len();
    T::VARIANTS[(index_of(variant) + count - 1) % count]
}

fn index_of<T: VariantArray + PartialEq>(variant: T) -> usize {
    let index = T::VARIANTS.iter().position(|other| *other == variant);
    index.unwrap_or(0)
}
