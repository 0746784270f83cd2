//! Decides which command lines may run.
//!
//! A config or a workspace can come with a stranger's repository, so its commands wait until the
//! user has accepted them. Starting a build takes an [`Approved`], and only [`Trust::approve`] makes
//! one. So no caller has a check to remember.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use parking_lot::Mutex;

use super::family::DRIVERS;
use crate::config::accepted;
use crate::domain::{Build, Problem};
use crate::language;

/// The words of a build or of a context, or words that stand for some other risk, such as sending
/// a key to a server.
pub type Words = Vec<String>;

/// A build that may run.
#[derive(Debug, Clone, PartialEq)]
pub struct Approved(Build);

impl Approved {
    pub fn build(&self) -> &Build {
        &self.0
    }
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("the config or the workspace holds commands that you have not accepted")]
pub struct Untrusted(pub Vec<Words>);

#[derive(Default)]
pub struct Trust {
    accepts_all: bool,
    /// What the user has typed since this process started.
    typed: Mutex<HashSet<Words>>,
    /// The user's list of accepted commands, as it was last read.
    listed: Mutex<HashSet<Words>>,
}

impl Trust {
    /// For tests and benchmarks, which write their own builds.
    pub(super) fn in_everything() -> Self {
        Self {
            accepts_all: true,
            ..Self::default()
        }
    }

    /// Fails with [`Untrusted`] unless each word that the build has from outside may run.
    pub fn approve(&self, build: Build) -> Result<Approved> {
        self.check(build.outside_words())?;
        Ok(Approved(build))
    }

    /// Fails with one [`Untrusted`] for all of `commands` that may not run. It lets the user be
    /// asked once, before any work, and not again at each build.
    pub fn check<'a>(&self, commands: impl IntoIterator<Item = &'a [String]>) -> Result<()> {
        let unaccepted = self.unaccepted(commands);
        if unaccepted.is_empty() {
            return Ok(());
        }

        let shown: Vec<String> = unaccepted
            .iter()
            .map(|words| format!("`{}`", Build::quote(words)))
            .collect();
        tracing::debug!(commands = ?shown, "not trusted");

        let hint = "read them, and if they are safe to run, run `bloathound trust`";
        let problem = Problem::new(shown.join(", "), hint);
        Err(anyhow::Error::new(problem).context(Untrusted(unaccepted)))
    }

    /// Those of `commands` that may not run, each once.
    pub fn unaccepted<'a>(&self, commands: impl IntoIterator<Item = &'a [String]>) -> Vec<Words> {
        let mut doubtful: BTreeSet<&[String]> = commands
            .into_iter()
            .filter(|words| !self.allows(words))
            .collect();

        if !doubtful.is_empty() {
            // The user may have run `bloathound trust` since the list was last read.
            *self.listed.lock() = accepted::read();
            doubtful.retain(|words| !self.allows(words));
        }
        doubtful.into_iter().map(<[String]>::to_vec).collect()
    }

    fn allows(&self, words: &[String]) -> bool {
        self.accepts_all
            || is_harmless(words)
            || self.typed.lock().contains(words)
            || self.listed.lock().contains(words)
    }

    /// Typing a command accepts it for as long as this process runs. Says whether it is new.
    pub fn note_typed(&self, words: &[String]) -> bool {
        self.typed.lock().insert(words.to_vec())
    }

    /// Accepts what was typed for later starts too. Call it when a workspace comes to hold that.
    pub fn keep_typed(&self) {
        let typed = self.typed.lock();
        let risky = typed
            .iter()
            .map(Vec::as_slice)
            .filter(|words| !is_harmless(words));

        // With no home folder to write to, the user is only asked again.
        let _ = accepted::add(risky);
    }

    /// Accepts commands that the user has read, for every later start.
    pub fn accept(&self, commands: &[Words]) -> Result<()> {
        accepted::add(commands.iter().map(Vec::as_slice))
    }
}

/// Whether the words are a compiler from `PATH` with flags that can't load, run or write anything,
/// or a context of the same sort.
fn is_harmless(words: &[String]) -> bool {
    let Some((first, flags)) = words.split_first() else {
        return true;
    };

    match DRIVERS.iter().find(|driver| driver.is_compiler_name(first)) {
        Some(driver) => flags.iter().all(|flag| driver.is_harmless_flag(flag)),
        // A build that poses as a context would have its first word run as a path.
        None => !first.contains('/') && language::is_plain_context(words),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_compilers_need_no_accepting() {
        let harmless = |text| is_harmless(Build::parse(text).unwrap().words());
        for text in [
            "gcc-12 -Os",
            "arm-none-eabi-gcc -mcpu=cortex-m4 -Os",
            "clang --target=riscv32 -Oz -fno-inline",
            "-DX=1 -I /usr/include",
        ] {
            assert!(harmless(text), "{text}");
        }
        let risky = [
            "./gcc -Os",
            "gcc -fplugin=x.so",
            "gcc -B.",
            "gcc @flags",
            "gcc -wrapper sh",
            "clang -mllvm -load=x",
            "PATH=. gcc",
            "sh -c x",
            "-I/../x",
        ];
        for text in risky {
            assert!(!harmless(text), "{text}");
        }
    }

    #[test]
    fn no_way_of_running_a_build_gets_past_the_user() {
        use crate::domain::{Language, Origin, Program};
        use crate::toolchain::{DEFAULT_LIMITS, Lab, Levels, toggles};

        let folder = tempfile::tempdir().unwrap();
        let witness = folder.path().join("it-ran");
        let stranger = Build::parse(&format!("sh -c 'touch {}'", witness.display())).unwrap();
        let plain = Program::single(Language::C, "int x;", Origin::default());
        let context = vec![
            "-wrapper".to_owned(),
            format!("touch,{}", witness.display()),
        ];
        let with_context = Program::new(
            Language::C,
            plain.main().clone(),
            Vec::new(),
            context,
            Origin::default(),
        );
        let lab = Lab::new(DEFAULT_LIMITS);

        let attempts = [
            lab.identify(&stranger).map(drop),
            lab.compile(&stranger.bare().with(&["-O2"]), &plain)
                .map(drop),
            toggles::list(&lab, &stranger).map(drop),
            lab.compile(&Build::parse("cc -Os").unwrap(), &with_context)
                .map(drop),
        ];

        for attempt in attempts {
            assert!(attempt.unwrap_err().is::<Untrusted>());
        }
        assert!(!witness.exists());
    }
}
