//! Compares two builds on the same programs, and keeps the latest answer to browse.

use std::sync::Arc;

use super::picker::Choice;
use super::{App, Slot, Topic};
use crate::commands::Env;
use crate::commands::compare::{self, Request};
use crate::domain::{Comparison, Finding, signed};
use crate::report::compare::{Mover, Summary};
use crate::report::filing::Format;
use crate::toolchain::with_home;
use crate::tui::action::Action;

#[derive(Default)]
pub struct LatestPatch {
    /// The suspect, the reference and the path, as the user typed them.
    typed: [String; 3],
    answer: Option<Arc<(Comparison, Summary)>>,
    /// The row that was opened last.
    row: usize,
}

/// Whether the sizes that are kept for the suspect may be used.
#[derive(PartialEq)]
enum Suspect {
    AsKept,
    Rebuilt,
}

enum Row {
    Summary,
    Again,
    Others,
    Stored(Box<Finding>),
    Mover(Mover),
}

impl App {
    pub(super) fn ask_patch(&mut self) {
        match self.latest_patch.answer.clone() {
            Some(answer) => self.browse_patch(answer),
            None => self.ask_patch_builds(),
        }
    }

    fn ask_patch_builds(&mut self) {
        let [mut suspect, mut reference, path] = self.latest_patch.typed.clone();
        if let Some(detail) = self.detail.as_ref().filter(|_| suspect.is_empty()) {
            [suspect, reference] = detail
                .finding
                .judgement
                .sides()
                .map(|side| side.build.to_string());
        }

        self.prompt(
            "The build with your change",
            suspect,
            move |app, suspect| {
                app.prompt("The build without it", reference, move |app, reference| {
                    let title = "Code to try them on; none for generated programs and the suite";
                    app.prompt(title, path, |app, path| {
                        app.latest_patch.typed = [suspect, reference, path];
                        app.compare_builds(Suspect::AsKept);
                    });
                });
            },
        );
    }

    fn compare_builds(&mut self, state: Suspect) {
        let [suspect, reference, path] = self.latest_patch.typed.clone();
        let work = move |env: &Env| {
            let request = Request {
                comparison: compare::typed_builds(env, &suspect, &reference)?,
                paths: Vec::from_iter((!path.trim().is_empty()).then(|| with_home(path.trim()))),
                flags: Vec::new(),
                programs: None,
                is_fresh: state == Suspect::Rebuilt,
            };
            let summary = compare::compare(env, &request, |_| Ok(()))?;
            Ok(Arc::new((request.comparison, summary)))
        };

        self.spawn(Slot::Patch, "comparing", work, |app, answer| {
            app.say(format!(
                "compared; {} lists what has changed",
                app.keymap.label(Action::Patch)
            ));
            if app.dialog.is_none() {
                app.show_patch_summary(&answer.1);
            }
            app.latest_patch.answer = Some(answer);
            app.latest_patch.row = 0;
        });
    }

    fn show_patch_summary(&mut self, summary: &Summary) {
        let lines = summary
            .text(Format::Plain)
            .lines()
            .skip(2)
            .map(String::from)
            .collect();
        self.page_about(
            Topic::Report(summary.text(Format::Markdown)),
            "What the change has done",
            lines,
        );
    }

    /// Whatever is chosen is shown like any finding, so every action works on it.
    fn browse_patch(&mut self, answer: Arc<(Comparison, Summary)>) {
        let rows = rows_of(&answer.1).into_iter().enumerate();
        let choices =
            rows.map(|(place, (row, name, about))| Choice::new((place, row), name).about(about));

        self.pick_from_row(
            "Two builds compared",
            choices,
            self.latest_patch.row,
            move |app, (place, row)| {
                app.latest_patch.row = place;

                match row {
                    Row::Summary => app.show_patch_summary(&answer.1),
                    Row::Again => app.compare_builds(Suspect::Rebuilt),
                    Row::Others => app.ask_patch_builds(),
                    Row::Stored(finding) => app.show(*finding),
                    Row::Mover(mover) => {
                        let work = move |env: &Env| compare::open(env, &answer.0, &mover);
                        app.spawn(Slot::Act, "compiling", work, Self::show);
                    }
                }
            },
        );
    }
}

/// Each row, with its name and a few more words.
fn rows_of(summary: &Summary) -> Vec<(Row, String, String)> {
    let mut rows = vec![
        (Row::Summary, "summary".to_owned(), summary.total().words()),
        (Row::Again, "again".to_owned(), "after a rebuild".to_owned()),
        (Row::Others, "other builds".to_owned(), String::new()),
    ];

    for trouble in &summary.troubles {
        if let Some(finding) = &trouble.finding {
            rows.push((
                Row::Stored(finding.clone()),
                trouble.name.clone(),
                trouble.what.clone(),
            ));
        }
    }
    for example in &summary.examples {
        let name = if example.has_grown {
            "an example that grows"
        } else {
            "an example that shrinks"
        };
        rows.push((
            Row::Stored(Box::new(example.finding.clone())),
            name.to_owned(),
            "reduced".to_owned(),
        ));
    }
    for mover in summary.growers.iter().chain(&summary.shrinkers) {
        let name = format!("{} B {}", signed(mover.growth()), mover.readable_name());
        rows.push((Row::Mover(mover.clone()), name, mover.place()));
    }
    rows
}
