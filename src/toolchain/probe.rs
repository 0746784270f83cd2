//! Asks a compiler what it is. Answers are kept until its binary changes.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Lab, family, launcher};
use crate::domain::{
    Build, Compiler, Family, Language, Measurement, Outcome, Problem, Program, locked,
};
use crate::process::{Limits, Scratch};

#[derive(Default)]
pub(super) struct Probes(Mutex<HashMap<Build, Arc<Probe>>>);

pub(super) struct Probe {
    /// The driver and what it runs, such as gcc's `cc1`, which can be rebuilt without it.
    files: Vec<PathBuf>,
    stamps: Vec<Option<Stamp>>,
    pub compiler: Compiler,
    pub macros: Memo<Build, Arc<super::macros::Macros>>,
    pub toggles: Memo<Build, Arc<Vec<family::Toggle>>>,
    /// The flags of the toggles under which it has failed.
    pub spoilers: Mutex<HashSet<Vec<String>>>,
    /// How often in a row it has given the same size when it compiled a program again.
    pub repeats: AtomicU32,
    /// The path of the toolchain's own.
    pub objdump: Memo<(), String>,
    /// For Go, by a program's imports, where the packages are.
    pub imports: Memo<Vec<String>, Vec<u8>>,
}

pub(super) struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    const MOST: usize = 1000;

    pub fn get_or(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let mut known = locked(&self.0);
        if let Some(value) = known.get(&key) {
            return Ok(value.clone());
        }
        if known.len() == Self::MOST {
            known.clear();
        }
        Ok(known.entry(key).or_insert(make()?).clone())
    }
}

type Stamp = (u64, u64, i64, i64);

fn stamps(files: &[PathBuf]) -> Vec<Option<Stamp>> {
    let stamp =
        |file: std::fs::Metadata| (file.ino(), file.size(), file.mtime(), file.mtime_nsec());
    files
        .iter()
        .map(|path| path.metadata().ok().map(stamp))
        .collect()
}

impl Probe {
    fn is_current(&self) -> bool {
        self.stamps == stamps(&self.files)
    }
}

/// The compilers as some work first saw them. Under them, figures from before and after a replacement can't meet.
#[derive(Clone, Default)]
pub struct Pins(Arc<Mutex<HashMap<Build, Arc<Probe>>>>);

