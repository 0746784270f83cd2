//! Which causes a list shows, and in what order.

use strum::VariantNames;

use crate::domain::{Cause, Status, Validity, is_spelling_of};

/// Words that must all be in a cause's row. A word after `-` must not be.
///
/// Causes that are dealt with, and undefined ones, show only when a word asks for them: their status, `undefined`, or `all`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    words: Vec<(bool, String)>,
    all: bool,
}

impl Filter {
    pub fn parse(text: &str) -> Self {
        let mut filter = Self::default();
        let as_listed = |word: &str| {
            let status = Status::VARIANTS
                .iter()
                .find(|status| is_spelling_of(word, status));
            status.map_or(word, |status| status).to_owned()
        };
        for word in text.to_lowercase().split_whitespace() {
            match word.strip_prefix('-') {
                _ if word == "all" => filter.all = true,
                Some("") => {}
                Some(unwanted) => filter.words.push((false, as_listed(unwanted))),
                None => filter.words.push((true, as_listed(word))),
            }
        }
        filter
    }

    pub fn matches(&self, cause: &Cause) -> bool {
        let asks_for = |name: String| {
            self.all
                || self.words.iter().any(|(wanted, word)| {
                    *wanted && word.len() > 2 && name.starts_with(word.as_str())
                })
        };
        if (!cause.status.is_active() && !asks_for(cause.status.to_string()))
            || (cause.validity == Validity::Undefined && !asks_for(cause.validity.to_string()))
        {
            return false;
        }
        if self.words.is_empty() {
            return true;
        }
        let (new, generator) = (
            if cause.is_new { "new" } else { "" },
            cause.author.label().unwrap_or_default(),
        );
        let recheck = cause
            .recheck
            .map(|recheck| recheck.to_string())
            .unwrap_or_default();
        let (reduced, real) = (
            if cause.is_reduced { "reduced" } else { "" },
            cause.seen_in().unwrap_or_default(),
        );
        let row = format!(
            "{} {} {} {} {} {} {new} {generator} {recheck} {reduced} {real} {}",
            cause.label(),
            cause.key.verdict,
            cause.key.kind,
            cause.key.target,
            cause.status,
            cause.validity,
            cause.note
        )
        .to_lowercase();
        self.words.iter().all(|(wanted, word)| {
            (row.contains(word) || (word.len() > 3 && cause.id.as_str().starts_with(word)))
                == *wanted
        })
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum SortOrder {
    /// What an engineer would read first.
    #[default]
    Rank,
    Newest,
    Gap,
    Percent,
    Findings,
    Shortest,
}

impl SortOrder {
    /// The higher, the earlier.
    pub fn score(self, cause: &Cause) -> f64 {
        match self {
            Self::Rank => cause.rank(),
            Self::Newest => cause.found_at.as_microsecond() as f64,
            Self::Gap => cause.gap.map_or(f64::MAX, |gap| gap as f64),
            Self::Percent => cause.percent.unwrap_or(f64::MAX),
            Self::Findings => cause.findings as f64,
            Self::Shortest => -(cause.source_bytes as f64),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::Kind;
    use crate::domain::samples::cause as sample_cause;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_word_and_its_opposite_part_the_causes(word in "[^-\\s]\\S{0,6}", rest in "(all|open|gcc|size|[- \té漢İa-c]){0,8}", note in ".{0,20}") {
            let cause = Cause { note, ..sample_cause("16.1", Kind::Version, "sra", 0.0) };
            let shows = |text: String| Filter::parse(&text).matches(&cause);
            prop_assume!(word.to_lowercase() != "all");
            prop_assert_ne!(shows(word.clone()), shows(format!("-{word}")));
            prop_assert_eq!(shows(format!("{word} {rest}")), shows(word) && shows(rest));
            prop_assert!(shows(cause.note.split_whitespace().filter(|word| !word.starts_with('-')).collect::<Vec<_>>().join(" ")));
        }
    }
}
