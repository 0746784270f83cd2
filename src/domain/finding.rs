use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Alternative, Build, CauseId, CauseKey, Comparison, Culprit, Explanation, FindingId, Kind,
    Measure, Measurement, Outcome, Program, ProgramId, Reason, Side, Strength, Validation,
    Validity,
};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Crash,
    Hang,
    WrongCode,
    Size,
    None,
}

/// How a note starts that says that the builds differ in more than their optimisers.
pub const UNFAIR: &str = "may be unfair: ";
/// The merit that a finding loses if its gap may be no fault at all. It sinks it below those of any other comparison.
const DOUBT: f64 = 15.0;

/// One program under one comparison, each build compiled alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub comparison: Comparison,
    pub measure: Measure,
    pub verdict: Verdict,
    pub suspect: Measurement,
    /// The reference that counts: the one that failed, or else the smallest.
    pub reference: Measurement,
    /// For `dead-code`, the program that the reference compiled.
    pub against: Option<ProgramId>,
    /// A crash's title, the limit passed, or the shape of the assembly diff.
    pub signature: String,
    /// What else the reader should know, such as defaults that make the comparison unfair.
    pub notes: Vec<String>,
    /// Readable names for the symbols that only an outside tool can demangle.
    #[serde(default)]
    pub names: std::collections::BTreeMap<String, String>,
}

impl Judgement {
    pub fn side(&self, side: Side) -> &Measurement {
        match side {
            Side::Suspect => &self.suspect,
            Side::Reference => &self.reference,
        }
    }

    pub fn sides(&self) -> [&Measurement; 2] {
        [&self.suspect, &self.reference]
    }

    /// The judged sizes of the suspect and of the reference.
    pub fn sizes(&self) -> Option<(u64, u64)> {
        self.suspect
            .size(&self.measure)
            .zip(self.reference.size(&self.measure))
    }

    pub fn gap(&self) -> Option<i64> {
        self.sizes()
            .map(|(suspect, reference)| (suspect as i64).saturating_sub(reference as i64))
    }

    /// The gap as a share of the reference, where that has any bytes.
    pub fn percent(&self) -> Option<f64> {
        let (_, reference) = self.sizes().filter(|&(_, reference)| reference > 0)?;
        Some(self.gap()? as f64 * 100.0 / reference as f64)
    }

    /// The side that crashed or hung, if the verdict is one of those.
    pub fn failed(&self) -> Option<&Measurement> {
        let with = |outcome| {
            self.sides()
                .into_iter()
                .find(|side| side.outcome == outcome)
        };
        with(Outcome::Crashed).or_else(|| with(Outcome::TimedOut))
    }

    /// The side that refused the program, if there is nothing else to report.
    pub fn rejection(&self) -> Option<&Measurement> {
        self.sides()
            .into_iter()
            .find(|side| side.outcome == Outcome::Rejected && self.verdict == Verdict::None)
    }
}

/// A judged program with what triage has learnt about it. With the verdict `none` it is only a
/// step of a chain, and has no place in the inbox.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub program: Arc<Program>,
    pub judgement: Judgement,
    pub validation: Validation,
    pub explanation: Option<Explanation>,
    /// Whether a reduction has run to its end, and left this.
    pub is_reduced: bool,
    /// The cause that it is in, where that was joined with the one of its key.
    pub joined: Option<CauseId>,
}

impl Finding {
    pub fn new(program: Arc<Program>, judgement: Judgement) -> Self {
        Self {
            program,
            judgement,
            validation: Validation::default(),
            explanation: None,
            is_reduced: false,
            joined: None,
        }
    }

    pub fn is_found(&self) -> bool {
        self.judgement.verdict != Verdict::None
    }

    /// The versions and the sizes are part of the id, so the figures of a replaced or rebuilt compiler never mix with its successor's.
    pub fn id(&self) -> FindingId {
        let judgement = &self.judgement;
        let fixed = [
            self.program.id().to_string(),
            judgement.comparison.kind.to_string(),
            judgement.verdict.to_string(),
            judgement
                .against
                .as_ref()
                .map(ProgramId::to_string)
                .unwrap_or_default(),
            judgement
                .measure
                .classes
                .iter()
                .map(|class| format!("{class} "))
                .chain(judgement.measure.function.clone())
                .chain(
                    judgement
                        .measure
                        .together_with
                        .iter()
                        .map(|function| format!(" {function}")),
                )
                .collect(),
        ];
        let versions = judgement.sides().map(|side| {
            format!(
                "{} {}",
                side.compiler.version(),
                side.size(&judgement.measure).unwrap_or(0)
            )
        });
        let builds = judgement
            .comparison
            .builds()
            .map(|build| build.words().join("\0"));
        FindingId::of(fixed.into_iter().chain(versions).chain(builds))
    }

    /// All that would reach a command line if it were compiled again: its builds and its context.
    pub fn commands(&self) -> impl Iterator<Item = &[String]> {
        let judgement = &self.judgement;
        let builds = judgement
            .comparison
            .builds()
            .chain(judgement.sides().map(|side| &side.build));
        builds
            .map(Build::words)
            .chain([self.program.context()])
            .filter(|words| !words.is_empty())
    }

