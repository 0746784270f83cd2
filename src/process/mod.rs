//! The only place that starts a child.
#![allow(unsafe_code)]

mod control;
mod leftovers;
mod sandbox;
mod scratch;
mod secret;
mod usage;

use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::Result;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions};

pub use control::{Cancelled, Control, interrupted, suspend, ticking, watch_signals};
pub use leftovers::{clean_up, janitor, start_janitor};
pub use sandbox::{has_sandbox, run_confined, run_sandboxed};
pub use scratch::{Scratch, write_within};
pub use secret::Secret;
pub use usage::{lower_priority, own_cpu, thread_cpu};

use crate::domain::{Hint, Problem};
use leftovers::Leftover;
use usage::Watch;

/// How often a running child is checked for cancellation.
const TICK: Duration = Duration::from_millis(50);
/// clang writes its messages a few bytes at a time, and waking for each would be half of our own CPU time.
/// So after this many short reads, each is followed by a pause in which the pipe fills.
const SHORT_READS: u32 = 8;
const FILLING: Duration = Duration::from_millis(1);

pub struct Command<'a> {
    pub argv: Vec<String>,
    pub env: Vec<(&'a str, &'a str)>,
    /// The child's working folder and its `TMPDIR`.
    pub dir: &'a Path,
    pub limits: Limits,
}

/// Each holds for a child together with all that it starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub cpu: Duration,
    /// How long it may sleep without using any CPU time.
    pub idle: Duration,
    pub memory: u64,
    pub output: usize,
    pub file: u64,
}

/// The limit that a child passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Cpu,
    Idle,
    Memory,
    Output,
}

impl Limits {
    pub fn describe(&self, limit: Limit) -> String {
        match limit {
            Limit::Cpu => format!("used over {} s of CPU time", self.cpu.as_secs_f64()),
            Limit::Idle => format!("slept for over {} s", self.idle.as_secs_f64()),
            Limit::Memory => format!("used over {} MB of memory", self.memory >> 20),
            Limit::Output => format!("printed over {} MB", self.output >> 20),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    Stopped(Limit),
}

#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub cpu: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }

    /// All that it printed.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&[&self.stderr[..], &self.stdout].concat()).into_owned()
    }
}

/// Runs a child to its end or to a limit. It is an `Err` only if the child can't start or the work is cancelled.
pub fn run(command: &Command, control: &Control) -> Result<Finished> {
    supervise(prepare(command)?, command, control)
}

fn prepare(command: &Command) -> Result<std::process::Command> {
    let (name, arguments) = command
        .argv
        .split_first()
        .ok_or_else(|| Problem::new("the command is empty", "name a program"))?;
    // With no hook to run before `exec`, this is a `posix_spawn`, whose cost doesn't grow with our memory.
    let mut child = secret::command(name);
    child
        .args(arguments)
        .current_dir(command.dir)
        .process_group(0);
    child
        .env("TMPDIR", command.dir)
        .env("LC_ALL", "C")
        .envs(command.env.iter().copied());
    child
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Ok(child)
}

fn supervise(
    mut prepared: std::process::Command,
    command: &Command,
    control: &Control,
) -> Result<Finished> {
    control.proceed()?;
    let name = prepared.get_program().to_string_lossy().into_owned();
    let mut child = prepared.spawn().hint(
        || format!("can't start `{name}`"),
        "check its name; `bloathound doctor` lists what is installed",
    )?;
    let pid = Pid::from_child(&child);
    let group = Leftover::Group(pid.as_raw_pid());
    leftovers::add(&group);
    let limits = command.limits;
    // This fails only if the child has gone already.
    let _ = rustix::process::prlimit(
        Some(pid),
        Resource::Fsize,
        Rlimit {
            current: Some(limits.file),
            maximum: Some(limits.file),
        },
    );

    let mut watch = Watch::new(pid, limits);
    let mut streams = Streams::of(&mut child);
    let mut nap = Duration::from_micros(40);
    let stopped = loop {
        let was_open = streams.is_open();
        let quiet = !streams.read(TICK);
        if streams.len() > limits.output {
            break Some(Limit::Output);
        }
        if control.is_cancelled() || (quiet && has_exited(pid)) {
            break None;
        }
        if let Some(limit) = watch.passed() {
            break Some(limit);
        }
        if !was_open {
            std::thread::sleep(nap);
            nap = (nap * 2).min(TICK);
        }
    };
    // The child is not reaped yet, so its group's number can't have gone to anyone else.
    let _ = rustix::process::kill_process_group(pid, Signal::KILL);
    while stopped.is_none() && streams.len() <= limits.output && streams.read(Duration::ZERO) {}
    leftovers::remove(&group);
    let (end, reaped) = usage::reap(pid);
    let cpu = reaped.max(watch.cpu());
    control.charge(cpu);
    // Slurm signals each process of a job in turn. A compiler that was first has not crashed.
    if end == End::Signalled(libc::SIGTERM) {
        std::thread::sleep(4 * TICK);
    }
    control.check()?;
    let [stdout, stderr] = streams.bytes;
    Ok(Finished {
        end: stopped.map_or(end, End::Stopped),
        stdout,
        stderr,
        cpu,
    })
}

/// Runs a shell command on the user's terminal, such as their editor, with `path` as its argument.
pub fn run_interactive(shell_command: &str, path: &Path) -> Result<bool> {
    let mut shell = secret::command("sh");
    shell
        .arg("-c")
        .arg(format!("{shell_command} \"$1\""))
        .arg("sh")
        .arg(path);
    let status = control::without_interrupt(|| shell.status());
    Ok(status
        .hint(|| format!("can't start `{shell_command}`"), "set $EDITOR")?
        .success())
}

