//! What the user does to a finding or a cause: set a status, undo, re-run, copy.

use strum::VariantArray;

use super::{App, Pane, Slot, Tab, Undo};
use crate::commands;
use crate::domain::{Cause, CauseId, Finding, Problem, Recheck, Status, counted};
use crate::report;
use crate::toolchain::label;

impl App {
    /// The finding on the screen. If there is none, it says so.
    pub(super) fn subject(&mut self) -> Option<Finding> {
        let finding = self.detail.as_ref().map(|detail| detail.finding.clone());
        if finding.is_none() {
            self.refuse("there is no finding to work on yet");
        }
        finding
    }

    /// What a dialog calls the finding on the screen.
    pub(super) fn subjects_name(&self) -> String {
        self.detail
            .as_ref()
            .map(|detail| detail.name.clone())
            .unwrap_or_default()
    }

    /// Of the ticked causes or, with none, of the cause of the finding on the screen.
    pub(super) fn ask_status(&mut self) {
        let own = self
            .detail
            .as_ref()
            .and_then(|detail| detail.cause.as_ref());
        let ticked = &self.inbox.ticked;
        let is_meant = |cause: &&Cause| {
            if ticked.is_empty() {
                Some(&cause.id) == own
            } else {
                ticked.contains(&cause.id)
            }
        };
        let meant: Vec<&Cause> = self.inbox.causes.iter().filter(is_meant).collect();

        let (names, current, note) = match meant[..] {
            [] => {
                return self
                    .refuse("only a cause has a status, and what is on the screen is in none");
            }
            [cause] => (
                format!("{} {}", cause.id.short(), cause.label()),
                cause.status,
                cause.note.clone(),
            ),
            _ => (
                meant
                    .iter()
                    .map(|cause| cause.id.short())
                    .collect::<Vec<_>>()
                    .join(" "),
                Status::Open,
                String::new(),
            ),
        };
        let causes: Vec<CauseId> = meant.iter().map(|cause| cause.id.clone()).collect();
        let is_single = causes.len() == 1;
        let count = counted(causes.len() as u64, "cause");

        let items = Status::VARIANTS
            .iter()
            .map(|status| (status.to_string(), String::new()))
            .collect();
        self.pick(
            format!("Status of {count}: {names}"),
            items,
            current as usize,
            move |app, picked| {
                let status = Status::VARIANTS[picked];
                app.prompt(
                    format!("A note to go with {status}, or none: {names}"),
                    note,
                    move |app, note| {
                        // An empty note for many rows leaves each its own.
                        let note = Some(note).filter(|note| is_single || !note.is_empty());
                        app.inbox.ticked.clear();
                        app.write(
                            move |env| {
                                commands::inbox::mark(
                                    &env.workspace,
                                    &causes,
                                    status,
                                    note.as_deref(),
                                )
                            },
                            move |app, before| {
                                app.undo.push(Undo::Marks(before));
                                app.say(format!(
                                    "marked {count} {status}; {} undoes it",
                                    app.keymap.label(crate::tui::action::Action::Undo)
                                ));
                                app.refresh_detail();
                            },
                        );
                    },
                );
            },
        );
    }

    pub(super) fn undo(&mut self) {
        match self.undo.pop() {
            None => self.refuse("there is nothing to undo"),
            Some(Undo::Step(from)) => {
                self.show(*from);
                self.say("back before that step; it stays in the chain");
            }
            Some(Undo::Marks(marks)) => {
                let count = counted(marks.len() as u64, "cause");
                self.inbox.wanted = marks.first().map(|mark| mark.cause.clone());
                self.write(
                    move |env| commands::inbox::restore(&env.workspace, &marks),
                    move |app, ()| app.say(format!("restored the status of {count}")),
                );
            }
        }
    }

    pub(super) fn rerun(&mut self) {
        let Some(finding) = self.subject() else {
            return;
        };
        self.spawn(
            Slot::Act,
            "compiling",
            move |env| commands::check::rerun(env, &finding),
            |app, rerun| {
                app.say(rerun.words());
                app.refresh_detail();
            },
        );
    }

    pub(super) fn explain(&mut self) {
        let Some(finding) = self.subject() else {
            return;
        };
        let target = crate::commands::Target::Finding(Box::new(finding));
        self.spawn(
            Slot::Act,
            "explaining",
            move |env| commands::triage::explain(env, &target),
            |app, explained| {
                for finding in explained {
                    app.say(
                        report::remarks(&finding)
                            .first()
                            .cloned()
                            .unwrap_or_default(),
                    );
                    app.show(finding);
                }
            },
        );
    }

    pub(super) fn rerun_all(&mut self) {
        let work = |env: &crate::commands::Env| {
            let mut lines: Vec<(Option<Recheck>, String)> = Vec::new();
            commands::check::rerun_all(env, |rerun| {
                lines.push(match rerun {
                    Ok(rerun) => (
                        Some(rerun.recheck),
                        format!(
                            "{}  {}  {}",
                            rerun.before.cause().short(),
                            label::builds(&rerun.before.judgement),
                            rerun.words()
                        ),
                    ),
                    Err(error) if error.is::<crate::commands::Untrusted>() => return Err(error),
                    Err(error) => (None, Problem::of(&error).line()),
                });
                Ok(())
            })?;
            Ok(lines)
        };
        self.spawn(Slot::Act, "re-running", work, |app, mut lines| {
            let count = |recheck| {
                lines
                    .iter()
                    .filter(|(own, _)| *own == Some(recheck))
                    .count()
            };
            let title = format!(
                "{} hold, {} changed, {} fixed",
                count(Recheck::Holds),
                count(Recheck::Changed),
                count(Recheck::Fixed)
            );
            lines.sort_by_key(|(recheck, _)| *recheck == Some(Recheck::Holds));
            app.page(title, lines.into_iter().map(|(_, line)| line).collect());
        });
    }

    pub(super) fn copy(&mut self) {
        let Some(detail) = &self.detail else {
            return self.refuse("there is nothing to copy yet");
        };
        let finding = &detail.finding;
        let (what, text) = match (self.focus, self.tab) {
            (Pane::Tabs, Tab::Sections) => ("the sizes", report::plain::sizes(finding)),
            (Pane::Tabs, Tab::Assembly) => ("the assembly", report::plain::assembly(finding)),
            (Pane::Tabs, Tab::Log) => ("the log", detail.log.join("\n")),
            (Pane::Inbox | Pane::Pool | Pane::Tabs, _) if finding.is_found() => {
                return self.copy_report(finding.clone());
            }
            _ => ("the source", finding.program.text().into_owned()),
        };
        self.send_to_clipboard(what, text);
    }
}
