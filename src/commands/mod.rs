//! What a user can ask for, once, for both front ends.

mod campaign;
mod chain;
mod check;
mod cluster;
mod comparisons;
mod corpus;
mod filter;
mod inbox;
mod languages;
mod merge;
mod models;
mod reduce;
mod report;
mod scan;
mod setup;
mod share;
mod stats;
mod task;
mod triage;
mod trust;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;

pub use campaign::Launch;
pub use chain::{Chain, ChainStep, How, refuse_if_rejected};
pub use check::{Matrix, Rerun, Target};
pub use cluster::{Submit, TaskState};
pub use comparisons::Purpose;
pub use filter::{Filter, Order};
pub use merge::Merged;
pub use reduce::Reduction;
pub use report::Report;
pub use scan::{Scan, Scanned};
pub use setup::{Checkup, Health};
pub use share::{Recipient, Unshared};
pub use task::Order as TaskOrder;
pub use trust::Untrusted;

use crate::config::{Flags, Settings};
use crate::domain::{Language, Problem, locked};
use crate::process::{Control, Limits};
use crate::store::Store;
use crate::toolchain::{self, Installed, Lab};

/// The settings of one start of bloathound, and what it has learnt of the machine. It is cheap to clone.
#[derive(Clone)]
pub struct Hound {
    pub settings: Arc<Settings>,
    pub lab: Lab,
    is_exploring: bool,
    installed: Arc<Mutex<HashMap<Language, Vec<Installed>>>>,
    hosts: Arc<Mutex<HashMap<Language, Arc<crate::validate::Host>>>>,
    accepted: Arc<trust::Accepted>,
    /// Where the user has let their own source go.
    recipients: Arc<Mutex<Vec<Recipient>>>,
}

impl Hound {
    pub fn new(flags: Flags) -> Result<Self> {
        let settings = Settings::load(flags)?;
        let limits = Limits {
            cpu: settings.timeout(),
            memory: u64::from(settings.file.memory_mb.get()) << 20,
            ..toolchain::DEFAULT_LIMITS
        };
        let mut lab = Lab::new(
            Limits {
                idle: limits.cpu * 3,
                ..limits
            },
            settings.measure(),
        );
        // A config that nobody named could be a stranger's, and so can't lift the sandbox.
        lab.may_go_unconfined = settings.file.unsandboxed && settings.flags.config.is_some();
        let variables = settings
            .file
            .model
            .iter()
            .map(|model| model.key_env.as_str());
        variables
            .chain([crate::config::KEY_VARIABLE])
            .for_each(crate::process::Secret::withhold);
        let mut hound = Self {
            settings: Arc::new(settings),
            lab,
            is_exploring: false,
            installed: Arc::default(),
            hosts: Arc::default(),
            accepted: Arc::default(),
            recipients: Arc::default(),
        };
        hound.lab.demanglers = Arc::new(hound.demanglers());
        Ok(hound)
    }

    /// The same for one piece of work, which `control` cancels, and during which no compiler may change.
    pub fn under(&self, control: Control) -> Self {
        Self {
            lab: self
                .lab
                .under(control)
                .pinned(self.lab.pins().unwrap_or_default()),
            ..self.clone()
        }
    }

    /// In the explorer the flags are for the campaign, and each finding keeps its own builds.
    pub fn exploring(self) -> Self {
        Self {
            is_exploring: true,
            ..self
        }
    }

    /// Whether `--suspect` also stands in for a stored finding's own builds.
    fn overrides_stored(&self) -> bool {
        self.settings.flags.suspect.is_some() && !self.is_exploring
    }

    pub fn dir(&self) -> &Path {
        self.settings.dir()
    }

    pub fn is_read_only(&self) -> bool {
        crate::store::is_read_only(self.dir())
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
        let known = || locked(&self.installed);
        if let Some(installed) = known().get(&language) {
            return Ok(installed.clone());
        }
        let installed = toolchain::discover(&self.lab, language)?;
        // What was found on this machine needs no accepting, even by its path.
        installed
            .iter()
            .flat_map(|one| one.levels.iter().map(|level| one.at(level)))
            .for_each(|build| self.note_typed(build.words()));
        known().insert(language, installed.clone());
        Ok(installed)
    }
}
