//! Fills the History tab, and dates causes.

use std::sync::Arc;

use super::picker::Choice;
use super::{App, Slot, Tab};
use crate::commands::history::{self, Reach};
use crate::commands::{Env, Target, Untrusted, check, toolchains};
use crate::date::Sweep;
use crate::domain::{Finding, Problem, counted};
use crate::process::Cancelled;
use crate::report;

enum Row {
    ThisCause(Reach),
    EveryCause,
    Bisect,
}

impl App {
    /// The history comes first, since it takes far fewer compiles than the matrix. Neither is stored,
    /// so that looking never moves a row.
    pub(super) fn load_history(&mut self) {
        let Some(detail) = &self.detail else { return };
        if self.jobs.is_busy(Slot::History) {
            return;
        }

        if detail.history.is_none() {
            self.sweep_releases(detail.finding.clone());
        } else if detail.matrix.is_none() {
            let program = Arc::clone(&detail.finding.program);
            let work = move |env: &Env| check::matrix(env, &program);
            self.spawn(Slot::History, "compiling", work, |app, matrix| {
                if let Some(detail) = &mut app.detail {
                    detail.matrix = Some(matrix);
                }
                app.fill_tab();
            });
        }
    }

    fn sweep_releases(&mut self, finding: Finding) {
        let work = move |env: &Env| match history::look(env, &finding, Sweep::Alone) {
            Err(error) if error.is::<Cancelled>() || error.is::<Untrusted>() => Err(error),
            looked => Ok(looked.map_err(|error| Problem::of(&error).message)),
        };

        self.spawn(Slot::History, "compiling", work, |app, history| {
            if let Some(detail) = &mut app.detail {
                detail.history = Some(history);
            }
            app.fill_tab();
        });
    }

    /// Other compilers are at hand now, so the tab is made again.
    pub(super) fn forget_history(&mut self) {
        self.jobs.cancel(Slot::History);
        if let Some(detail) = &mut self.detail {
            detail.history = None;
            detail.matrix = None;
        }
        self.fill_tab();
    }

    pub(super) fn ask_history(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };
        let this_cause = |narrows, installs| Row::ThisCause(Reach { narrows, installs });

        let mut choices = vec![
            Choice::new(this_cause(false, false), "date this cause")
                .about("on the releases at hand"),
        ];
        if toolchains::can_install(finding.judgement.blamed().compiler.family) {
            choices.extend([
                Choice::new(this_cause(false, true), "install what is missing")
                    .about("between good and bad"),
                Choice::new(this_cause(true, true), "narrow to a point release")
                    .about("downloads what it needs"),
            ]);
        }
        choices.push(Choice::new(Row::EveryCause, "date every cause"));
        choices.push(
            Choice::new(Row::Bisect, "bisect")
                .about("the ticked causes or this one, in your checkout"),
        );

        self.pick("History", choices, |app, row| match row {
            Row::ThisCause(reach) => app.date(finding, reach),
            Row::Bisect => app.ask_bisect(finding),
            Row::EveryCause => app.spawn(Slot::Act, "dating", history::date_all, |app, causes| {
                let dated = causes
                    .iter()
                    .filter(|cause| cause.history.is_some())
                    .count();
                app.say(format!(
                    "dated: {dated} of {}",
                    counted(causes.len() as u64, "cause")
                ));
                app.refresh_detail();
            }),
        });
    }

    fn date(&mut self, finding: Finding, reach: Reach) {
        let target = Target::Finding(Box::new(finding));
        let work = move |env: &Env| history::history(env, &target, None, reach);

        self.spawn(Slot::Act, "dating:", work, |app, datings| {
            for dating in datings {
                let remarks = report::history_remarks(&dating.finding.judgement, &dating.history);
                app.say(remarks.into_iter().next().unwrap_or_default());
                app.tab = Tab::History;
                app.forget_history();
                app.show(dating.finding);
            }
        });
    }
}