impl Pins {
    /// For the work to come after a replacement.
    pub fn renewed(&self, replaced: &Replaced) -> Self {
        let mut pins = locked(&self.0).clone();
        pins.retain(|build, _| build.driver() != replaced.driver);
        Self(Arc::new(Mutex::new(pins)))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{driver}` has been replaced: it was {was}, and is {now}")]
pub struct Replaced {
    driver: String,
    was: String,
    now: String,
}

impl Lab {
    pub fn identify(&self, build: &Build) -> Result<Compiler> {
        Ok(self.probe(build)?.compiler.clone())
    }

    /// It changes whenever the compiler does, even where its version stays.
    pub fn fingerprint(&self, build: &Build) -> Result<String> {
        let probe = self.probe(build)?;
        // A CI job's fresh install of the same compiler has another inode.
        let stamps: Vec<_> = probe
            .stamps
            .iter()
            .flatten()
            .map(|(_, bytes, seconds, nanos)| (bytes, seconds, nanos))
            .collect();
        Ok(format!("{:?} {stamps:?}", probe.compiler))
    }

    pub fn is_installed(&self, build: &Build) -> bool {
        locate(build).is_ok()
    }

    /// Fails with [`Replaced`] if the compiler is no longer the one that is pinned.
    pub(super) fn probe(&self, build: &Build) -> Result<Arc<Probe>> {
        let identity = family::identity(build);
        let known = locked(&self.probes.0).get(&identity).cloned();
        let probe = match known.filter(|probe| probe.is_current()) {
            Some(probe) => probe,
            None => {
                let probe = Arc::new(self.examine(&identity)?);
                locked(&self.probes.0).insert(identity.clone(), Arc::clone(&probe));
                probe
            }
        };
        let pinned = self.pins.as_ref().map(|pins| {
            Arc::clone(
                locked(&pins.0)
                    .entry(identity)
                    .or_insert(Arc::clone(&probe)),
            )
        });
        match pinned.filter(|pinned| pinned.stamps != probe.stamps) {
            Some(old) => {
                let [was, now] = [&old, &probe]
                    .map(|probe| format!("{} {}", probe.compiler.family, probe.compiler.version()));
                let now = if now == was {
                    format!("another build of {now}")
                } else {
                    now
                };
                bail!(Replaced {
                    driver: build.driver().to_owned(),
                    was,
                    now
                })
            }
            None => Ok(probe),
        }
    }

    fn examine(&self, build: &Build) -> Result<Probe> {
        let mut files = vec![locate(build)?];
        // A launcher stays the same when the compiler behind it is rebuilt.
        let launched =
            Some(launcher::compiler_of(build)).filter(|compiler| *compiler != build.driver());
        files.extend(launched.and_then(|compiler| which::which(compiler).ok()));
        let mut seen = stamps(&files);
        let asked = if build.is_go() {
            family::go::driver(build)
        } else {
            build.clone()
        };
        let banner = self.ask(&asked, family::version_arguments(build))?;
        let (family, version) = family::identify(&banner);
        let target = match family::target(family, &banner, build) {
            None if family.is_like_cc() => self
                .ask(build, &["-dumpmachine"])?
                .lines()
                .next()
                .map(|target| family::narrow_target(target, build)),
            target => target,
        };
        if family == Family::Gcc {
            files.push(self.ask(build, &["-print-prog-name=cc1"])?.trim().into());
            seen.extend(stamps(&files[files.len() - 1..]));
        }
        let (macros, repeats, toggles, spoilers, objdump, imports) = Default::default();
        Ok(Probe {
            files,
            stamps: seen,
            compiler: Compiler {
                family,
                version,
                target,
            },
            macros,
            repeats,
            toggles,
            spoilers,
            objdump,
            imports,
        })
    }

    /// What the compiler prints, or nothing if it fails.
    pub(super) fn ask(&self, build: &Build, arguments: &[&str]) -> Result<String> {
        let brief = Duration::from_secs(3);
        let finished = self.run(
            build,
            arguments,
            &Scratch::new()?,
            Limits {
                cpu: brief,
                idle: brief,
                ..self.limits
            },
        )?;
        Ok(if finished.succeeded() {
            String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into_owned()
        } else {
            String::new()
        })
    }

    /// Whether `side` gets its size again, each of so many `times`. In a campaign, a compiler that has done so often is
    /// believed, since most findings cost only a few compiles to explain.
    pub fn repeats(&self, side: &Measurement, program: &Program, times: u32) -> Result<bool> {
        const ENOUGH: u32 = 24;
        let probe = self.probe(&side.build)?;
        for _ in 0..times {
            if !self.is_by_hand() && probe.repeats.load(Relaxed) >= ENOUGH {
                break;
            }
            // A compile that fails on a busy machine says nothing of its size.
            let again = self.compile(&side.build, program)?.size(&self.measure);
            if again.is_some() && again != side.size(&self.measure) {
                probe.repeats.store(0, Relaxed);
                return Ok(false);
            }
            probe.repeats.fetch_add(1, Relaxed);
        }
        Ok(true)
    }

    /// Fails, with the compiler's own words, if a build refuses even the simplest program.
    pub fn try_out(&self, build: &Build, language: Language) -> Result<()> {
        let Some(program) = crate::language::sample(language) else {
            return self.identify(build).map(drop);
        };
        let tried = self.compile(build, &program)?;
        // No one spelling of an export suits every edition of Rust.
        if tried.outcome == Outcome::Rejected && !tried.output.contains("unsafe attribute") {
            let hint = tried
                .hint
                .unwrap_or_else(|| "check the build's flags".to_owned());
            bail!(Problem::new(
                format!(
                    "`{build}` fails on a trivial program: {}",
                    tried.message.unwrap_or_default()
                ),
                hint
            ));
        }
        Ok(())
    }
}

pub(super) fn locate(build: &Build) -> Result<PathBuf> {
    let own_path = build
        .env()
        .find(|(name, _)| *name == "PATH")
        .map(|(_, path)| path.into());
    let found = which::which_in(
        build.driver(),
        own_path.or_else(|| std::env::var_os("PATH")),
        "/",
    );
    let message = || {
        format!(
            "can't find the compiler `{}`, or it is not executable",
            build.driver()
        )
    };
    Ok(found.map_err(|_| {
        Problem::new(
            message(),
            "check its name; `bloathound doctor` lists what is installed",
        )
    })?)
}
