//! The part of a source that a reader wants first.
//!
//! Real code is stored preprocessed, so thousands of lines of headers come before the function that grew.

use std::ops::Range;

use crate::domain::{Finding, Symbol, counted, function_of};
use crate::{language, size};

/// A source of no more lines is shown whole.
const SHORT: usize = 60;

/// The lines, counted from 0, of the function that grew. `None` if the whole source is worth reading.
pub fn lines_of_interest(finding: &Finding) -> Option<Range<usize>> {
    let program = &finding.program;
    let line_at = |byte: usize| {
        program.source()[..byte]
            .iter()
            .filter(|&&letter| letter == b'\n')
            .count()
    };
    let count = program.text().lines().count();
    if !program.origin.is_real() || count <= SHORT {
        return None;
    }

    let definition = grown_function(finding).and_then(|name| language::definition(program, &name));
    // The user's own code comes after the headers.
    Some(definition.map_or(count - SHORT..count, |bytes| {
        line_at(bytes.start)..line_at(bytes.end) + 1
    }))
}

/// The source, or those lines of it with a comment that says so.
pub fn excerpt(finding: &Finding) -> String {
    let text = finding.program.text();
    let Some(lines) = lines_of_interest(finding) else {
        return text.into_owned();
    };

    let all = counted(text.lines().count() as u64, "line");
    let shown: Vec<&str> = text.lines().skip(lines.start).take(lines.len()).collect();
    format!(
        "/* Lines {} to {} of the preprocessed file, which has {all}. */\n{}\n",
        lines.start + 1,
        lines.end,
        shown.join("\n")
    )
}

/// Its name as its definition spells it, with no class and no parameters.
fn grown_function(finding: &Finding) -> Option<String> {
    let judgement = &finding.judgement;
    let grown_most = || {
        let [ours, theirs] = judgement.sides().map(|side| side.sizes.as_ref());
        let (ours, theirs) = (ours?, theirs?);
        let growth = |(symbol, bytes): &(&Symbol, &u64)| {
            **bytes as i64 - theirs.functions.get(*symbol).copied().unwrap_or(0) as i64
        };
        ours.functions
            .iter()
            .max_by_key(growth)
            .map(|(symbol, _)| function_of(&symbol.name).to_owned())
    };
    let name = size::demangle(&judgement.measure.function.clone().or_else(grown_most)?);

    // `int (anonymous namespace)::Box<int>::get<char>(char) const` is `get`.
    let mut depth = 0;
    let is_outside = |letter: &char| {
        depth += i32::from(*letter == '<') - i32::from(*letter == '>');
        depth == 0 && *letter != '>'
    };
    let plain: String = name
        .replace("(anonymous namespace)", "")
        .chars()
        .filter(is_outside)
        .collect();
    Some(
        plain
            .split(['(', '['])
            .next()?
            .rsplit([':', ' '])
            .next()?
            .to_owned(),
    )
}
