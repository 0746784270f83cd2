//! The handle through which every stage runs compilers.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::liveliness::Liveliness;
use super::probe::Probes;
use super::residents::Residents;
use super::{Approved, Pins, Recent, Trust, family, reach};
use crate::domain::{Build, Language, Measurement, ProgramId};
use crate::process::{self, Control, Finished, Limits, Resident, Scratch};

pub const DEFAULT_LIMITS: Limits = Limits {
    cpu: Duration::from_secs(10),
    idle: Duration::from_secs(30),
    memory: 2048 << 20,
    output: 8 << 20,
    file: 512 << 20,
};

/// A lab that remembers keeps so many compiles.
const REMEMBERED_COMPILES: usize = 128;

/// How compilers are run: within which limits, on how many cores, and who can cancel them.
///
/// Nothing in it changes an answer. What is measured, and how hard a search tries, are arguments of
/// the stages. Clones share what is known of each compiler, and what the user has accepted.
#[derive(Clone)]
pub struct Lab {
    pub limits: Limits,
    pub control: Control,
    pub trust: Arc<Trust>,
    /// The demangler of each of the config's languages that has one.
    pub demanglers: Arc<HashMap<Language, Build>>,
    /// Whether the user lets a model's code be compiled where the kernel has no sandbox.
    pub may_go_unconfined: bool,
    pub liveliness: Arc<Liveliness>,
    pub(super) probes: Arc<Probes>,
    pub(super) pins: Option<Pins>,
    pub(super) memory: Option<Arc<Memory>>,
    keeps_to_one_core: bool,
}

/// What a lab keeps for one piece of work.
pub(super) struct Memory {
    pub compiles: Recent<(ProgramId, Build), Measurement>,
    pub residents: Residents,
}

impl Lab {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            control: Control::default(),
            trust: Arc::default(),
            demanglers: Arc::default(),
            may_go_unconfined: false,
            liveliness: Arc::default(),
            probes: Arc::default(),
            pins: None,
            memory: None,
            keeps_to_one_core: false,
        }
    }

    /// A lab that runs any build unasked. It is for tests and benchmarks, which write their own.
    pub fn for_tests() -> Self {
        Self {
            trust: Arc::new(Trust::in_everything()),
            ..Self::new(DEFAULT_LIMITS)
        }
    }

    /// The same lab, for work that `control` can pause and cancel.
    pub fn under(&self, control: Control) -> Self {
        Self {
            control,
            ..self.clone()
        }
    }

    pub fn pins(&self) -> Option<Pins> {
        self.pins.clone()
    }

    /// The same lab, for work that must fail if one of the pinned compilers is replaced.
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

    /// The same lab, for one piece of work that comes back to the same programs. It does not repeat
    /// a recent compile that succeeded, and keeps compilers loaded for [`Lab::compile_roughly`].
    pub fn remembering(&self) -> Self {
        let memory = Memory {
            compiles: Recent::new(REMEMBERED_COMPILES),
            residents: Residents::default(),
        };
        Self {
            memory: Some(Arc::new(memory)),
            ..self.clone()
        }
    }

    /// The same lab, for work that asks whether a compiler gives the same again.
    pub fn forgetting(&self) -> Self {
        Self {
            memory: None,
            ..self.clone()
        }
    }

    /// The same lab, for a worker that shares the machine with others like it.
    pub fn on_one_core(&self) -> Self {
        Self {
            keeps_to_one_core: true,
            ..self.clone()
        }
    }

    /// How many things [`Lab::map`] does at once.
    pub fn cores(&self) -> usize {
        if self.keeps_to_one_core {
            1
        } else {
            rayon::current_num_threads()
        }
    }

    /// Does `work` on each item, and gives the results in order.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync + Send,
    ) -> Result<Vec<R>> {
        if self.keeps_to_one_core {
            items.iter().map(work).collect()
        } else {
            items.par_iter().with_max_len(1).map(work).collect()
        }
    }

    /// Runs a build in `scratch`, with bloathound's own `arguments` after its words.
    pub fn run(
        &self,
        build: &Build,
        arguments: &[&str],
        scratch: &Scratch,
        limits: Limits,
    ) -> Result<Finished> {
        let command = self.trust.approve(build.with(arguments))?;
        self.start(&command, scratch.path(), scratch, limits)
    }

    /// Runs a build in `dir`. It keeps its temporary files in `scratch`.
    pub(super) fn start(
        &self,
        approved: &Approved,
        dir: &Path,
        scratch: &Scratch,
        limits: Limits,
    ) -> Result<Finished> {
        let build = approved.build();
        let temporary = scratch.path().to_string_lossy();
        let command = process_of(approved, dir, &temporary, limits);

        let must_confine =
            scratch.is_foreign && (process::has_sandbox() || !self.may_go_unconfined);
        let finished = if must_confine {
            process::run_confined(&command, &reach::readable(build)?, &self.control)?
        } else {
            process::run(&command, &self.control)?
        };

        if !finished.succeeded() && scratch.was_full(&finished.stderr) {
            bail!(Scratch::full());
        }
        Ok(finished)
    }

    /// Starts a build that is to read `inputs` in `scratch`, one after another.
    pub(super) fn start_resident(
        &self,
        approved: &Approved,
        inputs: &[String],
        scratch: &Scratch,
    ) -> Result<Resident> {
        let temporary = scratch.path().to_string_lossy();
        let command = process_of(approved, scratch.path(), &temporary, self.limits);
        Resident::start(&command, inputs, &self.control)
    }
}

/// The one place where a build becomes a process.
fn process_of<'a>(
    approved: &'a Approved,
    dir: &'a Path,
    temporary: &'a str,
    limits: Limits,
) -> process::Command<'a> {
    let build = approved.build();

    // A campaign's programs would only flush the user's compiler cache.
    let mut env = vec![("CCACHE_DISABLE", "1"), ("TMPDIR", temporary)];
    env.extend(family::claimant(build).profile().environment);
    env.extend(build.env());

    process::Command {
        argv: build.argv().to_vec(),
        env,
        dir,
        limits,
    }
}
