//! Which statements of a program run.

use std::ops::Range;

use super::{Source, children, fields};
use crate::language::Patch;

/// What a run prints to standard error, with a number, the first time that it reaches a statement.
pub const MARK: &str = "bh-reached ";

/// The source with a probe before each statement that control may or may not reach, and where those statements are.
pub fn instrument(source: &Source) -> (Vec<u8>, Vec<Range<usize>>) {
    let (mut edits, mut probed) = (Vec::new(), Vec::new());
    for node in source.nodes() {
        let (statements, needs_braces) = match node.kind() {
            "compound_statement" | "case_statement" => (children(node), false),
            "else_clause" | "labeled_statement" => (children(node), true),
            "if_statement" => (fields(node, "consequence"), true),
            "for_statement" | "while_statement" | "do_statement" => (fields(node, "body"), true),
            _ => continue,
        };
        // A jump may land on a label without passing what is before it.
        let is_plain = |kind: &str| {
            kind.ends_with("_statement")
                && !["case", "labeled", "compound"]
                    .iter()
                    .any(|start| kind.starts_with(start))
        };
        for statement in statements
            .into_iter()
            .filter(|statement| is_plain(statement.kind()))
        {
            let (start, end) = (statement.start_byte(), statement.end_byte());
            edits.push((
                start..start,
                format!(
                    "{}bh_reach({}); ",
                    if needs_braces { "{ " } else { "" },
                    probed.len()
                ),
            ));
            edits.extend(needs_braces.then(|| (end..end, " }".to_owned())));
            probed.push(start..end);
        }
    }
    // Where one statement ends and the next starts, the brace comes first.
    edits.sort_by_key(|(_, text)| text != " }");
    let probe = format!(
        "int bh_print(int, const char *, ...) __asm__(\"dprintf\");\nstatic void bh_reach(int at) {{ static char seen[{}]; \
         if (!seen[at]) seen[at] = 1, bh_print(2, \"\\n{MARK}%d\\n\", at); }}\n",
        probed.len() + 1
    );
    let patched = Patch::new("", edits).apply(source.bytes);
    (
        [
            probe.as_bytes(),
            patched
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&patched),
        ]
        .concat(),
        probed,
    )
}
