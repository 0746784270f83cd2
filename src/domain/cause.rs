use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{CauseId, Compiler, Family, FindingId, Kind, Recheck, Validity, Verdict};

/// In points of rank.
const UNREAD: f64 = 2.0;
const SUPERSEDED: f64 = 4.0;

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
    /// What it loses for being like other causes of its workspace. [`Cause::rank_all`] sets it.
    pub discount: f64,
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

    /// The title for people to read.
    pub fn label(&self) -> String {
        format!("{} {}: {}", self.class(), self.builds, self.key.label())
    }

    /// A shape is too rough to say that two findings have one cause.
    pub fn is_in_both(&self) -> bool {
        self.is_real && self.is_generated && self.key.is_known()
    }

    /// Where it was seen, if that is real code.
    pub fn seen_in(&self) -> Option<&'static str> {
        self.is_real.then_some(if self.is_in_both() {
            "real+generated"
        } else {
            "real"
        })
    }

    /// What an engineer would read first is highest.
    pub fn rank(&self) -> f64 {
        let real = if self.is_in_both() {
            60.0
        } else {
            4.0 * f64::from(self.is_real)
        };
        self.key.worth() + self.merit + real + if self.is_new { UNREAD } else { 0.0 }
            - self.discount
    }

    /// Sorts by rank, so that the top of the list is of the newest compilers and has each culprit once.
    pub fn rank_all(causes: &mut [Self]) {
        let (line, mut newest) = (
            |cause: &Self| (cause.key.family, cause.key.target.clone()),
            HashMap::new(),
        );
        for cause in causes.iter() {
            let known = newest.entry(line(cause)).or_insert_with(Vec::new);
            *known = cause.key.release().max(known.clone());
        }
        for cause in causes.iter_mut() {
            cause.discount = if cause.key.release() < newest[&line(cause)] {
                SUPERSEDED
            } else {
                0.0
            };
        }
        // Looking at a cause must not hand its place to its kin.
        let steady = |cause: &Self| cause.rank() - if cause.is_new { UNREAD } else { 0.0 };
        causes.sort_by(|a, b| {
            steady(b)
                .total_cmp(&steady(a))
                .then_with(|| a.id.cmp(&b.id))
        });
        let mut above: HashMap<Kin, u32> = HashMap::new();
        for cause in causes
            .iter_mut()
            .filter(|cause| cause.validity != Validity::Undefined)
        {
            let count = above.entry(cause.key.kin()).or_default();
            cause.discount += Kin::discount(*count);
            *count += 1;
        }
        causes.sort_by(|a, b| b.rank().total_cmp(&a.rank()).then_with(|| a.id.cmp(&b.id)));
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

    /// Its reason. Without a culprit that is only a guess from the shape of the code, and it reads as one.
    pub fn label(&self) -> String {
        if self.is_known() {
            self.reason.to_string()
        } else {
            format!("{}?", self.reason)
        }
    }

    pub fn kin(&self) -> Kin {
        Kin(self.verdict, self.family, self.reason.clone())
    }

    /// The suspect's, as numbers.
    pub fn release(&self) -> Vec<u32> {
        Compiler {
            family: self.family,
            version: Some(self.versions[0].clone()),
            target: None,
        }
        .release()
    }

    pub fn id(&self) -> CauseId {
        let [suspect, reference] = self.versions.clone();
        let (verdict, kind, family) = (
            self.verdict.to_string(),
            self.kind.to_string(),
            self.family.to_string(),
        );
        let sort = if self.reason.culprit().is_some() {
            "culprit"
        } else {
            "signature"
        };
        CauseId::of([
            verdict,
            kind,
            family,
            self.target.clone(),
            suspect,
            reference,
            format!("{sort} {}", self.reason),
        ])
    }
}

/// Causes that differ only in kind, target or versions. Often they are one fault, but one flag can close the gaps of several.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Kin(Verdict, Family, Reason);

impl Kin {
    /// The points of rank that a cause loses for so many of its kin that come first.
    pub fn discount(earlier: u32) -> f64 {
        10.0 * f64::from(earlier).sqrt()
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

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn cause(version: &str, kind: Kind, culprit: &str, merit: f64) -> Cause {
        let key = CauseKey {
            verdict: Verdict::Size,
            kind,
            family: Family::Gcc,
            target: "x86_64-linux".to_owned(),
            versions: [version.to_owned(), "9.1".to_owned()],
            reason: Reason::Culprit(culprit.to_owned()),
        };
        Cause {
            id: key.id(),
            key,
            status: Status::Open,
            note: String::new(),
            findings: 1,
            is_new: false,
            is_real: false,
            is_generated: true,
            found_at: jiff::Timestamp::UNIX_EPOCH,
            best: FindingId::of([culprit]),
            builds: format!("gcc {version}"),
            gap: Some(9),
            percent: None,
            source_bytes: 80,
            merit,
            validity: Validity::Clean,
            is_reduced: true,
            recheck: None,
            generator: None,
            discount: 0.0,
        }
    }

    #[test]
    fn the_top_has_each_culprit_once_and_on_the_newest_compiler() {
        let mut causes = [
            cause("12.2", Kind::Pipeline, "sra", 3.0),
            cause("16.1", Kind::Pipeline, "sra", 1.0),
            cause("16.1", Kind::Version, "sra", 1.0),
            cause("16.1", Kind::Pipeline, "pre", -2.0),
        ];
        Cause::rank_all(&mut causes);
        assert_eq!(
            causes.map(|cause| cause.title()),
            [
                "version gcc 16.1: sra",
                "pipeline gcc 16.1: pre",
                "pipeline gcc 16.1: sra",
                "pipeline gcc 12.2: sra"
            ]
        );
    }
}
