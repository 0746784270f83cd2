//! Asks a compiler what it is. Answers are kept until its binary changes.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Lab, family};
use crate::domain::{Build, Compiler, Language, Outcome, Problem};
use crate::process::{Limits, Scratch};

/// Settings that vendors choose, and the macro that shows each to be on.
const DEFAULTS: [(&str, &str); 3] = [("PIE", "__PIE__"), ("CET", "__CET__"), ("the stack protector", "__SSP")];

#[derive(Default)]
pub(super) struct Probes(Mutex<HashMap<Build, Arc<Probe>>>);

pub(super) struct Probe {
    path: PathBuf,
    stamp: Option<Stamp>,
    pub compiler: Compiler,
    defaults: OnceLock<BTreeSet<&'static str>>,
    /// The program behind the driver, which can be rebuilt without it.
    proper: OnceLock<PathBuf>,
    toggles: Mutex<ByLevel>,
    /// For Go, by a program's imports, where the packages are.
    pub imports: Mutex<HashMap<Vec<String>, Vec<u8>>>,
}

type ByLevel = HashMap<String, Arc<Vec<family::Toggle>>>;

impl Probe {
    pub fn toggles(&self) -> std::sync::MutexGuard<'_, ByLevel> {
        self.toggles.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

type Stamp = (u64, u64, i64, i64);

fn stamp(path: &std::path::Path) -> Option<Stamp> {
    std::fs::metadata(path).ok().map(|file| (file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}

impl Lab {
    pub fn identify(&self, build: &Build) -> Result<Compiler> {
        Ok(self.probe(build)?.compiler.clone())
    }

    /// It changes whenever the compiler does, even where its version stays.
    pub fn fingerprint(&self, build: &Build) -> Result<String> {
        let probe = self.probe(build)?;
        if probe.proper.get().is_none() {
            let _ = probe.proper.set(self.ask(&build.bare(), &["-print-prog-name=cc1"])?.trim().into());
        }
        let stamps = [probe.stamp, probe.proper.get().and_then(|path| stamp(path))];
        // A CI job's fresh install of the same compiler has another inode.
        Ok(format!(
            "{:?} {:?}",
            probe.compiler,
            stamps.map(|stamp| stamp.map(|(_, bytes, seconds, nanos)| (bytes, seconds, nanos)))
        ))
    }

    pub fn is_installed(&self, build: &Build) -> bool {
        locate(build).is_ok()
    }

    pub(super) fn probe(&self, build: &Build) -> Result<Arc<Probe>> {
        let bare = build.bare();
        let probes = || self.probes.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = probes().get(&bare).cloned();
        if let Some(probe) = known.filter(|probe| probe.stamp == stamp(&probe.path)) {
            return Ok(probe);
        }
        let path = locate(build)?;
        let stamp = stamp(&path);
        let asked = if bare.is_go() { family::go::driver(&bare) } else { bare.clone() };
        let banner = self.ask(&asked, family::version_arguments(build))?;
        let (family, version) = family::identify(&banner);
        let target = match family::target(family, &banner, build) {
            None if family.is_like_cc() => {
                self.ask(&bare, &["-dumpmachine"])?.lines().next().map(|target| family::narrow_target(target, build))
            }
            target => target,
        };
        let probe = Arc::new(Probe {
            path,
            stamp,
            compiler: Compiler { family, version, target },
            defaults: OnceLock::new(),
            proper: OnceLock::new(),
            toggles: Mutex::default(),
            imports: Mutex::default(),
        });
        probes().insert(bare, Arc::clone(&probe));
        Ok(probe)
    }

    /// What the compiler prints, or nothing if it fails.
    fn ask(&self, build: &Build, arguments: &[&str]) -> Result<String> {
        let brief = Duration::from_secs(3);
        let finished =
            self.run(build, arguments, &Scratch::new()?, Limits { cpu: brief, idle: brief, ..self.limits })?;
        Ok(if finished.succeeded() {
            String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into_owned()
        } else {
            String::new()
        })
    }

    /// A warning for each code-changing default that only one of two builds has on.
    pub fn unfairness(&self, builds: [&Build; 2]) -> Result<Vec<String>> {
        let mut on = Vec::new();
        for build in builds {
            let probe = self.probe(build)?;
            if !probe.compiler.family.is_like_cc() {
                return Ok(Vec::new());
            }
            if probe.defaults.get().is_none() {
                let macros = self.ask(&build.bare(), &["-dM", "-E", "-x", "c", "/dev/null"])?;
                let _ = probe
                    .defaults
                    .set(DEFAULTS.iter().filter(|(_, sign)| macros.contains(sign)).map(|&(name, _)| name).collect());
            }
            on.push(probe.defaults.get().cloned().unwrap_or_default());
        }
        let warn = |name: &&str| {
            let has = usize::from(on[1].contains(name));
            format!("may be unfair: {name} is on in `{}` and off in `{}`", builds[has], builds[1 - has])
        };
        Ok(on[0].symmetric_difference(&on[1]).map(warn).collect())
    }

    /// Fails, with the compiler's own words, if a build refuses even the simplest program.
    pub fn try_out(&self, build: &Build, language: Language) -> Result<()> {
        let Some(program) = crate::language::sample(language) else { return self.identify(build).map(drop) };
        let tried = self.compile(build, &program)?;
        // No one spelling of an export suits every edition of Rust.
        if tried.outcome == Outcome::Rejected && !tried.output.contains("unsafe attribute") {
            let hint = tried.hint.unwrap_or_else(|| "check the build's flags".to_owned());
            bail!(Problem::new(
                format!("`{build}` fails on a trivial program: {}", tried.message.unwrap_or_default()),
                hint
            ));
        }
        Ok(())
    }
}

pub(super) fn locate(build: &Build) -> Result<PathBuf> {
    let own_path = build.env().find(|(name, _)| *name == "PATH").map(|(_, path)| path.into());
    let found = which::which_in(build.driver(), own_path.or_else(|| std::env::var_os("PATH")), "/");
    let message = || format!("can't find the compiler `{}`, or it is not executable", build.driver());
    Ok(found.map_err(|_| Problem::new(message(), "check its name; `bloathound doctor` lists what is installed"))?)
}
