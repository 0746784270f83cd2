//! Lists, installs and removes compilers.

use std::path::PathBuf;

use anyhow::Result;

use super::Env;
use crate::domain::{Compiler, Family, Language, version_numbers};
use crate::toolchain::family;
use crate::toolchain::managed::{self, Wanted};
pub use crate::toolchain::managed::{Arrival, Spec, Toolchain};

/// A compiler that a build can name.
pub struct AtHand {
    /// What a build calls it.
    pub name: String,
    pub compiler: Compiler,
    pub path: Option<PathBuf>,
    /// It is `None` unless bloathound has installed the compiler.
    pub toolchain: Option<Toolchain>,
}

/// The compilers that bloathound has installed and those that it finds on `PATH`, by family and
/// then the newest first. No connection is opened.
pub fn at_hand(env: &Env) -> Result<Vec<AtHand>> {
    let toolchains = managed::installed();
    let mut all: Vec<AtHand> = Vec::new();

    for language in Language::BUILT_IN {
        for installed in env.machine.installed(&env.lab, language)? {
            let path = which::which(&installed.name).ok();
            let real_path = path.as_ref().and_then(|path| path.canonicalize().ok());
            let holds_it = |toolchain: &&Toolchain| {
                let folder = toolchain.folder().canonicalize().ok();
                (real_path.as_ref().zip(folder))
                    .is_some_and(|(path, folder)| path.starts_with(folder))
            };

            // The same compiler for another language is not listed again.
            if all.iter().all(|one| one.compiler != installed.compiler) {
                all.push(AtHand {
                    toolchain: toolchains.iter().find(holds_it).cloned(),
                    name: installed.name,
                    compiler: installed.compiler,
                    path,
                });
            }
        }
    }

    // One that is broken, or that the system has too, has not been found. It can still be removed.
    for toolchain in toolchains {
        if all
            .iter()
            .all(|one| one.toolchain.as_ref() != Some(&toolchain))
        {
            all.push(by_full_name(toolchain));
        }
    }

    all.sort_by_key(|AtHand { compiler, .. }| {
        let place = family::profiles().position(|profile| profile.family == compiler.family);
        (place, std::cmp::Reverse(compiler.release()))
    });
    Ok(all)
}

fn by_full_name(toolchain: Toolchain) -> AtHand {
    AtHand {
        name: toolchain.name(),
        compiler: Compiler {
            family: toolchain.family,
            version: Some(toolchain.version.clone()),
            target: None,
        },
        path: which::which(toolchain.name()).ok(),
        toolchain: Some(toolchain),
    }
}

/// Asks conda-forge for every release that can be installed, by family and then the oldest first.
pub fn available(env: &Env) -> Result<Vec<Toolchain>> {
    let families: Vec<Family> = managed::packaged().map(|(family, _)| family).collect();
    managed::available(&families, &env.lab.control)
}

/// Those of [`available`] that are of `family`, and lie between two of its versions.
pub(super) fn available_between(
    env: &Env,
    family: Family,
    [older, newer]: [&str; 2],
) -> Result<Vec<Toolchain>> {
    if !can_install(family) {
        return Ok(Vec::new());
    }
    let mut toolchains = managed::available(&[family], &env.lab.control)?;

    toolchains.retain(|toolchain| {
        let numbers = version_numbers(&toolchain.version);
        version_numbers(older) < numbers && numbers < version_numbers(newer)
    });
    Ok(toolchains)
}

pub fn install(
    env: &Env,
    specs: &[Spec],
    mut tell: impl FnMut(Arrival) -> Result<()>,
) -> Result<()> {
    managed::install(specs, &env.lab.control, &mut tell)
}

pub fn remove(env: &Env, specs: &[Spec]) -> Result<Vec<Toolchain>> {
    managed::remove(specs, &env.lab.control)
}

pub fn can_install(family: Family) -> bool {
    family::profile(family).package.is_some()
}

/// Whether bloathound has installed any compiler.
pub fn has_any() -> bool {
    !managed::installed().is_empty()
}

/// The newest release of each family that compiles `language` and can be installed.
pub fn newest_for(language: Language) -> Vec<Spec> {
    let compiles_it = |family: &Family| {
        let compilers = family::profile(*family).compilers;
        compilers.iter().any(|(own, _)| *own == language)
    };
    let latest = |family| Spec {
        family,
        wanted: Wanted::Latest,
    };

    let families = managed::packaged().map(|(family, _)| family);
    families.filter(compiles_it).map(latest).collect()
}

/// Reads specs that are parted by spaces or commas.
pub fn parse_specs(typed: &str) -> Result<Vec<Spec>> {
    let words = typed.split(|letter: char| letter == ',' || letter.is_whitespace());
    let specs = words.filter(|word| !word.is_empty()).map(str::parse);
    Ok(specs.collect::<Result<_, _>>()?)
}
