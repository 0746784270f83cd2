//! Hands a program to C-Vise, C-Reduce or a command of the user's.
//!
//! The script that the tool runs on each candidate only asks this process, over a socket. So the test is the
//! built-in reducer's own, no compiler is probed twice, and the best so far is known at every moment.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::domain::{Build, Change, Hint, Problem, Program};
use crate::language::LARGEST_SOURCE;
use crate::process::{self, Control, Limits, Scratch};
use crate::toolchain::{Approved, Trust};

/// The hidden subcommand that leads to [`ask`].
pub const SUBCOMMAND: &str = "__ask";
const PASSES: u8 = b'y';
const LIMITS: Limits = Limits {
    cpu: Duration::MAX,
    // It sleeps while a candidate is tested.
    idle: Duration::from_secs(3600),
    memory: 16 << 30,
    output: 256 << 20,
    file: 4 << 30,
};

/// A command with places for `{test}` and `{file}`.
#[derive(Debug, Clone, PartialEq)]
pub struct Tool(Approved);

impl Tool {
    pub const KNOWN: [&str; 2] = ["cvise", "creduce"];

    /// The test and the file go last unless the command places them, as C-Vise and C-Reduce take them.
    pub fn new(command: Build, jobs: usize, trust: &Trust) -> Result<Self> {
        let places = |slot| command.words().iter().any(|word| word.contains(slot));
        let is_bare = command.argv().len() == 1 && Self::KNOWN.contains(&command.program());
        let cores = ["--n".to_owned(), jobs.to_string()]
            .into_iter()
            .filter(|_| is_bare);
        let slots = ["{test}", "{file}"]
            .into_iter()
            .filter(|slot| !places(*slot))
            .map(String::from);
        trust
            .approve(command.with(&cores.chain(slots).collect::<Vec<_>>()))
            .map(Self)
    }

    pub fn name(&self) -> &str {
        self.0.build().name()
    }

    /// Runs the tool to its end. `test` hears of each candidate. Gives what the tool left in the file.
    pub fn run(
        &self,
        start: &Program,
        control: &Control,
        test: &(dyn Fn(&Program, Control) -> Result<bool> + Sync),
    ) -> Result<Program> {
        if let Some(problem) = Scratch::bar_to_running() {
            bail!(problem);
        }
        let (work, own) = (Scratch::with_plain_path()?, Scratch::new()?);
        let (file, socket) = (
            format!("candidate.{}", start.language().suffix()),
            own.path().join("s"),
        );
        let path = work.write(&file, start.source())?;
        let listener = UnixListener::bind(&socket).hint(
            || "can't make a socket".to_owned(),
            "set TMPDIR to a shorter path",
        )?;
        let [program, address] = [std::env::current_exe()?, socket.clone()]
            .map(|path| path.to_string_lossy().into_owned());
        let asking = Build::quote(&[program, SUBCOMMAND.to_owned(), address]);

        // C-Vise and C-Reduce run the test beside the file, and `llvm-reduce` passes its path.
        let default = shlex::try_quote(&file)?;
        let script =
            format!("#!/bin/sh\n[ $# -gt 0 ] || set -- {default}\nexec {asking} -- \"$1\"\n");
        let script = work.write("test.sh", script.as_bytes())?;
        std::fs::set_permissions(script, std::fs::Permissions::from_mode(0o700))?;

        let fill = |word: &String| word.replace("{test}", "./test.sh").replace("{file}", &file);
        let argv = self.0.build().argv().iter().map(fill).collect();
        let command = process::Command {
            argv,
            env: self.0.build().env().collect(),
            dir: work.path(),
            limits: LIMITS,
        };
        let candidate =
            |source: Vec<u8>| start.child(source, Change::Reduction(self.name().to_owned()));
        let (ended, has_passed, tests) = (
            AtomicBool::new(false),
            AtomicBool::new(false),
            control.child(),
        );
        let asked = |source, own| {
            test(&candidate(source), own)
                .inspect(|&passes| _ = has_passed.fetch_or(passes, Ordering::SeqCst))
        };
        let finished = std::thread::scope(|scope| {
            scope.spawn(|| {
                for stream in listener
                    .incoming()
                    .flatten()
                    .take_while(|_| !ended.load(Ordering::SeqCst))
                {
                    scope.spawn(|| answer(stream, &tests, &asked));
                }
            });
            let finished = process::run(&command, control);
            ended.store(true, Ordering::SeqCst);
            tests.cancel();
            drop(UnixStream::connect(&socket));
            finished
        })?;
        let left = std::fs::read(path).unwrap_or_default();
        // C-Vise exits with 0 even when it could not run the test.
        if !finished.succeeded() || (left == start.source() && !has_passed.into_inner()) {
            let text = finished.text();
            let last = text
                .lines()
                .rfind(|line| !line.trim().is_empty())
                .unwrap_or("it printed nothing");
            let how = if finished.succeeded() {
                "failed, as no candidate passed its test"
            } else {
                "failed"
            };
            bail!(Problem::new(
                format!("`{}` {how}: {}", self.name(), last.trim()),
                "what it had reached is kept"
            ));
        }
        Ok(candidate(left))
    }
}

fn answer(
    stream: UnixStream,
    control: &Control,
    test: &dyn Fn(Vec<u8>, Control) -> Result<bool>,
) -> Result<()> {
    let (mut length, mut source, own) = ([0; 8], Vec::new(), control.child());
    (&stream).read_exact(&mut length)?;
    (&stream)
        .take(u64::from_le_bytes(length).min(LARGEST_SOURCE as u64))
        .read_to_end(&mut source)?;
    std::thread::scope(|scope| {
        // A tool kills the tests that it no longer needs.
        scope.spawn(|| {
            let _ = (&stream).read(&mut [0]);
            own.cancel();
        });
        let passes = matches!(test(source, own.clone()), Ok(true));
        let _ = (&stream).write_all(&[if passes { PASSES } else { b'n' }]);
        Ok(stream.shutdown(std::net::Shutdown::Both)?)
    })
}

/// The script's side: whether `file` passes.
pub fn ask(socket: &Path, file: &Path) -> std::io::Result<bool> {
    let (source, mut stream, mut reply) = (std::fs::read(file)?, UnixStream::connect(socket)?, [0]);
    stream.write_all(&[&(source.len() as u64).to_le_bytes()[..], &source].concat())?;
    stream.read_exact(&mut reply)?;
    Ok(reply == [PASSES])
}
