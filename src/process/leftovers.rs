//! Lists the children and temporary folders that must not outlive this process, however it ends.
//!
//! A second process, the janitor, keeps a copy of the list, and hears of each change through a pipe. When the pipe
//! closes, as it does even after `kill -9`, the janitor removes what is still listed.

use std::collections::BTreeSet;
use std::io::{BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal};
use serde::{Deserialize, Serialize};

use super::{scratch, secret};

/// Something to get rid of. Groups sort first, so that nothing still writes to a folder when it is removed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Leftover {
    /// A process group, by its id.
    Group(i32),
    Folder(PathBuf),
}

/// A change to the list. Each goes to the janitor as one line of JSON.
#[derive(Serialize, Deserialize)]
enum Change {
    Add(Leftover),
    Remove(Leftover),
}

struct List {
    leftovers: BTreeSet<Leftover>,
    janitor: Option<Child>,
}

static LIST: Mutex<List> = Mutex::new(List {
    leftovers: BTreeSet::new(),
    janitor: None,
});

pub(super) fn add(leftover: Leftover) {
    LIST.lock().apply(Change::Add(leftover));
}

/// Takes `leftover` off the list, once its owner has got rid of it.
pub(super) fn remove(leftover: Leftover) {
    LIST.lock().apply(Change::Remove(leftover));
}

/// Kills every child and removes every temporary folder.
pub fn clean_up() {
    let mut list = LIST.lock();
    for leftover in list.leftovers.clone() {
        leftover.destroy();
        list.apply(Change::Remove(leftover));
    }
}

/// Starts this program again with `subcommand`, which must lead to [`janitor`].
pub fn start_janitor(subcommand: &str) -> std::io::Result<()> {
    let janitor = secret::command_without_keys(std::env::current_exe()?)
        .arg(subcommand)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    LIST.lock().janitor = Some(janitor);
    Ok(())
}

/// The janitor's main function. It follows the changes on its standard input until that closes, and then cleans up.
pub fn janitor() {
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        if let Ok(change) = serde_json::from_str(&line) {
            LIST.lock().apply(change);
        }
    }
    clean_up();
}

impl List {
    fn apply(&mut self, change: Change) {
        self.tell_janitor(&change);
        match change {
            Change::Add(leftover) => self.leftovers.insert(leftover),
            Change::Remove(leftover) => self.leftovers.remove(&leftover),
        };
    }

    /// A failure is ignored, since this process still cleans up after itself without its janitor.
    fn tell_janitor(&mut self, change: &Change) {
        if let Some(janitor) = &mut self.janitor
            && let Some(pipe) = &mut janitor.stdin
            && let Ok(json) = serde_json::to_string(change)
        {
            let line = json + "\n";
            let _ = pipe.write_all(line.as_bytes());
        }
    }
}

impl Leftover {
    fn destroy(&self) {
        match self {
            Self::Group(id) => {
                if let Some(group) = Pid::from_raw(*id) {
                    let _ = rustix::process::kill_process_group(group, Signal::KILL);
                }
            }
            Self::Folder(folder) => scratch::remove_folder(folder),
        }
    }
}
