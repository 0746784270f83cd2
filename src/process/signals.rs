//! Turns the signals that ask this process to stop into a flag that all work checks.
//!
//! The handlers only set atomic flags. They take no lock and allocate nothing, since neither is safe in a handler.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use rustix::process::{Resource, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};

use super::limits::hard_limit;

/// Whether the user has pressed Ctrl-C or Ctrl-\.
static KEYBOARD_INTERRUPT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Whether the terminal has closed, or another process has asked this one to end.
static ASKED_TO_END: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Whether another program, such as the user's editor, has the terminal.
static TERMINAL_IS_LENT: AtomicBool = AtomicBool::new(false);

/// From now on Ctrl-C, a closed terminal and `kill` cancel all work, and children dump no core.
pub fn watch_signals() -> std::io::Result<()> {
    for signal in [SIGINT, SIGQUIT] {
        signal_hook::flag::register(signal, Arc::clone(&KEYBOARD_INTERRUPT))?;
    }

    // A cluster's scheduler sends `SIGUSR1` or `SIGUSR2` to warn that a job is about to end.
    for signal in [SIGTERM, SIGHUP, SIGUSR1, SIGUSR2] {
        signal_hook::flag::register(signal, Arc::clone(&ASKED_TO_END))?;
    }

    // Nothing reads this flag. With a handler in place, a limit on file size shows as an error from `write`, like a
    // full disk, and does not kill us.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;

    // A parent that ignores `SIGCHLD` passes that on, and the kernel would then discard our children's exit
    // statuses.
    // SAFETY: the default action runs none of our code.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };

    rustix::process::setrlimit(Resource::Core, hard_limit(0))?;
    Ok(())
}

/// Whether a signal has asked for all work to stop.
pub fn interrupted() -> bool {
    let is_interrupted_by_user =
        KEYBOARD_INTERRUPT.load(Relaxed) && !TERMINAL_IS_LENT.load(Relaxed);
    is_interrupted_by_user || ASKED_TO_END.load(Relaxed)
}

/// Does what Ctrl-Z does on a terminal that is not in raw mode. It returns when the shell lets this process go on.
pub fn suspend() -> std::io::Result<()> {
    rustix::process::kill_current_process_group(Signal::TSTP)?;
    Ok(())
}

/// Does `work`, in which another program has the terminal. A Ctrl-C in that time is meant for that program, so it
/// cancels nothing here.
pub(super) fn lend_terminal<T>(work: impl FnOnce() -> T) -> T {
    TERMINAL_IS_LENT.store(true, Relaxed);
    let result = work();

    KEYBOARD_INTERRUPT.store(false, Relaxed);
    TERMINAL_IS_LENT.store(false, Relaxed);
    result
}
