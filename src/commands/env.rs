//! What a command is given to work with.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::share::Permissions;
use super::{Machine, Workspace, languages, suite};
use crate::config::{Flags, KEY_VARIABLE, Settings};
use crate::domain::{Intention, Intentions, Problem};
use crate::process::{Control, Limits, Secret};
use crate::suite::Suite;
use crate::toolchain::{DEFAULT_LIMITS, Lab, family, intended};

/// The parts that commands work with. It does nothing itself, and is cheap to clone.
///
/// A command that needs only one of the parts takes that part.
#[derive(Clone)]
pub struct Env {
    pub settings: Arc<Settings>,
    pub workspace: Workspace,
    pub lab: Lab,
    pub machine: Arc<Machine>,
    pub suite: Arc<Suite>,
    /// Where the user has let their own source go.
    pub permissions: Arc<Permissions>,
    /// In the explorer the flags are for the campaign, and each finding keeps its own builds.
    pub is_exploring: bool,
}

impl Env {
    pub fn new(flags: Flags) -> Result<Self> {
        let settings = Settings::load(flags)?;

        Secret::withhold(KEY_VARIABLE);
        for model in &settings.file.model {
            Secret::withhold(&model.key_env);
        }

        let mut lab = lab_for(&settings);
        lab.demanglers = Arc::new(languages::demanglers(&settings, &lab));

        refuse_unknown_families(&settings)?;
        let own_entries = settings.file.intended.iter().map(Intention::from);
        let intentions = Intentions(own_entries.chain(intended::shipped()).collect());

        Ok(Self {
            workspace: Workspace::at(settings.dir(), Arc::new(intentions)),
            lab,
            suite: Arc::new(suite::of_settings(&settings)?),
            settings: Arc::new(settings),
            machine: Arc::default(),
            permissions: Arc::default(),
            is_exploring: false,
        })
    }

    /// The same for one piece of work. `control` cancels it, and no compiler may change during it.
    pub fn under(&self, control: Control) -> Self {
        let pins = self.lab.pins().unwrap_or_default();
        self.with_lab(self.lab.under(control).pinned(pins))
    }

    pub(super) fn with_lab(&self, lab: Lab) -> Self {
        Self {
            lab,
            ..self.clone()
        }
    }

    /// Whether `--suspect` also stands in for a stored finding's own builds.
    pub fn overrides_stored(&self) -> bool {
        self.settings.flags.suspect.is_some() && !self.is_exploring
    }
}

fn lab_for(settings: &Settings) -> Lab {
    let mut lab = Lab::new(Limits {
        cpu: settings.timeout(),
        idle: settings.timeout() * 3,
        memory: u64::from(settings.file.memory_mb.get()) << 20,
        ..DEFAULT_LIMITS
    });

    // A config that nobody named could be a stranger's, and so can't lift the sandbox.
    lab.may_go_unconfined = settings.file.unsandboxed && settings.flags.config.is_some();
    lab
}

/// An `[[intended]]` with a mistyped family would label nothing, and say nothing.
fn refuse_unknown_families(settings: &Settings) -> Result<()> {
    let known: Vec<&str> = family::profiles()
        .map(|profile| profile.family.name)
        .collect();
    let entries = settings.file.intended.iter().map(Intention::from);

    match entries
        .filter_map(|entry| entry.family)
        .find(|name| !known.contains(&name.as_str()))
    {
        Some(name) => bail!(Problem::new(
            format!("[[intended]] names no family `{name}`"),
            format!("choose from {}", known.join(", "))
        )),
        None => Ok(()),
    }
}
