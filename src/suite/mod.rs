//! The suite: real projects that bloathound fetches and knows how to compile, and the user's own.
//!
//! None of their code is in this repository. `projects.toml` says where each is, and `fetch` brings it.

mod cache;
mod catalog;
mod cuts;
mod fetch;
mod sizes;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;

pub use catalog::{Entry, entries};
pub use sizes::{Failure, KeptSizes, Made};

use crate::domain::{Compiler, RealFunction, Unit};
use crate::language;
use crate::scan::{self, Units};
use crate::toolchain::family;
use cache::Cache;

pub struct Suite {
    /// Where the projects are fetched to.
    folder: PathBuf,
    own: Vec<OwnProject>,
    /// The projects whose files have been listed, by name.
    opened: Mutex<HashMap<String, Arc<Project>>>,
    cache: Cache,
    /// Whether sizes that are kept are worked out again all the same.
    is_fresh: bool,
}

/// A project that the user names.
#[derive(Debug, Clone)]
pub struct OwnProject {
    pub name: String,
    pub licence: Option<String>,
    /// Each is a compilation database, a folder or a file.
    pub paths: Vec<PathBuf>,
    /// Flags for every unit.
    pub flags: Vec<String>,
}

#[derive(Debug)]
pub struct Project {
    pub name: String,
    pub licence: Option<String>,
    /// Whether it is the user's own, so that its files may change and may be private.
    pub is_own: bool,
    pub units: Vec<Unit>,
    /// The files that it lists, but that can't be compiled.
    pub failures: Vec<scan::Failure>,
}

impl OwnProject {
    pub fn open(&self) -> Result<Project> {
        let Units {
            units, failures, ..
        } = Units::find(&self.paths, &self.flags)?;

        Ok(Project {
            name: self.name.clone(),
            licence: self.licence.clone(),
            is_own: true,
            units,
            failures,
        })
    }
}

impl Project {
    /// One of its functions or, with no name, a whole file.
    pub fn function(&self, unit: &Unit, name: Option<String>) -> RealFunction {
        RealFunction {
            project: self.name.clone(),
            licence: self.licence.clone(),
            is_own: self.is_own,
            file: unit.file.clone(),
            name: name.unwrap_or_default(),
        }
    }

    /// Those of its units that are in a language of this compiler's.
    pub fn units_for(&self, compiler: &Compiler) -> Vec<&Unit> {
        let languages = family::profile(compiler.family).compilers;
        let is_taken = |unit: &&Unit| {
            let is_unknown_compiler = languages.is_empty() && language::is_like_c(unit.language);
            is_unknown_compiler
                || languages
                    .iter()
                    .any(|(language, _)| *language == unit.language)
        };
        self.units.iter().filter(is_taken).collect()
    }
}

impl Suite {
    /// Nothing is read or written yet.
    pub fn new(folder: PathBuf, own: Vec<OwnProject>) -> Self {
        Self {
            cache: Cache::new(folder.join("sizes")),
            folder,
            own,
            opened: Mutex::default(),
            is_fresh: false,
        }
    }

    /// The same suite, for a compiler that may have changed in a way that can't be seen.
    pub fn afresh(&self) -> Self {
        Self {
            is_fresh: true,
            ..Self::new(self.folder.clone(), self.own.clone())
        }
    }

    /// Has the user's own projects read again, since they may have gained files or flags.
    pub fn look_again(&self) {
        self.opened.lock().retain(|_, project| !project.is_own);
    }

    pub fn own_projects(&self) -> &[OwnProject] {
        &self.own
    }

    /// The projects that are at hand now, the user's own first. One that can't be read is not among them.
    pub fn projects(&self) -> Vec<Arc<Project>> {
        let own = self.own.iter().map(|project| project.name.clone());
        let fetched = entries().iter().filter(|entry| self.is_fetched(entry));

        let names = own.chain(fetched.map(Entry::title));
        names
            .filter_map(|name| self.project(&name).ok().flatten())
            .collect()
    }

    pub fn names(&self) -> Vec<String> {
        self.projects()
            .iter()
            .map(|project| project.name.clone())
            .collect()
    }

    /// `None` if no project of this name is at hand.
    pub fn project(&self, name: &str) -> Result<Option<Arc<Project>>> {
        if let Some(known) = self.opened.lock().get(name) {
            return Ok(Some(Arc::clone(known)));
        }

        let own = self.own.iter().find(|project| project.name == name);
        let fetched = entries()
            .iter()
            .find(|entry| entry.title() == name && self.is_fetched(entry));
        let opened = match (own, fetched) {
            (Some(own), _) => own.open(),
            (None, Some(entry)) => self.open_fetched(entry),
            (None, None) => return Ok(None),
        };

        let project = Arc::new(opened.with_context(|| format!("the project {name}"))?);
        self.opened
            .lock()
            .insert(name.to_owned(), Arc::clone(&project));
        Ok(Some(project))
    }

    fn open_fetched(&self, entry: &Entry) -> Result<Project> {
        Ok(Project {
            name: entry.title(),
            licence: Some(entry.licence.clone()),
            is_own: false,
            units: entry.units(&self.root_of(entry))?,
            failures: Vec::new(),
        })
    }

    /// A fetched unit gets our own declarations where its compiler may have no C library.
    fn for_target(&self, compiler: &Compiler, project: &Project, unit: &Unit) -> Unit {
        let mut unit = unit.clone();
        let may_lack_headers = family::profile(compiler.family).is_like_cc && !compiler.is_native();

        if may_lack_headers && !project.is_own {
            let folder = self.bare_metal_headers().to_string_lossy().into_owned();
            unit.includes.extend(["-idirafter".to_owned(), folder]);
        }
        unit
    }
}
