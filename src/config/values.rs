//! The values that a setting can have, each of which may be written in more than one way.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use humantime::DurationError;
use serde::{Deserialize, Serialize};

/// A string, or a list of them.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(from = "StringOrList")]
pub struct OneOrMore(pub Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum StringOrList {
    String(String),
    List(Vec<String>),
}

impl From<StringOrList> for OneOrMore {
    fn from(value: StringOrList) -> Self {
        match value {
            StringOrList::String(string) => Self(vec![string]),
            StringOrList::List(list) => Self(list),
        }
    }
}

/// A number, or the same in quotes and with its unit.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number from 0 up")]
enum NumberOrWords<T> {
    Number(T),
    Words(String),
}

/// A percentage from 0 up, such as `5` or `"5%"`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "NumberOrWords<f64>")]
pub struct Percent(f64);

const NOT_A_PERCENTAGE: &str = "a percentage is a number from 0 up";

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
        if number.is_finite() && number >= 0.0 {
            Ok(Self(number))
        } else {
            Err(NOT_A_PERCENTAGE)
        }
    }
}

impl FromStr for Percent {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.trim().trim_end_matches('%').trim_end();
        let number: f64 = digits.parse().map_err(|_| NOT_A_PERCENTAGE)?;
        number.try_into()
    }
}

impl From<Percent> for f64 {
    fn from(percent: Percent) -> Self {
        percent.0
    }
}

/// A number of bytes, such as `8` or `"8 bytes"`, or a gap as bloathound prints one: `"+8 B"`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "NumberOrWords<u64>")]
pub struct Bytes(pub u64);

const BYTE_UNITS: [&str; 3] = ["bytes", "byte", "b"];

impl TryFrom<NumberOrWords<u64>> for Bytes {
    type Error = &'static str;

    fn try_from(value: NumberOrWords<u64>) -> Result<Self, Self::Error> {
        match value {
            NumberOrWords::Number(number) => Ok(Self(number)),
            NumberOrWords::Words(words) => words.parse(),
        }
    }
}

impl FromStr for Bytes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let without_unit = BYTE_UNITS.iter().find_map(|unit| text.strip_suffix(unit));
        let digits = without_unit.unwrap_or(&text).trim_end();

        match digits.parse() {
            Ok(number) => Ok(Self(number)),
            Err(_) => Err("write a whole number of bytes, such as 8 or 8B"),
        }
    }
}

/// A time limit, such as `10` or `"90s"`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "SecondsOrWords")]
pub struct Seconds(pub Duration);

const ALLOWED_SECONDS: RangeInclusive<f64> = 0.1..=86_400.0;
const NOT_A_TIME_LIMIT: &str = "a time limit is from 0.1 to 86400 seconds";

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected seconds, or a time such as \"90s\"")]
enum SecondsOrWords {
    Seconds(f64),
    Words(String),
}

impl TryFrom<SecondsOrWords> for Seconds {
    type Error = &'static str;

    fn try_from(value: SecondsOrWords) -> Result<Self, Self::Error> {
        match value {
            SecondsOrWords::Seconds(seconds) => seconds.try_into(),
            SecondsOrWords::Words(words) => {
                let time = duration(&words).map_err(|_| NOT_A_TIME_LIMIT)?;
                time.as_secs_f64().try_into()
            }
        }
    }
}

impl TryFrom<f64> for Seconds {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        if ALLOWED_SECONDS.contains(&seconds) {
            Ok(Self(Duration::from_secs_f64(seconds)))
        } else {
            Err(NOT_A_TIME_LIMIT)
        }
    }
}

/// Parses a time such as `90s` or `10m`. A bare number is seconds. The case of a unit makes no
/// difference, so `10M` is minutes and not months.
pub fn duration(text: &str) -> Result<Duration, DurationError> {
    let is_bare_number = text.parse::<f64>().is_ok();
    let with_unit = if is_bare_number {
        format!("{text}s")
    } else {
        text.to_lowercase()
    };
    humantime::parse_duration(&with_unit)
}