fn has_exited(pid: Pid) -> bool {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    !matches!(rustix::process::waitid(WaitId::Pid(pid), options), Ok(None))
}

/// A child's standard output and standard error.
struct Streams {
    pipes: [Option<std::fs::File>; 2],
    bytes: [Vec<u8>; 2],
    short_reads: u32,
}

impl Streams {
    fn of(child: &mut Child) -> Self {
        let pipes = [
            child.stdout.take().map(OwnedFd::from),
            child.stderr.take().map(OwnedFd::from),
        ];
        Self {
            pipes: pipes.map(|pipe| pipe.map(std::fs::File::from)),
            bytes: Default::default(),
            short_reads: 0,
        }
    }

    fn is_open(&self) -> bool {
        self.pipes.iter().any(Option::is_some)
    }

    fn len(&self) -> usize {
        self.bytes.iter().map(Vec::len).sum()
    }

    /// Waits up to `patience` for output, and says whether a pipe had any news.
    fn read(&mut self, patience: Duration) -> bool {
        let mut polled: Vec<PollFd> = self
            .pipes
            .iter()
            .flatten()
            .map(|pipe| PollFd::new(pipe, PollFlags::IN))
            .collect();
        let patience = Timespec::try_from(patience).unwrap_or_default();
        if polled.is_empty()
            || !matches!(rustix::event::poll(&mut polled, Some(&patience)), Ok(1..))
        {
            return false;
        }
        let ready: Vec<bool> = polled
            .iter()
            .map(|pipe| !pipe.revents().is_empty())
            .collect();
        let open = self
            .pipes
            .iter_mut()
            .zip(&mut self.bytes)
            .filter(|(pipe, _)| pipe.is_some());
        for ((pipe, bytes), _) in open.zip(ready).filter(|(_, ready)| *ready) {
            let mut buffer = [0; 16 << 10];
            match pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(count @ 1..)) => {
                    bytes.extend_from_slice(&buffer[..count]);
                    self.short_reads = self
                        .short_reads
                        .saturating_add(u32::from(count < buffer.len()));
                    if count < buffer.len() && self.short_reads > SHORT_READS {
                        std::thread::sleep(FILLING);
                    }
                }
                _ => *pipe = None,
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        cpu: Duration::from_secs(30),
        idle: Duration::from_secs(30),
        memory: 1 << 30,
        output: 1 << 20,
        file: 1 << 20,
    };

    fn shell(script: &str, limits: Limits, control: &Control) -> Result<Finished> {
        let scratch = Scratch::new().unwrap();
        let argv = ["sh", "-c", script].map(String::from).to_vec();
        run(
            &Command {
                argv,
                env: Vec::new(),
                dir: scratch.path(),
                limits,
            },
            control,
        )
    }

    #[test]
    fn output_and_status_are_values() {
        let finished = shell(
            "echo out; echo err >&2; exit 3",
            LIMITS,
            &Control::default(),
        )
        .unwrap();
        assert_eq!(
            (finished.end, &finished.stdout[..], &finished.stderr[..]),
            (End::Exited(3), &b"out\n"[..], &b"err\n"[..])
        );
        assert_eq!(
            shell("kill -SEGV $$", LIMITS, &Control::default())
                .unwrap()
                .end,
            End::Signalled(11)
        );
    }

    #[test]
    fn output_in_many_small_pieces_comes_whole() {
        let finished = shell(
            "for i in $(seq 20000); do echo $i; echo $i >&2; done",
            LIMITS,
            &Control::default(),
        )
        .unwrap();
        let expected: String = (1..=20000).map(|number| format!("{number}\n")).collect();
        assert!(finished.stdout == expected.as_bytes() && finished.stderr == expected.as_bytes());
    }

    #[test]
    fn each_limit_holds_for_grandchildren() {
        let brief = Duration::from_millis(400);
        let cases = [
            (
                "sh -c 'while :; do :; done'; true",
                Limits {
                    cpu: brief,
                    ..LIMITS
                },
                Limit::Cpu,
            ),
            (
                "exec >&- 2>&-; sleep 100; true",
                Limits {
                    idle: brief,
                    ..LIMITS
                },
                Limit::Idle,
            ),
            (
                "tail /dev/zero; true",
                Limits {
                    memory: 50 << 20,
                    ..LIMITS
                },
                Limit::Memory,
            ),
            ("yes; true", LIMITS, Limit::Output),
        ];
        for (script, limits, limit) in cases {
            assert_eq!(
                shell(script, limits, &Control::default()).unwrap().end,
                End::Stopped(limit),
                "{script}"
            );
        }
    }

    #[test]
    fn what_a_child_leaves_running_is_killed() {
        let finished = shell("sleep 100 & echo $!", LIMITS, &Control::default()).unwrap();
        let stat = format!("/proc/{}/stat", finished.text().trim());
        let gone = (0..500).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z"))
        });
        assert!(gone);
    }

    #[test]
    fn cancelling_stops_a_child() {
        let control = Control::default();
        let error = std::thread::scope(|scope| {
            let child = scope.spawn(|| shell("sleep 100", LIMITS, &control.child()));
            control.cancel();
            child.join().unwrap().unwrap_err()
        });
        assert!(error.is::<Cancelled>());
    }
}
