//! Sets up the meter that tells a campaign how much of the compiler its programs reach.

use anyhow::Result;

use super::{Env, comparisons, languages, seeds};
use crate::campaign::CoverageMeter;
use crate::config;
use crate::domain::{Build, Comparison, Counted, GeneratorId};
use crate::generate::{Candidate, chains};
use crate::toolchain::coverage::{Effects, Guide, Instrumented};
use crate::toolchain::family;

/// The compiler that the user has built with coverage, if they have named one.
fn guide_build(env: &Env) -> Result<Option<Build>> {
    let settings = &env.settings;

    match (&settings.flags.guide, &settings.file.guide) {
        (Some(typed), _) => comparisons::typed_build(&env.lab, typed).map(Some),
        (None, Some(text)) => comparisons::configured_build(settings, &env.lab, text).map(Some),
        (None, None) => Ok(None),
    }
}

/// Fails if the user has named a guide that can't serve.
pub(super) fn guide(env: &Env) -> Result<Option<Box<dyn Instrumented>>> {
    let Some(build) = guide_build(env)? else {
        return Ok(None);
    };

    env.lab
        .control
        .report("reading the guide's notes on its own code");
    let guide = Guide::new(&env.lab, &build);
    env.lab.control.report("");
    Ok(Some(Box::new(guide?)))
}

/// The meter of `guide` or, with none, of the best coverage that the comparisons' compilers have.
pub(super) fn meter(
    env: &Env,
    guide: Option<Box<dyn Instrumented>>,
    comparisons: &[Comparison],
) -> Result<Option<CoverageMeter>> {
    let compiler = match guide {
        None if env.settings.file.coverage => {
            of_family(env, comparisons)?.or_else(|| of_passes(env, comparisons))
        }
        named => named,
    };
    let Some((compiler, first)) = compiler.zip(comparisons.first()) else {
        return Ok(None);
    };

    // Which programs are sampled for effects depends on the clock. A campaign that only searches must
    // give the same programs from the same seed, so it does not follow those.
    let is_followed = match compiler.counted() {
        Counted::Effects => env.settings.steering(),
        Counted::Statements | Counted::Lines => env.settings.follows_coverage(),
    };

    let meter = CoverageMeter::new(compiler, is_followed);
    if let Some(store) = env.workspace.open()? {
        for (generator, units) in store.reached(meter.compiler_name())? {
            meter.recall_reached(&generator, &units);
        }
        for (program, units) in store.queue(meter.compiler_name())? {
            meter.recall(&program, &units);
        }
    }

    if meter.measures_all() {
        measure_new_seeds(env, &first.suspect, &meter)?;
    }
    Ok(Some(meter))
}

/// Building a compiler with coverage takes minutes, so that is done only where the whole campaign
/// is about one family, in its own language.
fn of_family(env: &Env, comparisons: &[Comparison]) -> Result<Option<Box<dyn Instrumented>>> {
    let lab = &env.lab;
    let Some(first) = comparisons.first() else {
        return Ok(None);
    };

    let driver = family::driver(lab.identify(&first.suspect)?.family);
    let suits_driver = |comparison: &Comparison| {
        let compiler = lab.identify(&comparison.suspect);
        compiler.is_ok_and(|compiler| compiler.family == driver.profile().family)
            && comparison.language == driver.language(&comparison.suspect)
    };
    if !comparisons.iter().all(suits_driver) {
        return Ok(None);
    }
    driver.with_coverage(lab, &first.suspect, &config::cache_folder())
}

fn of_passes(env: &Env, comparisons: &[Comparison]) -> Option<Box<dyn Instrumented>> {
    let shows_effects =
        |comparison: &Comparison| Effects::are_shown_by(&env.lab, &comparison.suspect);

    let any_shows = comparisons.iter().any(shows_effects);
    any_shows.then(|| Box::new(Effects::default()) as Box<dyn Instrumented>)
}

/// No generator is credited with what the seeds reach.
fn measure_new_seeds(env: &Env, suspect: &Build, meter: &CoverageMeter) -> Result<()> {
    let lab = &env.lab;
    let mut new_seeds = Vec::new();
    for language in languages::in_use(&env.settings) {
        if meter.takes(language) {
            new_seeds.extend(seeds::of_language(&env.settings, lab, language)?);
        }
    }
    new_seeds.retain(|seed| !meter.is_queued(seed));
    let author = GeneratorId::new(chains::NAME);

    let count = new_seeds.len();
    lab.control
        .report(format!("measuring what {count} seeds cover"));
    let measured = lab.map(&new_seeds, |seed| {
        let root = Candidate::new(chains::root(seed, &author), Vec::new());
        meter.observe(lab, suspect, &root, None).map(drop)
    });
    lab.control.report("");
    measured.map(drop)
}
