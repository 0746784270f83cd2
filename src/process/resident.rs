//! A child that works through a list of input files, and is given each only when there is one.
//!
//! The files are named pipes. The child waits as it opens one, so it starts once and serves many
//! inputs, with no change to its program. That it opens the next shows that it is done with the last.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::fs::{CWD, Mode, OFlags};

use super::supervise::Running;
use super::{Command, Control, prepare};

/// How often it is asked whether the child has opened its next input.
const ASK_INTERVAL: Duration = Duration::from_millis(1);

/// The child is killed when this is dropped, and only then does its CPU time count. Its limits hold
/// for all its inputs together.
pub struct Resident {
    /// `None` only while this is being dropped.
    running: Option<Running>,
    /// The inputs that the child has yet to open.
    inputs: VecDeque<PathBuf>,
    /// The input that it has opened, and waits to read.
    awaited: Option<File>,
    prepared: std::process::Command,
    started: Instant,
    control: Control,
}

impl Resident {
    /// Starts `command` with `inputs` after its arguments. They are names in its folder.
    pub fn start(command: &Command, inputs: &[String], control: &Control) -> Result<Self> {
        control.proceed()?;

        let paths: VecDeque<PathBuf> = inputs.iter().map(|name| command.dir.join(name)).collect();
        for path in &paths {
            rustix::fs::mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
        }

        let mut prepared = prepare(command)?;
        prepared.args(inputs);
        let mut resident = Self {
            started: Instant::now(),
            running: Some(Running::start(&mut prepared, command.limits)?),
            inputs: paths,
            awaited: None,
            prepared,
            control: control.clone(),
        };
        resident.wait_until_ready()?;
        Ok(resident)
    }

    /// Whether [`Resident::feed`] can take one more. The last input only marks the end of the work.
    pub fn is_ready(&self) -> bool {
        self.awaited.is_some() && !self.inputs.is_empty()
    }

    /// Gives the child its next input, and returns what it has printed about that. `None` if it has
    /// ended or passed a limit instead.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        self.control.proceed()?;

        // Closing the pipe ends the input.
        let written = self.awaited.take().map(|mut pipe| pipe.write_all(bytes));
        if !matches!(written, Some(Ok(()))) {
            return Ok(None);
        }

        self.wait_until_ready()?;
        let running = self.running.as_mut().filter(|_| self.awaited.is_some());
        Ok(running.map(Running::take_output))
    }

    /// Waits until the child opens its next input, ends or passes a limit.
    fn wait_until_ready(&mut self) -> Result<()> {
        let (Some(running), Some(next)) = (&mut self.running, self.inputs.pop_front()) else {
            return Ok(());
        };

        while running.goes_on_for(ASK_INTERVAL) {
            self.control.check()?;

            // With these flags, a pipe opens only if it has a reader.
            let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
            if let Ok(pipe) = rustix::fs::open(&next, flags, Mode::empty()) {
                rustix::fs::fcntl_setfl(&pipe, OFlags::empty())?;
                self.awaited = Some(File::from(pipe));
                break;
            }
        }
        Ok(())
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        if let Some(running) = self.running.take() {
            let finished = running.finish(None);
            self.control.charge(finished.cpu);
            super::log_end(&self.prepared, finished.end, finished.cpu, self.started);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::{Limits, Scratch};

    const LIMITS: Limits = Limits {
        cpu: Duration::from_millis(500),
        idle: Duration::from_secs(30),
        memory: 1 << 30,
        output: 1 << 20,
        file: 1 << 20,
    };

    /// What a shell prints as it is fed `scripts`, where it has room for three.
    fn outputs(scripts: &[&str]) -> Vec<Option<String>> {
        let scratch = Scratch::new().unwrap();
        let run_each = r#"for input; do eval "$(cat $input)"; done"#;
        let command = Command {
            argv: ["sh", "-c", run_each, "sh"].map(String::from).to_vec(),
            env: Vec::new(),
            dir: scratch.path(),
            limits: LIMITS,
        };
        let inputs = ["a", "b", "c", "d"].map(String::from);
        let mut shell = Resident::start(&command, &inputs, &Control::default()).unwrap();

        let mut feed = |script: &&str| {
            let printed = shell.feed(script.as_bytes()).unwrap()?;
            Some(String::from_utf8(printed).unwrap())
        };
        scripts.iter().map(&mut feed).collect()
    }

    #[test]
    fn one_process_takes_the_inputs_in_turn_until_they_run_out() {
        let printed = outputs(&["n=7; echo one", "echo $n >&2", "true", "echo four"]);

        let expected = [Some("one\n"), Some("7\n"), Some(""), None];
        assert_eq!(printed, expected.map(|text| text.map(String::from)));
    }

    #[test]
    fn a_child_that_ends_or_hangs_gives_no_answer() {
        for script in ["exit 0", "kill -SEGV $$", "while :; do :; done"] {
            assert_eq!(outputs(&[script, "echo late"]), [None, None], "{script}");
        }
    }
}
