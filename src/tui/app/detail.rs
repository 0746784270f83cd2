//! The finding on the screen, laid out ahead of time so that drawing only picks rows.

use std::sync::Arc;

use anyhow::Result;
use similar::ChangeTag;

use super::inspect::{LineBytes, PassesView};
use super::jobs::NO_LABEL;
use super::{App, Scroll, Slot};
use crate::commands::{Env, Matrix, inbox};
use crate::domain::{CauseId, Finding, FindingId, History, Program, ProgramId, printable};
use crate::report::{self, AssemblyRow, SizeRow};
use crate::tui::highlight::{self, SourceLine};
use crate::tui::theme::Theme;

/// So many lines are coloured before the finding is first shown.
const FIRST_COLOURED: usize = 200;

/// A diff opens with so many lines above its first change.
const CONTEXT_LINES: usize = 3;

/// The results of these jobs are of use only while the same finding is shown.
const ABOUT_THE_FINDING: [Slot; 3] = [Slot::History, Slot::Passes, Slot::Lines];

pub struct Detail {
    pub finding: Finding,
    /// The finding's id, or its program's if it is only a step.
    pub name: String,
    /// The cause that the workspace has the finding in.
    pub cause: Option<CauseId>,
    pub source: Vec<SourceLine>,
    pub diff: Option<Diff>,
    pub shows_diff: bool,
    pub sizes: Vec<SizeRow>,
    pub assembly: Vec<AssemblyRow>,
    pub remarks: Vec<String>,
    pub log: Vec<String>,
    /// What the releases at hand make of it, or why they can't say.
    pub history: Option<Result<History, String>>,
    pub matrix: Option<Matrix>,
    pub passes: Option<Result<PassesView, String>>,
    pub line_bytes: Option<LineBytes>,
    pub source_scroll: Scroll,
    pub tab_scroll: Scroll,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, strum::Display, strum::VariantArray)]
pub enum Tab {
    Sections,
    Assembly,
    Chain,
    History,
    Log,
    Passes,
    Witnesses,
}

pub struct Diff {
    pub against: Arc<Program>,
    lines: Vec<SourceLine>,
}

impl Diff {
    fn new(against: Arc<Program>, source: &[SourceLine], theme: &Theme) -> Self {
        let lines = highlight::diff(&against, source, theme);
        Self { against, lines }
    }

    fn first_change(&self) -> Option<usize> {
        self.lines
            .iter()
            .position(|line| line.change != ChangeTag::Equal)
    }
}

impl Detail {
    /// The diff is against `base`, or else against the parent.
    fn of(env: &Env, theme: &Theme, finding: Finding, base: Option<Arc<Program>>) -> Result<Self> {
        let background = inbox::background(&env.workspace, &finding)?;
        let program = &finding.program;
        let source = highlight::source(program, theme, FIRST_COLOURED, &env.lab.control);

        // What a reduction has left is of more interest than what it took.
        let wants_diff = base.is_some() || !program.origin.is_reduction();
        let diff = base
            .filter(|base| base.id() != program.id())
            .or(background.parent)
            .map(|against| Diff::new(against, &source, theme));

        let name = if finding.is_found() {
            finding.id().short().to_owned()
        } else {
            program.id().short().to_owned()
        };
        let mut detail = Self {
            name,
            cause: background.cause.map(|cause| cause.id),
            shows_diff: wants_diff && diff.is_some(),
            sizes: report::size_rows(&finding.judgement),
            assembly: report::assembly(&finding.judgement),
            remarks: report::remarks(&finding),
            log: background
                .log
                .iter()
                .chain(&background.parting)
                .map(|line| printable(line))
                .collect(),
            history: None,
            matrix: None,
            passes: None,
            line_bytes: None,
            source_scroll: Scroll::default(),
            tab_scroll: Scroll::default(),
            finding,
            source,
            diff,
        };

        detail.source_scroll = Scroll::starting_at(detail.opening_line());
        detail.source_scroll.cursor = detail.source_scroll.top;
        Ok(detail)
    }

    /// The source opens at its first change, or else at the function of interest.
    fn opening_line(&self) -> usize {
        match self.shown_diff().and_then(Diff::first_change) {
            Some(line) => line.saturating_sub(CONTEXT_LINES),
            None => report::lines_of_interest(&self.finding).map_or(0, |lines| lines.start),
        }
    }

    pub fn shown_diff(&self) -> Option<&Diff> {
        self.diff.as_ref().filter(|_| self.shows_diff)
    }

    /// The lines of the source pane.
    pub fn lines(&self) -> &[SourceLine] {
        match self.shown_diff() {
            Some(diff) => &diff.lines,
            None => &self.source,
        }
    }

    /// The number of the line at the source's cursor. A line that a diff has deleted has none.
    pub fn selected_line(&self) -> Option<usize> {
        let line = self.lines().get(self.source_scroll.cursor)?;
        Some(line.number).filter(|&number| number > 0)
    }

