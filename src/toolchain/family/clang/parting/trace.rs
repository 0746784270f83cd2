//! Reads what LLVM prints under `-print-changed` as a list of changes to the code.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// One run of a pass that changed the code.
pub struct Change {
    /// The pass and what it ran on, such as `GVNPass on f`.
    pub pass: String,
    /// How many passes ran before it.
    pub place: usize,
    pub before: String,
    pub after: String,
    /// Whether it is the step from IR to machine code, of which a diff says nothing.
    is_selection: bool,
}

impl Change {
    /// By how many lines the code grew or shrank. `None` for instruction selection.
    pub fn line_difference(&self) -> Option<usize> {
        if self.is_selection {
            return None;
        }
        let lines_before = self.before.lines().count();
        let lines_after = self.after.lines().count();
        Some(lines_before.abs_diff(lines_after))
    }
}

/// The changes in a trace, in the order in which they were made.
pub fn changes(trace: &str) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut before = String::new();
    let mut has_seen_machine_code = false;
    let mut undumped_pass = None;

    for (place, (heading, body)) in sections(trace).enumerate() {
        // A pass that deletes its loop gets no dump, so its work shows in the next one.
        undumped_pass = undumped_pass.or(invalidated_pass(heading));

        let after = code_in(body);
        if after.is_empty() {
            continue;
        }

        let is_machine_code = body.contains("# Machine code for");
        let is_selection = is_machine_code && !has_seen_machine_code;
        has_seen_machine_code |= is_machine_code;

        let pass = undumped_pass.take().or(heading.strip_prefix("Dump After "));
        if let Some(pass) = pass
            && without_metadata(&before) != without_metadata(&after)
        {
            changes.push(Change {
                pass: pass.to_owned(),
                place,
                before,
                after: after.clone(),
                is_selection,
            });
        }
        before = after;
    }
    changes
}

/// Code without the numbers of its attributes and metadata, which differ even between builds that
/// do the same.
pub fn without_metadata(code: &str) -> Cow<'_, str> {
    static METADATA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" #\d+|,? ![\w.]+ !\d+").expect("a fixed pattern"));
    METADATA.replace_all(code, "")
}

/// Each heading such as `*** IR Dump After GVNPass on f ***`, with the text below it.
fn sections(trace: &str) -> impl Iterator<Item = (&str, &str)> {
    trace
        .split("*** IR ")
        .skip(1)
        .filter_map(|section| section.split_once(" ***"))
}

/// The pass in a heading such as `Pass LoopDeletionPass invalidated`, unless it only runs others.
fn invalidated_pass(heading: &str) -> Option<&str> {
    let pass = heading
        .strip_prefix("Pass ")?
        .strip_suffix(" invalidated")?;
    (!pass.starts_with("PassManager")).then_some(pass)
}

/// The lines of a dump that are functions, variables and the labels of blocks.
fn code_in(dump: &str) -> String {
    const STARTS: [&str; 4] = ["  ", "define ", "}", "@"];

    let is_code = |line: &&str| {
        STARTS.iter().any(|start| line.starts_with(start)) || line.contains("; preds")
    };
    let lines: Vec<&str> = dump.lines().filter(is_code).collect();
    lines.join("\n")
}
