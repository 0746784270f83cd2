//! Sifts source files into seeds and training data, by the filters of Gu's "LLM-Based Code Generation Method for
//! Golang Compiler Testing".

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::Serialize;

use crate::domain::Program;
use crate::language::{self, Flaws};

pub const LONGEST: usize = 10_000;
/// Two files are nearly the same if they agree in this share of a sample of their runs of tokens.
const ALIKE: f64 = 0.85;
/// The sample is of so many bands. Only files that agree in a whole band are compared.
const BANDS: usize = 16;
const BAND: usize = 4;

/// Why a file is dropped, in the order in which they are tried.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Filter {
    TooLong,
    SyntaxError,
    FewAlphanumerics,
    InternalImport,
    UndefinedBehaviour,
    Duplicate,
}

/// A line of what trl reads.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Example {
    pub prompt: String,
    pub completion: String,
}

#[derive(Default)]
pub struct Sieve {
    pub dropped: BTreeMap<Filter, u64>,
    samples: Vec<Vec<u64>>,
    by_band: HashMap<(usize, Vec<u64>), Vec<usize>>,
}

impl Sieve {
    /// Whether the file is kept.
    pub fn pass(&mut self, program: &Program) -> bool {
        let text = program.text();
        let length = text.chars().count();
        let filter = match () {
            () if length > LONGEST => Filter::TooLong,
            () if language::sample(program.language()).is_some() && !Flaws::of(program).parses => {
                Filter::SyntaxError
            }
            () if text.chars().filter(|c| c.is_alphanumeric()).count() * 4 < length.max(1) => {
                Filter::FewAlphanumerics
            }
            () if language::has_internal_import(program) => Filter::InternalImport,
            () if language::risk(program).is_some() => Filter::UndefinedBehaviour,
            () if !self.is_new(&text) => Filter::Duplicate,
            () => return true,
        };
        *self.dropped.entry(filter).or_default() += 1;
        false
    }

    fn is_new(&mut self, text: &str) -> bool {
        // Files of one project share their licence.
        let code: String = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .flat_map(|line| [line, "\n"])
            .collect();
        let words: Vec<&[u8]> = language::tokens(code.trim_start_matches('\u{feff}').as_bytes())
            .into_iter()
            .map(|token| &code.trim_start_matches('\u{feff}').as_bytes()[token])
            .collect();
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let runs: Vec<u64> = words
            .windows(words.len().clamp(1, 5))
            .map(|run| hasher.hash_one(run))
            .collect();
        let least = |at: usize| {
            runs.iter()
                .map(|run| run.wrapping_mul(hasher.hash_one(at) | 1))
                .min()
                .unwrap_or(0)
        };
        let sample: Vec<u64> = (0..BANDS * BAND).map(least).collect();
        let bands = || sample.chunks(BAND).map(<[u64]>::to_vec).enumerate();
        let is_alike = |&other: &usize| {
            self.samples[other]
                .iter()
                .zip(&sample)
                .filter(|(a, b)| a == b)
                .count() as f64
                >= ALIKE * sample.len() as f64
        };
        if bands()
            .filter_map(|band| self.by_band.get(&band))
            .flatten()
            .any(is_alike)
        {
            return false;
        }
        bands().for_each(|band| {
            self.by_band
                .entry(band)
                .or_default()
                .push(self.samples.len())
        });
        self.samples.push(sample);
        true
    }
}

/// A file up to where its first function opens, and the rest: what `llm-complete` asks for.
pub fn example(program: &Program) -> Example {
    let text = program
        .text()
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n");
    let start = language::openings(&program.with_source(text.as_str()))
        .first()
        .map_or(0, |&(start, _)| start);
    let (prompt, completion) = text.split_at_checked(start).unwrap_or(("", &text));
    Example {
        prompt: prompt.to_owned(),
        completion: completion.to_owned(),
    }
}
