//! A text that can be written as Markdown or plain. Whatever goes into it stays text.

use crate::domain::printable;

/// A longer cell is written whole, and the others are not padded to match.
const WIDEST_COLUMN: usize = 200;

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

#[derive(Debug, Clone)]
pub enum Word {
    Text(String),
    Code(String),
    /// A label, and an address that bloathound made.
    Link(String, String),
}

pub fn text(text: impl ToString) -> Word {
    Word::Text(text.to_string())
}

pub fn code(code: impl ToString) -> Word {
    Word::Code(code.to_string())
}

pub struct Document {
    format: Format,
    blocks: Vec<String>,
}

impl Document {
    pub fn new(format: Format, title: &str) -> Self {
        let mut document = Self {
            format,
            blocks: Vec::new(),
        };
        let mark = if format == Format::Markdown { "# " } else { "" };
        document
            .blocks
            .push(format!("{mark}{}", document.word(&text(title))));
        document
    }

    pub fn heading(&mut self, heading: &'static str) {
        self.blocks.push(match self.format {
            Format::Markdown => format!("## {heading}"),
            Format::Plain => format!("{heading}\n{}", "-".repeat(heading.len())),
        });
    }

    pub fn paragraph(&mut self, words: &[Word]) {
        self.blocks
            .push(words.iter().map(|word| self.word(word)).collect());
    }

    pub fn listing(&mut self, language: &str, listing: &str) {
        let listing = printable(listing.trim_end());
        let fence = "`".repeat(longest_ticks(&listing).max(2) + 1);
        self.blocks.push(match self.format {
            Format::Markdown => format!("{fence}{language}\n{listing}\n{fence}"),
            Format::Plain => listing,
        });
    }

    /// The first row is the heading.
    pub fn table(&mut self, rows: &[Vec<Word>]) {
        let cell = |word: &Word| match (self.format, word) {
            (Format::Markdown, Word::Code(_)) => self.word(word).replace('|', "\\|"),
            _ => self.word(word),
        };
        let mut rows: Vec<Vec<String>> = rows
            .iter()
            .map(|row| row.iter().map(cell).collect())
            .collect();
        let columns = rows.first().map_or(0, Vec::len);
        let width = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell| cell.chars().count())
                .max()
        };
        let widths: Vec<usize> = (0..columns)
            .filter_map(width)
            .map(|width| width.min(WIDEST_COLUMN))
            .collect();
        if self.format == Format::Markdown && columns > 0 {
            rows.insert(1, vec!["---".to_owned(); columns]);
        }
        let line = |row: &Vec<String>| match self.format {
            Format::Markdown => format!("| {} |", row.join(" | ")),
            Format::Plain => {
                let padded: String = row
                    .iter()
                    .zip(&widths)
                    .map(|(cell, &width)| format!("  {cell:width$}"))
                    .collect();
                padded.trim_end().to_owned()
            }
        };
        self.blocks
            .push(rows.iter().map(line).collect::<Vec<_>>().join("\n"));
    }

    pub fn finish(self) -> String {
        self.blocks.join("\n\n") + "\n"
    }

    fn word(&self, word: &Word) -> String {
        let line = |text: &str| printable(text).replace('\n', " ");
        match (self.format, word) {
            (Format::Plain, Word::Text(text) | Word::Code(text)) => line(text),
            (Format::Plain, Word::Link(label, address)) => format!("{}: {address}", line(label)),
            (Format::Markdown, Word::Text(text)) => escaped(&line(text)),
            (Format::Markdown, Word::Link(label, address)) => {
                format!("[{}]({address})", escaped(&line(label)))
            }
            (Format::Markdown, Word::Code(code)) => {
                let (ticks, space) = (
                    "`".repeat(longest_ticks(code) + 1),
                    if code.contains('`') { " " } else { "" },
                );
                format!("{ticks}{space}{}{space}{ticks}", line(code))
            }
        }
    }
}

fn escaped(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            "\\`*_[]<>|#&~$@"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        })
        .collect()
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_text_stays_text() {
        let mut document = Document::new(Format::Markdown, "<b>*a*\n# b");
        document.listing("c", "/* ``` \x1b[2J */\n");
        document.table(&[vec![text("a|b")], vec![code("`x|y")]]);
        let expected = "# \\<b\\>\\*a\\* \\# b\n\n````c\n/* ``` ␛[2J */\n````\n\n| a\\|b |\n| --- |\n| `` `x\\|y `` |\n";
        assert_eq!(document.finish(), expected);
    }
}
