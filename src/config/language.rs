//! A `[[language]]` table, which describes a language that is not built in.

use anyhow::{Result, bail};
use serde::Deserialize;

use super::values::OneOrMore;
use crate::domain::{Build, Custom, Language, Problem};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LanguageEntry {
    name: String,
    suffix: String,
    /// The syntax to highlight it with. The default is that of its suffix.
    syntax: Option<String>,
    /// The files, and the folders of files, that its chains start from.
    #[serde(default)]
    pub seeds: OneOrMore,
    /// A command that is given symbols as arguments, and prints a line for each.
    pub demangler: Option<String>,
    /// The command that compiles it, with places for `{src}` and `{obj}`.
    pub compile: String,
    /// The suspect's flags, which go after `compile`, in the comparison that is made by default.
    #[serde(default = "size_level")]
    pub suspect: String,
    /// The same for each reference.
    #[serde(default = "speed_level")]
    pub reference: OneOrMore,
}

fn size_level() -> String {
    "-Os".to_owned()
}

fn speed_level() -> OneOrMore {
    OneOrMore(vec!["-O2".to_owned()])
}

impl LanguageEntry {
    /// Parses and checks one table.
    pub fn read(table: &toml::Table) -> Result<Self> {
        let name = table.get("name").and_then(toml::Value::as_str);
        let name = name.unwrap_or("?");
        let left_out = |reason: &str| {
            Problem::new(
                format!("the [[language]] `{name}` is left out: {reason}"),
                "`bloathound init --print` shows a good one",
            )
        };

        let parsed: Result<Self, toml::de::Error> = table.clone().try_into();
        let mut entry = parsed.map_err(|error| left_out(error.message()))?;

        // `*.f90` and `.f90` both mean `f90`.
        entry.suffix = entry.suffix.trim_start_matches(['*', '.']).to_owned();

        if entry.suffix.is_empty() || !entry.suffix.chars().all(char::is_alphanumeric) {
            bail!(left_out("its suffix is not letters and digits"));
        }
        let is_taken = |known: &Language| known.is_called(name) && !known.gives_way_to_config();
        if Language::BUILT_IN.iter().any(is_taken) {
            bail!(left_out("that language is built in"));
        }
        if !has_places_for_files(&entry.compile) {
            bail!(left_out("`compile` has no place for {src} or for {obj}"));
        }
        Ok(entry)
    }

    pub fn language(&self) -> Language {
        Language::custom(Custom {
            name: self.name.clone(),
            suffix: self.suffix.clone(),
            syntax: self.syntax.as_ref().unwrap_or(&self.suffix).clone(),
        })
    }
}

fn has_places_for_files(command: &str) -> bool {
    let has_output = command.contains(Build::OBJECT) || command.contains(Build::IMAGE);
    command.contains(Build::SOURCE) && has_output
}
