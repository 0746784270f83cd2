//! Explaining a scan's findings, and reducing the best of each cause.

use std::collections::{HashSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::turns::Turns;
use super::{Baseline, Cache, Effects, Hit};
use crate::commands::{Hound, Untrusted};
use crate::domain::{Culprit, Explanation, Finding, Measurement};
use crate::explain::{self, Effort, Progress, Trial};
use crate::guard::{self, Unfit};
use crate::scan::Role;
use crate::store::Keep;
use crate::toolchain::{Form, Lab};

const TIME: Duration = Duration::from_secs(300);
/// Any longer time is as good as this, and could not be added to the clock's.
const LONGEST_TIME: Duration = Duration::from_hours(24 * 365);
/// Each costs a compile of the whole file.
const VERIFIED: usize = 3;

impl Hound {
    /// It does what the time allows. `hits` has the largest gap first.
    pub(super) fn triage_hits<'a>(
        &self,
        cache: &Cache,
        hits: &[Hit],
        baselines: &[Baseline<'a>],
        time: Option<Duration>,
    ) -> Result<Effects<'a>> {
        let time = time.unwrap_or(TIME).min(LONGEST_TIME);
        let start = Instant::now();
        let deadline = start + time;
        let turns = |last_start, first_turn| Turns {
            hound: self,
            cache,
            last_start,
            deadline,
            first_turn,
        };

        // Explaining pauses after half the time, so that even a scan that can't finish measures the flags that it found.
        let mut effects = Effects::default();
        for last_start in [start + time / 2, deadline] {
            let turns = turns(last_start, time / 4);
            self.explain_hits(&turns, hits)?;
            self.measure_remedies(&turns, hits, baselines, &mut effects)?;
        }

        self.reduce_hits(&turns(deadline, time / 3), hits)?;
        Ok(effects)
    }

    fn explain_hits(&self, turns: &Turns, hits: &[Hit]) -> Result<()> {
        while !turns.is_over() {
            let queue = unexplained(turns, hits)?;
            if queue.is_empty() {
                break;
            }

            let explained = AtomicUsize::new(hits.len() - queue.len());
            queue.into_iter().par_bridge().try_for_each(|hit| {
                self.lab.control.report(format!(
                    "explained {} of {} findings",
                    explained.load(Relaxed),
                    hits.len()
                ));
                let has_ended = turns.take(hit.id.as_str(), |timed| {
                    timed.explain_and_store(turns.cache, hit)
                })?;
                explained.fetch_add(usize::from(has_ended), Relaxed);
                anyhow::Ok(())
            })?;
        }
        Ok(())
    }

    fn explain_and_store(&self, cache: &Cache, hit: &Hit) -> Result<()> {
        let mut finding = cache.store().finding(&hit.id)?;
        let tried = cache.store().tried(&hit.id)?;
        let serial = Self {
            lab: self.lab.serial(),
            ..self.clone()
        };
        // A search that has begun was preceded by a run.
        if let Some(mut wrong) = if tried.is_empty() {
            serial.as_wrong_code(&finding)?
        } else {
            None
        } {
            wrong.explanation = Some(Explanation::default());
            finding.explanation = Some(Explanation::default());
            finding.validation = wrong.validation.clone();
            return cache.store().write(|writer| {
                writer.put_finding(&wrong, Keep::Always)?;
                writer.put_finding(&finding, Keep::Always)?;
                writer.demote(&finding)
            });
        }

        // Where its functions have most of a file's gap, a search would only find their culprit again.
        let alone = if finding
            .judgement
            .gap()
            .is_some_and(|gap| hit.owed * 2 < gap)
        {
            finding.explanation = Some(Explanation::default());
            None
        } else {
            let progress = Progress::new(tried);
            let searched = self.explain_hit(cache, hit, &mut finding, &progress);
            if searched.is_err() {
                cache
                    .store()
                    .write(|writer| writer.put_tried(&hit.id, &progress.tried()))?;
            }
            searched?
        };

        cache.store().write(|writer| {
            writer.forget_tried(&hit.id)?;
            [&finding]
                .into_iter()
                .chain(&alone)
                .try_for_each(|one| writer.put_finding(one, Keep::Always).map(drop))
        })
    }

    /// The search runs on the function alone, which compiles far sooner. Gives that, if its culprit holds in the whole file.
    fn explain_hit(
        &self,
        cache: &Cache,
        hit: &Hit,
        finding: &mut Finding,
        progress: &Progress,
    ) -> Result<Option<Finding>> {
        self.ensure_trusted(finding.commands())?;
        let (host, serial) = (self.host(finding.program.language())?, self.lab.serial());
        let lab = serial.measuring(finding.judgement.measure.clone());
        let search = |finding: &Finding| {
            let lab = serial.measuring(finding.judgement.measure.clone());
            let known = self.known_culprits()?;
            explain::explain(
                &Trial::new(&lab, &host, finding, None).resuming(progress),
                &known,
                Effort::Search,
            )
        };
        let Some(mut alone) = guard::isolate(&lab, &host, finding)? else {
            finding.explanation = Some(search(finding)?);
            return Ok(None);
        };
        let (mut found, mut holding) = (search(&alone)?, None);
        let trial = Trial::new(&lab, &host, finding, None);
        for (at, closer) in found.closers.iter().enumerate().take(VERIFIED) {
            trial.remember(
                &closer.culprit,
                toggled(&lab, cache, hit, finding, &closer.culprit)?,
            );
            holding = trial.weigh_known(closer)?.map(|own| (at, own));
            if holding.is_some() {
                break;
            }
        }
        let Some((at, closer)) = holding else {
            finding.explanation = Some(Explanation {
                closers: Vec::new(),
                ..found
            });
            return Ok(None);
        };
        found.closers[..=at].rotate_right(1);
        (finding.explanation, alone.explanation) = (Some(closer.into()), Some(found));
        Ok(Some(alone))
    }

    fn reduce_hits(&self, turns: &Turns, hits: &[Hit]) -> Result<()> {
        let mut causes = Vec::new();
        for hit in hits {
            let store = turns.cache.store();
            let cause = store.cause(&hit.finding(&store)?.cause())?;
            if cause.key.is_known()
                && cause.status.is_active()
                && !cause.is_reduced
                && !causes.contains(&cause.id)
            {
                causes.push(cause.id);
            }
        }
        let overruns = turns.overruns()?;
        causes.sort_by_key(|cause| overruns.get(cause.as_str()));

        let count = causes.len();
        let mut queue = VecDeque::from(causes);
        while let Some(cause) = queue.pop_front().filter(|_| !turns.is_over()) {
            self.lab.control.report(format!(
                "reduced {} of {count} causes",
                count - queue.len() - 1
            ));
            // Each step is stored, so a later turn goes on from the smallest.
            let best = turns.cache.store().cause(&cause)?.best;
            let best = turns.cache.store().finding(&best)?;
            let reduce = |timed: &Hound| match timed.reduce(&best, None, &|_| {}) {
                Err(error) if !error.is::<Unfit>() && !error.is::<Untrusted>() => Err(error),
                _ => Ok(timed.lab.control.check()?),
            };
            if !turns.take(cause.as_str(), reduce)? {
                queue.push_back(cause);
            }
        }
        Ok(())
    }
}

