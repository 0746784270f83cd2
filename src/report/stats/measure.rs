//! Lists what the generators are compared by, and says how each figure is written.

use super::Row;
use crate::domain::grouped;

/// One thing that the generators are compared by.
pub struct Measure {
    /// The heading of its column in the table.
    pub heading: &'static str,
    /// The title of its chart.
    pub title: &'static str,
    pub value: fn(&Row) -> Option<f64>,
    notation: Notation,
}

enum Notation {
    Whole,
    Percent,
    /// A percentage, followed by the interval of the row's density.
    Density,
    Seconds,
}

impl Measure {
    /// The figure of `row` as people read it, or a dash if the row has none.
    pub fn words(&self, row: &Row) -> String {
        let Some(value) = (self.value)(row) else {
            return "-".to_owned();
        };

        match self.notation {
            Notation::Whole => grouped(value.round() as u64),
            Notation::Percent => percent(value),
            Notation::Density => percent(value) + &density_interval(row).unwrap_or_default(),
            Notation::Seconds => format!("{value:.1} s"),
        }
    }
}

pub(super) fn percent(share: f64) -> String {
    let decimals = if share < 0.1 { 2 } else { 1 };
    format!("{:.decimals$}%", share * 100.0)
}

fn density_interval(row: &Row) -> Option<String> {
    let low = row.density_low? * 100.0;
    let high = row.density_high? * 100.0;
    Some(format!(" ({low:.1}-{high:.1})"))
}

pub static MEASURES: [Measure; 15] = [
    Measure {
        heading: "programs",
        title: "Programs",
        value: |row| Some(row.programs as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "an hour",
        title: "Programs an hour",
        value: |row| row.programs_per_hour,
        notation: Notation::Whole,
    },
    Measure {
        heading: "compile",
        title: "Compile rate",
        value: |row| row.compile_rate,
        notation: Notation::Percent,
    },
    Measure {
        heading: "findings",
        title: "Findings",
        value: |row| Some(row.findings as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "density",
        title: "Findings per compiled program",
        value: |row| row.density,
        notation: Notation::Density,
    },
    Measure {
        heading: "first",
        title: "Time to the first finding",
        value: |row| row.seconds_to_first_finding,
        notation: Notation::Seconds,
    },
    Measure {
        heading: "causes",
        title: "Causes",
        value: |row| Some(row.causes as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "explained",
        title: "Causes with a culprit or a title",
        value: |row| Some(row.explained_causes as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "alone",
        title: "Causes that it alone found",
        value: |row| Some(row.unique_causes as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "seeded",
        title: "Causes that grew from its programs",
        value: |row| (row.seeded_causes > 0).then_some(row.seeded_causes as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "covered",
        title: "Coverage of the compiler",
        value: |row| row.covered.map(|covered| covered as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "only it",
        title: "Coverage that it alone has",
        value: |row| row.covered_alone.map(|alone| alone as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "variety",
        title: "Distinct runs of five tokens",
        value: |row| Some(row.variety as f64),
        notation: Notation::Whole,
    },
    Measure {
        heading: "CPU s",
        title: "CPU seconds",
        value: |row| Some(row.cpu_seconds),
        notation: Notation::Whole,
    },
    Measure {
        heading: "tokens",
        title: "Tokens",
        value: |row| row.model.as_ref().map(|_| row.tokens as f64),
        notation: Notation::Whole,
    },
];
