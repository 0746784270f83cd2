//! Where the command line's output goes: data to standard output, and all else to standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::args::Command;
use super::{json, values};
use crate::domain::{Problem, printable, source_text};

/// How one command prints.
#[derive(Debug, Clone, Copy)]
pub struct Out {
    /// Whether `--json` was given.
    pub json: bool,
    /// Whether `-o -` has claimed standard output, so that the usual text goes to standard error.
    pub is_claimed: bool,
    /// Whether the command stops when its reader goes, as in `bloathound list | head`. Any other
    /// command goes on, since its exit status still matters.
    pub ends_with_reader: bool,
}

impl Out {
    pub fn for_command(command: Option<&Command>, json: bool) -> Self {
        let output_file = command.and_then(Command::output_file);

        Self {
            json,
            is_claimed: output_file.is_some_and(values::is_standard_output),
            ends_with_reader: matches!(command, Some(Command::Run(_) | Command::List(_))),
        }
    }

    /// Prints `object` under `--json`, and `text` otherwise.
    pub fn either(self, object: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if self.json {
            self.object(object)
        } else {
            self.text(&text())
        }
    }

    /// Prints a line of JSON. It is one write, so that a reader never sees half a line.
    pub fn object(self, object: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(object)? + "\n";
        self.bytes(line.as_bytes())
    }

    /// Prints text and a line break, with nothing left in it that a terminal would act on.
    pub fn text(self, text: &str) -> Result<()> {
        if self.is_claimed {
            self.note(text);
            return Ok(());
        }

        let line = printable(text) + "\n";
        self.bytes(line.as_bytes())
    }

    /// Prints the file that `-o -` asks for. It is left as it is, unless it goes to a terminal.
    pub fn file(self, bytes: &[u8]) -> Result<()> {
        if self.json {
            self.warn("`-o -` is ignored, since standard output has the JSON");
            Ok(())
        } else if io::stdout().is_terminal() {
            self.bytes(printable(&source_text(bytes)).as_bytes())
        } else {
            self.bytes(bytes)
        }
    }

    /// Writes to standard output, and changes nothing.
    pub fn bytes(self, bytes: &[u8]) -> Result<()> {
        match io::stdout().write_all(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe && !self.ends_with_reader => Ok(()),
            written => Ok(written?),
        }
    }

    /// Prints a line on standard error. If that fails, there is nowhere left to say so.
    pub fn note(self, text: &str) {
        let _ = writeln!(io::stderr(), "{}", printable(text));
    }

    pub fn warn(self, text: &str) {
        self.note(&format!("warning: {text}"));
    }

    /// Prints a problem on standard error, and under `--json` as an object too.
    pub fn problem(self, problem: &Problem) {
        if self.json {
            let _ = self.object(&json!({ "error": json::problem(problem) }));
        }
        self.complain(problem);
    }

    /// Prints a problem on standard error only.
    pub fn complain(self, problem: &Problem) {
        self.note(&format!("error: {}", problem.message));
        if let Some(hint) = &problem.hint {
            self.note(&format!("hint: {hint}"));
        }
    }
}
