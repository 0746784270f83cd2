//! Lists the sizes of the two builds by class, section and function.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use strum::VariantArray;

use super::names;
use crate::domain::{Class, Judgement, Sizes, Symbol};

/// The total, and then each class with its sections. The functions follow the sections of code.
///
/// Within each group, what grew most comes first. There are no rows unless both builds compiled.
pub fn size_rows(judgement: &Judgement) -> Vec<SizeRow> {
    let Some(table) = Table::of(judgement) else {
        return Vec::new();
    };

    let mut rows = vec![table.total()];
    for &class in Class::VARIANTS {
        let sections = table.sections(class);
        if sections.is_empty() {
            continue;
        }

        rows.push(table.class(class));
        rows.extend(by_growth(sections));
        if class == Class::Code {
            rows.extend(by_growth(table.functions()));
        }
    }
    rows
}

fn by_growth(mut rows: Vec<SizeRow>) -> Vec<SizeRow> {
    rows.sort_by_key(|row| Reverse(row.growth()));
    rows
}

/// A class, a section or a function, in both builds.
#[derive(Debug, Clone, PartialEq)]
pub struct SizeRow {
    pub name: String,
    pub kind: RowKind,
    pub reference: Option<u64>,
    pub suspect: Option<u64>,
    pub judged: bool,
}

impl SizeRow {
    pub fn growth(&self) -> i64 {
        let suspect = self.suspect.unwrap_or(0) as i64;
        let reference = self.reference.unwrap_or(0) as i64;
        suspect.saturating_sub(reference)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    Total,
    Class,
    Section,
    Function,
}

impl RowKind {
    /// How far its name is indented.
    pub fn indent(self) -> usize {
        match self {
            Self::Total | Self::Class => 0,
            Self::Section => 1,
            Self::Function => 2,
        }
    }

    /// Whether it heads the rows below it.
    pub fn is_heading(self) -> bool {
        matches!(self, Self::Total | Self::Class)
    }
}

/// A judgement in which both builds compiled.
struct Table<'a> {
    judgement: &'a Judgement,
    suspect: &'a Sizes,
    reference: &'a Sizes,
}

impl<'a> Table<'a> {
    fn of(judgement: &'a Judgement) -> Option<Self> {
        Some(Self {
            judgement,
            suspect: judgement.suspect.sizes.as_ref()?,
            reference: judgement.reference.sizes.as_ref()?,
        })
    }

    fn total(&self) -> SizeRow {
        let measure = &self.judgement.measure;
        SizeRow {
            name: names::judged_functions(self.judgement).unwrap_or_else(|| "size".to_owned()),
            kind: RowKind::Total,
            reference: self.reference.judged(measure),
            suspect: self.suspect.judged(measure),
            judged: true,
        }
    }

    fn class(&self, class: Class) -> SizeRow {
        SizeRow {
            name: class.to_string(),
            kind: RowKind::Class,
            reference: Some(self.reference.class(class)),
            suspect: Some(self.suspect.class(class)),
            judged: self.is_judged_whole(class),
        }
    }

    /// The sections of `class` that either build has, by name.
    fn sections(&self, class: Class) -> Vec<SizeRow> {
        let all = self.suspect.sections.iter().chain(&self.reference.sections);
        let names: BTreeSet<&String> = all
            .filter(|(_, section)| section.class == class)
            .map(|(name, _)| name)
            .collect();

        let bytes = |sizes: &Sizes, name: &str| Some(sizes.sections.get(name)?.bytes);
        let row = |name: &String| SizeRow {
            name: name.clone(),
            kind: RowKind::Section,
            reference: bytes(self.reference, name),
            suspect: bytes(self.suspect, name),
            judged: self.is_judged_whole(class),
        };
        names.into_iter().map(row).collect()
    }

    /// The functions that the measure covers in either build, by symbol.
    fn functions(&self) -> Vec<SizeRow> {
        let measure = &self.judgement.measure;
        let mut symbols = BTreeSet::new();
        symbols.extend(self.suspect.covered(measure).into_keys());
        symbols.extend(self.reference.covered(measure).into_keys());

        let row = |symbol: &Symbol| SizeRow {
            name: names::readable_function(self.judgement, symbol),
            kind: RowKind::Function,
            reference: self.reference.functions.get(symbol).copied(),
            suspect: self.suspect.functions.get(symbol).copied(),
            judged: self.is_judged_whole(Class::Code),
        };
        symbols.into_iter().map(row).collect()
    }

    fn is_judged_whole(&self, class: Class) -> bool {
        let measure = &self.judgement.measure;
        measure.counts(class) && measure.function.is_none()
    }
}
