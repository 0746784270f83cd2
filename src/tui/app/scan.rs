//! Scanning real code.

use super::{App, Slot};
use crate::commands;
use crate::commands::Scan;

const TITLE: &str = "Scan";

/// The latest scan.
#[derive(Default)]
pub struct Scanned {
    typed: String,
    summary: Vec<String>,
}

impl App {
    pub(super) fn ask_scan(&mut self) {
        if self.scanned.summary.is_empty() {
            return self.ask_path();
        }
        let items = [
            ("summary", "of the latest scan"),
            ("scan", "again, or other code"),
        ];
        self.pick(
            TITLE,
            items
                .map(|(name, about)| (name.to_owned(), about.to_owned()))
                .to_vec(),
            0,
            |app, picked| match picked {
                0 => app.page(TITLE, app.scanned.summary.clone()),
                _ => app.ask_path(),
            },
        );
    }

    fn ask_path(&mut self) {
        self.prompt(
            "A compile_commands.json, a folder or a file",
            self.scanned.typed.clone(),
            |app, typed| {
                let scan = Scan {
                    paths: vec![crate::toolchain::with_home(if typed.is_empty() {
                        "."
                    } else {
                        &typed
                    })],
                    ..Scan::default()
                };
                app.scanned.typed = typed;
                app.spawn(
                    Slot::Scan,
                    "scanning",
                    move |env| commands::scan::scan(env, &scan, &|_| Ok(())),
                    |app, summary| {
                        app.scanned.summary = summary.lines();
                        app.say("scanned; the filter `real` shows its causes");
                        if app.dialog.is_none() {
                            app.page(TITLE, summary.lines());
                        }
                    },
                );
            },
        );
    }
}
