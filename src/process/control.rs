use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};

static CTRL_C: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static ENDED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static TERMINAL_LENT: AtomicBool = AtomicBool::new(false);

/// From now on Ctrl-C, a closed terminal and `kill` cancel all work, and children dump no core.
pub fn watch_signals() -> std::io::Result<()> {
    // A scheduler warns of the end with a user's signal.
    let ending = [SIGTERM, SIGHUP, SIGUSR1, SIGUSR2].map(|signal| (signal, &ENDED));
    for (signal, flag) in [(SIGINT, &CTRL_C), (SIGQUIT, &CTRL_C)]
        .into_iter()
        .chain(ending)
    {
        signal_hook::flag::register(signal, Arc::clone(flag))?;
    }
    // A limit on file size then shows as an error from `write`, like a full disk.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    let none = rustix::process::Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    Ok(rustix::process::setrlimit(
        rustix::process::Resource::Core,
        none,
    )?)
}

pub fn interrupted() -> bool {
    ENDED.load(Relaxed) || (CTRL_C.load(Relaxed) && !TERMINAL_LENT.load(Relaxed))
}

/// What Ctrl-Z does on a terminal that is not in raw mode. It returns when the shell lets this process go on.
pub fn suspend() -> std::io::Result<()> {
    Ok(rustix::process::kill_current_process_group(
        rustix::process::Signal::TSTP,
    )?)
}

/// While another program has the terminal, Ctrl-C is meant for that one.
pub(super) fn without_interrupt<T>(work: impl FnOnce() -> T) -> T {
    TERMINAL_LENT.store(true, Relaxed);
    let result = work();
    CTRL_C.store(false, Relaxed);
    TERMINAL_LENT.store(false, Relaxed);
    result
}

#[derive(Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// A handle on a piece of work: it cancels and pauses it, and counts its children's CPU time.
#[derive(Debug, Clone, Default)]
pub struct Control(Arc<State>);

#[derive(Debug, Default)]
struct State {
    parent: Option<Control>,
    cancelled: AtomicBool,
    paused: AtomicBool,
    cpu_micros: AtomicU64,
    progress: Mutex<String>,
}

impl Control {
    /// A part of this work, with a CPU count of its own.
    pub fn child(&self) -> Self {
        Self(Arc::new(State {
            parent: Some(self.clone()),
            ..State::default()
        }))
    }

    fn lineage(&self) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&*self.0), |state| {
            state.parent.as_ref().map(|parent| &*parent.0)
        })
    }

    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        interrupted() || self.lineage().any(|state| state.cancelled.load(Relaxed))
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() {
            Err(Cancelled)
        } else {
            Ok(())
        }
    }

    /// While paused, running children finish and no new one starts.
    pub fn pause(&self, paused: bool) {
        self.0.paused.store(paused, Relaxed);
    }

    /// Waits out a pause.
    pub fn proceed(&self) -> Result<(), Cancelled> {
        while !self.is_cancelled() && self.lineage().any(|state| state.paused.load(Relaxed)) {
            std::thread::sleep(Duration::from_millis(200));
        }
        self.check()
    }

    pub fn sleep(&self, time: Duration) -> Result<(), Cancelled> {
        let start = std::time::Instant::now();
        while start.elapsed() < time && !self.is_cancelled() {
            std::thread::sleep(super::TICK);
        }
        self.check()
    }

    pub(super) fn charge(&self, cpu: Duration) {
        for state in self.lineage() {
            state.cpu_micros.fetch_add(cpu.as_micros() as u64, Relaxed);
        }
    }

    /// The CPU time of the children that have ended.
    pub fn cpu(&self) -> Duration {
        Duration::from_micros(self.0.cpu_micros.load(Relaxed))
    }

    /// Says how far the work has come, to whoever watches it.
    pub fn report(&self, progress: impl Into<String>) {
        if let Ok(mut slot) = self.0.progress.lock() {
            *slot = progress.into();
        }
    }

    pub fn progress(&self) -> String {
        self.0
            .progress
            .lock()
            .map(|slot| slot.clone())
            .unwrap_or_default()
    }
}

/// Does `work`, and beside it calls `tick` at each interval until that ends.
pub fn ticking<T>(every: Duration, tick: impl Fn() + Send, work: impl FnOnce() -> T) -> T {
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(every) == Err(mpsc::RecvTimeoutError::Timeout) {
                tick();
            }
        });
        let _running = running;
        work()
    })
}
