//! Sets up the meter that tells a campaign how much of the compiler its programs reach.

use anyhow::Result;

use super::{Env, seeds};
use crate::campaign::CoverageMeter;
use crate::config::{self, Settings};
use crate::domain::{Comparison, GeneratorId};
use crate::generate::chains;
use crate::toolchain::{Lab, family};

/// Building a compiler with coverage takes minutes, so there is a meter only where the whole
/// campaign is about one family, in its own language.
pub(super) fn meter(env: &Env, comparisons: &[Comparison]) -> Result<Option<CoverageMeter>> {
    if !env.settings.file.coverage {
        return Ok(None);
    }
    let Some(first) = comparisons.first() else {
        return Ok(None);
    };

    let lab = &env.lab;
    let driver = family::driver(lab.identify(&first.suspect)?.family);
    let suits_driver = |comparison: &Comparison| {
        let compiler = lab.identify(&comparison.suspect);
        compiler.is_ok_and(|compiler| compiler.family == driver.profile().family)
            && comparison.language == driver.language(&comparison.suspect)
    };
    if !comparisons.iter().all(suits_driver) {
        return Ok(None);
    }

    let Some(compiler) = driver.with_coverage(lab, &first.suspect, &config::cache_folder())? else {
        return Ok(None);
    };
    let meter = CoverageMeter::new(compiler, env.settings.follows_coverage());
    if let Some(store) = env.workspace.open()? {
        for (program, units) in store.queue(meter.compiler_name())? {
            meter.recall(&program, units);
        }
    }

    measure_new_seeds(&env.settings, lab, &meter)?;
    Ok(Some(meter))
}

fn measure_new_seeds(settings: &Settings, lab: &Lab, meter: &CoverageMeter) -> Result<()> {
    let mut new_seeds = seeds::of_language(settings, lab, meter.language())?;
    new_seeds.retain(|seed| !meter.is_queued(seed));
    let author = GeneratorId::new(chains::NAME);

    let count = new_seeds.len();
    lab.control
        .report(format!("measuring what {count} seeds cover"));
    let measured = lab.map(&new_seeds, |seed| {
        meter.observe(lab, &chains::root(seed, &author)).map(drop)
    });
    lab.control.report("");
    measured.map(drop)
}
