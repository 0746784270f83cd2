//! Short names for what is compared. They are for people, and nothing is decided by them.

use super::Levels;
use crate::domain::{Build, Comparison, Judgement, Kind};

/// `gcc -Os against -O2, -O1`
pub fn comparison(comparison: &Comparison) -> String {
    let suspect = &comparison.suspect;
    if comparison.kind == Kind::DeadCode {
        return format!("{suspect} against the parent");
    }

    let bare_suspect = suspect.bare();
    let name = |reference: &Build| {
        let differs_only_in_level = reference.bare() == bare_suspect;
        let level = reference.level_flag().filter(|_| differs_only_in_level);
        level.unwrap_or_else(|| reference.to_string())
    };
    let references: Vec<String> = comparison.references.iter().map(name).collect();
    format!("{suspect} against {}", references.join(", "))
}

/// Who is compared with whom: `gcc 12>11`, or `arm clang 22 Oz>O2`.
pub fn builds(judgement: &Judgement) -> String {
    let compiler = &judgement.suspect.compiler;
    let label = builds_without_target(judgement);

    if compiler.is_native() || compiler.target.is_none() {
        label
    } else {
        format!("{} {label}", compiler.arch())
    }
}

fn builds_without_target(judgement: &Judgement) -> String {
    if let Some(failed) = judgement.failed() {
        return format!("{} {}", failed.name(), failed.build.level());
    }

    let [suspect, reference] = judgement.sides();
    let name = suspect.name();
    let level = suspect.build.level();
    let new = &suspect.compiler;
    let old = &reference.compiler;

    match judgement.comparison.kind {
        Kind::Pipeline => format!("{name} {level}>{}", reference.build.level()),
        Kind::Version if new.version == old.version => format!("{name} {level} new>old"),
        Kind::Version if new.major() != old.major() => format!("{name}>{}", old.major()),
        Kind::Version => format!("{} {}>{}", new.family, new.version(), old.version()),
        Kind::Cross => format!("{name}>{}", reference.name()),
        Kind::DeadCode => format!("{name} {level}"),
    }
}
