//! Scanning real code.

mod advice;
mod cache;
mod triage;
mod turns;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::{Env, Purpose};
use crate::commands;
use crate::config::Settings;
use crate::domain::{Build, Comparison, Finding, FindingId, Kind, Problem, Unit, Verdict};
use crate::report::scan::{Summary, Total};
use crate::scan::{Failure, Judged, Scanner, Units};
use crate::store::{Keep, Store};
use crate::toolchain::{Installed, Lab, family, label};
use advice::{Baseline, Effects};
use cache::Cache;

#[derive(Debug, Clone, Default)]
pub struct Scan {
    pub paths: Vec<PathBuf>,
    /// For every unit.
    pub flags: Vec<String>,
    /// Whether to compile even what has not changed.
    pub is_fresh: bool,
    /// How long triage may take.
    pub time: Option<Duration>,
}

/// What a scan says as it goes.
pub enum Scanned<'a> {
    /// A whole file that is no finding itself.
    File(&'a Finding),
    /// It is stored, and triage has done what it will.
    Finding(&'a Finding),
}

/// A stored finding of this scan.
struct Hit<'a> {
    id: FindingId,
    unit: &'a Unit,
    /// Without the unit's own flags.
    suspect: Build,
    owed: i64,
    /// The judged bytes of the suspect, which tell how long it takes to explain.
    size: u64,
}

impl Hit<'_> {
    /// The finding as it is now. One that has turned out to be wrong code is stored under another id.
    fn finding(&self, store: &Store) -> Result<Finding> {
        let own = store.finding(&self.id)?;
        if crate::validate::is_pending(&own) {
            return Ok(own);
        }

        let is_its_verdict = |other: &Finding| {
            let [ours, theirs] =
                [&own, other].map(|one| (one.judgement.sides(), &one.judgement.measure));
            other.judgement.verdict == Verdict::WrongCode && ours == theirs
        };
        Ok(store
            .judged(own.program.id())?
            .into_iter()
            .find(is_its_verdict)
            .unwrap_or(own))
    }
}

#[derive(Default)]
struct Gathered<'a> {
    totals: BTreeMap<String, Total>,
    /// Two units that preprocess to one text share a finding, and both are owed its gap.
    hits: Vec<Hit<'a>>,
    baselines: Vec<Baseline<'a>>,
    failures: Vec<Failure>,
    unconfirmed: BTreeSet<String>,
    done: usize,
}

type Listener<'a> = &'a (dyn Fn(Scanned) -> Result<()> + Sync);

/// It has workers of its own, so that in the explorer what the user asks for meanwhile runs first.
pub fn scan(env: &Env, scan: &Scan, listener: Listener) -> Result<Summary> {
    let is_exploring = env.is_exploring;
    let workers = rayon::ThreadPoolBuilder::new()
        .num_threads(env.settings.jobs())
        .start_handler(move |_| {
            if is_exploring {
                crate::process::lower_priority()
            }
        });
    workers.build()?.install(|| scan_all(env, scan, listener))
}

fn scan_all(env: &Env, scan: &Scan, listener: Listener) -> Result<Summary> {
    env.lab.control.report("reading");
    let Units {
        mut units,
        mut failures,
        skipped,
        left_out,
        ..
    } = Units::find(&scan.paths, &scan.flags)?;
    let (shard, mut places) = (env.settings.shard(), 0..);
    units.retain(|_| places.next().is_some_and(|place| shard.holds(place)));
    failures.retain(|_| places.next().is_some_and(|place| shard.holds(place)));
    let mut comparisons = HashMap::new();
    for unit in &mut units {
        if let std::collections::hash_map::Entry::Vacant(slot) =
            comparisons.entry(Toolchain::of(unit))
        {
            let own = scan_comparisons(env, slot.key())?;
            slot.insert(own);
        }
        let own = &comparisons[&Toolchain::of(unit)];
        crate::language::settle_standard(unit, own);
    }
    env.lab.trust.keep_typed();
    let (cache, gathered) = (
        Cache::new(env.workspace.create()?, scan.is_fresh)?,
        Mutex::new(Gathered::default()),
    );
    let (lab, gather) = (env.lab.on_one_core(), || gathered.lock());
    env.lab.map(&(0..units.len()).collect::<Vec<_>>(), |&at| {
        let unit = &units[at];
        let own = &comparisons[&Toolchain::of(unit)];
        let judged = scan_unit(&env.settings, &lab, &cache, unit, own)?;
        let mut gathered = gather();
        if own.is_empty() {
            let reason =
                "no installed compiler is of its family and target; name the builds with --suspect and --reference";
            gathered.failures.push(Failure { file: unit.file.clone(), reason: reason.to_owned() });
        }
        for (comparison, judged) in own.iter().zip(judged) {
            match judged {
                Ok(judged) => gathered.add(comparison, unit, &judged, listener)?,
                Err(reason) => gathered.failures.push(Failure { file: unit.file.clone(), reason }),
            }
        }
        gathered.done += 1;
        env.lab.control.report(format!(
            "{} of {} units, {} findings",
            gathered.done,
            units.len(),
            gathered.hits.len()
        ));
        Ok(())
    })?;
    let gathered = std::mem::take(&mut *gather());
    failures.extend(gathered.failures);
    failures.sort();
    failures.dedup();
    let mut hits = gathered.hits;
    hits.sort_by(|a, b| (b.owed, &a.id, &a.unit.file).cmp(&(a.owed, &b.id, &b.unit.file)));
    let (compiles, reused) = cache.counts();
    let (units, totals) = (units.len() as u64, gathered.totals.into_values().collect());
    let unconfirmed = gathered.unconfirmed;
    let mut summary = Summary {
        units,
        compiles,
        reused,
        totals,
        failures,
        unconfirmed,
        skipped,
        left_out,
        ..Summary::default()
    };

    let mut effects = Effects::default();
    if env.settings.triage() {
        effects = commands::scan::triage::triage_hits(
            env,
            &cache,
            &hits,
            &gathered.baselines,
            scan.time,
        )?;
    }
    commands::scan::advice::add_up(env, &cache, &hits, &effects, &mut summary, listener)?;
    Ok(summary)
}

