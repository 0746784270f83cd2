//! Checks a model's word that the code it added is dead.

use anyhow::Result;

use super::{Host, Platform, Rig};
use crate::domain::Program;
use crate::language;
use crate::toolchain::Lab;

/// The words that start a statement with a test. A test that guards dead code does run.
const TESTING_KEYWORDS: [&[u8]; 5] = [b"if", b"for", b"while", b"do", b"switch"];

/// Whether runs with coverage reach the same plain statements in both programs, and leave more of
/// `child` unreached.
pub fn adds_only_dead_code(
    lab: &Lab,
    host: &Host,
    parent: &Program,
    child: &Program,
) -> Result<bool> {
    let before = Reach::of(lab, host, parent)?;
    let after = Reach::of(lab, host, child)?;
    let (Some(before), Some(after)) = (before, after) else {
        return Ok(false);
    };

    Ok(language::functions(parent) == language::functions(child)
        && before.plain_statements == after.plain_statements
        && after.unreached > before.unreached)
}

/// What the runs of a program reach.
struct Reach<'p> {
    /// The tokens of each statement that is reached, and has no test.
    plain_statements: Vec<Vec<&'p [u8]>>,
    /// How many statements are not reached.
    unreached: usize,
}

impl<'p> Reach<'p> {
    /// `None` if the program can't be run with coverage.
    fn of(lab: &Lab, host: &Host, program: &'p Program) -> Result<Option<Self>> {
        if host.obstacle(program).is_some() {
            return Ok(None);
        }
        let Ok(rig) = Rig::new(lab, host, &Platform::Native, program)? else {
            return Ok(None);
        };
        let Some(coverage) = rig.coverage(lab, &rig.inputs)? else {
            return Ok(None);
        };

        let plain_statements = coverage
            .reached
            .into_iter()
            .map(|statement| tokens_of(&program.source()[statement]))
            .filter(|tokens| !has_test(tokens))
            .collect();
        Ok(Some(Self {
            plain_statements,
            unreached: coverage.unreached.len(),
        }))
    }
}

fn tokens_of(text: &[u8]) -> Vec<&[u8]> {
    let ranges = language::tokens(text).into_iter();
    ranges.map(|range| &text[range]).collect()
}

fn has_test(tokens: &[&[u8]]) -> bool {
    let first = tokens.first();
    first.is_some_and(|first| TESTING_KEYWORDS.contains(first))
}
