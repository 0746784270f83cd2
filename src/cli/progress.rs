//! The line that shows how far a command has come.

use std::time::Duration;

use indicatif::ProgressBar;

use crate::commands::Env;
use crate::process;

const REDRAW_EVERY: Duration = Duration::from_millis(100);

/// Runs `work`, and meanwhile shows on a terminal what it reports of its progress.
pub fn with_progress<T>(env: &Env, label: &str, work: impl FnOnce() -> T) -> T {
    Spinner::new(label).during(env, work)
}

/// The same, for work that prints as it goes.
pub struct Spinner<'a> {
    bar: ProgressBar,
    label: &'a str,
}

impl<'a> Spinner<'a> {
    pub fn new(label: &'a str) -> Self {
        Self {
            bar: ProgressBar::new_spinner(),
            label,
        }
    }

    pub fn during<T>(&self, env: &Env, work: impl FnOnce() -> T) -> T {
        let redraw = || {
            let progress = env.lab.control.progress();
            self.bar.set_message(format!("{}: {progress}", self.label));
        };

        let result = process::ticking(REDRAW_EVERY, redraw, work);
        self.bar.finish_and_clear();
        result
    }

    /// Takes the line away while `print` runs.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}
