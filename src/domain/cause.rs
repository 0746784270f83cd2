//! A cause: the findings that share a key, shown as one row of the inbox.

use super::{
    Author, CauseId, CulpritName, Family, FindingId, Kind, Recheck, Validity, Verdict,
    version_numbers,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    pub id: CauseId,
    pub key: CauseKey,
    pub status: Status,
    pub note: String,
    /// The number of confirmed findings, whether or not they were kept.
    pub findings: u64,
    /// Whether the user has yet to look at it.
    pub is_new: bool,
    /// Whether it has a finding in real code.
    pub is_real: bool,
    /// Whether it has a finding in generated code.
    pub is_generated: bool,
    pub found_at: jiff::Timestamp,

    /// The finding with the most merit. The fields below, down to `author`, describe it.
    pub best: FindingId,
    pub builds: String,
    pub gap: Option<i64>,
    pub percent: Option<f64>,
    pub source_bytes: u64,
    pub merit: f64,
    pub validity: Validity,
    pub is_reduced: bool,
    pub recheck: Option<Recheck>,
    pub author: Author,

    /// The rank that it loses for being like other causes. [`Cause::rank_all`] sets it.
    pub discount: f64,
}

impl Cause {
    /// The verdict or, for a plain difference in size, the kind of comparison.
    pub fn class(&self) -> String {
        match self.key.verdict {
            Verdict::Size => self.key.kind.to_string(),
            verdict => verdict.to_string(),
        }
    }

    pub fn title(&self) -> String {
        format!("{} {}: {}", self.class(), self.builds, self.key.reason)
    }

    /// The title, with a reason that is only a guess marked as one.
    pub fn label(&self) -> String {
        format!("{} {}: {}", self.class(), self.builds, self.key.label())
    }

    /// Whether one fault was seen in both real and generated code. A shape is too rough to say so.
    pub fn is_in_both(&self) -> bool {
        self.is_real && self.is_generated && self.key.is_known()
    }

    /// Where it was seen, if that includes real code.
    pub fn seen_in(&self) -> Option<&'static str> {
        if self.is_in_both() {
            Some("real+generated")
        } else {
            self.is_real.then_some("real")
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CauseKey {
    pub verdict: Verdict,
    pub kind: Kind,
    pub family: Family,
    pub target: String,
    /// The suspect's version, and then the reference's.
    pub versions: [String; 2],
    pub reason: Reason,
}

impl CauseKey {
    pub fn id(&self) -> CauseId {
        super::id::of_cause(self)
    }

    /// Whether it has a culprit, or needs none, as a crash does not.
    pub fn is_known(&self) -> bool {
        self.reason.culprit().is_some() || self.verdict != Verdict::Size
    }

    /// Its reason. Without a culprit that is a guess from the shape of the code, and ends in `?`.
    pub fn label(&self) -> String {
        if self.is_known() {
            self.reason.to_string()
        } else {
            format!("{}?", self.reason)
        }
    }

    /// The suspect's version, as numbers.
    pub fn release(&self) -> Vec<u32> {
        version_numbers(&self.versions[0])
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Reason {
    Culprit(CulpritName),
    /// The findings' signature stands in while they have no culprit.
    Signature(String),
}

impl Reason {
    pub fn culprit(&self) -> Option<&CulpritName> {
        match self {
            Self::Culprit(name) => Some(name),
            Self::Signature(_) => None,
        }
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Culprit(name) => name.fmt(f),
            Self::Signature(signature) => f.pad(signature),
        }
    }
}

/// What the user has decided about a cause.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    #[default]
    Open,
    Confirmed,
    Reported,
    Duplicate,
    WontFix,
    Fixed,
}

impl Status {
    /// Whether the user wants to hear no more of the cause.
    pub fn is_quiet(self) -> bool {
        matches!(self, Self::Reported | Self::Duplicate | Self::WontFix)
    }

    /// Whether the cause is still to be dealt with.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Open | Self::Confirmed)
    }
}

/// A status and a note, for one cause.
#[derive(Debug, Clone, PartialEq)]
pub struct Mark {
    pub cause: CauseId,
    pub status: Status,
    pub note: String,
}
