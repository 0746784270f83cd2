//! A user of bloathound: a folder of their own, with a space in its name.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_bloathound");

/// How long a test waits for anything before it fails.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// A temporary folder that is the home and the working folder of each command run in it.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("a home ").tempdir();
        let home = Self(folder.unwrap());
        fs::create_dir(home.path("tmp")).unwrap();
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Copies a file of `tests/cases` here.
    pub fn take_case(&self, name: &str) {
        let case = format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"));
        self.write(name, fs::read(case).unwrap());
    }

    /// Writes a shell script that can be run.
    ///
    /// `cp` makes the file, because one that this process had open while another thread forked
    /// could not be run.
    pub fn script(&self, name: &str, body: &str) {
        let script = self.path(name);
        fs::create_dir_all(script.parent().unwrap()).unwrap();
        self.write("draft", format!("#!/bin/sh\n{body}\n"));

        let mut copy = Command::new("cp");
        copy.arg(self.path("draft")).arg(&script);
        assert!(copy.status().unwrap().success());

        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The variables that keep a command's files within this folder.
    pub fn env(&self) -> [(&'static str, PathBuf); 5] {
        [
            ("HOME", self.path("")),
            ("XDG_DATA_HOME", self.path("data")),
            ("XDG_CONFIG_HOME", self.path("config")),
            ("XDG_CACHE_HOME", self.path(".cache")),
            ("TMPDIR", self.path("tmp")),
        ]
    }

    /// A value for `PATH` in which the programs in `folder` hide those of the system.
    pub fn search_path(&self, folder: &str) -> String {
        let system = std::env::var("PATH").unwrap();
        format!("{}:{system}", self.path(folder).display())
    }

    /// Runs a shell command here, which must succeed.
    pub fn shell(&self, line: &str) -> Ran {
        let done = ran(Command::new("sh")
            .args(["-c", line])
            .current_dir(self.path(""))
            .envs(self.env()));
        assert_eq!(done.code, 0, "{line}\n{}{}", done.out, done.err);
        done
    }

    /// Prepares bloathound with the arguments in `line`, which is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.path(""))
            .envs(self.env());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        ran(&mut self.command(line))
    }

    pub fn json(&self, line: &str) -> Ran {
        self.run(&format!("--json {line}"))
    }

    /// Waits until no temporary file is left, and no process that works in one.
    pub fn assert_tidy(&self) {
        let tmp = self.path("tmp");
        eventually("all is tidy", || is_empty(&tmp) && !has_process_in(&tmp));
    }
}

/// The exit status and the output of a command that has ended.
pub struct Ran {
    /// It is -1 if a signal ended the command.
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    /// Each line of the output, as JSON.
    pub fn rows(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
            .collect()
    }

    pub fn last(&self) -> Value {
        self.rows()
            .pop()
            .unwrap_or_else(|| panic!("no output: {}", self.err))
    }

    /// The `id` of the last row, such as that of the finding that `check --save` has stored.
    pub fn id(&self) -> String {
        self.last()["id"].as_str().unwrap().to_owned()
    }
}

/// Runs a command to its end.
pub fn ran(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    Ran {
        code: output.status.code().unwrap_or(-1),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

/// Sends a child the signal of Ctrl-C.
pub fn interrupt(child: &Child) {
    kill_process(Pid::from_child(child), Signal::INT).unwrap();
}

/// Waits until `holds` is true, and fails with the words `what` if that takes too long.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
    const LONGEST_PAUSE: Duration = Duration::from_secs(1);

    let start = Instant::now();
    while !holds() {
        let waited = start.elapsed();
        assert!(waited < PATIENCE, "gave up waiting until {what}");

        // The pauses grow, so that looking does not starve the workers, which run at low priority.
        std::thread::sleep((waited / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().next().is_none()
}

/// Whether the working folder of any process is within `folder`.
fn has_process_in(folder: &Path) -> bool {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    processes
        .filter_map(|process| fs::read_link(process.path().join("cwd")).ok())
        .any(|working_folder| working_folder.starts_with(folder))
}
