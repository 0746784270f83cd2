//! The finding on the screen, laid out ahead of time so that drawing only picks rows.

use std::sync::Arc;

use anyhow::Result;
use similar::ChangeTag;

use super::{App, Scroll, Slot};
use crate::commands;
use crate::commands::{Env, Matrix};
use crate::domain::{CauseId, Finding, FindingId, Program, printable};
use crate::report::{self, AssemblyRow, SizeRow};
use crate::tui::highlight::{self, SourceLine};
use crate::tui::theme::Theme;

/// So many lines are coloured before the finding is first shown.
const FIRST_COLOURED: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Tab {
    Sections,
    Assembly,
    Chain,
    Matrix,
    Log,
}

pub struct Detail {
    pub finding: Finding,
    /// Its id, or its program's if it is only a step.
    pub name: String,
    /// The cause that the workspace has it in.
    pub cause: Option<CauseId>,
    pub source: Vec<SourceLine>,
    /// What the diff is against, and the diff.
    pub diff: Option<(Arc<Program>, Vec<SourceLine>)>,
    pub shows_diff: bool,
    pub sizes: Vec<SizeRow>,
    pub assembly: Vec<AssemblyRow>,
    pub remarks: Vec<String>,
    pub log: Vec<String>,
    pub matrix: Option<Matrix>,
    pub source_scroll: Scroll,
    pub tab_scroll: Scroll,
}

impl Detail {
    /// The diff is against `base`, or else against the parent.
    fn of(env: &Env, theme: &Theme, finding: Finding, base: Option<Arc<Program>>) -> Result<Self> {
        let background = commands::inbox::background(&env.workspace, &finding)?;
        let source = highlight::source(&finding.program, theme, FIRST_COLOURED, &env.lab.control);
        let parent = || background.parent;
        let is_compared = base.is_some();
        let diff = base
            .filter(|base| base.id() != finding.program.id())
            .or_else(parent)
            .map(|old| {
                let lines = highlight::diff(&old, &source, theme);
                (old, lines)
            });
        // What a reduction has left is of more interest than what it took.
        let shows_diff = diff.is_some() && (is_compared || !finding.program.origin.is_reduction());
        let first_change = diff.as_ref().filter(|_| shows_diff).and_then(|(_, lines)| {
            lines
                .iter()
                .position(|line| line.change != ChangeTag::Equal)
        });
        let function = || report::lines_of_interest(&finding).map(|lines| lines.start);
        let first_line = first_change
            .map(|line| line.saturating_sub(3))
            .or_else(function);
        let log = background.log;
        Ok(Self {
            name: if finding.is_found() {
                finding.id().short().to_owned()
            } else {
                finding.program.id().short().to_owned()
            },
            cause: background.cause.map(|cause| cause.id),
            shows_diff,
            sizes: report::size_rows(&finding.judgement),
            assembly: report::assembly(&finding.judgement),
            remarks: report::remarks(&finding),
            log: log.iter().map(|line| printable(line)).collect(),
            matrix: None,
            source_scroll: Scroll::starting_at(first_line.unwrap_or(0)),
            tab_scroll: Scroll::default(),
            finding,
            source,
            diff,
        })
    }

    pub fn lines(&self) -> &[SourceLine] {
        self.diff
            .as_ref()
            .filter(|_| self.shows_diff)
            .map_or(&self.source, |(_, lines)| lines)
    }
}

impl App {
    /// Shows the finding of a row that was selected.
    pub(super) fn load(&mut self, id: FindingId) {
        self.inbox.follows = true;
        if let Some(detail) = self
            .detail
            .as_mut()
            .filter(|detail| detail.finding.id() == id)
        {
            // Triage may have moved it to this row's cause since it was laid out.
            if let Some(cause) = self.inbox.selected().filter(|cause| cause.best == id) {
                detail.cause = Some(cause.id.clone());
            }
            self.jobs.cancel(Slot::Detail);
        } else {
            self.lay_out(
                move |env| commands::inbox::finding_by_id(&env.workspace, &id),
                None,
            );
        }
    }

    /// Shows a finding that came from elsewhere. The selection then goes to its cause.
    pub(super) fn show(&mut self, finding: Finding) {
        self.inbox.follows = false;
        let base = self.chain.as_ref().and_then(|view| view.base_for(&finding));
        self.lay_out(|_| Ok(finding), base);
    }

