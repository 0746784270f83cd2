//! Judges real code, a translation unit at a time.
//!
//! Each build preprocesses the unit, and compiles what it made of it. That text is also the key to
//! what was compiled before, so a change to any header, flag or search path is seen.

mod database;
mod flags;
mod growth;
mod precompiled;
mod project;
pub mod reproducer;
mod scanner;
mod units;

pub use flags::typed_levels;
pub use project::{Built, CrateCall, Project, Tuning, is_manifest};
pub use scanner::{Compile, Judged, Role, Scanner};
pub use units::Units;

/// A unit that could not be judged.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub file: String,
    pub reason: String,
}
