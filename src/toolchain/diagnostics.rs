//! Reads what compilers of any family print.

use std::sync::LazyLock;

use regex::Regex;

const LONGEST_MESSAGE: usize = 300;
const LONGEST_TITLE: usize = 100;

pub fn first_error(output: &str) -> String {
    let error = output.lines().find(|line| line.contains("error:") || line.contains("Error:"));
    let line = error.or_else(|| output.lines().find(|line| !line.trim().is_empty()));
    line.unwrap_or("the compiler failed and printed nothing").trim().chars().take(LONGEST_MESSAGE).collect()
}

/// `source` is needed because a compiler echoes it.
pub(super) fn says_disk_is_full(output: &str, source: &str) -> bool {
    ["No space left on device", "Disk quota exceeded"]
        .iter()
        .any(|words| output.contains(words) && !source.contains(words))
}

pub(super) fn signal_title(signal: i32) -> String {
    format!("killed by {}", signal_hook::low_level::signal_name(signal).unwrap_or("a signal"))
}

/// A crash's title without what differs from one program, or one run, to the next.
pub(super) fn normalise(title: &str) -> String {
    static NOISE: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [(r",? at \S+:\d+", ""), (r"\b0x[0-9a-fA-F]+\b", "N"), (r"\b\d+\b", "N"), (r"\s+", " ")]
            .map(|(pattern, with)| (Regex::new(pattern).expect("a fixed pattern"), with))
    });
    let plain =
        NOISE.iter().fold(title.to_owned(), |title, (noise, with)| noise.replace_all(&title, *with).into_owned());
    plain.trim().chars().take(LONGEST_TITLE).collect()
}

/// The start of a long output, and of the rest the first warning of each sort, since validity turns on those.
pub fn abridge(mut output: String, kept: usize) -> String {
    let rest = output.split_off(output.floor_char_boundary(kept));
    let cut = output.rfind('\n').map_or(0, |at| at + 1);
    let (rest, mut seen) = (format!("{}{rest}", &output[cut..]), std::collections::HashSet::new());
    if cut + rest.len() > kept {
        let firsts = rest.lines().filter(|line| {
            line.len() < 1000 && super::family::warnings_in(line).first().is_some_and(|&sort| seen.insert(sort))
        });
        output.extend(firsts.take(50).flat_map(|line| ["\n", line]));
    }
    output
}
