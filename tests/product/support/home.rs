//! A user of bloathound: a folder of their own, with a space in its name.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_bloathound");

pub struct Home(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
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
}

impl Home {
    pub fn new() -> Self {
        let home = Self(
            tempfile::Builder::new()
                .prefix("a home ")
                .tempdir()
                .unwrap(),
        );
        std::fs::create_dir(home.path("tmp")).unwrap();
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    /// Copies a file of `tests/cases` here.
    pub fn take_case(&self, name: &str) {
        self.write(
            name,
            std::fs::read(format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
        );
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

    /// Another process writes it, since a file that this one had open while it forked could not be run.
    pub fn script(&self, name: &str, body: &str) {
        self.write("draft", format!("#!/bin/sh\n{body}\n"));
        assert!(
            Command::new("cp")
                .arg(self.path("draft"))
                .arg(self.path(name))
                .status()
                .unwrap()
                .success()
        );
        std::fs::set_permissions(self.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn env(&self) -> [(&'static str, PathBuf); 4] {
        [
            ("HOME", self.path("")),
            ("XDG_DATA_HOME", self.path("data")),
            ("XDG_CONFIG_HOME", self.path("config")),
            ("TMPDIR", self.path("tmp")),
        ]
    }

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
        let works_there = |process: std::fs::DirEntry| {
            std::fs::read_link(process.path().join("cwd")).is_ok_and(|dir| dir.starts_with(&tmp))
        };
        eventually("all is tidy", || {
            is_empty(&tmp)
                && !std::fs::read_dir("/proc")
                    .unwrap()
                    .flatten()
                    .any(works_there)
        });
    }
}

pub fn ran(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code().unwrap_or(-1),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

fn is_empty(folder: &Path) -> bool {
    std::fs::read_dir(folder).unwrap().next().is_none()
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(300),
            "gave up waiting until {what}"
        );
        // Looking must not starve the workers, which run at low priority.
        std::thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(20), Duration::from_secs(1)),
        );
    }
}
