//! The records of a finding's history, and of the key of a cause, which rests on that.

use serde::{Deserialize, Serialize};

use super::{Stored, object};
use crate::domain::{
    CauseKey, Commit, Elsewhere, Era, Family, History, Kind, Outcome, Reason, Release, Verdict,
};

object!(History {
    "releases" => releases: Vec<Release>,
    "screened" => screened: Vec<String>,
    "last_good" => last_good: Option<String>,
    "first_bad" => first_bad: Option<String>,
    "second_step" => second_step: Option<String>,
    "fixed_in" => fixed_in: Option<String>,
    "doubts" => doubts: Vec<String>,
    "elsewhere" => elsewhere: Vec<Elsewhere>,
});

object!(Release {
    "version" => version: String,
    "outcome" => outcome: Outcome,
    "size" => size: Option<u64>,
    "reference" => reference: Option<u64>,
    "bad" => is_bad: Option<bool>,
});

object!(Commit {
    "hash" => hash: String,
    "subject" => subject: String,
});

object!(Elsewhere {
    "place" => place: String,
    "last_good" => last_good: u64,
    "first_bad" => first_bad: u64,
});

/// An undated key has a kind and versions. A dated one has neither.
#[derive(Serialize, Deserialize)]
pub struct KeyRecord {
    verdict: <Verdict as Stored>::Record,
    kind: Option<<Kind as Stored>::Record>,
    family: String,
    target: String,
    versions: Option<[String; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<String>,
    reason: <Reason as Stored>::Record,
}

impl Stored for CauseKey {
    type Record = KeyRecord;

    fn to_record(&self) -> KeyRecord {
        let (kind, versions, since) = match self.era.clone() {
            Era::Undated { kind, versions } => (Some(kind.to_record()), Some(versions), None),
            Era::Since(release) => (None, None, Some(release)),
            Era::Always => (None, None, None),
        };

        KeyRecord {
            verdict: self.verdict.to_record(),
            kind,
            family: self.family.to_record(),
            target: self.target.clone(),
            versions,
            since,
            reason: self.reason.to_record(),
        }
    }

    fn from_record(record: KeyRecord) -> Self {
        let era = match (record.kind.zip(record.versions), record.since) {
            (Some((kind, versions)), _) => Era::Undated {
                kind: Kind::from_record(kind),
                versions,
            },
            (None, Some(release)) => Era::Since(release),
            (None, None) => Era::Always,
        };

        Self {
            verdict: Verdict::from_record(record.verdict),
            family: Family::from_record(record.family),
            target: record.target,
            era,
            reason: Reason::from_record(record.reason),
        }
    }
}
