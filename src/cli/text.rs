//! Findings and causes as plain text.

use crate::commands::{Chain, Matrix};
use crate::domain::{Cause, Finding, Measure, Program};
use crate::report;
use crate::toolchain::Levels;

pub const CAUSE_HEADING: &str = "id        status     findings      gap         title";

pub fn cause(cause: &Cause) -> String {
    let (gap, percent) = report::gap_words(cause.gap, cause.percent);
    let real = cause
        .seen_in()
        .map(|place| format!(" [{place}]"))
        .unwrap_or_default();
    let note = if cause.note.is_empty() {
        String::new()
    } else {
        format!("  # {}", cause.note.replace('\n', " "))
    };
    format!(
        "{}  {:<9} {:>9} {gap:>8} {percent:>6}  {}{real}{note}",
        cause.id.short(),
        cause.status,
        cause.findings,
        cause.label()
    )
}

pub fn line(finding: &Finding, stored: bool) -> String {
    let id = match stored {
        true if finding.is_found() => format!("{}  ", finding.id().short()),
        true => format!("{}  ", finding.program.id().short()),
        false => String::new(),
    };
    format!(
        "{id}{:<9}  {}",
        finding.judgement.comparison.kind,
        report::headline(finding)
    )
}

pub fn detail(finding: &Finding, stored: bool) -> String {
    let parting: String = report::parting(finding)
        .iter()
        .map(|line| format!("\n  {line}"))
        .collect();
    format!(
        "{}{}{parting}",
        line(finding, stored),
        report::plain::size_table(finding)
    )
}

pub fn chain(chain: &Chain) -> String {
    let row = |(at, step): (usize, &crate::commands::ChainStep)| {
        let state = step
            .judged
            .as_ref()
            .map_or_else(|| "not judged alone".to_owned(), report::headline);
        let name = format!(
            "{}{}",
            " ".repeat(chain.path(at).len() - 1),
            report::step_name(&step.program)
        );
        format!("{}  {name:<28} {state}", step.program.id().short())
    };
    chain
        .steps
        .iter()
        .enumerate()
        .map(row)
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn matrix(matrix: &Matrix, measure: &Measure) -> String {
    let cell = |cell: &crate::domain::Measurement| {
        format!(
            "{:>3} {:<9}",
            cell.build.level(),
            cell.size(measure)
                .map_or_else(|| cell.outcome.to_string(), |size| size.to_string())
        )
    };
    let rows = matrix.rows.iter().map(|(name, cells)| {
        format!(
            "{name:<26}{}",
            cells.iter().map(cell).collect::<String>().trim_end()
        )
    });
    rows.collect::<Vec<_>>().join("\n")
}

pub fn source_diff(old: &Program, new: &Program) -> String {
    let (before, after) = (old.text(), new.text());
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&*before, &*after);
    diff.unified_diff()
        .header(old.id().short(), new.id().short())
        .to_string()
}
