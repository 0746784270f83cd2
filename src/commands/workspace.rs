//! The way to the store. Only commands can open it, so the front ends never see it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::domain::{Finding, Intentions, Problem};
use crate::store::{self, Store};
use crate::toolchain::intended;

#[derive(Debug, Clone)]
pub struct Workspace {
    dir: PathBuf,
    /// What is read from it is labelled `intended` by this list.
    pub(super) intentions: Arc<Intentions>,
}

impl Workspace {
    pub fn at(dir: &Path, intentions: Arc<Intentions>) -> Self {
        Self {
            dir: dir.to_owned(),
            intentions,
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn log_file(&self) -> PathBuf {
        self.dir.join(store::LOG_FILE)
    }

    pub fn is_read_only(&self) -> bool {
        store::is_read_only(&self.dir)
    }

    /// Whether any process owns its campaign.
    pub fn is_running(&self) -> bool {
        store::is_running(&self.dir)
    }

    /// Whether it has been made. Fails if it is there and can't be opened.
    pub fn exists(&self) -> Result<bool> {
        Ok(self.open()?.is_some())
    }

    /// `None` if it has not been made.
    pub(super) fn open(&self) -> Result<Option<Store>> {
        Ok(Store::open(&self.dir)?.map(|store| self.labelling(store)))
    }

    /// Opens it, and fails if it has not been made.
    pub(super) fn store(&self) -> Result<Store> {
        match self.open()? {
            Some(store) => Ok(store),
            None => bail!(Problem::new(
                format!("there is no workspace in {}", self.dir.display()),
                "`bloathound run` makes one; --dir names another"
            )),
        }
    }

    /// Opens it, and makes it if need be.
    pub(super) fn create(&self) -> Result<Store> {
        Ok(self.labelling(Store::create(&self.dir)?))
    }

    fn labelling(&self, store: Store) -> Store {
        store.labelling(Arc::clone(&self.intentions))
    }

    /// Labels a finding that was not read from the store, as the store would.
    pub(super) fn label(&self, finding: &mut Finding) {
        finding.intended = intended::find(&self.intentions, finding).cloned();
    }
}
