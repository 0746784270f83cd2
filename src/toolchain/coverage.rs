//! A compiler that says which of its own statements a program reaches.

use std::time::Duration;

use anyhow::Result;

use super::Lab;
use crate::domain::{Language, Program};

/// A run of statements that is entered only at its start, by its place among all the compiler's.
pub type Unit = u32;

/// A family's driver makes one, in `Driver::with_coverage`.
pub trait Instrumented: Send + Sync {
    /// Its release and target. Units mean the same only under the same name.
    fn name(&self) -> &str;

    /// The language that it compiles.
    fn language(&self) -> Language;

    /// The number of statements in each unit.
    fn statements(&self) -> &[u32];

    /// Compiles a program. `None` if the compiler refuses it.
    fn reach(&self, lab: &Lab, program: &Program) -> Result<Option<Reach>>;
}

pub struct Reach {
    pub units: Vec<Unit>,
    /// The time that it took to compile the program, and then to read what was reached.
    pub compile: Duration,
    pub reading: Duration,
}
