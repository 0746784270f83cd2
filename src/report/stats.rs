//! The generators compared.

use std::collections::HashMap;

use serde::Serialize;

use crate::domain::{CampaignStatus, CauseId, GeneratorId, GeneratorStatus, grouped};

/// For an interval of 95%.
const Z: f64 = 1.96;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stats {
    pub rows: Vec<Row>,
    /// What the reader should know, and chains set against single shots.
    pub remarks: Vec<String>,
}

/// One generator with one model. Its time is its CPU time and its model's, triage included.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Row {
    pub generator: String,
    pub model: Option<String>,
    pub programs: u64,
    pub programs_per_hour: Option<f64>,
    pub compiled: u64,
    pub compile_rate: Option<f64>,
    pub findings: u64,
    pub density: Option<f64>,
    pub density_low: Option<f64>,
    pub density_high: Option<f64>,
    pub seconds_to_first_finding: Option<f64>,
    pub causes: u64,
    pub explained_causes: u64,
    pub unique_causes: u64,
    pub variety: u64,
    pub cpu_seconds: f64,
    pub model_seconds: f64,
    pub tokens: u64,
}

/// One thing that the generators are compared by.
pub struct Measure {
    pub heading: &'static str,
    pub title: &'static str,
    pub value: fn(&Row) -> Option<f64>,
    words: fn(f64) -> String,
}

fn whole(value: f64) -> String {
    grouped(value.round() as u64)
}

fn percent(share: f64) -> String {
    format!("{:.*}%", if share < 0.1 { 2 } else { 1 }, share * 100.0)
}

pub const MEASURES: [Measure; 12] = [
    Measure {
        heading: "programs",
        title: "Programs",
        value: |row| Some(row.programs as f64),
        words: whole,
    },
    Measure {
        heading: "an hour",
        title: "Programs an hour",
        value: |row| row.programs_per_hour,
        words: whole,
    },
    Measure {
        heading: "compile",
        title: "Compile rate",
        value: |row| row.compile_rate,
        words: percent,
    },
    Measure {
        heading: "findings",
        title: "Findings",
        value: |row| Some(row.findings as f64),
        words: whole,
    },
    Measure {
        heading: "density",
        title: "Findings per compiled program",
        value: |row| row.density,
        words: percent,
    },
    Measure {
        heading: "first",
        title: "Time to the first finding",
        value: |row| row.seconds_to_first_finding,
        words: |seconds| format!("{seconds:.1} s"),
    },
    Measure {
        heading: "causes",
        title: "Causes",
        value: |row| Some(row.causes as f64),
        words: whole,
    },
    Measure {
        heading: "explained",
        title: "Causes with a culprit or a title",
        value: |row| Some(row.explained_causes as f64),
        words: whole,
    },
    Measure {
        heading: "alone",
        title: "Causes that it alone found",
        value: |row| Some(row.unique_causes as f64),
        words: whole,
    },
    Measure {
        heading: "variety",
        title: "Distinct runs of five tokens",
        value: |row| Some(row.variety as f64),
        words: whole,
    },
    Measure {
        heading: "CPU s",
        title: "CPU seconds",
        value: |row| Some(row.cpu_seconds),
        words: whole,
    },
    Measure {
        heading: "tokens",
        title: "Tokens",
        value: |row| row.model.as_ref().map(|_| row.tokens as f64),
        words: whole,
    },
];

impl Measure {
    pub fn words(&self, row: &Row) -> String {
        match ((self.value)(row), row.density_low.zip(row.density_high)) {
            (Some(value), Some((low, high))) if self.heading == "density" => {
                format!(
                    "{} ({:.1}-{:.1})",
                    percent(value),
                    low * 100.0,
                    high * 100.0
                )
            }
            (value, _) => value.map_or_else(|| "-".to_owned(), self.words),
        }
    }
}

impl Row {
    pub fn name(&self) -> String {
        GeneratorId {
            name: self.generator.clone(),
            model: self.model.clone(),
        }
        .to_string()
    }
}

