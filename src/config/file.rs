//! `bloathound.toml`.

use std::collections::BTreeMap;
use std::io::Read;
use std::num::{NonZeroU8, NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::{ClassName, KindName};
use crate::domain::{Hint, Measure, Problem};

pub const SAMPLE: &str = include_str!("sample.toml");
const LARGEST: u64 = 1 << 20;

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
    pub triage: bool,
    pub steering: bool,
    pub equal_budget: bool,
    pub vary_options: bool,
    pub coverage: bool,
    pub ignore: Vec<String>,
    pub unsandboxed: bool,
    pub theme: String,
    pub mouse: bool,
    pub keys: BTreeMap<String, OneOrMore>,
    pub comparison: Vec<ComparisonEntry>,
    pub generator: Vec<GeneratorEntry>,
    pub model: Vec<ModelEntry>,
    /// Each is read on its own, so that a bad one stops nothing else.
    pub language: Vec<toml::Table>,
}

impl Default for ConfigFile {
    fn default() -> Self {
        Self {
            min_bytes: None,
            min_percent: None,
            measure: Measure::default()
                .classes
                .into_iter()
                .map(ClassName)
                .collect(),
            jobs: None,
            timeout: Seconds(Duration::from_secs(10)),
            memory_mb: const { NonZeroU32::new(2048).unwrap() },
            generators: Vec::new(),
            chain_steps: const { NonZeroUsize::new(6).unwrap() },
            triage: true,
            steering: true,
            equal_budget: false,
            vary_options: true,
            ignore: Vec::new(),
            unsandboxed: false,
            theme: "auto".to_owned(),
            mouse: true,
            keys: BTreeMap::new(),
            comparison: Vec::new(),
            generator: Vec::new(),
            model: Vec::new(),
            language: Vec::new(),
            coverage: true,
        }
    }
}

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

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GeneratorEntry {
    pub name: String,
    pub command: String,
    pub language: Option<String>,
}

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
    pub timeout: Seconds,
}

impl Default for ModelEntry {
    fn default() -> Self {
        Self {
            name: String::new(),
            url: String::new(),
            key_env: super::KEY_VARIABLE.to_owned(),
            in_flight: const { NonZeroU8::new(2).unwrap() },
            token_budget: 2_000_000,
            reply_tokens: const { NonZeroU32::new(1024).unwrap() },
            temperature: 0.8,
            timeout: Seconds(Duration::from_secs(120)),
        }
    }
}

impl ConfigFile {
    /// The keys that the file leaves out come from `preset`, which is TOML too.
    pub fn read(path: Option<&Path>, preset: &str) -> Result<Self> {
        let mut keys: toml::Table = preset.parse()?;
        keys.extend(path.map(Self::keys_of).transpose()?.unwrap_or_default());
        Ok(keys.try_into()?)
    }

    fn keys_of(path: &Path) -> Result<toml::Table> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes));
        read.hint(
            || format!("can't read the config {}", path.display()),
            "check the path; `bloathound init` writes one",
        )?;
        if bytes.len() as u64 > LARGEST {
            bail!(Problem::new(
                format!("the config {} is over the limit of 1 MB", path.display()),
                "check that it is the right file"
            ));
        }
        let text = String::from_utf8(bytes).hint(
            || format!("the config {} is not UTF-8", path.display()),
            "save it as UTF-8",
        )?;
        let file: Self = toml::from_str(&text).map_err(|error| {
            let before = text
                .get(..error.span().map_or(0, |span| span.start))
                .unwrap_or_default();
            let number = before.matches('\n').count();
            let line: String = text
                .lines()
                .nth(number)
                .unwrap_or_default()
                .trim()
                .chars()
                .take(80)
                .collect();
            let message = format!(
                "{}, line {} (`{line}`): {}",
                path.display(),
                number + 1,
                error.message()
            );
            let is_single_table = ["comparison", "generator", "model", "language"]
                .iter()
                .any(|name| line == format!("[{name}]"));
            let hint = if is_single_table {
                format!("write `[{line}]`, since there can be several")
            } else {
                "correct it; `bloathound init --print` shows every key".to_owned()
            };
            Problem::new(message, hint)
        })?;
        if file.measure.is_empty() {
            bail!(Problem::new(
                format!("{}: `measure` lists no class", path.display()),
                "list at least \"code\""
            ));
        }
        Ok(text.parse()?)
    }
}

