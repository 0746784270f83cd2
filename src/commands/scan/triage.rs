//! The order in which a scan's findings go through triage, within the time that it has.

use std::collections::{HashSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

use super::turns::Turns;
use super::{Baseline, Cache, Effects, Hit};
use crate::commands;
use crate::commands::notebook::Notebook;
use crate::commands::{Env, Untrusted};
use crate::domain::Build;
use crate::explain::{Care, Progress};
use crate::guard::Unfit;
use crate::scan::Role;
use crate::toolchain::Form;
use crate::triage::{self, Case, RealCode, Triage, TriageStage};

const TIME: Duration = Duration::from_secs(300);
/// Any longer time is as good as this, and could not be added to the clock's.
const LONGEST_TIME: Duration = Duration::from_hours(24 * 365);

/// It does what the time allows. `hits` has the largest gap first.
pub(super) fn triage_hits<'a>(
    env: &Env,
    cache: &Cache,
    hits: &[Hit],
    baselines: &[Baseline<'a>],
    time: Option<Duration>,
) -> Result<Effects<'a>> {
    let time = time.unwrap_or(TIME).min(LONGEST_TIME);
    let start = Instant::now();
    let deadline = start + time;
    let turns = |last_start, first_turn| Turns {
        env,
        cache,
        last_start,
        deadline,
        first_turn,
    };

    // Explaining pauses after half the time, so that even a scan that can't finish measures the flags that it found.
    let mut effects = Effects::default();
    for last_start in [start + time / 2, deadline] {
        let turns = turns(last_start, time / 4);
        explain_hits(env, &turns, hits)?;
        commands::scan::advice::measure_remedies(env, &turns, hits, baselines, &mut effects)?;
    }

    reduce_hits(env, &turns(deadline, time / 3), hits)?;
    Ok(effects)
}

fn explain_hits(env: &Env, turns: &Turns, hits: &[Hit]) -> Result<()> {
    while !turns.is_over() {
        let queue = unexplained(turns, hits)?;
        if queue.is_empty() {
            break;
        }

        let explained = AtomicUsize::new(hits.len() - queue.len());
        queue.into_iter().par_bridge().try_for_each(|hit| {
            env.lab.control.report(format!(
                "explained {} of {} findings",
                explained.load(Relaxed),
                hits.len()
            ));
            let has_ended = turns.take(hit.id.as_str(), |timed| {
                explain_hit(timed, turns.cache, hit)
            })?;
            explained.fetch_add(usize::from(has_ended), Relaxed);
            anyhow::Ok(())
        })?;
    }
    Ok(())
}

/// If the search runs out of time, what it has tried is kept for its next turn.
fn explain_hit(env: &Env, cache: &Cache, hit: &Hit) -> Result<()> {
    let finding = cache.store().finding(&hit.id)?;
    let progress = Progress::new(cache.store().tried(&hit.id)?);
    let lab = env.lab.on_one_core();

    let compile = |build: &Build| {
        cache.compile(
            &lab,
            hit.unit,
            build,
            &finding.program,
            Role::Shared(Form::Plain),
        )
    };
    let real_code = RealCode {
        progress: &progress,
        compile: &compile,
        is_mostly_its_functions: finding
            .judgement
            .gap()
            .is_some_and(|gap| hit.owed * 2 < gap),
    };
    let case = Case {
        real_code: Some(real_code),
        ..Case::new(&finding, None)
    };
    let triage = Triage {
        lab: &lab,
        host: &*env.machine.host(&env.lab, finding.program.language())?,
        known: &commands::triage::known_culprits(&env.workspace)?,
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

fn reduce_hits(env: &Env, turns: &Turns, hits: &[Hit]) -> Result<()> {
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
        env.lab.control.report(format!(
            "reduced {} of {count} causes",
            count - queue.len() - 1
        ));
        // Each step is stored, so a later turn goes on from the smallest.
        let best = turns.cache.store().cause(&cause)?.best;
        let best = turns.cache.store().finding(&best)?;
        let reduce = |timed: &Env| match commands::reduce::reduce(timed, &best, None, &|_| {}) {
            Err(error) if !error.is::<Unfit>() && !error.is::<Untrusted>() => Err(error),
            _ => Ok(timed.lab.control.check()?),
        };
        if !turns.take(cause.as_str(), reduce)? {
            queue.push_back(cause);
        }
    }
    Ok(())
}

/// Those that have had the fewest turns come first. Among them the largest gaps, which matter most, alternate with the
/// smallest functions, which are soonest done.
fn unexplained<'h, 'a>(turns: &Turns, hits: &'h [Hit<'a>]) -> Result<Vec<&'h Hit<'a>>> {
    let mut by_gap = Vec::new();
    for hit in hits {
        match triage::pending(&turns.cache.store().finding(&hit.id)?) {
            Some(TriageStage::Explain) => by_gap.push(hit),
            // These are for the best finding of each cause, which `reduce_hits` takes.
            Some(TriageStage::Validate | TriageStage::Reduce) | None => {}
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
