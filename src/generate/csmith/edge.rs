//! CsmithEdge's method (Even-Mendoza, Cadar and Donaldson, 2022), on stock Csmith.
//!
//! Some of the rules that keep Csmith's programs defined are weakened, at random places. A run shows
//! which arithmetic guards never fire, and those are dropped. What comes out may be undefined.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use strum::VariantArray;

use super::wrappers::{self, Seen};
use super::{Csmith, SOURCE_NAME};
use crate::domain::{File, Program, Seed};
use crate::generate::Candidate;
use crate::language::c::Source;
use crate::language::c::weakenings::{Rewrite, Weakener, Weakening};
use crate::language::{Patch, harness};
use crate::process::{Cancelled, Scratch};
use crate::toolchain::Lab;
use crate::validate::{Coverage, Host, Platform};

pub const NAME: &str = "csmith-edge";

/// The name of the relaxation that drops arithmetic guards.
const ARITHMETIC: &str = "arithmetic";
/// The name of the one that makes macros of some of them.
const MACROS: &str = "macros";
/// The name of the relaxation that Csmith makes itself, given [`DANGLING_OPTIONS`].
pub const DANGLING_POINTERS: &str = "dangling-pointers";
/// The option takes whole percents, and more than one crashes Csmith itself too often.
const DANGLING_OPTIONS: [&str; 2] = ["--dangling-ptr-deref-prob", "1"];

/// A weakening is drawn for half of all programs, with a share of its places from this range.
const SHARES: RangeInclusive<f64> = 0.02..=0.3;

/// The share of the programs that are weakened where they run too, and the most such places in one.
/// With more, hardly any would stay defined.
const BOLD_PROGRAMS: f64 = 1.0 / 3.0;
const MOST_LIVE_REWRITES: u32 = 3;

/// Nearly all of Csmith's programs end within a few milliseconds, or never.
const RUN_TIMEOUT: Duration = Duration::from_millis(200);

pub struct Written {
    pub candidate: Candidate,
    /// What the run showed of each call of a `safe_*` wrapper.
    pub sites: Vec<Seen>,
    /// The program with no weakening, and with all its guards.
    pub plain: Program,
    /// Whether a weakened place runs. If none does, the candidate does just what `plain` does.
    pub is_bold: bool,
}

/// Writes a program with Csmith, runs it, weakens it, and drops the guards that it does not need.
pub fn write(csmith: &Csmith, lab: &Lab, host: &Host, seed: Seed) -> Result<Written> {
    let mut rng = seed.nth(0).rng();

    let has_dangling_pointers = rng.random_ratio(1, 8);
    let mut options = Vec::new();
    if has_dangling_pointers {
        options.extend(DANGLING_OPTIONS.map(String::from));
    }
    let mut plain = csmith.write(lab, NAME, seed, &options)?;

    let macros = csmith.macros.as_ref().filter(|_| rng.random_ratio(1, 3));
    if let Some(header) = macros {
        let share = rng.random_range(0.1..=1.0);
        let source = wrappers::as_macros(plain.source(), &header.name, || rng.random_bool(share));
        plain = with_files(&plain, source, Some(header));
    }

    let weakened = Weakened::of(lab, host, &plain, &mut rng)?;
    let with_source = |source: Vec<u8>| with_files(&plain, source, None);
    let guarded = with_source(Patch::merged(&weakened.patches).apply(plain.source()));

    let relaxed = |source: &[u8]| with_source(wrappers::relax(source, &weakened.sites));
    let mut candidate = Candidate::new(relaxed(guarded.source()), Vec::new());

    // Each relaxation is listed with the program as it would be without it, if it can be undone.
    let relaxations = &mut candidate.relaxations;
    if has_dangling_pointers {
        relaxations.push((DANGLING_POINTERS, None));
    }
    if macros.is_some() {
        let without = with_source(wrappers::as_functions(candidate.program.source()));
        relaxations.push((MACROS, Some(Arc::new(without))));
    }
    for patch in &weakened.patches {
        // No weakening adds or removes a site, so their numbers hold without it too.
        let others = weakened
            .patches
            .iter()
            .filter(|other| other.what != patch.what);
        let without = relaxed(&Patch::merged(others).apply(plain.source()));
        relaxations.push((patch.what, Some(Arc::new(without))));
    }
    relaxations.push((ARITHMETIC, Some(Arc::new(guarded))));

    Ok(Written {
        candidate,
        sites: weakened.sites,
        is_bold: weakened.is_bold,
        plain,
    })
}

