//! CsmithEdge's method (Even-Mendoza, Cadar and Donaldson, 2022), on stock Csmith.
//!
//! Some of the constraints that keep Csmith's programs defined are weakened, at random places. The
//! program is then run once, and each arithmetic guard that never fired is dropped. What comes out
//! may be undefined.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rand::RngExt;
use regex::bytes::Regex;

use super::wrappers::{self, Seen};
use super::{Csmith, SOURCE_NAME};
use crate::domain::{File, Program, Seed};
use crate::generate::Candidate;
use crate::language::Patch;
use crate::process::Scratch;
use crate::toolchain::Lab;
use crate::validate::{Host, Platform};

pub const NAME: &str = "csmith-edge";

/// The name of the relaxation that drops arithmetic guards.
const ARITHMETIC: &str = "arithmetic";
/// The name of the relaxation that Csmith makes itself, given [`DANGLING_OPTIONS`].
const DANGLING_POINTERS: &str = "dangling-pointers";
/// The option takes whole percents, and more than one crashes Csmith itself too often.
const DANGLING_OPTIONS: [&str; 2] = ["--dangling-ptr-deref-prob", "1"];

/// Nearly all of Csmith's programs end within a few milliseconds, or never.
const RUN_TIMEOUT: Duration = Duration::from_millis(200);

pub struct Written {
    pub candidate: Candidate,
    /// What the run showed of each call of a `safe_*` wrapper.
    pub sites: Vec<Seen>,
}

/// Writes a program with Csmith, weakens it, runs it, and drops the guards that it did not need.
pub fn write(csmith: &Csmith, lab: &Lab, host: &Host, seed: Seed) -> Result<Written> {
    let mut rng = seed.nth(0).rng();

    let has_dangling_pointers = rng.random_ratio(1, 8);
    let mut options = Vec::new();
    if has_dangling_pointers {
        options.extend(DANGLING_OPTIONS.map(String::from));
    }
    let original = csmith.write(lab, NAME, seed, &options)?;

    let weakenings = draw_weakenings(original.source(), &mut rng);
    let guarded = with_source(
        &original,
        Patch::merged(&weakenings).apply(original.source()),
    );
    let sites = run_instrumented(lab, host, &guarded)?;

    let relaxed = |source: &[u8]| with_source(&original, wrappers::relax(source, &sites));
    let mut candidate = Candidate::new(relaxed(guarded.source()), Vec::new());

    // Each relaxation is listed with the program as it would be without it, if it can be undone.
    let relaxations = &mut candidate.relaxations;
    if has_dangling_pointers {
        relaxations.push((DANGLING_POINTERS, None));
    }
    for weakening in &weakenings {
        // No weakening adds or removes a site, so what was seen of them holds without it too.
        let others = weakenings
            .iter()
            .filter(|other| other.what != weakening.what);
        let without = relaxed(&Patch::merged(others).apply(original.source()));
        relaxations.push((weakening.what, Some(Arc::new(without))));
    }
    relaxations.push((ARITHMETIC, Some(Arc::new(guarded))));

    Ok(Written { candidate, sites })
}

/// A rewrite of Csmith's output that may make it undefined.
struct Weakening {
    name: &'static str,
    pattern: Regex,
    /// This takes the place of the pattern's first group.
    replacement: &'static str,
}

static WEAKENINGS: LazyLock<[Weakening; 3]> = LazyLock::new(|| {
    let regex = |pattern| Regex::new(pattern).expect("a fixed pattern");
    [
        // `int32_t *l_5 = &g_2;` becomes `int32_t *l_5 = (void*)0;`.
        Weakening {
            name: "null-pointers",
            pattern: regex(r"(?m)^ +[\w *]+\* ?l_\d+ = (&[^;]+);"),
            replacement: "(void*)0",
        },
        // `return g_7[2];` becomes `return g_7[11];`.
        Weakening {
            name: "array-bounds",
            pattern: regex(r"(?m)^ +(?:if |return |\(|[gl]_).*?[gl]_\d+\[(\d)\]"),
            replacement: "11",
        },
        // `int32_t l_5 = 1;` becomes `int32_t l_5;`.
        Weakening {
            name: "initialisation",
            pattern: regex(r"(?m)^ +u?int\d+_t l_\d+( = [^;]+);"),
            replacement: "",
        },
    ]
});

impl Weakening {
    /// In half of all programs, this rewrites a small share of the places that match.
    fn draw(&self, source: &[u8], rng: &mut impl RngExt) -> Patch {
        let share = if rng.random_bool(0.5) {
            rng.random_range(0.002..0.03)
        } else {
            0.0
        };

        let matches = self.pattern.captures_iter(source);
        let edits = matches
            .filter_map(|captures| captures.get(1))
            .filter(|_| rng.random_bool(share))
            .map(|place| (place.range(), self.replacement));
        Patch::new(self.name, edits)
    }
}

/// A patch for each weakening that changes something in this program.
fn draw_weakenings(source: &[u8], rng: &mut impl RngExt) -> Vec<Patch> {
    WEAKENINGS
        .iter()
        .map(|weakening| weakening.draw(source, rng))
        .filter(|patch| !patch.is_empty())
        .collect()
}

/// A program with the headers and the origin of `original`.
fn with_source(original: &Program, source: Vec<u8>) -> Program {
    Program::new(
        original.language(),
        File::new(SOURCE_NAME, source),
        original.headers().to_vec(),
        Vec::new(),
        original.origin.clone(),
    )
}

/// Runs the program once, to see which of its guards fire.
fn run_instrumented(lab: &Lab, host: &Host, program: &Program) -> Result<Vec<Seen>> {
    const EXECUTABLE: &str = "watched";

    if let Some(obstacle) = host.obstacle(program) {
        bail!(obstacle);
    }

    let scratch = Scratch::holding(program)?;
    for file in wrappers::instrument(program.source()) {
        scratch.write(&file.name, &file.bytes)?;
    }
    let compiled = host.make(lab, &[wrappers::INSTRUMENTED, "-o", EXECUTABLE], &scratch)?;
    compiled.map_err(anyhow::Error::msg)?;

    let finished = host.run(
        lab,
        &Platform::Native,
        &scratch,
        EXECUTABLE,
        &[],
        RUN_TIMEOUT,
    )?;
    ensure!(
        finished.succeeded(),
        "a program was dropped: it crashed or did not end with its guards in place"
    );
    Ok(wrappers::parse_report(&finished.stdout))
}
