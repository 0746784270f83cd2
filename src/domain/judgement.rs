//! The verdict on one program under one comparison.

use std::collections::BTreeMap;

use super::{Comparison, Measure, Measurement, Outcome, ProgramId, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Crash,
    Hang,
    WrongCode,
    Size,
    None,
}

/// One program under one comparison. Each build compiled it alone.
#[derive(Debug, Clone, PartialEq)]
pub struct Judgement {
    pub comparison: Comparison,
    pub measure: Measure,
    pub verdict: Verdict,
    pub suspect: Measurement,
    /// The reference that counts: the one that failed, or else the smallest.
    pub reference: Measurement,
    /// For `dead-code`, the program that the reference compiled.
    pub against: Option<ProgramId>,
    /// What groups it with others while it has no culprit: a crash's title, the limit that was
    /// passed, or the shape of the assembly diff. It is only ever compared, and never read.
    pub signature: String,
    pub notes: Vec<Note>,
    /// Readable names for the symbols that only an outside tool can demangle.
    pub names: BTreeMap<String, String>,
}

impl Judgement {
    pub fn side(&self, side: Side) -> &Measurement {
        match side {
            Side::Suspect => &self.suspect,
            Side::Reference => &self.reference,
        }
    }

    /// The suspect, and then the reference.
    pub fn sides(&self) -> [&Measurement; 2] {
        [&self.suspect, &self.reference]
    }

    /// The judged sizes of the suspect and of the reference.
    pub fn sizes(&self) -> Option<(u64, u64)> {
        let suspect = self.suspect.size(&self.measure)?;
        let reference = self.reference.size(&self.measure)?;
        Some((suspect, reference))
    }

    pub fn gap(&self) -> Option<i64> {
        let (suspect, reference) = self.sizes()?;
        Some((suspect as i64).saturating_sub(reference as i64))
    }

    /// The gap as a share of the reference, if that has any bytes.
    pub fn percent(&self) -> Option<f64> {
        let (_, reference) = self.sizes()?;
        let gap = self.gap()?;
        (reference > 0).then(|| gap as f64 * 100.0 / reference as f64)
    }

    /// The side that crashed or, if none did, the side that hung.
    pub fn failed(&self) -> Option<&Measurement> {
        self.side_with(Outcome::Crashed)
            .or_else(|| self.side_with(Outcome::TimedOut))
    }

    /// The side whose compiler has the fault.
    pub fn blamed(&self) -> &Measurement {
        self.failed().unwrap_or(&self.suspect)
    }

    /// The side that refused the program, if there is nothing else to report.
    pub fn rejection(&self) -> Option<&Measurement> {
        self.side_with(Outcome::Rejected)
            .filter(|_| self.verdict == Verdict::None)
    }

    fn side_with(&self, outcome: Outcome) -> Option<&Measurement> {
        self.sides()
            .into_iter()
            .find(|side| side.outcome == outcome)
    }
}

/// Something else that the reader of a judgement should know.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    /// The builds differ in more than their optimisers, in the way that the text says.
    Unfair(String),
    /// How the two builds' programs behave, where that is wrong code.
    Behaviour {
        text: String,
        /// Whether one of them dies of an illegal instruction.
        is_illegal: bool,
    },
    /// Nothing is decided by this one.
    Remark(String),
}

impl Note {
    pub fn is_unfair(&self) -> bool {
        matches!(self, Self::Unfair(_))
    }
}

impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unfair(how) => write!(f, "may be unfair: {how}"),
            Self::Behaviour { text, .. } | Self::Remark(text) => f.write_str(text),
        }
    }
}

/// What compiling a finding again showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Recheck {
    Holds,
    Changed,
    Fixed,
}

impl Recheck {
    pub fn of(before: &Judgement, now: &Judgement) -> Self {
        let is_same = now.verdict == before.verdict
            && now.sizes() == before.sizes()
            && now.signature == before.signature;
        if is_same {
            return Self::Holds;
        }

        let is_gone = match (before.verdict, now.verdict) {
            (Verdict::None, _) => false,
            (_, Verdict::None) => now.rejection().is_none(),
            // Wrong code is mended when the builds agree, whichever of them is larger.
            (Verdict::WrongCode, Verdict::Size) => true,
            _ => false,
        };
        if is_gone { Self::Fixed } else { Self::Changed }
    }
}
