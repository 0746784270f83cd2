//! A dead-code finding is two programs. The code that never runs stays word for word, and the rest
//! shrinks.

use anyhow::{Result, bail};
use similar::{DiffTag, TextDiff};

use super::Unfit;
use crate::domain::{Origin, Program};
use crate::language;

/// Each run of lines that a step added to its parent.
#[derive(Clone)]
pub struct DeadCode(Vec<String>);

impl DeadCode {
    /// Fails unless `program` is `parent` with lines added that would stay dead in a smaller form.
    pub fn between(parent: &Program, program: &Program) -> Result<Self> {
        // Only a mutation's code is dead whatever is around it. A model's was only seen not to run.
        let is_by_mutation = language::is_dead_step(program) && program.origin.exchange.is_none();
        let stays_dead = is_by_mutation || program.origin.is_reduction();

        match added_lines(&parent.text(), &program.text()) {
            Some(added) if stays_dead => Ok(Self(added)),
            _ => bail!(Unfit::because(
                "nothing shows that its dead code would stay dead in a smaller program",
                "only dead code that a mutation added, on lines of its own, can be reduced"
            )),
        }
    }

    /// The candidate's parent. `None` if the dead code has been touched.
    pub fn removed_from(&self, candidate: &Program) -> Option<Program> {
        let mut text = candidate.text().into_owned();
        for lines in &self.0 {
            let start = text.find(lines)?;
            text.replace_range(start..start + lines.len(), "");
        }

        let mut parent = candidate.with_source(text);
        parent.origin = Origin {
            author: candidate.origin.author.clone(),
            ..Origin::default()
        };
        Some(parent)
    }
}

/// Each run of lines that `after` adds. `None` if it also changes or removes a line.
fn added_lines(before: &str, after: &str) -> Option<Vec<String>> {
    let lines: Vec<&str> = after.split_inclusive('\n').collect();

    let mut added = Vec::new();
    for change in TextDiff::from_lines(before, after).ops() {
        match change.tag() {
            DiffTag::Equal => {}
            DiffTag::Insert => added.push(lines.get(change.new_range())?.concat()),
            DiffTag::Delete | DiffTag::Replace => return None,
        }
    }
    Some(added)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::domain::{Change, Exchange, Language};

    const PARENT: &str = "void f(int *p) {\n  *p = 1;\n}\n";
    const CHILD: &str = "void f(int *p) {\n  if (0) *p = 2;\n  *p = 1;\n}\n";

    fn parent() -> Program {
        Program::single(Language::C, PARENT, Origin::default())
    }

    fn mutated(source: &str, mutation: &str) -> Program {
        parent().child(source, Change::Mutation(mutation.to_owned()))
    }

    #[test]
    fn a_candidate_has_a_parent_only_while_its_dead_code_is_untouched() {
        let child = mutated(CHILD, "dead-if");
        let dead_code = DeadCode::between(&parent(), &child).unwrap();
        let parent_of = |source: String| {
            let parent = dead_code.removed_from(&child.with_source(source))?;
            Some(parent.text().into_owned())
        };

        assert_eq!(parent_of(CHILD.to_owned()).as_deref(), Some(PARENT));
        assert_eq!(
            parent_of(CHILD.replace("  *p = 1;\n", "")).as_deref(),
            Some("void f(int *p) {\n}\n")
        );
        assert_eq!(parent_of(CHILD.replace("= 2", "= 0")), None);
    }

    #[test]
    fn only_lines_that_a_dead_mutation_added_can_be_kept() {
        let mut by_model = mutated(CHILD, "dead-if");
        by_model.origin.exchange = Some(Arc::new(Exchange {
            adds_dead_code: true,
            ..Exchange::default()
        }));
        let by_hand = parent().child(CHILD, Change::Edit);
        let with_changed_line = mutated(&CHILD.replace("= 1", "= 3"), "dead-if");

        for child in [by_model, by_hand, with_changed_line] {
            let error = DeadCode::between(&parent(), &child).err();
            assert!(error.is_some_and(|error| error.is::<Unfit>()), "{child:?}");
        }
    }

    #[test]
    fn a_reduced_finding_can_be_reduced_again() {
        let reduced = parent().child(CHILD, Change::Reduction("lines".to_owned()));
        assert!(DeadCode::between(&parent(), &reduced).is_ok());
    }
}
