//! What a user can ask for, once, for both front ends.
//!
//! Each command is a plain function in the module of its subject.

pub mod bisect;
pub mod campaign;
pub mod chain;
pub mod check;
pub mod cluster;
pub mod compare;
pub mod comparisons;
pub mod corpus;
mod coverage;
pub mod diff;
mod env;
mod filter;
mod generators;
pub mod history;
pub mod inbox;
pub mod inspect;
mod languages;
mod listing;
mod machine;
pub mod merge;
pub mod models;
mod notebook;
mod output;
pub mod reduce;
pub mod report;
pub mod scan;
mod seeds;
pub mod setup;
pub mod share;
pub mod stats;
pub mod steer;
pub mod suite;
pub mod task;
pub mod toolchains;
pub mod triage;
pub mod trust;
mod watch;
pub mod witnesses;
mod workspace;

pub use campaign::{Launch, Start};
pub use chain::{Chain, ChainStep, How};
pub use check::{Matrix, Rerun, Target, refuse_if_rejected};
pub use cluster::{Submit, TaskState};
pub use comparisons::Purpose;
pub use env::Env;
pub use filter::{Filter, SortOrder};
pub use listing::Listing;
pub use machine::Machine;
pub use merge::Merged;
pub use reduce::Reduction;
pub use report::Report;
pub use scan::{Recipe, Scan, Scanned};
pub use setup::{Checkup, Health};
pub use share::{Recipient, Unshared};
pub use task::TaskSpec;
pub use watch::{News, Watch};
pub use workspace::Workspace;

pub use crate::store::Deleted;
pub use crate::toolchain::Untrusted;
