//! Hands a program to C-Vise, C-Reduce or a command of the user's.
//!
//! The script that the tool runs on each candidate only asks this process, over a socket. So the
//! test is the built-in reducer's own, no compiler is probed twice, and the best so far is known at
//! every moment.

mod socket;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};

pub use socket::ask;

use crate::domain::{Build, Change, Problem, Program};
use crate::process::{self, Command, Control, Finished, Limits, Scratch};
use crate::toolchain::{Approved, Trust};
use socket::Server;

/// The hidden subcommand that leads to [`ask`].
pub const SUBCOMMAND: &str = "__ask";

/// The places in a tool's command for the script that tests, and for the file that it reduces.
const TEST_SLOT: &str = "{test}";
const FILE_SLOT: &str = "{file}";

const TEST_SCRIPT: &str = "test.sh";

const LIMITS: Limits = Limits {
    cpu: Duration::MAX,
    // The tool sleeps while a candidate is tested.
    idle: Duration::from_secs(3600),
    memory: 16 << 30,
    output: 256 << 20,
    file: 4 << 30,
};

/// A reducer's command, with places for `{test}` and `{file}`.
#[derive(Debug, Clone, PartialEq)]
pub struct Tool(Approved);

impl Tool {
    pub const KNOWN: [&str; 2] = ["cvise", "creduce"];

    /// The test and the file go last, as C-Vise and C-Reduce take them, unless the command places
    /// them. A known tool with no arguments is also told how many jobs to run.
    pub fn new(command: Build, jobs: usize, trust: &Trust) -> Result<Self> {
        let mut added = Vec::new();

        let is_bare_known_tool =
            command.argv().len() == 1 && Self::KNOWN.contains(&command.program());
        if is_bare_known_tool {
            added.extend(["--n".to_owned(), jobs.to_string()]);
        }
        for slot in [TEST_SLOT, FILE_SLOT] {
            if !command.places(slot) {
                added.push(slot.to_owned());
            }
        }

        trust.approve(command.with(&added)).map(Self)
    }

    pub fn name(&self) -> &str {
        self.0.build().name()
    }

    /// Runs the tool to its end, and returns what it left in the file.
    ///
    /// `test` hears of each candidate.
    pub fn run(
        &self,
        start: &Program,
        control: &Control,
        test: &(dyn Fn(&Program, Control) -> Result<bool> + Sync),
    ) -> Result<Program> {
        if let Some(problem) = Scratch::bar_to_running() {
            bail!(problem);
        }

        let folder = Scratch::with_plain_path()?;
        let file = format!("candidate.{}", start.language().suffix());
        let path = folder.write(&file, start.source())?;
        let server = Server::bind()?;
        write_test_script(&folder, &file, server.address())?;

        let candidate = |source| start.child(source, Change::Reduction(self.name().to_owned()));
        let any_passed = AtomicBool::new(false);
        let test_source = |source: Vec<u8>, control: Control| {
            let passes = matches!(test(&candidate(source), control), Ok(true));
            any_passed.fetch_or(passes, Ordering::SeqCst);
            passes
        };

        let command = self.command(&folder, &file);
        let run_tool = || process::run(&command, control);
        let finished = server.answer_during(run_tool, control, &test_source)?;
        if !finished.succeeded() {
            bail!(self.failure("failed", &finished));
        }

        // C-Vise exits with 0 even when it could not run the test.
        let reduced = std::fs::read(path).unwrap_or_default();
        if reduced == start.source() && !any_passed.into_inner() {
            bail!(self.failure("failed, as no candidate passed its test", &finished));
        }
        Ok(candidate(reduced))
    }

    fn command<'a>(&'a self, folder: &'a Scratch, file: &str) -> Command<'a> {
        let build = self.0.build();
        let script = format!("./{TEST_SCRIPT}");
        let fill_slots = |word: &String| word.replace(TEST_SLOT, &script).replace(FILE_SLOT, file);

        Command {
            argv: build.argv().iter().map(fill_slots).collect(),
            env: build.env().collect(),
            dir: folder.path(),
            limits: LIMITS,
        }
    }

    fn failure(&self, what_happened: &str, finished: &Finished) -> Problem {
        let output = finished.text();
        let last_line = output
            .lines()
            .map(str::trim)
            .rfind(|line| !line.is_empty())
            .unwrap_or("it printed nothing");

        Problem::new(
            format!("`{}` {what_happened}: {last_line}", self.name()),
            "what it had reached is kept",
        )
    }
}

/// Writes the script that asks this process, at `socket`, whether a candidate passes.
fn write_test_script(folder: &Scratch, file: &str, socket: &Path) -> Result<()> {
    let ask = Build::quote(&[
        std::env::current_exe()?.to_string_lossy().into_owned(),
        SUBCOMMAND.to_owned(),
        socket.to_string_lossy().into_owned(),
    ]);

    // C-Vise and C-Reduce run the test beside the file, and `llvm-reduce` passes its path.
    let default_file = shlex::try_quote(file)?;
    let script = format!(
        "#!/bin/sh\n\
         [ $# -gt 0 ] || set -- {default_file}\n\
         exec {ask} -- \"$1\"\n"
    );

    let path = folder.write(TEST_SCRIPT, script.as_bytes())?;
    std::fs::set_permissions(path, Permissions::from_mode(0o700))?;
    Ok(())
}
