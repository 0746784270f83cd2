//! Reads what compilers of any family print.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST_MESSAGE: usize = 300;
const LONGEST_TITLE: usize = 100;
const MANY_MESSAGES: usize = 4;

pub fn first_error(output: &str) -> String {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        // rustc writes `error[E0425]:`. A linker's own words come before the driver's `error: ld returned 1`.
        Regex::new(r"(?i)\berror(\[\w+\])?:|undefined reference to|multiple definition of")
            .expect("a fixed pattern")
    });
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        // A quoted line of the source, or a warning that quotes it, may have the word too.
        Regex::new(r"^\s*\d*\s+\| |^\d+ *\| |^([^:]*:(\d+:)* )?(warning|note):")
            .expect("a fixed pattern")
    });

    let error = output
        .lines()
        .find(|line| ERROR.is_match(line) && !ASIDE.is_match(line));
    let line = error.or_else(|| output.lines().find(|line| !line.trim().is_empty()));
    line.unwrap_or("the compiler failed and printed nothing")
        .trim()
        .chars()
        .take(LONGEST_MESSAGE)
        .collect()
}

/// `source` is needed because a compiler echoes it.
pub(super) fn says_disk_is_full(output: &str, source: &str) -> bool {
    ["No space left on device", "Disk quota exceeded"]
        .iter()
        .any(|words| output.contains(words) && !source.contains(words))
}

/// Whether a flood is the compiler's word on many places in the source. One that is stuck repeats itself.
pub(super) fn has_many_messages(output: &str) -> bool {
    let is_message = |line: &&str| {
        ["warning:", "error:", "error["]
            .iter()
            .any(|word| line.contains(word))
    };
    output
        .lines()
        .filter(is_message)
        .collect::<std::collections::HashSet<_>>()
        .len()
        >= MANY_MESSAGES
}

/// The names of the warnings that a compiler printed, such as `uninitialized`.
pub(super) fn warnings_in(output: &str) -> std::collections::BTreeSet<&str> {
    output
        .lines()
        .filter_map(|line| super::family::capture!(r"warning: .* \[-W([\w+-]+)=?\]$", line))
        .collect()
}

pub(super) fn signal_title(signal: i32) -> String {
    format!(
        "killed by {}",
        signal_hook::low_level::signal_name(signal).unwrap_or("a signal")
    )
}

/// A crash's title without what differs from one program, or one run, to the next.
pub(super) fn normalise(title: &str) -> String {
    static NOISE: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [
            (r",? at \S+:\d+", ""),
            (r"\b0x[0-9a-fA-F]+\b", "N"),
            (r"\b\d+\b", "N"),
            (r"\s+", " "),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).expect("a fixed pattern"), with))
    });
    let plain = NOISE.iter().fold(title.to_owned(), |title, (noise, with)| {
        noise.replace_all(&title, *with).into_owned()
    });
    plain.trim().chars().take(LONGEST_TITLE).collect()
}

/// The start of a long output, and of the rest the first warning of each sort, since validity turns on those.
pub fn abridge(mut output: String, kept: usize) -> String {
    let rest = output.split_off(output.floor_char_boundary(kept));
    let cut = output.rfind('\n').map_or(0, |at| at + 1);
    let (rest, mut seen) = (
        format!("{}{rest}", &output[cut..]),
        std::collections::HashSet::new(),
    );
    if cut + rest.len() > kept {
        let firsts = rest.lines().filter(|line| {
            line.len() < 1000
                && warnings_in(line)
                    .first()
                    .is_some_and(|&sort| seen.insert(sort))
        });
        output.extend(firsts.take(50).flat_map(|line| ["\n", line]));
    }
    output
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    use crate::toolchain::family;

    /// Pieces of what the compilers print, in any order.
    const OUTPUT: &str = "(internal compiler error: |fatal error: error in backend: |Cannot select: |Stack dump:|Assertion `|' failed|\
        UNREACHABLE executed|during RTL pass: |Running pass '|thread 'rustc' panicked at |panic: |#0 0x1f |clang version |go version go|\
        rustc |Free Software Foundation|Target: |warning: | \\[-Wall\\]|error:|, at x\\.cc:12|1\\.2\\.3|4\\.\t|main\\.f STEXT size=|\t0x0000 |\
        \\(f\\.go:2\\)\t|  -fx \\[enabled\\]|  --param=max-y=|<1,2>|  --z = |99999999999999999999|\\*\\*\\* IR Dump After |\n|\n|[ -~é漢\t\r]){0,40}";

    #[test]
    fn the_first_real_error_is_named() {
        let cases = [
            (
                "error[E0425]: cannot find value `y`\n --> f.rs:1:2\nerror: aborting due to 1 previous error\n",
                "error[E0425]",
            ),
            (
                "f.c:1:2: warning: x\n    1 | puts(\"error: no\");\nf.c:3:1: error: expected ';'\n",
                "f.c:3:1: error",
            ),
            (
                "ld: f.o: in function `f':\nf.c:(.text+0x1): undefined reference to `g'\ncollect2: error: ld returned 1\n",
                "f.c:(.text",
            ),
        ];
        for (output, start) in cases {
            assert!(first_error(output).starts_with(start), "{output}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_output_gives_short_single_lines(output in OUTPUT, kept in 0..200_usize) {
            for driver in family::DRIVERS {
                let title = normalise(&driver.crash_title(&output).unwrap_or_default());
                prop_assert!(title.chars().count() <= LONGEST_TITLE && !title.contains('\n'));
            }
            let error = first_error(&output);
            prop_assert!(!error.is_empty() && !error.contains('\n'));
            prop_assert!(family::crashed_pass(&output).is_none_or(|pass| output.contains(&pass)));
            let (found, version) = family::identify(&output);
            prop_assert_eq!(version.is_none(), found == family::OTHER);
            prop_assert!(warnings_in(&abridge(output.clone(), kept)).is_superset(&warnings_in(&output)));
        }

        #[test]
        fn any_listing_gives_toggles_that_are_options_and_sizes_that_add_up(output in OUTPUT) {
            let sizes = crate::size::measure(&crate::size::go_listing::artifact(&output)).unwrap();
            prop_assert!(sizes.functions.values().all(|&bytes| bytes <= sizes.class(crate::domain::Class::Code)));
            // Each call compiles its patterns, so only some cases make one.
            for family in [family::gcc::FAMILY, family::clang::FAMILY].into_iter().filter(|_| output.len().is_multiple_of(100)) {
                let compiler = crate::domain::Compiler { family, version: None, target: None };
                let toggles = family::driver(family).toggles(&compiler, &|_| Ok(output.clone())).unwrap();
                prop_assert!(toggles.iter().flat_map(|toggle| &toggle.flags).all(|flag| flag.starts_with('-')));
            }
        }
    }
}
