//! Follows one child from its start to its end, and leaves nothing of it running.

use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::{Pid, Resource, Signal, WaitId, WaitIdOptions};

use super::leftovers::{self, Leftover};
use super::limits::hard_limit;
use super::streams::Streams;
use super::watch::Watch;
use super::{CANCEL_CHECK_INTERVAL, Command, Control, End, Finished, Limit, Limits, usage};
use crate::domain::Hint;

/// A child that has closed its pipes is usually about to exit, so the first wait for that is short.
const FIRST_WAIT_FOR_EXIT: Duration = Duration::from_micros(40);

/// How long to wait for a `SIGTERM` of our own, after a child has died of one.
const WAIT_FOR_OWN_SIGTERM: Duration = Duration::from_millis(200);

/// Starts `prepared`, which was made from `command`, and waits until it ends or passes a limit.
pub(super) fn supervise(
    mut prepared: std::process::Command,
    command: &Command,
    control: &Control,
) -> Result<Finished> {
    control.proceed()?;

    let started = Instant::now();
    let mut running = Running::start(&mut prepared, command.limits)?;
    let passed_limit = running.wait(control);
    let finished = running.finish(passed_limit);

    control.charge(finished.cpu);
    super::log_end(&prepared, finished.end, finished.cpu, started);

    // Slurm ends a job by signalling each of its processes in turn. A compiler that got the signal before us has not
    // crashed, so our own signal is given time to arrive and cancel the work.
    if finished.end == End::Signalled(libc::SIGTERM) {
        std::thread::sleep(WAIT_FOR_OWN_SIGTERM);
    }
    control.check()?;
    Ok(finished)
}

/// A child that has started and is not reaped yet.
pub(super) struct Running {
    /// The id of the child, and also that of its process group.
    pid: Pid,
    streams: Streams,
    watch: Watch,
    output_limit: usize,
}

impl Running {
    pub fn start(prepared: &mut std::process::Command, limits: Limits) -> Result<Self> {
        let spawned = prepared.spawn();
        let mut child = spawned.hint(
            || format!("can't start `{}`", prepared.get_program().display()),
            "check its name; `bloathound doctor` lists what is installed",
        )?;

        let pid = Pid::from_child(&child);
        leftovers::add(Leftover::Group(pid.as_raw_pid()));

        // This fails only if the child has gone already.
        let _ = rustix::process::prlimit(Some(pid), Resource::Fsize, hard_limit(limits.file));

        Ok(Self {
            pid,
            streams: Streams::take_from(&mut child),
            watch: Watch::new(pid, limits),
            output_limit: limits.output,
        })
    }

    /// Collects output for up to `time`. Says whether the child then still runs within its limits.
    pub fn goes_on_for(&mut self, time: Duration) -> bool {
        self.streams.read(time);

        self.streams.has_open_pipe()
            && !self.has_printed_too_much()
            && !self.has_exited()
            && self.watch.passed_limit().is_none()
    }

    /// What the child has printed since this was last asked.
    pub fn take_output(&mut self) -> Vec<u8> {
        self.read_remaining_output();

        let (stdout, stderr) = self.streams.take_stdout_and_stderr();
        [stderr, stdout].concat()
    }

    /// Collects output until the child exits, passes a limit or is cancelled. Returns the limit that it passed.
    fn wait(&mut self, control: &Control) -> Option<Limit> {
        let mut wait_for_exit = FIRST_WAIT_FOR_EXIT;
        loop {
            let had_open_pipe = self.streams.has_open_pipe();
            let is_quiet = !self.streams.read(CANCEL_CHECK_INTERVAL);

            if self.has_printed_too_much() {
                return Some(Limit::Output);
            }
            if control.is_cancelled() || (is_quiet && self.has_exited()) {
                return None;
            }
            if let Some(limit) = self.watch.passed_limit() {
                return Some(limit);
            }

            // With no pipe to wait on, `read` returns at once, and this loop would spin.
            if !had_open_pipe {
                std::thread::sleep(wait_for_exit);
                wait_for_exit = (wait_for_exit * 2).min(CANCEL_CHECK_INTERVAL);
            }
        }
    }

