//! Shows a program with dead code as one listing, in which a comment says what never runs.

use similar::{ChangeTag, TextDiff};

use crate::domain::Program;

const START: &str = "// From here on, the code has no effect and should be removed.";
const END: &str = "// End of the dead code.";
const ONE_LINE: &str = "// dead code";

/// `None` unless the program is its parent with some whole lines more.
///
/// The declarations that only the dead code needs are left unmarked, as a person would leave them.
pub fn marked(program: &Program, parent: &Program) -> Option<String> {
    let (old, new) = (parent.text(), program.text());
    let has_words = |line: &&str| !line.trim().is_empty();
    let old: Vec<&str> = old.lines().filter(has_words).map(str::trim).collect();

    let lines: Vec<&str> = new.lines().filter(has_words).collect();
    let new: Vec<&str> = lines.iter().map(|line| line.trim()).collect();

    let diff = TextDiff::from_slices(&old, &new);
    let mut tagged = Vec::new();
    for change in diff.iter_all_changes() {
        let line = lines[change.new_index()?];
        tagged.push((
            line,
            change.tag() == ChangeTag::Insert && line.starts_with([' ', '\t']),
        ));
    }
    if !tagged.iter().any(|&(_, is_dead)| is_dead) {
        return None;
    }

    let mut listing = String::new();
    for stretch in tagged.chunk_by(|a, b| a.1 == b.1) {
        let (first, is_dead) = stretch[0];
        let indent = &first[..first.len() - first.trim_start().len()];
        let code: String = stretch
            .iter()
            .map(|(line, _)| format!("{line}\n"))
            .collect();

        listing += &match stretch {
            _ if !is_dead => code,
            [_] => format!("{first} {ONE_LINE}\n"),
            _ => format!("{indent}{START}\n{code}{indent}{END}\n"),
        };
    }
    Some(listing)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Language, Origin};

    fn listing(parent: &str, program: &str) -> Option<String> {
        let [parent, program] =
            [parent, program].map(|text| Program::single(Language::C, text, Origin::default()));
        marked(&program, &parent)
    }

    #[test]
    fn only_the_statements_that_were_added_are_marked() {
        let parent = "int f(int a) {\n  return a;\n}\n";
        let program = "void g(void);\nint f(int a) {\n  if (a * 2 & 1) g();\n  return a;\n}\n";

        let expected = program.replace("g();", "g(); // dead code");
        assert_eq!(listing(parent, program), Some(expected));
        assert_eq!(
            listing(parent, "int f(int a) { if (0) a++; return a; }"),
            None
        );
    }
}
