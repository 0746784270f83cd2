//! Findings and causes as plain text.

use std::time::Duration;

use similar::TextDiff;

use crate::commands::{Chain, Matrix};
use crate::domain::{Cause, Finding, Measure, Measurement, Program, Role};
use crate::report::{self, plain};
use crate::toolchain::Levels;

/// The heading above the rows that [`cause`] makes.
pub const CAUSE_HEADING: &str = "id        status     findings      gap         title";

/// After this long, a diff settles for a result that may not be the shortest.
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(1);

/// A cause's row in a list.
pub fn cause(cause: &Cause) -> String {
    let (gap, percent) = report::gap_words(cause.gap, cause.percent);
    let mut row = format!(
        "{}  {:<9} {:>9} {gap:>8} {percent:>6}  {}",
        cause.id.short(),
        cause.status,
        cause.findings,
        cause.label()
    );

    if let Some(place) = cause.seen_in() {
        row += &format!(" [{place}]");
    }
    if let Some(toll) = cause.toll {
        row += &format!(" [{toll}]");
    }
    if cause.intended.is_some() {
        row += " [intended]";
    }
    if cause.role == Some(Role::Workaround) {
        row += " [workaround]";
    }
    if !cause.note.is_empty() {
        row += &format!("  # {}", cause.note.replace('\n', " "));
    }
    row
}

/// A finding in one line. If it is stored, the line starts with the id that `show` takes for it.
pub fn line(finding: &Finding, is_stored: bool) -> String {
    let kind = finding.judgement.comparison.kind;
    let line = format!("{kind:<9}  {}", report::headline(finding));

    if !is_stored {
        line
    } else if finding.is_found() {
        format!("{}  {line}", finding.id().short())
    } else {
        format!("{}  {line}", finding.program.id().short())
    }
}

/// A finding's line, its sizes, and where its two builds part.
pub fn detail(finding: &Finding, is_stored: bool) -> String {
    let mut detail = line(finding, is_stored) + &plain::size_table(finding);
    for line in report::parting(finding) {
        detail += &format!("\n  {line}");
    }
    detail
}

/// A row for each step of a chain, indented by its depth.
pub fn chain(chain: &Chain) -> String {
    let mut rows = Vec::new();
    for (index, step) in chain.steps.iter().enumerate() {
        let depth = chain.path(index).len() - 1;
        let name = format!("{}{}", " ".repeat(depth), report::step_name(&step.program));
        let state = match &step.judged {
            Some(finding) => report::headline(finding),
            None => "not judged alone".to_owned(),
        };
        rows.push(format!("{}  {name:<28} {state}", step.program.id().short()));
    }
    rows.join("\n")
}

/// A row for each compiler, with a cell for each level.
pub fn matrix(matrix: &Matrix, measure: &Measure) -> String {
    let mut rows = Vec::new();
    for (compiler, measurements) in &matrix.rows {
        let cells: String = measurements
            .iter()
            .map(|measurement| matrix_cell(measurement, measure))
            .collect();
        rows.push(format!("{compiler:<26}{}", cells.trim_end()));
    }
    rows.join("\n")
}

/// A level and the size at it, or else why there is none.
fn matrix_cell(measurement: &Measurement, measure: &Measure) -> String {
    let result = match measurement.size(measure) {
        Some(size) => size.to_string(),
        None => measurement.outcome.to_string(),
    };
    format!("{:>3} {result:<9}", measurement.build.level())
}

/// A unified diff of two programs' main files.
pub fn source_diff(old: &Program, new: &Program) -> String {
    let old_text = old.text();
    let new_text = new.text();

    let diff = TextDiff::configure()
        .timeout(DIFF_TIME_LIMIT)
        .diff_lines(&*old_text, &*new_text);
    diff.unified_diff()
        .header(old.id().short(), new.id().short())
        .to_string()
}
