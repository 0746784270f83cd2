//! What has been found on this machine. Each thing is looked for once, when it is first needed.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::domain::{Build, Language, Program};
use crate::generate::builtin;
use crate::toolchain::{self, Installed, Lab};
use crate::validate::Host;

#[derive(Default)]
pub struct Machine {
    installed: Mutex<HashMap<Language, Vec<Installed>>>,
    hosts: Mutex<HashMap<Language, Arc<Host>>>,
}

impl Machine {
    pub fn installed(&self, lab: &Lab, language: Language) -> Result<Vec<Installed>> {
        if let Some(installed) = self.installed.lock().get(&language) {
            return Ok(installed.clone());
        }

        let installed = toolchain::discover(lab, language)?;
        // A finding of a compiler that was found here by its path needs no accepting later.
        for build in installed.iter().flat_map(Installed::builds) {
            lab.trust.note_typed(build.words());
        }
        self.installed.lock().insert(language, installed.clone());
        Ok(installed)
    }

    /// Whether `build` is a compiler that has been found, at a level that it was seen to take.
    pub fn has_found(&self, build: &Build) -> bool {
        let installed = self.installed.lock();
        installed
            .values()
            .flatten()
            .flat_map(Installed::builds)
            .any(|found| found == *build)
    }

    /// What links and runs the programs of a language.
    pub fn host(&self, lab: &Lab, language: Language) -> Result<Arc<Host>> {
        if let Some(host) = self.hosts.lock().get(&language) {
            return Ok(Arc::clone(host));
        }

        let may_run_unconfined: fn(&Program) -> bool = if lab.may_go_unconfined {
            |_| true
        } else {
            builtin::wrote
        };
        let host =
            Host::new(&self.installed(lab, language)?, language).trusting(may_run_unconfined);
        Ok(Arc::clone(
            self.hosts.lock().entry(language).or_insert(Arc::new(host)),
        ))
    }
}
