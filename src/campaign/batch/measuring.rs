//! Measures what a batch's programs reach of the compiler, and passes on what is new.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Batch;
use crate::campaign::coverage::CoverageMeter;
use crate::campaign::task::Report;
use crate::domain::Build;
use crate::generate::Candidate;
use crate::language::batch::{self, Member};
use crate::toolchain::Lab;

/// A compiler with coverage takes far longer to start and to write its counters than to compile a
/// small program. So only this many of a batch are compiled alone, to guide the search. The others
/// share a compile, which only counts what they reach.
const MEASURED_ALONE: usize = 4;

/// Measures as many of the candidates as the generator has time for, after `searching` for so long.
pub fn measure(
    batch: &Batch,
    lab: &Lab,
    candidates: &[&Candidate],
    searching: Duration,
) -> Result<()> {
    let task = batch.task;
    let meter = batch
        .plan
        .coverage
        .as_ref()
        .filter(|meter| meter.takes(task.language));
    let Some(meter) = meter else {
        return Ok(());
    };
    meter.account(&task.generator, searching, Duration::ZERO);

    // The comparisons take turns, from one batch to the next and within one.
    let suspects = task
        .briefings
        .iter()
        .map(|briefing| &briefing.comparison.suspect);
    let turns = suspects.cycle().skip(task.number as usize);

    let is_costly = batch.generator.traits().is_costly;
    let mut together: Vec<Member> = Vec::new();
    for (number, (candidate, suspect)) in candidates.iter().zip(turns).enumerate() {
        if !is_costly && !meter.has_time_for(&task.generator) {
            break;
        }

        let may_share = meter.measures_all() && !is_costly && number >= MEASURED_ALONE;
        match may_share
            .then(|| batch::member(&candidate.program, number))
            .flatten()
        {
            Some(member) => together.push(member),
            None => measure_alone(batch, lab, meter, suspect, candidate)?,
        }
    }

    if let Some(first) = task.briefings.first()
        && !together.is_empty()
    {
        let joined = batch::join(together.iter());
        meter.observe_together(lab, &first.comparison.suspect, &joined, &task.generator)?;
    }
    Ok(())
}

fn measure_alone(
    batch: &Batch,
    lab: &Lab,
    meter: &CoverageMeter,
    suspect: &Build,
    candidate: &Candidate,
) -> Result<()> {
    let generator = &batch.task.generator;

    let started = Instant::now();
    let gain = meter.observe(lab, suspect, candidate, Some(generator))?;
    meter.account(generator, Duration::ZERO, started.elapsed());

    if let Some(gain) = gain
        && let Some(feedback) = meter.feedback(&candidate.program, gain)
    {
        batch.outbox.tell_generators(&feedback);
        if gain.added > 0 {
            batch.outbox.report(Report::Reached(candidate.tags.clone()));
        }
    }
    Ok(())
}