    /// Reads the same finding again, for what triage or the log has added.
    pub(super) fn refresh_detail(&mut self) {
        let Some(finding) = self
            .detail
            .as_ref()
            .filter(|_| !self.jobs.is_busy(Slot::Detail))
            .map(|detail| &detail.finding)
        else {
            return;
        };
        let (id, base) = (
            finding.id(),
            self.chain.as_ref().and_then(|view| view.base_for(finding)),
        );
        self.lay_out(
            move |env| commands::inbox::finding_by_id(&env.workspace, &id),
            base,
        );
    }

    pub(super) fn clear_detail(&mut self) {
        [Slot::Detail, Slot::Colour, Slot::Matrix, Slot::Chain]
            .into_iter()
            .for_each(|slot| _ = self.jobs.cancel(slot));
        (self.detail, self.chain) = (None, None);
    }

    fn lay_out(
        &mut self,
        read: impl FnOnce(&Env) -> Result<Finding> + Send + 'static,
        base: Option<Arc<Program>>,
    ) {
        let theme = Arc::clone(&self.theme);
        self.spawn(
            Slot::Detail,
            "reading",
            move |env| Detail::of(env, &theme, read(env)?, base),
            |app, mut detail| {
                match app
                    .detail
                    .take()
                    .filter(|old| old.finding.id() == detail.finding.id())
                {
                    Some(old) => {
                        (
                            detail.matrix,
                            detail.source_scroll,
                            detail.tab_scroll,
                            detail.shows_diff,
                        ) = (
                            old.matrix,
                            old.source_scroll,
                            old.tab_scroll,
                            old.shows_diff || old.diff.is_none(),
                        )
                    }
                    None => drop(app.jobs.cancel(Slot::Matrix)),
                }
                app.detail = Some(detail);
                app.colour_the_rest();
                app.fill_tab();
                app.select_what_is_shown();
            },
        );
    }

    fn colour_the_rest(&mut self) {
        self.jobs.cancel(Slot::Colour);
        let Some(detail) = self
            .detail
            .as_ref()
            .filter(|detail| detail.source.len() > FIRST_COLOURED)
        else {
            return;
        };
        let (theme, program, old) = (
            Arc::clone(&self.theme),
            Arc::clone(&detail.finding.program),
            detail.diff.as_ref().map(|(old, _)| Arc::clone(old)),
        );
        let work = move |env: &Env| {
            let source = highlight::source(&program, &theme, usize::MAX, &env.lab.control);
            let diff = old.map(|old| (Arc::clone(&old), highlight::diff(&old, &source, &theme)));
            Ok((source, diff))
        };
        self.spawn(Slot::Colour, "", work, |app, (source, diff)| {
            if let Some(detail) = &mut app.detail {
                (detail.source, detail.diff) = (source, diff);
            }
        });
    }

    pub(super) fn open_tab(&mut self, tab: Tab) {
        self.tab = tab;
        self.detail
            .iter_mut()
            .for_each(|detail| detail.tab_scroll = Scroll::default());
        self.fill_tab();
    }

    /// The chain and the matrix cost compiles, so they are made only when their tab is open.
    fn fill_tab(&mut self) {
        let Some(detail) = &self.detail else { return };
        match self.tab {
            Tab::Chain => self.load_chain(),
            Tab::Matrix if detail.matrix.is_none() && !self.jobs.is_busy(Slot::Matrix) => {
                let program = Arc::clone(&detail.finding.program);
                self.spawn(
                    Slot::Matrix,
                    "compiling",
                    move |env| commands::check::matrix(env, &program),
                    |app, matrix| {
                        if let Some(detail) = &mut app.detail {
                            detail.matrix = Some(matrix);
                        }
                    },
                );
            }
            _ => drop(self.jobs.cancel(Slot::Chain)),
        }
    }

    pub(super) fn toggle_diff(&mut self) {
        match self.detail.as_mut().filter(|detail| detail.diff.is_some()) {
            Some(detail) => detail.shows_diff = !detail.shows_diff,
            None => self.refuse("this program has no parent to differ from"),
        }
    }
}
