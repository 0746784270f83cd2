//! Findings and causes as plain text.

use std::fmt::Write;

use crate::commands::{Chain, Matrix};
use crate::domain::{Cause, Finding, Measure, Program, signed};
use crate::report::{self, AssemblyRow};

pub const CAUSE_HEADING: &str = "id        status     findings      gap         title";

pub fn cause(cause: &Cause) -> String {
    let (gap, percent) = report::gap_words(cause.gap, cause.percent);
    let note = if cause.note.is_empty() { String::new() } else { format!("  # {}", cause.note.replace('\n', " ")) };
    format!(
        "{}  {:<9} {:>9} {gap:>8} {percent:>6}  {}{note}",
        cause.id.short(),
        cause.status,
        cause.findings,
        cause.title()
    )
}

pub fn line(finding: &Finding, stored: bool) -> String {
    let id = match stored {
        true if finding.is_found() => format!("{}  ", finding.id().short()),
        true => format!("{}  ", finding.program.id().short()),
        false => String::new(),
    };
    format!("{id}{:<9}  {}", finding.judgement.comparison.kind, report::headline(finding))
}

/// The line, the size diff and the remarks.
pub fn detail(finding: &Finding, stored: bool) -> String {
    let mut text = line(finding, stored);
    let rows = report::size_rows(&finding.judgement);
    let width = rows.iter().map(|row| row.name.len() + row.depth).max().unwrap_or(0).min(50);
    if !rows.is_empty() {
        let _ = write!(text, "\n  {:width$}  reference    suspect", "");
    }
    for row in rows {
        let [reference, suspect] =
            [row.reference, row.suspect].map(|bytes| bytes.map_or("-".to_owned(), |bytes| bytes.to_string()));
        let (name, growth) = (
            format!("{}{}", " ".repeat(row.depth), row.name),
            if row.growth() == 0 { String::new() } else { signed(row.growth()) },
        );
        let line = format!(
            "\n  {name:width$} {reference:>10} {suspect:>10} {growth:>7}{}",
            if row.judged || row.depth > 0 { "" } else { "  (not judged)" }
        );
        text += line.trim_end();
    }
    report::remarks(finding).iter().for_each(|remark| text += &format!("\n  {remark}"));
    text
}

pub fn assembly(finding: &Finding) -> String {
    let [suspect, reference] = report::side_names(finding);
    let row = |row: AssemblyRow| match row {
        AssemblyRow::Function(name, _) => format!("{name}:"),
        AssemblyRow::Code(cells) => {
            let [left, right] = cells.map(|cell| {
                cell.map(|cell| {
                    format!(
                        "{} {:>4x} {:>2} {}",
                        if cell.differs { '*' } else { ' ' },
                        cell.offset,
                        cell.bytes.len(),
                        cell.text
                    )
                })
                .unwrap_or_default()
            });
            format!("{left:<58} | {right}").trim_end().to_owned()
        }
    };
    std::iter::once(format!("{reference:<58} | {suspect}"))
        .chain(report::assembly(&finding.judgement).into_iter().map(row))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn chain(chain: &Chain) -> String {
    let row = |(at, step): (usize, &crate::commands::ChainStep)| {
        let state = step.judged.as_ref().map_or_else(|| "not judged alone".to_owned(), report::headline);
        let name = format!(
            "{}{}",
            " ".repeat(chain.path(at).len() - 1),
            step.program.origin.mutation.as_deref().unwrap_or("start")
        );
        format!("{}  {name:<28} {state}", step.program.id().short())
    };
    chain.steps.iter().enumerate().map(row).collect::<Vec<_>>().join("\n")
}

pub fn matrix(matrix: &Matrix, measure: &Measure) -> String {
    let cell = |cell: &crate::domain::Measurement| {
        format!(
            "{:>3} {:<9}",
            cell.build.level(),
            cell.size(measure).map_or_else(|| cell.outcome.to_string(), |size| size.to_string())
        )
    };
    let rows = matrix
        .rows
        .iter()
        .map(|(name, cells)| format!("{name:<26}{}", cells.iter().map(cell).collect::<String>().trim_end()));
    rows.collect::<Vec<_>>().join("\n")
}

pub fn source_diff(old: &Program, new: &Program) -> String {
    let (before, after) = (old.text(), new.text());
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&*before, &*after);
    diff.unified_diff().header(old.id().short(), new.id().short()).to_string()
}
