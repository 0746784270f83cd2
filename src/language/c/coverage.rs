//! Instruments a program, so that a run tells which of its statements it reaches.

use std::ops::Range;

use tree_sitter::Node;

use super::{Source, children, fields};
use crate::language::patch::edited;

/// What a run prints to standard error, with a number, the first time that it reaches a statement.
pub const MARK: &str = "bh-reached ";

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Gives the source with a probe before each statement, and the range of each of those statements
/// by the number of its probe. `if (a) b();` becomes `bh_reach(0); if (a) { bh_reach(1); b(); }`.
pub fn instrument(source: &Source) -> (Vec<u8>, Vec<Range<usize>>) {
    let mut probed = Vec::new();
    let mut probes = Vec::new();
    let mut closing_braces = Vec::new();

    for parent in source.nodes() {
        for statement in statements_of(parent) {
            if !takes_probe(statement) {
                continue;
            }
            let Range { start, end } = statement.byte_range();
            let probe = format!("bh_reach({}); ", probed.len());
            probed.push(start..end);

            if matches!(parent.kind(), "compound_statement" | "case_statement") {
                probes.push((start..start, probe));
            } else {
                probes.push((start..start, format!("{{ {probe}")));
                closing_braces.push((end..end, " }".to_owned()));
            }
        }
    }

    // Where one statement ends and the next starts, the brace must come before the probe.
    let patched = edited(source.bytes, closing_braces.into_iter().chain(probes));

    // A byte order mark is legal only at the start of a file.
    let mut instrumented = probe_function(probed.len()).into_bytes();
    instrumented.extend_from_slice(patched.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&patched));
    (instrumented, probed)
}

/// The children of `parent` that stand where a statement can.
fn statements_of(parent: Node<'_>) -> Vec<Node<'_>> {
    match parent.kind() {
        "compound_statement" | "case_statement" | "else_clause" | "labeled_statement" => {
            children(parent)
        }
        "if_statement" => fields(parent, "consequence"),
        "for_statement" | "while_statement" | "do_statement" => fields(parent, "body"),
        _ => Vec::new(),
    }
}

/// A jump may land on a label without passing a probe before it. So the probes go within cases,
/// labelled statements and blocks.
fn takes_probe(node: Node) -> bool {
    match node.kind() {
        "case_statement" | "labeled_statement" | "compound_statement" => false,
        kind => kind.ends_with("_statement"),
    }
}

/// The definition of `bh_reach`, which prints each number once.
fn probe_function(probe_count: usize) -> String {
    // C has no empty arrays.
    let length = probe_count + 1;
    format!(
        "int bh_print(int, const char *, ...) __asm__(\"dprintf\");\n\
         static void bh_reach(int at) {{ static char seen[{length}]; \
         if (!seen[at]) seen[at] = 1, bh_print(2, \"\\n{MARK}%d\\n\", at); }}\n"
    )
}
