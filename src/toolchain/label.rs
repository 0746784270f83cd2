//! Short names for what is compared. They are for people, and nothing is decided by them.

use super::{Levels, launcher, options};
use crate::domain::{Build, Comparison, Finding, Judgement, Kind};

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

/// What a finding's row says of its builds: `gcc 14 regression`, or else [`builds`].
pub fn row(finding: &Finding) -> String {
    let judgement = &finding.judgement;
    let family = judgement.blamed().compiler.family;

    match finding
        .history
        .as_ref()
        .and_then(|history| history.regression(family))
    {
        Some(regression) => with_target(judgement, regression),
        None => builds(judgement),
    }
}

/// Who is compared with whom: `gcc 12>11`, or `arm clang 22 Oz>O2`.
pub fn builds(judgement: &Judgement) -> String {
    with_target(judgement, builds_without_target(judgement))
}

fn with_target(judgement: &Judgement, label: String) -> String {
    let compiler = &judgement.suspect.compiler;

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
        Kind::Pipeline if level != reference.build.level() => {
            format!("{name} {level}>{}", reference.build.level())
        }
        Kind::Pipeline => format!("{name} {level} {}", difference(judgement)),
        Kind::Version if new.version == old.version => {
            format!("{name} {level} {}", difference(judgement))
        }
        Kind::Version if new.major() != old.major() => format!("{name}>{}", old.major()),
        Kind::Version => format!("{} {}>{}", new.family, new.version(), old.version()),
        Kind::Cross => format!("{name}>{}", reference.name()),
        Kind::DeadCode => format!("{name} {level}"),
    }
}

/// The flags that tell two builds of one version and level apart, such as `with -fno-inline`.
fn difference(judgement: &Judgement) -> String {
    match own_flags(judgement) {
        (added, dropped) if added.is_empty() && dropped.is_empty() => "new>old".to_owned(),
        (added, dropped) if dropped.is_empty() => format!("with {added}"),
        (added, dropped) if added.is_empty() => format!("without {dropped}"),
        (added, dropped) => format!("{added}>{dropped}"),
    }
}

/// The flags that only the suspect has, and those that only the reference has.
pub fn own_flags(judgement: &Judgement) -> (String, String) {
    let [suspect, reference] = judgement.sides().map(|side| flags(&side.build));
    let only_in = |ours: &[String], theirs: &[String]| {
        let own: Vec<&str> = (ours.iter())
            .filter(|flag| !theirs.contains(flag))
            .map(String::as_str)
            .collect();
        own.join(" ")
    };

    (only_in(&suspect, &reference), only_in(&reference, &suspect))
}

/// A build's settings and options, without its compiler and its level.
fn flags(build: &Build) -> Vec<String> {
    let bare = build.bare();
    let compiler_place = launcher::compiler_place(&bare);
    let mut flags = bare.words()[..bare.env().count()].to_vec();

    let mut words = bare.words().iter().skip(compiler_place + 1);
    while let Some(word) = words.next() {
        match options::takes_next_word(word)
            .then(|| words.next())
            .flatten()
        {
            Some(value) => flags.push(format!("{word} {value}")),
            None => flags.push(word.clone()),
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples;

    #[test]
    fn builds_of_one_level_are_told_apart_by_their_flags() {
        let cases = [
            ("gcc -Os", "gcc -O2", "Os>O2"),
            (
                "gcc -Oz -mllvm -a -mllvm -b",
                "gcc -Oz -mllvm -a",
                "Oz with -mllvm -b",
            ),
            ("gcc -Os", "gcc -fno-inline -Os", "Os without -fno-inline"),
            (
                "gcc -Os -march=a",
                "gcc -Os -march=b",
                "Os -march=a>-march=b",
            ),
            ("new/gcc -Os", "old/gcc -Os", "Os new>old"),
        ];

        for (suspect, reference, expected) in cases {
            let comparison = samples::comparison(Kind::Pipeline, suspect, reference);
            let judgement = samples::finding(&comparison, "").judgement;
            assert_eq!(
                builds_without_target(&judgement),
                format!("gcc 12 {expected}")
            );
        }
    }
}
