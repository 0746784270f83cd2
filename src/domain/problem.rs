//! The error that a user sees.

use std::fmt::Display;

/// An error for the user: what went wrong, and the next step.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            hint: Some(hint.into()),
        }
    }

    /// The whole chain of causes as one message, with the hint of the first that has one.
    pub fn of(error: &anyhow::Error) -> Self {
        let hint = error
            .chain()
            .find_map(|cause| cause.downcast_ref::<Self>()?.hint.clone());

        Self {
            message: format!("{error:#}"),
            hint,
        }
    }

    /// The message and the hint as one line.
    pub fn line(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}; {hint}", self.message),
            None => self.message.clone(),
        }
    }
}

/// Turns a library's error into a [`Problem`].
pub trait Hint<T> {
    /// The message is `what` failed, followed by the library's own words. `hint` is the next step.
    fn hint(self, what: impl FnOnce() -> String, hint: &str) -> anyhow::Result<T>;
}

impl<T, E: Display> Hint<T> for Result<T, E> {
    fn hint(self, what: impl FnOnce() -> String, hint: &str) -> anyhow::Result<T> {
        self.map_err(|error| Problem::new(format!("{}: {error}", what()), hint).into())
    }
}
