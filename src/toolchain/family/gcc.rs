use super::capture;

/// Without these, identical functions of two programs are folded, and inlining stops early in so large a unit.
pub const BATCH_FLAGS: &[&str] = &[
    "-fno-ipa-icf",
    "--param=large-unit-insns=10000000",
    "-fno-diagnostics-show-caret",
];

pub fn version(banner: &str) -> Option<String> {
    let version = capture!(r"^.*?\) (\d+\.\d+(?:\.\d+)?)(?:\s|$)", banner)?;
    banner
        .contains("Free Software Foundation")
        .then(|| version.to_owned())
}

/// An internal error exits 1, like a syntax error, so only the message tells them apart.
pub fn crash_title(output: &str) -> Option<String> {
    let what = capture!(
        r"(?m)^(?:[^\s|:][^|:\n]*(?::\d+)*: )?internal compiler error: (.*)",
        output
    )?;
    Some(match crashed_pass(output) {
        Some(pass) if !what.starts_with("in ") => format!("{what} in pass {pass}"),
        _ => what.to_owned(),
    })
}

pub fn crashed_pass(output: &str) -> Option<String> {
    capture!(r"(?m)^during (?:RTL|GIMPLE|IPA) pass: (\S+)", output).map(String::from)
}
