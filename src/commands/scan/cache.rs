//! Keeps what a scan has compiled in the workspace, so that the next scan can reuse it.
//!
//! Each unit and build has one place there.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};

use crate::domain::{Build, Measurement, Program, Unit};
use crate::scan::Role;
use crate::store::Store;
use crate::toolchain::{Form, Lab};

/// This name changes whenever objects are measured differently, so that no figure of an older
/// release is reused.
const MEASURING_METHOD: &str = "aliases-and-common";

pub(super) struct Cache {
    store: Mutex<Store>,
    /// What is older than this is not reused.
    since: Option<jiff::Timestamp>,
    compiles: AtomicU64,
    reused: AtomicU64,
}

impl Cache {
    /// A fresh cache reuses nothing from an earlier scan.
    pub fn new(store: Store, is_fresh: bool) -> Result<Self> {
        store.write(|writer| writer.expire_compiled())?;

        Ok(Self {
            store: Mutex::new(store),
            since: is_fresh.then(jiff::Timestamp::now),
            compiles: 0.into(),
            reused: 0.into(),
        })
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock()
    }

    /// How many compiles have been made.
    pub fn compiles(&self) -> u64 {
        self.compiles.load(Relaxed)
    }

    /// How many compiles have been saved.
    pub fn reused(&self) -> u64 {
        self.reused.load(Relaxed)
    }

    /// Compiles a program, unless the same has been compiled by the same compiler before.
    pub fn compile(
        &self,
        lab: &Lab,
        unit: &Unit,
        build: &Build,
        program: &Program,
        role: Role,
    ) -> Result<Measurement> {
        let place = place_of(unit, build, role);
        let inputs = format!(
            "{MEASURING_METHOD} {} {}",
            program.id(),
            lab.fingerprint(build)?
        );
        let known = self
            .store()
            .compiled(&place, &inputs, self.since.unwrap_or_default())?;

        if let Some(known) = known {
            self.reused.fetch_add(1, Relaxed);
            // A workspace can be a stranger's, so the build that it holds is not used.
            return Ok(Measurement {
                build: build.clone(),
                ..known
            });
        }

        let measurement = lab.compile(build, program)?;
        self.compiles.fetch_add(1, Relaxed);
        if measurement.sizes.is_some() {
            self.store()
                .write(|writer| writer.put_compiled(&place, &inputs, &measurement))?;
        }
        Ok(measurement)
    }
}

/// A key for all that decides what is compiled, but for the text of the unit and the compiler.
fn place_of(unit: &Unit, build: &Build, role: Role) -> String {
    let (owner, form) = match role {
        Role::Own(form) => ("own", form),
        Role::Shared(form) => ("shared", form),
    };
    let form = match form {
        Form::Plain => "plain",
        Form::Marked => "marked",
        Form::Portable => "portable",
    };

    let parts = serde_json::json!([
        unit.directory.to_string_lossy(),
        unit.file,
        unit.language.name(),
        unit.compiler,
        unit.includes,
        unit.flags,
        unit.context,
        build.words(),
        owner,
        form,
    ]);
    blake3::hash(parts.to_string().as_bytes())
        .to_hex()
        .to_string()
}
