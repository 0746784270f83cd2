//! A `[[language]]` table.

use anyhow::{Result, bail};
use serde::Deserialize;

use super::file::OneOrMore;
use crate::domain::{Build, Custom, Language, Problem};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LanguageEntry {
    name: String,
    suffix: String,
    syntax: Option<String>,
    /// Files and folders.
    #[serde(default)]
    pub seeds: OneOrMore,
    /// It is given symbols as arguments, and prints a line for each.
    pub demangler: Option<String>,
    /// With places for `{src}` and `{obj}`.
    pub compile: String,
    /// Flags that go after that command, for the comparison that is made with no other named.
    #[serde(default = "size_level")]
    pub suspect: String,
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
    pub fn read(table: &toml::Table) -> Result<Self> {
        let name = table
            .get("name")
            .and_then(toml::Value::as_str)
            .unwrap_or("?");
        let bad = |what: &str| {
            Problem::new(
                format!("the [[language]] `{name}` is left out: {what}"),
                "`bloathound init --print` shows a good one",
            )
        };
        let mut entry: Self = table
            .clone()
            .try_into()
            .map_err(|error: toml::de::Error| bad(error.message()))?;
        entry.suffix = entry.suffix.trim_start_matches(['*', '.']).to_owned();
        match () {
            () if entry.suffix.is_empty() || !entry.suffix.chars().all(char::is_alphanumeric) => {
                bail!(bad("its suffix is not letters and digits"))
            }
            () if Language::BUILT_IN.iter().any(|known| known.is_called(name)) => {
                bail!(bad("that language is built in"))
            }
            () if !entry.compile.contains(Build::SOURCE)
                || !(entry.compile.contains(Build::OBJECT)
                    || entry.compile.contains(Build::IMAGE)) =>
            {
                bail!(bad("`compile` has no place for {src} or for {obj}"))
            }
            () => Ok(entry),
        }
    }

    pub fn language(&self) -> Language {
        let syntax = self.syntax.clone().unwrap_or_else(|| self.suffix.clone());
        Language::custom(Custom {
            name: self.name.clone(),
            suffix: self.suffix.clone(),
            syntax,
        })
    }
}
