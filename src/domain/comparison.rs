use serde::{Deserialize, Serialize};

use super::{Build, Compiler, Language};

/// A suspect build against reference builds, of which the smallest counts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub kind: Kind,
    pub suspect: Build,
    pub references: Vec<Build>,
    pub threshold: Threshold,
    /// Of the programs that a campaign gives it.
    #[serde(default)]
    pub language: Language,
}

impl Comparison {
    /// In C, at a campaign's threshold.
    pub fn new(kind: Kind, suspect: Build, references: Vec<Build>) -> Self {
        Self {
            kind,
            suspect,
            references,
            threshold: Threshold::for_campaign(kind),
            language: Language::C,
        }
    }

    pub fn builds(&self) -> impl Iterator<Item = &Build> {
        std::iter::once(&self.suspect).chain(&self.references)
    }

    pub fn with_threshold(&self, threshold: Threshold) -> Self {
        Self {
            threshold,
            ..self.clone()
        }
    }

    /// Whether the two compare the same builds in the same way, whatever their thresholds.
    pub fn same_builds(&self, other: &Self) -> bool {
        self.kind == other.kind && self.builds().eq(other.builds())
    }

    /// One build on both sides.
    pub fn dead_code(build: Build, threshold: Threshold) -> Self {
        Self {
            threshold,
            ..Self::new(Kind::DeadCode, build.clone(), vec![build])
        }
    }
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.kind == Kind::DeadCode {
            return write!(f, "{} against the parent", self.suspect);
        }
        let bare = self.suspect.bare();
        let name = |build: &Build| match build.bare() == bare {
            true => build.level_flag().unwrap_or_else(|| build.to_string()),
            false => build.to_string(),
        };
        let references: Vec<String> = self.references.iter().map(name).collect();
        write!(f, "{} against {}", self.suspect, references.join(", "))
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Version,
    Pipeline,
    DeadCode,
    Cross,
}

impl Kind {
    pub fn infer(suspect: &Compiler, reference: &Compiler) -> Self {
        if suspect.family != reference.family || suspect.machine() != reference.machine() {
            Self::Cross
        } else if suspect.version != reference.version {
            Self::Version
        } else {
            Self::Pipeline
        }
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Side {
    Suspect,
    Reference,
}

/// How much larger the suspect must be. Both parts must be met.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    pub bytes: u64,
    pub percent: f64,
}

impl Threshold {
    pub const ANY_GROWTH: Self = Self {
        bytes: 1,
        percent: 0.0,
    };

    pub fn for_campaign(kind: Kind) -> Self {
        match kind {
            // Two compilers always differ a little.
            Kind::Cross => Self {
                bytes: 32,
                percent: 50.0,
            },
            _ => Self {
                bytes: 8,
                percent: 5.0,
            },
        }
    }

    pub fn is_met(self, suspect: u64, reference: u64) -> bool {
        let gap = suspect.saturating_sub(reference);
        gap >= self.bytes.max(1) && gap as f64 * 100.0 >= self.percent * reference as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_needs_both_bytes_and_percent() {
        let threshold = Threshold::for_campaign(Kind::Pipeline);
        for (suspect, reference, met) in [
            (168, 160, true),
            (169, 161, false),
            (17, 10, false),
            (8, 0, true),
            (5, 20, false),
        ] {
            assert_eq!(
                threshold.is_met(suspect, reference),
                met,
                "{suspect} against {reference}"
            );
        }
        assert!(
            !Threshold {
                bytes: 0,
                percent: 0.0
            }
            .is_met(4, 4)
        );
    }
}
