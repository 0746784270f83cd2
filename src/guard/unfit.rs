//! The error for a finding that can't be reduced.

use crate::domain::{Explanation, Problem, Side};

/// The start fails the test.
#[derive(Debug, thiserror::Error)]
#[error("it can't be reduced")]
pub struct Unfit;

impl Unfit {
    pub(super) fn because(message: impl Into<String>, hint: &str) -> anyhow::Error {
        anyhow::Error::new(Problem::new(message, hint)).context(Self)
    }

    /// The error for a side whose sizes vary by themselves.
    pub(super) fn unsteady(side: Side) -> anyhow::Error {
        Self::because(
            Explanation::of_unsteady(side).note().unwrap_or_default(),
            "look for a random seed or a date among its inputs",
        )
    }
}
