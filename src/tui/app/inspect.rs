//! Fills the Passes tab, and links the source to the assembly. Both cost compiles, so both wait until
//! the user looks.

use std::collections::BTreeMap;

use anyhow::Result;

use super::jobs::NO_LABEL;
use super::{App, Detail, Pane, Scroll, Slot, Tab};
use crate::commands::{Env, Untrusted, inspect};
use crate::domain::{Problem, printable};
use crate::report::{self, AssemblyRow, PassRow};
use crate::tui::action::Action;

/// The assembly scrolls to so many rows above the first instruction of the selected line.
const CONTEXT_ROWS: usize = 2;

/// The bytes of each line in the reference and in the suspect, or why they are not known.
pub type LineBytes = Result<BTreeMap<usize, [u64; 2]>, String>;

pub struct PassesView {
    pub rows: Vec<PassRow>,
    pub scroll: Scroll,
    /// What the selected pass does.
    pub diff: Vec<String>,
}

impl PassesView {
    fn select(&mut self, row: usize, names: &[String; 2]) {
        let Some(selected) = self.rows.get(row) else {
            return;
        };

        self.scroll.cursor = row;
        self.diff = selected
            .diff(names)
            .iter()
            .map(|line| printable(line))
            .collect();
    }
}

impl App {
    pub(super) fn load_passes(&mut self) {
        let Some(detail) = &self.detail else { return };
        if detail.passes.is_some() || self.jobs.is_busy(Slot::Passes) {
            return;
        }

        let finding = detail.finding.clone();
        let work = move |env: &Env| {
            let rows = inspect::passes(env, &finding)?;
            let parting = rows.iter().position(|row| row.is_parting).unwrap_or(0);

            let mut view = PassesView {
                rows,
                scroll: Scroll::starting_at(parting.saturating_sub(CONTEXT_ROWS)),
                diff: Vec::new(),
            };
            view.select(parting, &report::side_names(&finding));
            Ok(view)
        };

        self.attempt(
            Slot::Passes,
            "reading the passes",
            work,
            |app, view| match (view, &mut app.detail) {
                (Err(error), _) if error.is::<Untrusted>() => app.fail(&error),
                (view, Some(detail)) => {
                    detail.passes = Some(view.map_err(|error| Problem::of(&error).message))
                }
                (_, None) => {}
            },
        );
    }

    /// Selects the pass that `target` picks from the list as it is.
    pub(super) fn select_pass(&mut self, target: impl FnOnce(&PassesView) -> usize) {
        if let Some(detail) = &mut self.detail
            && let Some(Ok(view)) = &mut detail.passes
        {
            view.select(target(view), &report::side_names(&detail.finding));
        }
    }

    pub(super) fn open_pass(&mut self) {
        if let Some(Detail {
            passes: Some(Ok(view)),
            ..
        }) = &self.detail
            && let Some(row) = view.rows.get(view.scroll.cursor)
        {
            self.page_about(super::Topic::Diff, row.heading(), view.diff.clone());
        }
    }

    /// Nobody has asked for this by a key, so a failure is only noted beside the source.
    pub(super) fn link_lines(&mut self) {
        let Some(detail) = &self.detail else { return };
        let is_looking = self.focus == Pane::Source || self.tab == Tab::Assembly;
        let has_code = detail.finding.judgement.sizes().is_some();
        if !is_looking || !has_code || detail.line_bytes.is_some() || self.jobs.is_busy(Slot::Lines)
        {
            return;
        }

        let finding = detail.finding.clone();
        let work = move |env: &Env| inspect::assembly_with_lines(env, &finding);
        self.attempt(Slot::Lines, NO_LABEL, work, Self::receive_lines);
    }

    fn receive_lines(&mut self, assembly: Result<Vec<AssemblyRow>>) {
        let Some(detail) = &mut self.detail else {
            return;
        };

        detail.line_bytes = Some(match assembly {
            Ok(assembly) => {
                detail.assembly = assembly;
                Ok(report::bytes_by_line(&detail.assembly))
            }
            Err(error) => Err(Problem::of(&error).message),
        });

        // The user may have chosen a line before its instructions were known.
        let cursor = detail.source_scroll.cursor;
        if self.focus == Pane::Source {
            self.select_line(cursor);
        }
    }

    pub(super) fn move_in_source(&mut self, action: Action) {
        let Some(detail) = &mut self.detail else {
            return;
        };
        if matches!(action, Action::Left | Action::Right) {
            return detail.source_scroll.pan(action);
        }

        let row = detail.source_scroll.target(action, detail.lines().len());
        self.select_line(row);
    }

    /// Moves the source's cursor, and brings the instructions of its line into view.
    pub(super) fn select_line(&mut self, row: usize) {
        let Some(detail) = &mut self.detail else {
            return;
        };
        detail.source_scroll.cursor = row;

        let line = detail.selected_line();
        let is_lit = |row: &AssemblyRow| match row {
            AssemblyRow::Code(cells) => cells
                .iter()
                .flatten()
                .any(|cell| line.is_some() && cell.line == line),
            AssemblyRow::Function(..) => false,
        };
        if self.tab == Tab::Assembly
            && let Some(first) = detail.assembly.iter().position(is_lit)
            && !detail.tab_scroll.shows(first)
        {
            detail.tab_scroll.top = first.saturating_sub(CONTEXT_ROWS);
        }
    }
}
