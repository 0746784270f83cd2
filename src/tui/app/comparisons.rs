//! Adding, changing and removing the campaign's comparisons.

use super::{App, Slot};
use crate::commands;
use crate::commands::steer::{self, Edit};
use crate::commands::{Env, Purpose};
use crate::domain::{Build, Comparison, Kind, Problem, counted};
use crate::toolchain::label;

/// What the user has typed so far, which is offered again after a mistake.
#[derive(Clone, Default)]
struct Draft {
    /// The comparison that it replaces.
    replaces: Option<Comparison>,
    suspect: String,
    references: String,
}

impl Draft {
    /// A draft that starts from a comparison, and takes its place.
    fn of(comparison: Comparison) -> Self {
        let mut references: Vec<&str> = comparison.references.iter().map(Build::text).collect();
        if comparison.kind == Kind::DeadCode {
            references.clear();
        }

        Self {
            suspect: comparison.suspect.text().to_owned(),
            references: references.join("; "),
            replaces: Some(comparison),
        }
    }
}

/// What can be done with a comparison of the list.
#[derive(Clone, Copy)]
enum Choice {
    Change,
    Remove,
    KeepOnly,
}

const CHOICES: [(Choice, &str); 3] = [
    (Choice::Change, "change"),
    (Choice::Remove, "remove"),
    (Choice::KeepOnly, "keep only this one"),
];

impl App {
    pub(super) fn list_comparisons(&mut self) {
        let comparisons = self.pool.live.comparisons.clone();
        let about = |comparison: &Comparison| {
            format!(
                "{}, {} B and {}%",
                comparison.kind, comparison.threshold.bytes, comparison.threshold.percent
            )
        };
        let listed = comparisons
            .iter()
            .map(|comparison| (label::comparison(comparison), about(comparison)));
        let items = [("add a comparison".to_owned(), String::new())]
            .into_iter()
            .chain(listed)
            .collect();
        self.pick("Comparisons", items, 0, move |app, picked| {
            match picked.checked_sub(1) {
                None => app.ask_builds(Draft::default()),
                Some(at) => app.ask_what_with(comparisons[at].clone()),
            }
        });
    }

    fn ask_what_with(&mut self, comparison: Comparison) {
        let items = CHOICES
            .map(|(_, words)| (words.to_owned(), String::new()))
            .to_vec();

        self.pick(
            label::comparison(&comparison),
            items,
            0,
            move |app, picked| match CHOICES[picked].0 {
                Choice::Change => app.ask_builds(Draft::of(comparison)),
                Choice::Remove => app.edit_comparisons(Edit::Remove(comparison)),
                Choice::KeepOnly => app.edit_comparisons(Edit::KeepOnly(comparison)),
            },
        );
    }

    fn edit_comparisons(&mut self, edit: Edit) {
        let all = self.pool.live.comparisons.clone();
        let work = move |env: &Env| steer::edit_comparisons(env, all.clone(), edit.clone());
        self.write(work, Self::comparisons_set);
    }

    fn ask_builds(&mut self, draft: Draft) {
        self.prompt(
            "The suspect build, such as gcc -Os",
            draft.suspect.clone(),
            move |app, suspect| {
                app.prompt(
                    "The references, parted by ; (none for dead-code)",
                    draft.references.clone(),
                    move |app, references| {
                        app.submit(Draft {
                            suspect,
                            references,
                            ..draft
                        })
                    },
                );
            },
        );
    }

    fn submit(&mut self, draft: Draft) {
        let (all, again) = (self.pool.live.comparisons.clone(), draft.clone());
        let work = move |env: &Env| {
            let references: Vec<String> = draft
                .references
                .split(';')
                .map(str::trim)
                .filter(|text| !text.is_empty())
                .map(String::from)
                .collect();
            let new = commands::comparisons::typed_comparison(
                env,
                &draft.suspect,
                &references,
                references.is_empty().then_some(Kind::DeadCode),
                Purpose::Campaign,
            )?;
            let edit = Edit::Add {
                new: Box::new(new),
                replaces: draft.replaces.clone().map(Box::new),
            };
            steer::edit_comparisons(env, all.clone(), edit)
        };
        self.attempt(Slot::Act, "trying the builds", work, |app, set| match set {
            Ok(all) => app.comparisons_set(all),
            Err(error) => {
                app.refuse(Problem::of(&error).line());
                app.ask_builds(again);
            }
        });
    }

    fn comparisons_set(&mut self, all: Vec<Comparison>) {
        self.say(format!(
            "the campaign now makes {}",
            counted(all.len() as u64, "comparison")
        ));
        self.pool.live.comparisons = all;
    }
}
