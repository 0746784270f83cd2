//! Runs other programs. This is the only module that starts a child, and the only one with `unsafe` code.
//!
//! [`run`] is the way in. It gives the child a process group of its own, and `supervise` follows that group to its
//! end: `streams` collects its output, and `watch` holds it to its limits. `leftovers` makes sure that no child and
//! no temporary folder outlives this process.
#![allow(unsafe_code)]

mod confinement;
mod control;
mod leftovers;
mod limits;
mod resident;
mod sandbox;
mod scratch;
mod secret;
mod signals;
mod streams;
mod supervise;
mod usage;
mod watch;

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustix::process::Pid;

pub use confinement::run_confined;
pub use control::{Cancelled, Control, ticking};
pub use leftovers::{clean_up, janitor, start_janitor};
pub use limits::{Limit, Limits};
pub use resident::Resident;
pub use sandbox::{Threads, has_sandbox, run_sandboxed};
pub use scratch::{Scratch, write_within};
pub use secret::{Secret, scrub_for_log};
pub use signals::{interrupted, suspend, watch_signals};
pub use usage::{lower_priority, own_cpu, thread_cpu};

use crate::domain::{Build, Hint, Problem};
use supervise::supervise;

/// How often a thread that waits checks whether its work was cancelled.
pub const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// Runs a child until it ends or passes a limit.
///
/// A child that fails, crashes or hangs is still `Ok`. The result is an `Err` only if the child can't start or the
/// work is cancelled.
pub fn run(command: &Command, control: &Control) -> Result<Finished> {
    supervise(prepare(command)?, command, control)
}

/// Sets where this process, and all that it starts, look for programs. It must be called before
/// there is a second thread.
pub fn set_search_path(path: &std::ffi::OsStr) {
    // SAFETY: no other thread can be reading the environment.
    unsafe { std::env::set_var("PATH", path) };
}

/// A program to run, and the conditions to run it under.
pub struct Command<'a> {
    pub argv: Vec<String>,
    /// Variables to set, on top of those that the child inherits.
    pub env: Vec<(&'a str, &'a str)>,
    /// The child's working folder and its `TMPDIR`.
    pub dir: &'a Path,
    pub limits: Limits,
}

/// What a child left behind.
#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The CPU time of the child and of all that it started.
    pub cpu: Duration,
}

/// How a child ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// It exited with this status.
    Exited(i32),
    /// It died of this signal.
    Signalled(i32),
    /// We killed it, because it passed this limit.
    Stopped(Limit),
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }

    /// All that the child printed: its standard error, and then its standard output.
    pub fn text(&self) -> String {
        let printed = [self.stderr.as_slice(), self.stdout.as_slice()].concat();
        String::from_utf8_lossy(&printed).into_owned()
    }
}

/// Runs a shell command on the user's terminal, such as their editor, with `path` as its argument.
/// Returns whether it succeeded.
pub fn run_interactive(shell_command: &str, path: &Path) -> Result<bool> {
    let mut shell = secret::command_without_keys("sh");
    shell
        .arg("-c")
        .arg(format!("{shell_command} \"$1\""))
        .arg("sh")
        .arg(path);

    let started = Instant::now();
    let reaped = signals::lend_terminal(|| {
        let child = shell.spawn();
        child.map(|child| usage::reap(Pid::from_child(&child)))
    });
    let (end, cpu) = reaped.hint(|| format!("can't start `{shell_command}`"), "set $EDITOR")?;

    log_end(&shell, end, cpu, started);
    Ok(end == End::Exited(0))
}

/// Sets up what every supervised child has: its folder, its variables, a process group of its own, and pipes.
fn prepare(command: &Command) -> Result<std::process::Command> {
    let Some((program, arguments)) = command.argv.split_first() else {
        bail!(Problem::new("the command is empty", "name a program"));
    };

    // Nothing here needs a hook before `exec`. So the standard library uses `posix_spawn`, whose cost does not grow
    // with our memory as that of `fork` does.
    let mut prepared = secret::command_without_keys(program);
    prepared
        .args(arguments)
        .current_dir(command.dir)
        .process_group(0)
        .env("TMPDIR", command.dir)
        .env("LC_ALL", "C")
        .envs(command.env.iter().copied())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Ok(prepared)
}

/// `tracing` evaluates the fields only when the log is on, so this costs nothing otherwise.
fn log_end(command: &std::process::Command, end: End, cpu: Duration, started: Instant) {
    tracing::debug!(
        command = %command_line_for_log(command),
        ?end,
        ?cpu,
        wall = ?started.elapsed(),
        "a child ended"
    );
}

/// The program and its arguments, without its environment.
fn command_line_for_log(command: &std::process::Command) -> String {
    // Each word is scrubbed before it is quoted, since quoting could change a key so that it is not recognised.
    let words: Vec<String> = std::iter::once(command.get_program())
        .chain(command.get_args())
        .map(|word| scrub_for_log(&word.to_string_lossy()))
        .collect();
    Build::quote(&words)
}
