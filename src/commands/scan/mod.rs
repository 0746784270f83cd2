//! Scanning real code.

mod advice;
mod cache;
mod triage;
mod turns;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Hound, Purpose};
use crate::domain::{
    Build, Comparison, Family, Finding, FindingId, Kind, Problem, Unit, Verdict, locked,
};
use crate::report::scan::{Summary, Total};
use crate::scan::{Failure, Judged, Scanner, Units};
use crate::store::{Keep, Store};
use crate::toolchain::{Installed, Lab};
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

impl Hound {
    /// It has workers of its own, so that in the explorer what the user asks for meanwhile runs first.
    pub fn scan(&self, scan: &Scan, listener: Listener) -> Result<Summary> {
        let is_exploring = self.is_exploring;
        let workers = rayon::ThreadPoolBuilder::new()
            .num_threads(self.settings.jobs())
            .start_handler(move |_| {
                if is_exploring {
                    crate::process::lower_priority()
                }
            });
        workers.build()?.install(|| self.scan_all(scan, listener))
    }

    fn scan_all(&self, scan: &Scan, listener: Listener) -> Result<Summary> {
        self.lab.control.report("reading");
        let Units {
            mut units,
            mut failures,
            skipped,
            left_out,
            ..
        } = Units::find(&scan.paths, &scan.flags)?;
        let (shard, mut places) = (self.settings.shard(), 0..);
        units.retain(|_| places.next().is_some_and(|place| shard.holds(place)));
        failures.retain(|_| places.next().is_some_and(|place| shard.holds(place)));
        let mut comparisons = HashMap::new();
        for unit in &mut units {
            if let std::collections::hash_map::Entry::Vacant(slot) =
                comparisons.entry(Toolchain::of(unit))
            {
                let own = self.scan_comparisons(slot.key())?;
                slot.insert(own);
            }
            unit.settle_standard(&comparisons[&Toolchain::of(unit)]);
        }
        self.keep_typed();
        let (cache, gathered) = (
            Cache::new(Store::create(self.dir())?, scan.is_fresh)?,
            Mutex::new(Gathered::default()),
        );
        let (lab, gather) = (self.lab.serial(), || locked(&gathered));
        self.lab.map(&(0..units.len()).collect::<Vec<_>>(), |&at| {
            let unit = &units[at];
            let own = &comparisons[&Toolchain::of(unit)];
            let judged = self.scan_unit(&lab, &cache, unit, own)?;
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
            self.lab.control.report(format!(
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
        if self.settings.triage() {
            effects = self.triage_hits(&cache, &hits, &gathered.baselines, scan.time)?;
        }
        self.add_up(&cache, &hits, &effects, &mut summary, listener)?;
        Ok(summary)
    }

    /// Judges it under each comparison, and stores its findings.
    fn scan_unit(
        &self,
        lab: &Lab,
        cache: &Cache,
        unit: &Unit,
        comparisons: &[Comparison],
    ) -> Result<Vec<Result<Judged, String>>> {
        let compile =
            |build: &Build, program: &_, role| cache.compile(lab, unit, build, program, role);
        let mut scanner = Scanner::new(lab, unit, &compile);
        let one = |comparison: &Comparison| {
            let judged = scanner.judge(&unit.fit(comparison))?;
            if let Some(findings) = judged
                .as_ref()
                .ok()
                .map(|judged| &judged.findings)
                .filter(|all| !all.is_empty())
            {
                // A trusted build with flags that can't load, run or write anything.
                self.accept_now(findings.iter().flat_map(Finding::commands));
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
    fn scan_comparisons(&self, wanted: &Toolchain) -> Result<Vec<Comparison>> {
        let mut comparisons = self.comparisons(wanted.language, Purpose::Campaign)?;
        comparisons.retain(|comparison| comparison.kind != Kind::DeadCode);
        if comparisons.is_empty() {
            bail!(Problem::new(
                "real code has no parent, which a dead-code comparison needs",
                "name another with --suspect and --reference"
            ));
        }
        if !self.named_comparisons(Purpose::Campaign)?.is_empty() {
            return self.try_out(&comparisons).map(|()| comparisons);
        }
        let own = wanted.compiler.as_ref().and_then(|name| {
            self.lab
                .identify(&Build::from_words(vec![name.clone()]))
                .ok()
        });
        let is_cross = wanted
            .compiler
            .as_ref()
            .is_some_and(|name| name.matches('-').count() > 1);
        let is_like = |one: &Installed| match &own {
            _ if wanted.names_target => one.compiler.family == Family::Clang,
            Some(own) => {
                (own.family, own.machine()) == (one.compiler.family, one.compiler.machine())
            }
            None => one.is_native() && !is_cross,
        };
        let newest = self
            .installed(wanted.language)?
            .into_iter()
            .find(is_like)
            .map(|one| one.name);
        // Two families always differ.
        let counts = |kind| kind != Kind::Cross || self.settings.flags.kind.is_some();
        comparisons
            .retain(|one| newest.as_deref() == Some(one.suspect.driver()) && counts(one.kind));
        Ok(comparisons)
    }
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
        let name = comparison.to_string();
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
