//! A config or a workspace can come with a stranger's repository, so its commands wait to be accepted.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;

use super::Hound;
use crate::config::trust;
use crate::domain::{Build, Problem, locked};
use crate::store::{Key, Store};
use crate::{language, toolchain};

/// What was typed in this process.
#[derive(Default)]
pub(super) struct Accepted(Mutex<HashSet<Vec<String>>>);

impl Accepted {
    fn typed(&self) -> MutexGuard<'_, HashSet<Vec<String>>> {
        locked(&self.0)
    }
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("the config or the workspace holds commands that you have not accepted")]
pub struct Untrusted(pub Vec<Vec<String>>);

impl Hound {
    pub(super) fn note_typed(&self, words: &[String]) {
        self.accepted.typed().insert(words.to_vec());
    }

    /// Keeps what was typed for later starts, now that a workspace holds it.
    pub(super) fn keep_typed(&self) {
        let typed = self.accepted.typed();
        // With no home folder to write to, the commands are only asked about again.
        let _ = trust::accept(
            typed
                .iter()
                .map(Vec::as_slice)
                .filter(|words| !is_harmless(words)),
        );
    }

    /// Accepts commands as if they were typed, for later starts too.
    pub(super) fn accept_now<'a>(&self, commands: impl IntoIterator<Item = &'a [String]>) {
        let news = commands
            .into_iter()
            .filter(|words| self.accepted.typed().insert(words.to_vec()))
            .count();
        if news > 0 {
            self.keep_typed();
        }
    }

    fn unaccepted<'a>(&self, commands: impl IntoIterator<Item = &'a [String]>) -> Vec<Vec<String>> {
        let doubtful: BTreeSet<&[String]> = commands
            .into_iter()
            .filter(|&words| !is_harmless(words) && !self.accepted.typed().contains(words))
            .collect();
        let accepted = if doubtful.is_empty() {
            HashSet::new()
        } else {
            trust::accepted()
        };
        doubtful
            .into_iter()
            .filter(|&words| !accepted.contains(words))
            .map(<[String]>::to_vec)
            .collect()
    }

    pub(super) fn ensure_trusted<'a>(
        &self,
        commands: impl IntoIterator<Item = &'a [String]>,
    ) -> Result<()> {
        let unaccepted = self.unaccepted(commands);
        if unaccepted.is_empty() {
            return Ok(());
        }
        let shown: Vec<String> = unaccepted
            .iter()
            .map(|words| format!("`{}`", Build::quote(words)))
            .collect();
        let problem = Problem::new(
            shown.join(", "),
            "read them, and if they are safe to run, run `bloathound trust`",
        );
        Err(anyhow::Error::new(problem).context(Untrusted(unaccepted)))
    }

    /// The commands of the config and the workspace that would not run yet.
    pub fn untrusted(&self) -> Result<Vec<Vec<String>>> {
        let mut commands = Vec::new();
        for entry in &self.settings.file.comparison {
            for text in std::iter::once(&entry.suspect).chain(&entry.reference.0) {
                commands.push(self.configured_build(text)?.words().to_vec());
            }
        }
        for entry in &self.settings.file.generator {
            commands.push(self.configured_build(&entry.command)?.words().to_vec());
        }
        for entry in self.settings.language_entries().flatten() {
            commands.extend(self.commands_of(&entry)?);
        }
        commands.extend(self.named_models()?.iter().map(super::models::words));
        if let Some(store) = Store::open(self.dir())? {
            let chosen = store.get(Key::CHOICE)?.unwrap_or_default().comparisons;
            commands.extend(
                chosen
                    .iter()
                    .flat_map(|comparison| comparison.builds())
                    .map(|build| build.words().to_vec()),
            );
            commands.extend(store.commands()?);
        }
        Ok(self.unaccepted(commands.iter().map(Vec::as_slice)))
    }

    pub fn trust(&self, commands: &[Vec<String>]) -> Result<()> {
        trust::accept(commands.iter().map(Vec::as_slice))
    }
}

/// A compiler from `PATH` with flags that can't load, run or write anything, or a context of the same sort.
fn is_harmless(words: &[String]) -> bool {
    let is_plain = |flag: &String| {
        let known = ["-O", "-Copt-level=", "-m", "-fno-", "-std=", "--target="]
            .iter()
            .any(|start| flag.starts_with(start));
        known
            && !flag.starts_with("-mllvm")
            && !flag.starts_with("-mmlir")
            && !flag.starts_with("-module")
            && !flag.contains('/')
    };
    match words.split_first() {
        Some((driver, flags)) if driver == "go" => flags.iter().all(|flag| flag == "-N"),
        Some((driver, flags)) if toolchain::is_compiler_name(driver) => flags.iter().all(is_plain),
        // A build that poses as a context would have its first word run as a path.
        Some((first, _)) => !first.contains('/') && language::is_plain_context(words),
        None => true,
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
}
