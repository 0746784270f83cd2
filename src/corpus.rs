//! Sifts source files into seeds and training data, by the filters of Gu's "LLM-Based Code
//! Generation Method for Golang Compiler Testing".

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::Serialize;

use crate::domain::{BYTE_ORDER_MARK, Program};
use crate::language::{self, Flaws};

/// A file of more characters is dropped.
pub const LONGEST: usize = 10_000;

/// Files are compared by their runs of this many tokens.
const RUN_LENGTH: usize = 5;

/// Two files are nearly the same if they agree in this share of their sketches.
const ALIKE: f64 = 0.85;

/// A sketch is cut into this many bands. Only files that agree in a whole band are compared.
const BANDS: usize = 16;
const HASHES_IN_BAND: usize = 4;

/// Takes files one at a time, and counts those that it drops.
#[derive(Default)]
pub struct Sieve {
    pub dropped: BTreeMap<Filter, u64>,
    /// The sketch of each file that was kept.
    sketches: Vec<Sketch>,
    /// For each band, the places in `sketches` of those that have it.
    by_band: HashMap<Band, Vec<usize>>,
}

impl Sieve {
    /// Whether the file is kept.
    pub fn pass(&mut self, program: &Program) -> bool {
        let Some(filter) = self.first_objection(program) else {
            return true;
        };

        *self.dropped.entry(filter).or_default() += 1;
        false
    }

    /// The first filter that drops the file. If there is none, the file is remembered.
    fn first_objection(&mut self, program: &Program) -> Option<Filter> {
        let text = program.text();

        if text.chars().count() > LONGEST {
            Some(Filter::TooLong)
        } else if has_syntax_error(program) {
            Some(Filter::SyntaxError)
        } else if has_few_alphanumerics(&text) {
            Some(Filter::FewAlphanumerics)
        } else if language::has_internal_import(program) {
            Some(Filter::InternalImport)
        } else if language::risk(program).is_some() {
            Some(Filter::UndefinedBehaviour)
        } else if !self.remember_if_new(Sketch::of(&text)) {
            Some(Filter::Duplicate)
        } else {
            None
        }
    }

    /// Returns whether no file like this one has been kept.
    fn remember_if_new(&mut self, sketch: Sketch) -> bool {
        let is_duplicate = sketch
            .bands()
            .filter_map(|band| self.by_band.get(&band))
            .flatten()
            .any(|&place| self.sketches[place].is_like(&sketch));
        if is_duplicate {
            return false;
        }

        let place = self.sketches.len();
        for band in sketch.bands() {
            self.by_band.entry(band).or_default().push(place);
        }
        self.sketches.push(sketch);
        true
    }
}

/// Why a file is dropped. The filters are tried in this order.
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

fn has_syntax_error(program: &Program) -> bool {
    let is_built_in_language = language::sample(program.language()).is_some();
    is_built_in_language && !Flaws::of(program).parses
}

/// Whether under a quarter of the text is letters and digits. That holds for an empty text too.
fn has_few_alphanumerics(text: &str) -> bool {
    let alphanumerics = text.chars().filter(|letter| letter.is_alphanumeric());
    alphanumerics.count() * 4 < text.chars().count().max(1)
}

/// A MinHash sample of a file's runs of tokens: the least run under each of several hash functions.
struct Sketch(Vec<u64>);

/// A slice of a sketch.
#[derive(PartialEq, Eq, Hash)]
struct Band {
    number: usize,
    hashes: Vec<u64>,
}

impl Sketch {
    fn of(text: &str) -> Self {
        let code = without_comment_lines(text);
        let code = code.trim_start_matches(BYTE_ORDER_MARK).as_bytes();
        let ranges = language::tokens(code);
        let tokens: Vec<&[u8]> = ranges.into_iter().map(|range| &code[range]).collect();

        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let runs: Vec<u64> = tokens
            .windows(tokens.len().clamp(1, RUN_LENGTH))
            .map(|run| hasher.hash_one(run))
            .collect();

        // Each odd multiplier puts the runs in another order.
        let least_run = |number: usize| {
            let multiplier = hasher.hash_one(number) | 1;
            let shuffled = runs.iter().map(|run| run.wrapping_mul(multiplier));
            shuffled.min().unwrap_or(0)
        };
        Self((0..BANDS * HASHES_IN_BAND).map(least_run).collect())
    }

    fn bands(&self) -> impl Iterator<Item = Band> {
        let slices = self.0.chunks(HASHES_IN_BAND);
        slices.enumerate().map(|(number, hashes)| Band {
            number,
            hashes: hashes.to_vec(),
        })
    }

    fn is_like(&self, other: &Self) -> bool {
        let pairs = self.0.iter().zip(&other.0);
        let agreeing = pairs.filter(|(left, right)| left == right).count();
        agreeing as f64 >= ALIKE * self.0.len() as f64
    }
}

/// Comments are not compared, because the files of one project share their licence.
fn without_comment_lines(text: &str) -> String {
    let mut code = String::new();
    for line in text.lines() {
        if !line.trim_start().starts_with("//") {
            code.push_str(line);
            code.push('\n');
        }
    }
    code
}

/// One line of the training data that trl reads.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Example {
    pub prompt: String,
    pub completion: String,
}

/// Splits a file where its first function opens, since `llm-complete` asks for the rest from there.
pub fn example(program: &Program) -> Example {
    let text = program
        .text()
        .trim_start_matches(BYTE_ORDER_MARK)
        .replace("\r\n", "\n");

    let openings = language::openings(&program.with_source(text.as_str()));
    let first_opening = openings.first().map_or(0, |&(start, _)| start);
    let (prompt, completion) = text.split_at_checked(first_opening).unwrap_or(("", &text));

    Example {
        prompt: prompt.to_owned(),
        completion: completion.to_owned(),
    }
}
