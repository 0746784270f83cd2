//! Checks a model's word that the code it added is dead.

use std::ops::Range;

use anyhow::Result;

use super::{Host, Rig};
use crate::domain::Program;
use crate::language;
use crate::toolchain::Lab;

/// Whether runs with coverage reach the same plain statements in both, and leave more of `child` unreached.
pub fn adds_only_dead_code(
    lab: &Lab,
    host: &Host,
    parent: &Program,
    child: &Program,
) -> Result<bool> {
    let look = |program: &Program| {
        let rig = if host.obstacle_to_source(program).is_none() {
            Rig::new(lab, host, program)?.ok()
        } else {
            None
        };
        let coverage = rig
            .map(|rig| rig.coverage(lab, &rig.inputs))
            .transpose()?
            .flatten();
        anyhow::Ok(coverage.map(|coverage| {
            let words = |statement: &Range<usize>| {
                let text = &program.source()[statement.clone()];
                language::tokens(text)
                    .into_iter()
                    .map(|token| text[token].to_vec())
                    .collect::<Vec<_>>()
            };
            // A test that guards dead code does run.
            let is_plain = |words: &Vec<Vec<u8>>| {
                ["if", "for", "while", "do", "switch"]
                    .iter()
                    .all(|own| words.first().is_none_or(|first| first != own.as_bytes()))
            };
            (
                coverage
                    .reached
                    .iter()
                    .map(words)
                    .filter(is_plain)
                    .collect::<Vec<_>>(),
                coverage.unreached.len(),
            )
        }))
    };
    let Some((before, after)) = look(parent)?.zip(look(child)?) else {
        return Ok(false);
    };
    Ok(language::functions(parent) == language::functions(child)
        && before.0 == after.0
        && after.1 > before.1)
}