/// A string, or a list of them.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Either")]
pub struct OneOrMore(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Either {
    One(String),
    More(Vec<String>),
}

impl From<Either> for OneOrMore {
    fn from(either: Either) -> Self {
        Self(match either {
            Either::One(one) => vec![one],
            Either::More(more) => more,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
#[serde(try_from = "NumberOrWords<f64>")]
pub struct Percent(f64);

/// A number, or the same in quotes and with its unit.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number from 0 up")]
enum NumberOrWords<T> {
    Number(T),
    Words(String),
}

impl TryFrom<NumberOrWords<f64>> for Percent {
    type Error = &'static str;

    fn try_from(value: NumberOrWords<f64>) -> Result<Self, Self::Error> {
        match value {
            NumberOrWords::Number(number) => number.try_into(),
            NumberOrWords::Words(words) => words.parse(),
        }
    }
}

impl TryFrom<f64> for Percent {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (number.is_finite() && number >= 0.0)
            .then_some(Self(number))
            .ok_or("a percentage is a number from 0 up")
    }
}

impl std::str::FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .trim_end_matches('%')
            .trim_end()
            .parse()
            .unwrap_or(f64::NAN)
            .try_into()
    }
}

impl From<Percent> for f64 {
    fn from(percent: Percent) -> Self {
        percent.0
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
#[serde(try_from = "NumberOrWords<u64>")]
pub struct Bytes(pub u64);

impl TryFrom<NumberOrWords<u64>> for Bytes {
    type Error = &'static str;

    fn try_from(value: NumberOrWords<u64>) -> Result<Self, Self::Error> {
        match value {
            NumberOrWords::Number(number) => Ok(Self(number)),
            NumberOrWords::Words(words) => words.parse(),
        }
    }
}

impl std::str::FromStr for Bytes {
    type Err = &'static str;

    /// It takes a gap as bloathound prints one, such as `+8 B`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let number = ["bytes", "byte", "b"]
            .iter()
            .find_map(|unit| text.strip_suffix(unit))
            .unwrap_or(&text);
        number
            .trim_end()
            .parse()
            .map(Self)
            .map_err(|_| "write a whole number of bytes, such as 8 or 8B")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "Time")]
pub struct Seconds(pub Duration);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected seconds, or a time such as \"90s\"")]
enum Time {
    Seconds(f64),
    Words(String),
}

impl TryFrom<Time> for Seconds {
    type Error = &'static str;

    fn try_from(time: Time) -> Result<Self, Self::Error> {
        match time {
            Time::Seconds(seconds) => seconds,
            Time::Words(words) => duration(&words).map_or(f64::NAN, |time| time.as_secs_f64()),
        }
        .try_into()
    }
}

/// A bare number is seconds. The case of a unit makes no difference, so `10M` is minutes and not months.
pub fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    humantime::parse_duration(&if text.parse::<f64>().is_ok() {
        format!("{text}s")
    } else {
        text.to_lowercase()
    })
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        (0.1..=86_400.0)
            .contains(&seconds)
            .then(|| Self(Duration::from_secs_f64(seconds)))
            .ok_or("a time limit is from 0.1 to 86400 seconds")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_shows_the_defaults() {
        assert_eq!(
            toml::from_str::<ConfigFile>(SAMPLE).unwrap(),
            ConfigFile::default()
        );
        let (defaults, examples) = SAMPLE.split_once("## Examples").unwrap();
        let uncomment = |text: &str| {
            text.lines()
                .filter_map(|line| line.strip_prefix("# "))
                .collect::<Vec<_>>()
                .join("\n")
        };
        assert_eq!(
            toml::from_str::<ConfigFile>(&uncomment(defaults)).unwrap(),
            ConfigFile::default()
        );
        assert_eq!(
            toml::from_str::<ConfigFile>(&uncomment(examples))
                .unwrap()
                .comparison
                .len(),
            1
        );
    }
}
