//! Opens the dialog that compares the generators, and keeps it up to date.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::jobs::NO_LABEL;
use super::{App, Dialog, Scroll, Slot};
use crate::commands::{Env, stats};
use crate::report::stats::Stats;

const READ_EVERY: Duration = Duration::from_secs(2);

impl App {
    pub(super) fn open_stats(&mut self) {
        self.spawn(Slot::Stats, "reading", read_stats, |app, stats| {
            if stats.rows.is_empty() {
                return app.refuse("no generator has written a program yet");
            }
            app.dialog = Some(Dialog::Stats {
                stats,
                read_at: Instant::now(),
                scroll: Scroll::default(),
            });
        });
    }

    /// Reads the figures again, if the dialog is open and they are old.
    pub(super) fn refresh_stats(&mut self) {
        let Some(Dialog::Stats { read_at, .. }) = &self.dialog else {
            return;
        };
        if read_at.elapsed() < READ_EVERY || self.jobs.is_busy(Slot::Stats) {
            return;
        }

        self.spawn(Slot::Stats, NO_LABEL, read_stats, |app, latest| {
            if let Some(Dialog::Stats { stats, read_at, .. }) = &mut app.dialog {
                *stats = latest;
                *read_at = Instant::now();
            }
        });
    }
}

fn read_stats(env: &Env) -> Result<Stats> {
    stats::stats(&env.workspace)
}
