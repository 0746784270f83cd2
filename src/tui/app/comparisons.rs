//! Adding, changing and removing the campaign's comparisons.

use super::{App, Slot};
use crate::commands::{Hound, Purpose};
use crate::domain::{Comparison, Kind, Problem, counted};

/// What the user has typed so far, which is offered again after a mistake.
#[derive(Clone, Default)]
struct Draft {
    /// The comparison that it replaces.
    replaces: Option<Comparison>,
    suspect: String,
    references: String,
}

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
            .map(|comparison| (comparison.to_string(), about(comparison)));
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
        let items = ["change", "remove", "keep only this one"]
            .map(|choice| (choice.to_owned(), String::new()))
            .to_vec();
        self.pick(comparison.to_string(), items, 0, move |app, picked| {
            let mut kept = app.pool.live.comparisons.clone();
            kept.retain(|other| (*other == comparison) == (picked == 2));
            if picked == 0 {
                let references = comparison
                    .references
                    .iter()
                    .filter(|_| comparison.kind != Kind::DeadCode)
                    .map(|build| build.text())
                    .collect::<Vec<_>>()
                    .join("; ");
                app.ask_builds(Draft {
                    suspect: comparison.suspect.text().to_owned(),
                    references,
                    replaces: Some(comparison),
                });
            } else if kept.is_empty() {
                app.refuse("a campaign needs at least one comparison");
            } else {
                app.write(
                    move |hound| hound.set_comparisons(kept.clone()).map(|()| kept),
                    Self::comparisons_set,
                );
            }
        });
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
        let (mut all, again) = (self.pool.live.comparisons.clone(), draft.clone());
        let work = move |hound: &Hound| {
            let references: Vec<String> = draft
                .references
                .split(';')
                .map(str::trim)
                .filter(|text| !text.is_empty())
                .map(String::from)
                .collect();
            let new = hound.typed_comparison(
                &draft.suspect,
                &references,
                references.is_empty().then_some(Kind::DeadCode),
                Purpose::Campaign,
            )?;
            all.retain(|other| Some(other) != draft.replaces.as_ref() && !other.same_builds(&new));
            all.insert(0, new);
            hound.set_comparisons(all.clone()).map(|()| all)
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
