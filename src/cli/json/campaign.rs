//! A campaign, and its tasks on Slurm, as JSON.

use serde_json::{Value, json};

use super::words::{self, Word};
use crate::commands::TaskState;
use crate::domain::{Build, CampaignStatus, Comparison, Coverage, GeneratorStatus};

pub fn campaign(status: &CampaignStatus) -> Value {
    json!({
        "paused": status.paused,
        "workers": status.workers,
        "generators": status.generators.iter().map(generator).collect::<Value>(),
        "comparisons": status.comparisons.iter().map(comparison).collect::<Value>(),
    })
}

fn generator(generator: &GeneratorStatus) -> Value {
    json!({
        "generator": generator.id.name,
        "model": generator.id.model,
        "state": words::generator_state(&generator.state),
        "needs": generator.state.lack(),
        "weight": generator.weight,
        "programs": generator.tally.programs,
        "findings": generator.tally.findings,
    })
}

fn comparison(comparison: &Comparison) -> Value {
    json!({
        "id": comparison.id().as_str(),
        "kind": comparison.kind.word(),
        "language": comparison.language.name(),
        "suspect": comparison.suspect.text(),
        "references": comparison.references.iter().map(Build::text).collect::<Value>(),
        "min_bytes": comparison.threshold.bytes,
        "min_percent": comparison.threshold.percent,
    })
}

/// It is null for effects. Scripts divide by `statements`, and effects have no total.
pub fn coverage(coverage: Coverage) -> Value {
    let Some(total) = coverage.total else {
        return Value::Null;
    };

    json!({
        "statements": total,
        "covered": coverage.covered,
        "mean": coverage.mean,
        "queue": coverage.queue,
    })
}

pub fn task(task: &TaskState) -> Value {
    json!({
        "job": task.job.0,
        "task": task.task,
        "state": task.state,
        "seconds": task.seconds,
        "programs": task.programs,
        "findings": task.findings,
        "workers": task.workers,
        "problem": task.problem,
    })
}
