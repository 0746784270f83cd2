//! Judges every unit of a scan, and stores the findings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use parking_lot::Mutex;

use super::cache::Cache;
use super::toolchains::UnitComparisons;
use super::{Listener, Scanned};
use crate::commands::{Env, suite};
use crate::domain::{Build, Comparison, Finding, FindingId, Unit, Verdict};
use crate::report::scan::Total;
use crate::scan::{Failure, Judged, Scanner};
use crate::store::{Keep, Store};
use crate::toolchain::{Lab, label};
use crate::validate;

const NO_COMPILER: &str = "no installed compiler is of its family and target; \
                           name the builds with --suspect and --reference";

/// Hears of a whole file under a comparison, which lacks the unit's own flags.
pub(super) type Observer<'a> = &'a (dyn Fn(&Unit, &Comparison, &Finding) + Sync);

/// Judges the units in parallel, each on one core.
pub(super) fn judge_all<'a>(
    env: &Env,
    cache: &Cache,
    units: &'a [Unit],
    comparisons: &UnitComparisons,
    listener: Listener,
    observer: Observer,
) -> Result<Results<'a>> {
    let lab = env.lab.on_one_core();
    let units: Vec<&Unit> = units.iter().collect();
    let results = Mutex::new(Results::default());

    env.lab.map(&units, |&unit| {
        let comparisons = comparisons.of(unit);
        let outcomes = judge_unit(env, &lab, cache, unit, comparisons)?;
        for (comparison, outcome) in comparisons.iter().zip(&outcomes) {
            if let Ok(judged) = outcome {
                observer(unit, comparison, &judged.whole);
            }
        }

        let mut results = results.lock();
        results.add_unit(unit, comparisons, outcomes, listener)?;
        env.lab.control.report(format!(
            "{} of {} units, {} findings",
            results.units_done,
            units.len(),
            results.hits.len()
        ));
        Ok(())
    })?;

    let mut results = results.into_inner();
    results.sort();
    Ok(results)
}

/// A unit under one comparison, or why it could not be judged.
type UnitOutcome = Result<Judged, String>;

/// Judges a unit under each comparison, and stores its findings.
fn judge_unit(
    env: &Env,
    lab: &Lab,
    cache: &Cache,
    unit: &Unit,
    comparisons: &[Comparison],
) -> Result<Vec<UnitOutcome>> {
    let compile = |build: &Build, program: &_, role| cache.compile(lab, unit, build, program, role);
    let measure = env.settings.measure();
    let mut scanner = Scanner::new(lab, unit, &measure, &compile);

    let mut outcomes = Vec::new();
    for comparison in comparisons {
        let mut outcome = scanner.judge(&unit.fit(comparison))?;
        if let Ok(judged) = &mut outcome
            && !judged.findings.is_empty()
        {
            suite::credit(env, unit, &mut judged.findings);
            store_findings(lab, cache, &judged.findings)?;
        }
        outcomes.push(outcome);
    }
    Ok(outcomes)
}

pub(super) fn store_findings(lab: &Lab, cache: &Cache, findings: &[Finding]) -> Result<()> {
    // These commands are accepted, since each is a trusted build with flags that can't load, run or
    // write anything.
    let mut has_new_command = false;
    for command in findings.iter().flat_map(Finding::commands) {
        has_new_command |= lab.trust.note_typed(command);
    }
    if has_new_command {
        lab.trust.keep_typed();
    }

    cache.store().write(|writer| {
        for finding in findings {
            writer.put_finding(finding, Keep::IfNew)?;
        }
        Ok(())
    })
}

/// What has come of judging the units.
#[derive(Default)]
pub(super) struct Results<'a> {
    /// The totals of each comparison, by its label.
    pub totals: BTreeMap<String, Total>,
    /// The largest gap comes first. Two units that preprocess to one text share a finding, but each
    /// has a hit, since both are owed its gap.
    pub hits: Vec<Hit<'a>>,
    pub baselines: Vec<Baseline<'a>>,
    pub failures: Vec<Failure>,
    pub unconfirmed: BTreeSet<String>,
    units_done: usize,
}

