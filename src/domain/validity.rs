use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Validity {
    #[default]
    Unchecked,
    Clean,
    Undefined,
}

/// Whether a program is free of undefined behaviour, and how that is known.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    pub validity: Validity,
    /// The checks that were really run.
    pub checks: Vec<String>,
    /// The sanitizer's words, or why nothing could be run.
    pub reason: Option<String>,
}
