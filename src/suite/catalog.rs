//! The projects that can be fetched, as `projects.toml` lists them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use serde::Deserialize;

use crate::domain::{Language, Unit};
use crate::language;
use crate::registry::Package;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    pub version: String,
    /// What sort of program it is, such as `compressor`.
    pub kind: String,
    pub licence: String,
    /// The crate that holds it, as `name@version`.
    #[serde(rename = "crate")]
    package: String,
    sha256: String,
    folder: String,
    files: String,
    #[serde(default)]
    except: String,
    #[serde(default)]
    flags: String,
}

pub fn entries() -> &'static [Entry] {
    #[derive(Deserialize)]
    struct Catalog {
        project: Vec<Entry>,
    }

    static CATALOG: LazyLock<Catalog> =
        LazyLock::new(|| toml::from_str(include_str!("projects.toml")).expect("a fixed list"));
    &CATALOG.project
}

impl Entry {
    /// Its name with its version.
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.version)
    }

    pub fn package(&self) -> Package<'_> {
        let (name, version) = self.package.split_once('@').unwrap_or_default();
        Package {
            name,
            version,
            sha256: &self.sha256,
        }
    }

    /// The one folder in its crate's archive.
    pub(super) fn archive_folder(&self) -> String {
        self.package.replace('@', "-")
    }

    pub fn language(&self) -> Language {
        let suffix = self.files.rsplit('.').next().unwrap_or_default();
        let mut languages = Language::BUILT_IN.into_iter();
        languages
            .find(|language| language.has_suffix(suffix))
            .unwrap_or_default()
    }

    /// Its units, with the crate unpacked at `root`.
    pub(super) fn units(&self, root: &Path) -> Result<Vec<Unit>> {
        let directory = root.join(&self.folder);
        let language = self.language();

        let usual = language::library_flags(language).iter().copied();
        let all = usual.chain(self.flags.split_whitespace()).map(String::from);
        let (includes, flags): (Vec<String>, Vec<String>) =
            all.partition(|flag| flag.starts_with("-I") || flag.starts_with("-D"));

        let as_unit = |file| Unit {
            directory: directory.clone(),
            file,
            language,
            includes: includes.clone(),
            flags: flags.clone(),
            ..Unit::default()
        };
        Ok(self
            .files_in(&directory)?
            .into_iter()
            .map(as_unit)
            .collect())
    }

    fn files_in(&self, directory: &Path) -> Result<Vec<String>> {
        let mut files = Vec::new();

        for pattern in self.files.split_whitespace() {
            let folder = Path::new(pattern)
                .parent()
                .map(PathBuf::from)
                .unwrap_or_default();
            for entry in directory.join(&folder).read_dir()? {
                let file = folder
                    .join(entry?.file_name())
                    .to_string_lossy()
                    .into_owned();
                let is_excepted = self
                    .except
                    .split_whitespace()
                    .any(|pattern| fits(pattern, &file));

                if fits(pattern, &file) && !is_excepted {
                    files.push(file);
                }
            }
        }
        files.sort();
        Ok(files)
    }
}

/// Whether a path is what `pattern` says, in which each `*` stands for any text.
fn fits(pattern: &str, path: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == path;
    };
    let Some(path) = path.strip_prefix(start) else {
        return false;
    };
    (0..=path.len()).any(|skipped| path.get(skipped..).is_some_and(|end| fits(rest, end)))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_project_has_a_name_of_its_own_and_a_checksum() {
        let names: HashSet<&str> = entries().iter().map(|entry| &*entry.name).collect();

        assert!(names.len() >= 20);
        assert_eq!(names.len(), entries().len());
        for entry in entries() {
            assert_eq!(hex::decode(entry.package().sha256).unwrap().len(), 32);
            assert!(entry.package().name.len() >= 4);
        }
    }

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(fits("dsp/*_*.c", "dsp/enc_neon.c"));
        assert!(!fits("dsp/*_*.c", "dsp/enc.c"));
        assert!(!fits("*.c", "a.cpp"));
    }
}