impl Stats {
    /// `causes` has each generator with each of its causes, and whether that is explained.
    pub fn of(live: &CampaignStatus, causes: &[(GeneratorId, CauseId, bool)]) -> Self {
        let mut finders: HashMap<&CauseId, u32> = HashMap::new();
        causes
            .iter()
            .for_each(|(_, cause, _)| *finders.entry(cause).or_default() += 1);
        let row = |live: &GeneratorStatus| {
            let (tally, (generator, model)) = (
                live.tally,
                (live.id.name.as_str(), live.id.model.as_deref()),
            );
            let own = || causes.iter().filter(|(name, ..)| *name == live.id);
            let over = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
            // The score interval of a Poisson count, since one program can be several findings.
            let (count, compiled) = (tally.findings as f64, tally.compiled as f64);
            let bound = |sign: f64| {
                over(
                    (count + Z * Z / 2.0 + sign * Z * (count + Z * Z / 4.0).sqrt()).max(0.0),
                    compiled,
                )
            };
            Row {
                generator: generator.to_owned(),
                model: model.map(String::from),
                programs: tally.programs,
                programs_per_hour: over(tally.programs as f64 * 3600.0, tally.seconds()),
                compiled: tally.compiled,
                compile_rate: over(compiled, tally.programs as f64),
                findings: tally.findings,
                density: over(count, compiled),
                density_low: bound(-1.0),
                density_high: bound(1.0),
                seconds_to_first_finding: live.first_finding,
                causes: own().count() as u64,
                explained_causes: own().filter(|(.., is_explained)| *is_explained).count() as u64,
                unique_causes: own().filter(|(_, cause, _)| finders[cause] == 1).count() as u64,
                variety: live.variety.count(),
                cpu_seconds: tally.cpu,
                model_seconds: tally.model_seconds,
                tokens: tally.tokens,
            }
        };
        let rows: Vec<Row> = live
            .generators
            .iter()
            .filter(|live| live.tally.programs > 0)
            .map(row)
            .collect();
        let mut remarks: Vec<String> = rows
            .iter()
            .filter_map(|row| against_single_shots(row, &rows))
            .collect();
        remarks.extend(live.was_steered.then(|| {
            "Steering leaves hits of well-known causes unconfirmed, so densities are too low. --no-steering counts all.".to_owned()
        }));
        remarks.extend(live.coverage.map(|coverage| format!("{coverage}.")));
        Self { rows, remarks }
    }

    pub fn table(&self) -> String {
        let cells = |row: &Row| {
            [row.name()]
                .into_iter()
                .chain(MEASURES.iter().map(|measure| measure.words(row)))
                .collect()
        };
        let headings = ["generator"]
            .into_iter()
            .chain(MEASURES.iter().map(|measure| measure.heading))
            .map(String::from)
            .collect();
        let rows: Vec<Vec<String>> = [headings]
            .into_iter()
            .chain(self.rows.iter().map(cells))
            .collect();
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        let line = |row: &Vec<String>| {
            let figures: String = (1..row.len())
                .map(|column| format!("  {:>1$}", row[column], width(column)))
                .collect();
            format!("{:1$}{figures}", row[0], width(0))
        };
        rows.iter()
            .map(line)
            .chain(self.remarks.iter().cloned())
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn csv(&self) -> anyhow::Result<Vec<u8>> {
        // A spreadsheet would run a name that starts like a formula.
        let text = |name: &String| {
            if name.starts_with(['=', '+', '-', '@', '\t', '\r']) {
                format!("'{name}")
            } else {
                name.clone()
            }
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in &self.rows {
            writer.serialize(Row {
                generator: text(&row.generator),
                model: row.model.as_ref().map(text),
                ..row.clone()
            })?;
        }
        Ok(writer.into_inner()?)
    }
}

fn against_single_shots(chains: &Row, rows: &[Row]) -> Option<String> {
    let single = rows.iter().find(|row| {
        chains.generator == "llm-chain"
            && row.generator == "llm-single"
            && row.model == chains.model
    })?;
    let words = |row: &Row| {
        format!(
            "{} in {} tokens, {} compile",
            crate::domain::counted(row.findings, "finding"),
            grouped(row.tokens),
            percent(row.compile_rate.unwrap_or(0.0))
        )
    };
    let apart = chains.density_low > single.density_high && single.compiled > 0
        || single.density_low > chains.density_high && chains.compiled > 0;
    let verdict = if apart {
        "their densities differ"
    } else {
        "their densities can't be told apart yet"
    };
    Some(format!(
        "{}: chains {}; single shots {}; {verdict}.",
        chains.model.as_deref()?,
        words(chains),
        words(single)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Tally;

    #[test]
    fn rates_intervals_and_shared_causes() {
        let generator = |name: &str, findings| GeneratorStatus {
            id: match name.split_once('/') {
                Some((name, model)) => GeneratorId::asking(name, model),
                None => GeneratorId::new(name),
            },
            tally: Tally {
                programs: 200,
                compiled: 100,
                findings,
                cpu: 60.0,
                model_seconds: 120.0,
                ..Tally::default()
            },
            ..GeneratorStatus::default()
        };
        let live = CampaignStatus {
            generators: vec![
                generator("llm-chain/=a/b,c", 20),
                generator("llm-single/=a/b,c", 0),
            ],
            ..CampaignStatus::default()
        };
        let found = |row: usize, cause: &str| {
            (
                live.generators[row].id.clone(),
                CauseId::from(cause.to_owned()),
                cause == "c1",
            )
        };
        let stats = Stats::of(&live, &[found(0, "c1"), found(0, "c2"), found(1, "c2")]);
        let row = &stats.rows[0];
        assert_eq!(
            (
                row.programs_per_hour,
                row.compile_rate,
                row.causes,
                row.explained_causes,
                row.unique_causes
            ),
            (Some(4000.0), Some(0.5), 2, 1, 1)
        );
        assert!(
            stats.table().contains("20.0% (12.9-30.9)")
                && stats.remarks[0].ends_with("their densities differ."),
            "{}",
            stats.table()
        );
        assert!(
            String::from_utf8(stats.csv().unwrap())
                .unwrap()
                .contains("\nllm-chain,\"'=a/b,c\",200,")
        );
    }
}