    /// Kills whatever is left of the process group, and reaps the child.
    pub fn finish(mut self, passed_limit: Option<Limit>) -> Finished {
        // The child is not reaped yet, so the number of its group can't have gone to anyone else.
        let _ = rustix::process::kill_process_group(self.pid, Signal::KILL);
        if passed_limit.is_none() {
            self.read_remaining_output();
        }
        leftovers::remove(Leftover::Group(self.pid.as_raw_pid()));

        let (own_end, reaped_cpu) = usage::reap(self.pid);
        let (stdout, stderr) = self.streams.take_stdout_and_stderr();
        Finished {
            end: passed_limit.map_or(own_end, End::Stopped),
            stdout,
            stderr,
            // Only the watch has seen the time of processes that the child did not wait for.
            cpu: reaped_cpu.max(self.watch.cpu()),
        }
    }

    fn read_remaining_output(&mut self) {
        while !self.has_printed_too_much() {
            if !self.streams.read(Duration::ZERO) {
                break;
            }
        }
    }

    fn has_printed_too_much(&self) -> bool {
        self.streams.bytes_read() > self.output_limit
    }

    /// Asks without waiting, and without reaping the child.
    fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = rustix::process::waitid(WaitId::Pid(self.pid), options);
        let is_running = matches!(status, Ok(None));
        !is_running
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::{Cancelled, Scratch, run};

    const LIMITS: Limits = Limits {
        cpu: Duration::from_secs(30),
        idle: Duration::from_secs(30),
        memory: 1 << 30,
        output: 1 << 20,
        file: 1 << 20,
    };

    fn try_shell(script: &str, limits: Limits, control: &Control) -> Result<Finished> {
        let scratch = Scratch::new().unwrap();
        let command = Command {
            argv: ["sh", "-c", script].map(String::from).to_vec(),
            env: Vec::new(),
            dir: scratch.path(),
            limits,
        };
        run(&command, control)
    }

    fn shell(script: &str) -> Finished {
        try_shell(script, LIMITS, &Control::default()).unwrap()
    }

    #[test]
    fn output_and_status_are_values() {
        let finished = shell("echo out; echo err >&2; exit 3");
        assert_eq!(finished.end, End::Exited(3));
        assert_eq!(finished.stdout, b"out\n");
        assert_eq!(finished.stderr, b"err\n");

        assert_eq!(shell("kill -SEGV $$").end, End::Signalled(11));
    }

    #[test]
    fn output_in_many_small_pieces_comes_whole() {
        let finished = shell("for i in $(seq 20000); do echo $i; echo $i >&2; done");

        let expected: String = (1..=20000).map(|number| format!("{number}\n")).collect();
        assert!(finished.stdout == expected.as_bytes());
        assert!(finished.stderr == expected.as_bytes());
    }

    #[test]
    fn each_limit_holds_for_grandchildren() {
        let cases = [
            (Limit::Cpu, "sh -c 'while :; do :; done'; true"),
            (Limit::Idle, "exec >&- 2>&-; sleep 100; true"),
            (Limit::Memory, "tail /dev/zero; true"),
            (Limit::Output, "yes; true"),
        ];
        for (limit, script) in cases {
            let mut limits = LIMITS;
            match limit {
                Limit::Cpu => limits.cpu = Duration::from_millis(400),
                Limit::Idle => limits.idle = Duration::from_millis(400),
                Limit::Memory => limits.memory = 50 << 20,
                Limit::Output => limits.output = 1 << 20,
            }

            let finished = try_shell(script, limits, &Control::default()).unwrap();
            assert_eq!(finished.end, End::Stopped(limit), "{script}");
        }
    }

    #[test]
    fn what_a_child_leaves_running_is_killed() {
        let finished = shell("sleep 100 & echo $!");
        let sleeper: i32 = finished.text().trim().parse().unwrap();

        let is_dead = || {
            let stat = procfs::process::Process::new(sleeper).and_then(|process| process.stat());
            let is_alive = stat.is_ok_and(|stat| stat.state != 'Z');
            !is_alive
        };
        let has_died = (0..500).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            is_dead()
        });
        assert!(has_died);
    }

    #[test]
    fn cancelling_stops_a_child() {
        let control = Control::default();
        let error = std::thread::scope(|scope| {
            let child = scope.spawn(|| try_shell("sleep 100", LIMITS, &control.child()));
            control.cancel();
            child.join().unwrap().unwrap_err()
        });
        assert!(error.is::<Cancelled>());
    }
}
