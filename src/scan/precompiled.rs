//! A precompiled header suits only the build that made it, so a unit includes the header's source in its place.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::toolchain::options::Flag;

/// The headers that a database's own commands precompile, by the files that those commands write.
#[derive(Debug, Default)]
pub struct Precompiled(HashMap<PathBuf, PathBuf>);

impl Precompiled {
    /// Notes a command if it precompiles `file`, and says whether it does.
    pub fn note(&mut self, flags: &[Flag], directory: &Path, file: &str) -> bool {
        let is_precompiled = |output: &&str| output.ends_with(".gch") || output.ends_with(".pch");
        let Some(output) = flags
            .iter()
            .find_map(|flag| flag.value_of("-o").filter(is_precompiled))
        else {
            return false;
        };
        self.0.insert(directory.join(output), directory.join(file));
        true
    }

    pub fn replace(&self, flags: Vec<Flag>, directory: &Path) -> Vec<Flag> {
        let search_path: Vec<PathBuf> = ["."]
            .into_iter()
            .chain(flags.iter().filter_map(|flag| flag.value_of("-I")))
            .map(|own| directory.join(own))
            .collect();
        let including =
            |header: &Path| Flag::new("-include", Some(header.to_string_lossy().into_owned()));

        let replace = |flag: &Flag| match (flag.word.as_str(), &flag.value) {
            ("-include-pch", Some(file)) => {
                let beside = Path::new(file).with_extension("");
                // CMake names the header as well.
                if flags.contains(&including(&beside)) {
                    return None;
                }
                let header = self.0.get(&directory.join(file)).cloned();
                let header = header
                    .or_else(|| Some(directory.join(beside)).filter(|header| header.is_file()));
                Some(header.map_or_else(|| flag.clone(), |header| including(&header)))
            }
            // Meson has gcc find `NAME.gch` in a folder where there is no `NAME`.
            ("-include", Some(name))
                if !search_path.iter().any(|folder| folder.join(name).is_file()) =>
            {
                let header = search_path
                    .iter()
                    .find_map(|folder| self.0.get(&folder.join(format!("{name}.gch"))));
                Some(header.map_or_else(|| flag.clone(), |header| including(header)))
            }
            _ => Some(flag.clone()),
        };
        flags.iter().filter_map(replace).collect()
    }
}