/// Those that have had the fewest turns come first. Among them the largest gaps, which matter most, alternate with the
/// smallest functions, which are soonest done.
fn unexplained<'h, 'a>(turns: &Turns, hits: &'h [Hit<'a>]) -> Result<Vec<&'h Hit<'a>>> {
    let mut by_gap = Vec::new();
    for hit in hits {
        if turns.cache.store().finding(&hit.id)?.explanation.is_none() {
            by_gap.push(hit);
        }
    }
    let mut by_size = by_gap.clone();
    by_size.sort_by_key(|hit| hit.size);

    let mut seen = HashSet::new();
    let alternating = by_gap
        .into_iter()
        .zip(by_size)
        .flat_map(|(largest, smallest)| [largest, smallest]);
    let mut queue: Vec<&Hit> = alternating.filter(|hit| seen.insert(&hit.id)).collect();

    let overruns = turns.overruns()?;
    queue.sort_by_key(|hit| overruns.get(hit.id.as_str()));
    Ok(queue)
}

/// The whole file with a culprit toggled. Its other functions need the same.
fn toggled(
    lab: &Lab,
    cache: &Cache,
    hit: &Hit,
    finding: &Finding,
    culprit: &Culprit,
) -> Result<Measurement> {
    let build = finding
        .judgement
        .side(culprit.side)
        .build
        .with(&culprit.flags);
    cache.compile(
        lab,
        hit.unit,
        &build,
        &finding.program,
        Role::Shared(Form::Plain),
    )
}
