//! The log, which `BLOATHOUND_LOG` turns on. It goes to a file, since the explorer has the screen.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::commands::Workspace;
use crate::domain::{Hint, Problem, printable};
use crate::process;

const LEVEL_VARIABLE: &str = "BLOATHOUND_LOG";
const FILE_VARIABLE: &str = "BLOATHOUND_LOG_FILE";

/// Starts the log if the user has asked for one.
pub fn start(workspace: &Workspace) -> Result<()> {
    let level = level()?;
    if level == LevelFilter::OFF {
        return Ok(());
    }

    let named = std::env::var_os(FILE_VARIABLE).filter(|path| !path.is_empty());
    let path = named.map_or_else(|| workspace.log_file(), PathBuf::from);
    let file: &'static File = Box::leak(Box::new(open(&path)?));

    // The HTTP client has events of its own, which may hold a request's headers.
    let only_ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_thread_names(true)
        .with_writer(move || Scrubbed(file));
    tracing::subscriber::set_global_default(lines.finish().with(only_ours))?;

    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), ?arguments, "started");
    Ok(())
}

fn level() -> Result<LevelFilter> {
    let typed = std::env::var(LEVEL_VARIABLE).unwrap_or_default();
    if typed.trim().is_empty() {
        return Ok(LevelFilter::OFF);
    }

    match typed.trim().parse() {
        Ok(level) => Ok(level),
        Err(_) => bail!(Problem::new(
            format!("{LEVEL_VARIABLE} is `{typed}`, which is no level"),
            "set it to debug, info or off"
        )),
    }
}

/// Several processes can share the file, since each only appends whole lines.
fn open(path: &std::path::Path) -> Result<File> {
    let folder = path.parent().unwrap_or(path);
    let opened = std::fs::create_dir_all(folder)
        .and_then(|()| File::options().create(true).append(true).open(path));

    opened.hint(
        || format!("can't write the log {}", path.display()),
        "name another file in BLOATHOUND_LOG_FILE",
    )
}

/// Every line passes through here, so no event anywhere can put a key into the log.
struct Scrubbed(&'static File);

impl Write for Scrubbed {
    /// It is given one whole event at a time.
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        let text = process::scrub_for_log(&String::from_utf8_lossy(event));
        let line = printable(text.trim_end()).replace('\n', "\\n");

        // A full disk loses the log, and is no reason to stop or to write on the screen.
        let _ = self
            .0
            .write_all(format!("{} {line}\n", std::process::id()).as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
