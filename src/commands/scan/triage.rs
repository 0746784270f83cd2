//! Takes a scan's findings through triage, in the order that makes most of the time that it has.

use std::collections::{HashSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::cache::Cache;
use super::judging::{Baseline, Hit};
use super::remedies::{self, Effects};
use super::turns::Turns;
use crate::commands::notebook::Notebook;
use crate::commands::triage::known_culprits;
use crate::commands::{Env, Untrusted, history, reduce};
use crate::domain::{Build, CauseId, Finding, FindingId};
use crate::explain::{Care, Progress};
use crate::guard::Unfit;
use crate::scan::Role;
use crate::toolchain::Form;
use crate::triage::{self, Case, RealCode, Triage, TriageStage};

pub(super) const DEFAULT_TIME: Duration = Duration::from_secs(300);

/// Any longer time is as good as this, and could not be added to the clock's.
pub(super) const LONGEST_TIME: Duration = Duration::from_hours(24 * 365);

/// Does as much as the time allows. `hits` has the largest gap first.
pub(super) fn triage_hits<'a>(
    env: &Env,
    cache: &Cache,
    hits: &[Hit],
    baselines: &[Baseline<'a>],
    time: Option<Duration>,
) -> Result<Effects<'a>> {
    let time = time.unwrap_or(DEFAULT_TIME).min(LONGEST_TIME);
    let start = Instant::now();
    let half_time = start + time / 2;
    let deadline = start + time;

    let turns = Turns {
        env,
        cache,
        last_start: start + time / 4,
        deadline,
        first_turn: time / 8,
    };
    date_hits(&turns, hits)?;

    // Explaining pauses at half time, so that even a scan that can't finish measures the flags that
    // it has found.
    let mut effects = Effects::default();
    for last_start in [half_time, deadline] {
        let turns = Turns {
            env,
            cache,
            last_start,
            deadline,
            first_turn: time / 4,
        };
        explain_hits(&turns, hits)?;
        remedies::measure(&turns, hits, baselines, &mut effects)?;
    }

    let turns = Turns {
        env,
        cache,
        last_start: deadline,
        deadline,
        first_turn: time / 3,
    };
    reduce_causes(&turns, hits)?;
    Ok(effects)
}

/// The findings of one file are dated together, since they share its compiles.
fn date_hits(turns: &Turns, hits: &[Hit]) -> Result<()> {
    let mut files: Vec<Vec<&Hit>> = Vec::new();
    for hit in hits {
        match files.iter_mut().find(|file| file[0].unit == hit.unit) {
            Some(file) => file.push(hit),
            None => files.push(vec![hit]),
        }
    }

    for (done, file) in files.iter().enumerate() {
        let progress = format!("dated {done} of {} files", files.len());
        turns.env.lab.control.report(progress);

        let ids: Vec<FindingId> = file.iter().map(|hit| hit.id.clone()).collect();
        let name = format!("date {}", ids[0]);
        turns.take(&name, |timed| history::date_in_batches(timed, &ids))?;
    }
    Ok(())
}

fn explain_hits(turns: &Turns, hits: &[Hit]) -> Result<()> {
    let control = &turns.env.lab.control;

    while !turns.is_over() {
        let queue = unexplained(turns, hits)?;
        if queue.is_empty() {
            break;
        }

        let explained = AtomicUsize::new(hits.len() - queue.len());
        queue.into_iter().par_bridge().try_for_each(|hit| {
            let done = explained.load(Relaxed);
            control.report(format!("explained {done} of {} findings", hits.len()));

            let explain = |timed: &Env| explain_hit(timed, turns.cache, hit);
            let has_ended = turns.take(hit.id.as_str(), explain)?;
            if has_ended {
                explained.fetch_add(1, Relaxed);
            }
            anyhow::Ok(())
        })?;
    }
    Ok(())
}

