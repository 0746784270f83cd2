//! The difference between two artifacts as JSON.

use serde::Serialize;

use crate::report::diff::{Difference, Grouping, Row};

/// An image can have a million symbols, so this is written with no tree of values in between.
#[derive(Serialize)]
struct Object<'a> {
    old: u64,
    new: u64,
    growth: i64,
    flash: Pair,
    ram: Pair,
    breaches: &'a [String],
    sections: Vec<Named>,
    symbols: Vec<Named>,
    sources: Vec<Named>,
}

#[derive(Serialize)]
struct Pair {
    old: u64,
    new: u64,
}

#[derive(Serialize)]
struct Named {
    name: String,
    old: u64,
    new: u64,
}

pub fn difference<'a>(difference: &Difference, breaches: &'a [String]) -> impl Serialize + use<'a> {
    let pair = |Row { old, new, .. }| Pair { old, new };
    let list = |grouping| {
        let rows = difference.rows(grouping, &[]).into_iter();
        rows.map(|Row { name, old, new }| Named { name, old, new })
            .collect()
    };
    let judged = difference.judged();
    let (symbols, (sections, sources)) = rayon::join(
        || list(Grouping::Symbol),
        || (list(Grouping::Section), list(Grouping::Source)),
    );

    Object {
        old: judged.old,
        new: judged.new,
        growth: judged.growth(),
        flash: pair(difference.flash()),
        ram: pair(difference.ram()),
        breaches,
        sections,
        symbols,
        sources,
    }
}