/// Judges it under each comparison, and stores its findings.
fn scan_unit(
    settings: &Settings,
    lab: &Lab,
    cache: &Cache,
    unit: &Unit,
    comparisons: &[Comparison],
) -> Result<Vec<Result<Judged, String>>> {
    let compile = |build: &Build, program: &_, role| cache.compile(lab, unit, build, program, role);
    let measure = settings.measure();
    let mut scanner = Scanner::new(lab, unit, &measure, &compile);
    let one = |comparison: &Comparison| {
        let judged = scanner.judge(&unit.fit(comparison))?;
        if let Some(findings) = judged
            .as_ref()
            .ok()
            .map(|judged| &judged.findings)
            .filter(|all| !all.is_empty())
        {
            // A trusted build with flags that can't load, run or write anything.
            let commands = findings.iter().flat_map(Finding::commands);
            if commands.filter(|words| lab.trust.note_typed(words)).count() > 0 {
                lab.trust.keep_typed();
            }
            cache.store().write(|writer| {
                findings
                    .iter()
                    .try_for_each(|finding| writer.put_finding(finding, Keep::IfNew).map(drop))
            })?;
        }
        Ok(judged)
    };
    comparisons.iter().map(one).collect()
}

/// Those that the user has named. With none, those of the newest installed compiler like the unit's own.
fn scan_comparisons(env: &Env, wanted: &Toolchain) -> Result<Vec<Comparison>> {
    let mut comparisons =
        commands::comparisons::comparisons(env, wanted.language, Purpose::Campaign)?;
    comparisons.retain(|comparison| comparison.kind != Kind::DeadCode);
    if comparisons.is_empty() {
        bail!(Problem::new(
            "real code has no parent, which a dead-code comparison needs",
            "name another with --suspect and --reference"
        ));
    }
    if !commands::comparisons::named_comparisons(env, Purpose::Campaign)?.is_empty() {
        return commands::comparisons::try_out(env, &comparisons).map(|()| comparisons);
    }
    let own = wanted.compiler.as_ref().and_then(|name| {
        env.lab
            .identify(&Build::from_outside(name.clone(), vec![name.clone()]))
            .ok()
    });
    let is_cross = wanted
        .compiler
        .as_ref()
        .is_some_and(|name| name.matches('-').count() > 1);
    let is_like = |one: &Installed| match &own {
        _ if wanted.names_target => family::profile(one.compiler.family).has_every_target,
        Some(own) => own.is_same_line(&one.compiler),
        None => one.compiler.is_native() && !is_cross,
    };
    let newest = env
        .machine
        .installed(&env.lab, wanted.language)?
        .into_iter()
        .find(is_like)
        .map(|one| one.name);
    // Two families always differ.
    let counts = |kind| kind != Kind::Cross || env.settings.flags.kind.is_some();
    comparisons.retain(|one| newest.as_deref() == Some(one.suspect.program()) && counts(one.kind));
    Ok(comparisons)
}

/// What decides a unit's comparisons.
#[derive(PartialEq, Eq, Hash)]
struct Toolchain {
    language: crate::domain::Language,
    compiler: Option<String>,
    names_target: bool,
}

impl Toolchain {
    fn of(unit: &Unit) -> Self {
        let names_target = unit.flags.iter().any(|flag| flag.starts_with("--target="));
        Self {
            language: unit.language,
            compiler: unit.compiler.clone(),
            names_target,
        }
    }
}

impl<'a> Gathered<'a> {
    fn add(
        &mut self,
        comparison: &Comparison,
        unit: &'a Unit,
        judged: &Judged,
        listener: Listener,
    ) -> Result<()> {
        let name = label::comparison(comparison);
        let total = self.totals.entry(name.clone()).or_insert(Total {
            comparison: name,
            ..Total::default()
        });
        if let Some((ours, theirs)) = judged.whole.judgement.sizes() {
            total.units += 1;
            total.suspect += ours;
            total.reference += theirs;
            total.growth += ours as i64 - theirs as i64;
            self.baselines.push(Baseline {
                unit,
                suspect: comparison.suspect.clone(),
                size: ours,
            });
        }
        if judged.is_unconfirmed {
            self.unconfirmed.insert(unit.file.clone());
        }

        self.hits.extend(judged.findings.iter().map(|finding| Hit {
            id: finding.id(),
            unit,
            suspect: comparison.suspect.clone(),
            owed: judged.owed(finding),
            size: finding.judgement.sizes().unwrap_or_default().0,
        }));
        match judged
            .findings
            .iter()
            .any(|finding| finding.judgement.measure.function.is_none())
        {
            true => Ok(()),
            false => listener(Scanned::File(&judged.whole)),
        }
    }
}
