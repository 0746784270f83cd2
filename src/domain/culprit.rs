use serde::{Deserialize, Serialize};

use super::Side;

/// A pass, flag or parameter whose toggling was seen to close a gap.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Culprit {
    pub name: String,
    pub side: Side,
    /// They go at the end of that side's command.
    pub flags: Vec<String>,
}

/// How a culprit shows itself, from best to weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strength {
    WinsBack,
    SameCode,
    Weak,
}

impl Strength {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::WinsBack => "on the suspect, it wins back at least half the gap",
            Self::SameCode => "on the reference, it gives the suspect's code, byte for byte",
            Self::Weak => {
                "weaker evidence: it adds at least half the gap to the reference, and leaves the suspect as it is"
            }
        }
    }
}

/// A toggle that closes the gap, with the size of the toggled build, compiled alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alternative {
    pub culprit: Culprit,
    pub strength: Strength,
    pub size: u64,
}

/// What the search for a culprit found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// The toggles that close the gap. The first is the culprit.
    pub closers: Vec<Alternative>,
    /// Whether the whole search ran, and not only the known culprits.
    pub searched: bool,
    /// For a crash, the pass that the compiler names.
    pub pass: Option<String>,
    pub parting: Option<Parting>,
    /// The side that gave another size when it compiled the program again. Then no toggle can be blamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unsteady: Option<Side>,
}

impl Explanation {
    pub fn of_unsteady(side: Side) -> Self {
        Self {
            searched: true,
            unsteady: Some(side),
            ..Self::default()
        }
    }

    pub fn note(&self) -> Option<String> {
        let side = self.unsteady?;
        Some(format!(
            "the {side}'s sizes don't repeat from one compile to the next, so no culprit can be told"
        ))
    }

    pub fn culprit(&self) -> Option<&Culprit> {
        self.closers.first().map(|closer| &closer.culprit)
    }
}

impl From<Alternative> for Explanation {
    fn from(closer: Alternative) -> Self {
        Self {
            closers: vec![closer],
            ..Self::default()
        }
    }
}

/// The pass after which the two builds' IR differs, with what it did in one of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parting {
    pub pass: String,
    pub before: String,
    pub after: String,
}
