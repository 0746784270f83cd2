//! Children and temporary folders that must not outlive this process, however it ends.
//!
//! A second process, the janitor, hears of each through a pipe. When the pipe closes, as it does
//! even after `kill -9`, the janitor removes what is still listed.

use std::collections::BTreeSet;
use std::io::{BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::{Mutex, MutexGuard};

use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use crate::domain::locked;

/// Groups sort first, so that nothing still writes to a folder when it is removed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Leftover {
    Group(i32),
    Folder(PathBuf),
}

struct Register {
    listed: BTreeSet<Leftover>,
    janitor: Option<Child>,
}

static REGISTER: Mutex<Register> = Mutex::new(Register {
    listed: BTreeSet::new(),
    janitor: None,
});

fn register() -> MutexGuard<'static, Register> {
    locked(&REGISTER)
}

impl Register {
    fn note(&mut self, present: bool, leftover: &Leftover) {
        match present {
            true => self.listed.insert(leftover.clone()),
            false => self.listed.remove(leftover),
        };
        let pipe = self
            .janitor
            .as_mut()
            .and_then(|janitor| janitor.stdin.as_mut());
        if let (Some(pipe), Ok(line)) = (pipe, serde_json::to_string(&(present, leftover))) {
            // Without its janitor this process still cleans up after itself.
            let _ = pipe.write_all((line + "\n").as_bytes());
        }
    }
}

pub(super) fn add(leftover: &Leftover) {
    register().note(true, leftover);
}

pub(super) fn remove(leftover: &Leftover) {
    register().note(false, leftover);
}

/// Starts this program again with `subcommand`, which must lead to [`janitor`].
pub fn start_janitor(subcommand: &str) -> std::io::Result<()> {
    let mut janitor = super::secret::command(std::env::current_exe()?);
    janitor
        .arg(subcommand)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    register().janitor = Some(janitor.spawn()?);
    Ok(())
}

/// The janitor's whole life.
pub fn janitor() {
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        if let Ok((present, leftover)) = serde_json::from_str(&line) {
            register().note(present, &leftover);
        }
    }
    clean_up();
}

/// Kills every child and removes every temporary folder.
pub fn clean_up() {
    let mut register = register();
    for leftover in register.listed.clone() {
        match &leftover {
            Leftover::Group(group) => {
                let _ = Pid::from_raw(*group)
                    .map(|group| rustix::process::kill_process_group(group, Signal::KILL));
            }
            Leftover::Folder(folder) => super::scratch::remove(folder),
        }
        register.note(false, &leftover);
    }
}
