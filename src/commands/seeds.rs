//! Reads the programs that chains start from.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::languages;
use crate::config::{Settings, assets};
use crate::corpus;
use crate::domain::{Hint, Language, Origin, Problem, Program};
use crate::toolchain::Lab;

/// A seed has at most so many bytes.
const LONGEST_SEED: usize = 8 * corpus::LONGEST;

/// The seeds of every language in use.
pub(super) fn of_all_languages(settings: &Settings, lab: &Lab) -> Result<Vec<Program>> {
    let mut all = Vec::new();

    for language in languages::in_use(settings) {
        match of_language(settings, lab, language) {
            Ok(seeds) => all.extend(seeds),
            Err(error) if language.is_built_in() => return Err(error),
            // A language of the config's then has no seeds. `comparisons::for_campaign` says why.
            Err(_) => {}
        }
    }
    Ok(all)
}

/// The seeds that `--seeds` names, or else the config's and the built-in ones.
pub(super) fn of_language(
    settings: &Settings,
    lab: &Lab,
    language: Language,
) -> Result<Vec<Program>> {
    let flagged = read_seeds(lab, &settings.flags.seeds, language)?;
    if !flagged.is_empty() {
        return Ok(flagged);
    }

    let mut folders = Vec::new();
    if let Some(entry) = languages::trusted_entry(settings, lab, language)? {
        folders.extend(entry.seeds.0.iter().map(|path| settings.base().join(path)));
    }

    let mut seeds = read_seeds(lab, &folders, language)?;
    for source in assets::seeds(language) {
        seeds.push(Program::single(language, source, Origin::default()));
    }
    Ok(seeds)
}

fn read_seeds(lab: &Lab, folders: &[PathBuf], language: Language) -> Result<Vec<Program>> {
    let mut seeds = Vec::new();

    for folder in folders {
        let programs = read_folder(lab, folder, &[language])?;
        if programs
            .iter()
            .any(|seed| seed.source().len() > LONGEST_SEED)
        {
            let folder = folder.display();
            bail!(Problem::new(
                format!("{folder} holds a seed of over {LONGEST_SEED} bytes"),
                "`bloathound corpus` picks those that suit"
            ));
        }
        seeds.extend(programs);
    }
    Ok(seeds)
}

/// The files of a folder that are in any of `wanted`, in the order of their paths. Of a file that
/// is too long for a seed, only enough is read to show that.
pub(super) fn read_folder(lab: &Lab, folder: &Path, wanted: &[Language]) -> Result<Vec<Program>> {
    let unreadable = |path: &Path| format!("can't read {}", path.display());
    let mut programs = Vec::new();

    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.hint(|| unreadable(folder), "check the path")?;
        let path = entry.path();

        if let Some(language) = languages::of_file(path, wanted)
            && path.is_file()
        {
            let source = read_start(path).hint(|| unreadable(path), "check its permissions")?;
            lab.control.check()?;
            programs.push(Program::single(language, source, Origin::default()));
        }
    }
    Ok(programs)
}

fn read_start(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut source = Vec::new();
    File::open(path)?
        .take(LONGEST_SEED as u64 + 1)
        .read_to_end(&mut source)?;
    Ok(source)
}
