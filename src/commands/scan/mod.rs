//! Scans real code: judges each unit, triages the findings, and adds up what each cause costs.

mod cache;
mod costs;
mod image;
mod judging;
mod remedies;
mod toolchains;
mod triage;
mod turns;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use super::Env;
use crate::domain::{Finding, Shard};
use crate::process;
use crate::report::scan::Summary;
use crate::scan::Units;
use cache::Cache;
pub use image::Recipe;
use judging::Results;
use remedies::Effects;
use toolchains::UnitComparisons;

#[derive(Debug, Clone, Default)]
pub struct Scan {
    pub paths: Vec<PathBuf>,
    /// Whether the suite's projects are scanned too.
    pub has_suite: bool,
    /// Flags that are added for every unit.
    pub flags: Vec<String>,
    /// Whether to compile even what has not changed.
    pub is_fresh: bool,
    /// How long triage may take.
    pub time: Option<Duration>,
    pub recipe: Recipe,
}

/// What a scan says as it goes.
pub enum Scanned<'a> {
    /// A whole file that is no finding itself.
    File(&'a Finding),
    /// A finding that is stored, and that triage is done with.
    Finding(&'a Finding),
}

type Listener<'a> = &'a (dyn Fn(Scanned) -> Result<()> + Sync);

/// A scan has workers of its own, so that what the user asks of the explorer meanwhile runs first.
pub fn scan(env: &Env, scan: &Scan, listener: Listener) -> Result<Summary> {
    let is_exploring = env.is_exploring;
    let workers = rayon::ThreadPoolBuilder::new()
        .num_threads(env.settings.jobs())
        .start_handler(move |_| {
            if is_exploring {
                process::lower_priority();
            }
        })
        .build()?;

    workers.install(|| scan_all(env, scan, listener))
}

fn scan_all(env: &Env, scan: &Scan, listener: Listener) -> Result<Summary> {
    env.lab.control.report("reading");
    if let Some(project) = image::project_of(env, scan)? {
        return image::scan_image(env, scan, &project, listener);
    }

    let mut found = find_units(env, scan)?;
    keep_share(&mut found, env.settings.shard());

    let comparisons = UnitComparisons::settle(env, &mut found.units)?;
    let cache = open_cache(env, scan)?;

    let results = judging::judge_all(
        env,
        &cache,
        &found.units,
        &comparisons,
        listener,
        &|_, _, _| {},
    )?;
    let (summary, _) = conclude(env, &cache, &found, results, scan.time, listener)?;
    Ok(summary)
}

/// The comparisons must have been chosen, so that the workspace remembers them as the user's own.
fn open_cache(env: &Env, scan: &Scan) -> Result<Cache> {
    env.lab.trust.keep_typed();
    Cache::new(env.workspace.create()?, scan.is_fresh)
}

/// Takes the findings through triage, and sums them up. Also gives what each culprit does to each unit.
fn conclude<'a>(
    env: &Env,
    cache: &Cache,
    found: &Units,
    results: Results<'a>,
    time: Option<Duration>,
    listener: Listener,
) -> Result<(Summary, Effects<'a>)> {
    let mut failures = found.failures.clone();
    failures.extend(results.failures);
    failures.sort();
    failures.dedup();

    let mut summary = Summary {
        units: found.units.len() as u64,
        compiles: cache.compiles(),
        reused: cache.reused(),
        totals: results.totals.into_values().collect(),
        failures,
        unconfirmed: results.unconfirmed,
        skipped: found.skipped,
        left_out: found.left_out.clone(),
        ..Summary::default()
    };

    let effects = if env.settings.triage() {
        triage::triage_hits(env, cache, &results.hits, &results.baselines, time)?
    } else {
        Effects::default()
    };
    costs::add_up(env, cache, &results.hits, &effects, &mut summary, listener)?;
    Ok((summary, effects))
}

fn find_units(env: &Env, scan: &Scan) -> Result<Units> {
    let mut found = if scan.paths.is_empty() {
        Units::default()
    } else {
        Units::find(&scan.paths, &scan.flags)?
    };

    if scan.has_suite {
        let (units, others) = super::suite::units_to_scan(env)?;
        found.units.extend(units);
        found.skipped += others;
    }
    Ok(found)
}

/// Deals the units out among the shards, and then the failures, and keeps this shard's.
fn keep_share(found: &mut Units, shard: Shard) {
    let mut place = 0;
    let mut holds_next = || {
        let holds = shard.holds(place);
        place += 1;
        holds
    };

    found.units.retain(|_| holds_next());
    found.failures.retain(|_| holds_next());
}