    /// Its culprit, with the evidence.
    pub fn closer(&self) -> Option<&Alternative> {
        self.explanation.as_ref()?.closers.first()
    }

    pub fn culprit(&self) -> Option<&Culprit> {
        self.explanation.as_ref()?.culprit()
    }

    pub fn cause(&self) -> CauseId {
        self.joined.clone().unwrap_or_else(|| self.key().id())
    }

    pub fn key(&self) -> CauseKey {
        let judgement = &self.judgement;
        let blamed = &judgement.failed().unwrap_or(&judgement.suspect).compiler;
        CauseKey {
            verdict: judgement.verdict,
            kind: judgement.comparison.kind,
            family: blamed.family,
            target: blamed.machine(),
            versions: judgement
                .sides()
                .map(|side| side.compiler.version().to_owned()),
            reason: match self.culprit() {
                Some(culprit) => Reason::Culprit(culprit.name.clone()),
                None => Reason::Signature(judgement.signature.clone()),
            },
        }
    }

    /// Who is compared with whom, in a few words: `gcc 12>11`, `clang 22 Oz>O2`.
    pub fn builds_label(&self) -> String {
        let judgement = &self.judgement;
        let [suspect, reference] = judgement.sides();
        let name = Measurement::name;
        let (ours, theirs) = (&suspect.compiler, &reference.compiler);
        let label = match (judgement.failed(), judgement.comparison.kind) {
            (Some(side), _) => format!("{} {}", name(side), side.build.level()),
            (_, Kind::Pipeline) => format!(
                "{} {}>{}",
                name(suspect),
                suspect.build.level(),
                reference.build.level()
            ),
            (_, Kind::Version) if ours.version == theirs.version => {
                format!("{} {} new>old", name(suspect), suspect.build.level())
            }
            (_, Kind::Version) if ours.major() != theirs.major() => {
                format!("{}>{}", name(suspect), theirs.major())
            }
            (_, Kind::Version) => {
                format!("{} {}>{}", ours.family, ours.version(), theirs.version())
            }
            (_, Kind::Cross) => format!("{}>{}", name(suspect), name(reference)),
            (_, Kind::DeadCode) => format!("{} {}", name(suspect), suspect.build.level()),
        };
        match ours.arch() {
            arch if arch == std::env::consts::ARCH || ours.target.is_none() => label,
            arch => format!("{arch} {label}"),
        }
    }

    /// What else the reader should know, from judging it and from explaining it.
    pub fn notes(&self) -> Vec<String> {
        let unsteady = self.explanation.as_ref().and_then(Explanation::note);
        self.judgement
            .notes
            .iter()
            .cloned()
            .chain(unsteady)
            .collect()
    }

    /// Whether its gap may come from the builds' defaults, or from chance.
    pub fn is_doubtful(&self) -> bool {
        let is_unfair = self
            .judgement
            .notes
            .iter()
            .any(|note| note.starts_with(UNFAIR));
        let is_unsteady = self
            .explanation
            .as_ref()
            .is_some_and(|explanation| explanation.unsteady.is_some());
        self.judgement.verdict == Verdict::Size && (is_unfair || is_unsteady)
    }

    /// How much an engineer would like to read this: clean, explained, reduced, short, with a large gap.
    pub fn merit(&self) -> f64 {
        let validity = match self.validation.validity {
            Validity::Clean => 2.0,
            Validity::Unchecked => 0.0,
            Validity::Undefined => -100.0,
        };
        let evidence = self.closer().map_or(0.0, |closer| match closer.strength {
            Strength::WinsBack => 3.0,
            Strength::SameCode => 2.5,
            Strength::Weak => 1.0,
        });
        let gap = self.judgement.gap().unwrap_or(0).max(1) as f64;
        let share = self.judgement.percent().unwrap_or(100.0).clamp(1.0, 200.0);
        let length = self.program.source().len().max(60) as f64;
        let reduced = if self.is_reduced { 3.0 } else { 0.0 };
        let doubt = if self.is_doubtful() { DOUBT } else { 0.0 };
        validity + evidence + reduced + 0.4 * gap.ln() + 0.6 * share.ln()
            - 1.5 * length.ln()
            - doubt
    }
}

/// What compiling a finding again showed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Recheck {
    Holds,
    Changed,
    Fixed,
}

impl Recheck {
    pub fn of(before: &Judgement, now: &Judgement) -> Self {
        // Wrong code is mended when the builds agree, whichever of them is larger.
        let is_gone = now.verdict == Verdict::None
            || (before.verdict, now.verdict) == (Verdict::WrongCode, Verdict::Size);
        if now.verdict == before.verdict
            && now.sizes() == before.sizes()
            && now.signature == before.signature
        {
            Self::Holds
        } else if is_gone && now.rejection().is_none() && before.verdict != Verdict::None {
            Self::Fixed
        } else {
            Self::Changed
        }
    }
}
