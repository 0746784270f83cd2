//! Scans real code, and keeps the summary of the latest scan.

use super::picker::Choice;
use super::{App, Slot};
use crate::commands::{Env, Scan, scan};
use crate::toolchain::with_home;

const TITLE: &str = "Scan";

#[derive(Default)]
pub struct LatestScan {
    /// The path as the user typed it.
    typed: String,
    summary: Vec<String>,
}

enum Operation {
    ShowSummary,
    Scan,
}

impl App {
    pub(super) fn ask_scan(&mut self) {
        if self.latest_scan.summary.is_empty() {
            return self.ask_scan_path();
        }

        let choices = [
            Choice::new(Operation::ShowSummary, "summary").about("of the latest scan"),
            Choice::new(Operation::Scan, "scan").about("again, or other code"),
        ];
        self.pick(TITLE, choices, |app, operation| match operation {
            Operation::ShowSummary => app.show_scan_summary(),
            Operation::Scan => app.ask_scan_path(),
        });
    }

    fn ask_scan_path(&mut self) {
        let title = "A compile_commands.json, a folder or a file";
        self.prompt(title, self.latest_scan.typed.clone(), Self::scan);
    }

    fn scan(&mut self, typed: String) {
        let path = if typed.is_empty() { "." } else { &typed };
        let request = Scan {
            paths: vec![with_home(path)],
            ..Scan::default()
        };
        self.latest_scan.typed = typed;
        self.start_scan(request);
    }

    pub(super) fn start_scan(&mut self, request: Scan) {
        let work = move |env: &Env| scan::scan(env, &request, &|_| Ok(()));
        self.spawn(Slot::Scan, "scanning", work, |app, summary| {
            app.latest_scan.summary = summary.lines();
            app.say("scanned; the filter `real` shows its causes");
            if app.dialog.is_none() {
                app.show_scan_summary();
            }
        });
    }

    fn show_scan_summary(&mut self) {
        self.page(TITLE, self.latest_scan.summary.clone());
    }
}
