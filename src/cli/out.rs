//! Where the command line's words go.

use std::io::{ErrorKind, IsTerminal, Write};

use anyhow::Result;
use serde_json::json;

use crate::domain::{Problem, printable, source_text};

/// Data goes to standard output, and all else to standard error.
#[derive(Debug, Clone, Copy, Default)]
pub struct Out {
    pub json: bool,
    /// Whether `-o -` has claimed standard output, so that the usual text goes to standard error.
    pub is_claimed: bool,
    /// Whether the work is only for its reader, and so ends when that goes. All other work goes on to its exit status.
    pub ends_with_reader: bool,
}

impl Out {
    pub fn bytes(self, bytes: &[u8]) -> Result<()> {
        match std::io::stdout().write_all(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe && !self.ends_with_reader => Ok(()),
            written => Ok(written?),
        }
    }

    /// What `-o -` asks for: a file as it is, unless a terminal would act on it.
    pub fn file(self, bytes: &[u8]) -> Result<()> {
        if self.json {
            self.warn("`-o -` is ignored, since standard output has the JSON");
            return Ok(());
        }
        if std::io::stdout().is_terminal() {
            self.bytes(printable(&source_text(bytes)).as_bytes())
        } else {
            self.bytes(bytes)
        }
    }

    pub fn text(self, text: &str) -> Result<()> {
        if self.is_claimed {
            self.note(text);
            return Ok(());
        }
        self.bytes((printable(text) + "\n").as_bytes())
    }

    pub fn either(
        self,
        object: &impl serde::Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        match self.json {
            // One write, so that a reader never sees half a line.
            true => self.bytes((serde_json::to_string(object)? + "\n").as_bytes()),
            false => self.text(&text()),
        }
    }

    pub fn note(self, text: &str) {
        let _ = writeln!(std::io::stderr(), "{}", printable(text));
    }

    pub fn warn(self, text: &str) {
        self.note(&format!("warning: {text}"));
    }

    pub fn problem(self, problem: &Problem) {
        if self.json {
            let _ = self.either(
                &json!({ "error": super::json::problem(problem) }),
                String::new,
            );
        }
        self.complain(problem);
    }

    pub fn complain(self, problem: &Problem) {
        self.note(&format!("error: {}", problem.message));
        problem
            .hint
            .iter()
            .for_each(|hint| self.note(&format!("hint: {hint}")));
    }
}
