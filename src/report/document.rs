//! Writes a document as Markdown or as plain text. What goes into it is never read as markup.

use crate::domain::{Gate, printable};

/// Plain text is read in a terminal or in Bugzilla, which both have room for so many columns.
pub const PAGE_WIDTH: usize = 76;

/// These mean something in GitHub's Markdown, unless a backslash comes first.
const MARKUP: &str = "\\`*_[]<>|#&~$@";

pub struct Document {
    format: Format,
    blocks: Vec<String>,
}

impl Document {
    pub fn new(format: Format, title: &str) -> Self {
        let title = text(title).written_as(format);
        let first_block = match format {
            Format::Markdown => format!("# {title}"),
            Format::Plain => title,
        };

        Self {
            format,
            blocks: vec![first_block],
        }
    }

    pub fn heading(&mut self, heading: &'static str) {
        self.blocks.push(match self.format {
            Format::Markdown => format!("## {heading}"),
            Format::Plain => format!("{heading}\n{}", "-".repeat(heading.len())),
        });
    }

    pub fn paragraph(&mut self, words: &[Word]) {
        let written = words.iter().map(|word| word.written_as(self.format));
        self.blocks.push(written.collect());
    }

    /// A line for each item.
    pub fn list(&mut self, items: impl IntoIterator<Item = Vec<Word>>) {
        let line = |words: Vec<Word>| {
            let written: String = words
                .iter()
                .map(|word| word.written_as(self.format))
                .collect();
            format!("- {written}")
        };

        let lines: Vec<String> = items.into_iter().map(line).collect();
        if !lines.is_empty() {
            self.blocks.push(lines.join("\n"));
        }
    }

    pub fn listing(&mut self, language: &str, listing: &str) {
        let listing = printable(listing.trim_end());
        let fence = "`".repeat(longest_run_of_backticks(&listing).max(2) + 1);

        self.blocks.push(match self.format {
            Format::Markdown => format!("{fence}{language}\n{listing}\n{fence}"),
            Format::Plain => listing,
        });
    }

    pub fn table<const COLUMNS: usize>(
        &mut self,
        headings: [&str; COLUMNS],
        rows: impl IntoIterator<Item = [Word; COLUMNS]>,
    ) {
        let cells = |row: [Word; COLUMNS]| row.map(|word| word.in_cell(self.format)).to_vec();
        let mut table = vec![cells(headings.map(text))];
        table.extend(rows.into_iter().map(cells));

        let lines = match self.format {
            Format::Markdown => markdown_table(table, COLUMNS),
            Format::Plain => plain_table(&table, COLUMNS),
        };
        self.blocks.push(lines.join("\n"));
    }

    /// Says whether a gate is passed, if the user has set one.
    pub fn add_gate(&mut self, gate: &Gate, breaches: &[String]) {
        if gate.is_set() {
            self.paragraph(&[text(gate_verdict(breaches))]);
        }
    }

    pub fn finish(self) -> String {
        self.blocks.join("\n\n") + "\n"
    }
}

pub fn gate_verdict(breaches: &[String]) -> String {
    match breaches {
        [] => "It is within its limits.".to_owned(),
        _ => format!("It is over its limits: {}.", breaches.join("; ")),
    }
}

fn markdown_table(mut rows: Vec<Vec<String>>, columns: usize) -> Vec<String> {
    rows.insert(1, vec!["---".to_owned(); columns]);

    rows.iter()
        .map(|row| format!("| {} |", row.join(" | ")))
        .collect()
}

fn plain_table(rows: &[Vec<String>], columns: usize) -> Vec<String> {
    let width_of = |column: usize| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..columns).map(width_of).collect();
    if widths.iter().map(|width| width + 2).sum::<usize>() > PAGE_WIDTH {
        return plain_records(rows);
    }

    let mut lines = Vec::new();
    for row in rows {
        let mut line = String::new();
        for (cell, &width) in row.iter().zip(&widths) {
            line += &format!("  {cell:width$}");
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// A table that is too wide for the page. Each row becomes a block, with a line for each cell.
fn plain_records(rows: &[Vec<String>]) -> Vec<String> {
    let Some((headings, rows)) = rows.split_first() else {
        return Vec::new();
    };

    let mut lines = Vec::new();
    for row in rows {
        lines.push(format!("  {} {}", headings[0], row[0]).replacen("   ", "  ", 1));

        let cells = headings.iter().zip(row).skip(1);
        lines.extend(cells.map(|(heading, cell)| format!("    {heading}: {cell}")));
    }
    lines
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// For GitHub.
    Markdown,
    /// For GCC's Bugzilla.
    Plain,
}

/// A piece of a paragraph, or a cell of a table.
#[derive(Debug, Clone)]
pub enum Word {
    Text(String),
    Code(String),
    Link {
        label: String,
        /// The address is not escaped, so it must be one that bloathound made.
        address: String,
    },
}

pub fn text(text: impl ToString) -> Word {
    Word::Text(text.to_string())
}

pub fn code(code: impl ToString) -> Word {
    Word::Code(code.to_string())
}

impl Word {
    fn written_as(&self, format: Format) -> String {
        match format {
            Format::Markdown => self.markdown(),
            Format::Plain => self.plain(),
        }
    }

    fn in_cell(&self, format: Format) -> String {
        let written = self.written_as(format);

        // A bar ends a cell of Markdown even within code.
        if format == Format::Markdown && matches!(self, Self::Code(_)) {
            written.replace('|', "\\|")
        } else {
            written
        }
    }

    fn plain(&self) -> String {
        match self {
            Self::Text(text) | Self::Code(text) => one_line(text),
            Self::Link { label, address } => format!("{}: {address}", one_line(label)),
        }
    }

    fn markdown(&self) -> String {
        match self {
            Self::Text(text) => escaped(&one_line(text)),
            Self::Link { label, address } => format!("[{}]({address})", escaped(&one_line(label))),
            Self::Code(code) => {
                let backticks = "`".repeat(longest_run_of_backticks(code) + 1);
                let space = if code.contains('`') { " " } else { "" };
                format!("{backticks}{space}{}{space}{backticks}", one_line(code))
            }
        }
    }
}

fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if MARKUP.contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

fn longest_run_of_backticks(text: &str) -> usize {
    let runs = text.split(|letter| letter != '`');
    runs.map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_text_stays_text() {
        let mut document = Document::new(Format::Markdown, "<b>*a*\n# b");
        document.listing("c", "/* ``` \x1b[2J */\n");
        document.table(["a|b"], [[code("`x|y")]]);

        let expected = "# \\<b\\>\\*a\\* \\# b\n\n\
            ````c\n/* ``` ␛[2J */\n````\n\n\
            | a\\|b |\n| --- |\n| `` `x\\|y `` |\n";
        assert_eq!(document.finish(), expected);
    }
}
