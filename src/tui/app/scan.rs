//! Scans real code, and keeps the summary of the latest scan.

use super::picker::Choice;
use super::{App, Slot};
use crate::commands::{Env, Recipe, Scan, scan};
use crate::scan::is_manifest;
use crate::toolchain::with_home;

const TITLE: &str = "Scan";

#[derive(Default)]
pub struct LatestScan {
    /// The path as the user typed it.
    typed: String,
    recipe: Recipe,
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
        self.prompt(title, self.latest_scan.typed.clone(), |app, typed| {
            app.latest_scan.typed = typed;
            app.scan_typed_path(Recipe::default());
        });
    }

    /// Asks how a project is built, and then scans it by its image.
    pub(super) fn ask_project(&mut self) {
        let title = "The project's folder, or a Cargo.toml";
        self.prompt(title, self.latest_scan.typed.clone(), |app, typed| {
            let is_crate = is_manifest(typed.as_ref());
            app.latest_scan.typed = typed;

            if is_crate {
                app.latest_scan.recipe = Recipe::default();
                app.ask_test();
            } else {
                app.ask_make();
            }
        });
    }

    fn ask_make(&mut self) {
        let before = self.latest_scan.recipe.make.clone();
        let title = "The command that builds it, with {cc} for the compiler";

        self.prompt(
            title,
            before.unwrap_or("make CC={cc}".to_owned()),
            |app, make| {
                app.latest_scan.recipe.make = Some(make);
                app.ask_image();
            },
        );
    }

    fn ask_image(&mut self) {
        let before = self.latest_scan.recipe.image.clone().unwrap_or_default();

        self.prompt(
            "The image, from that folder",
            before.display().to_string(),
            |app, image| {
                app.latest_scan.recipe.image = Some(image.into());
                app.ask_test();
            },
        );
    }

    fn ask_test(&mut self) {
        let before = self.latest_scan.recipe.test.clone().unwrap_or_default();

        self.prompt(
            "A command that tests it, if there is one",
            before,
            |app, test| {
                app.latest_scan.recipe.test = Some(test).filter(|test| !test.is_empty());
                app.scan_typed_path(app.latest_scan.recipe.clone());
            },
        );
    }

    fn scan_typed_path(&mut self, recipe: Recipe) {
        let typed = &self.latest_scan.typed;
        let path = if typed.is_empty() { "." } else { typed };

        self.start_scan(Scan {
            paths: vec![with_home(path)],
            recipe,
            ..Scan::default()
        });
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
