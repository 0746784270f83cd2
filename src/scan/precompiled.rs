//! Has a unit include a header's source in place of the precompiled header, which suits only the
//! build that made it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::toolchain::options::Flag;

/// The headers that a database's own commands precompile.
#[derive(Debug, Default)]
pub struct Precompiled {
    /// Each header's source, by the file that its command writes.
    sources: HashMap<PathBuf, PathBuf>,
}

impl Precompiled {
    /// Notes a command if it precompiles `file`, and says whether it does.
    pub fn note(&mut self, flags: &[Flag], directory: &Path, file: &str) -> bool {
        let output = flags
            .iter()
            .filter_map(|flag| flag.value_of("-o"))
            .find(|output| output.ends_with(".gch") || output.ends_with(".pch"));
        let Some(output) = output else {
            return false;
        };

        let source = directory.join(file);
        self.sources.insert(directory.join(output), source);
        true
    }

    /// The same flags, with each precompiled header replaced by its source where that is known.
    pub fn replace(&self, flags: &[Flag], directory: &Path) -> Vec<Flag> {
        let search_path = search_path(flags, directory);

        let mut replaced = Vec::new();
        for flag in flags {
            let source = match (flag.word.as_str(), &flag.value) {
                // CMake names the header as well, so this flag can just go.
                ("-include-pch", Some(file)) if flags.contains(&including(&beside(file))) => {
                    continue;
                }
                ("-include-pch", Some(file)) => self.source_of_pch(file, directory),
                ("-include", Some(name)) => self.source_of_gch(name, &search_path),
                _ => None,
            };

            replaced.push(match source {
                Some(source) => including(&source),
                None => flag.clone(),
            });
        }
        replaced
    }

    fn source_of_pch(&self, file: &str, directory: &Path) -> Option<PathBuf> {
        if let Some(source) = self.sources.get(&directory.join(file)) {
            return Some(source.clone());
        }

        let guess = directory.join(beside(file));
        guess.is_file().then_some(guess)
    }

    /// Meson has gcc find `NAME.gch` in a folder where there is no `NAME`.
    fn source_of_gch(&self, name: &str, search_path: &[PathBuf]) -> Option<PathBuf> {
        if search_path.iter().any(|folder| folder.join(name).is_file()) {
            return None;
        }

        let precompiled = format!("{name}.gch");
        search_path
            .iter()
            .find_map(|folder| self.sources.get(&folder.join(&precompiled)))
            .cloned()
    }
}

/// The folders in which `-include` looks.
fn search_path(flags: &[Flag], directory: &Path) -> Vec<PathBuf> {
    let named = flags.iter().filter_map(|flag| flag.value_of("-I"));

    let mut folders = vec![directory.join(".")];
    folders.extend(named.map(|folder| directory.join(folder)));
    folders
}

/// The header that would lie beside a precompiled one: `a.h` for `a.h.pch`.
fn beside(precompiled: &str) -> PathBuf {
    Path::new(precompiled).with_extension("")
}

fn including(header: &Path) -> Flag {
    Flag::new("-include", Some(header.to_string_lossy().into_owned()))
}
