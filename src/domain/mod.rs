//! The project's words as types. Nothing here does I/O.

mod build;
mod cause;
mod comparison;
mod culprit;
mod finding;
mod id;
mod language;
mod live;
mod measurement;
mod problem;
mod program;
mod shard;
mod sizes;
mod text;
mod unit;
mod validity;
mod variety;

pub use build::{Build, Compiler, Family};
pub use cause::{Cause, CauseKey, Kin, Reason, Status};
pub use comparison::{Comparison, Kind, Side, Threshold};
pub use culprit::{Alternative, Culprit, Explanation, Parting, Strength};
pub use finding::{Finding, Judgement, Recheck, UNFAIR, Verdict};
pub use id::{CauseId, FindingId, ProgramId};
pub use language::{Custom, Language};
pub use live::{Coverage, GeneratorLive, GeneratorState, Live, Request, Sample, Stage, Tally};
pub use measurement::{LARGEST_OBJECT, Measurement, ObjdumpLine, Outcome};
pub use problem::{Hint, Problem};
pub use program::{Exchange, File, Origin, Program, Seed};
pub use shard::{JobId, Shard, Submission};
pub use sizes::{Class, Measure, NUMBERED, Section, Sizes, function_of, is_numbered};
pub use text::{counted, grouped, is_spelling_of, printable, signed, source_text};
pub use unit::Unit;
pub use validity::{Validation, Validity};
pub use variety::Variety;

/// A panic ends the process, so no thread lives to see what a poisoned lock guards.
pub fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[cfg(test)]
pub use cause::tests::cause as sample_cause;
