//! Where two artifacts differ in size. Each way of grouping their bytes adds up to the same totals.

mod text;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use crate::domain::{Class, Measure};
use crate::size::inventory::{Inventory, Piece};
use crate::size::short_name;

const NO_SOURCE: &str = "[no source is known]";

pub struct Difference {
    /// What the user calls the old artifact and the new one.
    pub names: [String; 2],
    measure: Measure,
    entries: Vec<Entry>,
}

/// A piece of one of the artifacts.
pub struct Entry {
    /// 0 for the old one, and 1 for the new.
    side: usize,
    piece: Piece,
    /// The name of its symbol's row.
    short_name: String,
    /// Its crate, if it is Rust's, and else its file.
    source: Option<Arc<str>>,
}

/// What rows are named for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Grouping {
    Section,
    Symbol,
    Source,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Row {
    pub name: String,
    pub old: u64,
    pub new: u64,
}

/// Only the pieces that are in each of these rows.
pub type Within<'a> = &'a [(Grouping, &'a str)];

impl Row {
    pub fn growth(&self) -> i64 {
        (self.new as i64).saturating_sub(self.old as i64)
    }

    fn add(&mut self, entry: &Entry) {
        let sum = if entry.side == 0 {
            &mut self.old
        } else {
            &mut self.new
        };
        *sum = sum.saturating_add(entry.piece.bytes);
    }
}

impl Entry {
    fn new(side: usize, piece: Piece) -> Self {
        let short_name = match &piece.symbol {
            Some(symbol) => short_name(symbol),
            None => format!("[{}: no symbol]", piece.section),
        };

        // A generic is compiled in the crate that uses it, and each unit of Rust is named with a hash.
        let is_rust = piece
            .symbol
            .as_ref()
            .is_some_and(|symbol| rustc_demangle::try_demangle(symbol).is_ok());
        let source = match piece.source.as_deref() {
            _ if is_rust => crate_of(&short_name).map(|name| format!("crate {name}").into()),
            Some(unit) if unit.contains("/@/") => unit.split("/@/").next().map(Arc::from),
            _ => piece.source.clone(),
        };
        Self {
            side,
            piece,
            short_name,
            source,
        }
    }

    fn row_name(&self, grouping: Grouping) -> &str {
        match grouping {
            Grouping::Section => &self.piece.section,
            Grouping::Symbol => &self.short_name,
            Grouping::Source => self.source.as_deref().unwrap_or(NO_SOURCE),
        }
    }
}

/// The first path in a name starts with its crate: `alloc` for `<alloc::vec::Vec<> as Drop>::drop`.
pub fn crate_of(name: &str) -> Option<&str> {
    let (before, _) = name.split_once("::")?;
    before
        .rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .next()
        .filter(|name| !name.is_empty())
}

impl Difference {
    pub fn new(names: [String; 2], inventories: [Inventory; 2], measure: Measure) -> Self {
        let mut entries = Vec::new();
        for (side, inventory) in inventories.into_iter().enumerate() {
            entries.par_extend(
                inventory
                    .pieces
                    .into_par_iter()
                    .map(|piece| Entry::new(side, piece)),
            );
        }
        Self {
            names,
            measure,
            entries,
        }
    }

    pub fn judged(&self) -> Row {
        self.total("judged", |class| self.measure.counts(class))
    }

    /// What is stored: all but the variables that start at zero.
    pub fn flash(&self) -> Row {
        self.total("flash", |class| class != Class::Bss)
    }

    pub fn ram(&self) -> Row {
        self.total("RAM", |class| matches!(class, Class::Data | Class::Bss))
    }

    fn total(&self, name: &str, counts: impl Fn(Class) -> bool) -> Row {
        let mut row = Row {
            name: name.to_owned(),
            ..Row::default()
        };
        for entry in self
            .entries
            .iter()
            .filter(|entry| counts(entry.piece.class))
        {
            row.add(entry);
        }
        row
    }

    pub fn has_sources(&self) -> bool {
        self.entries.iter().any(|entry| entry.source.is_some())
    }

    /// The judged bytes, with the row that has grown most first.
    pub fn rows(&self, grouping: Grouping, within: Within) -> Vec<Row> {
        let mut by_name: HashMap<&str, Row> = HashMap::new();
        for entry in self.judged_entries(within) {
            by_name
                .entry(entry.row_name(grouping))
                .or_default()
                .add(entry);
        }

        let named = by_name.into_iter().map(|(name, row)| Row {
            name: name.to_owned(),
            ..row
        });
        let mut rows: Vec<Row> = named.collect();
        rows.par_sort_unstable_by(|a, b| {
            (Reverse(a.growth()), &a.name).cmp(&(Reverse(b.growth()), &b.name))
        });
        rows
    }

    /// The names of the rows that stand for symbols, and not for bytes that none owns.
    pub fn symbol_rows(&self) -> HashSet<&str> {
        let owned = self
            .entries
            .iter()
            .filter(|entry| entry.piece.symbol.is_some());
        owned.map(|entry| entry.short_name.as_str()).collect()
    }

    /// The symbols of the code within some rows, in the old artifact and in the new one.
    pub fn functions(&self, within: Within) -> [Vec<String>; 2] {
        let mut functions = [Vec::new(), Vec::new()];
        for entry in self
            .judged_entries(within)
            .filter(|entry| entry.piece.class == Class::Code)
        {
            functions[entry.side].extend(entry.piece.symbol.clone());
        }
        functions
    }

    fn judged_entries<'a>(&'a self, within: Within<'a>) -> impl Iterator<Item = &'a Entry> {
        let is_within = move |entry: &Entry| {
            within
                .iter()
                .all(|&(grouping, name)| entry.row_name(grouping) == name)
        };
        self.entries
            .iter()
            .filter(move |entry| self.measure.counts(entry.piece.class) && is_within(entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_of_rust_belongs_to_the_crate_of_its_first_path() {
        assert_eq!(crate_of("core::fmt::write"), Some("core"));
        assert_eq!(
            crate_of("<&mut serde_json::Writer<> as core::fmt::Write>::write_str"),
            Some("serde_json")
        );
        assert_eq!(crate_of("main"), None);
    }
}
