//! Writes the rows of sizes and of assembly as plain text.

use super::{AssemblyRow, Cell, PassRow, SizeRow};
use crate::domain::{Finding, History, Judgement, signed};

/// A longer name is written whole, and the others are not padded to match.
const WIDEST_NAME: usize = 50;

/// The width of the reference's column of assembly.
const LEFT_COLUMN: usize = 58;

pub fn sizes(finding: &Finding) -> String {
    super::headline(finding) + &size_table(finding)
}

/// The size diff and the remarks. Each line comes after a line break, and is indented.
pub fn size_table(finding: &Finding) -> String {
    let rows = super::size_rows(&finding.judgement);
    let name_widths = rows.iter().map(|row| row.kind.indent() + row.name.len());
    let width = name_widths.max().unwrap_or(0).min(WIDEST_NAME);

    let mut lines = Vec::new();
    if !rows.is_empty() {
        lines.push(format!("{:width$}  reference    suspect", ""));
    }
    lines.extend(rows.iter().map(|row| size_line(row, width)));
    lines.extend(super::remarks(finding));

    lines.iter().map(|line| format!("\n  {line}")).collect()
}

fn size_line(row: &SizeRow, width: usize) -> String {
    let figure = |bytes: Option<u64>| bytes.map_or("-".to_owned(), |bytes| bytes.to_string());
    let name = " ".repeat(row.kind.indent()) + &row.name;
    let reference = figure(row.reference);
    let suspect = figure(row.suspect);
    let growth = match row.growth() {
        0 => String::new(),
        bytes => signed(bytes),
    };

    let mut line = format!("{name:width$} {reference:>10} {suspect:>10} {growth:>7}");
    if row.kind.is_heading() && !row.judged {
        line += "  (not judged)";
    }
    line.trim_end().to_owned()
}

pub fn assembly(finding: &Finding) -> String {
    let [suspect, reference] = super::side_names(finding);
    let rows = super::assembly(&finding.judgement);

    let mut lines = vec![side_by_side(&reference, &suspect)];
    lines.extend(rows.iter().map(assembly_line));
    lines.join("\n")
}

fn assembly_line(row: &AssemblyRow) -> String {
    match row {
        AssemblyRow::Function(name, _) => format!("{name}:"),
        AssemblyRow::Code([left, right]) => {
            let left = left.as_ref().map(instruction).unwrap_or_default();
            let right = right.as_ref().map(instruction).unwrap_or_default();
            side_by_side(&left, &right).trim_end().to_owned()
        }
    }
}

fn instruction(cell: &Cell) -> String {
    let mark = if cell.differs { '*' } else { ' ' };
    let length = cell.bytes.len();
    format!("{mark} {:>4x} {length:>2} {}", cell.offset, cell.text)
}

fn side_by_side(left: &str, right: &str) -> String {
    format!("{left:<LEFT_COLUMN$} | {right}")
}

/// Each line of the source that has code, with its bytes in the reference and in the suspect.
pub fn lines(finding: &Finding, assembly: &[AssemblyRow]) -> String {
    let source = finding.program.text();
    let source: Vec<&str> = source.lines().collect();

    let mut rows = vec![" line  reference    suspect".to_owned()];
    for (line, [reference, suspect]) in super::bytes_by_line(assembly) {
        let growth = match suspect as i64 - reference as i64 {
            0 => String::new(),
            bytes => signed(bytes),
        };
        let text = line
            .checked_sub(1)
            .and_then(|index| source.get(index))
            .unwrap_or(&"");
        rows.push(format!(
            "{line:>5} {reference:>10} {suspect:>10} {growth:>6}  {text}"
        ));
    }
    rows.join("\n")
}

/// The instructions that each build has after each pass.
pub fn passes(rows: &[PassRow]) -> String {
    let mut lines = vec!["reference    suspect  pass".to_owned()];

    for row in rows {
        let [reference, suspect] = row
            .sizes()
            .map(|size| size.map_or("-".to_owned(), |size| size.to_string()));
        let mark = if row.is_parting {
            "  <- the builds part here"
        } else {
            ""
        };
        lines.push(format!(
            "{reference:>9} {suspect:>10}  {}{mark}",
            row.heading()
        ));
    }
    lines.join("\n")
}

/// A row for each release, with a plot of its size, and then what follows from them.
pub fn history(judgement: &Judgement, history: &History) -> String {
    const PLOT_WIDTH: usize = 20;

    let mut lines = Vec::new();
    for row in super::release_rows(judgement, history) {
        let plot = row.bar(PLOT_WIDTH);
        let line = format!("{:<14}{plot}  {:<22}{}", row.name, row.result, row.turn);
        lines.push(line.trim_end().to_owned());
    }
    lines.extend(super::history_remarks(judgement, history));
    lines.join("\n")
}
