//! What the words of a build say, before its compiler has been asked anything.

use super::family::{self, DRIVERS, Level};
use crate::domain::Build;

/// Reads and takes out a build's optimisation level, however its family spells that.
pub trait Levels {
    /// The flag of the level that counts, as one word: `-Os`.
    fn level_flag(&self) -> Option<String>;

    /// The same in short: `Os`.
    fn level(&self) -> String;

    /// The compiler with its other flags: no level, and no place for the source or the output.
    fn bare(&self) -> Build;

    /// The bare build, at its level.
    fn bare_at_level(&self) -> Build {
        self.bare().with(self.level_flag().as_slice())
    }
}

impl Levels for Build {
    fn level_flag(&self) -> Option<String> {
        last_level(self).map(|level| level.flag)
    }

    fn level(&self) -> String {
        match last_level(self) {
            Some(level) => level.short,
            None => family::claimant(self).profile().unnamed_level.to_owned(),
        }
    }

    fn bare(&self) -> Build {
        let slots = [Build::SOURCE, Build::OBJECT, Build::IMAGE];

        let mut kept: Vec<String> = Vec::new();
        for word in self.words() {
            if slots.iter().any(|slot| word.contains(slot)) {
                kept.pop_if(|before| before == "-o");
            } else if let Some(level) = level_in(self, word) {
                kept.pop_if(|before| level.follows == Some(before));
            } else if word != "-c" {
                kept.push(word.clone());
            }
        }
        self.derive(kept)
    }
}

fn last_level(build: &Build) -> Option<Level> {
    build
        .argv()
        .iter()
        .rev()
        .find_map(|word| level_in(build, word))
}

/// A wrapper hides its family, so every driver is asked.
fn level_in(build: &Build, word: &str) -> Option<Level> {
    DRIVERS
        .iter()
        .find_map(|driver| driver.level_in(build, word))
}

/// The words of a build that decide which compiler it is, and for which target. Builds that differ
/// only in a toggle have one identity, and so share one probe.
pub(super) fn identity(build: &Build) -> Build {
    let bare = build.bare();

    // An option before the last plain word may be a wrapper's, and could mean anything.
    let last_plain = bare.words().iter().rposition(|word| !word.starts_with('-'));
    let (head, options) = bare.words().split_at(last_plain.map_or(0, |at| at + 1));

    let mut kept = head.to_vec();
    let mut options = options.iter();
    while let Some(option) = options.next() {
        if !is_tuning(option) {
            kept.push(option.clone());
        } else if super::options::takes_next_word(option) {
            options.next();
        }
    }
    build.derive(kept)
}

fn is_tuning(option: &str) -> bool {
    let mut starts = family::profiles().flat_map(|profile| profile.tuning_options);
    starts.any(|start| option.starts_with(start))
}

/// The name of the option that `flags` set, whichever way they set it: `tree-ch` for
/// `-fno-tree-ch`, and `gvn-hoist` for `-mllvm -enable-gvn-hoist=false`.
pub fn option_name(flags: &str) -> String {
    let prefixes = family::profiles().flat_map(|profile| profile.option_prefixes);
    let without_prefix = prefixes.filter_map(|prefix| flags.strip_prefix(prefix));
    let Some(option) = without_prefix.min_by_key(|rest| rest.len()) else {
        return flags.to_owned();
    };

    let option = option.trim_start_matches('-');
    // An option that disables any pass is named by its value.
    let ways = [
        "no-",
        "enable-",
        "disable-",
        "opt-disable=",
        "sil-disable-pass=",
    ];
    let option = ways
        .iter()
        .find_map(|way| option.strip_prefix(way))
        .unwrap_or(option);

    option.split(['=', ' ']).next().unwrap_or(option).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_level_counts_in_any_family() {
        let cases = [
            ("A=1 B='x y' '/opt/my cc/gcc' -DC=2 -O2 -Os", "Os"),
            ("gcc", "O0"),
            ("rustc -C opt-level=z", "Oz"),
            ("go -N", "N"),
            ("go", "opt"),
            ("gcc -N", "O0"),
        ];

        for (build, level) in cases {
            assert_eq!(Build::parse(build).unwrap().level(), level, "{build}");
        }
    }

    #[test]
    fn a_bare_build_keeps_only_target_flags() {
        let cases = [
            ("gcc -m32 -Os -c {src} -o {obj}", "gcc -m32"),
            ("gcc -Os -o {image} -static", "gcc -static"),
            (
                "rustc -C opt-level=s -C panic=abort",
                "rustc -C panic=abort",
            ),
        ];

        for (build, bare) in cases {
            assert_eq!(Build::parse(build).unwrap().bare().text(), bare);
        }
    }

    #[test]
    fn a_toggle_leaves_a_compiler_who_it_is() {
        let cases = [
            (
                "X=1 gcc -m32 -Os -fno-tree-ch --param=a=1 -Wall",
                "X=1 gcc -m32",
            ),
            (
                "clang -target arm -Oz -mllvm -x=1 -mcpu=m4",
                "clang -target arm -mcpu=m4",
            ),
            ("wrap -f cc -fno-inline", "wrap -f cc"),
        ];
        for (build, expected) in cases {
            assert_eq!(identity(&Build::parse(build).unwrap()).text(), expected);
        }
    }

    #[test]
    fn an_option_has_one_name_whichever_way_it_is_set() {
        let cases = [
            ("-fno-tree-ch", "tree-ch"),
            ("-mllvm -enable-gvn-hoist=false", "gvn-hoist"),
            ("-mllvm -machine-sink-split", "machine-sink-split"),
            ("--param=max-unroll-times=4", "max-unroll-times"),
            ("-DNDEBUG", "-DNDEBUG"),
            ("-mno-push-args", "push-args"),
            ("-mllvm -opt-disable=licm", "licm"),
        ];
        for (flags, name) in cases {
            assert_eq!(option_name(flags), name);
        }
    }
}
