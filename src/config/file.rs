//! The keys of `bloathound.toml`, their defaults, and how the file is read.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::num::{NonZeroU8, NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::values::{Bytes, OneOrMore, Percent, Seconds};
use super::{ClassName, KEY_VARIABLE, KindName};
use crate::domain::{Hint, Intention, Measure, Problem};

/// The commented config that `init` writes.
pub const SAMPLE: &str = include_str!("sample.toml");

/// A larger file is refused, since it can hardly be a config.
const MOST_BYTES: u64 = 1 << 20;

/// An error quotes so many characters of its line at most.
const LONGEST_QUOTE: usize = 80;

/// The headers that a user might write for the tables that need double brackets.
const SINGLE_BRACKETS: [&str; 6] = [
    "[project]",
    "[comparison]",
    "[generator]",
    "[model]",
    "[language]",
    "[intended]",
];

/// The whole file. `sample.toml` says what each key means.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConfigFile {
    pub min_bytes: Option<Bytes>,
    pub min_percent: Option<Percent>,
    pub measure: Vec<ClassName>,
    pub jobs: Option<NonZeroUsize>,
    pub timeout: Seconds,
    pub memory_mb: NonZeroU32,
    pub generators: Vec<String>,
    pub chain_steps: NonZeroUsize,
    pub chain_retries: usize,
    pub triage: bool,
    pub steering: bool,
    pub equal_budget: bool,
    pub vary_options: bool,
    pub coverage: bool,
    pub guide: Option<String>,
    pub ignore: Vec<String>,
    pub unsandboxed: bool,
    pub theme: String,
    pub mouse: bool,
    pub keys: BTreeMap<String, OneOrMore>,
    pub comparison: Vec<ComparisonEntry>,
    pub generator: Vec<GeneratorEntry>,
    pub model: Vec<ModelEntry>,
    pub intended: Vec<IntendedEntry>,
    pub project: Vec<ProjectEntry>,
    /// Each is read on its own, so that a bad one stops nothing else.
    pub language: Vec<toml::Table>,
}

impl Default for ConfigFile {
    fn default() -> Self {
        let classes = Measure::default().classes;

        Self {
            min_bytes: None,
            min_percent: None,
            measure: classes.into_iter().map(ClassName).collect(),
            jobs: None,
            timeout: Seconds(Duration::from_secs(10)),
            memory_mb: const { NonZeroU32::new(2048).unwrap() },
            generators: Vec::new(),
            chain_steps: const { NonZeroUsize::new(6).unwrap() },
            chain_retries: 3,
            triage: true,
            steering: true,
            equal_budget: false,
            vary_options: true,
            coverage: true,
            guide: None,
            ignore: Vec::new(),
            unsandboxed: false,
            theme: "auto".to_owned(),
            mouse: true,
            keys: BTreeMap::new(),
            comparison: Vec::new(),
            generator: Vec::new(),
            model: Vec::new(),
            intended: Vec::new(),
            project: Vec::new(),
            language: Vec::new(),
        }
    }
}

/// A `[[comparison]]` table.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ComparisonEntry {
    pub suspect: String,
    #[serde(default)]
    pub reference: OneOrMore,
    pub kind: Option<KindName>,
    pub language: Option<String>,
    pub min_bytes: Option<Bytes>,
    pub min_percent: Option<Percent>,
}

/// A `[[generator]]` table.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GeneratorEntry {
    pub name: String,
    pub command: String,
    pub language: Option<String>,
}

/// A `[[project]]` table.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProjectEntry {
    pub name: String,
    pub path: String,
    #[serde(default)]
    pub flags: OneOrMore,
    #[serde(alias = "license")]
    pub licence: Option<String>,
}

/// An `[[intended]]` table.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IntendedEntry {
    culprit: String,
    reason: String,
    family: Option<String>,
    #[serde(default)]
    levels: OneOrMore,
    source: Option<String>,
}

