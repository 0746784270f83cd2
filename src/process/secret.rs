//! Reads API keys from the environment, and keeps them from children, from messages and from the log.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::process::Command;
use std::sync::LazyLock;

use parking_lot::Mutex;
use regex::Regex;

/// The names of the variables that hold keys.
static KEY_VARIABLES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// An API key. It can't be printed by accident, since it has no `Debug` or `Display`.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// Reads the key in `variable`, and withholds the variable. Returns `None` if it is unset or blank.
    pub fn from_env(variable: &str) -> Option<Self> {
        Self::withhold(variable);
        Self::read(variable)
    }

    /// From now on no child gets `variable`, and [`scrub_for_log`] hides its value.
    pub fn withhold(variable: &str) {
        KEY_VARIABLES.lock().insert(variable.to_owned());
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Replaces the key with `[key]` wherever it is in `text`. Servers quote keys in their errors.
    pub fn scrub(&self, text: &str) -> String {
        text.replace(&self.0, "[key]")
    }

    /// Cuts off the end of `text` if that could be the start of the key.
    ///
    /// A reply is shown while it arrives, and [`Self::scrub`] does not recognise a key of which only a part has come.
    pub fn hold_back<'t>(&self, text: &'t str) -> &'t str {
        let longest_first = (1..self.0.len()).rev();
        longest_first
            .filter_map(|length| self.0.get(..length))
            .find_map(|start_of_key| text.strip_suffix(start_of_key))
            .unwrap_or(text)
    }

    fn read(variable: &str) -> Option<Self> {
        let value = std::env::var(variable).ok()?;
        let key = value.trim();
        (!key.is_empty()).then(|| Self(key.to_owned()))
    }
}

/// Makes `text` fit for the log. It hides the value of every withheld variable, and the parts of a URL in which
/// people put other credentials.
pub fn scrub_for_log(text: &str) -> String {
    let mut keys: Vec<Secret> = KEY_VARIABLES
        .lock()
        .iter()
        .filter_map(|variable| Secret::read(variable))
        .collect();
    // If one key were part of another and went first, the rest of the longer one would stay in view.
    keys.sort_by_key(|key| std::cmp::Reverse(key.0.len()));

    let mut scrubbed = text.to_owned();
    for key in keys {
        scrubbed = key.scrub(&scrubbed);
    }
    without_userinfo_and_query(&scrubbed)
}

/// Turns each URL like `https://me:password@host/path?token=1` into `https://host/path`.
fn without_userinfo_and_query(text: &str) -> String {
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x) :// (?<userinfo>[^/\s]*@)? (?<host_and_path>[^?\s]*) (?<query>\?\S*)?";
        Regex::new(pattern).expect("a fixed pattern")
    });
    URL.replace_all(text, "://$host_and_path").into_owned()
}

/// A command whose child inherits no withheld variable. Every child is started from one of these.
pub(super) fn command_without_keys(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for variable in KEY_VARIABLES.lock().iter() {
        command.env_remove(variable);
    }
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_is_still_arriving_is_held_back() {
        let key = Secret("sk-123".to_owned());
        assert_eq!(key.hold_back("it is sk-1"), "it is ");
        assert_eq!(key.hold_back("it is sk-2"), "it is sk-2");
    }

    #[test]
    fn the_log_gets_no_key() {
        // Cargo sets this variable for every test, and setting one here would race with other tests.
        let key = Secret::from_env("CARGO_PKG_DESCRIPTION").unwrap();
        let argument = format!("-DKEY={}", key.reveal());
        assert_eq!(scrub_for_log(&argument), "-DKEY=[key]");
    }

    #[test]
    fn the_log_gets_no_userinfo_or_query() {
        assert_eq!(
            scrub_for_log("get https://me:p@ss@host/a@b?token=1 and http://other/v1"),
            "get https://host/a@b and http://other/v1"
        );
    }
}
