//! How the process ends.

use std::io::{self, ErrorKind};
use std::panic;
use std::process::ExitCode;

use anyhow::Result;

use super::Out;
use crate::domain::Problem;
use crate::{process, tui};

/// The exit statuses, which scripts depend on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    /// `check`, `rerun` or `scan` found something.
    Found = 1,
    Error = 2,
    Interrupted = 130,
}

impl Exit {
    /// The status of a command such as `explain`, for which a finding is the expected outcome.
    pub fn ignoring_findings(self) -> Self {
        match self {
            Self::Found => Self::Done,
            other => other,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// The exit status for a command's result. An error that the user should see is printed here.
pub fn conclude(result: Result<Exit>, out: Out) -> Exit {
    if process::interrupted() {
        return Exit::Interrupted;
    }

    match result {
        Ok(exit) => exit,
        // A reader such as `head` has had all that it wants.
        Err(error) if is_closed_pipe(&error) => Exit::Done,
        Err(error) => {
            out.problem(&Problem::of(&error));
            Exit::Error
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// Makes a panic on any thread end the process, with the terminal as it was and nothing left
/// running.
pub fn on_panic() {
    let print_panic = panic::take_hook();

    panic::set_hook(Box::new(move |panic| {
        tui::restore_terminal();
        print_panic(panic);
        process::clean_up();
        std::process::exit(Exit::Error as i32);
    }));
}
