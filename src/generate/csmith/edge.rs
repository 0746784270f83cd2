//! CsmithEdge's method (Even-Mendoza, Cadar and Donaldson, 2022), on stock Csmith.
//!
//! Some of the constraints that keep Csmith's programs defined are weakened, at random places. The program is then
//! run once, and each arithmetic guard that never fired is dropped. What comes out may be undefined.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rand::RngExt;
use regex::bytes::Regex;

use super::Csmith;
use super::wrappers::{self, Seen};
use crate::domain::{File, Program, Seed};
use crate::generate::Candidate;
use crate::language::Patch;
use crate::process::Scratch;
use crate::toolchain::Lab;
use crate::validate::Host;

pub const NAME: &str = "csmith-edge";
const ARITHMETIC: &str = "arithmetic";
const DANGLING: &str = "dangling-pointers";
/// Nearly all of Csmith's programs end within a few milliseconds, or never.
const PATIENCE: Duration = Duration::from_millis(200);

/// A name, a pattern of Csmith's output, and what takes the place of its first group.
static WEAKENINGS: LazyLock<[(&str, Regex, &str); 3]> = LazyLock::new(|| {
    [
        (
            "null-pointers",
            r"(?m)^ +[\w *]+\* ?l_\d+ = (&[^;]+);",
            "(void*)0",
        ),
        (
            "array-bounds",
            r"(?m)^ +(?:if |return |\(|[gl]_).*?[gl]_\d+\[(\d)\]",
            "11",
        ),
        ("initialisation", r"(?m)^ +u?int\d+_t l_\d+( = [^;]+);", ""),
    ]
    .map(|(name, pattern, with)| (name, Regex::new(pattern).expect("a fixed pattern"), with))
});

pub struct Written {
    pub candidate: Candidate,
    /// What the run showed of each call of a `safe_*` wrapper.
    pub sites: Vec<Seen>,
}

pub fn write(csmith: &Csmith, lab: &Lab, host: &Host, seed: Seed) -> Result<Written> {
    let mut rng = seed.nth(0).rng();
    // It takes whole percents, and more than one crashes Csmith itself too often.
    let dangling = rng
        .random_ratio(1, 8)
        .then(|| ["--dangling-ptr-deref-prob", "1"].map(String::from));
    let plain = csmith.write(
        lab,
        NAME,
        seed,
        dangling.as_ref().map_or(&[], |words| words),
    )?;
    let mut weakenings = Vec::new();
    for (name, pattern, with) in WEAKENINGS.iter() {
        let chance = if rng.random_bool(0.5) {
            rng.random_range(0.002..0.03)
        } else {
            0.0
        };
        let places = pattern
            .captures_iter(plain.source())
            .filter_map(|found| found.get(1))
            .filter(|_| rng.random_bool(chance));
        weakenings.push(Patch::new(name, places.map(|place| (place.range(), *with))));
    }
    weakenings.retain(|patch| !patch.is_empty());
    let weakened = |without: &str| {
        Patch::merged(weakenings.iter().filter(|patch| patch.what != without)).apply(plain.source())
    };
    let like_plain = |source: Vec<u8>| {
        Program::new(
            plain.language(),
            File::new("f.c", source),
            plain.headers().to_vec(),
            Vec::new(),
            plain.origin.clone(),
        )
    };
    let guarded = like_plain(weakened(""));
    let sites = watch(lab, host, &guarded)?;
    // No weakening adds or removes a site, so what was seen of them holds without it too.
    let relaxed = |without: &str| like_plain(wrappers::relax(&weakened(without), &sites));
    let mut candidate = Candidate::new(relaxed(""), Vec::new());
    candidate
        .relaxations
        .extend(dangling.map(|_| (DANGLING, None)));
    candidate.relaxations.extend(
        weakenings
            .iter()
            .map(|patch| (patch.what, Some(Arc::new(relaxed(patch.what))))),
    );
    candidate
        .relaxations
        .push((ARITHMETIC, Some(Arc::new(guarded))));
    Ok(Written { candidate, sites })
}

/// Runs the program, instrumented.
fn watch(lab: &Lab, host: &Host, program: &Program) -> Result<Vec<Seen>> {
    if let Some(obstacle) = host.obstacle_to_source(program) {
        bail!(obstacle);
    }
    let scratch = Scratch::holding(program)?;
    wrappers::instrument(program.source())
        .iter()
        .try_for_each(|file| scratch.write(&file.name, &file.bytes).map(drop))?;
    host.make(lab, &[wrappers::INSTRUMENTED, "-o", "watched"], &scratch)?
        .map_err(anyhow::Error::msg)?;
    let finished = host.run_within(lab, &scratch, "watched", &[], PATIENCE)?;
    ensure!(
        finished.succeeded(),
        "a program was dropped: it crashed or did not end with its guards in place"
    );
    Ok(wrappers::seen(&finished.stdout))
}
