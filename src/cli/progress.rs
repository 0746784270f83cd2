//! The line that shows how far a command has come.

use std::time::Duration;

use indicatif::ProgressBar;

use crate::commands::Env;
use crate::process;

const REDRAW_EVERY: Duration = Duration::from_millis(100);

/// Runs `work`, and meanwhile shows on a terminal what it reports of its progress.
pub fn with_progress<T>(env: &Env, label: &str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner();
    let redraw = || spinner.set_message(format!("{label}: {}", env.lab.control.progress()));

    let result = process::ticking(REDRAW_EVERY, redraw, work);
    spinner.finish_and_clear();
    result
}
