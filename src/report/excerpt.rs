//! Picks the part of a source that a reader wants first.
//!
//! Real code is stored preprocessed, so thousands of lines of headers come before the function that
//! grew.

use std::ops::Range;

use crate::domain::{Finding, Judgement, Program, counted, function_of};
use crate::{language, size};

/// A source of no more lines is shown whole.
const SHORT_SOURCE: usize = 60;

/// The source, or its lines of interest under a comment that says which they are.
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

/// The lines of the function that grew, counted from 0.
///
/// This is `None` if the whole source is worth reading.
pub fn lines_of_interest(finding: &Finding) -> Option<Range<usize>> {
    let program = &finding.program;
    let line_count = program.text().lines().count();
    if !program.origin.is_real() || line_count <= SHORT_SOURCE {
        return None;
    }

    let function = grown_function(&finding.judgement);
    let definition = function.and_then(|name| language::definition(program, &name));
    Some(match definition {
        Some(bytes) => line_at(program, bytes.start)..line_at(program, bytes.end) + 1,
        // The user's own code comes after the headers.
        None => line_count - SHORT_SOURCE..line_count,
    })
}

fn line_at(program: &Program, offset: usize) -> usize {
    let before = &program.source()[..offset];
    before.iter().filter(|&&byte| byte == b'\n').count()
}

/// The name of the function that grew, as its definition spells it.
fn grown_function(judgement: &Judgement) -> Option<String> {
    let symbol = match &judgement.measure.function {
        Some(judged) => judged.as_str(),
        None => symbol_that_grew_most(judgement)?,
    };
    bare_name(&size::demangle(symbol))
}

fn symbol_that_grew_most(judgement: &Judgement) -> Option<&str> {
    let suspect = judgement.suspect.sizes.as_ref()?;
    let reference = judgement.reference.sizes.as_ref()?;

    let (symbol, _) = suspect.functions.iter().max_by_key(|&(symbol, &bytes)| {
        let before = reference.functions.get(symbol).copied().unwrap_or(0);
        bytes as i64 - before as i64
    })?;
    Some(function_of(&symbol.name))
}

/// A name with no type, class or parameters.
///
/// For example, `int (anonymous namespace)::Box<int>::get<char>(char) const` gives `get`.
fn bare_name(demangled: &str) -> Option<String> {
    let name = without_template_arguments(&demangled.replace("(anonymous namespace)", ""));
    let before_parameters = name.split(['(', '[']).next()?;
    let last_part = before_parameters.rsplit([':', ' ']).next()?;

    Some(last_part.to_owned())
}

fn without_template_arguments(name: &str) -> String {
    let mut kept = String::new();
    let mut depth = 0;
    for letter in name.chars() {
        match letter {
            '<' => depth += 1,
            '>' => depth -= 1,
            _ => {}
        }
        if depth == 0 && letter != '>' {
            kept.push(letter);
        }
    }
    kept
}
