//! Titles for the crashes of clang, and of LLVM within other compilers.

use crate::toolchain::family::capture;

/// Frames that are on the stack of every crash.
const PLUMBING: [&str; 9] = [
    "llvm::sys::",
    "SignalHandler",
    "CrashRecovery",
    "__",
    "raise",
    "abort",
    "pthread_kill",
    "gsignal",
    "llvm_unreachable",
];

pub fn crash_title(output: &str) -> Option<String> {
    if let Some(node) = capture!(
        r"(?m)^fatal error: error in backend: Cannot select: .*? = ([\w:]+)",
        output
    ) {
        return Some(format!("Cannot select {node}"));
    }
    if let Some(what) = capture!(
        r"(?m)^(?:fatal error: error in backend|LLVM ERROR): (.*)",
        output
    ) {
        return Some(what.to_owned());
    }
    capture!(
        r"(?m)^(Stack dump:|PLEASE submit a bug report|\S+: error: clang frontend command failed)",
        output
    )?;
    let assertion =
        capture!(r"Assertion [`'](.*)' failed", output).map(|claim| format!("Assertion {claim}"));
    let unreachable = || {
        capture!(r"(?m)^(.*)\nUNREACHABLE executed", output)
            .map(|what| format!("UNREACHABLE {what}"))
    };
    let frame = || {
        let mut named = output.lines().filter_map(|line| {
            capture!(
                r"^\s*#?\d+ +(?:\S+ +)?0x[0-9a-f]+ ((?:\(anonymous namespace\))?[^(\s][^(]*)",
                line
            )
        });
        named
            .find(|name| !PLUMBING.iter().any(|plumbing| name.contains(plumbing)))
            .map(|name| format!("in {name}"))
    };
    let pass = || crashed_pass(output).map(|pass| format!("in pass {pass}"));
    assertion
        .or_else(unreachable)
        .or_else(frame)
        .or_else(pass)
        .or_else(|| Some("crashed with no trace".to_owned()))
}

pub fn crashed_pass(output: &str) -> Option<String> {
    let innermost = output
        .lines()
        .rev()
        .find_map(|line| capture!(r#"^\d+\.\s+Running pass ['"]([^'"<]+)"#, line));
    innermost.map(String::from)
}
