//! The same rows as plain text.

use std::fmt::Write;

use super::AssemblyRow;
use crate::domain::{Finding, signed};

pub fn sizes(finding: &Finding) -> String {
    super::headline(finding) + &size_table(finding)
}

/// The size diff and the remarks, each line after a line break.
pub fn size_table(finding: &Finding) -> String {
    let mut text = String::new();
    let rows = super::size_rows(&finding.judgement);
    let width = rows
        .iter()
        .map(|row| row.name.len() + row.kind.indent())
        .max()
        .unwrap_or(0)
        .min(50);
    if !rows.is_empty() {
        let _ = write!(text, "\n  {:width$}  reference    suspect", "");
    }
    for row in rows {
        let [reference, suspect] = [row.reference, row.suspect]
            .map(|bytes| bytes.map_or("-".to_owned(), |bytes| bytes.to_string()));
        let (name, growth) = (
            format!("{}{}", " ".repeat(row.kind.indent()), row.name),
            if row.growth() == 0 {
                String::new()
            } else {
                signed(row.growth())
            },
        );
        let line = format!(
            "\n  {name:width$} {reference:>10} {suspect:>10} {growth:>7}{}",
            if row.judged || !row.kind.is_heading() {
                ""
            } else {
                "  (not judged)"
            }
        );
        text += line.trim_end();
    }
    super::remarks(finding)
        .iter()
        .for_each(|remark| text += &format!("\n  {remark}"));
    text
}

pub fn assembly(finding: &Finding) -> String {
    let [suspect, reference] = super::side_names(finding);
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
        .chain(super::assembly(&finding.judgement).into_iter().map(row))
        .collect::<Vec<_>>()
        .join("\n")
}
