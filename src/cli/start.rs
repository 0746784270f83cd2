//! Sets the process up for work: its settings, its log, its signals and its threads.

use anyhow::Result;
use rayon::ThreadPoolBuilder;

use super::args::JANITOR;
use super::log;
use crate::commands::Env;
use crate::config::Flags;
use crate::process;

/// The pool for parallel work has no more threads than this, whatever `--jobs` says.
const MOST_POOL_THREADS: usize = 64;

/// For a command, all of which is one piece of work.
pub fn for_command(flags: Flags) -> Result<Env> {
    let env = start(flags)?;
    Ok(env.under(env.lab.control.clone()))
}

/// For the explorer, in which each key starts another piece of work.
pub fn for_explorer(flags: Flags) -> Result<Env> {
    start(flags)
}

fn start(flags: Flags) -> Result<Env> {
    let env = Env::new(flags)?;
    log::start(&env.workspace)?;
    process::watch_signals()?;

    // A failure is ignored: without a janitor, only `kill -9` can leave anything behind.
    let _ = process::start_janitor(JANITOR);

    ThreadPoolBuilder::new()
        .num_threads(env.settings.jobs().min(MOST_POOL_THREADS))
        .build_global()?;
    Ok(env)
}
