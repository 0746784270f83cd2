//! Checks findings again: re-runs them, and looks for their culprits.

use anyhow::Result;

use super::{App, Slot};
use crate::commands::{Env, Rerun, Target, Untrusted, check, triage};
use crate::domain::{Problem, Recheck};
use crate::report;
use crate::toolchain::label;

/// What came of re-running the best finding of one cause.
struct RerunLine {
    /// This is `None` if the re-run failed.
    recheck: Option<Recheck>,
    text: String,
}

impl RerunLine {
    fn of(rerun: &Rerun) -> Self {
        let cause = rerun.before.cause();
        let builds = label::builds(&rerun.before.judgement);
        Self {
            // A release that has mended it is what the user has been waiting for.
            recheck: Some(rerun.fix().map_or(rerun.recheck, |_| Recheck::Fixed)),
            text: format!("{}  {builds}  {}", cause.short(), rerun.words()),
        }
    }

    fn of_failure(error: &anyhow::Error) -> Self {
        Self {
            recheck: None,
            text: Problem::of(error).line(),
        }
    }
}

impl App {
    pub(super) fn explain(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };

        let target = Target::Finding(Box::new(finding));
        let work = move |env: &Env| triage::explain(env, &target);
        self.spawn(Slot::Act, "explaining", work, |app, explained| {
            for finding in explained {
                let first_remark = report::remarks(&finding).into_iter().next();
                app.say(first_remark.unwrap_or_default());
                app.show(finding);
            }
        });
    }

    pub(super) fn rerun(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };

        let work = move |env: &Env| check::rerun(env, &finding);
        self.spawn(Slot::Act, "compiling", work, |app, rerun| {
            app.say(rerun.words());
            app.refresh_detail();
        });
    }

    pub(super) fn rerun_all(&mut self) {
        self.spawn(Slot::Act, "re-running", rerun_causes, Self::show_reruns);
    }

    fn show_reruns(&mut self, mut lines: Vec<RerunLine>) {
        let count = |recheck| {
            lines
                .iter()
                .filter(|line| line.recheck == Some(recheck))
                .count()
        };
        let title = format!(
            "{} hold, {} changed, {} fixed",
            count(Recheck::Holds),
            count(Recheck::Changed),
            count(Recheck::Fixed)
        );

        // The findings that still hold are no news, so they come last.
        lines.sort_by_key(|line| line.recheck == Some(Recheck::Holds));
        self.page(title, lines.into_iter().map(|line| line.text).collect());
    }
}

/// A failure gets a line of its own. Only a command that is not accepted stops the rest.
fn rerun_causes(env: &Env) -> Result<Vec<RerunLine>> {
    let mut lines = Vec::new();
    check::rerun_all(env, |rerun| {
        match rerun {
            Ok(rerun) => lines.push(RerunLine::of(&rerun)),
            Err(error) if error.is::<Untrusted>() => return Err(error),
            Err(error) => lines.push(RerunLine::of_failure(&error)),
        }
        Ok(())
    })?;
    Ok(lines)
}