impl From<&IntendedEntry> for Intention {
    fn from(entry: &IntendedEntry) -> Self {
        // `-Os`, `Os` and `-Copt-level=s` all mean `Os`.
        let in_short = |level: &String| match level.trim().rsplit_once('=') {
            Some((_, value)) => format!("O{value}"),
            None => level.trim().trim_start_matches('-').to_owned(),
        };

        Self {
            family: entry.family.as_ref().map(|name| name.trim().to_lowercase()),
            culprit: entry.culprit.trim().to_owned(),
            levels: entry.levels.0.iter().map(in_short).collect(),
            reason: entry.reason.clone(),
            source: entry.source.clone(),
            is_shipped: false,
        }
    }
}

/// A `[[model]]` table.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ModelEntry {
    pub name: String,
    pub url: String,
    pub key_env: String,
    pub in_flight: NonZeroU8,
    pub token_budget: u64,
    pub reply_tokens: NonZeroU32,
    pub temperature: f64,
    pub grammar: bool,
    pub timeout: Seconds,
}

impl Default for ModelEntry {
    fn default() -> Self {
        Self {
            name: String::new(),
            url: String::new(),
            key_env: KEY_VARIABLE.to_owned(),
            in_flight: const { NonZeroU8::new(2).unwrap() },
            token_budget: 2_000_000,
            reply_tokens: const { NonZeroU32::new(1024).unwrap() },
            temperature: 0.8,
            grammar: false,
            timeout: Seconds(Duration::from_secs(120)),
        }
    }
}

impl ConfigFile {
    /// Reads the file, if there is one. The keys that it leaves out come from `preset`, which is
    /// TOML too.
    pub fn read(path: Option<&Path>, preset: &str) -> Result<Self> {
        let mut keys: toml::Table = preset.parse()?;
        if let Some(path) = path {
            keys.extend(read_keys(path)?);
        }
        Ok(keys.try_into()?)
    }
}

/// The keys that the file sets, once they are known to be valid.
fn read_keys(path: &Path) -> Result<toml::Table> {
    let text = read_text(path)?;

    // The text is checked here, because an error in the merged keys would have no line number.
    let file: ConfigFile = toml::from_str(&text).map_err(|error| locate(&error, path, &text))?;
    if file.measure.is_empty() {
        bail!(Problem::new(
            format!("{}: `measure` lists no class", path.display()),
            "list at least \"code\""
        ));
    }

    Ok(text.parse()?)
}

fn read_text(path: &Path) -> Result<String> {
    let name = path.display();

    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
        .hint(
            || format!("can't read the config {name}"),
            "check the path; `bloathound init` writes one",
        )?;
    if bytes.len() as u64 > MOST_BYTES {
        bail!(Problem::new(
            format!("the config {name} is over the limit of 1 MB"),
            "check that it is the right file"
        ));
    }

    String::from_utf8(bytes).hint(
        || format!("the config {name} is not UTF-8"),
        "save it as UTF-8",
    )
}

/// Turns an error in the config's `text` into a problem that quotes its line.
fn locate(error: &toml::de::Error, path: &Path, text: &str) -> Problem {
    let offset = error.span().map_or(0, |span| span.start);
    let lines_before = text.get(..offset).unwrap_or_default().matches('\n').count();
    let line = text.lines().nth(lines_before).unwrap_or_default();
    let quote: String = line.trim().chars().take(LONGEST_QUOTE).collect();

    let message = format!(
        "{}, line {} (`{quote}`): {}",
        path.display(),
        lines_before + 1,
        error.message()
    );
    let hint = if SINGLE_BRACKETS.contains(&quote.as_str()) {
        format!("write `[{quote}]`, since there can be several")
    } else {
        "correct it; `bloathound init --print` shows every key".to_owned()
    };
    Problem::new(message, hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> ConfigFile {
        toml::from_str(text).unwrap()
    }

    /// The lines that the sample has commented out, as if a user had put them all to use.
    fn uncomment(text: &str) -> String {
        let lines: Vec<&str> = text
            .lines()
            .filter_map(|line| line.strip_prefix("# "))
            .collect();
        lines.join("\n")
    }

    #[test]
    fn the_sample_shows_the_defaults() {
        let (defaults, examples) = SAMPLE.split_once("## Examples").unwrap();

        assert_eq!(parse(SAMPLE), ConfigFile::default());
        assert_eq!(parse(&uncomment(defaults)), ConfigFile::default());
        assert_eq!(parse(&uncomment(examples)).comparison.len(), 1);
    }
}
