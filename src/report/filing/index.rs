//! Writes the page that lists a folder of reports.

use crate::domain::Cause;
use crate::report::document::{Document, Format, Word, code, text};

/// Lists the causes, each of which comes with its report's title and folder.
///
/// The page must keep starting with [`super::INDEX_SIGN`].
pub fn index(reports: &[(Cause, String, String)]) -> String {
    let headings = ["cause", "report", "program", "findings", "status", "note"];
    let rows = reports
        .iter()
        .map(|(cause, title, folder)| row(cause, title, folder));

    let mut page = Document::new(Format::Markdown, "Open causes");
    page.table(headings, rows);
    page.finish()
}

fn row(cause: &Cause, title: &str, folder: &str) -> [Word; 6] {
    let link = Word::Link {
        label: title.to_owned(),
        address: format!("{folder}/report.md"),
    };
    let reduced = if cause.is_reduced { ", reduced" } else { "" };

    [
        code(cause.id.short()),
        link,
        text(format!("{}{reduced}", cause.validity)),
        text(cause.findings),
        text(cause.status),
        text(&cause.note),
    ]
}
