//! The way to the store. Only commands can open it, so the front ends never see it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::domain::Problem;
use crate::store::{self, Store};

#[derive(Debug, Clone)]
pub struct Workspace(PathBuf);

impl Workspace {
    pub fn at(dir: &Path) -> Self {
        Self(dir.to_owned())
    }

    pub fn dir(&self) -> &Path {
        &self.0
    }

    pub fn log_file(&self) -> PathBuf {
        self.0.join(store::LOG_FILE)
    }

    pub fn is_read_only(&self) -> bool {
        store::is_read_only(&self.0)
    }

    /// Whether any process owns its campaign.
    pub fn is_running(&self) -> bool {
        store::is_running(&self.0)
    }

    /// Whether it has been made. Fails if it is there and can't be opened.
    pub fn exists(&self) -> Result<bool> {
        Ok(self.open()?.is_some())
    }

    /// `None` if it has not been made.
    pub(super) fn open(&self) -> Result<Option<Store>> {
        Store::open(&self.0)
    }

    /// Opens it, and fails if it has not been made.
    pub(super) fn store(&self) -> Result<Store> {
        match self.open()? {
            Some(store) => Ok(store),
            None => bail!(Problem::new(
                format!("there is no workspace in {}", self.0.display()),
                "`bloathound run` makes one; --dir names another"
            )),
        }
    }

    /// Opens it, and makes it if need be.
    pub(super) fn create(&self) -> Result<Store> {
        Store::create(&self.0)
    }
}
