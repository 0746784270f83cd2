//! Takes a finding out of the explorer: as a report, as a link, or through the clipboard.

use super::{App, Pane, Slot, Tab, Topic};
use crate::commands::{Env, Report, report};
use crate::domain::{Finding, counted};
use crate::report::plain;

impl App {
    /// Writes the report of the finding on the screen, and reduces it first if need be.
    pub(super) fn report(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };
        let Some(on_step) = self.begin_reduction(&finding) else {
            return;
        };

        let label = if finding.is_reduced {
            "writing the report"
        } else {
            "reducing for the report"
        };
        let work = move |env: &Env| report::report(env, &finding, None, &on_step);
        self.spawn(Slot::Reduce, label, work, Self::receive_report);
    }

    fn receive_report(&mut self, report: Report) {
        let folder = report.folder.display();
        match report.warning {
            Some(warning) => self.refuse(format!("wrote {folder}, but {warning}")),
            None => self.say(format!("wrote {folder}")),
        }

        // The page must not replace what the user has begun to type meanwhile.
        let filing = report.filing;
        if self.dialog.is_none() {
            let topic = Topic::Report(filing.text(filing.format()));
            self.page_about(
                topic,
                "Report",
                filing.preview().lines().map(String::from).collect(),
            );
        }
        self.show_last_step(filing.finding);
    }

    pub(super) fn report_all(&mut self) {
        let work = |env: &Env| report::report_all(env, None);
        self.spawn(Slot::Act, "writing reports", work, |app, written| {
            let (index, count, unreduced) = written;
            let index = index.display();
            let reports = counted(count as u64, "report");
            app.say(format!(
                "wrote {index}, of {reports}; not reduced: {unreduced}"
            ));
        });
    }

    /// Copies what has the focus. Where that is no text, it copies the report.
    pub(super) fn copy(&mut self) {
        let Some(detail) = &self.detail else {
            return self.refuse("there is nothing to copy yet");
        };
        let finding = &detail.finding;

        let (what, text) = match (self.focus, self.tab) {
            (Pane::Tabs, Tab::Sections) => ("the sizes", plain::sizes(finding)),
            (Pane::Tabs, Tab::Assembly) => ("the assembly", plain::assembly(finding)),
            (Pane::Tabs, Tab::History) if let Some(Ok(history)) = &detail.history => {
                ("the history", plain::history(&finding.judgement, history))
            }
            (Pane::Tabs, Tab::Passes) if let Some(Ok(view)) = &detail.passes => {
                ("the passes", plain::passes(&view.rows))
            }
            (Pane::Tabs, Tab::Log) => ("the log", detail.log.join("\n")),
            (Pane::Inbox | Pane::Generators | Pane::Tabs, _) if finding.is_found() => {
                return self.copy_report(finding.clone());
            }
            _ => ("the source", finding.program.text().into_owned()),
        };
        self.send_to_clipboard(what, text);
    }

    fn copy_report(&mut self, finding: Finding) {
        let work = move |env: &Env| report::filing(env, finding, report::Extent::AsItStands);
        self.spawn(Slot::Act, "writing the report", work, |app, filing| {
            app.send_to_clipboard("the report", filing.text(filing.format()));
        });
    }

    pub(super) fn copy_link(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };

        let work = move |env: &Env| report::link(env, finding);
        self.attempt(Slot::Act, "making the link", work, |app, link| match link {
            Ok(link) => app.send_to_clipboard("the link", link),
            Err(error) => app.fail_or_ask_to_share(&error, Self::copy_link),
        });
    }
}
