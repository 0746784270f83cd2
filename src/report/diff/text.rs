//! Words the difference between two artifacts, for a terminal or for a pull request.

use super::{Difference, Grouping, Row};
use crate::domain::{Gate, counted, grouped, signed};
use crate::report::document::{Document, Format, PAGE_WIDTH, code, text};

/// A table has so many rows of what has grown, and as many of what has shrunk.
const LISTED: usize = 12;

/// A longer name is cut. In plain text, so is one that would not fit beside the numbers.
const LONGEST_NAME: usize = 100;

impl Difference {
    pub fn text(&self, format: Format, gate: &Gate) -> String {
        let mut page = Document::new(format, "Code size");
        let [old, new] = &self.names;
        let judged = self.judged();

        page.paragraph(&[
            code(new),
            text(" against "),
            code(old),
            text(format!(": {}.", judged.change())),
        ]);
        page.add_gate(gate, &gate.breaches(judged.old, judged.new));
        add_table(&mut page, format, "all", [judged, self.flash(), self.ram()]);

        self.add_rows(&mut page, format, "section", Grouping::Section);
        if self.has_sources() {
            self.add_rows(&mut page, format, "source", Grouping::Source);
        }
        self.add_rows(&mut page, format, "symbol", Grouping::Symbol);
        page.finish()
    }

    /// One row stands for all that is not listed, so that the table still adds up.
    fn add_rows(&self, page: &mut Document, format: Format, heading: &str, grouping: Grouping) {
        let mut rows = self.rows(grouping, &[]);
        let grown = rows
            .iter()
            .take(LISTED)
            .take_while(|row| row.growth() > 0)
            .count();
        let shrunk = rows
            .iter()
            .rev()
            .take(LISTED)
            .take_while(|row| row.growth() < 0)
            .count();

        let others: Vec<Row> = rows.drain(grown..rows.len() - shrunk).collect();
        if rows.is_empty() {
            return;
        }
        if !others.is_empty() {
            rows.push(Row::sum(
                format!("[{}]", counted(others.len() as u64, "other")),
                &others,
            ));
        }
        add_table(page, format, heading, rows);
    }
}

impl Row {
    pub fn sum(name: String, rows: &[Row]) -> Self {
        let sum = |of: fn(&Row) -> u64| rows.iter().map(of).fold(0, u64::saturating_add);
        Self {
            name,
            old: sum(|row| row.old),
            new: sum(|row| row.new),
        }
    }

    /// Such as `+12 bytes (+0.40%)`.
    pub fn change(&self) -> String {
        let bytes = format!("{} bytes", signed(self.growth()));
        match self.old {
            0 => bytes,
            old => format!(
                "{bytes} ({:+.2}%)",
                self.growth() as f64 * 100.0 / old as f64
            ),
        }
    }

    pub fn fate(&self) -> &'static str {
        match (self.old, self.new) {
            (0, 1..) => "new",
            (1.., 0) => "gone",
            _ => "",
        }
    }

    /// Its name with the middle left out, if it has more characters than `most`.
    pub fn name_within(&self, most: usize) -> String {
        let letters: Vec<char> = self.name.chars().collect();
        if letters.len() <= most {
            return self.name.clone();
        }

        let (start, end) = (
            &letters[..most / 3],
            &letters[letters.len() + most / 3 + 1 - most..],
        );
        start.iter().chain(&['…']).chain(end).collect()
    }
}

fn add_table(
    page: &mut Document,
    format: Format,
    heading: &str,
    rows: impl IntoIterator<Item = Row>,
) {
    let rows: Vec<Row> = rows.into_iter().collect();
    let longest = match format {
        Format::Plain => room_for_names(&rows),
        Format::Markdown => LONGEST_NAME,
    };
    let cells = |row: Row| {
        let growth = format!("{} {}", signed(row.growth()), row.fate());
        [
            code(row.name_within(longest)),
            text(grouped(row.old)),
            text(grouped(row.new)),
            text(growth.trim_end()),
        ]
    };
    page.table(
        [heading, "old", "new", "growth"],
        rows.into_iter().map(cells),
    );
}

fn room_for_names(rows: &[Row]) -> usize {
    // The blanks between the columns, and a word such as `gone`.
    const TRIMMINGS: usize = 14;
    const LEAST_ROOM: usize = 12;

    let largest = rows
        .iter()
        .map(|row| row.old.max(row.new))
        .max()
        .unwrap_or(0);
    let numbers = 3 * grouped(largest).len().max("old".len());
    PAGE_WIDTH
        .saturating_sub(numbers + TRIMMINGS)
        .max(LEAST_ROOM)
}
