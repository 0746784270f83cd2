//! Finds the `opt` and the `llc` of the LLVM that a compiler is built on.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::domain::Build;
use crate::toolchain::family::{self, capture};
use crate::toolchain::{Lab, Levels, launcher};

/// One release's tools.
#[derive(Debug, Clone)]
pub struct Tools {
    /// They may run wherever this compiler may.
    compiler: Build,
    pub folder: PathBuf,
    pub version: String,
}

impl Tools {
    /// `None` unless both `opt` and `llc` are installed, in the compiler's own major release.
    pub fn of(lab: &Lab, build: &Build) -> Result<Option<Self>> {
        let Some(major) = major_release(lab, build)? else {
            return Ok(None);
        };

        let versioned = format!("opt-{major}");
        let neighbours = [launcher::compiler_of(build), &versioned, "opt"];
        for folder in neighbours.into_iter().filter_map(real_folder) {
            let mut tools = Self {
                compiler: build.clone(),
                folder,
                version: String::new(),
            };
            let Some(opt) = tools.find("opt").filter(|_| tools.find("llc").is_some()) else {
                continue;
            };

            let version = super::tool_version(&lab.ask(&opt, &["--version"])?);
            if let Some(version) = version.filter(|one| one.split('.').next() == Some(&major)) {
                tools.version = version;
                return Ok(Some(tools));
            }
        }
        Ok(None)
    }

    /// One of the tools, if it is installed. conda keeps `FileCheck` apart from the others.
    pub fn find(&self, name: &str) -> Option<Build> {
        let places = [self.folder.clone(), self.folder.join("../libexec/llvm")];
        let path = places
            .iter()
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())?;
        Some(
            self.compiler
                .derive(vec![path.to_string_lossy().into_owned()]),
        )
    }

    /// `opt` or `llc`, which are always there.
    pub fn get(&self, name: &str) -> Build {
        let path = self.folder.join(name);
        self.compiler
            .derive(vec![path.to_string_lossy().into_owned()])
    }
}

/// The major release of the LLVM in a compiler. One with a version of its own names that in its banner.
pub fn major_release(lab: &Lab, build: &Build) -> Result<Option<String>> {
    let compiler = lab.identify(build)?;
    let banner = lab.ask(&build.bare(), family::profile(compiler.family).banner_flags)?;

    let named = capture!(r"(?m)^LLVM version: (\d+)", &banner);
    let own = compiler.version.as_ref().map(|_| compiler.major());
    Ok(named.or(own).map(String::from))
}

/// The folder that a program is really in, behind any links.
fn real_folder(program: &str) -> Option<PathBuf> {
    let path = which::which(program).ok()?.canonicalize().ok()?;
    path.parent().map(Path::to_owned)
}