    /// Takes over what the user has done with an earlier reading of the same finding.
    fn continue_from(&mut self, earlier: Self) {
        if self.finding.history == earlier.finding.history {
            self.history = earlier.history;
        }
        if self.finding.parting() == earlier.finding.parting() {
            self.passes = earlier.passes;
        }
        if earlier.line_bytes.is_some() {
            self.assembly = earlier.assembly;
        }
        self.line_bytes = earlier.line_bytes;
        self.matrix = earlier.matrix;
        self.source_scroll = earlier.source_scroll;
        self.tab_scroll = earlier.tab_scroll;
        self.shows_diff = earlier.shows_diff || earlier.diff.is_none();
    }
}

impl App {
    pub fn shown_program(&self) -> Option<&ProgramId> {
        Some(self.detail.as_ref()?.finding.program.id())
    }

    /// The finding on the screen. If there is none, this tells the user so.
    pub(super) fn require_finding(&mut self) -> Option<Finding> {
        let finding = self.detail.as_ref().map(|detail| detail.finding.clone());
        if finding.is_none() {
            self.refuse("there is no finding to work on yet");
        }
        finding
    }

    /// What a dialog calls the finding on the screen.
    pub(super) fn shown_name(&self) -> &str {
        self.detail.as_ref().map_or("", |detail| &detail.name)
    }

    /// Shows the finding of a row that was selected.
    pub(super) fn load(&mut self, id: FindingId) {
        self.inbox.follows = true;

        if let Some(detail) = &mut self.detail
            && detail.finding.id() == id
        {
            // Triage may have moved the finding to this row's cause since it was laid out.
            if let Some(cause) = self.inbox.selected().filter(|cause| cause.best == id) {
                detail.cause = Some(cause.id.clone());
            }
            self.jobs.cancel(Slot::Detail);
        } else {
            self.lay_out_stored(id, None);
        }
    }

    /// Shows a finding that came from elsewhere. The selection then goes to its cause.
    pub(super) fn show(&mut self, finding: Finding) {
        self.inbox.follows = false;
        let base = self.base_for(&finding);
        self.lay_out(|_| Ok(finding), base);
    }

    /// Reads the same finding again, for what triage or the log has added.
    pub(super) fn refresh_detail(&mut self) {
        if let Some(detail) = &self.detail
            && !self.jobs.is_busy(Slot::Detail)
        {
            let base = self.base_for(&detail.finding);
            self.lay_out_stored(detail.finding.id(), base);
        }
    }

    pub(super) fn clear_detail(&mut self) {
        for slot in [Slot::Detail, Slot::Colour, Slot::Chain]
            .into_iter()
            .chain(ABOUT_THE_FINDING)
        {
            self.jobs.cancel(slot);
        }
        self.detail = None;
        self.chain = None;
    }

    fn lay_out_stored(&mut self, id: FindingId, base: Option<Arc<Program>>) {
        self.lay_out(move |env| inbox::finding_by_id(&env.workspace, &id), base);
    }

    fn lay_out(
        &mut self,
        read: impl FnOnce(&Env) -> Result<Finding> + Send + 'static,
        base: Option<Arc<Program>>,
    ) {
        let theme = Arc::clone(&self.theme);
        let work = move |env: &Env| Detail::of(env, &theme, read(env)?, base);
        self.spawn(Slot::Detail, "reading", work, Self::receive_detail);
    }

    fn receive_detail(&mut self, mut detail: Detail) {
        if let Some(earlier) = self.detail.take()
            && earlier.finding.id() == detail.finding.id()
        {
            detail.continue_from(earlier);
        } else {
            for slot in ABOUT_THE_FINDING {
                self.jobs.cancel(slot);
            }
        }

        self.detail = Some(detail);
        self.colour_the_rest();
        self.fill_tab();
        self.select_what_is_shown();
    }

    fn colour_the_rest(&mut self) {
        self.jobs.cancel(Slot::Colour);
        let Some(detail) = &self.detail else { return };
        if detail.source.len() <= FIRST_COLOURED {
            return;
        }

        let theme = Arc::clone(&self.theme);
        let program = Arc::clone(&detail.finding.program);
        let against = detail.diff.as_ref().map(|diff| Arc::clone(&diff.against));
        let work = move |env: &Env| {
            let source = highlight::source(&program, &theme, usize::MAX, &env.lab.control);
            let diff = against.map(|against| Diff::new(against, &source, &theme));
            Ok((source, diff))
        };

        self.spawn(Slot::Colour, NO_LABEL, work, |app, (source, diff)| {
            if let Some(detail) = &mut app.detail {
                detail.source = source;
                detail.diff = diff;
            }
        });
    }

    pub(super) fn open_tab(&mut self, tab: Tab) {
        self.tab = tab;
        if let Some(detail) = &mut self.detail {
            detail.tab_scroll = Scroll::default();
        }
        self.fill_tab();
    }

    /// What costs compiles is made only when its tab is open.
    pub(super) fn fill_tab(&mut self) {
        self.link_lines();

        match self.tab {
            Tab::Chain => return self.load_chain(),
            Tab::History => self.load_history(),
            Tab::Passes => self.load_passes(),
            Tab::Sections | Tab::Assembly | Tab::Log | Tab::Witnesses => {}
        }
        self.jobs.cancel(Slot::Chain);
    }

    pub(super) fn toggle_diff(&mut self) {
        match &mut self.detail {
            Some(detail) if detail.diff.is_some() => detail.shows_diff = !detail.shows_diff,
            _ => self.refuse("this program has no parent to differ from"),
        }
    }
}
