//! Adding, changing and removing the campaign's comparisons.

use anyhow::Result;
use strum::VariantArray;

use super::picker::Choice;
use super::{App, Slot};
use crate::commands::steer::{self, Edit};
use crate::commands::{Env, Purpose, comparisons};
use crate::domain::{Build, Comparison, Kind, Problem, Target, counted};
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

    /// Tries the builds, and gives the edit that adds their comparison.
    fn into_edit(self, env: &Env) -> Result<Edit> {
        let references: Vec<String> = self
            .references
            .split(';')
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .map(String::from)
            .collect();
        let kind = references.is_empty().then_some(Kind::DeadCode);

        let new = comparisons::typed_comparison(
            env,
            &self.suspect,
            &references,
            kind,
            Purpose::Campaign,
        )?;
        Ok(Edit::Add {
            new: Box::new(new),
            replaces: self.replaces.map(Box::new),
        })
    }
}

/// A row of the list of comparisons.
enum Row {
    Add,
    Aim,
    Existing(Box<Comparison>),
}

/// What can be done with a comparison of the list.
enum Operation {
    Change,
    Remove,
    KeepOnly,
}

impl App {
    pub(super) fn list_comparisons(&mut self) {
        let mut choices = vec![Choice::new(Row::Add, "add a comparison")];
        for comparison in &self.campaign.status.comparisons {
            let threshold = &comparison.threshold;
            let about = format!(
                "{}, {} B and {}%",
                comparison.kind, threshold.bytes, threshold.percent
            );
            let row = Row::Existing(Box::new(comparison.clone()));
            choices.push(Choice::new(row, label::comparison(comparison)).about(about));
        }

        choices.push(Choice::new(Row::Aim, "hunt on another target").about("in place of these"));

        self.pick("Comparisons", choices, |app, row| match row {
            Row::Aim => app.ask_target(),
            Row::Add => app.ask_suspect(Draft::default()),
            Row::Existing(comparison) => app.ask_operation(*comparison),
        });
    }

    fn ask_target(&mut self) {
        let choices = Target::VARIANTS
            .iter()
            .map(|&target| Choice::new(target, target.to_string()));

        self.pick("The target", choices, |app, target| {
            let work = move |env: &Env| {
                let edit = Edit::Replace(comparisons::for_target(env, target)?);
                steer::edit_comparisons(env, Vec::new(), edit)
            };
            app.spawn(
                Slot::Act,
                "trying the compilers",
                work,
                Self::receive_comparisons,
            );
        });
    }

    fn ask_operation(&mut self, comparison: Comparison) {
        let title = label::comparison(&comparison);
        let choices = [
            Choice::new(Operation::Change, "change"),
            Choice::new(Operation::Remove, "remove"),
            Choice::new(Operation::KeepOnly, "keep only this one"),
        ];

        self.pick(title, choices, |app, operation| match operation {
            Operation::Change => app.ask_suspect(Draft::of(comparison)),
            Operation::Remove => app.edit_comparisons(Edit::Remove(comparison)),
            Operation::KeepOnly => app.edit_comparisons(Edit::KeepOnly(comparison)),
        });
    }

    fn edit_comparisons(&mut self, edit: Edit) {
        let current = self.campaign.status.comparisons.clone();
        let work = move |env: &Env| steer::edit_comparisons(env, current, edit);
        self.write(work, Self::receive_comparisons);
    }

    fn ask_suspect(&mut self, draft: Draft) {
        let title = "The suspect build, such as gcc -Os";
        self.prompt(title, draft.suspect.clone(), |app, suspect| {
            app.ask_references(Draft { suspect, ..draft });
        });
    }

    fn ask_references(&mut self, draft: Draft) {
        let title = "The references, parted by ; (none for dead-code)";
        self.prompt(title, draft.references.clone(), |app, references| {
            app.submit_draft(Draft {
                references,
                ..draft
            });
        });
    }

    fn submit_draft(&mut self, draft: Draft) {
        let current = self.campaign.status.comparisons.clone();
        let for_retry = draft.clone();
        let work = move |env: &Env| steer::edit_comparisons(env, current, draft.into_edit(env)?);

        self.attempt(
            Slot::Act,
            "trying the builds",
            work,
            |app, edited| match edited {
                Ok(comparisons) => app.receive_comparisons(comparisons),
                Err(error) => {
                    app.refuse(Problem::of(&error).line());
                    app.ask_suspect(for_retry);
                }
            },
        );
    }

    fn receive_comparisons(&mut self, comparisons: Vec<Comparison>) {
        let count = counted(comparisons.len() as u64, "comparison");
        self.say(format!("the campaign now makes {count}"));
        self.campaign.status.comparisons = comparisons;
    }
}
