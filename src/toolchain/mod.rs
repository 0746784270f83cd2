//! Compilers: finding them, asking them what they are, and running them.

mod anchor;
mod compile;
pub mod coverage;
mod demangle;
mod diagnostics;
mod discover;
pub mod family;
pub mod launcher;
mod macros;
mod objdump;
pub mod options;
mod probe;
mod reach;
mod source;
mod toggles;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rayon::prelude::*;

pub use anchor::{anchor, anchor_arguments, with_home};
pub use compile::limits_for;
pub use diagnostics::first_error;
pub use discover::{Installed, default_comparisons, discover, is_compiler_name};
pub use probe::{Pins, Replaced};
pub use source::Form;

use crate::domain::{Build, Measure};
use crate::process::{self, Control, Finished, Limits, Scratch};

pub const DEFAULT_LIMITS: Limits = Limits {
    cpu: Duration::from_secs(10),
    idle: Duration::from_secs(30),
    memory: 2048 << 20,
    output: 8 << 20,
    file: 512 << 20,
};

/// All that a stage needs to run compilers. Clones share what is known about each compiler.
#[derive(Clone)]
pub struct Lab {
    probes: Arc<probe::Probes>,
    pins: Option<Pins>,
    pub limits: Limits,
    pub measure: Measure,
    pub control: Control,
    /// Those of the config's languages.
    pub demanglers: Arc<std::collections::HashMap<crate::domain::Language, Build>>,
    /// Whether the user lets a model's code be compiled where the kernel has no sandbox.
    pub may_go_unconfined: bool,
    /// Work asked for by hand spreads over all cores. A campaign's worker keeps to its own.
    parallel: bool,
}

impl Default for Lab {
    fn default() -> Self {
        Self::new(DEFAULT_LIMITS, Measure::default())
    }
}

impl Lab {
    pub fn new(limits: Limits, measure: Measure) -> Self {
        Self {
            probes: Arc::default(),
            pins: None,
            limits,
            measure,
            control: Control::default(),
            demanglers: Arc::default(),
            may_go_unconfined: false,
            parallel: true,
        }
    }

    pub fn under(&self, control: Control) -> Self {
        Self {
            control,
            ..self.clone()
        }
    }

    pub fn pins(&self) -> Option<Pins> {
        self.pins.clone()
    }

    pub fn pinned(&self, pins: Pins) -> Self {
        Self {
            pins: Some(pins),
            ..self.clone()
        }
    }

    pub fn unpinned(&self) -> Self {
        Self {
            pins: None,
            ..self.clone()
        }
    }

    pub fn measuring(&self, measure: Measure) -> Self {
        Self {
            measure,
            ..self.clone()
        }
    }

    pub fn serial(&self) -> Self {
        Self {
            parallel: false,
            ..self.clone()
        }
    }

    pub fn is_by_hand(&self) -> bool {
        self.parallel
    }

    /// How many things [`Lab::map`] does at once.
    pub fn cores(&self) -> usize {
        if self.parallel {
            rayon::current_num_threads()
        } else {
            1
        }
    }

    /// `work` on each item, with the results in order.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync + Send,
    ) -> Result<Vec<R>> {
        match self.parallel {
            true => items.par_iter().with_max_len(1).map(work).collect(),
            false => items.iter().map(work).collect(),
        }
    }

    /// Runs a build's compiler in `scratch`, with `arguments` after its own.
    pub fn run(
        &self,
        build: &Build,
        arguments: &[&str],
        scratch: &Scratch,
        limits: Limits,
    ) -> Result<Finished> {
        self.run_in(scratch.path(), build, arguments, scratch, limits)
    }

    /// The same in another folder, with its temporary files still in `scratch`.
    fn run_in(
        &self,
        dir: &Path,
        build: &Build,
        arguments: &[&str],
        scratch: &Scratch,
        limits: Limits,
    ) -> Result<Finished> {
        let temporary = scratch.path().to_string_lossy();
        let argv = build
            .argv()
            .iter()
            .cloned()
            .chain(arguments.iter().map(|&argument| argument.to_owned()))
            .collect();
        // A campaign's programs would only flush the user's compiler cache.
        let env = [("CCACHE_DISABLE", "1"), ("TMPDIR", &*temporary)]
            .into_iter()
            .chain(family::go::SETTINGS.into_iter().filter(|_| build.is_go()))
            .chain(build.env())
            .collect();
        let command = process::Command {
            argv,
            env,
            dir,
            limits,
        };
        let finished =
            match scratch.is_foreign && (process::has_sandbox() || !self.may_go_unconfined) {
                true => process::run_confined(&command, &reach::readable(build)?, &self.control)?,
                false => process::run(&command, &self.control)?,
            };
        if !finished.succeeded() && scratch.was_full(&finished.stderr) {
            anyhow::bail!(Scratch::full());
        }
        Ok(finished)
    }
}
