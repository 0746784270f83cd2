//! Ids, which are hashes of content, and the recipes that make them.
//!
//! Workspaces and scripts hold these ids, so a recipe must give the same value for ever. Each
//! therefore spells its own input, and takes nothing from a `Display` that could be reworded.

use super::{
    Build, CauseKey, Class, Comparison, Era, File, Finding, Kind, Language, Limit, Measure, Reason,
    Verdict,
};

/// With 64 bits of hash, no collision is expected before billions of ids.
const HEX_DIGITS: usize = 16;

/// How many letters of an id the screen shows.
const SHOWN: usize = 8;

macro_rules! id {
    ($name:ident, $letter:literal) => {
        #[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(String);

        impl $name {
            /// The first letter of an id says what sort of thing it names.
            const LETTER: char = $letter;

            pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
                Self(format!("{}{}", Self::LETTER, digest(parts)))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }

            /// The start of it, which the screen shows.
            pub fn short(&self) -> &str {
                self.0.get(..SHOWN).unwrap_or(&self.0)
            }
        }

        impl From<String> for $name {
            fn from(stored: String) -> Self {
                Self(stored)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id!(ProgramId, 'p');
id!(FindingId, 'f');
id!(CauseId, 'c');
id!(ComparisonId, 'v');

/// The id, or the start of the id, of anything that a workspace stores.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AnyId {
    Program(ProgramId),
    Finding(FindingId),
    Cause(CauseId),
}

impl AnyId {
    /// `None` if no id could start like `typed`.
    pub fn parse(typed: &str) -> Option<Self> {
        let text = typed.trim().to_lowercase();
        let mut letters = text.chars();
        let first = letters.next()?;
        if !letters.all(|letter| letter.is_ascii_hexdigit()) {
            return None;
        }

        match first {
            ProgramId::LETTER => Some(Self::Program(text.into())),
            FindingId::LETTER => Some(Self::Finding(text.into())),
            CauseId::LETTER => Some(Self::Cause(text.into())),
            _ => None,
        }
    }
}

pub(super) fn of_program<'a>(
    language: Language,
    context: &'a [String],
    files: impl Iterator<Item = &'a File>,
) -> ProgramId {
    let head = format!("{} {}", language.name(), context.len());

    let mut parts: Vec<&[u8]> = vec![head.as_bytes()];
    parts.extend(context.iter().map(String::as_bytes));
    for file in files {
        parts.push(file.name.as_bytes());
        parts.push(&file.bytes);
    }
    ProgramId::of(parts)
}

/// The versions and the sizes go into it, so that the figures of a compiler that is replaced or
/// rebuilt never mix with those of its successor.
pub(super) fn of_finding(finding: &Finding) -> FindingId {
    let judgement = &finding.judgement;
    let against = judgement.against.as_ref().map_or("", ProgramId::as_str);

    let mut parts = vec![
        finding.program.id().as_str().to_owned(),
        kind_word(judgement.comparison.kind).to_owned(),
        verdict_word(judgement.verdict).to_owned(),
        against.to_owned(),
        measure_words(&judgement.measure),
    ];
    for side in judgement.sides() {
        let size = side.size(&judgement.measure).unwrap_or(0);
        parts.push(format!("{} {size}", side.compiler.version()));
    }
    parts.extend(judgement.comparison.builds().map(build_words));
    FindingId::of(parts)
}

pub(super) fn of_cause(key: &CauseKey) -> CauseId {
    let [kind, suspect_version, reference_version] = match &key.era {
        Era::Undated { kind, versions } => [kind_word(*kind), &versions[0], &versions[1]],
        Era::Since(release) => ["since", release, ""],
        Era::Always => ["always", "", ""],
    };
    let reason = match &key.reason {
        Reason::Culprit(name) => format!("culprit {}", name.parts().join("+")),
        Reason::Signature(signature) => format!("signature {signature}"),
    };

    CauseId::of([
        verdict_word(key.verdict),
        kind,
        key.family.name,
        &key.target,
        suspect_version,
        reference_version,
        &reason,
    ])
}

/// The threshold is no part of it.
pub(super) fn of_comparison(comparison: &Comparison) -> ComparisonId {
    let mut parts = vec![
        kind_word(comparison.kind).to_owned(),
        comparison.language.name().to_owned(),
    ];
    parts.extend(comparison.builds().map(build_words));
    ComparisonId::of(parts)
}

/// The signature of a hang, and so part of its cause's id. A limit grows with the source, so the
/// signature leaves its figure out.
pub fn signature_of_hang(limit: Limit) -> &'static str {
    match limit {
        Limit::Cpu => "out of time",
        Limit::Memory => "out of memory",
        Limit::Idle => "stalled",
        Limit::Output => "endless output",
    }
}

fn build_words(build: &Build) -> String {
    build.words().join("\0")
}

fn measure_words(measure: &Measure) -> String {
    let mut words = String::new();
    for &class in &measure.classes {
        words += class_word(class);
        words += " ";
    }

    words += measure.function.as_deref().unwrap_or_default();
    for function in &measure.together_with {
        words += " ";
        words += function;
    }
    words
}

fn kind_word(kind: Kind) -> &'static str {
    match kind {
        Kind::Version => "version",
        Kind::Pipeline => "pipeline",
        Kind::DeadCode => "dead-code",
        Kind::Cross => "cross",
    }
}

fn verdict_word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Crash => "crash",
        Verdict::Hang => "hang",
        Verdict::WrongCode => "wrong-code",
        Verdict::Size => "size",
        Verdict::None => "none",
    }
}

fn class_word(class: Class) -> &'static str {
    match class {
        Class::Code => "code",
        Class::Rodata => "rodata",
        Class::Data => "data",
        Class::Bss => "bss",
        Class::Unwind => "unwind",
        Class::Other => "other",
    }
}

fn digest<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        let bytes = part.as_ref();
        // The length keeps ["ab", "c"] apart from ["a", "bc"].
        hasher.update(&(bytes.len() as u64).to_le_bytes());
        hasher.update(bytes);
    }
    hasher.finalize().to_hex()[..HEX_DIGITS].to_owned()
}
