//! A finding laid out for reading: rows of text that the explorer colours and the command line prints.

mod assembly;
pub mod plain;
mod sizes;

pub use assembly::{AssemblyRow, Cell, assembly};
pub use sizes::{SizeRow, size_rows};

use crate::domain::{Finding, Measurement, Verdict, signed};

/// `+25 B +114%`
pub fn gap_words(gap: Option<i64>, percent: Option<f64>) -> (String, String) {
    (
        gap.map(|gap| format!("{} B", signed(gap))).unwrap_or_default(),
        percent.map(|percent| format!("{}%", signed(percent.round() as i64))).unwrap_or_default(),
    )
}

/// The verdict in one line.
pub fn headline(finding: &Finding) -> String {
    let judgement = &finding.judgement;
    if let Some(side) = judgement.failed().or(judgement.rejection()) {
        let what = if finding.is_found() { judgement.verdict.to_string() } else { side.outcome.to_string() };
        return format!("{what}: `{}`: {}", side.build, side.message.as_deref().unwrap_or_default());
    }
    let ((gap, percent), (ours, theirs)) =
        (gap_words(judgement.gap(), judgement.percent()), judgement.sizes().unwrap_or_default());
    let [suspect, reference] = side_names(finding);
    match judgement.verdict {
        Verdict::WrongCode => format!("wrong-code: `{suspect}` and `{reference}` give different output"),
        verdict => format!("{verdict} {gap} {percent}: `{suspect}` {ours}, `{reference}` {theirs}"),
    }
}

/// What to call the suspect and the reference.
pub fn side_names(finding: &Finding) -> [String; 2] {
    let [suspect, reference] = finding.judgement.sides().map(|side| side.build.to_string());
    if finding.judgement.against.is_some() { [suspect, "its parent".to_owned()] } else { [suspect, reference] }
}

/// The exact commands, and what they printed.
pub fn transcript(finding: &Finding) -> Vec<String> {
    let one = |role: &str, side: &Measurement| {
        let compiler = &side.compiler;
        let head = format!(
            "# {role}: {} {} for {}, {}",
            compiler.family,
            compiler.version(),
            compiler.target.as_deref().unwrap_or("?"),
            side.outcome
        );
        [head, format!("$ {}", side.line)].into_iter().chain(side.output.lines().map(String::from)).collect::<Vec<_>>()
    };
    let reference = if finding.judgement.against.is_some() { "reference, on the parent" } else { "reference" };
    [one("suspect", &finding.judgement.suspect), one(reference, &finding.judgement.reference)].concat()
}

/// What else there is to know of a finding, a line each.
pub fn remarks(finding: &Finding) -> Vec<String> {
    finding.judgement.notes.clone()
}

/// Where a program came from, in a few words.
pub fn provenance(finding: &Finding) -> String {
    let origin = &finding.program.origin;
    let parts = [origin.generator.clone(), origin.mutation.clone()];
    let words: Vec<String> = parts.into_iter().flatten().collect();
    if words.is_empty() { finding.program.main().name.clone() } else { words.join(", ") }
}
