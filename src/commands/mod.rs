//! What a user can ask for, once, for both front ends.

mod campaign;
mod chain;
mod check;
mod comparisons;
mod inbox;
mod reduce;
mod report;
mod setup;
mod triage;
mod trust;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

pub use campaign::Launch;
pub use chain::{Chain, ChainStep, refuse_if_rejected};
pub use check::{Matrix, Rerun, Target};
pub use comparisons::Purpose;
pub use inbox::{Filter, Order};
pub use reduce::Reduction;
pub use report::Report;
pub use setup::{Checkup, Health};
pub use trust::Untrusted;

use crate::config::{Flags, Settings};
use crate::domain::{Language, Problem};
use crate::process::{Control, Limits};
use crate::store::Store;
use crate::toolchain::{self, Installed, Lab};

/// The settings of one start of bloathound, and what it has learnt of the machine. It is cheap to clone.
#[derive(Clone)]
pub struct Hound {
    pub settings: Arc<Settings>,
    pub lab: Lab,
    /// Whether `--suspect` also stands in for a stored finding's own builds.
    overrides_stored: bool,
    installed: Arc<Mutex<HashMap<Language, Vec<Installed>>>>,
    hosts: Arc<Mutex<HashMap<Language, Arc<crate::validate::Host>>>>,
    accepted: Arc<trust::Accepted>,
}

impl Hound {
    pub fn new(flags: Flags) -> Result<Self> {
        let overrides_stored = flags.suspect.is_some();
        let settings = Settings::load(flags)?;
        let limits = Limits {
            cpu: settings.timeout(),
            memory: u64::from(settings.file.memory_mb.get()) << 20,
            ..toolchain::DEFAULT_LIMITS
        };
        let lab = Lab::new(Limits { idle: limits.cpu * 3, ..limits }, settings.measure());
        Ok(Self {
            settings: Arc::new(settings),
            lab,
            overrides_stored,
            installed: Arc::default(),
            hosts: Arc::default(),
            accepted: Arc::default(),
        })
    }

    /// The same, with its work cancelled by `control`.
    pub fn under(&self, control: Control) -> Self {
        Self { lab: self.lab.under(control), ..self.clone() }
    }

    /// In the explorer the flags are for the campaign, and each finding keeps its own builds.
    pub fn exploring(self) -> Self {
        Self { overrides_stored: false, ..self }
    }

    pub fn dir(&self) -> &Path {
        self.settings.dir()
    }

    /// The workspace, which must be there.
    pub fn store(&self) -> Result<Store> {
        let missing = || {
            Problem::new(
                format!("there is no workspace in {}", self.dir().display()),
                "`bloathound run` makes one; --dir names another",
            )
        };
        Ok(Store::open(self.dir())?.ok_or_else(missing)?)
    }

    pub fn installed(&self, language: Language) -> Result<Vec<Installed>> {
        let known = || self.installed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(installed) = known().get(&language) {
            return Ok(installed.clone());
        }
        let installed = toolchain::discover(&self.lab, language)?;
        known().insert(language, installed.clone());
        Ok(installed)
    }
}
