//! What has been found on this machine. Each thing is looked for when it is first needed, and again
//! after a toolchain has been installed or removed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use parking_lot::Mutex;

use crate::domain::{Build, Language, Program};
use crate::generate::builtin;
use crate::toolchain::{self, Installed, Lab, managed};
use crate::validate::Host;

#[derive(Default)]
pub struct Machine {
    installed: Mutex<HashMap<Language, Vec<Installed>>>,
    hosts: Mutex<HashMap<Language, Arc<Host>>>,
    /// The last change to the installed toolchains that the above know of.
    seen_change: Mutex<Option<SystemTime>>,
}

impl Machine {
    pub fn installed(&self, lab: &Lab, language: Language) -> Result<Vec<Installed>> {
        self.forget_if_changed();
        if let Some(installed) = self.installed.lock().get(&language) {
            return Ok(installed.clone());
        }

        let change = managed::last_change();
        // A name such as `gcc-13` may lead to another compiler than when it was pinned.
        let installed = toolchain::discover(&lab.unpinned(), language)?;
        // A finding of a compiler that was found here by its path needs no accepting later.
        for build in installed.iter().flat_map(Installed::builds) {
            lab.trust.note_typed(build.words());
        }
        if managed::last_change() == change {
            self.installed.lock().insert(language, installed.clone());
        }
        Ok(installed)
    }

    fn forget_if_changed(&self) {
        let mut seen_change = self.seen_change.lock();
        let change = managed::last_change();

        if change != *seen_change {
            *seen_change = change;
            self.installed.lock().clear();
            self.hosts.lock().clear();
        }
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
        self.forget_if_changed();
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
