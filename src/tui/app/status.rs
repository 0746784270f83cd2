//! Sets the status of causes, and undoes that or a step.

use strum::VariantArray;

use super::picker::Choice;
use super::{App, Undo};
use crate::commands::{Env, inbox};
use crate::domain::{Cause, CauseId, Status, counted};
use crate::tui::action::Action;

/// The causes that the user is marking.
struct Marking {
    causes: Vec<CauseId>,
    /// What the dialogs call the causes.
    names: String,
    /// The status and the note that the dialogs start from.
    status: Status,
    note: String,
}

impl Marking {
    fn of(causes: &[&Cause]) -> Option<Self> {
        match causes {
            [] => None,
            [cause] => Some(Self {
                causes: vec![cause.id.clone()],
                names: format!("{} {}", cause.id.short(), cause.label()),
                status: cause.status,
                note: cause.note.clone(),
            }),
            _ => {
                let ids: Vec<_> = causes.iter().map(|cause| cause.id.short()).collect();
                Some(Self {
                    causes: causes.iter().map(|cause| cause.id.clone()).collect(),
                    names: ids.join(" "),
                    status: Status::Open,
                    note: String::new(),
                })
            }
        }
    }
}

impl App {
    pub(super) fn ask_status(&mut self) {
        let Some(marking) = Marking::of(&self.causes_to_mark()) else {
            return self.refuse("only a cause has a status, and what is on the screen is in none");
        };

        let count = counted(marking.causes.len() as u64, "cause");
        let title = format!("Status of {count}: {}", marking.names);
        let choices = Status::VARIANTS
            .iter()
            .map(|&status| Choice::new(status, status));
        let current_row = marking.status as usize;
        self.pick_from_row(title, choices, current_row, |app, status| {
            app.ask_note(marking, status);
        });
    }

    /// The ticked causes or, with none, the cause of the finding on the screen.
    fn causes_to_mark(&self) -> Vec<&Cause> {
        let ticked = &self.inbox.ticked;
        let causes = self.inbox.causes.iter();
        if !ticked.is_empty() {
            return causes.filter(|cause| ticked.contains(&cause.id)).collect();
        }

        let shown = self
            .detail
            .as_ref()
            .and_then(|detail| detail.cause.as_ref());
        causes.filter(|cause| Some(&cause.id) == shown).collect()
    }

    fn ask_note(&mut self, marking: Marking, status: Status) {
        let title = format!("A note to go with {status}, or none: {}", marking.names);
        let causes = marking.causes;

        self.prompt(title, marking.note, move |app, note| {
            // An empty note for many causes leaves each the note that it has.
            let keeps_notes = note.is_empty() && causes.len() > 1;
            let note = if keeps_notes { None } else { Some(note) };
            app.mark(causes, status, note);
        });
    }

    fn mark(&mut self, causes: Vec<CauseId>, status: Status, note: Option<String>) {
        self.inbox.ticked.clear();

        let count = counted(causes.len() as u64, "cause");
        let work = move |env: &Env| inbox::mark(&env.workspace, &causes, status, note.as_deref());
        self.write(work, move |app, before| {
            app.undo.push(Undo::Marks(before));
            let key = app.keymap.label(Action::Undo);
            app.say(format!("marked {count} {status}; {key} undoes it"));
            app.refresh_detail();
        });
    }

    pub(super) fn undo(&mut self) {
        match self.undo.pop() {
            None => self.refuse("there is nothing to undo"),
            Some(Undo::Step(from)) => {
                self.show(*from);
                self.say("back before that step; it stays in the chain");
            }
            Some(Undo::Marks(marks)) => {
                self.inbox.wanted = marks.first().map(|mark| mark.cause.clone());

                let count = counted(marks.len() as u64, "cause");
                let work = move |env: &Env| inbox::restore(&env.workspace, &marks);
                self.write(work, move |app, ()| {
                    app.say(format!("restored the status of {count}"));
                });
            }
        }
    }
}
