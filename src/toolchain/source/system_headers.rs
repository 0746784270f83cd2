//! Folds the system's headers in a preprocessor's output back into their `#include` lines.

use std::collections::HashSet;

/// Of the output of `-E -dI`, the lines that came from no system header, and the `#include`s that
/// led to one.
pub fn fold(expanded: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut open_files = Vec::new();
    let mut latest_include = None;
    let mut written_includes = HashSet::new();

    for line in expanded.split_inclusive(|&byte| byte == b'\n') {
        let is_in_user_code = !open_files.contains(&Header::System);

        match Line::of(line) {
            Line::Include => latest_include = Some(line),
            Line::Enter(header) => {
                if let Some(include) = latest_include.take()
                    && header == Header::System
                    && is_in_user_code
                    && written_includes.insert(include)
                {
                    text.extend_from_slice(without_comment(include));
                    text.push(b'\n');
                }
                open_files.push(header);
            }
            Line::Leave => {
                open_files.pop();
            }
            Line::Code if is_in_user_code => text.extend_from_slice(line),
            Line::Code | Line::Filler => {}
        }
    }
    text
}

#[derive(Clone, Copy, PartialEq)]
enum Header {
    User,
    System,
}

/// What a line of the preprocessor's output is.
enum Line {
    Include,
    /// The line marker at the start of an included file.
    Enter(Header),
    /// The line marker after the end of an included file.
    Leave,
    /// An empty line, or a marker that only sets the line's number.
    Filler,
    Code,
}

impl Line {
    fn of(line: &[u8]) -> Self {
        let is_marker = line.starts_with(b"# ") && line.get(2).is_some_and(u8::is_ascii_digit);
        if is_marker {
            Self::of_marker(line)
        } else if line.starts_with(b"#include") {
            Self::Include
        } else if line.trim_ascii().is_empty() {
            Self::Filler
        } else {
            Self::Code
        }
    }

    /// Reads a marker such as `# 1 "/usr/include/stdio.h" 1 3`, which ends in its flags.
    fn of_marker(marker: &[u8]) -> Self {
        const ENTERS_FILE: u8 = b'1';
        const LEAVES_FILE: u8 = b'2';
        const IS_SYSTEM_HEADER: u8 = b'3';

        let flags = marker
            .rsplit(|&byte| byte == b'"')
            .next()
            .unwrap_or_default();
        let header = if flags.contains(&IS_SYSTEM_HEADER) {
            Header::System
        } else {
            Header::User
        };

        if flags.contains(&ENTERS_FILE) {
            Self::Enter(header)
        } else if flags.contains(&LEAVES_FILE) {
            Self::Leave
        } else {
            Self::Filler
        }
    }
}

/// An `#include` without its line ending, and without the comment that clang adds.
fn without_comment(include: &[u8]) -> &[u8] {
    match include.windows(3).position(|bytes| bytes == b" /*") {
        Some(comment_start) => &include[..comment_start],
        None => include.trim_ascii_end(),
    }
}
