//! The project's words as types. Nothing here does I/O.
//!
//! No type here knows how it is stored or printed as JSON. `store::record` and `cli::json` do, so
//! these types can change without breaking a workspace or a script.

mod artifact;
mod build;
mod campaign;
mod cause;
mod comparison;
mod compiler;
mod coverage;
mod culprit;
mod finding;
mod gate;
mod history;
mod id;
mod intention;
mod judgement;
mod language;
mod measurement;
mod origin;
mod problem;
mod program;
mod rank;
#[cfg(test)]
pub mod samples;
mod shard;
mod sizes;
mod target;
mod text;
mod trace;
mod unit;
mod validity;
mod variety;
mod witness;

pub use artifact::{Artifact, Format, LARGEST_ARTIFACT};
pub use build::{Build, Product};
pub use campaign::{
    CampaignStatus, Cursor, GeneratorState, GeneratorStatus, Request, Sample, Stage, Tally,
};
pub use cause::{Cause, CauseKey, Era, Mark, Reason, Status};
pub use comparison::{Comparison, Kind, Side, Threshold};
pub use compiler::{Compiler, Family, version_numbers};
pub use coverage::{Counted, Coverage, GeneratorCoverage, UnitsByPart};
pub use culprit::{Closer, Culprit, CulpritName, Explanation, Parting, Quote, Role, Strength};
pub use finding::{Finding, FindingRow};
pub use gate::{Allowance, Amount, Gate};
pub use history::{Commit, Elsewhere, History, Release, is_fair_part};
pub use id::{AnyId, CauseId, ComparisonId, FindingId, ProgramId, signature_of_hang};
pub use intention::{Circumstances, Intention, Intentions, LevelPair};
pub use judgement::{Judgement, Note, Recheck, Verdict};
pub use language::{Custom, Language};
pub use measurement::{Limit, Measurement, ObjdumpLine, Outcome, Stop};
pub use origin::{Author, Change, Exchange, GeneratorId, Origin, Seed};
pub use problem::{Hint, Problem};
pub use program::{File, Program};
pub use rank::Similarity;
pub use shard::{JobId, Shard, Submission};
pub use sizes::{Class, Measure, NUMBERED, Section, Sizes, Symbol, function_of, is_numbered};
pub use target::{IntWidth, Target};
pub use text::{BYTE_ORDER_MARK, counted, grouped, is_spelling_of, printable, signed, source_text};
pub use trace::{Code, Operations, Pass, PassRun, Phase, Trace};
pub use unit::Unit;
pub use validity::{Check, Validation, Validity};
pub use variety::Variety;
pub use witness::{NetEffect, RealFunction, Testimony, Toll, Witness};
