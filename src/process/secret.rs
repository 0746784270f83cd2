//! Keys, which come from the environment and go into no child's.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Mutex;

use crate::domain::locked;

static WITHHELD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// It can't be printed by accident, since it has no `Debug` or `Display`.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// From now on no child gets the variable.
    pub fn withhold(variable: &str) {
        locked(&WITHHELD).insert(variable.to_owned());
    }

    pub fn from_env(variable: &str) -> Option<Self> {
        Self::withhold(variable);
        std::env::var(variable)
            .ok()
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
            .map(Self)
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Servers quote a key in their errors.
    pub fn scrub(&self, text: &str) -> String {
        text.replace(&self.0, "[key]")
    }

    /// Where the end of `text` could be the start of the key, with more to come, this is `text` without that.
    pub fn hold_back<'t>(&self, text: &'t str) -> &'t str {
        let starts = (1..self.0.len()).rev().filter_map(|end| self.0.get(..end));
        starts
            .filter_map(|start| text.strip_suffix(start))
            .next()
            .unwrap_or(text)
    }
}

pub(super) fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    locked(&WITHHELD)
        .iter()
        .for_each(|name| _ = command.env_remove(name));
    command
}
