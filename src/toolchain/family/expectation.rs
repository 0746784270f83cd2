//! Picks what a regression test should expect of a compiler's output.
//!
//! A test that spelt out the good output would refuse every other fix. So it names only the
//! instructions that the fault adds.

use std::cmp::Reverse;
use std::collections::BTreeSet;

/// A test names no more than so many things that must be absent.
const MOST_ABSENT: usize = 3;

/// That a pattern matches so often.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Expectation {
    pub pattern: String,
    pub count: usize,
}

/// What is true of each `good` output and false of the `bad` one: that some of `patterns` are absent,
/// or else that one of them has a count. It is empty if no pattern tells them apart.
pub(super) fn choose(
    patterns: &BTreeSet<String>,
    bad: &str,
    good: &[&str],
    count: impl Fn(&str, &str) -> usize,
) -> Vec<Expectation> {
    let mut telling = Vec::new();
    for pattern in patterns {
        let counts: BTreeSet<usize> = good.iter().map(|text| count(pattern, text)).collect();
        let [&wanted] = Vec::from_iter(&counts)[..] else {
            continue;
        };

        // An absence is the least likely to stand in the way of a fix, so it counts double.
        let excess = count(pattern, bad) as i64 - wanted as i64;
        let weight = if wanted == 0 { 2 * excess } else { excess };
        if excess != 0 {
            let pattern = pattern.clone();
            telling.push((
                weight,
                Expectation {
                    pattern,
                    count: wanted,
                },
            ));
        }
    }
    telling.sort_by_key(|(weight, expectation)| (Reverse(*weight), expectation.count));

    let mut chosen: Vec<Expectation> = telling.into_iter().map(|(_, one)| one).collect();
    if chosen.first().is_some_and(|best| best.count == 0) {
        chosen.retain(|one| one.count == 0);
        chosen.truncate(MOST_ABSENT);
    } else {
        chosen.truncate(1);
    }
    chosen
}

/// The mnemonic of each instruction in some assembly.
pub(super) fn mnemonics(assembly: &str) -> impl Iterator<Item = &str> {
    let is_mnemonic = |word: &&str| {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._".contains(letter);
        word.starts_with(|letter: char| letter.is_ascii_alphabetic()) && word.chars().all(is_plain)
    };

    let indented = assembly
        .lines()
        .filter(|line| line.starts_with([' ', '\t']));
    indented
        .filter_map(|line| line.split_whitespace().next())
        .filter(is_mnemonic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(bad: &str, good: &[&str]) -> Vec<(String, usize)> {
        let texts = good.iter().chain([&bad]);
        let patterns = texts.flat_map(|text| text.split(' ')).map(String::from);
        let count = |pattern: &str, text: &str| text.split(' ').filter(|&w| w == pattern).count();

        let chosen = choose(&patterns.collect(), bad, good, count);
        chosen
            .into_iter()
            .map(|one| (one.pattern, one.count))
            .collect()
    }

    #[test]
    fn what_the_fault_adds_must_be_absent_or_else_counted() {
        assert_eq!(chosen("mov mul ret", &["mov ret"]), [("mul".into(), 0)]);
        assert_eq!(chosen("mov mov ret", &["mov ret"]), [("mov".into(), 1)]);
        assert_eq!(chosen("ret", &["rep ret"]), [("rep".into(), 1)]);
    }

    #[test]
    fn the_good_outputs_must_agree() {
        assert_eq!(chosen("mov mov mov", &["mov", "mov mov"]), []);
        assert_eq!(chosen("mov ret", &["mov ret"]), []);
    }
}
