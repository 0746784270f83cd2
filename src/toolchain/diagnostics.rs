//! Reads the messages that compilers of any family print.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use signal_hook::low_level::signal_name;

use super::family::capture;

/// The most characters of an error, and of a crash's title.
const LONGEST_MESSAGE: usize = 300;
const LONGEST_TITLE: usize = 100;

/// With this many different messages, a compiler is not just repeating itself.
const MANY_MESSAGES: usize = 4;

/// How many warnings are kept from the end of a long output, and the bytes that each stays below.
const MOST_LATE_WARNINGS: usize = 50;
const LONG_WARNING: usize = 1000;

/// The line that best says why a compile failed.
pub fn first_error(output: &str) -> String {
    let line = output
        .lines()
        .find(|line| is_error(line))
        .or_else(|| output.lines().find(|line| !line.trim().is_empty()))
        .unwrap_or("the compiler failed and printed nothing");
    line.trim().chars().take(LONGEST_MESSAGE).collect()
}

fn is_error(line: &str) -> bool {
    // rustc writes `error[E0425]:`. A linker's own words come before the driver's
    // `error: ld returned 1`, and say more.
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\berror(\[\w+\])?:|undefined reference to|multiple definition of")
            .expect("a fixed pattern")
    });
    // A quoted line of the source, or a warning that quotes it, may have the word `error` too.
    static QUOTE_OR_WARNING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*\d*\s+\| |^\d+ *\| |^([^:]*:(\d+:)* )?(warning|note):")
            .expect("a fixed pattern")
    });

    ERROR.is_match(line) && !QUOTE_OR_WARNING.is_match(line)
}

/// Whether a compiler ran out of disk. It echoes `source`, so words from there don't count.
pub(super) fn says_disk_is_full(output: &str, source: &str) -> bool {
    ["No space left on device", "Disk quota exceeded"]
        .iter()
        .any(|words| output.contains(words) && !source.contains(words))
}

/// Whether a flood of output is about many places in the source. A compiler that is stuck repeats
/// one message instead.
pub(super) fn has_many_messages(output: &str) -> bool {
    const SIGNS: [&str; 3] = ["warning:", "error:", "error["];

    let distinct_messages: HashSet<&str> = output
        .lines()
        .filter(|line| SIGNS.iter().any(|sign| line.contains(sign)))
        .collect();
    distinct_messages.len() >= MANY_MESSAGES
}

/// The names of the warnings that a compiler printed, such as `uninitialized`.
pub(super) fn warnings_in(output: &str) -> BTreeSet<&str> {
    output.lines().filter_map(warning_name).collect()
}

fn warning_name(line: &str) -> Option<&str> {
    capture!(r"warning: .* \[-W([\w+-]+)=?\]$", line)
}

/// The title of a crash of which nothing is known but its signal.
pub(super) fn signal_title(signal: i32) -> String {
    format!("killed by {}", signal_name(signal).unwrap_or("a signal"))
}

/// A crash's title without what differs from one program, or one run, to the next.
pub(super) fn normalise(title: &str) -> String {
    static REPLACEMENTS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        let replacements = [
            (r",? at \S+:\d+", ""),
            (r"\b0x[0-9a-fA-F]+\b", "N"),
            (r"\b\d+\b", "N"),
            (r"\s+", " "),
        ];
        replacements.map(|(noise, with)| (Regex::new(noise).expect("a fixed pattern"), with))
    });

    let mut title = title.to_owned();
    for (noise, replacement) in REPLACEMENTS.iter() {
        title = noise.replace_all(&title, *replacement).into_owned();
    }
    title.trim().chars().take(LONGEST_TITLE).collect()
}

/// Cuts a long output down to its first `kept` bytes. The first warning of each name in the rest
/// is kept too, since a program's validity depends on which warnings it has.
pub fn abridge(output: String, kept: usize) -> String {
    if output.len() <= kept {
        return output;
    }

    let mut abridged = output[..output.floor_char_boundary(kept)].to_owned();
    // The line that was cut short may be a warning, so the search starts with it.
    let cut_line_start = abridged.rfind('\n').map_or(0, |newline| newline + 1);

    let mut seen = HashSet::new();
    for line in output[cut_line_start..].lines() {
        if line.len() < LONG_WARNING
            && let Some(name) = warning_name(line)
            && seen.insert(name)
        {
            abridged.push('\n');
            abridged.push_str(line);
        }
        if seen.len() == MOST_LATE_WARNINGS {
            break;
        }
    }
    abridged
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::domain::{Class, Compiler};
    use crate::size::{self, go_listing};
    use crate::toolchain::family;

    /// Pieces of what the compilers print, in any order.
    const OUTPUT: &str = "(internal compiler error: |fatal error: error in backend: |\
        Cannot select: |Stack dump:|Assertion `|' failed|UNREACHABLE executed|during RTL pass: |\
        Running pass '|thread 'rustc' panicked at |panic: |#0 0x1f |clang version |go version go|\
        rustc |Free Software Foundation|Target: |warning: | \\[-Wall\\]|error:|, at x\\.cc:12|\
        1\\.2\\.3|4\\.\t|main\\.f STEXT size=|\t0x0000 |\\(f\\.go:2\\)\t|  -fx \\[enabled\\]|  \
        --param=max-y=|<1,2>|  --z = |99999999999999999999|\\*\\*\\* IR Dump After |\n|\n|\
        [ -~é漢\t\r]){0,40}";

    #[test]
    fn the_first_real_error_is_named() {
        let cases = [
            (
                "error[E0425]: cannot find value `y`\n --> f.rs:1:2\n\
                 error: aborting due to 1 previous error\n",
                "error[E0425]",
            ),
            (
                "f.c:1:2: warning: x\n    1 | puts(\"error: no\");\nf.c:3:1: error: expected ';'\n",
                "f.c:3:1: error",
            ),
            (
                "ld: f.o: in function `f':\nf.c:(.text+0x1): undefined reference to `g'\n\
                 collect2: error: ld returned 1\n",
                "f.c:(.text",
            ),
        ];
        for (output, start) in cases {
            assert!(first_error(output).starts_with(start), "{output}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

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

            let abridged = abridge(output.clone(), kept);
            prop_assert!(warnings_in(&abridged).is_superset(&warnings_in(&output)));
        }

        #[test]
        fn any_listing_gives_toggles_that_are_options_and_sizes_that_add_up(output in OUTPUT) {
            let sizes = size::measure(&go_listing::artifact(&output)).unwrap();
            prop_assert!(sizes.functions.values().all(|&bytes| bytes <= sizes.class(Class::Code)));

            // Listing toggles compiles its patterns each time, so only some cases do it.
            if output.len().is_multiple_of(100) {
                for family in [family::gcc::FAMILY, family::clang::FAMILY] {
                    let compiler = Compiler { family, version: None, target: None };
                    let driver = family::driver(family);
                    let toggles = driver.toggles(&compiler, &|_| Ok(output.clone())).unwrap();

                    let mut flags = toggles.iter().flat_map(|toggle| &toggle.flags);
                    prop_assert!(flags.all(|flag| flag.starts_with('-')));
                }
            }
        }
    }
}
