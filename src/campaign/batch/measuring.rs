//! Measures what a batch's programs reach of the compiler, and passes on what is new.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Batch;
use crate::campaign::task::Report;
use crate::generate::Candidate;
use crate::toolchain::Lab;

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
    let briefings = task.briefings.iter().cycle().skip(task.number as usize);

    for (candidate, briefing) in candidates.iter().zip(briefings) {
        if !batch.generator.traits().is_costly && !meter.has_time_for(&task.generator) {
            break;
        }

        let started = Instant::now();
        let gain = meter.observe(
            lab,
            &briefing.comparison.suspect,
            candidate,
            Some(&task.generator),
        )?;
        meter.account(&task.generator, Duration::ZERO, started.elapsed());

        if let Some(gain) = gain
            && let Some(feedback) = meter.feedback(&candidate.program, gain)
        {
            batch.outbox.tell_generators(&feedback);
            if gain.added > 0 {
                batch.outbox.report(Report::Reached(candidate.tags.clone()));
            }
        }
    }
    Ok(())
}
