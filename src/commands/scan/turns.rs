//! Shares a scan's time out, so that slow work never keeps the rest waiting.
//!
//! Each piece of work gets a turn. One that runs out of it goes to the back of the queue, and its
//! next turn is twice as long. The workspace remembers that, so the next scan starts with what has
//! had no turn yet.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::cache::Cache;
use crate::commands::Env;
use crate::process::{self, Cancelled};
use crate::store::Key;

const SHORTEST_TURN: Duration = Duration::from_secs(2);

pub(super) struct Turns<'a> {
    pub env: &'a Env,
    pub cache: &'a Cache,
    /// No turn starts after this.
    pub last_start: Instant,
    /// All work is cancelled at this time.
    pub deadline: Instant,
    pub first_turn: Duration,
}

impl Turns<'_> {
    pub fn is_over(&self) -> bool {
        Instant::now() >= self.last_start
    }

    /// By the name of a piece of work, how many turns it has run out of.
    pub fn overruns(&self) -> Result<BTreeMap<String, u32>> {
        Ok(self.cache.store().get(Key::OVERRUNS)?.unwrap_or_default())
    }

    /// Gives `work` a turn, if there is time left. Says whether it came to its end.
    pub fn take(&self, name: &str, work: impl FnOnce(&Env) -> Result<()>) -> Result<bool> {
        if self.is_over() {
            return Ok(false);
        }

        let overruns = self.overruns()?.get(name).copied().unwrap_or(0);
        let first_turn = self.first_turn.max(SHORTEST_TURN);
        let turn = first_turn.saturating_mul(2_u32.saturating_pow(overruns));
        let has_ended = self.within(turn, work)?;

        if !has_ended {
            self.update_overruns(|all| {
                all.insert(name.to_owned(), overruns.saturating_add(1));
            })?;
        } else if overruns > 0 {
            self.update_overruns(|all| {
                all.remove(name);
            })?;
        }
        Ok(has_ended)
    }

    fn update_overruns(&self, change: impl Fn(&mut BTreeMap<String, u32>)) -> Result<()> {
        let store = self.cache.store();
        store.write(|writer| writer.update(Key::OVERRUNS, &change))
    }

    /// Cancels `work` after `time`, or at the deadline. Says whether it came to its end.
    pub fn within(&self, time: Duration, work: impl FnOnce(&Env) -> Result<()>) -> Result<bool> {
        let time = time.min(self.deadline.saturating_duration_since(Instant::now()));
        within(self.env, time, work)
    }
}

/// Cancels `work` after `time`. Says whether it came to its end.
pub(super) fn within(
    env: &Env,
    time: Duration,
    work: impl FnOnce(&Env) -> Result<()>,
) -> Result<bool> {
    if time.is_zero() {
        return Ok(false);
    }

    let timed = env.under(env.lab.control.child());
    match process::ticking(time, || timed.lab.control.cancel(), || work(&timed)) {
        Ok(()) => Ok(true),
        Err(error) if error.is::<Cancelled>() => {
            // The whole scan may have been cancelled, and not only this turn.
            env.lab.control.check()?;
            Ok(false)
        }
        Err(error) => Err(error),
    }
}
