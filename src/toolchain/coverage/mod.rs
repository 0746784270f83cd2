//! Ways to learn what a program makes a compiler do.
//!
//! A compiler that was built with coverage counts its own code: Go's, which its driver builds, or a
//! [`Guide`] that the user has built. Any other is asked for the [`Effects`] of its passes.

mod effects;
pub mod gcov;
mod guide;

use std::time::Duration;

use anyhow::Result;

pub use effects::Effects;
pub use guide::Guide;

use super::Lab;
use crate::domain::{Build, Counted, Language, Program};

/// The number of one thing that a program can reach, such as a line of the compiler.
pub type Unit = u32;

pub trait Instrumented: Send + Sync {
    /// Units mean the same only under the same name.
    fn name(&self) -> &str;

    fn counted(&self) -> Counted;

    fn takes(&self, language: Language) -> bool;

    /// How much there is to reach. `None` if nobody knows.
    fn total(&self) -> Option<u64>;

    /// How much a unit counts for.
    fn weight(&self, _unit: Unit) -> u64 {
        1
    }

    /// The part of the compiler that a unit which it has reached is in: a file, a package or a pass.
    fn part_of(&self, unit: Unit) -> String;

    /// Compiles a program, which the campaign compiles with `suspect`. `None` if that tells nothing.
    fn reach(&self, lab: &Lab, suspect: &Build, program: &Program) -> Result<Option<Reach>>;
}

pub struct Reach {
    /// No unit comes twice.
    pub units: Vec<Unit>,
    /// The time that it took to compile the program, and then to read what was reached.
    pub compile: Duration,
    pub reading: Duration,
}
