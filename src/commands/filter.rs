//! Which causes a list shows, and in what order.

use strum::VariantNames;

use crate::domain::{Cause, Status, Validity, is_spelling_of};

/// A word needs so many bytes to ask for hidden causes by the start of their status or validity.
const SHORTEST_STATE_PREFIX: usize = 3;

/// A word needs so many bytes to match a cause by the start of its id.
const SHORTEST_ID_PREFIX: usize = 4;

/// Words that must all be in a cause's row. A word after `-` must not be.
///
/// Causes that are dealt with, and undefined ones, show only when a word asks for them: their
/// status, `undefined`, or `all`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    wanted: Vec<String>,
    unwanted: Vec<String>,
    shows_all: bool,
}

impl Filter {
    pub fn parse(text: &str) -> Self {
        let mut filter = Self::default();

        for word in text.to_lowercase().split_whitespace() {
            match word.strip_prefix('-') {
                Some("") => {}
                Some(unwanted) => filter.unwanted.push(as_listed(unwanted)),
                None if word == "all" => filter.shows_all = true,
                None => filter.wanted.push(as_listed(word)),
            }
        }
        filter
    }

    pub fn matches(&self, cause: &Cause) -> bool {
        if self.hides(cause) {
            return false;
        }
        if self.wanted.is_empty() && self.unwanted.is_empty() {
            return true;
        }

        let row = searchable_row(cause);
        let fits = |word: &String| {
            let starts_id = word.len() >= SHORTEST_ID_PREFIX && cause.id.as_str().starts_with(word);
            row.contains(word) || starts_id
        };
        self.wanted.iter().all(fits) && !self.unwanted.iter().any(fits)
    }

    /// Whether the cause shows only when a word asks for it, and none does.
    fn hides(&self, cause: &Cause) -> bool {
        let is_dealt_with = !cause.status.is_active();
        let is_undefined = cause.validity == Validity::Undefined;

        (is_dealt_with && !self.asks_for(&cause.status.to_string()))
            || (is_undefined && !self.asks_for(&cause.validity.to_string()))
    }

    fn asks_for(&self, state: &str) -> bool {
        let names_it =
            |word: &String| word.len() >= SHORTEST_STATE_PREFIX && state.starts_with(word);
        self.shows_all || self.wanted.iter().any(names_it)
    }
}

/// Any spelling of a status becomes the one that lists show. Other words stay as they are.
fn as_listed(word: &str) -> String {
    let mut statuses = Status::VARIANTS.iter().copied();
    let status = statuses.find(|status| is_spelling_of(word, status));
    status.unwrap_or(word).to_owned()
}

/// All the words that a cause can be found by, in lower case.
fn searchable_row(cause: &Cause) -> String {
    let label = cause.label();
    let key = &cause.key;
    let new = if cause.is_new { "new" } else { "" };
    let generator = cause.author.label().unwrap_or_default();
    let recheck = cause.recheck.map(|recheck| recheck.to_string());
    let recheck = recheck.unwrap_or_default();
    let reduced = if cause.is_reduced { "reduced" } else { "" };
    let role = cause.role.map(|role| role.to_string()).unwrap_or_default();
    let intended = cause.intended.as_ref().map_or("", |_| "intended");
    let witnessed = cause.toll.map_or("", |_| "witnessed");
    let seen_in = cause.seen_in().unwrap_or_default();
    let commit = cause.commit.as_ref().map_or("", |commit| &commit.hash);

    let row = format!(
        "{label} {} {} {} {} {} {new} {generator} {recheck} {reduced} {role} {intended} {witnessed} {seen_in} {commit} {}",
        key.verdict, cause.kind, key.target, cause.status, cause.validity, cause.note
    );
    row.to_lowercase()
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
    /// A cause with a higher score is listed earlier.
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
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::domain::Kind;
    use crate::domain::samples::cause as sample_cause;

    fn config() -> ProptestConfig {
        ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        }
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn a_word_and_its_opposite_part_the_causes(
            word in "[^-\\s]\\S{0,6}",
            rest in "(all|open|gcc|size|[- \té漢İa-c]){0,8}",
            note in ".{0,20}",
        ) {
            let cause = Cause { note, ..sample_cause("16.1", Kind::Version, "sra", 0.0) };
            let shows = |text: String| Filter::parse(&text).matches(&cause);
            prop_assume!(word.to_lowercase() != "all");

            prop_assert_ne!(shows(word.clone()), shows(format!("-{word}")));
            prop_assert_eq!(shows(format!("{word} {rest}")), shows(word) && shows(rest));

            let mut words_of_note: Vec<&str> = cause.note.split_whitespace().collect();
            words_of_note.retain(|word| !word.starts_with('-'));
            prop_assert!(shows(words_of_note.join(" ")));
        }
    }
}
