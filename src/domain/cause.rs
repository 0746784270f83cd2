use serde::{Deserialize, Serialize};

use super::{CauseId, Family, FindingId, Kind, Recheck, Validity, Verdict};

/// The findings that share a key: one row of the inbox.
#[derive(Debug, Clone, PartialEq)]
pub struct Cause {
    pub id: CauseId,
    pub key: CauseKey,
    pub status: Status,
    pub note: String,
    /// Every confirmed finding, kept or not.
    pub findings: u64,
    /// Whether the user has yet to look at it.
    pub is_new: bool,
    /// Whether it has a finding in real code, and one in generated code.
    pub is_real: bool,
    pub is_generated: bool,
    pub found_at: jiff::Timestamp,
    pub best: FindingId,
    /// From here on, about the best finding.
    pub builds: String,
    pub gap: Option<i64>,
    pub percent: Option<f64>,
    pub source_bytes: u64,
    pub merit: f64,
    pub validity: Validity,
    pub is_reduced: bool,
    pub recheck: Option<Recheck>,
    pub generator: Option<String>,
}

impl Cause {
    /// The verdict where it says more than the kind.
    pub fn class(&self) -> String {
        match self.key.verdict {
            Verdict::Size => self.key.kind.to_string(),
            verdict => verdict.to_string(),
        }
    }

    pub fn title(&self) -> String {
        format!("{} {}: {}", self.class(), self.builds, self.key.reason)
    }

    /// A shape is too rough to say that two findings have one cause.
    pub fn is_in_both(&self) -> bool {
        self.is_real && self.is_generated && self.key.is_known()
    }

    /// Where it was seen, if that is real code.
    pub fn seen_in(&self) -> Option<&'static str> {
        self.is_real.then_some(if self.is_in_both() { "real+generated" } else { "real" })
    }

    /// What an engineer would read first is highest.
    pub fn rank(&self) -> f64 {
        let real = if self.is_in_both() { 60.0 } else { 4.0 * f64::from(self.is_real) };
        self.key.worth() + self.merit + real + if self.is_new { 2.0 } else { 0.0 }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CauseKey {
    pub verdict: Verdict,
    pub kind: Kind,
    pub family: Family,
    pub target: String,
    /// The suspect's and the reference's.
    pub versions: [String; 2],
    pub reason: Reason,
}

impl CauseKey {
    /// How much its verdict and kind alone matter to an engineer.
    pub fn worth(&self) -> f64 {
        match (self.verdict, self.kind) {
            (Verdict::Size, Kind::Version) => 7.0,
            (Verdict::Size, Kind::Pipeline) => 6.0,
            (Verdict::Size, Kind::DeadCode) => 4.0,
            (Verdict::Size, Kind::Cross) => 0.0,
            _ => 20.0,
        }
    }

    /// Whether it has a culprit, or needs none.
    pub fn is_known(&self) -> bool {
        self.reason.culprit().is_some() || self.verdict != Verdict::Size
    }

    pub fn id(&self) -> CauseId {
        let [suspect, reference] = self.versions.clone();
        let (verdict, kind, family) = (self.verdict.to_string(), self.kind.to_string(), self.family.to_string());
        CauseId::of([verdict, kind, family, self.target.clone(), suspect, reference, self.reason.to_string()])
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Culprit(String),
    /// Stands in while there is no culprit.
    Signature(String),
}

impl Reason {
    pub fn culprit(&self) -> Option<&str> {
        match self {
            Self::Culprit(name) => Some(name),
            Self::Signature(_) => None,
        }
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Culprit(text) | Self::Signature(text)) = self;
        f.pad(text)
    }
}

/// The user's word on a cause.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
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

    pub fn is_active(self) -> bool {
        matches!(self, Self::Open | Self::Confirmed)
    }
}
