//! Gives titles to the crashes of clang, and of LLVM within other compilers.

use crate::toolchain::family::capture;

/// Parts of the names of frames that are on the stack of every crash.
const COMMON_FRAMES: [&str; 9] = [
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

/// The most exact title that `output` allows, or `None` if it shows no crash.
pub fn crash_title(output: &str) -> Option<String> {
    if let Some(title) = back_end_error(output) {
        return Some(title);
    }
    if !has_crash_report(output) {
        return None;
    }

    let title = if let Some(claim) = capture!(r"Assertion [`'](.*)' failed", output) {
        format!("Assertion {claim}")
    } else if let Some(message) = capture!(r"(?m)^(.*)\nUNREACHABLE executed", output) {
        format!("UNREACHABLE {message}")
    } else if let Some(function) = crashed_function(output) {
        format!("in {function}")
    } else if let Some(pass) = crashed_pass(output) {
        format!("in pass {pass}")
    } else {
        "crashed with no trace".to_owned()
    };
    Some(title)
}

/// The innermost pass that was running, which a stack dump lists last.
pub fn crashed_pass(output: &str) -> Option<String> {
    output
        .lines()
        .rev()
        .find_map(|line| capture!(r#"^\d+\.\s+Running pass ['"]([^'"<]+)"#, line))
        .map(String::from)
}

fn back_end_error(output: &str) -> Option<String> {
    let unselected_node = capture!(
        r"(?m)^fatal error: error in backend: Cannot select: .*? = ([\w:]+)",
        output
    );
    if let Some(node) = unselected_node {
        return Some(format!("Cannot select {node}"));
    }

    let message = capture!(
        r"(?m)^(?:fatal error: error in backend|LLVM ERROR): (.*)",
        output
    );
    message.map(String::from)
}

fn has_crash_report(output: &str) -> bool {
    let heading = capture!(
        r"(?m)^(Stack dump:|PLEASE submit a bug report|\S+: error: clang frontend command failed)",
        output
    );
    heading.is_some()
}

/// The innermost function of the stack trace that is particular to this crash.
fn crashed_function(output: &str) -> Option<&str> {
    let is_common = |function: &str| COMMON_FRAMES.iter().any(|part| function.contains(part));

    output
        .lines()
        .filter_map(function_of_frame)
        .find(|function| !is_common(function))
}

/// The function in a line such as `#4 0x7f1c llvm::GVNPass::run(llvm::Function&)`.
fn function_of_frame(line: &str) -> Option<&str> {
    capture!(
        r"^\s*#?\d+ +(?:\S+ +)?0x[0-9a-f]+ ((?:\(anonymous namespace\))?[^(\s][^(]*)",
        line
    )
}
