//! `rerun`: compiles stored findings again, and says whether they still hold.

use anyhow::Result;

use super::args::RerunArgs;
use super::json::Word;
use super::{Exit, Out, files, json};
use crate::commands::{Env, Rerun, check, inbox, refuse_if_rejected};
use crate::domain::Problem;
use crate::toolchain::label;

pub fn rerun(env: &Env, args: &RerunArgs, out: Out) -> Result<Exit> {
    let mut printer = Printer {
        out,
        has_found: false,
        has_failed: false,
    };

    match &args.id {
        Some(id) => {
            let finding = inbox::finding(&env.workspace, id)?;
            files::write_source(&finding.program, args.output.as_deref(), out)?;
            printer.print(&check::rerun(env, &finding)?)?;
        }
        // With `--all`, one finding that can't be rerun does not stop the others.
        None => check::rerun_all(env, |result| {
            match result {
                Ok(rerun) => printer.print(&rerun)?,
                Err(error) => printer.fail(&Problem::of(&error)),
            }
            Ok(())
        })?,
    }
    Ok(printer.exit())
}

/// Prints each rerun as it comes, and remembers what the exit status must say.
struct Printer {
    out: Out,
    has_found: bool,
    has_failed: bool,
}

impl Printer {
    fn print(&mut self, rerun: &Rerun) -> Result<()> {
        // The object has the new sizes, but the ids under which the finding is stored.
        let is_stored = true;
        let stored = json::finding(&rerun.before, is_stored);
        let mut object = json::finding(&rerun.now, is_stored);
        object["id"] = stored["id"].clone();
        object["cause"] = stored["cause"].clone();
        object["rerun"] = rerun.recheck.word().into();

        // Newer releases alone don't say since when a finding has been there.
        object["fixed_in"] = (rerun
            .history
            .as_ref()
            .and_then(|history| history.fixed_in.clone()))
        .into();
        if let Some(history) = rerun
            .history
            .as_ref()
            .filter(|_| rerun.before.history.is_some())
        {
            object["history"] = json::history(&rerun.before.judgement, history);
        }

        self.out.either(&object, || {
            let id = rerun.before.id();
            let builds = label::builds(&rerun.before.judgement);
            format!("{}  {builds}  {}", id.short(), rerun.words())
        })?;

        self.has_found |= rerun.now.is_found();
        if let Err(problem) = refuse_if_rejected(&rerun.now) {
            self.fail(&problem);
        }
        Ok(())
    }

    fn fail(&mut self, problem: &Problem) {
        self.out.problem(problem);
        self.has_failed = true;
    }

    fn exit(&self) -> Exit {
        if self.has_failed {
            Exit::Error
        } else if self.has_found {
            Exit::Found
        } else {
            Exit::Done
        }
    }
}