/// The weakenings of a program that ends with them.
struct Weakened {
    /// One for each weakening that changes something.
    patches: Vec<Patch>,
    sites: Vec<Seen>,
    is_bold: bool,
}

impl Weakened {
    fn of(lab: &Lab, host: &Host, plain: &Program, rng: &mut ChaCha8Rng) -> Result<Self> {
        let run = Run::of(lab, host, plain)?;
        let (live, dead): (Vec<_>, Vec<_>) = draw_rewrites(plain, rng)?
            .into_iter()
            .partition(|(_, rewrite)| run.has_reached(rewrite.place));

        if rng.random_bool(BOLD_PROGRAMS) && !live.is_empty() {
            let count = rng.random_range(1..=MOST_LIVE_REWRITES);
            let chosen = (0..count).map(|_| &live[rng.random_range(0..live.len())]);

            // Any code may run now, and no sanitizer would see a conflict of effects in it.
            let mut rewrites: Vec<_> = chosen.chain(&dead).cloned().collect();
            rewrites.retain(|(weakening, _)| *weakening != Weakening::Effects);
            let patches = patches_of(&rewrites);

            let bold = with_files(plain, Patch::merged(&patches).apply(plain.source()), None);
            match Run::of(lab, host, &bold) {
                Ok(Run { sites, .. }) => {
                    return Ok(Self {
                        patches,
                        sites,
                        is_bold: true,
                    });
                }
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(_) => {}
            }
        }

        Ok(Self {
            patches: patches_of(&dead),
            sites: run.sites,
            is_bold: false,
        })
    }
}

fn draw_rewrites(program: &Program, rng: &mut ChaCha8Rng) -> Result<Vec<(Weakening, Rewrite)>> {
    let source = Source::of(program).context("a program was dropped: it can't be parsed")?;
    let weakener = Weakener::of(&source);

    let mut rewrites = Vec::new();
    for &weakening in Weakening::VARIANTS {
        if rng.random_bool(0.5) {
            let drawn = weakener.draw(weakening, rng.random_range(SHARES), rng);
            rewrites.extend(drawn.into_iter().map(|rewrite| (weakening, rewrite)));
        }
    }
    Ok(rewrites)
}

fn patches_of(rewrites: &[(Weakening, Rewrite)]) -> Vec<Patch> {
    let patch_of = |weakening: &Weakening| {
        let own = rewrites.iter().filter(|(other, _)| other == weakening);
        let mut edits: Vec<_> = own.flat_map(|(_, rewrite)| rewrite.edits.clone()).collect();

        // A rewrite that was drawn twice must not add its label twice.
        edits.sort_by_key(|(range, text)| (range.start, text.clone()));
        edits.dedup();
        Patch::new(weakening.into(), edits)
    };

    let patches = Weakening::VARIANTS.iter().map(patch_of);
    patches.filter(|patch| !patch.is_empty()).collect()
}

/// A program with the origin of `original`, and with its headers and perhaps one more.
fn with_files(original: &Program, source: Vec<u8>, header: Option<&File>) -> Program {
    Program::new(
        original.language(),
        File::new(SOURCE_NAME, source),
        original.headers().iter().chain(header).cloned().collect(),
        Vec::new(),
        original.origin.clone(),
    )
}

/// What one instrumented run has shown.
struct Run {
    sites: Vec<Seen>,
    coverage: Coverage,
}

impl Run {
    fn of(lab: &Lab, host: &Host, program: &Program) -> Result<Self> {
        const EXECUTABLE: &str = "watched";

        if let Some(obstacle) = host.obstacle(program) {
            bail!(obstacle);
        }

        let (probed, statements) = harness::with_probes(program).context("it can't be probed")?;
        let scratch = Scratch::holding(program)?;
        for file in wrappers::instrument(&probed) {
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

        Ok(Self {
            sites: wrappers::parse_report(&finished.stdout),
            coverage: Coverage::of(statements, &finished.text()),
        })
    }

    /// A jump can enter the body of a statement whose head never runs, so the innermost one decides.
    fn has_reached(&self, offset: usize) -> bool {
        let innermost = |statements: &[Range<usize>]| {
            let around = statements
                .iter()
                .filter(|statement| statement.contains(&offset));
            around.map(|statement| statement.start).max()
        };
        innermost(&self.coverage.reached) >= innermost(&self.coverage.unreached)
    }
}
