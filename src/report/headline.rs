//! Describes a finding or a program in a line or less.

use super::names;
use crate::domain::{Finding, Program, Verdict, signed};

/// The verdict in one line.
pub fn headline(finding: &Finding) -> String {
    let judgement = &finding.judgement;
    let verdict = judgement.verdict;

    if let Some(side) = judgement.failed().or(judgement.rejection()) {
        let what = if finding.is_found() {
            verdict.to_string()
        } else {
            side.outcome.to_string()
        };
        let message = side.message.as_deref().unwrap_or_default();
        return format!("{what}: `{}`: {message}", side.build);
    }

    let [suspect, reference] = side_names(finding);
    if verdict == Verdict::WrongCode {
        return format!("wrong-code: `{suspect}` and `{reference}` give different output");
    }

    let (gap, percent) = gap_words(judgement.gap(), judgement.percent());
    let (suspect_bytes, reference_bytes) = judgement.sizes().unwrap_or_default();
    let growth = format!("{gap} {percent}");
    format!(
        "{verdict} {}{}: `{suspect}` {suspect_bytes}, `{reference}` {reference_bytes}",
        growth.trim_end(),
        names::in_function(judgement)
    )
}

/// A gap in bytes and in percent, such as `+25 B` and `+114%`. What is not known is empty.
pub fn gap_words(gap: Option<i64>, percent: Option<f64>) -> (String, String) {
    let gap = gap.map(|gap| format!("{} B", signed(gap)));
    let percent = percent.map(|percent| format!("{}%", signed(percent.round() as i64)));

    (gap.unwrap_or_default(), percent.unwrap_or_default())
}

/// What to call the suspect and the reference.
pub fn side_names(finding: &Finding) -> [String; 2] {
    let judgement = &finding.judgement;
    let reference = if judgement.against.is_some() {
        "its parent".to_owned()
    } else {
        judgement.reference.build.to_string()
    };

    [judgement.suspect.build.to_string(), reference]
}

/// What made a program from its parent, as a chain lists it.
pub fn step_name(program: &Program) -> String {
    match &program.origin.change {
        Some(change) => change.to_string(),
        None => "start".to_owned(),
    }
}

/// Where a program came from, in a few words.
pub fn provenance(finding: &Finding) -> String {
    let origin = &finding.program.origin;

    let mut words = Vec::new();
    let project = origin
        .cut_from
        .as_ref()
        .map(|function| function.project.clone());
    if let Some(source) = origin
        .file
        .clone()
        .or(project)
        .or_else(|| origin.author.label())
    {
        words.push(source);
    }
    if finding.is_reduced {
        words.push("reduced".to_owned());
    } else if let Some(change) = &origin.change {
        words.push(change.to_string());
    }

    if words.is_empty() {
        return finding.program.main().name.clone();
    }
    words.join(", ")
}
