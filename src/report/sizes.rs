use std::collections::BTreeSet;

use strum::VariantArray;

use crate::domain::{Class, Judgement, Sizes, Symbol};

/// A class, a section or a function, in both builds.
#[derive(Debug, Clone, PartialEq)]
pub struct SizeRow {
    pub name: String,
    pub kind: RowKind,
    pub reference: Option<u64>,
    pub suspect: Option<u64>,
    pub judged: bool,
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

impl SizeRow {
    pub fn growth(&self) -> i64 {
        (self.suspect.unwrap_or(0) as i64).saturating_sub(self.reference.unwrap_or(0) as i64)
    }
}

/// Empty unless both builds compiled. Within each group, what grew most comes first.
pub fn size_rows(judgement: &Judgement) -> Vec<SizeRow> {
    let (Some(suspect), Some(reference)) = (&judgement.suspect.sizes, &judgement.reference.sizes)
    else {
        return Vec::new();
    };
    let row = |name: &str, kind, judged, bytes: &dyn Fn(&Sizes) -> Option<u64>| SizeRow {
        name: name.to_owned(),
        kind,
        reference: bytes(reference),
        suspect: bytes(suspect),
        judged,
    };
    let by_growth = |mut rows: Vec<SizeRow>| {
        rows.sort_by_key(|row| std::cmp::Reverse(row.growth()));
        rows
    };
    let (measure, function) = (&judgement.measure, super::judged_functions(judgement));
    let mut rows = vec![row(
        function.as_deref().unwrap_or("size"),
        RowKind::Total,
        true,
        &|sizes| sizes.judged(measure),
    )];
    for &class in Class::VARIANTS {
        let judged = measure.counts(class) && function.is_none();
        let all = [suspect, reference]
            .into_iter()
            .flat_map(|sizes| &sizes.sections);
        let sections: BTreeSet<&String> = all
            .filter(|(_, section)| section.class == class)
            .map(|(name, _)| name)
            .collect();
        if sections.is_empty() {
            continue;
        }
        rows.push(row(&class.to_string(), RowKind::Class, judged, &|sizes| {
            Some(sizes.class(class))
        }));
        rows.extend(by_growth(
            sections
                .into_iter()
                .map(|name| {
                    row(name, RowKind::Section, judged, &|sizes| {
                        sizes.sections.get(name).map(|section| section.bytes)
                    })
                })
                .collect(),
        ));
        if class == Class::Code {
            let functions: BTreeSet<&Symbol> = [suspect, reference]
                .into_iter()
                .flat_map(|sizes| sizes.covered(measure).into_keys())
                .collect();
            rows.extend(by_growth(
                functions
                    .into_iter()
                    .map(|symbol| {
                        row(
                            &super::readable_function(judgement, symbol),
                            RowKind::Function,
                            judged,
                            &|sizes| sizes.functions.get(symbol).copied(),
                        )
                    })
                    .collect(),
            ));
        }
    }
    rows
}