impl<'a> Results<'a> {
    pub fn sort(&mut self) {
        self.hits.sort_by(|a, b| a.rank().cmp(&b.rank()));
    }

    fn add_unit(
        &mut self,
        unit: &'a Unit,
        comparisons: &[Comparison],
        outcomes: Vec<UnitOutcome>,
        listener: Listener,
    ) -> Result<()> {
        if comparisons.is_empty() {
            self.add_failure(unit, NO_COMPILER.to_owned());
        }

        for (comparison, outcome) in comparisons.iter().zip(outcomes) {
            match outcome {
                Ok(judged) => {
                    self.add_judged(unit, comparison, &judged);
                    if !judged.findings.iter().any(is_of_whole_file) {
                        listener(Scanned::File(&judged.whole))?;
                    }
                }
                Err(reason) => self.add_failure(unit, reason),
            }
        }

        self.units_done += 1;
        Ok(())
    }

    fn add_failure(&mut self, unit: &Unit, reason: String) {
        let file = unit.file.clone();
        self.failures.push(Failure { file, reason });
    }

    fn add_judged(&mut self, unit: &'a Unit, comparison: &Comparison, judged: &Judged) {
        let name = label::comparison(comparison);
        let total = self.totals.entry(name.clone()).or_insert(Total {
            comparison: name,
            ..Total::default()
        });

        if let Some((suspect_size, reference_size)) = judged.whole.judgement.sizes() {
            total.units += 1;
            total.suspect += suspect_size;
            total.reference += reference_size;
            total.growth += suspect_size as i64 - reference_size as i64;
            self.baselines.push(Baseline {
                unit,
                suspect: comparison.suspect.clone(),
                size: suspect_size,
            });
        }
        if judged.is_unconfirmed {
            self.unconfirmed.insert(unit.file.clone());
        }

        for finding in &judged.findings {
            let owed = judged.owed(finding);
            self.hits
                .push(Hit::new(finding, unit, &comparison.suspect, owed));
        }
    }
}

/// Whether a finding is about a whole file, and not about one of its functions.
pub(super) fn is_of_whole_file(finding: &Finding) -> bool {
    finding.judgement.measure.function.is_none()
}

/// A unit as a comparison's suspect compiles it.
pub(super) struct Baseline<'a> {
    pub unit: &'a Unit,
    /// The suspect, without the unit's own flags.
    pub suspect: Build,
    pub size: u64,
}

/// A stored finding of this scan, and the unit that it was found in.
pub(super) struct Hit<'a> {
    pub id: FindingId,
    pub unit: &'a Unit,
    /// The suspect, without the unit's own flags.
    pub suspect: Build,
    /// How many bytes of the unit's growth are put down to this finding.
    pub owed: i64,
    /// The judged bytes of the suspect, which tell how long it takes to explain.
    pub size: u64,
}

impl<'a> Hit<'a> {
    pub fn new(finding: &Finding, unit: &'a Unit, suspect: &Build, owed: i64) -> Self {
        let (size, _) = finding.judgement.sizes().unwrap_or_default();
        Self {
            id: finding.id(),
            unit,
            suspect: suspect.clone(),
            owed,
            size,
        }
    }

    /// The finding as it is now. If it has turned out to be wrong code, it has another id.
    pub fn finding(&self, store: &Store) -> Result<Finding> {
        let original = store.finding(&self.id)?;
        if validate::is_pending(&original) {
            return Ok(original);
        }

        let is_its_wrong_code = |other: &Finding| {
            other.judgement.verdict == Verdict::WrongCode
                && other.judgement.sides() == original.judgement.sides()
                && other.judgement.measure == original.judgement.measure
        };
        let of_same_program = store.judged(original.program.id())?;
        let wrong_code = of_same_program.into_iter().find(is_its_wrong_code);
        Ok(wrong_code.unwrap_or(original))
    }

    /// The largest gap sorts first. The rest makes the order the same in every run.
    fn rank(&self) -> (Reverse<i64>, &FindingId, &str) {
        (Reverse(self.owed), &self.id, &self.unit.file)
    }
}
