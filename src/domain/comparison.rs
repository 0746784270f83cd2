//! Which builds are compared, and by how much they must differ.

use super::{Build, ComparisonId, Compiler, Language};

/// A suspect build against reference builds, of which the smallest counts.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    pub kind: Kind,
    pub suspect: Build,
    pub references: Vec<Build>,
    pub threshold: Threshold,
    /// The language of the programs that a campaign gives it.
    pub language: Language,
}

impl Comparison {
    /// A comparison in the default language, at a campaign's threshold.
    pub fn new(kind: Kind, suspect: Build, references: Vec<Build>) -> Self {
        Self {
            kind,
            suspect,
            references,
            threshold: Threshold::for_campaign(kind),
            language: Language::default(),
        }
    }

    /// One build on both sides. The reference compiles the program without its dead code.
    pub fn dead_code(build: Build, threshold: Threshold) -> Self {
        Self::new(Kind::DeadCode, build.clone(), vec![build]).with_threshold(threshold)
    }

    pub fn id(&self) -> ComparisonId {
        super::id::of_comparison(self)
    }

    /// The suspect, and then the references.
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
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    // A newer release against an older one.
    Version,
    // One compiler at two levels, or with two sets of flags.
    Pipeline,
    // A program against its parent, which lacks only code that never runs.
    DeadCode,
    // One family or target against another.
    Cross,
}

impl Kind {
    pub fn infer(suspect: &Compiler, reference: &Compiler) -> Self {
        if !suspect.is_same_line(reference) {
            Self::Cross
        } else if suspect.version != reference.version {
            Self::Version
        } else {
            Self::Pipeline
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Side {
    Suspect,
    Reference,
}

impl Side {
    pub fn other(self) -> Self {
        match self {
            Self::Suspect => Self::Reference,
            Self::Reference => Self::Suspect,
        }
    }
}

/// How much larger the suspect must be. It must meet both parts.
#[derive(Debug, Clone, Copy, PartialEq)]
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
        let has_the_bytes = gap >= self.bytes.max(1);
        let has_the_share = gap as f64 * 100.0 >= self.percent * reference as f64;

        has_the_bytes && has_the_share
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