/// The hits that have had the fewest turns come first. Among them the largest gaps, which matter
/// most, alternate with the smallest functions, which are soonest done.
fn unexplained<'h, 'a>(turns: &Turns, hits: &'h [Hit<'a>]) -> Result<Vec<&'h Hit<'a>>> {
    let mut by_gap = Vec::new();
    for hit in hits {
        let finding = turns.cache.store().finding(&hit.id)?;
        match triage::pending(&finding) {
            Some(TriageStage::Explain) => by_gap.push(hit),
            // `date_hits` and `reduce_causes` see to these.
            Some(
                TriageStage::Witness
                | TriageStage::Date
                | TriageStage::Validate
                | TriageStage::Reduce,
            )
            | None => {}
        }
    }
    let mut by_size = by_gap.clone();
    by_size.sort_by_key(|hit| hit.size);

    let mut seen = HashSet::new();
    let mut queue = Vec::new();
    for (largest_gap, smallest_size) in by_gap.into_iter().zip(by_size) {
        for hit in [largest_gap, smallest_size] {
            if seen.insert(&hit.id) {
                queue.push(hit);
            }
        }
    }

    let overruns = turns.overruns()?;
    queue.sort_by_key(|hit| overruns.get(hit.id.as_str()));
    Ok(queue)
}

/// If the search runs out of time, what it has tried is kept for its next turn.
fn explain_hit(env: &Env, cache: &Cache, hit: &Hit) -> Result<()> {
    let finding = cache.store().finding(&hit.id)?;
    let progress = Progress::new(cache.store().tried(&hit.id)?);
    let lab = env.lab.on_one_core();

    let compile = |build: &Build| {
        let role = Role::Shared(Form::Plain);
        cache.compile(&lab, hit.unit, build, &finding.program, role)
    };
    let gap = finding.judgement.gap();
    let real_code = RealCode {
        progress: &progress,
        compile: &compile,
        is_mostly_its_functions: gap.is_some_and(|gap| hit.owed * 2 < gap),
    };
    let case = Case {
        real_code: Some(real_code),
        ..Case::new(&finding, None)
    };
    let triage = Triage {
        lab: &lab,
        host: &*env.machine.host(&env.lab, finding.program.language())?,
        known: &known_culprits(&env.workspace)?,
        suite: &env.suite,
        care: Care::Routine,
        tool: None,
    };

    let notebook = Notebook::new(env);
    let ended = triage.run(TriageStage::Explain, &[case], &|_, learnt| {
        notebook.note(&learnt)
    });

    cache.store().write(|writer| match ended {
        Ok(()) => writer.forget_tried(&hit.id),
        Err(_) => writer.put_tried(&hit.id, &progress.tried()),
    })?;
    ended
}

fn reduce_causes(turns: &Turns, hits: &[Hit]) -> Result<()> {
    let control = &turns.env.lab.control;
    let mut queue = unreduced(turns, hits)?;
    let count = queue.len();

    while let Some(cause) = queue.pop_front()
        && !turns.is_over()
    {
        let done = count - queue.len() - 1;
        control.report(format!("reduced {done} of {count} causes"));

        // Each step is stored, so a later turn goes on from the smallest.
        let best_id = turns.cache.store().cause(&cause)?.best;
        let best = turns.cache.store().finding(&best_id)?;
        let has_ended = turns.take(cause.as_str(), |timed| reduce_if_possible(timed, &best))?;
        if !has_ended {
            queue.push_back(cause);
        }
    }
    Ok(())
}

/// The open causes that have a culprit and no reduced finding. Those that have had the fewest
/// turns come first.
fn unreduced(turns: &Turns, hits: &[Hit]) -> Result<VecDeque<CauseId>> {
    let mut causes = Vec::new();
    for hit in hits {
        let store = turns.cache.store();
        let cause = store.cause(&hit.finding(&store)?.cause())?;

        let is_due = cause.key.is_known() && cause.status.is_active() && !cause.is_reduced;
        if is_due && !causes.contains(&cause.id) {
            causes.push(cause.id);
        }
    }

    let overruns = turns.overruns()?;
    causes.sort_by_key(|cause| overruns.get(cause.as_str()));
    Ok(causes.into())
}

/// A finding that is unfit for reducing, or is not trusted, does not fail the scan.
fn reduce_if_possible(env: &Env, finding: &Finding) -> Result<()> {
    if let Err(error) = reduce::reduce(env, finding, None, &|_| {})
        && !error.is::<Unfit>()
        && !error.is::<Untrusted>()
    {
        return Err(error);
    }

    // A reduction that is cancelled after a step still succeeds, but its turn has run out.
    env.lab.control.check()?;
    Ok(())
}
