//! Helps a new user to set up: `init` writes a config, and `doctor` says what is missing.

mod checkups;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use crate::config::{self, Flags};
use crate::domain::Hint;

pub use checkups::{Checkup, Health, doctor};

/// Writes a commented config, and never over one that is there.
pub fn init(flags: &Flags) -> Result<PathBuf> {
    let path = match &flags.config {
        Some(named) => named.clone(),
        None => PathBuf::from(config::DEFAULT_FILE),
    };
    let what = || format!("can't write {}", path.display());
    let hint = "`bloathound init --print` prints it instead";

    let mut file = File::create_new(&path).hint(what, hint)?;
    file.write_all(config::SAMPLE.as_bytes()).hint(what, hint)?;
    Ok(path)
}
