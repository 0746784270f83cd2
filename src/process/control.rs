//! Lets one thread cancel, pause and follow the work of another.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{CANCEL_CHECK_INTERVAL, interrupted};

/// How often paused work checks whether it may go on.
const PAUSE_CHECK_INTERVAL: Duration = Duration::from_millis(200);

/// A handle on a piece of work. It cancels and pauses the work, and counts the CPU time of its child processes.
///
/// Handles form a tree. Cancelling and pausing reach down to every part of the work, and CPU time adds up to the top.
#[derive(Debug, Clone, Default)]
pub struct Control(Arc<State>);

#[derive(Debug, Default)]
struct State {
    parent: Option<Control>,
    is_cancelled: AtomicBool,
    is_paused: AtomicBool,
    cpu_micros: AtomicU64,
    progress: Mutex<String>,
}

/// The error of work that was cancelled before it was done.
#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

impl Control {
    /// A handle on a part of this work, with a CPU count of its own.
    pub fn child(&self) -> Self {
        Self(Arc::new(State {
            parent: Some(self.clone()),
            ..State::default()
        }))
    }

    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        let mut states = self.self_and_ancestors();
        interrupted() || states.any(|state| state.is_cancelled.load(Relaxed))
    }

    /// Fails if the work is cancelled.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() {
            Err(Cancelled)
        } else {
            Ok(())
        }
    }

    /// While the work is paused, its running children finish and no new one starts.
    pub fn pause(&self, paused: bool) {
        self.0.is_paused.store(paused, Relaxed);
    }

    /// Waits for as long as the work is paused, and fails if it is cancelled.
    pub fn proceed(&self) -> Result<(), Cancelled> {
        while self.is_paused() && !self.is_cancelled() {
            std::thread::sleep(PAUSE_CHECK_INTERVAL);
        }
        self.check()
    }

    /// Sleeps for `time`, but fails as soon as the work is cancelled.
    pub fn sleep(&self, time: Duration) -> Result<(), Cancelled> {
        let started = Instant::now();
        while started.elapsed() < time && !self.is_cancelled() {
            std::thread::sleep(CANCEL_CHECK_INTERVAL);
        }
        self.check()
    }

    /// The CPU time of the child processes that have ended.
    pub fn cpu(&self) -> Duration {
        Duration::from_micros(self.0.cpu_micros.load(Relaxed))
    }

    /// Says how far the work has come, to whoever watches it.
    pub fn report(&self, progress: impl Into<String>) {
        *self.0.progress.lock() = progress.into();
    }

    /// What the work last reported.
    pub fn progress(&self) -> String {
        self.0.progress.lock().clone()
    }

    /// Adds the CPU time of a child process to this work, and to all that it is a part of.
    pub(super) fn charge(&self, cpu: Duration) {
        for state in self.self_and_ancestors() {
            state.cpu_micros.fetch_add(cpu.as_micros() as u64, Relaxed);
        }
    }

    fn is_paused(&self) -> bool {
        self.self_and_ancestors()
            .any(|state| state.is_paused.load(Relaxed))
    }

    fn self_and_ancestors(&self) -> impl Iterator<Item = &State> {
        let controls = std::iter::successors(Some(self), |control| control.0.parent.as_ref());
        controls.map(|control| control.0.as_ref())
    }
}

/// Does `work`, and until that ends calls `tick` on another thread at each `interval`.
pub fn ticking<T>(interval: Duration, tick: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
    // Nothing is ever sent. The ticking thread wakes and ends when the sender is dropped, even by a panic in `work`.
    let (sender, receiver) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while receiver.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        });

        let _dropped_after_work = sender;
        work()
    })
}
